package sqldb

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// narrowing is a map without the columns that its table lacks, under On_DDL~ignore.
type narrowing struct {
	m *change.Map
	// kept are the places of its columns in the whole map.
	kept []int
	// lacking names the others.
	lacking string
}

func (n *narrowing) warning() string {
	return fmt.Sprintf("%s: not copied, as %s has no such column and On_DDL is ignore: %s", n.m.Label(), destination(n.m), n.lacking)
}

// narrow returns nil if the whole map is to be copied. A key column is never left out.
func (t *Target) narrow(source *change.Map, found *layout) *narrowing {
	if t.onDDL != grammar.DDLIgnore {
		return nil
	}
	return t.without(source, found)
}

// without is narrow under any On_DDL.
func (t *Target) without(source *change.Map, found *layout) *narrowing {
	n := &narrowing{m: new(*source)}
	n.m.Columns, n.m.From, n.m.Key, n.m.Scope = nil, nil, nil, nil
	var lacking []string
	for i, c := range source.Columns {
		if found.find(t.dialect, t.settings.Case.Spell(c.Name)) < 0 && !slices.Contains(source.Key, i) {
			lacking = append(lacking, c.Name)
		} else {
			n.m.Columns, n.m.From, n.kept = append(n.m.Columns, c), append(n.m.From, source.Origin(i)), append(n.kept, i)
		}
	}
	if len(lacking) == 0 || len(n.kept) == 0 {
		return nil
	}
	for _, i := range source.Key {
		n.m.Key = append(n.m.Key, slices.Index(n.kept, i))
	}
	for _, c := range source.Scope {
		n.m.Scope = append(n.m.Scope, change.Constant{Column: slices.Index(n.kept, c.Column), Value: c.Value})
	}
	n.lacking = commas(lacking)
	return n
}

// adoptNarrowed returns the map that the applier will meet.
func (t *Target) adoptNarrowed(source *change.Map, found *layout) *change.Map {
	n := t.narrow(source, found)
	if delete(t.applier.narrowed, source); n == nil {
		return source
	}
	slog.Warn(n.warning())
	t.applier.narrowed[source] = n
	return n.m
}

// copied returns the rows with only the columns that are copied.
func (a *applier) copied(rows change.Rows) change.Rows {
	if len(a.narrowed) == 0 {
		return rows
	}
	return narrowedRows{rows, a.narrowed}
}

type narrowedRows struct {
	rows change.Rows
	maps map[*change.Map]*narrowing
}

// Scan implements change.Rows. It leaves the source's rows as they are, for the next scan.
func (r narrowedRows) Scan(visit func([]change.Row) error) error {
	var rows []change.Row
	var values []change.Value
	cut := func(image []change.Value, kept []int) []change.Value {
		if image == nil {
			return nil
		}
		start := len(values)
		for _, i := range kept {
			values = append(values, image[i])
		}
		return slices.Clip(values[start:])
	}
	return r.rows.Scan(func(batch []change.Row) error {
		rows, values = append(rows[:0], batch...), values[:0]
		for i := range rows {
			if row, n := &rows[i], r.maps[rows[i].Map]; n != nil {
				row.Map, row.Before, row.After = n.m, cut(row.Before, n.kept), cut(row.After, n.kept)
			}
		}
		return visit(rows)
	})
}
