package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/redoload/redoload/loader/change"
)

// Schema is an Avro schema under a subject.
type Schema struct {
	Subject, Text string
	// Of says what it describes, such as "the keys of HR.EMP".
	Of string
}

// ID returns a schema's id, and registers it if it is new.
func (c *Client) ID(ctx context.Context, s Schema) (uint32, error) {
	if id, known := c.ids[s]; known {
		return id, nil
	}
	next, latest, found, err := c.find(ctx, s)
	if err == nil && found.ID == nil {
		if found, err = c.register(ctx, next); refused(err, http.StatusConflict) {
			answer, _ := errors.AsType[*refusal](err)
			err = c.incompatible(next, latest, answer.reason)
		}
	}
	if err != nil {
		return 0, err
	}
	c.ids[s] = *found.ID
	return *found.ID, nil
}

// Try makes ID's checks and registers nothing. It returns nil for a schema that has no id yet.
func (c *Client) Try(ctx context.Context, s Schema) (*uint32, error) {
	next, latest, found, err := c.find(ctx, s)
	if err != nil || found.ID != nil || latest.ID == nil {
		return found.ID, err
	}
	return nil, c.fits(ctx, next, latest)
}

// find returns the version that holds a schema, or else the schema to register next.
func (c *Client) find(ctx context.Context, s Schema) (next Schema, latest, found version, err error) {
	if latest, err = c.latest(ctx, s); err == nil && latest.ID != nil {
		found, err = c.lookUp(ctx, s)
	}
	if next = s; err == nil && found.ID == nil {
		if next.Text = keepBranches(s.Text, latest.Schema); next != s {
			found, err = c.lookUp(ctx, next)
		}
	}
	if err != nil {
		return next, latest, found, err
	}
	if found.ID == nil && c.lookupOnly {
		return next, latest, found, change.Stopf("subject %s in Schema Registry %s lacks the schema for %s, and the loader may not register it",
			s.Subject, c.servers[c.current].base, s.Of).WithCure("have this registered there, and run again: %s", next.Text)
	}
	return next, latest, found, c.checkMeaning(ctx, next, latest, found.ID != nil)
}

// checkMeaning covers what the registry's check leaves out. held says that the subject has the schema already.
func (c *Client) checkMeaning(ctx context.Context, s Schema, latest version, held bool) error {
	changed := changedMeaning(latest.Schema, s.Text)
	if changed == "" {
		return nil
	}
	if !held {
		if err := c.fits(ctx, s, latest); err != nil {
			return err
		}
		if unchecked, err := c.unchecked(ctx, s); err != nil {
			return err
		} else if !unchecked {
			return change.Stopf("the new schema for %s would be misread by consumers that use the latest one of subject %s: %s; "+
				"the registry's check does not see this", s.Of, s.Subject, changed).WithCure("%s", c.forceCure(s))
		}
	}
	slog.Warn("a consumer that reads with a fixed schema will get wrong values; against the subject's latest schema, "+changed, "subject", s.Subject)
	return nil
}

func (c *Client) fits(ctx context.Context, s Schema, latest version) error {
	reason, err := c.try(ctx, s)
	if reason != "" {
		return c.incompatible(s, latest, reason)
	}
	return err
}

func (c *Client) incompatible(s Schema, latest version, reason string) error {
	cure := c.forceCure(s)
	if recordName(latest.Schema) != recordName(s.Text) {
		cure = "the subject is for another record: add kafka~avro~subjects~TopicRecord; or " + cure
	}
	return change.Stopf("Schema Registry %s refuses the new schema for %s under subject %s: %s", c.servers[c.current].base, s.Of, s.Subject, reason).
		WithCure("%s", cure)
}

func (c *Client) forceCure(s Schema) string {
	return fmt.Sprintf(`once the consumers read each message with the schema of its own id, turn the subject's check off with `+
		`curl -X PUT -H 'Content-Type: application/json' -d '{"compatibility":"NONE"}' %s/config/%s, run again, and then set it back`,
		c.servers[c.current].base, url.PathEscape(s.Subject))
}
