package session

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	goora "github.com/sijms/go-ora/v2"
)

const (
	rollbackLimit = 30 * time.Second
	logoffLimit   = 2 * time.Second
)

// Session is one connection, for one goroutine at a time. There is no pool under
// it: no statement is ever repeated on another connection, which would lack its
// container, settings and mining state.
type Session struct {
	socket *socket
	conn   *goora.Connection
	tx     driver.Tx
	facts  Facts
}

// Facts returns what the database said of itself at the login.
func (s *Session) Facts() Facts { return s.facts }

// Broken reports whether the connection is gone: lost, interrupted or closed.
// Every later call fails with a Passing error.
func (s *Session) Broken() bool { return s.socket.isClosed() }

// Cut drops the connection. Unlike the other methods, any goroutine may call it.
func (s *Session) Cut() { s.socket.close() }

// Exec runs a statement that returns no rows. Outside Begin, DML and PL/SQL are
// committed. If ctx ends meanwhile, the error is its cause and the session is broken.
func (s *Session) Exec(ctx context.Context, sql string, args ...any) error {
	_, err := s.Change(ctx, sql, args)
	return err
}

// Change is Exec that returns how many rows the statement matched.
func (s *Session) Change(ctx context.Context, sql string, args []any) (rows int64, err error) {
	err = s.interruptibly(ctx, func() error {
		return s.call(func() error {
			result, err := s.conn.ExecContext(context.Background(), sql, binds(args))
			if err == nil {
				rows, err = result.RowsAffected()
			}
			return err
		})
	})
	return rows, err
}

// Query calls each for every row; the slice is reused, the values in it are not.
// NUMBER and text are strings, RAW is []byte, DATE is a wall clock labelled UTC,
// and NULL and an empty LOB are nil. Only a nil error means that all rows came.
// An error of each is returned as it is. ctx acts as in Exec.
func (s *Session) Query(ctx context.Context, sql string, args []any, each func(row []driver.Value) error) error {
	return s.interruptibly(ctx, func() error {
		var rows driver.Rows
		var row []driver.Value
		err := s.call(func() (err error) {
			if rows, err = s.conn.QueryContext(context.Background(), sql, binds(args)); err == nil {
				row = make([]driver.Value, len(rows.Columns()))
			}
			return err
		})
		if err != nil {
			return err
		}
		// The result stands even if this fails; the next call then finds the session broken.
		defer func() { _ = s.call(rows.Close) }()
		ended := false
		next := func() error {
			err := rows.Next(row)
			if ended = err == io.EOF; ended { //nolint:errorlint // a wrapped one would be the socket's
				return nil
			}
			return err
		}
		for ctx.Err() == nil {
			if err := s.call(next); err != nil || ended {
				return err
			}
			if err := each(row); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// Begin starts a transaction, which keeps its locks until Commit or Rollback.
func (s *Session) Begin(ctx context.Context) error {
	return s.interruptibly(ctx, func() error {
		return s.call(func() (err error) {
			s.tx, err = s.conn.Begin()
			return err
		})
	})
}

// Commit ends the transaction that Begin started. After an error, it may have taken effect or not.
func (s *Session) Commit(ctx context.Context) error {
	tx := s.tx
	s.tx = nil
	return s.interruptibly(ctx, func() error { return s.call(tx.Commit) })
}

// Rollback ends the transaction, if there is one.
func (s *Session) Rollback() error {
	tx := s.tx
	if tx == nil {
		return nil
	}
	s.tx = nil
	defer time.AfterFunc(rollbackLimit, s.socket.close).Stop()
	return s.call(tx.Rollback)
}

// Close rolls back and logs off, without waiting long for a server that is silent. It may be repeated.
func (s *Session) Close() error {
	if s.Broken() {
		return nil
	}
	defer s.socket.close()
	defer time.AfterFunc(logoffLimit, s.socket.close).Stop()
	return errors.Join(s.Rollback(), s.call(s.conn.Close))
}

// interruptibly closes the socket if ctx ends during work. The driver never sees
// ctx: its break has a data race, may go unanswered, and is not sent during a fetch.
func (s *Session) interruptibly(ctx context.Context, work func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	stop := context.AfterFunc(ctx, s.socket.close)
	err := work()
	if !stop() {
		s.socket.close()
		if err != nil {
			return context.Cause(ctx)
		}
	}
	return err
}

// call runs a step of the driver. After anything but a plain ORA- error a reply
// may be half read, and the next query would get this one's rows, so the connection goes.
func (s *Session) call(step func() error) error {
	if s.Broken() {
		return statementError(net.ErrClosed)
	}
	err := guarded(step)
	if err == nil {
		return nil
	}
	if code := Code(err); code == 0 || unavailable(code) {
		s.socket.close()
	}
	return statementError(err)
}

// guarded turns a panic into an error, as go-ora trusts the lengths in a reply.
func guarded(step func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the driver cannot read the server's reply: %v", p)
		}
	}()
	return step()
}

func binds(args []any) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}
