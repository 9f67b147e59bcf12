package file

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/targets/format"
)

// Stream is the target for standard output, where each run writes one document. What it
// has written cannot be taken back, so after a crash the last checkpoint may repeat.
type Stream struct {
	plan     *grammar.Plan
	store    *state.Store
	out      io.Writer
	maps     roster
	document format.Document
	ahead    format.Ahead
	buffer   format.Buffer
	// head is what the output began with, once it has begun. torn says that it may end within a message.
	head        []byte
	begun, torn bool
}

// NewStream returns the target that writes to out.
func NewStream(plan *grammar.Plan, out io.Writer) *Stream {
	return &Stream{plan: plan, store: state.NewStore(plan.State), out: out, maps: roster{}}
}

// Home implements change.Layout.
func (s *Stream) Home() string { return "the state folder (standard output)" }

// Destinations implements change.Layout.
func (s *Stream) Destinations(maps []*change.Map) ([]string, error) {
	_, err := newDocument(s.plan, maps, "")
	names := make([]string, len(maps))
	for i, m := range maps {
		names[i] = "standard output" + format.Describe(s.plan.Output.Messages) + format.DescribeSchema(m)
	}
	return names, err
}

// Open implements change.Keeper.
func (s *Stream) Open(_ context.Context, mode change.OpenMode) (change.Stored, error) {
	return s.store.Open(mode)
}

// Peek implements change.Keeper.
func (s *Stream) Peek(context.Context) (change.Stored, error) { return s.store.Peek() }

// Holds implements change.Keeper. A stream cannot be read back.
func (s *Stream) Holds(context.Context, []*change.Map) (string, error) { return "", nil }

// Prepare implements change.Writer.
func (s *Stream) Prepare(_ context.Context, maps []*change.Map) error {
	document, err := newDocument(s.plan, s.maps.with(maps), "")
	if err != nil {
		return err
	}
	if s.begun && !bytes.Equal(document.Head(), s.head) {
		return change.Stopf("the tables have changed, so the %s header on standard output no longer fits", s.plan.Output.Messages.Format).
			WithCure("run again: the next run goes on from here, under the new header")
	}
	s.document = document
	return nil
}

// Write implements change.Writer. Each write ends with a whole message, except
// within a value that is larger than memory.
func (s *Stream) Write(_ context.Context, rows change.Rows) error {
	s.buffer = format.Buffer{Bytes: s.buffer.Bytes[:0], Drain: s.drain}
	if s.torn = true; !s.begun {
		s.head, s.begun = s.document.Head(), true
		s.buffer.Bytes = append(s.buffer.Bytes, s.head...)
	}
	s.ahead.Only = s.document.Encoder()
	err := s.ahead.Scan(rows, func(m *format.Message) error {
		err := s.document.Add(&s.buffer, m)
		if err == nil && m.Last {
			err = s.document.End(&s.buffer)
		}
		if err == nil && len(s.buffer.Bytes) >= writeSize {
			err = s.drain(&s.buffer)
		}
		return err
	})
	if err == nil {
		err = s.document.Flush(&s.buffer)
	}
	if err == nil {
		err = s.drain(&s.buffer)
	}
	if s.torn = err != nil; s.torn {
		return err
	}
	// Output that is redirected to a file must be on disk before the position is.
	if file, ok := s.out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if err := file.Sync(); err != nil {
				return fmt.Errorf("sync standard output: %w", err)
			}
		}
	}
	return nil
}

func (s *Stream) drain(b *format.Buffer) error {
	_, err := s.out.Write(b.Bytes)
	b.Bytes = b.Bytes[:0]
	return err
}

// Commit implements change.Writer.
func (s *Stream) Commit(_ context.Context, position change.Position, records []change.Record) error {
	return s.store.Save(position, records)
}

// Abort implements change.Writer.
func (s *Stream) Abort(ctx context.Context) (uint64, error) {
	_, err := s.store.Open(change.Resume)
	if err == nil && s.document != nil {
		err = s.Prepare(ctx, nil)
	}
	return s.store.Serial(), err
}

// Close implements change.Target. It ends the document, which has no messages after a run without rows.
func (s *Stream) Close() error {
	if s.document == nil || s.torn {
		return nil
	}
	rest := s.document.Tail()
	if !s.begun {
		rest = slices.Concat(s.document.Head(), rest)
	}
	if s.document = nil; len(rest) == 0 {
		return nil
	}
	_, err := s.out.Write(rest)
	return err
}
