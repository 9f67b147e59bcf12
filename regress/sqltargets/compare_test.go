package sqltargets

import (
	"strings"
	"testing"
)

// compare drifts a table of each kind, in a database of any dialect.
func (f fixture) compare(t *testing.T) {
	m := scripted(t, f.fresh(t), `
		CREATE TABLE shop.orders (id NUMBER(9) PRIMARY KEY, item VARCHAR2(20), price NUMBER(8,2), sold DATE, note CLOB, scan BLOB);
		CREATE TABLE shop.log (what VARCHAR2(20), n NUMBER(9), body CLOB);
		CREATE TABLE shop.heap (n NUMBER(9));
		CREATE TABLE shop.codes (code VARCHAR2(9) PRIMARY KEY, n NUMBER(9)) ORGANIZATION INDEX;
		INSERT INTO shop.orders VALUES (1, 'tea', 1.5, DATE '2026-01-02', 'long', 'C0FFEE'), (2, 'Tea', 2, NULL, EMPTY_CLOB(), NULL),
			(3, 'é', 3.25, NULL, NULL, NULL), (4, 'milk', NULL, NULL, NULL, NULL);
		INSERT INTO shop.log VALUES ('a', 1, 'x'), ('a', 1, 'x'), ('a', 1, 'x'), ('b', NULL, NULL), ('c', 3, 'y'), ('c', 3, 'z');
		INSERT INTO shop.heap VALUES (1), (2);
		INSERT INTO shop.codes VALUES ('a', 1), ('A', 2);
		COMMIT;
		UPDATE shop.orders SET price = 9 WHERE id = 1; DELETE FROM shop.codes WHERE code = 'a'; COMMIT;`,
		"Primary Key~SHOP.HEAP~ROWID")
	m.wantFindings(m.findings(0))
	heap := strings.Fields(m.rows("HEAP", "N", "DBKEY"))
	m.drift(
		`DELETE FROM "ORDERS" WHERE "ID" = 1`, `UPDATE "ORDERS" SET "ITEM" = 'tea', "NOTE" = NULL WHERE "ID" = 2`,
		`UPDATE "ORDERS" SET "PRICE" = 3.26 WHERE "ID" = 3`, `INSERT INTO "ORDERS" ("ID") VALUES (5)`,
		`DELETE FROM "LOG" WHERE "WHAT" = 'a'`, `INSERT INTO "LOG" ("WHAT", "N", "BODY") VALUES ('a', 1, 'x')`,
		`INSERT INTO "LOG" ("WHAT") VALUES ('b')`, `UPDATE "LOG" SET "BODY" = 'y' WHERE "WHAT" = 'c'`,
		`UPDATE "HEAP" SET "N" = 7 WHERE "N" = 2`, `INSERT INTO "HEAP" ("N", "DBKEY") VALUES (3, 'AAAAABAABAAAAABAAB')`,
		`DELETE FROM "CODES" WHERE "N" = 1`,
	)
	// The source is ahead of the position, and that is no difference.
	m.playCommit()
	m.wantRepaired(
		"missing SHOP.ORDERS {ID:1}", "different SHOP.ORDERS {ID:2} ITEM,NOTE", "different SHOP.ORDERS {ID:3} PRICE", "extra SHOP.ORDERS {ID:5}",
		"missing SHOP.LOG {N:1,WHAT:a}", "missing SHOP.LOG {N:1,WHAT:a}", "extra SHOP.LOG {N:null,WHAT:b}", "different SHOP.LOG {N:3,WHAT:c} BODY",
		"different SHOP.HEAP {DBKEY:"+heap[1][2:]+"} N", "extra SHOP.HEAP {DBKEY:AAAAABAABAAAAABAAB}", "missing SHOP.CODES {CODE:a}",
	)
	m.wantRows("1:tea:long 2:Tea: 3:é:<nil> 4:milk:<nil>", "ORDERS", "ID", "ITEM", "NOTE")
	m.wantRows("a:x a:x a:x b:<nil> c:y c:z", "LOG", "WHAT", "BODY")
	m.wantRows(strings.Join(heap, " "), "HEAP", "N", "DBKEY")
	// The loader goes on from where it was, and finds the rows that it expects.
	m.Succeed("run", "load.ini")
	m.wantRows("A:2", "CODES", "CODE", "N")
}
