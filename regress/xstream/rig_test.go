package xstream

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/realoracle"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
	"github.com/redoload/redoload/regress/xstreamrig"
)

func TestMain(m *testing.M) { program.Main(m) }

const (
	toFile   = "output~file~synch~changes.jsonl"
	toSQLite = "output~sql~synch~sqlite:copy.db"
	fromNow  = "Start~now"

	shopPart = "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40));"
	nut      = "INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;"
	bolt     = "INSERT INTO shop.part VALUES (2, 'bolt'); COMMIT;"
	both     = "1|'nut'\n2|'bolt'"
)

// site is the databases and the outbound server.
type site struct {
	database oraclerig.Options
	// downstream is nil for local capture.
	downstream *oraclerig.Options
	// wholeLogs is archived-log mode.
	wholeLogs bool
	outbound  xstreamrig.Options
}

func withDownstream() site {
	return site{database: oraclerig.Options{PDB: "PDB1"}, downstream: &oraclerig.Options{}}
}

// load is a loader's folder with its source.
type load struct {
	*program.Folder
	t        *testing.T
	workload *model.Workload
	// source and outbound are nil with a real server.
	source   *oraclerig.Server
	outbound *xstreamrig.Server
	input    []string
	player   func(...model.Event)
	// events are those that have not been played.
	events []model.Event
}

func (s site) start(t *testing.T, tables []*model.Table, events []model.Event) *load {
	t.Helper()
	l := &load{Folder: program.NewFolder(t), t: t, events: events}
	var err error
	l.source, err = oraclerig.Start(s.database)
	l.Must(err)
	t.Cleanup(l.source.Close)
	l.source.Create(tables...)
	s.outbound.Source, s.outbound.Zone = l.source, s.database.Zone
	if s.downstream != nil {
		s.outbound.Downstream, err = l.source.StartDownstream(*s.downstream, !s.wholeLogs)
		l.Must(err)
		t.Cleanup(s.outbound.Downstream.Close)
	}
	l.outbound = xstreamrig.Start(t, s.outbound)
	l.input, l.player = append(l.outbound.ControlLines(), "Input_Failure~10ms~5"), l.outbound.Play
	t.Cleanup(func() {
		if overtaken := l.outbound.Overtaken(); overtaken != "" {
			t.Errorf("the watermark passed the target's position: %s", overtaken)
		}
	})
	return l
}

// capturable returns a workload whose ROWID columns, which XStream does not capture, are UROWID.
func capturable(t *testing.T, work model.Options) *model.Workload {
	workload, err := model.New(work)
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range workload.Tables {
		for i, column := range table.Columns {
			if column.Type.Kind == model.KindRowID {
				table.Columns[i].Type = model.ParseType("UROWID")
			}
		}
	}
	return workload
}

func tableLines(workload *model.Workload) (lines []string) {
	for _, table := range workload.Tables {
		if !table.Unselected {
			lines = append(lines, "Table~"+table.FullName())
		}
	}
	return lines
}

// workload has played none of its events.
func (s site) workload(t *testing.T, work model.Options, lines ...string) *load {
	t.Helper()
	workload := capturable(t, work)
	l := s.start(t, workload.Tables, slices.Collect(workload.Events()))
	l.workload, l.input = workload, append(l.input, tableLines(workload)...)
	l.control(lines...)
	return l
}

// orReal is workload, but on a real outbound server if the environment names one.
func (s site) orReal(t *testing.T, work model.Options, lines ...string) *load {
	t.Helper()
	path := os.Getenv("REDOLOAD_TEST_XSTREAM")
	if path == "" {
		return s.workload(t, work, lines...)
	}
	input, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	d := realoracle.Open(t, work)
	l := &load{Folder: program.NewFolder(t), t: t, workload: d.Workload, player: d.Play, events: slices.Collect(d.Workload.Events())}
	l.input = slices.Concat([]string{string(input)}, d.LoginLines(), tableLines(d.Workload))
	l.control(lines...)
	return l
}

