package catalog

import (
	"context"
	"errors"
	"io"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Read returns the selected tables.
func Read(ctx context.Context, s *session.Session, selection grammar.Selection) ([]*Definition, error) {
	return nil, errors.ErrUnsupported
}

// ReadTable returns one table, or nil.
func ReadTable(ctx context.Context, s *session.Session, owner, name string) (*Definition, error) {
	return nil, errors.ErrUnsupported
}

// Save writes a dictionary file.
func Save(w io.Writer, definitions []*Definition, facts session.Facts) error {
	return errors.ErrUnsupported
}
