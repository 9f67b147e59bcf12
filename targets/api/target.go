// Package api hands messages to the user's own code: a service that takes POST
// requests, or a program that reads them. The position is kept in the state
// folder and moves only after the answer, so a message may repeat.
package api

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/targets/format"
)

// receiver takes a checkpoint's messages in one batch or several.
type receiver interface {
	// probe tests what it can without handing over a message.
	probe(ctx context.Context) error
	// Write adds to the batch.
	io.Writer
	// finish returns nil once the receiver has said that it has stored the batch.
	finish(ctx context.Context, b *batch) error
	// drop gives up the batch, and frees what the receiver holds until the next Write.
	drop() error
}

// Target implements change.Target.
type Target struct {
	output   grammar.Output
	store    *state.Store
	receiver receiver
	batcher  batcher
}

// New returns the target of a plan. It reads certificates, and does no other
// I/O. What a program prints, other than its answers, goes to stderr.
func New(plan *grammar.Plan, stderr io.Writer) (*Target, error) {
	t := &Target{output: plan.Output, store: state.NewStore(plan.State)}
	t.batcher.receipts = map[string]bool{}
	t.batcher.spec = format.Spec{Messages: plan.Output.Messages, Loader: plan.Name, SpillDir: plan.State}
	if plan.Output.API.URL == "" {
		t.receiver = newProgram(plan, stderr)
		return t, nil
	}
	service, err := newService(plan)
	t.receiver, t.batcher.size, t.batcher.framed = service, plan.Output.API.RequestSize, true
	return t, err
}

// Describe names the receiver and the format, without secrets.
func Describe(output grammar.Output) string {
	if output.API.URL == "" {
		return "program " + programName(output.API) + format.Describe(output.Messages)
	}
	return "service " + serviceName(output.API) + format.Describe(output.Messages)
}

// Home implements change.Layout.
func (t *Target) Home() string { return "the state folder (API)" }

// Destinations implements change.Layout.
func (t *Target) Destinations(maps []*change.Map) ([]string, error) {
	return slices.Repeat([]string{Describe(t.output)}, len(maps)), nil
}

// Open implements change.Keeper.
func (t *Target) Open(_ context.Context, mode change.OpenMode) (change.Stored, error) {
	return t.store.Open(mode)
}

// Peek implements change.Keeper.
func (t *Target) Peek(context.Context) (change.Stored, error) { return t.store.Peek() }

// Holds implements change.Keeper. A receiver cannot be read back.
func (t *Target) Holds(context.Context, []*change.Map) (string, error) { return "", nil }

// Probe implements change.Prober.
func (t *Target) Probe(ctx context.Context, _ []*change.Map) error { return t.receiver.probe(ctx) }

// Prepare implements change.Writer. The messages describe themselves.
func (t *Target) Prepare(context.Context, []*change.Map) error { return nil }

// Write implements change.Writer. It returns when the receiver has all the rows.
func (t *Target) Write(ctx context.Context, rows change.Rows) error {
	before := len(t.batcher.receipts)
	err := t.batcher.send(ctx, t.receiver, rows)
	if fault, ok := errors.AsType[*change.Error](err); ok {
		fault.Progress = len(t.batcher.receipts) > before
	}
	if err != nil {
		_ = t.receiver.drop() // err tells more than how a program ends after it
	}
	return err
}

// Screen implements change.Screener.
func (t *Target) Screen(_ context.Context, rows change.Rows, rejected func(error) bool) error {
	return format.ScreenDocuments(rows, rejected, func(*change.Map) (format.Document, error) { return format.NewText(t.batcher.spec) })
}

// TakesBack implements change.Screener.
func (t *Target) TakesBack() bool { return false }

// Commit implements change.Writer.
func (t *Target) Commit(_ context.Context, position change.Position, records []change.Record) error {
	clear(t.batcher.receipts)
	return t.store.Save(position, records)
}

// Abort implements change.Writer. The batches that the receiver has stored are not sent again.
func (t *Target) Abort(context.Context) (uint64, error) {
	_, err := t.store.Open(change.Resume)
	return t.store.Serial(), err
}

// Close implements change.Target.
func (t *Target) Close() error { return t.receiver.drop() }
