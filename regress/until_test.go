package regress

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
)

// inContainer spares a small load its one warning.
const inContainer = "oracle~container~3"

// stepThrough runs up to each of the workload's bounds in turn.
func (l *load) stepThrough(flags ...string) {
	l.t.Helper()
	for _, bound := range expect.Bounds(l.workload) {
		l.Succeed(append([]string{"run", "load.ini", "--until-scn", decimal(bound.SCN)}, flags...)...)
		if rows, scn := strings.Count(l.Read("changes.jsonl"), "\n"), l.position().SCN; rows != bound.Rows || scn != bound.SCN {
			l.t.Fatalf("%d rows through SCN %d, want %+v", rows, scn, bound)
		}
	}
	l.Run("run", "load.ini", "--quiet", "--until-scn", decimal(l.position().SCN-1)).Want(l.t, 0, "already past --until-scn")
	l.run().Want(l.t, 0)
}

func TestUntilSCNInRedo(t *testing.T) {
	for threads, flags := range map[int][]string{1: nil, 2: {"--follow"}, 3: nil} {
		c := smallCluster(t, threads, nil, toFile, "Checkpoint~7")
		c.stepThrough(flags...)
		c.wantAll()
	}
}

func TestUntilSCNInOnlineLogsIsWaitedFor(t *testing.T) {
	c := smallCluster(t, 1, nil, toFile, withOnline)
	ring, until := c.ring(), c.middle().CommitSCN
	c.Must(os.MkdirAll(c.Path("online"), 0o700))
	run := c.follow("--until-scn", decimal(until))
	c.play(ring, func(redolog.Step) {})
	run.exits(0, fmt.Sprintf("Committed through SCN %d;", until))
	c.wantBetween(0, until+1)
}

func TestUntilSCNInLogMiner(t *testing.T) {
	for threads, flags := range map[int][]string{1: nil, 2: {"--follow"}} {
		options := oraclerig.Options{Threads: threads, LogRows: 200, Awkward: true}
		m := minedWorkload(t, options, model.Minable(3, 400), toFile, "Start~now", "Checkpoint~7~20ms")
		m.run().Want(t, 0)
		m.playAll()
		m.stepThrough(flags...)
		m.wantMinedFile()
	}
}

func TestUntilSCNInSavedRows(t *testing.T) {
	workload, err := model.New(model.Minable(3, 400))
	l := &load{Folder: program.NewFolder(t), t: t, workload: workload}
	l.Must(err)
	var export, dictionary strings.Builder
	l.Must(mined.WriteCSV(&export, mined.All(mined.Options{Seed: 1}, workload.Events()), mined.Export{}))
	lines := []string{"input~logminer~rows", "Dictionary~tables.sql", toFile, "Checkpoint~1000"}
	for _, table := range slices.DeleteFunc(slices.Clone(workload.Tables), func(t *model.Table) bool { return t.Unselected }) {
		dictionary.WriteString(table.CreateSQL())
		lines = append(lines, "Table~"+table.FullName())
	}
	l.Write("rows", strings.TrimSuffix(export.String(), "\n"))
	l.Write("tables.sql", dictionary.String())
	l.Write("load.ini", lines...)
	l.stepThrough()
	l.Must(expect.MinedLines(strings.NewReader(l.Read("changes.jsonl")), workload.Changes()))
}

