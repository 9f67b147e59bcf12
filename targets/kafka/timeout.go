package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// pause commits in the middle of a checkpoint, if its Kafka transaction is getting old.
// The position stays as it is, Serial and all, and gains the marks of what has been sent.
func (t *Target) pause(ctx context.Context, between bool) error {
	if t.client.began.IsZero() || t.stored == nil || t.lanes > 1 || t.sender.ledger.full || !between && !t.config.Split {
		return nil
	}
	// A chunk of a load is read anew after a restart, so no mark can stand for its rows.
	if t.sender.ledger.unmarked && (t.config.Model == grammar.ExactlyOnce || !t.config.Split) {
		return nil
	}
	// Ending earlier between source transactions spares most of them a split.
	if age := time.Since(t.client.began); age < t.longest/2 || age < t.longest && !between {
		return nil
	}
	position := *t.stored
	position.Split, position.Saved = t.sender.ledger.midway(), time.Now().UTC().Truncate(time.Second)
	err := t.commit(ctx, checkpoint{position: position, midway: true})
	if errors.Is(err, tooLarge{}) { // the rest may still make it in time
		t.sender.ledger.full, err = true, nil
	}
	return err
}

// timeoutCure is for a Kafka transaction that the broker has aborted for its age.
func (t *Target) timeoutCure() string {
	const raise = "raise kafka~property~transaction.timeout.ms, and the broker's transaction.max.timeout.ms if that is lower"
	switch {
	case t.messages.Format == grammar.Native:
		return "after an outage, run again; if the broker is often this slow, " + raise
	case t.lanes > 1:
		return "after an outage, run again; lanes cannot commit a checkpoint in pieces, so lower the numbers in the Checkpoint line, or " + raise
	case t.sender.ledger.unmarked && t.config.Model == grammar.ExactlyOnce:
		return "after an outage, run again; ExactlyOnce cannot split a chunk of an initial load, or saved rows that lack a commit or an address, " +
			"so for large ones, " + raise
	case t.sender.ledger.full:
		return "after an outage, run again; this checkpoint has too many transactions to be committed in pieces, " +
			"so lower the number in the Checkpoint line, or " + raise
	case t.config.Split:
		return "after an outage, run again; if the broker is often this slow, " + raise
	}
	return "after an outage, run again; for a large source transaction, add kafka~large_transaction~split, or " + raise
}

// leastWindow is the backlog that is allowed while nothing is known of the broker's speed.
const leastWindow = 128 << 10

// backlog is what a transaction has queued since the client's queue was last empty.
type backlog struct {
	bytes, window int
	since         time.Time
}

// admit begins a transaction if none is open, and waits until it may take a message
// of this size. The queue takes in a moment what a slow broker needs minutes for, and
// the commit must wait for all of it. So the backlog is kept to what the broker has
// been seen to take in a small part of the timeout.
func (c *client) admit(ctx context.Context, size int) error {
	if c.transactionalID == "" {
		return nil
	}
	b := &c.backlog
	if c.began.IsZero() {
		if err := c.begin(ctx); err != nil {
			return err
		}
		b.bytes, b.since = 0, c.began
	} else if b.bytes >= max(b.window, leastWindow) {
		if err := c.settle(ctx); err != nil {
			return err
		}
		horizon := min(c.settings.TransactionTimeout/8, c.patience/2)
		window := float64(b.bytes) * horizon.Seconds() / max(time.Since(b.since), time.Millisecond).Seconds()
		*b = backlog{window: int(min(window, 1<<30)), since: time.Now()}
	}
	b.bytes += size
	return nil
}

// settle waits until the client's queue is empty, for as long as it shrinks.
func (c *client) settle(ctx context.Context) error {
	last, heard := 0, time.Now()
	for queued := c.producer.Len(); queued > 0; queued = c.producer.Len() {
		if queued != last {
			last, heard = queued, time.Now()
		}
		if ctx.Err() != nil || time.Since(heard) > c.patience {
			return c.silence(ctx, "deliver the messages")
		}
		if cause := c.rootCause(nil); cause != nil {
			return c.explain("deliver a message", cause)
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// excuse lets the loader try again after a timeout, where Abort can take the transactional id back.
func (t *Target) excuse(err error) error {
	if err == nil || !t.mayRevive() {
		return err
	}
	return change.Errorf(change.Passing, "%w", err)
}
