package model

import (
	"slices"
	"strings"
)

// Mixed returns Awkward with statements on many rows, moves between partitions and LONGs.
func Mixed(seed uint64, rows int) Options {
	o := Awkward(seed, rows)
	o.Longs, o.Batches, o.Moves, o.RowsPerTransaction, o.SavepointRollbacks = true, 0.2, 0.1, 10, 0.8
	return o
}

// batch makes an insert or a delete of one row into a statement on up to limit rows.
func (r *run) batch(tx *Transaction, t *Table, first Edit, limit int) []Edit {
	edits, size := []Edit{first}, 1+r.IntN(min(limit, 40))
	for first.Op == Insert && len(edits) < size {
		next := r.insert(t, false)
		next.Follows = true
		edits = append(edits, next)
	}
	if first.Op != Delete {
		return edits
	}
	for _, row := range r.db.segment(t).rows {
		if len(edits) < size && row != first.Row && row.id.Block == first.Row.id.Block && row.values != nil && !tx.blockedBy(row.owner) {
			edits = append(edits, Edit{Op: Delete, Row: row, Follows: true})
		}
	}
	return edits
}

// move makes an update one that takes its row to another partition, and so to a new ROWID.
func (r *run) move(t *Table, update Edit) []Edit {
	r.db.FreshBlock(t)
	return []Edit{{Op: Delete, Row: update.Row, Moves: true}, {Op: Insert, After: update.After, Follows: true, Moves: true}}
}

// load inserts all the rows that a session has left by the direct path.
func (r *run) load(s *session, t *Table) {
	edits := make([]Edit, s.left)
	for i := range edits {
		edits[i] = r.insert(t, false)
		edits[i].Follows, edits[i].Direct = i > 0, true
	}
	r.db.FreshBlock(t)
	if s.tx.Apply(t, edits...) == nil && !t.Unselected {
		s.left, s.loaded = 0, true
	}
	r.db.FreshBlock(t)
}

func (w *Workload) defineIndexOrganized(types []Column) {
	codes, areas := w.define("CODES", types), w.define("AREAS", types)
	for _, table := range []*Table{codes, areas} {
		table.Columns, table.IndexOrganized = table.Columns[:min(len(table.Columns), 12)], true
	}
	areas.Columns = slices.Insert(areas.Columns, 1, Column{Name: "REGION", Type: ParseType("VARCHAR2(10)"), NotNull: true})
	areas.Key = []int{1, 0}
}

// defineLongs adds a table that ends in a LONG, and one that ends in a LONG RAW.
func (w *Workload) defineLongs(types []Column) {
	for _, names := range [][2]string{{"LETTERS", "BODY LONG"}, {"SCANS", "IMAGE LONG RAW"}} {
		table := w.define(names[0], types)
		table.Columns = slices.Concat(table.Columns[:min(len(table.Columns), 4)], declare(names[1]))
	}
}

// long returns a value that may fill several blocks.
func (d *dice) long(t Type) Value {
	size := 1 + d.IntN(oneOf(d, 30, 600, 9000, 40_000))
	var content strings.Builder
	for content.Len() < size {
		content.WriteString(d.text(min(size, 200)))
	}
	if t.Kind == KindLongRaw {
		return Raw([]byte("\xfe\xff\x00" + content.String()))
	}
	return Text(content.String())
}
