package stages

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestMessagesAreThoseOfADirectRun(t *testing.T) {
	s := fromRedo(t, 1, 1500)
	s.capturing("direct", toFile("direct"))
	s.capturing("capture", toQueue, "Checkpoint~40", "queue~rotate~20KiB")
	s.reading("relay", "q", "output~queue~synch~q2"+inSQL, "Checkpoint~25")
	s.reading("apply", "q2", toFile("apply"), "Checkpoint~60")
	s.run("direct", "capture", "relay", "apply", "capture", "relay", "apply")
	s.wantSameFiles("apply", "direct")
	s.wantModelInFile("apply")

	// seq and last count only what is selected.
	s.capturing("some", toFile("some"), "Exclude~APP.T2", "Exclude~KEYLESS")
	s.reading("picks", "q", toFile("picks"), "Exclude~APP.T2", "Exclude~KEYLESS")
	s.run("some", "picks")
	s.wantSameFiles("picks", "some")
}

const shop = `CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40));
	CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, body CLOB);
	INSERT INTO shop.part VALUES (1, 'nüt'); INSERT INTO shop.doc VALUES (1, 'old'); COMMIT;`

func TestLoadsAndDDLAreThoseOfADirectRun(t *testing.T) {
	inEachFormat(t, loadsAndDDL)
}

func loadsAndDDL(t *testing.T, toQueue string) {
	for name, inStep := range map[string]bool{"behind": false, "in step": true} {
		t.Run(name, func(t *testing.T) {
			s := fromScript(t, shop+`ALTER TABLE shop.part ADD (qty NUMBER(10));
				INSERT INTO shop.part VALUES (2, 'bolt', 5); COMMIT;
				ALTER TABLE shop.part RENAME COLUMN name TO title;
				UPDATE shop.part SET qty = 7 WHERE id = 1; COMMIT;
				CREATE TABLE shop.fresh (id NUMBER(10) PRIMARY KEY);
				INSERT INTO shop.fresh VALUES (1); COMMIT;
				TRUNCATE TABLE shop.fresh;
				INSERT INTO shop.fresh VALUES (2); COMMIT;
				DROP TABLE shop.doc;
				DELETE FROM shop.part WHERE id = 2; COMMIT;`)
			s.capturing("direct", toFile("direct"))
			s.capturing("capture", toQueue)
			s.reading("file", "q", toFile("file"))
			s.reading("apply", "q", toSQLite)
			s.playCommit()
			for s.run("direct", "capture"); len(s.events) > 0; s.run("direct", "capture") {
				if inStep {
					s.run("file", "apply")
					s.playCommit()
				} else {
					s.playAll()
				}
			}
			s.run("file", "apply")
			s.wantQuery("SELECT id, title, qty FROM part; SELECT * FROM fresh; SELECT * FROM doc", "1|nüt|7 2 1|old")
			// Each loader reads the tables at a moment of its own.
			moment := regexp.MustCompile(`(?m)^\{"id":"\d+(-r.*"op":"read".*),"scn":.*"commit_time":"[^"]*"`)
			for _, name := range []string{"file", "direct"} {
				s.Write(name+".jsonl", moment.ReplaceAllString(s.Read(name+".jsonl"), "$1"))
			}
			s.wantSameFiles("file", "direct")
		})
	}
}

func TestMapsBecomeTheNextStagesTables(t *testing.T) { inEachFormat(t, mapsAsTables) }

