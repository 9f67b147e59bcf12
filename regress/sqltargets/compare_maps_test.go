package sqltargets

import (
	"strings"
	"testing"
)

func TestCompareThroughMaps(t *testing.T) {
	t.Parallel()
	m := scripted(t, freshSQLite(t), `
		CREATE TABLE shop.people (ssn VARCHAR2(11) PRIMARY KEY, name VARCHAR2(20), wage NUMBER(9), diary VARCHAR2(20));
		CREATE TABLE shop.east (id NUMBER(9) PRIMARY KEY, n NUMBER(9));
		CREATE TABLE shop.west (id NUMBER(9) PRIMARY KEY, n NUMBER(9));
		CREATE TABLE shop.north (id NUMBER(9) PRIMARY KEY, n NUMBER(9), snow NUMBER(9));
		INSERT INTO shop.people VALUES ('secret-1', 'Ada', 10, 'secret'), ('secret-2', 'Bo', 20, 'secret'), ('secret-3', 'Cy', 0, 'secret');
		INSERT INTO shop.east VALUES (1, 1), (2, 2); INSERT INTO shop.west VALUES (3, 3), (4, 4); INSERT INTO shop.north VALUES (5, 5, 5);
		COMMIT;
		DELETE FROM shop.east WHERE id = 2; COMMIT;`,
		"Mask_Key~0123456789abcdef0123456789abcdef", "Mask~SHOP.PEOPLE~SSN~MASK_HASH(SSN)", "Filter~SHOP.PEOPLE~WAGE > 0",
		"MapTable~SHOP.PEOPLE~staff", "MapExclude~staff~DIARY", "MapResult~staff~LOUD~UPPER(NAME)", "VirtualColumn~staff~Commit_SCN~AT",
		"MapTable~SHOP.EAST~e,merged", "MapTable~SHOP.WEST~w,merged", "MapTable~SHOP.NORTH~n,merged",
		"MapTable~SHOP.EAST~se,scoped", "MapResult~se~SIDE~'e'", "MapKey~se~SIDE,ID",
		"MapTable~SHOP.WEST~sw,scoped", "MapResult~sw~SIDE~'w'", "MapKey~sw~SIDE,ID",
		"MapTable~SHOP.EAST~ever~Rollup", "MapTable~SHOP.EAST~story~Audit")
	m.playCommit()
	m.Succeed("run", "load.ini")
	m.drift(`INSERT INTO scoped (SIDE, ID, N) VALUES ('of another loader', 1, 1)`)
	m.Run("compare", "load.ini").Want(t, 0, "No differences.", "SHOP.EAST (story): not compared: an Audit map",
		"SHOP.EAST (ever): extra rows are not looked for", "tell of the change and not of the row: AT")

	keys := strings.Fields(m.rows("staff", "NAME", "SSN"))
	m.drift(`DELETE FROM staff WHERE NAME = 'Ada'`, `UPDATE staff SET LOUD = 'x'`, `INSERT INTO staff (SSN, NAME) VALUES ('x', 'Cy')`,
		`DELETE FROM merged WHERE ID = 3`, `UPDATE merged SET SNOW = 0 WHERE ID = 5`, `INSERT INTO merged (ID) VALUES (9)`,
		`UPDATE scoped SET SIDE = 'e' WHERE ID = 4`, `UPDATE ever SET N = 0`)
	if result := m.Run("compare", "load.ini", "shop.people"); strings.Contains(result.Stdout+result.Stderr, "secret") ||
		!strings.Contains(result.Stdout, `extra      SHOP.PEOPLE (staff): SSN="x"`) || strings.Contains(result.Stderr, "EAST") {
		t.Fatalf("got\n%s%s", result.Stdout, result.Stderr)
	}
	m.wantFindings(m.findings(3, "sw"), "missing SHOP.WEST (sw) {ID:4,SIDE:w}")
	m.wantRepaired(
		"missing SHOP.PEOPLE (staff) {SSN:"+keys[0][4:]+"}", "different SHOP.PEOPLE (staff) {SSN:"+keys[1][3:]+"} LOUD", "extra SHOP.PEOPLE (staff) {SSN:x}",
		"missing SHOP.EAST (e), SHOP.WEST (w) {ID:3}", "different SHOP.NORTH (n) {ID:5} SNOW", "extra SHOP.EAST (e), SHOP.WEST (w) {ID:9}",
		"extra SHOP.EAST (se) {ID:4,SIDE:e}", "missing SHOP.WEST (sw) {ID:4,SIDE:w}", "different SHOP.EAST (ever) {ID:1} N",
	)
	m.wantRows(strings.Join(keys, " "), "staff", "NAME", "SSN")
	m.wantRows("1:<nil> 3:<nil> 4:<nil> 5:5", "merged", "ID", "SNOW")
	m.wantRows("e:1 of another loader:1 w:3 w:4", "scoped", "SIDE", "ID")
	m.wantRows("1:1 2:0", "ever", "ID", "N")
}

