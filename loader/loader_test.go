package loader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// counter is a source whose commit n, at SCN n, inserts one row.
type counter struct {
	table     *change.Table
	scn, last uint64
	// atEnd is what follows the last commit.
	atEnd func(ctx context.Context) error
}

func (c *counter) progress() change.Progress {
	return change.Progress{SCN: c.scn, Cursor: fmt.Appendf(nil, "%d", c.scn)}
}

func (c *counter) Open(_ context.Context, from change.Stored, _ change.OpenMode) (change.Opened, error) {
	if from.Position != nil {
		c.scn = from.Position.SCN
	}
	return change.Opened{Progress: c.progress(), Tables: []*change.Table{c.table}}, nil
}

func (c *counter) Next(ctx context.Context, _ change.Limit) (change.Checkpoint, error) {
	if c.scn == c.last {
		return change.Checkpoint{Progress: c.progress()}, c.atEnd(ctx)
	}
	c.scn++
	rows := change.List{{
		Table: c.table, Op: change.Insert, SCN: c.scn, Commit: &change.Commit{SCN: c.scn}, Last: true,
		After: []change.Value{change.Bytes([]byte{byte(c.scn)})},
	}}
	return change.Checkpoint{Rows: rows, Transactions: 1, Progress: c.progress()}, nil
}

func (c *counter) Done(change.Checkpoint) {}
func (c *counter) Close() error           { return nil }

// ledger is a target that commits rows with their position, and fails where a test says.
type ledger struct {
	stored           change.Stored
	rows, pending    []uint64
	commits, aborted int
	// fault is asked at "write", "commit" and "committed", with the SCN of the pending row.
	fault func(step string, scn uint64) error
}

func (l *ledger) Home() string { return "the ledger" }

func (l *ledger) Destinations(maps []*change.Map) ([]string, error) {
	return slices.Repeat([]string{"the ledger"}, len(maps)), nil
}

func (l *ledger) Open(context.Context, change.OpenMode) (change.Stored, error) { return l.stored, nil }
func (l *ledger) Peek(context.Context) (change.Stored, error)                  { return l.stored, nil }
func (l *ledger) Holds(context.Context, []*change.Map) (string, error)         { return "", nil }
func (l *ledger) Prepare(context.Context, []*change.Map) error                 { return nil }
func (l *ledger) Close() error                                                 { return nil }

func (l *ledger) Write(ctx context.Context, rows change.Rows) error {
	if l.stored.Position == nil {
		return errors.New("rows came before the start was saved")
	}
	return rows.Scan(func(batch []change.Row) error {
		l.pending = append(l.pending, batch[0].SCN)
		return errors.Join(ctx.Err(), l.fault("write", batch[0].SCN))
	})
}

func (l *ledger) Commit(_ context.Context, position change.Position, records []change.Record) error {
	if err := l.fault("commit", position.SCN); err != nil {
		return err
	}
	l.rows, l.pending, l.stored.Position = append(l.rows, l.pending...), nil, &position
	for _, record := range records {
		l.stored.Records[record.Key] = record.Value
	}
	l.commits++
	return l.fault("committed", position.SCN)
}

func (l *ledger) Abort(context.Context) (uint64, error) {
	l.pending = nil
	l.aborted++
	return l.stored.Position.Serial, nil
}

type bench struct {
	plan   *grammar.Plan
	source *counter
	target *ledger
}

func newBench(t *testing.T) *bench {
	return &bench{
		plan:   &grammar.Plan{Name: "test", State: t.TempDir(), OutputFailure: grammar.Retry{Wait: time.Microsecond, Tries: 3}},
		source: &counter{table: &change.Table{Name: "T"}, last: 3, atEnd: func(context.Context) error { return io.EOF }},
		target: &ledger{
			stored: change.Stored{Records: map[string]json.RawMessage{}}, fault: func(string, uint64) error { return nil },
		},
	}
}

func (b *bench) run(ctx context.Context) (*monitor.Report, error) {
	l := Loader{Plan: b.plan, Source: b.source, Target: b.target}
	return l.Run(ctx, monitor.NewConsole(io.Discard, 0, false))
}

func (b *bench) want(t *testing.T, report *monitor.Report, rows ...uint64) {
	t.Helper()
	last := rows[len(rows)-1]
	if !slices.Equal(b.target.rows, rows) || b.target.stored.Position.SCN != last {
		t.Errorf("the target has %v through SCN %d, want %v", b.target.rows, b.target.stored.Position.SCN, rows)
	}
	if report.SCN != last || report.Total.Inserts != last || report.Transactions != last {
		t.Errorf("the report is %+v, want %d rows", report, last)
	}
}

