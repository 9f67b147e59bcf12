package regress

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/program"
)

// exports is a load from saved rows, whose file is replaced by the next one.
type exports struct {
	*program.Folder
	t *testing.T
}

func newExports(t *testing.T, lines ...string) exports {
	e := exports{program.NewFolder(t), t}
	e.control(lines...)
	return e
}

func (e exports) control(lines ...string) {
	e.Write("load.ini", append(lines, "input~logminer~rows.csv")...)
}

func (e exports) file(rows ...[]string) {
	e.Write("rows.csv", append([]string{"SCN|XID|SQL_REDO"}, slices.Concat(rows...)...)...)
}

func (e exports) run() program.Result { return e.Run("run", "load.ini") }

func (e exports) setSCN(scn int) { e.Succeed("position", "load.ini", "--set-scn", fmt.Sprint(scn)) }

func (e exports) wantTables(want string) {
	e.t.Helper()
	if got := tables(e.t, e.Path("copy.db")); got != want {
		e.t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

// exported is the three rows of a transaction that starts at an SCN, and commits at the next.
func exported(scn int, sql string) []string {
	row := func(at int, sql string) string { return fmt.Sprintf("%d|1.1.%d|%s", at, scn, sql) }
	return []string{row(scn, "set transaction read write;"), row(scn, sql), row(scn+1, "commit;")}
}

func exportedInsert(scn int, table string) []string {
	return exported(scn, fmt.Sprintf(`insert into "APP"."%s"("ID","N") values ('%d','x');`, table, scn))
}

func wantNoWarning(t *testing.T, result program.Result) {
	t.Helper()
	if result.Want(t, 0); strings.Contains(strings.ToLower(result.Stderr), "warn") {
		t.Fatal(result.Stderr)
	}
}

func TestTransactionThatCrossesTwoExports(t *testing.T) {
	crossing := exportedInsert(20, "A")
	replaced := func(t *testing.T) exports {
		e := newExports(t, "Table~APP.A", toSQLite)
		e.file(exportedInsert(10, "A"), crossing[:2])
		e.run().Want(t, 0)
		e.file(crossing[2:], exportedInsert(30, "A"))
		e.run().Want(t, 1, "replaced", "1.1.20 (since SCN 20)", "export again from SCN 20", "--set-scn 11")
		e.setSCN(11)
		return e
	}
	t.Run("exported again", func(t *testing.T) {
		e := replaced(t)
		e.file(crossing, exportedInsert(30, "A"))
		wantNoWarning(t, e.run())
		e.wantTables("table A\n'10'|'x'\n'20'|'x'\n'30'|'x'\n")
	})
	t.Run("only its commit", func(t *testing.T) {
		replaced(t).run().Want(t, 0, "transaction 1.1.20 commits at SCN 21, but began before the first row")
	})
}

func TestEditsAreCheckedInTheNextExport(t *testing.T) {
	for want, lines := range map[string][]string{
		"APP.A now has the key (N)": {"Table~APP.A", "Primary Key~APP.A~N", toFile},
		"APP.B is new":              {"Table~APP.*", "Primary Key~APP.A~ID", toFile},
	} {
		e := newExports(t, "Table~APP.A", "Primary Key~APP.A~ID", toFile)
		e.file(exportedInsert(10, "A"), exportedInsert(20, "B"))
		e.run().Want(t, 0)
		e.file(exportedInsert(30, "A"), exportedInsert(40, "B"))
		e.control(lines...)
		e.setSCN(21)
		e.run().Want(t, 1, want, "--accept")
		e.Succeed("position", "load.ini", "--accept")
		e.run().Want(t, 0)
	}
}

func TestDDLAtTheHeadOfTheNextExport(t *testing.T) {
	drop, create := exported(20, "drop table app.a purge;"), exported(24, "create table app.a (id varchar2(4000), n varchar2(4000));")
	loaded := func(t *testing.T) exports {
		e := newExports(t, "Table~APP.*", toSQLite)
		e.file(exportedInsert(10, "A"))
		e.run().Want(t, 0)
		return e
	}
	for _, scn := range []int{11, 21, 24} {
		t.Run(fmt.Sprint("after ", scn), func(t *testing.T) {
			e := loaded(t)
			e.file(drop, create, exportedInsert(30, "A"))
			e.setSCN(scn)
			e.run().Want(t, 0)
			e.wantTables("table A\n'30'|'x'\n")
			e.file(drop, create, exportedInsert(30, "A"), exported(40, "create table app.b (id number(5), n char(1));"), exportedInsert(50, "B"))
			e.run().Want(t, 0)
			e.wantTables("table A\n'30'|'x'\ntable B\n50|'x'\n")
		})
	}
	t.Run("before the position", func(t *testing.T) {
		e := loaded(t)
		e.file(drop, create, exportedInsert(30, "A"))
		e.setSCN(25)
		e.run().Want(t, 0)
		e.wantTables("table A\n'10'|'x'\n'30'|'x'\n")
	})
	t.Run("of a table that nothing defines", func(t *testing.T) {
		e := loaded(t)
		e.file(exported(20, "truncate table app.a;"), exported(40, "create table app.b (id number(5));"))
		e.setSCN(11)
		e.run().Want(t, 0, "rows.csv:3: the DDL is not delivered, as nothing defines APP.A")
	})
}

func TestSetSCNPassesAnExportedTransactionWithoutAnEnd(t *testing.T) {
	e := newExports(t, "Table~APP.A", toSQLite)
	e.file(exportedInsert(10, "A")[:2], exportedInsert(30, "A"))
	e.run().Want(t, 1, "neither its commit nor its rollback")
	e.setSCN(9)
	e.run().Want(t, 1, "neither its commit nor its rollback")
	e.setSCN(10)
	e.run().Want(t, 0, "transaction 1.1.10", "is not delivered")
	e.wantTables("table A\n'30'|'x'\n")
}

func (m *mining) setSCN(scn uint64) { m.Succeed("position", "load.ini", "--set-scn", fmt.Sprint(scn)) }

func TestSetSCNBeforeATableIsDropped(t *testing.T) {
	const first = shopPart + "CREATE TABLE shop.other (id NUMBER(10)); INSERT INTO shop.part VALUES (1, 'old'); COMMIT;"
	moved := func(t *testing.T, rest string) *mining {
		m := minedScript(t, first+rest, toSQLite)
		m.playCommits(1)
		m.run().Want(t, 0)
		scn := m.server.SCN()
		m.playAll()
		m.setSCN(scn)
		return m
	}
	t.Run("and created again", func(t *testing.T) {
		m := moved(t, "DROP TABLE shop.part;"+shopPart+"INSERT INTO shop.part VALUES (2, 'new'); COMMIT;")
		m.run().Want(t, 0, "SHOP.PART is another table")
		m.wantTables("table OTHER\ntable PART\n2|'new'\n")
	})
	t.Run("for good", func(t *testing.T) {
		m := moved(t, "INSERT INTO shop.part VALUES (2, 'last'); COMMIT; DROP TABLE shop.part;")
		m.run().Want(t, 0, "SHOP.PART has been dropped or renamed")
		wantNoWarning(t, m.run())
	})
}
