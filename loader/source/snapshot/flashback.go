package snapshot

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Flashback reads tables as a load does, but without a stream. It implements compare.Source.
type Flashback struct {
	plan    *grammar.Plan
	reader  *reader
	catalog *catalog.Catalog
	texts   texts
}

// NewFlashback does no I/O.
func NewFlashback(plan *grammar.Plan, db *session.Database) *Flashback {
	return &Flashback{plan: plan, reader: newReader(plan, db), texts: texts{}}
}

// Open takes the tables' versions from the position, and from the database where that has none.
func (f *Flashback) Open(ctx context.Context, at change.Stored) ([]*change.Table, error) {
	conn, err := f.reader.session(ctx, 0)
	if err != nil {
		return nil, err
	}
	if err := requireSame(ctx, conn, at.Position.Source); err != nil {
		return nil, err
	}
	name := cmp.Or(conn.Facts().PDB, conn.Facts().Name)
	if f.plan.Input.Kind == grammar.InputRedo {
		f.catalog, err = catalog.NewNative(f.plan, name, at.Records, nil)
	} else {
		f.catalog, err = catalog.New(f.plan.Selection, &f.plan.Mapping, name, at.Records)
	}
	if err != nil {
		return nil, err
	}
	definitions, err := catalog.Read(ctx, conn, f.plan.Selection)
	for _, d := range definitions {
		f.catalog.Add(d, at.Position.SCN)
	}
	return f.catalog.Tables(), err
}

// requireSame refuses a database in which the position's SCN means something else.
func requireSame(ctx context.Context, conn *session.Session, of change.Identity) error {
	if facts := conn.Facts(); of.DBID != 0 && of.DBID != facts.DBID {
		return change.Stopf("the target was loaded from the database %s with DBID %d, and this is %s with DBID %d", of.Name, of.DBID, facts.Name, facts.DBID).
			WithCure("name that database in oracle~connect")
	}
	return conn.Query(ctx, "SELECT resetlogs_change# FROM v$database", nil, func(row []driver.Value) error {
		if now := session.Uint(row[0]); of.ResetlogsSCN != 0 && of.ResetlogsSCN != now {
			return change.Stopf("the database has had a new incarnation since SCN %d, which the target has not reached", now).
				WithCure(`run "redoload run FILE" first`)
		}
		return nil
	})
}

// Close ends the connection.
func (f *Flashback) Close() { f.reader.disconnect() }

// on runs work on a session that suits the table, and marks the errors that a newer SCN may cure.
func (f *Flashback) on(ctx context.Context, table *change.Table, work func(*session.Session, *catalog.Version) error) error {
	version := f.catalog.Named(table.Owner, table.Name, 0)
	f.reader.suit(version)
	conn, err := f.reader.session(ctx, 0)
	if err == nil {
		err = work(conn, version)
	}
	const undoGone, badSCN, redefined, noColumn, noTable, noObject, badRowID = 1555, 8181, 1466, 904, 942, 8103, 1410
	if slices.Contains([]int{undoGone, badSCN, redefined, noColumn, noTable, noObject, badRowID}, session.Code(err)) {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("%w: %s", compare.ErrStale, cause)
	}
	return err
}

// Chunks goes by ROWID, or by the key of an index-organized table.
func (f *Flashback) Chunks(table *change.Table) func(context.Context, uint64, func(*change.Row) error) (bool, error) {
	var after *place
	var ends []place
	planned := false
	return func(ctx context.Context, scn uint64, visit func(*change.Row) error) (more bool, err error) {
		err = f.on(ctx, table, func(conn *session.Session, version *catalog.Version) (err error) {
			var key []string
			next := span{after: after}
			if version.Definition.IndexOrganized {
				key, _ = chooseOrder(version, nil)
			} else if !planned {
				if ends, err = rowIDEnds(ctx, conn, table, nil, f.reader.blocks); err != nil {
					return err
				}
				planned = true
			}
			q := newQuery(version, key, f.texts)
			if len(key) > 0 && len(ends) == 0 {
				spans, err := q.keySpans(ctx, conn, scn, after, f.reader.rows(version, 0))
				if err != nil {
					return err
				}
				for _, s := range spans {
					if s.through != nil {
						ends = append(ends, *s.through)
					}
				}
			}
			if len(ends) > 0 {
				next.through = &ends[0]
			}
			if err := q.fetch(ctx, conn, scn, next, visit); err != nil || next.through == nil {
				return err
			}
			after, ends, more = next.through, ends[1:], true
			return nil
		})
		if errors.Is(err, errOrder) {
			err = change.Stopf("%s cannot be read in chunks: %w", table.FullName(), err).WithCure("give its key the collation BINARY")
		}
		return more, err
	}
}
