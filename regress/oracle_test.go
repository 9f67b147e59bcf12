package regress

import (
	"os"
	"slices"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
)

// mining is a load from the Oracle stand-in.
type mining struct {
	*load
	server *oraclerig.Server
	// events are those that have not been played.
	events []model.Event
}

func newMining(t *testing.T, options oraclerig.Options, tables []*model.Table, events []model.Event) *mining {
	t.Helper()
	m := &mining{load: &load{Folder: program.NewFolder(t), t: t}, events: events}
	var err error
	m.server, err = oraclerig.Start(options)
	m.Must(err)
	t.Cleanup(m.server.Close)
	m.server.Create(tables...)
	return m
}

// minedWorkload has the workload's tables, and none of its events played.
func minedWorkload(t *testing.T, options oraclerig.Options, work model.Options, lines ...string) *mining {
	t.Helper()
	workload, err := model.New(work)
	if err != nil {
		t.Fatal(err)
	}
	m := newMining(t, options, workload.Tables, slices.Collect(workload.Events()))
	m.workload = workload
	m.control(append(lines, m.tableLines()...)...)
	return m
}

func (m *mining) tableLines() (lines []string) {
	for _, table := range m.workload.Tables {
		if !table.Unselected {
			lines = append(lines, "Table~"+table.FullName())
		}
	}
	return lines
}

// minedScript starts with Start~now, before any of the script's changes.
func minedScript(t *testing.T, sql string, lines ...string) *mining {
	t.Helper()
	result, err := script.Events(sql)
	if err != nil {
		t.Fatal(err)
	}
	m := newMining(t, oraclerig.Options{Version: 23, PDB: "PDB1"}, result.Tables, result.Events[0])
	m.control(append(lines, "Start~now", "Table~SHOP.*")...)
	m.run().Want(t, 0)
	return m
}

func (m *mining) control(lines ...string) {
	m.Write("load.ini", slices.Concat(m.server.ControlLines(), []string{"Input_Failure~10ms~5"}, lines)...)
}

// play plays about n more events, up to the end of an SCN.
func (m *mining) play(n int) {
	for n = min(n, len(m.events)); n > 0 && n < len(m.events) && m.events[n].SCN == m.events[n-1].SCN; {
		n++
	}
	m.server.Play(m.events[:n]...)
	m.events = m.events[n:]
}

// playCommits plays up to and including the nth commit.
func (m *mining) playCommits(n int) {
	m.play(1 + slices.IndexFunc(m.events, func(e model.Event) bool {
		if e.Op == model.Commit {
			n--
		}
		return n == 0
	}))
}

func (m *mining) playAll() { m.play(len(m.events)) }

func (m *mining) wantMinedFile() {
	m.t.Helper()
	file, err := os.Open(m.Path("changes.jsonl"))
	m.Must(err)
	defer file.Close()
	m.Must(expect.MinedLines(file, m.workload.Changes()))
}

func (m *mining) wantTables(want string) {
	m.t.Helper()
	if got := tables(m.t, m.Path("copy.db")); got != want {
		m.t.Fatalf("got\n%.2000s\nwant\n%.2000s", got, want)
	}
}
