package regress

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

func TestMain(m *testing.M) { program.Main(m) }

const (
	toFile   = "output~file~synch~changes.jsonl"
	toSQLite = "output~sql~synch~sqlite:copy.db"
)

// load is a generated workload in a folder, with its control file load.ini.
type load struct {
	*program.Folder
	t        *testing.T
	workload *model.Workload
	options  redolog.Options
	logs     []redolog.Log
}

func newLoad(t *testing.T, work model.Options, options redolog.Options, output ...string) *load {
	t.Helper()
	l := &load{Folder: program.NewFolder(t), t: t, options: options}
	var err error
	l.workload, err = model.New(work)
	l.Must(err)
	generated, err := redolog.Generate(l.Dir, l.workload, options, output...)
	l.Must(err)
	l.logs = generated.Logs
	return l
}

// smallLoad has about ten logs, with transactions open across each switch.
func smallLoad(t *testing.T, output ...string) *load {
	t.Helper()
	options := redolog.Awkward(1)
	options.LogSize = 128 << 10
	l := newLoad(t, model.Awkward(1, 1500), options, output...)
	if len(l.logs) < 6 {
		t.Fatalf("only %d logs", len(l.logs))
	}
	return l
}

// edit replaces the control file's lines from the output on.
func (l *load) edit(output ...string) {
	l.Write("load.ini", redolog.ControlFile(l.workload, l.options, output...))
}

// hide moves logs out of the loader's sight, and show brings them back.
func (l *load) hide(logs ...redolog.Log) {
	l.Must(os.MkdirAll(l.Path("hidden"), 0o700))
	for _, log := range logs {
		l.Must(os.Rename(log.Path, l.hidden(log)))
	}
}

func (l *load) show(logs ...redolog.Log) {
	for _, log := range logs {
		l.Must(os.Rename(l.hidden(log), log.Path))
	}
}

func (l *load) hidden(log redolog.Log) string { return l.Path("hidden/" + filepath.Base(log.Path)) }

func (l *load) run() program.Result {
	l.t.Helper()
	return l.Run("run", "load.ini")
}

// position is what the tests read of "position --json".
type position struct {
	SCN    uint64
	Serial uint64
	Cursor struct {
		Threads []struct {
			Next, Reread struct{ Sequence, Block uint32 }
		}
	}
}

func (l *load) position() (p position) {
	l.t.Helper()
	l.Must(json.Unmarshal([]byte(l.Succeed("position", "--json", "load.ini").Stdout), &p))
	return p
}

// wantFile checks that the file holds exactly the model's changes that keep lets through.
func (l *load) wantFile(keep func(model.Change) bool) {
	l.t.Helper()
	file, err := os.Open(l.Path("changes.jsonl"))
	l.Must(err)
	defer file.Close()
	l.Must(expect.Lines(file, func(yield func(model.Change) bool) {
		for c := range l.workload.Changes() {
			if keep(c) && !yield(c) {
				return
			}
		}
	}))
}

func all(model.Change) bool { return true }

func (l *load) wantSQLite() {
	l.t.Helper()
	require.Program(l.t, "sqlite3", "install the sqlite3 package")
	l.Must(expect.SQLite(l.t.Context(), l.Path("copy.db"), l.workload))
}

// middle returns the change that is half way through the workload.
func (l *load) middle() model.Change {
	changes := slices.Collect(l.workload.Changes())
	return changes[len(changes)/2]
}

func decimal[N uint32 | uint64](n N) string { return strconv.FormatUint(uint64(n), 10) }

// sqlite changes the copy behind the loader's back.
func (l *load) sqlite(statement string) {
	l.t.Helper()
	sqlite := require.Program(l.t, "sqlite3", "install the sqlite3 package")
	if output, err := exec.Command(sqlite, "-cmd", ".timeout 30000", l.Path("copy.db"), statement).CombinedOutput(); err != nil {
		l.t.Fatalf("%v: %s", err, output)
	}
}