// compareUnderConstraints has children that sort before their parents, and unique values that must change places.
func compareUnderConstraints(t *testing.T, db database) {
	m := scripted(t, db, `
		CREATE TABLE shop.a_parts (id NUMBER(9) PRIMARY KEY, line NUMBER(9));
		CREATE TABLE shop.lines (id NUMBER(9) PRIMARY KEY, head NUMBER(9));
		CREATE TABLE shop.z_heads (id NUMBER(9) PRIMARY KEY, code VARCHAR2(9) NOT NULL, n NUMBER(9));
		INSERT INTO shop.z_heads VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3), (4, 'd', 4), (5, 'e', 5);
		INSERT INTO shop.lines VALUES (1, 1), (2, 2), (3, 5); INSERT INTO shop.a_parts VALUES (1, 1), (2, 2), (3, 3); COMMIT;`)
	m.drift(`ALTER TABLE "Z_HEADS" ADD UNIQUE ("CODE")`,
		`ALTER TABLE "LINES" ADD FOREIGN KEY ("HEAD") REFERENCES "Z_HEADS" ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED`,
		`ALTER TABLE "A_PARTS" ADD FOREIGN KEY ("LINE") REFERENCES "LINES" ON DELETE CASCADE`,
		`DELETE FROM "Z_HEADS" WHERE "ID" IN (1, 5)`,
		// Head 9 is extra, and has the code of head 5. Its delete takes line 3 with it, and part 3, which was right.
		`INSERT INTO "Z_HEADS" VALUES (9, 'e', 9)`, `INSERT INTO "LINES" VALUES (3, 9)`, `INSERT INTO "A_PARTS" VALUES (3, 3)`,
		`UPDATE "Z_HEADS" SET "CODE" = 'x' WHERE "ID" = 2`, `UPDATE "Z_HEADS" SET "CODE" = 'b' WHERE "ID" = 3`, `UPDATE "Z_HEADS" SET "CODE" = 'c' WHERE "ID" = 2`,
		`UPDATE "Z_HEADS" SET "N" = 0 WHERE "ID" = 4`, `ALTER TABLE "Z_HEADS" ADD CHECK ("N" <> 4)`)
	m.wantFindings(m.findings(3, "--repair"),
		"missing SHOP.Z_HEADS {ID:1}", "missing SHOP.LINES {ID:1}", "missing SHOP.A_PARTS {ID:1}",
		"different SHOP.Z_HEADS {ID:2} CODE", "different SHOP.Z_HEADS {ID:3} CODE",
		"different SHOP.Z_HEADS {ID:4} N", "unrepaired SHOP.Z_HEADS {ID:4}",
		"missing SHOP.Z_HEADS {ID:5}", "extra SHOP.Z_HEADS {ID:9}", "different SHOP.LINES {ID:3} HEAD", "missing SHOP.A_PARTS {ID:3}")
	m.wantRows("1:a:1 2:b:2 3:c:3 4:d:0 5:e:5", "Z_HEADS", "ID", "CODE", "N")
	m.wantRows("1:1 2:2 3:5", "LINES", "ID", "HEAD")
	m.wantRows("1:1 2:2 3:3", "A_PARTS", "ID", "LINE")
}
