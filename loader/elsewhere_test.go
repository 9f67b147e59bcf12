package loader

import (
	"cmp"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// busy is a ledger to which another loader commits between any two looks.
type busy struct {
	*ledger
	opened bool
}

func (b *busy) Peek(context.Context) (change.Stored, error) {
	b.stored.Position = new(*b.stored.Position)
	b.stored.Position.Serial++
	return b.stored, nil
}

func (b *busy) Open(ctx context.Context, mode change.OpenMode) (change.Stored, error) {
	b.opened = true
	return b.ledger.Open(ctx, mode)
}

func TestMoveIsRefusedWhileALoaderRunsElsewhere(t *testing.T) {
	b := newBench(t)
	b.mustRun(t)
	b.plan.State = t.TempDir()
	target := &busy{ledger: b.target}
	_, err := Mover{Loader: &Loader{Plan: b.plan, Target: target}}.SetSCN(t.Context(), 9, false)
	if change.KindOf(err) != change.Fenced || !strings.Contains(err.Error(), "another state folder") || target.opened {
		t.Fatalf("got %v; the target was opened: %t", err, target.opened)
	}
}

func TestMoveIsToldBeforeItIsStored(t *testing.T) {
	b := newBench(t)
	b.mustRun(t)
	var stored uint64
	mover := Mover{Loader: b.loader(), Tell: func(Moved) { stored = b.target.stored.Position.SCN }}
	if _, err := mover.SetSCN(t.Context(), 9, false); err != nil || stored != 3 {
		t.Fatalf("got %v, and was told at SCN %d", err, stored)
	}
}

// A position that has moved under the run's own name is its own commit, whose answer was lost.
func TestAnOvertakenRunSaysSoInPlaceOfItsSourcesCure(t *testing.T) {
	for writer, want := range map[string]change.Kind{"": change.Stop, "another/host": change.Fenced} {
		b := newBench(t)
		b.mustRun(t)
		b.target.stored.Position.Writer = cmp.Or(writer, b.target.stored.Position.Writer)
		b.source.atEnd = func(context.Context) error { return change.Stopf("the queue lacks a segment").WithCure("--set-scn") }
		l := Loader{Plan: b.plan, Source: b.source, Target: &busy{ledger: b.target}}
		_, err := l.Run(t.Context(), monitor.NewConsole(io.Discard, 0, false))
		if change.KindOf(err) != want || !strings.Contains(err.Error(), "lacks a segment") || strings.Contains(err.Error(), "--set-scn") != (want == change.Stop) {
			t.Errorf("written by %q: %v", writer, err)
		}
	}
}

func TestAnOvertakenRunWithLanesSaysSoToo(t *testing.T) {
	b := newBench(t)
	b.mustRun(t)
	b.target.stored.Position.Writer = "another/host"
	for lane, want := range []change.Kind{change.Fenced, change.Fenced, change.Stop} {
		b.plan.Parallel.Lanes, b.plan.Parallel.Lane = 3, lane
		l := Loader{Plan: b.plan, Target: &busy{ledger: b.target}, position: *b.target.stored.Position}
		if err := l.orOvertaken(t.Context(), change.Stopf("lane 3 does not fit")); change.KindOf(err) != want {
			t.Errorf("lane %d: %v", lane, err)
		}
	}
}