func TestPassingFaultNeitherLosesNorRepeats(t *testing.T) {
	for _, at := range []string{"write", "commit", "committed"} {
		t.Run(at, func(t *testing.T) {
			b, failed := newBench(t), false
			b.target.fault = func(step string, scn uint64) error {
				if step != at || scn != 2 || failed {
					return nil
				}
				failed = true
				return change.Errorf(change.Passing, "no answer")
			}
			report, err := b.run(t.Context())
			if err != nil || b.target.aborted != 1 {
				t.Fatalf("%v, after %d aborts", err, b.target.aborted)
			}
			b.want(t, report, 1, 2, 3)
		})
	}
}

func TestOnlyPassingFaultsAreTriedAgain(t *testing.T) {
	for kind, wantTries := range map[change.Kind]int{change.Passing: 3, change.Fenced: 1, change.Rejected: 1, change.Stop: 1} {
		b, tries := newBench(t), 0
		b.target.fault = func(step string, scn uint64) error {
			if step != "write" || scn != 2 {
				return nil
			}
			tries++
			return change.Errorf(kind, "no")
		}
		report, err := b.run(t.Context())
		if err == nil || change.KindOf(err) != kind || tries != wantTries {
			t.Errorf("kind %d: %v, after %d tries", kind, err, tries)
		}
		b.want(t, report, 1)
	}
}

func TestPositionMovedByAnotherStops(t *testing.T) {
	b := newBench(t)
	b.target.fault = func(_ string, scn uint64) error {
		if scn != 2 {
			return nil
		}
		b.target.stored.Position.Serial = 40
		return change.Errorf(change.Passing, "no answer")
	}
	if _, err := b.run(t.Context()); err == nil || change.KindOf(err) != change.Stop || !strings.Contains(err.Error(), "checkpoint 40") {
		t.Fatalf("got %v", err)
	}
}

func TestWhatPrecedesASourceFaultIsCommitted(t *testing.T) {
	b := newBench(t)
	b.source.atEnd = func(context.Context) error { return io.ErrUnexpectedEOF }
	report, err := b.run(t.Context())
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %v", err)
	}
	b.want(t, report, 1, 2, 3)
}

func TestSignalEndsAtACheckpoint(t *testing.T) {
	b := newBench(t)
	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	b.source.atEnd = func(ctx context.Context) error { return ctx.Err() }
	b.target.fault = func(_ string, scn uint64) error {
		if scn == 1 {
			signal()
		}
		return nil
	}
	report, err := b.run(ctx)
	if err != nil || !report.Interrupted {
		t.Fatalf("%v, %+v", err, report)
	}
	b.want(t, report, 1, 2, 3)
}

func TestRunWithNothingToDoCommitsNothing(t *testing.T) {
	b := newBench(t)
	for range 2 {
		if _, err := b.run(t.Context()); err != nil || b.target.commits != 4 {
			t.Fatalf("%v, after %d commits; want the start and three", err, b.target.commits)
		}
	}
}

// drifted is a ledger in which each write misses one row.
type drifted struct {
	*ledger
	m *change.Map
}

func (d *drifted) Prepare(_ context.Context, maps []*change.Map) error { d.m = maps[0]; return nil }
func (d *drifted) Missing() map[*change.Map]uint64                     { return map[*change.Map]uint64{d.m: 1} }

func TestMissingRowsAreCountedOnce(t *testing.T) {
	b := newBench(t)
	b.target.fault = func(step string, scn uint64) error {
		if step == "commit" && scn == 2 && b.target.aborted == 0 {
			return change.Errorf(change.Passing, "deadlock")
		}
		return nil
	}
	l := Loader{Plan: b.plan, Source: b.source, Target: &drifted{ledger: b.target}}
	report, err := l.Run(t.Context(), monitor.NewConsole(io.Discard, 0, false))
	if err != nil || b.target.aborted != 1 || report.Total.Missing != 3 || report.Tables[0].Missing != 3 {
		t.Fatalf("got %+v, %v after %d retries", report, err, b.target.aborted)
	}
	var text strings.Builder
	if err := report.Print(&text); err != nil || !strings.Contains(strings.Join(strings.Fields(text.String()), " "), "deletes missing T 3 0 0 3 total") {
		t.Errorf("got %v and\n%s", err, &text)
	}
}
