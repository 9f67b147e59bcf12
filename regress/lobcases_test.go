package regress

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
)

// docLoad is a load of SHOP.DOC, the first table of a script.
func docLoad(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	l := &load{Folder: program.NewFolder(t), t: t}
	result, err := script.Run(sql, l.Path("logs"))
	l.Must(err)
	l.logs = result.Logs
	l.Write("dictionary.sql", result.Dictionary)
	l.Write("load.ini", append([]string{"input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.DOC~70001", "Table~SHOP.DOC"}, lines...)...)
	return l
}

// docTable starts a script. Row 1 has a short BODY, and row 2 one of 20,000 x.
func docTable(storage, lobs string) string {
	return "SET lobs = " + lobs + `; CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, body CLOB, notes CLOB) LOB (body) STORE AS ` + storage + `;
		CREATE TABLE shop.other (id NUMBER(10) PRIMARY KEY, body CLOB) LOB (body) STORE AS ` + storage + `;
		INSERT INTO shop.doc VALUES (1, 'one', NULL), (2, REPEAT('x', 20000), NULL); COMMIT;`
}

// runs spells a value by its runs of one letter: "aaaaab" is a5b, and an absent one is a dash.
func runs(image expect.Image, column string) (spelled string) {
	value, sent := image[column]
	if !sent {
		return "-"
	} else if value == nil {
		return "NULL"
	}
	for text := value.(string); text != ""; {
		rest := strings.TrimLeft(text, text[:1])
		if spelled += text[:1]; len(text)-len(rest) > 1 {
			spelled += fmt.Sprint(len(text) - len(rest))
		}
		text = rest
	}
	return "'" + spelled + "'"
}

// wantDocs checks the messages after the two of docTable.
func (l *load) wantDocs(want string) {
	l.t.Helper()
	var got []string
	for line := range strings.Lines(l.Read("changes.jsonl")) {
		m, err := expect.Parse([]byte(line))
		l.Must(err)
		got = append(got, fmt.Sprint(m.Op, " ", m.Key["ID"], " ", runs(m.After, "BODY"), " ", runs(m.After, "NOTES")))
	}
	if len(got) < 2 || strings.Join(got[2:], "; ") != want {
		l.t.Fatalf("got %q, want %q after the first two", got, want)
	}
}

func eachStorage(t *testing.T, kinds []string, test func(t *testing.T, table string)) {
	for _, storage := range []string{"BASICFILE", "SECUREFILE"} {
		for _, lobs := range kinds {
			t.Run(storage+" "+lobs, func(t *testing.T) { test(t, docTable(storage, lobs)) })
		}
	}
}

func TestLOBStatementsInRedo(t *testing.T) {
	const (
		long   = "INSERT INTO shop.doc VALUES (3, REPEAT('n', 90000), NULL);"
		onRow3 = " ON shop.doc WHERE id = 3;"
	)
	for name, c := range map[string]docCase{
		"written in pieces": {"INSERT INTO shop.doc VALUES (3, EMPTY_CLOB(), NULL); DBMS_LOB.APPEND(body, REPEAT('a', 9000))" + onRow3 +
			"DBMS_LOB.APPEND(body, 'fgh')" + onRow3, "insert 3 'a9000fgh' NULL"},
		"appended to, written over and trimmed": {long + "DBMS_LOB.APPEND(body, REPEAT('p', 9000))" + onRow3 +
			"DBMS_LOB.WRITE(body, 50001, 'w')" + onRow3 + "DBMS_LOB.TRIM(body, 95000)" + onRow3, "insert 3 'n50000wn39999p5000' NULL"},
		"a call is rolled back": {long + "DBMS_LOB.APPEND(body, 'k')" + onRow3 + "SAVEPOINT s; DBMS_LOB.WRITE(body, 70000, REPEAT('u', 50000))" +
			onRow3 + "ROLLBACK TO s;", "insert 3 'n90000k' NULL"},
		"the only call is rolled back": {"INSERT INTO shop.doc VALUES (3, EMPTY_CLOB(), NULL); SAVEPOINT s; DBMS_LOB.APPEND(body, REPEAT('u', 9000))" +
			onRow3 + "ROLLBACK TO s;", "insert 3 '' NULL"},
		"a new value is rolled back": {long + "SAVEPOINT s; UPDATE shop.doc SET body = REPEAT('u', 99000) WHERE id = 3; ROLLBACK TO s;" +
			"UPDATE shop.doc SET notes = 'k' WHERE id = 3;", "insert 3 'n90000' NULL; update 3 - 'k'"},
		"each value is its own": {long + "UPDATE shop.doc SET body = REPEAT('m', 99000) WHERE id = 3; UPDATE shop.doc SET body = 's' WHERE id = 3;" +
			"UPDATE shop.doc SET body = NULL WHERE id = 3; DELETE FROM shop.doc WHERE id = 3;",
			"insert 3 'n90000' NULL; update 3 'm99000' -; update 3 's' -; update 3 NULL -; delete 3 - -"},
		"a partial write is rolled back": {"SAVEPOINT s; DBMS_LOB.APPEND(body, 'u') ON shop.doc WHERE id = 2; ROLLBACK TO s;" +
			"UPDATE shop.doc SET id = 4 WHERE id = 2; B: DBMS_LOB.APPEND(body, 'u') ON shop.doc WHERE id = 1; B: ROLLBACK;", "update 2 - -"},
		"another session takes the row over": {"SAVEPOINT s; UPDATE shop.doc SET body = REPEAT('u', 9000) WHERE id = 2; ROLLBACK TO s;" +
			"B: UPDATE shop.doc SET body = REPEAT('b', 9000) WHERE id = 2;" + long + "COMMIT; B: COMMIT; DELETE FROM shop.doc WHERE id = 1;",
			"insert 3 'n90000' NULL; update 2 'b9000' -; delete 1 - -"},
		"a partial write to another table": {"INSERT INTO shop.other VALUES (1, REPEAT('o', 20000)); COMMIT;" +
			"DBMS_LOB.APPEND(body, 'o') ON shop.other;" + long, "insert 3 'n90000' NULL"},
		"a chained row": {"INSERT /*+ TWO_PIECES */ INTO shop.doc VALUES (3, REPEAT('n', 9000), 'k'); SAVEPOINT s;" +
			"UPDATE /*+ TWO_PIECES */ shop.doc SET body = REPEAT('u', 9000) WHERE id = 3; ROLLBACK TO s;", "insert 3 'n9000' 'k'"},
	} {
		t.Run(name, func(t *testing.T) {
			eachStorage(t, []string{"in_row", "out_of_row"}, func(t *testing.T, table string) {
				l := docLoad(t, table+c.sql+"COMMIT;", toFile)
				l.run().Want(t, 0)
				l.wantDocs(c.want)
			})
		})
	}
}

