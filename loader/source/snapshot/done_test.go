package snapshot_test

import (
	"context"
	"errors"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/snapshot"
)

// unreadable is a stream whose rows cannot be scanned.
type unreadable struct {
	snapshot.Stream
	done int
}

func (u *unreadable) Reloading(_, _ map[string]bool) {}
func (u *unreadable) Done(change.Checkpoint)         { u.done++ }
func (u *unreadable) Scan(func([]change.Row) error) error {
	return errors.New("the spill file is gone")
}

func (u *unreadable) Next(context.Context, change.Limit) (change.Checkpoint, error) {
	return change.Checkpoint{Rows: u, Tables: []*change.Table{}, Progress: change.Progress{SCN: 9}}, nil
}

func TestACheckpointThatTheTargetNeverGotIsNotDone(t *testing.T) {
	stream := new(unreadable)
	source := snapshot.New(&grammar.Plan{State: t.TempDir()}, nil, stream, false)
	checkpoint, err := source.Next(t.Context(), change.Limit{})
	if source.Done(checkpoint); err == nil || checkpoint.Progress.SCN != 0 || stream.done != 0 {
		t.Fatalf("%v at SCN %d, and the stream has heard of %d checkpoints", err, checkpoint.Progress.SCN, stream.done)
	}
}