// script selects SHOP.*, and has neither played nor run.
func (s site) script(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	result, err := script.Events(sql)
	if err != nil {
		t.Fatal(err)
	}
	l := s.start(t, result.Tables, result.Events[0])
	l.input = append(l.input, "Table~SHOP.*")
	l.control(lines...)
	return l
}

// streamed has run once before the script, and has then played all of it.
func (s site) streamed(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	l := s.script(t, sql, lines...)
	l.run(0)
	l.playAll()
	return l
}

func (l *load) control(lines ...string) { l.Write("load.ini", slices.Concat(l.input, lines)...) }

// patient makes the loader try again for longer than any test takes.
func (l *load) patient(lines ...string) {
	l.input = slices.DeleteFunc(l.input, func(line string) bool { return strings.HasPrefix(line, "Input_Failure") })
	l.control(append(lines, "Input_Failure~10ms~100000")...)
}

// play plays about n more events, up to the end of an SCN.
func (l *load) play(n int) {
	for n = min(n, len(l.events)); n > 0 && n < len(l.events) && l.events[n].SCN == l.events[n-1].SCN; {
		n++
	}
	l.player(l.events[:n]...)
	l.events = l.events[n:]
}

func (l *load) playCommit() {
	l.play(1 + slices.IndexFunc(l.events, func(e model.Event) bool { return e.Op == model.Commit }))
}

func (l *load) playAll() { l.play(len(l.events)) }

// run also checks that the run gave back all that it took from the library.
func (l *load) run(exit int, facts ...string) program.Result {
	l.t.Helper()
	result := l.Run("run", "load.ini")
	result.Want(l.t, exit, facts...)
	l.wantNoLeak()
	l.showLow()
	return result
}

func (l *load) wantNoLeak() {
	if l.t.Helper(); l.outbound != nil && l.outbound.Leaked() != 0 {
		l.t.Fatalf("%d handles were not freed", l.outbound.Leaked())
	}
}

func (l *load) showLow() {
	if l.outbound != nil {
		l.outbound.ShowLow()
	}
}

type position struct {
	SCN, Serial uint64
	LastCommit  uint64 `json:"last_commit"`
	Cursor      struct{ Position string }
}

// position returns the target's, and checks that no watermark has passed it. No loader may run.
func (l *load) position() (p position) {
	l.t.Helper()
	l.Must(json.Unmarshal([]byte(l.Succeed("position", "--json", "load.ini").Stdout), &p))
	if l.outbound == nil {
		return p
	}
	for _, watermark := range l.outbound.Watermarks() {
		if watermark.String() > p.Cursor.Position {
			l.t.Fatalf("the watermark %s has passed the target's position, %q", watermark, p.Cursor.Position)
		}
	}
	return p
}

func (l *load) sqlite3() string {
	return require.Program(l.t, "sqlite3", "install the sqlite3 package")
}

func (l *load) wantSQLite() {
	l.t.Helper()
	l.sqlite3()
	l.Must(expect.SQLite(l.t.Context(), l.Path("copy.db"), l.workload))
}

// ask returns the copy's answer with its values as literals, or the error.
func (l *load) ask(query string) string {
	output, _ := exec.Command(l.sqlite3(), "-batch", "-init", os.DevNull, "-cmd", ".timeout 30000", "-quote", "-separator", "|", l.Path("copy.db"), query).CombinedOutput()
	return strings.TrimSpace(string(output))
}

func (l *load) rows(table string) string { return l.ask("SELECT * FROM " + table + " ORDER BY 1") }

func (l *load) wantRows(table, want string) {
	l.t.Helper()
	if got := l.rows(table); got != want {
		l.t.Fatalf("%s has\n%.2000s\nwant\n%.2000s", table, cmp.Or(got, "no rows"), want)
	}
}

func (l *load) wantMessages(facts ...string) {
	l.t.Helper()
	for _, fact := range facts {
		if got := l.Read("changes.jsonl"); !strings.Contains(got, fact) {
			l.t.Errorf("no %.300s in\n%.3000s", fact, got)
		}
	}
}