func mapsAsTables(t *testing.T, toQueue string) {
	s := fromScript(t, `CREATE TABLE hr.emp (ssn VARCHAR2(20) PRIMARY KEY, name VARCHAR2(40), pay NUMBER(8));
		INSERT INTO hr.emp VALUES ('canary-1', 'ann', 10); INSERT INTO hr.emp VALUES ('canary-2', 'bob', 20); COMMIT;
		UPDATE hr.emp SET pay = 11 WHERE ssn = 'canary-1'; COMMIT;
		DELETE FROM hr.emp WHERE ssn = 'canary-2'; COMMIT;
		INSERT INTO hr.emp VALUES ('canary-2', 'cy', 30); COMMIT;`)
	s.Must(s.server.Exec("UPDATE DBA_TABLES SET ROW_MOVEMENT = 'ENABLED'")) // it is then loaded by its key
	s.capturing("capture", toQueue, "Mask_Key~0123456789abcdef0123456789abcdef", "Mask~HR.EMP~SSN~MASK_HASH(SSN)",
		"MapTable~HR.EMP~staff,DW.STAFF", "MapResult~staff~YEARLY~PAY * 12", "MapColumn~staff~NAME~WHO",
		"MapTable~HR.EMP~EVER~Rollup", "MapTable~HR.EMP~TRAIL~Audit")
	s.reading("apply", "q", toSQLite, "Filter~DW.STAFF~YEARLY > 125")
	s.playCommit()
	s.run("capture", "apply")
	s.playAll()
	s.run("capture", "apply")
	s.wantQuery("SELECT who, yearly FROM staff ORDER BY 1; SELECT name FROM ever ORDER BY 1; SELECT count(*) FROM trail", "ann|132 cy|360 ann cy 5")
	s.Must(filepath.WalkDir(s.Path("q"), func(path string, entry os.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "canary") || strings.Contains(string(content), "Y2FuYXJ5") {
			t.Errorf("%s has a masked value", entry.Name())
		}
		return err
	}))
	s.capturing("merge", "output~queue~synch~q3", "MapTable~HR.EMP~a,ONE", "MapTable~HR.EMP~b,ONE")
	s.stops("merge", 2, "would both be passed on as HR.ONE", "merge them in the loader that writes to the last target")
}

func TestKeysOfTheCaptureHoldDownstream(t *testing.T) {
	s := fromScript(t, `CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY);
		CREATE TABLE shop.tick (n NUMBER(10));
		INSERT INTO shop.part VALUES (1); INSERT INTO shop.tick VALUES (5); COMMIT;
		TRUNCATE TABLE shop.part;
		INSERT INTO shop.part VALUES (2); COMMIT;`)
	s.playCommit()
	for name, format := range map[string]string{"east": inSQL, "west": ""} {
		s.capturing(name, "output~queue~synch~"+name+format, "VirtualColumn~PART~LoaderName~SITE", "MapKey~PART~SITE,ID", "Primary Key~SHOP.TICK~ROWID")
	}
	s.reading("from-east", "east", toSQLite)
	s.reading("from-west", "west", toSQLite, "Exclude~TICK")
	s.run("east", "west", "from-east", "from-west")
	s.playAll()
	s.run("east", "from-east")
	s.wantQuery("SELECT site, id FROM part ORDER BY 1; SELECT n, length(dbkey) FROM tick", "east|2 west|1 5|18")
}

func TestEditsOfTheCapture(t *testing.T) { inEachFormat(t, editsOfTheCapture) }

func editsOfTheCapture(t *testing.T, toQueue string) {
	s := fromScript(t, shop+`INSERT INTO shop.part VALUES (2, 'bolt'); COMMIT; INSERT INTO shop.part VALUES (3, 'pin'); COMMIT;`)
	s.playCommit()
	s.capturing("capture", toQueue, "Exclude~DOC")
	s.reading("apply", "q", toSQLite)
	s.run("capture", "apply")

	// What the capture loads, the reader follows by itself.
	s.capturing("capture", toQueue, "MapResult~PART~LOUD~UPPER(NAME)")
	s.Succeed("resync", "capture.ini", "SHOP.PART")
	s.playCommit()
	s.run("capture", "apply")
	s.wantQuery("SELECT id, loud FROM part ORDER BY 1; SELECT body FROM doc", "1|NÜT 2|BOLT old")

	s.capturing("capture", toQueue, "MapResult~PART~LOUD~UPPER(NAME)", "MapResult~PART~TWICE~ID * 2")
	s.Succeed("position", "capture.ini", "--accept")
	s.playAll()
	s.run("capture")
	for range 2 {
		s.stops("apply", 1, "added or changed SHOP.PART without a DDL or a load", "redoload position apply.ini --accept")
	}
	s.wantQuery("ALTER TABLE part ADD TWICE INTEGER; UPDATE part SET twice = id * 2", "")
	s.Succeed("position", "apply.ini", "--accept")
	s.run("apply")
	s.wantQuery("SELECT twice FROM part ORDER BY 1", "2 4 6")
}
