package kafka

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// checkpoint is what one commit stores.
type checkpoint struct {
	position change.Position
	records  []change.Record
	// midway says that Write has more to send.
	midway bool
}

// Write implements change.Writer.
func (t *Target) Write(ctx context.Context, rows change.Rows) error {
	if t.client == nil {
		return errNotOpen()
	}
	if t.client.ended != nil {
		return t.client.ended
	}
	if len(t.written) == 0 {
		t.client.firsts.expire()
		t.recount(ctx)
	}
	// In a transaction a failed delivery fails the commit, so reports would only cost time.
	out := outlet{client: t.client, report: t.config.Model == grammar.Flush, pause: t.pause}
	if beats, ok := rows.(change.Beats); ok {
		t.written = append(t.written, change.List{}) // no row is to blame for a refusal
		return t.excuse(t.sendBeats(ctx, out, beats))
	}
	t.written, t.memory.Keys.MayChange = append(t.written, rows), false
	return t.excuse(t.blame(ctx, t.sender.send(ctx, out, rows)))
}

// Commit implements change.Writer.
func (t *Target) Commit(ctx context.Context, position change.Position, records []change.Record) error {
	if t.client == nil {
		return errNotOpen()
	}
	if len(t.written) == 0 {
		t.client.firsts.expire()
	}
	position.Progress, position.Split = position.Snapshot(), t.sender.ledger.beyond(&position)
	return t.excuse(t.blame(ctx, t.commit(ctx, checkpoint{position: position, records: records})))
}

func (t *Target) commit(ctx context.Context, next checkpoint) (err error) {
	if next.position.Target, err = json.Marshal(t.memory); err != nil {
		return err
	}
	if t.positions != nil {
		if err := t.positions.send(ctx, t.client, next); err != nil {
			return err
		}
		t.doubted = &next
	}
	t.pending = &next
	return t.finish(ctx)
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
	if t.positions == nil {
		if err := t.store.Save(done.position, done.records); err != nil {
			// Either position may be on disk now, and Abort must tell which.
			stored, again := t.store.Open(t.mode)
			if again == nil {
				t.stored = t.trusted(stored.Position)
			}
			return errors.Join(err, again)
		}
	}
	t.committed(done)
	if !done.midway && t.client.strays.seen.Load() {
		_ = t.replace(ctx) // after a failure, the old producer refuses the next transaction, and Abort tries again
	}
	return nil
}

func (t *Target) committed(done *checkpoint) {
	t.stored, t.doubted, t.revived = &done.position, nil, false
	if p := t.positions; p != nil {
		p.leftovers, p.known = nil, p.sent
	}
	if !done.midway {
		t.forget()
	}
}

func (t *Target) forget() {
	t.written = nil
	t.sender.restart(t.stored)
}

// Abort implements change.Writer. A transactional producer is replaced only where the
// position topic, or the commit or abort that the broker has just taken, shows that it has no successor.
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
	err := t.client.abort(ctx)
	if t.mayRevive() {
		err = t.replace(ctx)
		t.revived = err == nil
	} else if err == nil && (t.client.spoiled || t.client.strays.seen.Load()) {
		err = t.replace(ctx)
	}
	if err != nil {
		return 0, err
	}
	if err := t.verify(ctx); err != nil {
		return 0, err
	}
	if t.forget(); t.stored == nil {
		return 0, nil
	}
	return t.stored.Serial, nil
}

// verify reads the position after a commit that failed. The client repeats a
// request by itself, and the failure may be only that of the repeat.
func (t *Target) verify(ctx context.Context) error {
	if t.doubted == nil {
		return nil
	}
	found, err := t.positions.read(ctx, t.client)
	if err != nil {
		return err
	}
	if bytes.Equal(found[positionKey], t.positions.sent) {
		t.committed(t.doubted)
	}
	t.doubted = nil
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
	t.sender.restart(t.stored)
	out := outlet{client: t.client, report: true, pause: func(context.Context, bool) error { return nil }}
	for _, rows := range t.written {
		err := t.sender.send(ctx, out, rows)
		if _, refused := errors.AsType[refusal](err); refused {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
