package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
)

// holdLimit is how long a comparison may keep the loader waiting. SQLite's patience is the shortest, and is longer.
const holdLimit = 4 * time.Second

// inspector implements compare.Inspector.
type inspector struct {
	target  *Target
	session *session
}

// Inspect implements compare.Target. The target must not be open, or used for anything else but Peek.
func (t *Target) Inspect(ctx context.Context, maps []*change.Map) (compare.Inspector, error) {
	s, err := connect(ctx, t.dialect, accessWrite)
	if err != nil {
		return nil, explain(t.dialect, "connect to", err)
	}
	t.admit(maps)
	// A repair has just seen its rows, so one that it misses is a fault.
	t.applier.onMissing = grammar.MissingError
	return &inspector{target: t, session: s}, nil
}

func (in *inspector) Close() {
	_ = in.session.close() // whatever it has not committed is given up
	in.target.applier.reset()
}

// read guards a step against a silent server, and leaves no lock behind unless it is part of a hold.
func (in *inspector) read(step string, work func() error) (err error) {
	defer func() { err = explain(in.target.dialect, step, err) }()
	defer in.target.watch()(&err)
	if err = work(); err != nil || in.session.tx != nil || !in.target.dialect.traits().ddlCommits {
		return err
	}
	// MySQL's session begins a transaction by itself, which would make the loader's DDL wait.
	defer in.session.rollback()
	return in.session.begin(context.Background())
}

func (in *inspector) Positions(ctx context.Context) (positions []*change.Position, err error) {
	err = in.read("read the position in", func() error {
		for lane, lanes := 1, 1; lane <= lanes; lane++ {
			h := *in.target.highwater
			if lane > 1 {
				h.loader = fmt.Sprintf("%s#%d", h.loader, lane)
			}
			_, text, err := h.row(ctx, in.session)
			if err != nil && !errors.Is(err, sql.ErrNoRows) {
				return err
			}
			var position *change.Position
			if text != "" {
				if position, err = change.DecodePosition([]byte(text), h.place()); err != nil {
					return err
				}
			}
			if positions = append(positions, position); lane == 1 && position != nil && position.Lane != nil {
				lanes = position.Lane.Of
			}
		}
		return nil
	})
	return positions, err
}

// Hold locks the high-water row as a checkpoint does, but leaves its epoch and position as they are.
func (in *inspector) Hold(ctx context.Context, work func(context.Context) error) error {
	t, s := in.target, in.session
	defer s.rollback()
	err := in.read("lock the position in", func() error {
		err := s.begin(ctx)
		if err == nil && len(t.dialect.traits().opening) > 0 {
			// Each repair must learn by itself whether a constraint allows it.
			_, err = s.conn.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
		}
		if err == nil {
			_, err = t.highwater.exec(ctx, s, "UPDATE {} SET {epoch} = {epoch} WHERE {loader} = ?", t.highwater.loader)
		}
		return err
	})
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeoutCause(ctx, holdLimit, compare.ErrSlow)
	defer cancel()
	// The applier heeds no context, and may wait for a row of a lane that in turn waits for the first.
	stop := context.AfterFunc(limited, func() { t.dialect.cut() })
	if err = work(limited); !stop() {
		return context.Cause(limited)
	} else if err != nil {
		return err
	}
	return in.read("commit to", s.commit)
}

func (in *inspector) Copy(ctx context.Context, m *change.Map) (_ compare.Copy, err error) {
	t := in.target
	var found *layout
	err = in.read("look at the tables of", func() (err error) {
		found, err = t.dialect.describe(ctx, in.session.conn, t.nameOf(m))
		return err
	})
	if err != nil {
		return nil, err
	} else if found == nil {
		return nil, change.Stopf("%s cannot be seen in %s", destination(m), t.dialect).
			WithCure(`give the login rights on it; or, if it is gone, run "redoload resync FILE %s"`, m.Source.FullName())
	}
	narrowed, held := t.narrow(m, found), m
	if delete(t.applier.narrowed, m); narrowed != nil {
		t.applier.narrowed[m], held = narrowed, narrowed.m
	}
	compiled, err := t.compileFor(held, found)
	if err != nil {
		return nil, err
	}
	compiled.ground, t.applier.tables[held] = &ground{}, compiled
	return newTableCopy(in, m, compiled, narrowed), nil
}
