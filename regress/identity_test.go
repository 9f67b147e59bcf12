package regress

import (
	"cmp"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/script"
)

const ownStatement = "DROP TABLE shop.part PURGE;"

// withObjects runs a script in which sys.obj stands for SYS.OBJ$, and has a row for SHOP.PART and one for another table.
func withObjects(t *testing.T, sql string) *load {
	t.Helper()
	result, err := script.Events(shopPart + "CREATE TABLE sys.obj (id NUMBER(9), data NUMBER(9), owner NUMBER(9), name VARCHAR2(30), " +
		"space NUMBER(1), sub VARCHAR2(9), kind NUMBER(2)); INSERT INTO sys.obj VALUES (70001, 70001, 90, 'PART', 1, NULL, 2);" +
		"INSERT INTO sys.obj VALUES (80001, 80001, 90, 'OTHER', 1, NULL, 2); COMMIT; INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;" + sql)
	l := &load{Folder: program.NewFolder(t), t: t}
	l.Must(err)
	w, err := redolog.NewWriter(l.Path("logs"), redolog.Options{})
	l.Must(err)
	var joined model.XID
	for _, e := range result.Events[0] {
		// A script commits before DDL. Here a DROP is in the transaction that has deleted the row.
		if e.Op == model.Delete && strings.Contains(sql, ownStatement) {
			joined = e.XID
		} else if e.Op == model.Commit && e.XID == joined || e.Op == model.Begin && joined != (model.XID{}) {
			continue
		}
		e.XID = cmp.Or(joined, e.XID)
		if e.Table != nil && e.Table.Owner == "SYS" {
			e.Table.Object, e.RowID.Object = 18, 18
		}
		l.Must(w.Write(e))
	}
	l.logs, err = w.Close()
	l.Must(err)
	l.Write("dictionary.sql", shopPart)
	l.Write("load.ini", "input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.PART~70001", "Table~SHOP.PART", toSQLite)
	return l
}

func TestATableCannotLoseItsNameInSilence(t *testing.T) {
	const gone = "DELETE FROM sys.obj WHERE id = 70001;"
	for name, sql := range map[string]string{
		"with its tablespace": gone,
		"by a new name":       "UPDATE sys.obj SET name = 'OLD' WHERE id = 70001; UPDATE sys.obj SET name = 'PART' WHERE id = 80001;",
		"by a new id":         "UPDATE sys.obj SET id = 80001 WHERE name = 'PART'; UPDATE sys.obj SET id = 70001 WHERE name = 'OTHER';",
		"by a new row":        gone + "INSERT INTO sys.obj VALUES (80001, 80001, 90, 'PART', 1, NULL, 2);",
	} {
		t.Run(name, func(t *testing.T) {
			l := withObjects(t, sql+"COMMIT;")
			l.run().Want(t, 1, "SHOP.PART", "a change to SYS.OBJ$")
			result := l.run()
			result.Want(t, 1, "a change to SYS.OBJ$")
			_, command, _ := strings.Cut(result.Stderr, `and run "redoload `)
			command, _, _ = strings.Cut(command, `"`)
			l.Write("load.ini", strings.Replace(l.Read("load.ini"), "70001", "80001", 1))
			l.Succeed(strings.Fields(command)...)
			l.run().Want(t, 0)
		})
	}
	for name, sql := range map[string]string{
		"another table's row": "DELETE FROM sys.obj WHERE id = 80001; COMMIT;",
		"a rollback":          gone + "ROLLBACK;",
		"the same row again":  gone + "INSERT INTO sys.obj VALUES (70001, 70001, 90, 'PART', 1, NULL, 2); COMMIT;",
		"after a statement":   "DROP TABLE shop.part;" + gone + "COMMIT;",
		"with a statement":    gone + ownStatement,
	} {
		t.Run(name, func(t *testing.T) { withObjects(t, sql).run().Want(t, 0) })
	}
}

