package xstream

import (
	"context"
	"database/sql/driver"
	"io"

	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/flashback"
	"github.com/redoload/redoload/loader/oracle/session"
)

// database answers what the records leave open. It is always the source, never a downstream.
type database interface {
	// table returns the present definition, or nil, and an SCN at which it holds.
	table(ctx context.Context, owner, name string) (*catalog.Definition, uint64, error)
	// lob writes a value as it was at an SCN, and reports false for NULL or no row.
	lob(ctx context.Context, of flashback.Cell, scn uint64, w io.Writer) (bool, error)
	globalName(ctx context.Context) (string, error)
}

// tables is the session in the tables' container. It implements database.
type tables struct{ session.Link }

func (t *tables) status(ctx context.Context) (session.Status, error) {
	db, err := t.Get(ctx)
	if err != nil {
		return session.Status{}, err
	}
	return db.Status(ctx)
}

func (t *tables) table(ctx context.Context, owner, name string) (d *catalog.Definition, scn uint64, err error) {
	err = t.Do(ctx, func(db *session.Session) error {
		now, err := db.Status(ctx)
		if scn = now.SCN; err == nil {
			d, err = catalog.ReadTable(ctx, db, owner, name)
		}
		return err
	})
	return d, scn, err
}

func (t *tables) lob(ctx context.Context, of flashback.Cell, scn uint64, w io.Writer) (bool, error) {
	return flashback.LOB(ctx, t.Do, of, scn, w)
}

func (t *tables) globalName(ctx context.Context) (name string, err error) {
	err = t.Do(ctx, func(db *session.Session) error {
		row, err := first(ctx, db, "SELECT global_name FROM global_name")
		if row != nil {
			name = session.Text(row[0])
		}
		return err
	})
	return name, err
}

// first returns a query's first row, or nil.
func first(ctx context.Context, db *session.Session, query string, args ...any) (row []driver.Value, err error) {
	err = db.Query(ctx, query, args, func(values []driver.Value) error {
		if row == nil {
			row = append(row, values...)
		}
		return nil
	})
	return row, err
}
