package xstream

import (
	"context"
	"database/sql/driver"
	"fmt"
	"io"

	"github.com/redoload/redoload/loader/change"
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

// tables is a session in the tables' container. It is opened on demand, and again after it has broken.
type tables struct {
	database *session.Database
	retry    func(context.Context, func() error) error
	session  *session.Session
}

func (t *tables) get(ctx context.Context) (db *session.Session, err error) {
	if t.session == nil || t.session.Broken() {
		if db, err = t.database.Connect(ctx, session.Tables); err != nil {
			return nil, err
		}
		t.session = db
	}
	return t.session, nil
}

func (t *tables) drop() {
	if t.session != nil {
		_ = t.session.Close() // it has written nothing
		t.session = nil
	}
}

func (t *tables) do(ctx context.Context, work func(*session.Session) error) error {
	return t.retry(ctx, func() error {
		db, err := t.get(ctx)
		if err != nil {
			return err
		}
		return work(db)
	})
}

// status is what V$DATABASE says at one moment.
type status struct{ scn, resetlogsSCN uint64 }

func (t *tables) status(ctx context.Context) (now status, err error) {
	db, err := t.get(ctx)
	if err != nil {
		return now, err
	}
	row, err := first(ctx, db, "SELECT current_scn, resetlogs_change# FROM v$database")
	if err != nil {
		return now, fmt.Errorf("read V$DATABASE: %w", err)
	}
	if row == nil || session.Uint(row[0]) == 0 {
		return now, change.Errorf(change.Passing, "the source database has no current SCN, so it is not open").WithCure("ALTER DATABASE OPEN;")
	}
	return status{session.Uint(row[0]), session.Uint(row[1])}, nil
}

func (t *tables) table(ctx context.Context, owner, name string) (d *catalog.Definition, scn uint64, err error) {
	err = t.do(ctx, func(db *session.Session) error {
		now, err := t.status(ctx)
		if scn = now.scn; err == nil {
			d, err = catalog.ReadTable(ctx, db, owner, name)
		}
		return err
	})
	return d, scn, err
}

func (t *tables) lob(ctx context.Context, of flashback.Cell, scn uint64, w io.Writer) (bool, error) {
	return flashback.LOB(ctx, t.do, of, scn, w)
}

func (t *tables) globalName(ctx context.Context) (name string, err error) {
	err = t.do(ctx, func(db *session.Session) error {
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
