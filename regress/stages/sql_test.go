package stages

import (
	"os"
	"strings"
	"testing"
)

func TestTheReaderOfSQLAppliesByItsOwnRules(t *testing.T) {
	s := fromScript(t, `CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
		CREATE TABLE shop.tick (n NUMBER(10));
		CREATE TABLE shop.other (n NUMBER(10));
		INSERT INTO shop.part VALUES (1, 'nut', 5); INSERT INTO shop.part VALUES (2, 'bolt', 6);
		INSERT INTO shop.tick VALUES (7); INSERT INTO shop.tick VALUES (7); INSERT INTO shop.other VALUES (1); COMMIT;
		UPDATE shop.part SET id = id + 1; UPDATE shop.tick SET n = 8 WHERE n = 7; COMMIT;
		UPDATE shop.part SET qty = 9 WHERE id = 3; COMMIT;`)
	s.capturing("capture", toQueue+inSQL)
	s.reading("apply", "q", toSQLite, "Exclude~OTHER")
	for range 2 {
		s.playCommit()
		s.run("capture", "apply")
	}
	s.wantQuery("SELECT * FROM part ORDER BY 1; SELECT * FROM tick; SELECT count(*) FROM sqlite_schema WHERE name = 'OTHER'", "2|nut|5 3|bolt|6 8 8 0")

	s.wantQuery("DELETE FROM part WHERE id = 3", "")
	s.playAll()
	s.run("capture")
	s.stops("apply", 1, "SHOP.PART", "the update finds no row")
	s.reading("apply", "q", toSQLite, "Exclude~OTHER", "On_Missing~insert")
	s.run("apply")
	s.wantQuery("SELECT * FROM part ORDER BY 1", "2|nut|5 3|bolt|9")

	// Plain SQL cannot shift keys row by row, and must not go on as if it had.
	script := strings.ReplaceAll(s.Succeed("dump", "--sql", "q").Stdout, "\nSTART TRANSACTION;", "\nBEGIN;")
	tables := `ATTACH ':memory:' AS shop; CREATE TABLE shop.part (id, name, qty); CREATE TABLE shop.tick (n); CREATE TABLE shop.other (n);`
	if failure := s.feed(tables+script, "sqlite3", "-bail", "-init", os.DevNull); !strings.Contains(failure, "ESCAPE") {
		t.Errorf("got %q", failure)
	}

	s.capturing("capture", toQueue)
	s.stops("capture", 1, "has the format SQL, and the control file says Native")
	s.capturing("native", "output~queue~synch~n")
	s.run("native")
	s.Run("dump", "--sql", "n").Want(t, 2, "has the format Native")
}
