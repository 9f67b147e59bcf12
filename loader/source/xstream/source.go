// Package xstream is the source that reads from an XStream outbound server. That
// sends whole transactions in commit order, and forgets what is acknowledged; so a
// position is acknowledged only once the target has committed it. Definitions and
// loads come from the source database, also where a downstream one captures.
package xstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

// Source implements change.Source.
type Source struct {
	plan    *grammar.Plan
	retry   func(context.Context, func() error) error
	tables  *tables
	server  *server
	library *oci.Library
	// serving says that the command delivers, and so acknowledges.
	serving, follow bool
	// fresh says that the target has no position.
	fresh bool

	reader *reader
	// attachment is nil until the first Next, and after a failure. held is an event of it that has yet to be taken.
	attachment *oci.Attachment
	held       *oci.Event
	// setback is a passing failure that has waited for a checkpoint to be returned, and stopped one that lasts.
	setback, stopped error
	rounds           rounds
	silence          silence

	mutex sync.Mutex
	// safe is the newest cursor that the target is known to have.
	safe cursor
	// owed is how far an earlier attachment had got, until this one has too. Meanwhile nothing
	// is acknowledged: a checkpoint that was under way may lie beyond all that the server has sent.
	owed position
}

// New returns the source of a plan's selected tables. retry repeats a step after a passing fault.
func New(plan *grammar.Plan, source *session.Database, retry func(context.Context, func() error) error) (*Source, error) {
	server, err := newServer(plan, source)
	return &Source{plan: plan, retry: retry, server: server, tables: &tables{session.Link{Database: source, Where: session.Tables, Retry: retry}}}, err
}

// Serve makes the source acknowledge what is done, which only a command that delivers may. It comes before Open.
func (s *Source) Serve(follow bool) { s.serving, s.follow = true, follow }

// LoadLibrary loads Oracle's client library, unless that has been done.
func (s *Source) LoadLibrary() (err error) {
	if s.library == nil {
		s.library, err = oci.Load(s.plan.Input.XStream.Library)
	}
	return err
}

// Places says where the stream comes from, and where all else does.
func (s *Source) Places() []string { return s.server.places() }

// Catalog returns the table definitions. It may be used after Open, between calls of Next.
func (s *Source) Catalog() *catalog.Catalog { return s.reader.catalog }

// Reloading names the tables, as OWNER.TABLE, that are being loaded whole. Their faults do not stop the stream.
func (s *Source) Reloading(names, histories map[string]bool) {
	s.reader.reloading, s.reader.histories = names, histories
}

// Lagging is a Source whose redo has to be shipped first, so that a load may have to wait for that.
type Lagging struct{ *Source }

// Needs returns the SCN from which a table's definition is known to hold.
func (l Lagging) Needs(name string) uint64 {
	for i, c := range name { // an owner may have a dot too
		if c != '.' {
			continue
		}
		if version := l.Catalog().Named(name[:i], name[i+1:], 0); version != nil {
			return version.Since
		}
	}
	return 0
}

// Next implements change.Source.
func (s *Source) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	var err error
	if s.stopped == nil {
		err = s.retry(ctx, func() error { return s.try(ctx, limit) })
	}
	if err = cmp.Or(s.stopped, err); err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	checkpoint := s.reader.checkpoint()
	checkpoint.AsOf = change.Later(s.rounds.asOf, s.reader.committed)
	return checkpoint, err
}

// try reads on one attachment. What has come before a passing failure is returned first, so that no commit waits for the server.
func (s *Source) try(ctx context.Context, limit change.Limit) error {
	err := s.setback
	if s.setback = nil; err != nil {
		return err
	}
	switch err = s.read(ctx, limit); {
	case err == nil || errors.Is(err, io.EOF):
		return err
	case s.stopped != nil || ctx.Err() != nil || change.KindOf(err) != change.Passing:
		s.stopped = err
		return nil //nolint:nilerr // Next returns it, and it is not tried again
	case !errors.Is(err, errSilent): // a new attach would make a capture that is only slow begin again
		s.detach()
	}
	if s.reader.moved {
		s.setback, err = err, nil
	}
	return err
}

// attach goes on from what the target has, not from what has been read: a server may take the position for processed.
func (s *Source) attach(ctx context.Context) (err error) {
	s.mutex.Lock()
	from := s.safe
	if s.owed = nil; bytes.Compare(s.reader.cursor.Position, from.Position) > 0 {
		s.owed = s.reader.cursor.Position
	}
	s.mutex.Unlock()
	if s.fresh && !s.serving {
		from.After = 0 // a trial must not make the server forget; the reader drops what precedes the start
	}
	s.attachment, err = s.server.attach(ctx, s.library, from, s.processed)
	s.silence.attached(time.Now(), s.patience())
	return err
}

func (s *Source) detach() {
	if s.attachment == nil {
		return
	}
	if err := s.attachment.Close(); err != nil {
		slog.Debug("the outbound server hears of the position at the next attach: " + err.Error())
	}
	s.attachment, s.held = nil, nil
	s.reader.abandon()
}

// catchUp notes an event that has made up what the attachment owed.
func (s *Source) catchUp(e *oci.Event) {
	if s.owed != nil && (e.Kind == oci.Row || e.Kind == oci.DDL || e.Kind == oci.BatchEnd && e.Idle) && bytes.Compare(e.Position, s.owed) >= 0 {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.owed = nil
	}
}

// processed is asked by the attachment's thread.
func (s *Source) processed() []byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.serving || s.owed != nil {
		return nil
	}
	return s.safe.Position
}

// Done implements change.Source.
func (s *Source) Done(checkpoint change.Checkpoint) {
	assemble.Release(checkpoint.Rows)
	c, err := decodeCursor(checkpoint.Progress)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err == nil && s.serving && bytes.Compare(c.Position, s.safe.Position) > 0 {
		s.safe = c
	}
}

// Close implements change.Source.
func (s *Source) Close() error {
	if s.detach(); s.reader != nil {
		s.reader.open.Close()
	}
	s.tables.Drop()
	return nil
}
