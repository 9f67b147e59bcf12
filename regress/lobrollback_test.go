package regress

import (
	"strings"
	"testing"
)

const shopDoc = "CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, body CLOB);\n"

// docCase is one transaction on a table that holds 1|'one' and 2|'two', and the rows that it leaves.
type docCase struct{ sql, want string }

func runDocCases(t *testing.T, cases map[string]docCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			m := minedScript(t, shopDoc+"INSERT INTO shop.doc VALUES (1, 'one'), (2, 'two'); COMMIT;"+c.sql+"COMMIT;", toSQLite)
			m.playAll()
			m.run().Want(t, 0)
			m.wantTables("table DOC\n" + c.want)
		})
	}
}

func TestSavepointBetweenALOBCallAndAStatement(t *testing.T) {
	long := strings.Repeat("n", 9000)
	runDocCases(t, map[string]docCase{
		"a call after an insert": {`UPDATE shop.doc SET body = REPEAT('n', 9000) WHERE id = 1; INSERT INTO shop.doc VALUES (3, REPEAT('n', 9000));
			SAVEPOINT s; DBMS_LOB.APPEND(body, 'undone') ON shop.doc WHERE id = 3; ROLLBACK TO s;`,
			"1|'" + long + "'\n2|'two'\n3|'" + long + "'\n"},
		"a trim after an insert": {`INSERT INTO shop.doc VALUES (3, REPEAT('n', 9000));
			SAVEPOINT s; DBMS_LOB.TRIM(body, 0) ON shop.doc WHERE id = 3; ROLLBACK TO s;`, "1|'one'\n2|'two'\n3|'" + long + "'\n"},
		"an update after a trim": {`DBMS_LOB.TRIM(body, 0) ON shop.doc WHERE id = 1;
			SAVEPOINT s; UPDATE shop.doc SET body = REPEAT('c', 9000) WHERE id = 1; ROLLBACK TO s;`, "1|''\n2|'two'\n"},
		"a call after a trim": {`DBMS_LOB.TRIM(body, 0) ON shop.doc WHERE id = 1;
			SAVEPOINT s; DBMS_LOB.APPEND(body, 'undone') ON shop.doc WHERE id = 1; ROLLBACK TO s;`, "1|''\n2|'two'\n"},
	})
}

func TestFetchedLOBFollowsItsRow(t *testing.T) {
	const (
		add   = "DBMS_LOB.APPEND(body, '+') ON shop.doc WHERE id = 2;"
		rekey = "UPDATE shop.doc SET id = 3 WHERE id = 2;"
	)
	runDocCases(t, map[string]docCase{
		"a new key":                       {add + rekey, "1|'one'\n3|'two+'\n"},
		"a new key after a trim":          {"DBMS_LOB.TRIM(body, 2) ON shop.doc WHERE id = 2;" + rekey, "1|'one'\n3|'tw'\n"},
		"two new keys":                    {add + rekey + "UPDATE shop.doc SET id = 4 WHERE id = 3;", "1|'one'\n4|'two+'\n"},
		"another row takes the old key":   {add + rekey + "UPDATE shop.doc SET id = 2 WHERE id = 1;", "2|'one'\n3|'two+'\n"},
		"another row is deleted":          {add + rekey + "DELETE FROM shop.doc WHERE id = 1;", "3|'two+'\n"},
		"the new key is rolled back":      {add + "SAVEPOINT s;" + rekey + "ROLLBACK TO s;", "1|'one'\n2|'two+'\n"},
		"the delete is rolled back":       {add + "SAVEPOINT s; DELETE FROM shop.doc; ROLLBACK TO s;" + rekey, "1|'one'\n3|'two+'\n"},
		"the row is deleted":              {add + rekey + "DELETE FROM shop.doc WHERE id = 3;", "1|'one'\n"},
		"the row is deleted and put back": {add + "DELETE FROM shop.doc WHERE id = 2; INSERT INTO shop.doc VALUES (2, NULL);", "1|'one'\n2|NULL\n"},
		"the value is set to NULL":        {add + rekey + "UPDATE shop.doc SET body = NULL WHERE id = 3;", "1|'one'\n3|NULL\n"},
		"the insert is rolled back": {
			"SAVEPOINT s; INSERT INTO shop.doc VALUES (3, 'x'); DBMS_LOB.APPEND(body, '+') ON shop.doc WHERE id = 3; ROLLBACK TO s;" + add,
			"1|'one'\n2|'two+'\n",
		},
	})
}

// An update that also writes a long value has no ROWID.
func TestFetchedLOBFollowsKeyChangesWithoutROWID(t *testing.T) {
	const sql = `CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, body CLOB, notes CLOB);
		INSERT INTO shop.doc VALUES (1, 'one', NULL); COMMIT; DBMS_LOB.APPEND(body, '+') ON shop.doc;
		UPDATE shop.doc SET id = 2, notes = REPEAT('m', 9000); UPDATE shop.doc SET id = 3, notes = REPEAT('n', 9000); COMMIT;`
	m := minedScript(t, sql, toSQLite)
	m.playAll()
	m.run().Want(t, 0)
	m.wantTables("table DOC\n3|'one+'|'" + strings.Repeat("n", 9000) + "'\n")
}

func TestRowsOfATableThatTakesASelectedNameAreNotDelivered(t *testing.T) {
	m := minedScript(t, shopPart+`CREATE TABLE shop.stage (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40));
		INSERT INTO shop.part VALUES (1, 'nut'); COMMIT; INSERT INTO shop.stage VALUES (7, 'staged'); COMMIT;
		ALTER TABLE shop.part RENAME TO old; ALTER TABLE shop.stage RENAME TO part;
		INSERT INTO shop.part VALUES (8, 'bolt'); COMMIT;
		INSERT INTO shop.part VALUES (9, 'screw'); COMMIT;`, toSQLite, "Exclude~SHOP.STAGE", "Exclude~SHOP.OLD")
	m.playCommits(5)
	m.run().Want(t, 1, "another table", "redoload resync load.ini SHOP.PART")
	m.wantTables("table PART\n1|'nut'\n")
	// The first rename ends the table, and its load with it.
	m.Run("resync", "load.ini", "SHOP.PART").Want(t, 1, "RENAME TO part", "redoload resync load.ini SHOP.PART")
	m.Succeed("resync", "load.ini", "SHOP.PART")
	m.wantTables("table PART\n7|'staged'\n8|'bolt'\n")
	m.playAll()
	m.run().Want(t, 0)
	m.wantTables("table PART\n7|'staged'\n8|'bolt'\n9|'screw'\n")
}

func TestResyncAcceptsAnObjectIDThatNoDDLBrings(t *testing.T) {
	m := minedScript(t, shopPart+"INSERT INTO shop.part VALUES (1, 'nut'); COMMIT; INSERT INTO shop.part VALUES (2, 'bolt'); COMMIT;", toSQLite)
	const redefine = `UPDATE V$LOGMNR_CONTENTS SET "DATA_OBJ#" = 99999 WHERE OPERATION_CODE = 1`
	m.playCommits(1)
	m.Must(m.server.Exec(redefine))
	m.run().Want(t, 1, "object 99999", "redoload resync load.ini SHOP.PART")
	m.Succeed("resync", "load.ini", "SHOP.PART")
	m.playAll()
	m.Must(m.server.Exec(redefine))
	m.run().Want(t, 0)
	m.wantTables("table PART\n1|'nut'\n2|'bolt'\n")
}
