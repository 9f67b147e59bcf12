// Package loader runs a plan: it moves committed transactions from a source to
// a target, in commit order, and keeps the position. It knows no source or
// target by name; the command picks them.
package loader

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/state"
)

// Loader is one plan with its source and target. It does one thing, such as Run
// or Reset, and closes both.
type Loader struct {
	Plan   *grammar.Plan
	Target change.Target
	// Source may be nil for Position, Reset and SetSCN.
	Source change.Source

	// Follow keeps Run going when it has caught up with a live source.
	Follow bool

	// position and records are as last committed.
	position change.Position
	records  map[string]json.RawMessage
	// warnedOf is the open transaction that the log has last named.
	warnedOf change.XID
}

// Meter is told how far a run has come.
type Meter interface {
	Start(totalBytes int64)
	Advance(bytes int64, rows uint64)
}

// Run loads what the source holds now. When ctx ends, it commits what it has
// read and returns. The report is good beside an error too.
func (l *Loader) Run(ctx context.Context, meter Meter) (*monitor.Report, error) {
	began, report := time.Now(), &monitor.Report{Loader: l.Plan.Name, Tables: []monitor.TableCounts{}}
	err := l.locked(func() error {
		opened, mapper, err := l.start(ctx)
		if err != nil {
			return err
		}
		report.List(mapper.Names)
		report.Reach(l.position.Progress)
		meter.Start(opened.Bytes)
		return l.stream(ctx, mapper, report, meter)
	})
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		report.Interrupted, err = true, nil
	}
	report.End(time.Since(began))
	return report, err
}

// locked runs work under the state folder's lock. The target is closed before that is given up.
func (l *Loader) locked(work func() error) error {
	unlock, err := state.Lock(l.Plan.State)
	if err != nil {
		return err
	}
	err = work()
	return errors.Join(err, l.close(), unlock())
}

func (l *Loader) close() error {
	err := l.Target.Close()
	if l.Source != nil {
		err = errors.Join(err, l.Source.Close())
	}
	return err
}

// read is a checkpoint, and the fault or the end that follows it.
type read struct {
	change.Checkpoint
	err error
}

// stream writes one checkpoint while the source builds the next.
func (l *Loader) stream(ctx context.Context, mapper *mapping.Mapper, report *monitor.Report, meter Meter) error {
	reading, stopReading := context.WithCancel(ctx)
	checkpoints := make(chan read)
	go func() {
		defer close(checkpoints)
		limit := change.Limit{Transactions: l.Plan.Checkpoint.Transactions, Interval: l.Plan.Checkpoint.Interval}
		for next := (read{}); next.err == nil; {
			next.Checkpoint, next.err = l.Source.Next(reading, limit)
			checkpoints <- next
			if l.Follow && errors.Is(next.err, io.EOF) {
				next.err = pause(reading, min(limit.Interval, time.Second))
			}
		}
	}()
	defer func() {
		stopReading()
		for range checkpoints { // waits for the reader to end
		}
	}()
	for next := range checkpoints {
		if err := l.deliver(ctx, next.Checkpoint, mapper, report); err != nil {
			return err
		}
		l.Source.Done(next.Checkpoint)
		meter.Advance(next.Bytes, report.Total.Rows())
		if next.err != nil && !errors.Is(next.err, io.EOF) {
			return next.err
		}
	}
	if l.Follow {
		return ctx.Err()
	}
	return nil
}

func pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
