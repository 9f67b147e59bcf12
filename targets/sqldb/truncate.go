package sqldb

import (
	"context"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

const cureChildren = "drop or disable the target's foreign keys that refer to it, and run again"

// empty follows a TRUNCATE with a DELETE, which stays in the transaction on every database.
func (a *applier) empty(ctx context.Context, t *table) error {
	before, err := a.countChildren(ctx, t)
	if err != nil {
		return err
	}
	if _, err := a.session.conn.ExecContext(ctx, "DELETE FROM "+t.rows.name); err != nil {
		if f, _ := a.dialect.diagnose(err); f == faultReference {
			return change.Stopf("%s cannot be emptied: %w", destination(t.m), err).WithCure(cureChildren)
		}
		return err
	}
	after, err := a.countChildren(ctx, t)
	for name, n := range after {
		if n < before[name] {
			a.bereft[name] = t
		}
	}
	delete(a.bereft, t.rows.name)
	return err
}

// countChildren counts the rows of each table that may lose some with those of t.
func (a *applier) countChildren(ctx context.Context, t *table) (map[string]int64, error) {
	counts := map[string]int64{}
	for _, child := range a.tables {
		if !t.rows.layout.referenced || child.rows == nil || !child.rows.layout.cascaded {
			continue
		}
		if _, counted := counts[child.rows.name]; !counted {
			var n int64
			if err := a.session.conn.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+child.rows.name).Scan(&n); err != nil {
				return nil, err
			}
			counts[child.rows.name] = n
		}
	}
	return counts, nil
}

// requireChildren fails a checkpoint in which emptying a table took rows that the source still has.
func (a *applier) requireChildren() error {
	if len(a.bereft) == 0 {
		return nil
	}
	child := slices.Min(slices.Collect(maps.Keys(a.bereft)))
	return change.Stopf("emptying %s would also delete rows of %s, through ON DELETE CASCADE", destination(a.bereft[child].m), child).
		WithCure(cureChildren)
}
