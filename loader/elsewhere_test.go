package loader

import (
	"context"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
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
