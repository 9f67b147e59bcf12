package sqltargets

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
)

const eastAndWest = `CREATE TABLE shop.east (id NUMBER(9) PRIMARY KEY, n NUMBER(9)); CREATE TABLE shop.west (id NUMBER(9) PRIMARY KEY, n NUMBER(9));
	INSERT INTO shop.east VALUES (1, 1); INSERT INTO shop.west VALUES (2, 2); COMMIT;`

// wantLeft runs a repair that must leave a row, for a reason with these words. A database may respell a name.
func (m *mirror) wantLeft(words string, args ...string) {
	m.t.Helper()
	if result := m.Run(args...); result.Exit != 3 || !strings.Contains(strings.ToLower(result.Stdout), strings.ToLower(words)) {
		m.t.Fatalf("exit %d, want 3 and %q\n%s%s", result.Exit, words, result.Stdout, result.Stderr)
	}
}

func (f fixture) repairSparesOtherLoaders(t *testing.T) {
	m := scripted(t, f.fresh(t), eastAndWest+`INSERT INTO shop.west VALUES (3, 3); COMMIT;`, "Exclude~SHOP.WEST", "MapTable~SHOP.EAST~MERGED")
	m.Write("west.ini", strings.NewReplacer("WEST", "EAST", "EAST", "WEST").Replace(m.Read("load.ini")), "Start~now")
	m.drift(`DELETE FROM "MERGED"`)
	m.Succeed("run", "west.ini")
	m.playCommit()
	m.Succeed("run", "west.ini")
	m.wantLeft("loader west writes this table too", "compare", "--repair", "load.ini")
	m.wantRows("1:1 3:3", "MERGED", "ID", "N")
}

func TestRepairSparesAMapThatWasTakenOut(t *testing.T) {
	t.Parallel()
	m := scripted(t, freshSQLite(t), eastAndWest, "MapTable~SHOP.EAST~e,merged", "MapTable~SHOP.WEST~w,merged")
	m.Write("load.ini", strings.Replace(m.Read("load.ini"), "MapTable~SHOP.WEST~w,merged", "Exclude~SHOP.WEST", 1))
	m.Run("compare", "--repair", "load.ini").Want(t, 0, "which the control file no longer has")
	m.wantRows("1 2", "merged", "ID")
}

// compareTwoSpellings names one table with and without its schema.
func compareTwoSpellings(t *testing.T, db database) {
	m := scripted(t, db, eastAndWest, "sql~schema~public", "MapTable~SHOP.EAST~e,merged", "MapTable~SHOP.WEST~w,public.merged")
	m.wantFindings(m.findings(0, "--repair"))
	m.wantRows("1 2", "merged", "ID")
}

// repairSparesATableOfYours takes the database's type for NUMBER(9).
func repairSparesATableOfYours(t *testing.T, db database, integer string) {
	m := scripted(t, db, stock)
	m.drift(`CREATE TABLE "NOTES" ("ID" `+integer+`, FOREIGN KEY ("ID") REFERENCES "STOCK" ("ID") ON DELETE CASCADE)`,
		`INSERT INTO "STOCK" ("ID") VALUES (9)`, `INSERT INTO "NOTES" ("ID") VALUES (9)`)
	m.wantLeft("NOTES, which this comparison cannot put back", "compare", "--repair", "load.ini")
	m.wantRows("9", "NOTES", "ID")
}

// repairSparesChildren has a child that is not named, and a grandchild that is not a copy.
func repairSparesChildren(t *testing.T, db database) {
	m := scripted(t, db, `CREATE TABLE shop.heads (id NUMBER(9) PRIMARY KEY, n NUMBER(9)); CREATE TABLE shop.items (id NUMBER(9) PRIMARY KEY, head NUMBER(9));
		INSERT INTO shop.heads VALUES (1, 1), (2, 2); INSERT INTO shop.items VALUES (1, 1); COMMIT;`)
	m.drift(`ALTER TABLE "ITEMS" ADD FOREIGN KEY ("HEAD") REFERENCES "HEADS" ("ID") ON DELETE CASCADE`,
		`CREATE TABLE "NOTES" ("ITEM" bigint, FOREIGN KEY ("ITEM") REFERENCES "ITEMS" ("ID") ON DELETE CASCADE)`, `INSERT INTO "NOTES" VALUES (1)`,
		`INSERT INTO "HEADS" VALUES (9, 9)`, `UPDATE "ITEMS" SET "HEAD" = 9`, `UPDATE "HEADS" SET "N" = 0 WHERE "ID" = 2`)
	m.wantLeft("ITEMS, which this comparison cannot put back", "compare", "--repair", "load.ini", "SHOP.HEADS")
	m.wantRows("1:9", "ITEMS", "ID", "HEAD")
	m.wantRows("1:1 2:2 9:9", "HEADS", "ID", "N")
	m.wantLeft("NOTES, which this comparison cannot put back", "compare", "--repair", "load.ini")
	m.wantRows("1", "NOTES", "ITEM")
	m.drift(`DROP TABLE "NOTES"`)
	m.wantFindings(m.findings(0, "--repair"), "extra SHOP.HEADS {ID:9}")
	m.wantRows("1:1", "ITEMS", "ID", "HEAD")
}

