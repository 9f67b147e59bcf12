package kafka

import (
	"context"
	"crypto/rand"

	"github.com/redoload/redoload/loader/change"
)

// The broker shuts a producer out in the same words after a timeout as for a successor.
// To take the transactional id back at once could set two loaders fighting for ever.
// Under ExactlyOnce the position topic tells the two apart, as each run names itself there.

// claim names this run in the position topic, right after it has fenced.
func (t *Target) claim(ctx context.Context) error {
	p := t.positions
	if p.owner != "" {
		return nil
	}
	owner := `"` + rand.Text() + `"`
	err := p.put(ctx, t.client, ownerKey, []byte(owner))
	if err == nil {
		err = t.client.commit(ctx)
	}
	if err != nil {
		// Nothing depends on the outcome: the next Open starts afresh.
		t.client.close()
		t.client = nil
		return err
	}
	p.owner = owner
	return nil
}

// mayRevive allows one more try after a timeout. A second one with no commit between
// is no outage, but a source transaction that is too large.
func (t *Target) mayRevive() bool {
	return t.positions != nil && t.client != nil && t.client.expired && !t.revived
}

// replace puts a new producer in the place of one that has failed.
func (t *Target) replace(ctx context.Context) error {
	c, err := t.dial(t.transactionalID())
	if err != nil {
		return err
	}
	if err := t.takeBack(ctx, c); err != nil {
		c.close()
		return err
	}
	t.client.close()
	t.client = c
	return nil
}

func (t *Target) takeBack(ctx context.Context, c *client) error {
	if t.positions == nil {
		if err := c.fence(ctx); err != nil {
			// By the next try there might be a successor.
			return change.Stopf("replace the producer after a failed transaction: %w", err)
		}
		return nil
	}
	if err := t.checkOwner(ctx, c); err != nil {
		return err
	}
	if err := c.fence(ctx); err != nil {
		return err
	}
	// This finds a loader that has started since the first look.
	return t.checkOwner(ctx, c)
}

func (t *Target) checkOwner(ctx context.Context, c *client) error {
	found, err := t.positions.read(ctx, c)
	if err != nil {
		return err
	}
	// A loader of an earlier version does not name itself, but moves the position.
	if position := string(found[positionKey]); string(found[ownerKey]) != t.positions.owner ||
		position != string(t.positions.known) && position != string(t.positions.sent) {
		return takenOver(c.transactionalID, change.Stopf("it has written to topic %s", t.positions.name))
	}
	return nil
}
