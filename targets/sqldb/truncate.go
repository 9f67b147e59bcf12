package sqldb

import (
	"context"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

const cureChildren = "drop or disable the target's foreign keys that refer to it, and run again"

// empty follows a TRUNCATE with a DELETE, which stays in the transaction on every database. It keeps to the map's scope.
func (a *applier) empty(ctx context.Context, t *table) error {
	before, err := a.countChildren(ctx, t)
	if err != nil {
		return err
	}
	statement := "DELETE FROM " + t.rows.name
	if t.scope.condition != "" {
		statement += " WHERE " + t.scope.condition
	}
	if _, err := a.session.conn.ExecContext(ctx, statement, t.scope.args...); err != nil {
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

// countChildren counts what each table holds that may lose some of it with the rows of t.
func (a *applier) countChildren(ctx context.Context, t *table) (map[string]int64, error) {
	counts := map[string]int64{}
	for _, child := range a.tables {
		if !t.rows.layout.referenced || child.rows == nil || !child.rows.layout.cascaded {
			continue
		}
		if _, counted := counts[child.rows.name]; !counted {
			n, err := a.countContent(ctx, child.rows.layout.name, "")
			if err != nil {
				return nil, err
			}
			counts[child.rows.name] = n
		}
	}
	return counts, nil
}

// countContent adds up a table's rows, and its values that could be set to NULL. A map's columns may be outdated.
func (a *applier) countContent(ctx context.Context, name tableName, where string, args ...any) (total int64, err error) {
	found, err := a.dialect.describe(ctx, a.session.conn, name)
	if found == nil || err != nil {
		return 0, err
	}
	results, into := []string{"COUNT(*)"}, []any{new(int64)}
	for _, c := range found.columns {
		if !c.notNull {
			// Not every database counts a LOB.
			results, into = append(results, "COUNT(CASE WHEN "+a.dialect.quote(c.name)+" IS NOT NULL THEN 1 END)"), append(into, new(int64))
		}
	}
	err = a.session.conn.QueryRowContext(ctx, "SELECT "+commas(results)+" FROM "+a.dialect.table(name)+where, args...).Scan(into...)
	for _, n := range into {
		total += *n.(*int64)
	}
	return total, err
}

// requireChildren fails a checkpoint in which emptying a table took rows or values that the source still has.
func (a *applier) requireChildren() error {
	if len(a.bereft) == 0 {
		return nil
	}
	child := slices.Min(slices.Collect(maps.Keys(a.bereft)))
	return change.Stopf("emptying %s would also delete or change rows of %s, through ON DELETE CASCADE or SET NULL", destination(a.bereft[child].m), child).
		WithCure(cureChildren)
}
