package file

import (
	"context"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

func screen(plan *grammar.Plan, rows change.Rows, rejected func(error) bool) error {
	return format.ScreenDocuments(rows, rejected, func(m *change.Map) (format.Document, error) {
		return newDocument(plan, []*change.Map{m}, "")
	})
}

// Screen implements change.Screener.
func (t *Target) Screen(_ context.Context, rows change.Rows, rejected func(error) bool) error {
	return screen(t.plan, rows, rejected)
}

// TakesBack implements change.Screener. A file that does not roll can be read as it grows.
func (t *Target) TakesBack() bool { return t.Rolls }

// Screen implements change.Screener.
func (s *Stream) Screen(_ context.Context, rows change.Rows, rejected func(error) bool) error {
	return screen(s.plan, rows, rejected)
}

// TakesBack implements change.Screener.
func (s *Stream) TakesBack() bool { return false }