func TestPartOfAnOldLOBStopsTheRun(t *testing.T) {
	for _, call := range []string{"APPEND(body, 'a')", "WRITE(body, 1, 'a')", "TRIM(body, 9000)", "ERASE(body, 5, 9000)"} {
		t.Run(call, func(t *testing.T) {
			eachStorage(t, []string{"in_row", "out_of_row"}, func(t *testing.T, table string) {
				// The rollback of something else must not excuse the call.
				l := docLoad(t, table+"UPDATE shop.doc SET notes = 'k' WHERE id = 1; DBMS_LOB."+call+" ON shop.doc WHERE id = 2;"+
					"SAVEPOINT s; UPDATE shop.doc SET notes = REPEAT('u', 9000) WHERE id = 1; ROLLBACK TO s; COMMIT;", toFile)
				l.run().Want(t, 1, "SHOP.DOC", "column BODY", "input~logminer", "MapExclude~DOC~BODY")
				l.wantDocs("")

				l.Write("load.ini", l.Read("load.ini"), "MapExclude~DOC~BODY")
				l.Succeed("position", "load.ini", "--accept")
				l.run().Want(t, 0)
				if got := l.Read("changes.jsonl"); !strings.Contains(got, `"NOTES":"k"`) {
					t.Fatalf("got %.300s", got)
				}
			})
		})
	}
}

func TestCallsOnAValueInTheRowAreDelivered(t *testing.T) {
	eachStorage(t, []string{"in_row"}, func(t *testing.T, table string) {
		l := docLoad(t, table+"DBMS_LOB.APPEND(body, '+') ON shop.doc WHERE id = 1; COMMIT; DBMS_LOB.TRIM(body, 0) ON shop.doc WHERE id = 2; COMMIT;"+
			"INSERT INTO shop.doc VALUES (3, EMPTY_CLOB(), NULL); DBMS_LOB.WRITE(body, 1, 'abcde') ON shop.doc WHERE id = 3;"+
			"DBMS_LOB.WRITE(body, 6, 'fgh') ON shop.doc WHERE id = 3; COMMIT;", toFile)
		l.run().Want(t, 0)
		l.wantDocs("update 1 'one+' -; update 2 '' -; insert 3 'abcdefgh' NULL")
	})
}

func TestUnloggedLOBStopsTheRun(t *testing.T) {
	eachStorage(t, []string{"nologging"}, func(t *testing.T, table string) {
		l := docLoad(t, table, toFile)
		l.run().Want(t, 1, "column BODY", "NOLOGGING", "input~logminer")
		l.Write("load.ini", l.Read("load.ini"), "MapExclude~DOC~BODY")
		l.Succeed("position", "load.ini", "--accept")
		l.run().Want(t, 0, "2 rows")
	})
}

func TestCompressedLOBs(t *testing.T) {
	var noise strings.Builder
	for i := range uint32(3000) {
		fmt.Fprint(&noise, i*i*2654435761)
	}
	l := docLoad(t, docTable("SECUREFILE", "compressed")+"INSERT INTO shop.doc VALUES (3, REPEAT('z', 70000), NULL); COMMIT;"+
		"INSERT INTO shop.doc VALUES (4, NULL, '"+noise.String()+"'); COMMIT;", toFile)
	l.run().Want(t, 1, "column NOTES", "compressed", "input~logminer")
	l.wantDocs("insert 3 'z70000' NULL")
}

func TestCLOBInAnotherCharacterSetThanStatedStopsTheRun(t *testing.T) {
	docLoad(t, docTable("SECUREFILE", "in_row"), toFile, "oracle~charset~WE8MSWIN1252").run().Want(t, 1, "column BODY", "oracle~charset")
}

func TestLOBWriteOfATransactionFromBeforeTheLogsStopsTheRun(t *testing.T) {
	l := docLoad(t, docTable("BASICFILE", "out_of_row")+"INSERT INTO shop.other VALUES (1, NULL); ALTER SYSTEM SWITCH LOGFILE;"+
		"DBMS_LOB.APPEND(body, 'a') ON shop.doc WHERE id = 2; COMMIT;", toFile)
	l.hide(l.logs[0])
	l.run().Want(t, 1, "column BODY", "changed in place")
}
