// Package queue is the target that writes a persistent queue.
// It rejects no value: one that a later target cannot take is that loader's to reject.
package queue

import (
	"context"
	"math"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue"
	"github.com/redoload/redoload/loader/queue/native"
)

// patienceInWaits is how long one try waits at a full queue whose readers stand still, in waits of Output_Failure.
const patienceInWaits = 10

// Target implements change.Target and change.Finisher.
type Target struct {
	plan    *grammar.Plan
	files   *queue.Writer
	encoder *native.Encoder
	// run is Open's context. Write's and Commit's outlast a signal, which must still end a wait for room.
	run context.Context
}

// New returns the target of a plan whose output is a queue.
func New(plan *grammar.Plan) *Target {
	format := native.Format
	if plan.Output.Messages.Format == grammar.SQLText {
		format = native.SQLFormat
	}
	files := queue.NewWriter(plan, format)
	encoder := native.NewEncoder(native.DefaultFrame, files.Append)
	if format == native.SQLFormat {
		encoder.UseSQL()
	}
	return &Target{plan: plan, files: files, encoder: encoder}
}

// Home implements change.Layout.
func (t *Target) Home() string { return "the queue's folder" }

// Destinations implements change.Layout.
func (t *Target) Destinations(maps []*change.Map) ([]string, error) {
	return t.encoder.Destinations(maps)
}

// Open implements change.Keeper.
func (t *Target) Open(ctx context.Context, mode change.OpenMode) (change.Stored, error) {
	stored, err := t.files.Open(mode)
	t.run = ctx
	t.encoder.Resume(t.files.Stream())
	return stored, err
}

// Peek implements change.Keeper.
func (t *Target) Peek(context.Context) (change.Stored, error) { return t.files.Peek() }

// Holds implements change.Keeper.
func (t *Target) Holds(context.Context, []*change.Map) (string, error) {
	if holds, err := t.files.Holds(); !holds {
		return "", err
	}
	return "the queue " + t.plan.Output.Queue.Dir, nil
}

// Prepare implements change.Writer.
func (t *Target) Prepare(_ context.Context, maps []*change.Map) error {
	t.encoder.Prepare(maps)
	return nil
}

// begin comes before each unit.
func (t *Target) begin() error {
	if t.files.Writing() {
		return nil
	}
	if t.files.AtSegmentStart() {
		t.encoder.Restate()
	}
	var patience time.Duration
	if policy := t.plan.OutputFailure; policy.Tries != math.MaxInt {
		patience = max(patienceInWaits*policy.Wait, time.Millisecond)
	}
	return t.files.WaitForRoom(t.run, patience)
}

// Write implements change.Writer.
func (t *Target) Write(_ context.Context, rows change.Rows) error {
	if err := t.begin(); err != nil {
		return err
	}
	return t.encoder.Write(rows)
}

// Commit implements change.Writer.
func (t *Target) Commit(_ context.Context, position change.Position, records []change.Record) error {
	if t.encoder.Prepared() {
		if err := t.begin(); err != nil {
			return err
		}
	}
	stream, err := t.encoder.Mark(position, records...)
	if err != nil {
		return err
	}
	return t.files.Commit(position, records, stream)
}

// Abort implements change.Writer.
func (t *Target) Abort(context.Context) (uint64, error) {
	stored, err := t.files.Recover(change.Resume)
	if t.encoder.Resume(t.files.Stream()); err != nil || stored.Position == nil {
		return 0, err
	}
	return stored.Position.Serial, nil
}

// Finish implements change.Finisher.
func (t *Target) Finish(moment change.Moment) (bool, error) {
	return t.encoder.Due(), t.files.Tend(moment == change.Ending)
}

// RelaysBeats implements change.Relay.
func (*Target) RelaysBeats() {}

// Close implements change.Target.
func (t *Target) Close() error { return t.files.Close() }
