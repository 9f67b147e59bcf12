package xstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/script"
	"github.com/redoload/redoload/regress/xstreamrig"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	if t.Helper(); err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want an error with %q", err, part)
	}
}

type topology int

const (
	local topology = iota
	realTime
	archivedLog
)

// rig is an outbound server, a source on it, and a target in memory.
type rig struct {
	*testing.T
	database *oraclerig.Server
	outbound *xstreamrig.Server
	events   []model.Event
	lines    []string
	source   *Source
	stored   change.Stored
	// rows has each delivered change as its operation and values; ? is one that is absent.
	rows []string
}

func newRig(t *testing.T, where topology, sql string, edit func(*xstreamrig.Record)) *rig {
	result, err := script.Events(sql)
	must(t, err)
	r := &rig{T: t, events: result.Events[0], lines: []string{"Start~now"}, stored: change.Stored{Records: map[string]json.RawMessage{}}}
	r.database, err = oraclerig.Start(oraclerig.Options{})
	must(t, err)
	t.Cleanup(r.database.Close)
	r.database.Create(result.Tables...)
	options := xstreamrig.Options{Source: r.database, Edit: edit, Second: 5 * time.Millisecond}
	if where != local {
		options.Downstream, err = r.database.StartDownstream(oraclerig.Options{}, where == realTime)
		must(t, err)
		t.Cleanup(options.Downstream.Close)
	}
	r.outbound = xstreamrig.Start(t, options)
	t.Cleanup(r.stop)
	return r
}

func (r *rig) stop() {
	if r.source != nil {
		must(r.T, r.source.Close())
		r.source = nil
	}
}

// open begins a run from what is stored.
func (r *rig) open() error {
	r.stop()
	path := filepath.Join(r.TempDir(), "load.ini")
	lines := slices.Concat(r.outbound.ControlLines(), r.lines, []string{"Table~SHOP.*", "Input_Failure~1ms~2", "output~file~synch~out.jsonl"})
	must(r.T, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	plan, err := grammar.Load(path)
	must(r.T, err)
	db, err := session.New(plan.Input.Oracle)
	must(r.T, err)
	r.source, err = New(plan, db, func(ctx context.Context, step func() error) error { return loader.Retry(ctx, plan.InputFailure, step) })
	must(r.T, err)
	r.source.Serve(false)
	opened, err := r.source.Open(r.Context(), r.stored, change.Resume)
	if err == nil {
		r.save(opened.Progress, opened.Records)
	}
	return err
}

func (r *rig) start() { must(r.T, r.open()) }

func (r *rig) save(progress change.Progress, records []change.Record) {
	r.stored.Position = &change.Position{Progress: progress}
	for _, record := range records {
		if r.stored.Records[record.Key] = record.Value; record.Value == nil {
			delete(r.stored.Records, record.Key)
		}
	}
}

// play plays the script up to the end of so many commits.
func (r *rig) play(commits int) {
	n := 0
	for ; commits > 0 && n < len(r.events); n++ {
		if r.events[n].Op == model.Commit {
			commits--
		}
	}
	r.outbound.Play(r.events[:n]...)
	r.events = r.events[n:]
}

func (r *rig) playAll() { r.play(len(r.events)) }

func (r *rig) next() (change.Checkpoint, error) {
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	return r.source.Next(ctx, change.Limit{Transactions: 100, Interval: time.Minute})
}

// round commits checkpoints up to the end of a round, or an error.
func (r *rig) round() error {
	for {
		checkpoint, err := r.next()
		if r.commit(checkpoint); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *rig) commit(checkpoint change.Checkpoint) {
	if checkpoint.Rows != nil {
		must(r.T, checkpoint.Rows.Scan(func(rows []change.Row) error {
			for i := range rows {
				r.rows = append(r.rows, r.show(&rows[i]))
			}
			return nil
		}))
	}
	r.save(checkpoint.Progress, checkpoint.Records)
	r.source.Done(checkpoint)
}

func (r *rig) show(row *change.Row) string {
	text, image := row.Op.String(), row.After
	if row.Op == change.Delete {
		image = row.Before
	}
	for i, value := range image {
		var data []byte
		var err error
		switch {
		case value.IsAbsent():
			data = []byte("?")
		case value.IsNull():
			data = []byte("null")
		case value.IsSpilled():
			data, err = io.ReadAll(value.Open())
		default:
			data, err = decode.Append(nil, &row.Table.Columns[i], value.Data())
		}
		must(r.T, err)
		text += fmt.Sprint(" ", cmp.Or(string(data), "''"))
	}
	return text
}

// want reads a round, and checks the rows that have come since it was last called.
func (r *rig) want(rows ...string) {
	r.Helper()
	must(r.T, r.round())
	r.has(rows...)
}

func (r *rig) has(rows ...string) {
	if r.Helper(); !slices.Equal(r.rows, rows) {
		r.Fatalf("got  %q\nwant %q", r.rows, rows)
	}
	r.rows = nil
}
