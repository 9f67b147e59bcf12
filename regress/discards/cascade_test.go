package discards

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/dbrig"
)

// sparesNewerChildren has a row deleted and inserted again. The old one is still in the copy
// while its delete waits, so the children of the new one attach to it.
func sparesNewerChildren(t *testing.T, server *dbrig.Server, mark string) {
	for name, c := range map[string]struct{ child, action string }{
		"cascade": {"BIN", "CASCADE"}, "set null": {"BIN", "SET NULL"}, "own table": {"PART", "CASCADE"}, "own table, set null": {"PART", "SET NULL"},
	} {
		t.Run(name, func(t *testing.T) {
			database := server.NewDatabase(t)
			s := newShop(t, "output~sql~synch~"+database.URL, discarding, "Object~SHOP.BIN~70002", "Table~SHOP.BIN")
			s.source += "CREATE TABLE shop.bin (id NUMBER(10) PRIMARY KEY, name VARCHAR2(3000), qty NUMBER(10));\n"
			s.db = database.DB
			quoted := strings.NewReplacer("CHILD", mark+c.child+mark, `"`, mark).Replace
			s.commit("INSERT INTO shop.part VALUES (1, 'old', NULL), (2, 'childless', NULL);").Want(t, 0)
			s.exec(quoted(`ALTER TABLE CHILD ADD FOREIGN KEY ("QTY") REFERENCES "PART" ("ID") ON DELETE ` + c.action))
			s.exec(quoted(`CREATE TABLE keep AS SELECT "ID" FROM "PART"`))
			s.exec(quoted(`ALTER TABLE keep ADD FOREIGN KEY ("ID") REFERENCES "PART" ("ID")`))
			s.commit("DELETE FROM shop.part; COMMIT; INSERT INTO shop.part VALUES (1, 'new', NULL);"+
				"INSERT INTO shop."+c.child+" VALUES (9, 'child', 1);").Want(t, 3)
			s.exec("DROP TABLE keep")
			result := s.retry()
			var children int
			if s.Must(s.db.QueryRow(quoted(`SELECT COUNT(*) FROM CHILD WHERE "QTY" = 1`)).Scan(&children)); children != 1 {
				t.Fatalf("the retry has taken the new row's child:\n%s", result.Stderr)
			}
			result.Want(t, 3, "Applied 1 change")
			if reason := s.wantWaiting("delete ID=1", "insert ID=1")[0].Reason; !strings.Contains(reason, "may be newer") {
				t.Fatalf("the reason is %q", reason)
			}
		})
	}
}
