package compare

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// scan is the first pass. It adds the identities that may differ to the unit's suspects.
func (r *run) scan(ctx context.Context, u *unit) error {
	slog.Info("comparing " + u.Table + " with " + u.Target)
	if err := r.ready(ctx, u); err != nil {
		return err
	}
	// Most targets show one query one moment, which is close to this position. So few suspects are merely new.
	position, _, err := r.now(ctx, u)
	if err != nil {
		return err
	}
	match := &matcher{budget: r.Plan.Memory / 2, extras: u.extras}
	defer match.drop()
	u.SourceRows, u.TargetRows = 0, 0
	err = r.copies[u.own[0]].Scan(ctx, func(cells []Cell) error {
		u.TargetRows++
		return match.add(r.digester.record(inTarget, cells, u.shape.Identity))
	})
	for _, table := range u.tables() {
		if err == nil {
			position, err = r.scanSource(ctx, u, table, position, match)
		}
	}
	if err != nil {
		return err
	}
	return match.suspects(func(identity string) error { return u.suspects.add(suspect{identity: identity}.pack()) })
}

// scanSource returns the position that it has ended at.
func (r *run) scanSource(ctx context.Context, u *unit, table *change.Table, at *change.Position, match *matcher) (*change.Position, error) {
	var chunk spool
	defer chunk.drop()
	for next, more := r.Source.Chunks(table), true; more; {
		stale := false
		err := r.atNewer(ctx, u, func() (_ uint64, err error) {
			if chunk.drop(); stale {
				if at, _, err = r.now(ctx, u); err != nil {
					return 0, err
				}
			}
			stale = true
			more, err = next(ctx, at.SCN, r.mapped(u, at.SCN, func(of side, _ *change.Row, cells []Cell) error {
				return chunk.add(r.digester.record(of, cells, u.shape.Identity))
			}))
			return at.SCN, err
		})
		if err == nil {
			err = chunk.drain(func(record []byte) error {
				if side(record[0]) == inSource {
					u.SourceRows++
				}
				return match.add(record)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return at, nil
}

func (u *unit) tables() (tables []*change.Table) {
	for _, m := range u.maps() {
		if !slices.Contains(tables, m.Source) {
			tables = append(tables, m.Source)
		}
	}
	return tables
}

// mapped returns a visitor that takes source rows through the unit's maps, as a load does. A claim has only its identity.
func (r *run) mapped(u *unit, scn uint64, visit func(of side, row *change.Row, cells []Cell) error) func(*change.Row) error {
	commit := &change.Commit{SCN: scn, Time: time.Now().UTC().Truncate(time.Second)}
	passes := map[*change.Map]func(*change.Row) (*change.Row, error){}
	maps := u.maps()
	for _, m := range maps {
		passes[m] = r.mapper.Through(m)
	}
	var cells []Cell
	return func(source *change.Row) error {
		source.Commit = commit
		for i, m := range maps {
			if m.Source != source.Table {
				continue
			}
			of, columns := inSource, len(u.shape.Columns)
			if i >= len(u.own) {
				of, columns = claimed, u.shape.Identity
			}
			row, err := passes[m](source)
			if row != nil {
				cells = r.copies[m].Cells(cells[:0], row, columns)
				err = visit(of, row, cells)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}
