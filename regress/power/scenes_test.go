package power

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/regress/require"
)

// scene is some work that stores something.
type scene struct {
	// source is a script; load and read are the last lines of load.ini, and of read.ini, which reads a queue.
	source, load, read string
	// prepare comes before the work, and is not disturbed.
	prepare func(*stage)
	// work is commands. One that has succeeded is not run again.
	work []string
	// outcome is all that the target has, and want the rows and discarded keys in that.
	outcome func(*stage) string
	want    string
	// shown returns the last commit SCN that a consumer can have taken as final.
	shown func(*stage) uint64
}

const (
	tables = `CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(900));
		CREATE TABLE shop.tool (id NUMBER(10) PRIMARY KEY, name VARCHAR2(900));`
	// The long values make a checkpoint span sectors.
	sixRows = tables + `
		INSERT INTO shop.part VALUES (1, 'row1'); COMMIT;
		INSERT INTO shop.part VALUES (2, 'row2' || REPEAT('.', 800)); COMMIT;
		INSERT INTO shop.part VALUES (3, 'row3'); INSERT INTO shop.tool VALUES (4, 'row4' || REPEAT('.', 800)); COMMIT;
		ALTER SYSTEM SWITCH LOGFILE;
		INSERT INTO shop.tool VALUES (5, 'row5'); COMMIT;
		INSERT INTO shop.tool VALUES (6, 'row6'); COMMIT;`
	allSix = "row1 row2 row3 row4 row5 row6"
	// secondCommit is its SCN in sixRows.
	secondCommit = "1000004"

	badRows = tables + `
		INSERT INTO shop.part VALUES (1, BYTES('436166E9')); COMMIT;
		INSERT INTO shop.part VALUES (2, 'row2'); COMMIT;
		INSERT INTO shop.part VALUES (3, BYTES('436166E9')), (4, 'row4'); COMMIT;
		UPDATE shop.part SET name = 'later' WHERE id = 1; COMMIT;`

	toFile     = "output~file~synch~disk/out/files/all.jsonl"
	toSQLite   = "output~sql~synch~sqlite:disk/copy/db/copy.db"
	toQueue    = "output~queue~synch~disk/out/q"
	discarding = "\nOn_Error~discard"
	run        = "run load.ini"
)

func scenes() map[string]scene {
	load, relay := []string{run}, []string{run, "run read.ini"}
	loadAll := func(s *stage) { s.Succeed("run", "load.ini") }
	return map[string]scene{
		"one file": {load: toFile, work: load, outcome: files, want: allSix},
		"XML":      {load: "output~file~synch~disk/out/files/all.xml~record~XML", work: load, outcome: files, want: allSix},
		"a file for each table": {
			load: "output~file~synch~disk/out/files/{schema}/{table}.csv~record~CSV", work: load, outcome: files, want: allSix,
		},
		"rotated files": {
			load: "output~file~synch~disk/out/files/{schema}/{table}/{n}.jsonl\nfile~rotate~1",
			work: load, outcome: files, want: allSix, shown: inFinishedFiles,
		},
		"SQLite": {load: toSQLite, work: load, outcome: database, want: allSix},
		"a queue": {
			load: toQueue + "\nqueue~readers~read", read: toFile, work: relay, outcome: files, want: allSix, shown: toTheReader,
		},
		"a queue of many segments": {
			load: toQueue + "\nqueue~readers~read\nqueue~rotate~1", read: toSQLite, work: relay, outcome: database, want: allSix, shown: toTheReader,
		},
		"discards": {
			source: badRows, load: toFile + discarding, work: load,
			outcome: func(s *stage) string { return files(s) + discards(s) }, want: "row2 row4 ID=1 ID=3 ID=1",
		},
		"discards are dropped": {
			source: badRows, load: toFile + discarding, prepare: func(s *stage) { s.Run("run", "load.ini").Want(s.t, 3) },
			work: []string{"discards load.ini --drop all", run}, outcome: func(s *stage) string { return files(s) + discards(s) }, want: "row2 row4",
		},
		"discards are retried": {
			load: toSQLite + discarding,
			prepare: func(s *stage) {
				s.Succeed("run", "load.ini", "--until-scn", secondCommit)
				s.sqlite("CREATE TRIGGER no BEFORE INSERT ON tool WHEN new.id > 4 BEGIN SELECT RAISE(ABORT, 'no'); END")
				s.Run("run", "load.ini").Want(s.t, 3)
				s.sqlite("DROP TRIGGER no; CREATE TRIGGER no BEFORE INSERT ON tool WHEN new.id > 5 BEGIN SELECT RAISE(ABORT, 'no'); END")
			},
			work:    []string{"discards load.ini --retry", run},
			outcome: func(s *stage) string { return database(s) + discards(s) }, want: "row1 row2 row3 row4 row5 ID=6",
		},
		"set-scn": {
			load: toFile, prepare: loadAll, work: []string{"position load.ini --set-scn " + secondCommit, run},
			outcome: files, want: allSix + " row3 row4 row5 row6",
		},
		"reset": {
			source: badRows, load: toFile + discarding, prepare: func(s *stage) { s.Run("run", "load.ini").Want(s.t, 3) },
			work:    []string{"position load.ini --reset", run},
			outcome: func(s *stage) string { return files(s) + discards(s) }, want: "row2 row4 row2 row4 ID=1 ID=3 ID=1",
		},
		"a move finishes a file": {
			load:    "output~file~synch~disk/out/files/{n}.jsonl\nfile~rotate~1MB",
			prepare: loadAll, work: []string{"position load.ini --set-scn 1000099", "position load.ini --set-scn 1000100"},
			outcome: files, want: allSix,
		},
	}
}

// files returns the output with its names. Working files count too, so none may be left.
func files(s *stage) string { return s.filesBut(".lock") }

func (s *stage) filesBut(endings ...string) string {
	var all strings.Builder
	err := filepath.WalkDir(s.Path("disk/out/files"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !slices.Contains(endings, filepath.Ext(path)) {
			name := strings.TrimPrefix(path, s.Dir)
			fmt.Fprintf(&all, "%s:\n%s", name, s.Read(name))
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		s.Must(err)
	}
	return all.String()
}

func database(s *stage) string {
	return s.sqlite("PRAGMA integrity_check; SELECT * FROM part ORDER BY 1; SELECT * FROM tool ORDER BY 1")
}

func (s *stage) sqlite(statements string) string {
	sqlite := require.Program(s.t, "sqlite3", "install the sqlite3 package")
	output, err := exec.Command(sqlite, s.Path("disk/copy/db/copy.db"), statements).CombinedOutput()
	if err != nil {
		s.fail("%v: %s", err, output)
	}
	return string(output)
}

func discards(s *stage) string {
	return strings.Join(regexp.MustCompile(`"(id|key)":"[^"]*"`).FindAllString(s.Succeed("discards", "load.ini", "--json").Stdout, -1), "\n")
}

func inFinishedFiles(s *stage) (last uint64) {
	for _, found := range regexp.MustCompile(`"commit_scn":(\d+)`).FindAllStringSubmatch(s.filesBut(".lock", ".part"), -1) {
		scn, _ := strconv.ParseUint(found[1], 10, 64) // digits
		last = max(last, scn)
	}
	return last
}

// toTheReader lets it take what it can, and free that, unless it is the one that has been stopped.
func toTheReader(s *stage) uint64 {
	if s.next > 0 {
		return 0
	}
	s.Run("run", "read.ini") // it stops at a queue that has not begun
	return s.lastCommit("read.ini")
}
