package stages

import "testing"

const ticks = `CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY); CREATE TABLE shop.tick (n NUMBER(10));
	CREATE TABLE shop.spare (id NUMBER(10) PRIMARY KEY);
	INSERT INTO shop.part VALUES (1); INSERT INTO shop.tick VALUES (5); INSERT INTO shop.spare VALUES (2); COMMIT;`

func TestAResyncDoesNotDoubleAReadersRollup(t *testing.T) {
	s := fromScript(t, ticks+`INSERT INTO shop.part VALUES (3); COMMIT;`)
	s.playCommit()
	s.capturing("capture", toQueue)
	s.reading("apply", "q", toSQLite, "MapTable~SHOP.TICK~EVER~Rollup", "MapTable~SHOP.PART~TRAIL~Audit")
	s.run("capture", "apply")
	s.Succeed("resync", "capture.ini", "SHOP.TICK")
	s.stops("apply", 1, "a load would double the rows")
	s.wantQuery("SELECT n FROM ever; DELETE FROM ever", "5")
	s.run("apply")
	s.wantQuery("SELECT n FROM ever", "5")

	s.playAll()
	s.Succeed("resync", "capture.ini", "SHOP.PART")
	s.stops("apply", 0, "SHOP.PART (TRAIL) has a gap from SCN")
}

func TestANewTableIsNotLoadedOnTopOfAReadersRows(t *testing.T) {
	s := fromScript(t, ticks)
	s.playAll()
	s.capturing("capture", toQueue, "Exclude~SPARE")
	s.reading("apply", "q", toSQLite)
	s.run("capture", "apply")
	s.wantQuery("CREATE TABLE SPARE (ID INTEGER PRIMARY KEY); INSERT INTO spare VALUES (9)", "")
	s.capturing("capture", toQueue)
	s.run("capture")
	s.stops("apply", 1, "is being loaded by the capture", "already holds rows")
	s.wantQuery("DELETE FROM spare", "")
	s.run("apply")
	s.wantQuery("SELECT id FROM spare", "2")
}

func TestAResyncOfATableThatTheReaderMerges(t *testing.T) {
	s := fromScript(t, ticks)
	s.playAll()
	merging := []string{toSQLite, "MapTable~SHOP.PART~a,STOCK", "MapTable~SHOP.SPARE~b,STOCK"}
	s.capturing("capture", toQueue)
	s.reading("apply", "q", merging...)
	s.run("capture", "apply")
	s.Succeed("resync", "capture.ini", "SHOP.PART")
	s.stops("apply", 1, "cannot be told from those of", "run once with On_Truncate~ignore")
	s.wantQuery("DELETE FROM stock WHERE id = 1", "")
	s.reading("apply", "q", append(merging, "On_Truncate~ignore")...)
	s.stops("apply", 0, "on top of any rows")
	s.wantQuery("SELECT id FROM stock ORDER BY 1", "1 2")
}
