package sqldb

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
)

// tableCopy implements compare.Copy.
type tableCopy struct {
	in *inspector
	// m is the whole map, and t may lack some of its columns.
	m     *change.Map
	t     *table
	shape compare.Shape
	// places has the column of t for each of the shape, and views how it is read.
	places []int
	views  []view
	query  string
}

// newTableCopy orders the columns as the table does, so that all maps of one table agree.
func newTableCopy(in *inspector, m *change.Map, t *table, narrowed *narrowing) *tableCopy {
	d, found := in.target.dialect, t.rows.layout
	identity := t.inTableOrder(d, found, slices.Clone(t.match))
	others := slices.DeleteFunc(slices.Clone(t.all), func(i int) bool { return slices.Contains(identity, i) || t.m.Columns[i].OfChange })
	c := &tableCopy{in: in, m: m, t: t, places: append(identity, t.inTableOrder(d, found, others)...), shape: compare.Shape{
		Identity: len(identity), Keyed: len(t.m.Key) > 0, Referenced: found.referenced, Cascaded: found.cascaded,
	}}
	var results []string
	for _, i := range c.places {
		place := i
		if i == len(t.source.Columns) {
			place = compare.RowID
		} else if narrowed != nil {
			place = narrowed.kept[i]
		}
		v := d.view(&t.m.Columns[i], &t.columns[i])
		c.views, results = append(c.views, v), append(results, v.results...)
		c.shape.Columns, c.shape.Names = append(c.shape.Columns, place), append(c.shape.Names, t.columns[i].name)
	}
	if narrowed != nil {
		c.shape.Lacking = []string{narrowed.lacking}
	}
	c.query = "SELECT " + commas(results) + " FROM " + t.rows.name
	return c
}

func (c *tableCopy) Shape() compare.Shape { return c.shape }

func (c *tableCopy) Cells(cells []compare.Cell, row *change.Row, columns int) []compare.Cell {
	e := edit{t: c.t}
	for n, i := range c.places[:columns] {
		var value change.Value
		if place := c.shape.Columns[n]; place == compare.RowID {
			value = change.Bytes(row.RowID.Append(nil))
		} else {
			value = row.After[place]
		}
		switch arg, err := e.convert(value, i); {
		case err != nil:
			cells = append(cells, unfit(&c.t.m.Columns[i], value))
		case arg == nil:
			cells = append(cells, compare.Cell{})
		default:
			cells = append(cells, c.views[n].written(value.Data(), arg))
		}
	}
	return cells
}

func (c *tableCopy) Scan(ctx context.Context, visit func([]compare.Cell) error) error {
	return c.each(ctx, c.t.scope.condition, c.t.scope.args, visit)
}

func (c *tableCopy) each(ctx context.Context, condition string, args []any, visit func([]compare.Cell) error) error {
	query := c.query
	if condition != "" {
		query += " WHERE " + condition
	}
	var values, into []any
	for _, v := range c.views {
		values = append(values, make([]any, len(v.results))...)
	}
	for i := range values {
		into = append(into, &values[i])
	}
	cells := make([]compare.Cell, len(c.views))
	return c.in.read("read "+destination(c.m)+" of", func() error {
		return eachRowOf(ctx, c.in.session.conn, query, args, func(rows *sql.Rows) error {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			rest := values
			for n, v := range c.views {
				cells[n], rest = v.read(rest[:len(v.results)]), rest[len(v.results):]
			}
			return visit(cells)
		})
	})
}

func (c *tableCopy) Find(ctx context.Context, identities [][]compare.Cell, visit func([]compare.Cell) error) error {
	const mostArguments = 250
	// No row has a value that does not fit.
	identities = slices.DeleteFunc(slices.Clone(identities), func(cells []compare.Cell) bool {
		return slices.ContainsFunc(cells, func(c compare.Cell) bool { return c.Kind == compare.Unfit })
	})
	for part := range slices.Chunk(identities, min(max(mostArguments/max(c.shape.Identity, 1), 1), c.in.target.dialect.alternatives())) {
		m := &markers{syntax: c.in.target.dialect}
		var either []string
		var args []any
		for _, identity := range part {
			var condition string
			condition, args = c.match(m, identity, args)
			either = append(either, "("+condition+")")
		}
		// The database may take more for equal, and so give a row to two of the queries.
		err := c.each(ctx, strings.Join(either, " OR "), args, func(cells []compare.Cell) error {
			if !slices.ContainsFunc(part, func(identity []compare.Cell) bool { return slices.Equal(identity, cells[:len(identity)]) }) {
				return nil
			}
			return visit(cells)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// match returns the condition that a row has an identity, and appends its arguments.
func (c *tableCopy) match(m *markers, identity []compare.Cell, args []any) (string, []any) {
	conditions := make([]string, len(identity))
	for n, cell := range identity {
		of := &c.t.columns[c.places[n]]
		if conditions[n] = of.quoted + " IS NULL"; cell.Kind != compare.Null {
			conditions[n], args = m.match([]*column{of}), append(args, c.views[n].argument(cell))
		}
	}
	return allOf(conditions), args
}