func TestUntilSCNDuringALoad(t *testing.T) {
	m := minedScript(t, shopPart+`INSERT INTO shop.part VALUES (1, 'old'); COMMIT;
		UPDATE shop.part SET name = 'wanted' WHERE id = 1; COMMIT;
		UPDATE shop.part SET name = 'later' WHERE id = 1; COMMIT;`, toSQLite)
	m.playCommits(1)
	m.Succeed("position", "load.ini", "--reset")
	m.control(toSQLite, "Table~SHOP.*")
	// A first load begins at the present, which is too late for this SCN.
	m.Run("run", "load.ini", "--until-scn", decimal(m.server.SCN()-1)).Want(t, 0, "already past", "0 rows")
	m.playCommits(1)
	until := m.server.SCN()
	m.playAll()
	m.Succeed("run", "--follow", "load.ini", "--until-scn", decimal(until))
	if got := tables(t, m.Path("copy.db")); !strings.Contains(got, "wanted") || m.position().SCN != until {
		t.Fatalf("at SCN %d, want %d:\n%s", m.position().SCN, until, got)
	}
	m.run().Want(t, 0)
	if got := tables(t, m.Path("copy.db")); !strings.Contains(got, "later") {
		t.Fatal(got)
	}
}

// The throttle keeps the run busy while the rest is played.
func TestRunEndsAlthoughWritesGoOn(t *testing.T) {
	m := minedWorkload(t, oraclerig.Options{}, model.Minable(3, 600), toFile, "Start~now", "Checkpoint~1", "Throttle~300")
	m.run().Want(t, 0)
	m.play(len(m.events) / 3)
	goal := m.server.SCN()
	run := m.inBackground("run", "load.ini")
	run.until("the first rows", func() bool { return m.Read("changes.jsonl") != "" })
	m.playAll()
	if run.exits(0); m.position().SCN > goal {
		t.Fatalf("the run went on to SCN %d, past %d", m.position().SCN, goal)
	}
}

func TestForEndsAThrottledRunAtACheckpoint(t *testing.T) {
	l := smallLoad(t, toFile, inContainer, "Throttle~1")
	var report struct {
		TimeUp      bool `json:"time_up"`
		Interrupted bool
	}
	result := l.Succeed("run", "load.ini", "--for", "300ms", "--json", "--quiet")
	l.Must(json.Unmarshal([]byte(result.Stdout), &report))
	if rows := strings.Count(l.Read("changes.jsonl"), "\n"); !report.TimeUp || report.Interrupted || result.Stderr != "" || rows > 100 {
		t.Fatalf("%d rows, and %+v", rows, result)
	}
	l.edit(toFile, inContainer)
	if result := l.Succeed("run", "load.ini", "--for", "1h", "--quiet"); result.Stdout+result.Stderr != "" {
		t.Fatalf("a quiet run prints %+v", result)
	}
	l.wantFile(all)
	l.Run("run", "load.ini", "--for", "0s").Want(t, 2, "--for needs a time above 0")
}

func TestAThrottledLoadGoesInSmallChunksAndEndsAsOfAnSCN(t *testing.T) {
	c := connectedWorkload(t, oraclerig.Options{Version: 11}, model.Minable(1, 2400), smallLogs(1, redolog.V11))
	c.Must(c.server.Exec("UPDATE DBA_TABLES SET ROW_MOVEMENT = 'ENABLED'"))
	c.control(append(c.tableLines(), toSQLite, "Throttle~1", "Exclude~APP.KEYLESS")...)
	c.advance(len(c.logs) / 2)
	run := c.follow()
	run.until("a table's first chunks", func() bool {
		return strings.Contains(c.Succeed("position", "load.ini").Stdout, "64 rows loaded")
	})
	run.stop()
	c.control(append(c.tableLines(), toSQLite, "Exclude~APP.KEYLESS")...)
	c.advance(1)
	until := c.server.SCN() - 3
	c.advanceAll()
	c.Succeed("run", "load.ini", "--until-scn", decimal(until))
	if text := c.Succeed("position", "--json", "load.ini").Stdout; strings.Contains(text, `"loads"`) || c.position().SCN != until {
		t.Fatalf("want no load left at SCN %d: %s", until, text)
	}
	// The definition of an added table is known only from now on.
	c.control(append(c.tableLines(), toSQLite)...)
	c.Run("run", "load.ini", "--until-scn", decimal(until+1)).Want(t, 1, "APP.KEYLESS", "cannot be read as of SCN")
	c.run().Want(t, 0)
	c.wantSQLite()
}