func TestALoadMakesUpOnlyForItsOwnTable(t *testing.T) {
	for name, sql := range map[string]string{
		"a rename":    "ALTER TABLE shop.part RENAME TO bin;" + shopPart,
		"a flashback": "DDL ON shop.part 'FLASHBACK TABLE shop.part, shop.bin TO SCN 5';",
	} {
		t.Run(name, func(t *testing.T) {
			c := connectedScript(t, firstNut+"ALTER TABLE shop.part DROP PARTITION p1;"+sql+thenBolt, toSQLite)
			c.run().Want(t, 0)
			c.advanceAll()
			c.run().Want(t, 1, "resync load.ini SHOP.PART")
			c.Run("resync", "load.ini", "SHOP.PART").Want(t, 1, "resync load.ini SHOP.BIN")
		})
	}
}

func TestResyncLeadsPastASwapOfNames(t *testing.T) {
	c := connectedScript(t, "CREATE TABLE shop.bin (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40));"+firstNut+"ALTER TABLE shop.part RENAME TO tmp;"+
		"ALTER TABLE shop.bin RENAME TO part; ALTER TABLE shop.tmp RENAME TO bin;"+thenBolt, toSQLite)
	c.run().Want(t, 0)
	c.advanceAll()
	c.run().Want(t, 1, "resync load.ini SHOP.TMP")
	c.Run("resync", "load.ini", "SHOP.TMP").Want(t, 2, "Exclude~SHOP.TMP")
	c.control(toSQLite, "Table~SHOP.*", "Exclude~SHOP.TMP")
	c.run().Want(t, 1, "resync load.ini SHOP.PART")
	c.Run("resync", "load.ini", "SHOP.PART").Want(t, 1, "resync load.ini SHOP.BIN")
	c.Succeed("resync", "load.ini", "SHOP.BIN")
	c.wantTables("table BIN\n1|'nüt'\ntable PART\n2|'bolt'\n")
}

func TestTheConnectionShowsAThreadThatIsNotNamed(t *testing.T) {
	c := connectedScript(t, firstNut, toSQLite)
	c.Must(c.server.Exec(`INSERT INTO V$THREAD ("THREAD#", STATUS, ENABLED) VALUES (2, 'OPEN', 'PUBLIC')`))
	c.run().Want(t, 1, "redo~threads~1,2")
	c.control(toSQLite, "Table~SHOP.*", "redo~threads~1")
	c.Run("check", "--connect", "load.ini").Want(t, 1, "redo thread 2", "redo~threads~1,2")
	c.Must(c.server.Exec(`UPDATE V$THREAD SET STATUS = 'CLOSED' WHERE "THREAD#" = 2`))
	c.run().Want(t, 0)
	c.Must(c.server.Exec(`UPDATE V$THREAD SET STATUS = 'OPEN'`))
	c.control(toSQLite, "Table~SHOP.PART", "redo~threads~1")
	c.run().Want(t, 1, "redo~threads~1,2")
}

// The script's table is as Oracle stores it after the statement.
func TestAnAddedColumnIsStoredBeforeALong(t *testing.T) {
	l := scripted(t, "CREATE TABLE shop.doc (id NUMBER(5) PRIMARY KEY, title VARCHAR2(9), body LONG);"+
		"DDL ON shop.doc 'ALTER TABLE shop.doc ADD (title VARCHAR2(9))'; INSERT INTO shop.doc VALUES (1, 'short', 'long'); COMMIT;")
	l.Write("dictionary.sql", "CREATE TABLE shop.doc (id NUMBER(5) PRIMARY KEY, body LONG);")
	l.Write("load.ini", "input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.DOC~70002", "Table~SHOP.DOC", toFile)
	l.run().Want(t, 0)
	if got := l.Read("changes.jsonl"); !strings.Contains(got, `{"ID":1,"BODY":"long","TITLE":"short"}`) {
		t.Fatal(got)
	}
}

func TestAGuardColumnIsRefusedWithACure(t *testing.T) {
	c := connectedScript(t, firstNut, toSQLite)
	c.Must(c.server.Exec(`INSERT INTO DBA_TAB_COLS (OWNER, TABLE_NAME, COLUMN_NAME, DATA_TYPE, SEGMENT_COLUMN_ID, INTERNAL_COLUMN_ID,
		NULLABLE, HIDDEN_COLUMN, VIRTUAL_COLUMN) VALUES ('SHOP', 'PART', 'SYS_NC00003$', 'RAW', 3, 3, 'Y', 'YES', 'NO')`))
	c.run().Want(t, 2, "added with a default", "input~logminer", "rebuild it")
}
