// Package loader runs a plan: it moves committed transactions from a source to
// a target, in commit order, and keeps the position. It knows no source or
// target by name; the command picks them.
package loader

import (
	"bytes"
	"context"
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

	// position is the last that was committed.
	position change.Position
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
		for i, m := range mapper.Maps {
			report.Tables = append(report.Tables, monitor.TableCounts{Table: m.Source.FullName(), Destination: mapper.Destinations[i]})
		}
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
	return nil
}

func (l *Loader) deliver(ctx context.Context, checkpoint change.Checkpoint, mapper *mapping.Mapper, report *monitor.Report) error {
	report.OpenTransactions = checkpoint.Open
	next := l.position
	next.Progress = checkpoint.Progress
	if checkpoint.Rows == nil {
		if len(checkpoint.Records) == 0 && next.SCN == l.position.SCN && bytes.Equal(next.Cursor, l.position.Cursor) {
			return nil
		}
		if err := l.commit(ctx, nil, next, checkpoint.Records); err != nil {
			return err
		}
		report.Reach(next.Progress)
		return nil
	}
	rows := mapper.Apply(checkpoint.Rows)
	if err := l.commit(ctx, rows, next, checkpoint.Records); err != nil {
		return err
	}
	for i, byOp := range rows.Counts {
		counts := monitor.Counts{Inserts: byOp[change.Insert], Updates: byOp[change.Update], Deletes: byOp[change.Delete]}
		report.Tables[i].Add(counts)
		report.Total.Add(counts)
	}
	report.Transactions += uint64(checkpoint.Transactions)
	report.Reach(next.Progress)
	return nil
}
