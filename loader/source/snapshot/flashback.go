package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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
	// at is what Open was given, and checked the last connection that was found to be to its database.
	at      change.Stored
	checked *session.Session
	// replaced has the tables whose name is now another object's, which a query would read in their place.
	replaced map[*change.Table]bool
}

// NewFlashback does no I/O.
func NewFlashback(plan *grammar.Plan, db *session.Database) *Flashback {
	return &Flashback{plan: plan, reader: newReader(plan, db), texts: texts{}}
}

// Open takes the tables' versions from the position, and from the database where that has none.
func (f *Flashback) Open(ctx context.Context, at change.Stored) ([]*change.Table, error) {
	f.at, f.checked, f.replaced = at, nil, map[*change.Table]bool{}
	conn, err := f.session(ctx)
	if err != nil {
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
		if v := f.catalog.Named(d.Owner, d.Name, 0); v != nil && len(d.Objects) > 0 && len(v.Definition.Objects) > 0 {
			f.replaced[v.Table] = !slices.Contains(d.Objects, v.Definition.Objects[0])
		}
	}
	return f.catalog.Tables(), err
}

// session checks each new connection, as a failover may come at any time.
func (f *Flashback) session(ctx context.Context) (*session.Session, error) {
	conn, err := f.reader.session(ctx, 0)
	if err == nil && conn != f.checked {
		if err = requireOrigin(ctx, conn, f.at); err == nil {
			f.checked = conn
		}
	}
	return conn, err
}

// Close ends the connection.
func (f *Flashback) Close() { f.reader.disconnect() }

// on runs work on a session that suits the table, and marks the errors that a newer SCN may cure.
func (f *Flashback) on(ctx context.Context, table *change.Table, work func(*session.Session, *catalog.Version) error) error {
	version := f.catalog.Named(table.Owner, table.Name, 0)
	if f.replaced[version.Table] {
		return fmt.Errorf("%w: %s is now the name of another table", compare.ErrStale, table.FullName())
	}
	f.reader.suit(version)
	conn, err := f.session(ctx)
	if err == nil {
		err = work(conn, version)
	}
	if code := session.Code(err); isTooOld(code) || isRedefined(code) {
		return fmt.Errorf("%w: %s", compare.ErrStale, change.Headline(err))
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
