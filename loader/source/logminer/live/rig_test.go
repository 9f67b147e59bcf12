package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/script"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// rig is a stand-in, the events that it is to play, and the plan of a loader that mines it.
type rig struct {
	*oraclerig.Server
	t      *testing.T
	plan   *grammar.Plan
	events []model.Event
	played int
	// tune may change each source before it opens.
	tune func(*Source)
}

func newRig(t *testing.T, o oraclerig.Options, tables []*model.Table, events []model.Event, lines ...string) *rig {
	t.Helper()
	server, err := oraclerig.Start(o)
	must(t, err)
	t.Cleanup(server.Close)
	server.Create(tables...)
	r := &rig{Server: server, t: t, events: events}
	r.configure(lines...)
	return r
}

func (r *rig) configure(lines ...string) {
	r.t.Helper()
	path := filepath.Join(r.t.TempDir(), "load.ini")
	lines = append(append(r.ControlLines(), "output~file~synch~out.jsonl"), lines...)
	must(r.t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	var err error
	r.plan, err = grammar.Load(path)
	must(r.t, err)
	r.plan.InputFailure = grammar.Retry{Wait: time.Millisecond, Tries: 4}
}

const staff = "CREATE TABLE hr.staff (id NUMBER PRIMARY KEY, name VARCHAR2(40));"

func scripted(t *testing.T, o oraclerig.Options, text string, lines ...string) *rig {
	t.Helper()
	result, err := script.Events(text)
	must(t, err)
	if len(lines) == 0 {
		lines = []string{"Table~HR.STAFF", "Start~earliest"}
	}
	return newRig(t, o, result.Tables, result.Events[0], lines...)
}

// inserts is a script of so many transactions, with one row each.
func inserts(table string, from, to int) string {
	var text string
	for id := from; id <= to; id++ {
		text += fmt.Sprintf("INSERT INTO hr.%s VALUES (%d, 'n'); COMMIT;", table, id)
	}
	return text
}

func workload(t *testing.T, o oraclerig.Options, rows int, start string) *rig {
	t.Helper()
	options := model.Minable(o.Seed+1, rows)
	options.AllTypes, options.Tables, options.Columns, options.LOBs = false, 2, 4, false
	w, err := model.New(options)
	must(t, err)
	lines := []string{"Start~" + start}
	for _, table := range w.Tables {
		if !table.Unselected {
			lines = append(lines, "Table~"+table.FullName())
		}
	}
	return newRig(t, o, w.Tables, slices.Collect(w.Events()), lines...)
}

// play plays the next events, and reports whether there were any.
func (r *rig) play(n int) bool {
	next := r.events[r.played:min(r.played+n, len(r.events))]
	r.Play(next...)
	r.played += len(next)
	return len(next) > 0
}

func (r *rig) playAll() { r.play(len(r.events)) }

// commit plays up to and including the nth commit from here.
func (r *rig) commit(n int) {
	for n > 0 && r.play(1) {
		if r.events[r.played-1].Op == model.Commit {
			n--
		}
	}
}

// retire switches logs until the current one is no longer online.
func (r *rig) retire(thread int) {
	for range oraclerig.Groups {
		r.Switch(thread)
	}
}

// want is what has been committed so far.
func (r *rig) want() []string {
	var lines []string
	for c := range model.Committed(slices.Values(r.events[:r.played])) {
		line := fmt.Sprint(c.CommitSCN, " ", c.XID, " ", c.Op, " ", c.Table.FullName())
		for _, value := range slices.Concat(c.Before, c.After) {
			line += fmt.Sprintf(" %q", value.Stored)
		}
		lines = append(lines, line)
	}
	return lines
}

// target is what a loader has stored.
type target struct {
	progress *change.Progress
	records  map[string]json.RawMessage
	lines    []string
	// brief has each row's operation and first column.
	brief []string
}

func (g *target) save(progress change.Progress, records []change.Record) {
	g.progress, g.records = &progress, maps.Clone(g.records)
	for _, record := range records {
		if g.records == nil {
			g.records = map[string]json.RawMessage{}
		}
		if g.records[record.Key] = record.Value; record.Value == nil {
			delete(g.records, record.Key)
		}
	}
}

func (g *target) clone() *target {
	return &target{g.progress, g.records, slices.Clone(g.lines), slices.Clone(g.brief)}
}

// run is one life of a loader.
type run struct {
	*target
	t      *testing.T
	source *Source
	// stream is the source, or the Downstream around it.
	stream change.Source
	opened change.Opened
	last   change.Checkpoint
	// history has the target after each checkpoint.
	history []*target
}

func (r *rig) tryOpen(g *target, mode change.OpenMode) (*run, error) {
	r.t.Helper()
	database, err := session.New(r.plan.Input.Oracle)
	must(r.t, err)
	source := New(r.plan, database)
	var stream change.Source = source
	if r.plan.Input.Oracle.Downstream != nil {
		capture, err := session.NewCapture(r.plan.Input.Oracle)
		must(r.t, err)
		downstream := NewDownstream(r.plan, database, capture)
		source, stream = downstream.Source, downstream
	}
	source.tuning.logWait, source.tuning.idleAfter = time.Microsecond, 0
	if r.tune != nil {
		r.tune(source)
	}
	r.t.Cleanup(func() { must(r.t, stream.Close()) })
	stored := change.Stored{Records: g.records}
	if g.progress != nil {
		stored.Position = &change.Position{Progress: *g.progress}
	}
	opened, err := stream.Open(r.t.Context(), stored, mode)
	if err == nil {
		g.save(opened.Progress, opened.Records)
	}
	return &run{target: g, t: r.t, source: source, stream: stream, opened: opened}, err
}

func (r *rig) open(g *target) *run {
	r.t.Helper()
	opened, err := r.tryOpen(g, change.Resume)
	must(r.t, err)
	return opened
}

func (r *run) next(transactions int) error {
	r.t.Helper()
	checkpoint, err := r.stream.Next(r.t.Context(), change.Limit{Transactions: transactions, Interval: time.Hour})
	if checkpoint.Rows != nil {
		must(r.t, checkpoint.Rows.Scan(func(rows []change.Row) error {
			for _, row := range rows {
				r.write(row)
			}
			return nil
		}))
	}
	if checkpoint.Progress.SCN < r.progress.SCN && checkpoint.Progress.Source == r.progress.Source {
		r.t.Errorf("the position went back from SCN %d to %d", r.progress.SCN, checkpoint.Progress.SCN)
	}
	if errors.Is(err, io.EOF) && len(checkpoint.Progress.Delivered) > 0 {
		r.t.Errorf("SCN %d is not complete at the end", checkpoint.Progress.SCN)
	}
	r.save(checkpoint.Progress, checkpoint.Records)
	r.source.Done(checkpoint)
	r.last, r.history = checkpoint, append(r.history, r.clone())
	return err
}

func (r *run) write(row change.Row) {
	line := fmt.Sprint(row.Commit.SCN, " ", row.Commit.XID, " ", row.Op, " ", row.Table.FullName())
	brief := row.Op.String() + " " + row.Table.Name
	for i, value := range slices.Concat(row.Before, row.After) {
		data, err := io.ReadAll(value.Open())
		must(r.t, err)
		if line += fmt.Sprintf(" %q", data); i == 0 && len(data) == 2 {
			brief += fmt.Sprint(" ", data[1]-1) // a NUMBER below 100
		}
	}
	r.lines, r.brief = append(r.lines, line), append(r.brief, brief)
}

// try reads to the end, and returns the error that comes in its place.
func (r *run) try(transactions int) error {
	r.t.Helper()
	for {
		if err := r.next(transactions); err == io.EOF { //nolint:errorlint // a wrapped one would be a socket's
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *run) drain() *run {
	r.t.Helper()
	must(r.t, r.try(3))
	return r
}

func (r *run) cursor() cursor {
	r.t.Helper()
	c, err := decodeCursor(*r.progress)
	must(r.t, err)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, got, want []string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func fails(t *testing.T, err error, kind change.Kind, parts ...string) {
	t.Helper()
	if err == nil || change.KindOf(err) != kind {
		t.Fatalf("got %v, want an error of kind %d", err, kind)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is not in:\n%v", part, err)
		}
	}
}
