package file

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Stream is the target for standard output. What it has written cannot be taken
// back, so after a crash the last checkpoint may repeat.
type Stream struct {
	lines
	out   io.Writer
	begun bool
}

// NewStream returns the target that writes to out.
func NewStream(plan *grammar.Plan, out io.Writer) *Stream {
	return &Stream{lines: newLines(plan, "standard output"), out: out}
}

// Home implements change.Layout.
func (s *Stream) Home() string { return "the state folder (standard output)" }

// Open implements change.Keeper.
func (s *Stream) Open(_ context.Context, mode change.OpenMode) (change.Stored, error) {
	return s.store.Open(mode)
}

// Holds implements change.Keeper. A stream cannot be read back.
func (s *Stream) Holds(context.Context, []*change.Map) (string, error) { return "", nil }

// Write implements change.Writer.
func (s *Stream) Write(_ context.Context, rows change.Rows) error {
	first := !s.begun
	s.begun = true
	if err := s.write(s.out, rows, first); err != nil {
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

// Commit implements change.Writer.
func (s *Stream) Commit(_ context.Context, position change.Position, records []change.Record) error {
	return s.store.Save(position, records)
}

// Abort implements change.Writer.
func (s *Stream) Abort(context.Context) (uint64, error) {
	_, err := s.store.Open(change.Resume)
	return s.store.Serial(), err
}

// Close implements change.Target.
func (s *Stream) Close() error {
	if !s.begun {
		return nil
	}
	_, err := s.out.Write(s.document.Tail())
	return err
}
