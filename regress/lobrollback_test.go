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
