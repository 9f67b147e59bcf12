package stages

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

func TestMain(m *testing.M) { program.Main(m) }

const (
	toQueue  = "output~queue~synch~q"
	inSQL    = "~transaction~SQL"
	toSQLite = "output~sql~synch~sqlite:copy.db"
)

func toFile(name string) string { return "output~file~synch~" + name + ".jsonl" }

// inEachFormat gives a test the output line of a queue.
func inEachFormat(t *testing.T, test func(t *testing.T, toQueue string)) {
	t.Run("Native", func(t *testing.T) { test(t, toQueue) })
	t.Run("SQL", func(t *testing.T) { test(t, toQueue+inSQL) })
}

// site is a folder with a source, and a control file for each stage.
type site struct {
	*program.Folder
	t *testing.T
	// source has the lines that read the source and select its tables.
	source   []string
	workload *model.Workload
	logs     []redolog.Log
	// server is the Oracle stand-in, if that is the source, and events are those that it has not played.
	server *oraclerig.Server
	events []model.Event
}

func newSite(t *testing.T) *site { return &site{Folder: program.NewFolder(t), t: t} }

// fromRedo renders a workload as logs, with transactions open across each switch.
func fromRedo(t *testing.T, seed uint64, rows int) *site {
	t.Helper()
	s := newSite(t)
	var err error
	s.workload, err = model.New(model.Awkward(seed, rows))
	s.Must(err)
	options := redolog.Awkward(seed)
	options.LogSize = max(128<<10, int64(rows)*8)
	generated, err := redolog.Generate(s.Dir, s.workload, options)
	s.Must(err)
	s.logs, s.source = generated.Logs, []string{redolog.ControlFile(s.workload, options, "")}
	return s
}

// fromEvents gives the Oracle stand-in these tables, and plays nothing.
func fromEvents(t *testing.T, tables []*model.Table, events []model.Event) *site {
	t.Helper()
	s := &site{Folder: program.NewFolder(t), t: t, events: events}
	var err error
	s.server, err = oraclerig.Start(oraclerig.Options{Version: 23, PDB: "PDB1"})
	s.Must(err)
	t.Cleanup(s.server.Close)
	s.server.Create(tables...)
	s.source = append(s.server.ControlLines(), "Input_Failure~10ms~5", "Table~*", "Exclude~UNSELECTED*")
	return s
}

func fromScript(t *testing.T, sql string) *site {
	t.Helper()
	result, err := script.Events(sql)
	if err != nil {
		t.Fatal(err)
	}
	return fromEvents(t, result.Tables, result.Events[0])
}

func fromMinedWorkload(t *testing.T, seed uint64, rows int) *site {
	t.Helper()
	options := model.Minable(seed, rows)
	options.LOBs = true
	workload, err := model.New(options)
	if err != nil {
		t.Fatal(err)
	}
	s := fromEvents(t, workload.Tables, slices.Collect(workload.Events()))
	s.workload = workload
	return s
}

// play plays about n more events, up to the end of an SCN.
func (s *site) play(n int) {
	for n = min(n, len(s.events)); n > 0 && n < len(s.events) && s.events[n].SCN == s.events[n-1].SCN; {
		n++
	}
	s.server.Play(s.events[:n]...)
	s.events = s.events[n:]
}

func (s *site) playCommit() {
	s.play(1 + slices.IndexFunc(s.events, func(e model.Event) bool { return e.Op == model.Commit }))
}

func (s *site) playAll() { s.play(len(s.events)) }

// withhold takes all logs away, and returns a function that brings the next n back.
func (s *site) withhold() (arrive func(n int)) {
	away, waiting := s.t.TempDir(), s.logs
	for _, log := range waiting {
		s.Must(os.Rename(log.Path, filepath.Join(away, filepath.Base(log.Path))))
	}
	return func(n int) {
		for ; n > 0 && len(waiting) > 0; n, waiting = n-1, waiting[1:] {
			s.Must(os.Rename(filepath.Join(away, filepath.Base(waiting[0].Path)), waiting[0].Path))
		}
	}
}

// capturing writes the control file of a loader that reads the source.
func (s *site) capturing(name string, lines ...string) {
	s.Write(name+".ini", slices.Concat(lines, s.source)...)
}

// reading writes the control file of a loader that reads all tables of a queue.
func (s *site) reading(name, dir string, lines ...string) {
	s.Write(name+".ini", append(lines, "input~queue~"+dir, "Table~*")...)
}