// repairFollowsAnUpdate has a child that is right until its parent is mended.
func repairFollowsAnUpdate(t *testing.T, db database) {
	m := scripted(t, db, `CREATE TABLE shop.a_items (id NUMBER(9) PRIMARY KEY, code NUMBER(9)); CREATE TABLE shop.heads (id NUMBER(9) PRIMARY KEY, code NUMBER(9));
		INSERT INTO shop.heads VALUES (1, 10), (2, 20); INSERT INTO shop.a_items VALUES (1, 20); COMMIT;`)
	m.drift(`DELETE FROM "HEADS" WHERE "ID" = 2`, `UPDATE "HEADS" SET "CODE" = 20`, `ALTER TABLE "HEADS" ADD UNIQUE ("CODE")`,
		`ALTER TABLE "A_ITEMS" ADD FOREIGN KEY ("CODE") REFERENCES "HEADS" ("CODE") ON UPDATE CASCADE`)
	m.wantLeft("A_ITEMS, which this comparison cannot put back", "compare", "--repair", "load.ini", "SHOP.HEADS")
	m.findings(0, "--repair")
	m.wantRows("1:20", "A_ITEMS", "ID", "CODE")
}

func TestAGapStaysWhereDeletesAreNotJudged(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"On_Truncate~ignore", "MapTable~SHOP.STOCK~STOCK~Rollup"} {
		m := scripted(t, freshSQLite(t), stock+`INSERT INTO shop.stock VALUES (4, 4); DELETE FROM shop.stock WHERE n = 1; DELETE FROM shop.stock WHERE n = 4; COMMIT;`, line)
		m.playCommit()
		m.Succeed("position", "load.ini", "--set-scn", fmt.Sprint(m.server.SCN()))
		m.Run("compare", "--repair", "load.ini").Want(t, 0, "extra rows are not looked for")
		m.wantRows("1 2 3", "STOCK", "ID")
		m.Run("status", "load.ini").Want(t, 3)
	}
}

func TestCompareRefusesAnotherSource(t *testing.T) {
	t.Parallel()
	m := scripted(t, freshSQLite(t), stock)
	m.drift(`UPDATE STOCK SET N = 0 WHERE ID = 1`)
	for words, edit := range map[string]func(*change.Position){
		"with DBID":       func(p *change.Position) { p.Source.DBID++ },
		"new incarnation": func(p *change.Position) { p.Source.Resetlogs++ },
		"database OTHER":  func(p *change.Position) { p.Cursor = []byte(`{"pdb":"OTHER"}`) },
	} {
		var was change.Position
		m.editPosition(func(p *change.Position) { was = *p; edit(p) })
		m.Run("compare", "--repair", "load.ini").Want(t, 1, words)
		m.editPosition(func(p *change.Position) { *p = was })
	}

	m.Must(m.server.Exec("UPDATE DBA_OBJECTS SET OBJECT_ID = OBJECT_ID + 1000"))
	m.Run("compare", "--repair", "load.ini").Want(t, 3, "now the name of another table")
	m.Must(m.server.Exec("UPDATE DBA_OBJECTS SET OBJECT_ID = OBJECT_ID - 1000"))

	c := m.inProcess()
	c.Found = func(compare.Finding) error {
		m.server.Failover(m.server.SCN())
		return nil
	}
	if results, err := c.Run(t.Context()); !strings.Contains(fmt.Sprint(err, results[0].Failed), "new incarnation") {
		t.Fatalf("got %v, %+v", err, results[0])
	}
	m.wantRows("1:0 2:2 3:3", "STOCK", "ID", "N")
}
