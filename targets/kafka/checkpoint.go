package kafka

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Write implements change.Writer.
func (t *Target) Write(ctx context.Context, rows change.Rows) error {
	if t.client == nil {
		return errNotOpen()
	}
	if err := t.client.begin(); err != nil {
		return err
	}
	t.written, t.memory.Keys.MayChange = append(t.written, rows), false
	// In a transaction a failed delivery fails the commit, so reports would only cost time.
	return t.blame(ctx, t.sender.send(ctx, t.client, rows, t.config.Model == grammar.Flush))
}

// Commit implements change.Writer.
func (t *Target) Commit(ctx context.Context, position change.Position, records []change.Record) (err error) {
	if t.client == nil {
		return errNotOpen()
	}
	if position.Target, err = json.Marshal(t.memory); err != nil {
		return err
	}
	if t.positions != nil {
		if err := t.positions.send(ctx, t.client, position, records); err != nil {
			return t.blame(ctx, err)
		}
	}
	position.Progress = position.Snapshot()
	t.pending, t.attempted = &checkpoint{position, records}, position.Serial
	return t.blame(ctx, t.finish(ctx))
}

// finish takes the pending checkpoint to its end. While the broker has not
// answered, it may or may not have the messages: sending them again could double
// them, and moving on could lose them. So the checkpoint stays pending, and only
// another finish can tell.
func (t *Target) finish(ctx context.Context) error {
	err := t.client.commit(ctx)
	if _, unknown := errors.AsType[unanswered](err); unknown {
		return err
	}
	done := t.pending
	if t.pending = nil; err != nil {
		return err
	}
	t.forget()
	if t.positions != nil {
		t.positions.leftovers = nil
	} else if err := t.store.Save(done.position, done.records); err != nil {
		// Either position may be on disk now, and Abort must tell which.
		_, again := t.store.Open(t.mode)
		t.serial = t.store.Serial()
		return errors.Join(err, again)
	}
	t.serial = done.position.Serial
	return nil
}

func (t *Target) forget() {
	t.written = nil
	t.sender.count = 0
}

// Abort implements change.Writer. A transactional producer is never replaced,
// so the broker refuses it once there is a successor.
func (t *Target) Abort(ctx context.Context) (uint64, error) {
	if t.client == nil {
		return 0, errNotOpen()
	}
	if t.pending != nil {
		// If it is known to have failed, it is dropped below.
		if err := t.finish(ctx); t.pending != nil {
			return 0, err
		}
	}
	if err := t.client.abort(ctx); err != nil {
		return 0, err
	}
	t.forget()
	if t.client.spoiled {
		t.client.close()
		t.client = nil
		if err := t.connect(); err != nil {
			return 0, err
		}
	}
	if t.positions != nil && t.attempted != t.serial {
		if err := t.verify(ctx); err != nil {
			return 0, err
		}
	}
	return t.serial, nil
}

// verify reads the position after a commit that failed. The client repeats a
// request by itself, and the failure may be only that of the repeat.
func (t *Target) verify(ctx context.Context) error {
	found := contents{}
	if err := t.client.read(ctx, map[string]int{t.positions.name: 1}, t.patience, t.positions.collect(found)); err != nil {
		return err
	}
	if bytes.Equal(found[positionKey], t.positions.sent) {
		t.serial, t.positions.leftovers = t.attempted, nil
	}
	t.attempted = t.serial
	return nil
}

// blame turns the broker's refusal of a batch into the rejection of a row. It
// leaves any other error as it is.
func (t *Target) blame(ctx context.Context, err error) error {
	if _, refused := errors.AsType[refusal](err); !refused {
		return err
	}
	if t.config.Model != grammar.Flush {
		// Only delivery reports tell which message it was. Get them from a
		// transaction that is never committed.
		if err := t.rehearse(ctx); err != nil {
			return err
		}
	}
	_ = t.client.await(ctx) // the reports hold the failure that it returns
	culprit := t.client.reports.culprit()
	if culprit.number == 0 {
		return err
	}
	return t.sender.reject(t.written, culprit)
}

func (t *Target) rehearse(ctx context.Context) error {
	if err := t.client.abort(ctx); err != nil {
		return err
	}
	if err := t.client.begin(); err != nil {
		return err
	}
	t.sender.count = 0
	for _, rows := range t.written {
		err := t.sender.send(ctx, t.client, rows, true)
		if _, refused := errors.AsType[refusal](err); refused {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
