// Package mapping turns the rows of source tables into the rows that the target
// gets. A table's maps are compiled once for each version of the table.
package mapping

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/change"
)

// Mapper holds the maps of the selected tables. Each table is replicated whole,
// under its own name.
type Mapper struct {
	// Maps are in the order of their tables, and Destinations in that of Maps.
	Maps         []*change.Map
	Destinations []string
	index        map[*change.Table]int
}

// New compiles the maps, and checks that no two would mix their rows by accident.
func New(tables []*change.Table, layout change.Layout) (*Mapper, error) {
	m := &Mapper{index: make(map[*change.Table]int, len(tables))}
	for i, table := range tables {
		m.index[table] = i
		m.Maps = append(m.Maps, &change.Map{
			Name: table.Name, Source: table, Target: table.Name, Columns: table.Columns, Key: table.Key,
		})
	}
	var err error
	if m.Destinations, err = layout.Destinations(m.Maps); err != nil {
		return nil, err
	}
	var clashes []error
	taken := map[[2]string]*change.Map{}
	for i, next := range m.Maps {
		key := [2]string{next.Target, m.Destinations[i]}
		if first := taken[key]; first != nil {
			clashes = append(clashes, change.Errorf(change.Misconfigured, "%s and %s would both be replicated as %s, to %s",
				first.Source.FullName(), next.Source.FullName(), next.Target, m.Destinations[i]).
				WithCure("Exclude one of them, and load it with a control file of its own"))
		}
		taken[key] = next
	}
	return m, errors.Join(clashes...)
}

// Counts is a number of rows for each Op.
type Counts [change.Delete + 1]uint64

// Rows is a checkpoint's rows after mapping. It implements change.Rows.
type Rows struct {
	mapper *Mapper
	source change.Rows
	// Counts has the rows of each of the Mapper's Maps, once a Scan has seen them all.
	Counts []Counts
}

// Apply returns the rows as the target gets them. They are mapped as they are scanned.
func (m *Mapper) Apply(rows change.Rows) *Rows { return &Rows{mapper: m, source: rows} }

// Scan implements change.Rows.
func (r *Rows) Scan(visit func([]change.Row) error) error {
	counts := make([]Counts, len(r.mapper.Maps))
	var table *change.Table
	var index int
	err := r.source.Scan(func(batch []change.Row) error {
		for i := range batch {
			row := &batch[i]
			if row.Table != table {
				var known bool
				if index, known = r.mapper.index[row.Table]; !known {
					return fmt.Errorf("the source gave a row of %s, which it did not list as selected", row.Table.FullName())
				}
				table = row.Table
			}
			row.Map = r.mapper.Maps[index]
			counts[index][row.Op]++
		}
		return visit(batch)
	})
	if err == nil {
		r.Counts = counts
	}
	return err
}
