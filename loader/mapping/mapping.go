// Package mapping turns the rows of source tables into the rows that the target
// gets. A table's maps are compiled once for each version of the table.
package mapping

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Mapper holds the maps of the selected tables. Each table is replicated whole,
// under its own name.
type Mapper struct {
	// Maps are those of the tables' newest versions, and Destinations are in their order.
	Maps         []*change.Map
	Destinations []string
	// Names lists each table that the run has had, with its destination.
	Names [][2]string

	keys     []grammar.Key
	spelling grammar.Case
	layout   change.Layout
	versions map[*change.Table]version
	byName   map[string]int
	// waiting names the tables that are going to be emptied and loaded.
	waiting map[string]bool
	// live says that the source can load a table again.
	live bool
}

// version is a table version's map, and the table's place in Names.
type version struct {
	m    *change.Map
	name int
}

// New compiles the maps, and checks that no two would mix their rows by accident.
func New(plan *grammar.Plan, tables []*change.Table, layout change.Layout) (*Mapper, error) {
	return Open(plan, change.Opened{Tables: tables}, layout)
}

// Open is New for a run, in which tables may be waiting for their load.
func Open(plan *grammar.Plan, opened change.Opened, layout change.Layout) (*Mapper, error) {
	m := &Mapper{
		keys: plan.Keys, spelling: plan.Output.SQL.Case, layout: layout, versions: map[*change.Table]version{}, byName: map[string]int{},
		waiting: waitingIn(opened.Progress), live: plan.Input.Kind == grammar.InputLogMiner,
	}
	tables := opened.Tables
	_, err := m.Follow(tables)
	for _, key := range plan.Keys {
		if !key.Implied && !slices.ContainsFunc(tables, func(t *change.Table) bool { return key.Tables.Matches(t.Owner, t.Name) }) {
			err = errors.Join(err, change.Errorf(change.Misconfigured, "%s: Primary Key %s matches no selected table", key.Tables.At, key.Tables).
				WithCure("correct the name, or remove the line"))
		}
	}
	return m, err
}

// Follow takes the selected tables as DDL has left them, and returns the maps that are new.
func (m *Mapper) Follow(tables []*change.Table) (fresh []*change.Map, err error) {
	current := make(map[string]*change.Map, len(m.Maps))
	for _, each := range m.Maps {
		current[each.Source.FullName()] = each
	}
	maps := make([]*change.Map, len(tables))
	for i, table := range tables {
		name := table.FullName()
		if maps[i] = m.versions[table].m; maps[i] == nil || maps[i].Waits != m.waiting[name] {
			var problem error
			maps[i], problem = m.compile(table, current[name])
			fresh, err = append(fresh, maps[i]), errors.Join(err, problem)
		}
	}
	if err != nil {
		return nil, err
	}
	destinations, err := m.layout.Destinations(maps)
	if err != nil {
		return nil, err
	}
	taken := map[[2]string]*change.Map{}
	for i, next := range maps {
		key, name := [2]string{next.Target, destinations[i]}, next.Source.FullName()
		if first := taken[key]; first != nil {
			err = errors.Join(err, change.Errorf(change.Misconfigured, "%s and %s would both be replicated as %s, to %s",
				first.Source.FullName(), name, next.Target, destinations[i]).
				WithCure("Exclude one of them, and load it with a control file of its own"))
		}
		if _, known := m.byName[name]; !known {
			m.byName[name], m.Names = len(m.Names), append(m.Names, [2]string{name, destinations[i]})
		}
		taken[key], m.versions[next.Source] = next, version{next, m.byName[name]}
	}
	m.Maps, m.Destinations = maps, destinations
	return fresh, err
}

// compile makes the map that follows earlier, which is nil for a table that is new to the run.
func (m *Mapper) compile(table *change.Table, earlier *change.Map) (*change.Map, error) {
	compiled := &change.Map{
		Name: table.Name, Source: table, Target: m.spelling.Spell(table.Name), Columns: table.Columns, Key: table.Key,
		Waits: m.waiting[table.FullName()],
		Anew:  earlier == nil && m.Maps != nil || earlier != nil && earlier.Waits,
	}
	i := slices.IndexFunc(m.keys, func(key grammar.Key) bool { return key.Tables.Matches(table.Owner, table.Name) })
	if i < 0 {
		return compiled, nil
	}
	var err error
	compiled.ByRowID = len(m.keys[i].Columns) == 0
	if compiled.Key, err = m.keyOf(table, m.keys[i], earlier); compiled.Waits {
		// The line may be written for a version that is still to come.
		return compiled, nil
	}
	return compiled, err
}

// Place returns where a map's table is in Names.
func (m *Mapper) Place(of *change.Map) int { return m.byName[of.Source.FullName()] }

// Counts is a number of rows for each Op.
type Counts [change.Ops]uint64

// Rows is a checkpoint's rows after mapping. It implements change.Rows.
type Rows struct {
	mapper *Mapper
	source change.Rows
	// Counts has the rows of each of the Mapper's Names, once a Scan has seen them all.
	Counts []Counts
}

// Apply returns the rows as the target gets them. They are mapped as they are scanned.
func (m *Mapper) Apply(rows change.Rows) *Rows { return &Rows{mapper: m, source: rows} }

// Scan implements change.Rows.
func (r *Rows) Scan(visit func([]change.Row) error) error {
	counts := make([]Counts, len(r.mapper.Names))
	var table *change.Table
	var current version
	var ordinal uint64
	err := r.source.Scan(func(batch []change.Row) error {
		for i := range batch {
			row := &batch[i]
			if row.Table != table {
				if table, current = row.Table, r.mapper.versions[row.Table]; current.m == nil {
					return fmt.Errorf("the source gave a row of %s, which it did not list as selected", table.FullName())
				}
			}
			if row.Moves && current.m.ByRowID {
				return change.Stopf("%s is keyed by ROWID, and at SCN %d its rows got new ones: %.200q", table.FullName(), row.SCN, row.SQL).
					WithCure(`run "redoload resync FILE %s"`, table.FullName())
			}
			ordinal++
			row.Map, row.Ordinal = current.m, ordinal
			counts[current.name][row.Op]++
		}
		return visit(batch)
	})
	if err == nil {
		r.Counts = counts
	}
	return err
}