// run runs loaders one after the other, each to its end.
func (s *site) run(names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.Succeed("run", name+".ini")
	}
}

func (s *site) stops(name string, exit int, facts ...string) {
	s.t.Helper()
	s.Run("run", name+".ini").Want(s.t, exit, facts...)
}

// running is a loader in the background.
type running struct {
	s    *site
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

func (s *site) start(name string, flags ...string) *running {
	s.t.Helper()
	r := &running{s: s, cmd: s.Command(append([]string{"run", name + ".ini"}, flags...)...), log: name + ".log", done: make(chan struct{})}
	log, err := os.Create(s.Path(r.log))
	s.Must(err)
	defer log.Close()
	r.cmd.Stderr = log
	s.Must(r.cmd.Start())
	go func() {
		_ = r.cmd.Wait() // the exit code tells
		close(r.done)
	}()
	s.t.Cleanup(func() { <-r.done })
	return r
}

func (r *running) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// wait fails the test if the loader has ended with an error. One that was killed has not.
func (r *running) wait() {
	r.s.t.Helper()
	if r.s.waitFor("the end of "+r.log, r.ended); r.cmd.ProcessState.ExitCode() > 0 {
		r.s.t.Fatalf("%s: exit %d\n%s", r.log, r.cmd.ProcessState.ExitCode(), r.s.Read(r.log))
	}
}

func (r *running) end(signal syscall.Signal) {
	r.s.t.Helper()
	_ = r.cmd.Process.Signal(signal) // it may have ended
	r.wait()
}

func (r *running) waitForLog(text string) {
	r.s.t.Helper()
	r.s.waitFor(text, func() bool { return r.ended() || strings.Contains(r.s.Read(r.log), text) })
	if log := r.s.Read(r.log); !strings.Contains(log, text) {
		r.s.t.Fatalf("%s ends without %q:\n%s", r.log, text, log)
	}
}

func (s *site) waitFor(what string, reached func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !reached(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("still waiting for " + what)
		}
	}
}

// status is what the tests read of "status --json".
type status struct {
	Position struct{ SCN, Serial uint64 }
	Input    queueStatus `json:"input_queue"`
	Output   queueStatus `json:"output_queue"`
}

type queueStatus struct {
	Segments int
	Bytes    int64
	Readers  []struct {
		Name           string
		Named, Started bool
		SCN            uint64
		Behind         int64   `json:"behind_bytes"`
		Lag            float64 `json:"lag_seconds"`
	}
}

func (s *site) status(name string) (found status) {
	s.t.Helper()
	s.Must(json.Unmarshal([]byte(s.Succeed("status", "--json", name+".ini").Stdout), &found))
	return found
}

// segments returns the paths of the first queue's finished ones.
func (s *site) segments() []string {
	paths, err := filepath.Glob(s.Path("q/*.seg"))
	s.Must(err)
	return paths
}

func (s *site) wantModelInFile(name string) {
	s.t.Helper()
	s.Must(expect.Lines(strings.NewReader(s.Read(name+".jsonl")), s.workload.Changes()))
}

func (s *site) wantModelInSQLite() {
	s.t.Helper()
	require.Program(s.t, "sqlite3", "install the sqlite3 package")
	s.Must(expect.SQLite(s.t.Context(), s.Path("copy.db"), s.workload))
}

func (s *site) wantSameFiles(got, want string) {
	s.t.Helper()
	a, b := strings.Split(s.Read(got+".jsonl"), "\n"), strings.Split(s.Read(want+".jsonl"), "\n")
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			s.t.Fatalf("line %d of %s:\n%.1000s\nof %s:\n%.1000s", i+1, got, a[i], want, b[i])
		}
	}
	if len(a) != len(b) || len(b) < 2 {
		s.t.Fatalf("%s has %d lines, and %s has %d", got, len(a)-1, want, len(b)-1)
	}
}

func (s *site) wantQuery(query, want string) {
	s.t.Helper()
	sqlite := require.Program(s.t, "sqlite3", "install the sqlite3 package")
	if got, err := exec.Command(sqlite, s.Path("copy.db"), query).CombinedOutput(); err != nil || strings.Join(strings.Fields(string(got)), " ") != want {
		s.t.Fatalf("%s gave %v\n%s\nwant %s", query, err, got, want)
	}
}

func decimal(n uint64) string { return fmt.Sprint(n) }
