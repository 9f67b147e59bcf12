// Package mapping turns the rows of source tables into the rows that the target
// gets. A table's maps are compiled once for each version of the table.
package mapping

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Mapper holds the maps of the selected tables.
type Mapper struct {
	// Maps are those of the tables' newest versions, and Destinations are in their order.
	Maps         []*change.Map
	Destinations []string
	// Lines lists each map that the run has had.
	Lines []Line
	// Notes are remarks on the control file's lines, such as that one has no effect.
	Notes []grammar.Note
	// Warnings are remarks that a run makes too. Not all have a place.
	Warnings []grammar.Note

	plan   *grammar.Plan
	layout change.Layout
	tables []*change.Table
	// routes has those of each version of a table, in the order of the MapTable lines.
	routes map[*change.Table][]*route
	lines  map[[2]string]int
	// pasts has, by table, what DDL has done to the names that the control file uses.
	pasts map[string]*past
	// suspects are what Exposes refuses.
	suspects []string
	// used has the names in the control file that have met a column.
	used     map[grammar.Name]bool
	deferred []deferred
	// warned counts the Warnings that have been logged.
	warned int
	noted  map[grammar.Note]bool
	// loads are the unfinished ones, by table. staged says that the next rows may have a Stage.
	loads  map[string]change.Load
	staged bool
	// reshapes says that some rows are more than given their map.
	reshapes bool
	// own scans whole checkpoints, and workers scan their parts.
	own         worker
	workers     workers
	spareCounts sync.Pool

	stopwatch stopwatch
}

// Line is one map, through all versions of its table.
type Line struct {
	Table string
	// Map is empty where it has the table's name.
	Map         string
	Destination string
}

// New compiles the maps, and checks that no two would mix their rows by accident.
func New(plan *grammar.Plan, tables []*change.Table, layout change.Layout) (*Mapper, error) {
	return Open(plan, change.Opened{Tables: tables}, nil, layout)
}

// Open is New for a run, which has records, and in which tables may be waiting for their load.
func Open(plan *grammar.Plan, opened change.Opened, stored map[string]json.RawMessage, layout change.Layout) (*Mapper, error) {
	m := &Mapper{
		plan: plan, layout: layout, routes: map[*change.Table][]*route{}, lines: map[[2]string]int{},
		used: map[grammar.Name]bool{}, noted: map[grammar.Note]bool{},
		reshapes: plan.Mapping.OnTruncate != grammar.TruncateApply,
	}
	var err error
	if m.loads, err = opened.Progress.ReadLoads(); err != nil {
		return nil, err
	}
	if m.pasts, err = pastsIn(stored); err != nil {
		return nil, err
	}
	before := maps.Clone(m.pasts)
	routes, problems := m.compileAll(opened.Tables)
	if problems = append(problems, m.checkLines(opened.Tables)...); len(problems) > 0 {
		return nil, inOrder(problems)
	}
	if problems = m.checkDeferred(routes); len(problems) > 0 {
		return nil, inOrder(problems)
	}
	m.suspects = append(m.suspects, twins(routes, before, func(of *change.Map) bool { return stored[recordKey(of)] == nil })...)
	_, err = m.adopt(opened.Tables, routes)
	return m, err
}

// Follow takes the selected tables as DDL has left them, and returns the maps that are new.
func (m *Mapper) Follow(tables []*change.Table) (fresh []*change.Map, err error) {
	defer m.Warn()
	m.workers.idle = nil // their routes are about to be out of date
	routes, problems := m.compileAll(tables)
	if problems = append(problems, m.checkDeferred(routes)...); len(problems) > 0 {
		return nil, inOrder(problems)
	}
	if err := cmp.Or(m.Exposes(), m.noteGone(tables, routes), m.checkMeanings(routes)); err != nil {
		return nil, err
	}
	for _, twin := range twins(routes, m.pasts, func(of *change.Map) bool { return of.Anew && m.routes[of.Source] == nil }) {
		m.warn(grammar.Place{}, "%s", twin)
	}
	return m.adopt(tables, routes)
}

// inOrder returns mistakes as the control file's own are: by line, and each once.
func inOrder(problems grammar.Problems) error {
	slices.SortStableFunc(problems, func(a, b grammar.Problem) int { return a.At.Compare(b.At) })
	return &change.Error{Kind: change.Misconfigured, Cause: slices.Compact(problems)}
}

// compileAll returns the routes of all tables, and keeps those that still serve.
func (m *Mapper) compileAll(tables []*change.Table) (routes []*route, problems grammar.Problems) {
	earlier := make(map[string]*change.Table, len(m.tables))
	for _, table := range m.tables {
		earlier[table.FullName()] = table
	}
	for _, table := range tables {
		known := m.routes[table]
		if known == nil || slices.ContainsFunc(known, func(r *route) bool { return m.outOfPhase(r.m) }) {
			made, wrong := m.compileTable(table, earlier[table.FullName()])
			for i, r := range known {
				if !m.outOfPhase(r.m) {
					made[i] = r
				}
			}
			known, problems = made, append(problems, wrong...)
		}
		routes = append(routes, known...)
	}
	return routes, problems
}

// adopt makes the routes the current ones, once the target has a place for each.
func (m *Mapper) adopt(tables []*change.Table, routes []*route) (fresh []*change.Map, err error) {
	all := make([]*change.Map, len(routes))
	for i, r := range routes {
		all[i] = r.m
	}
	destinations, err := m.layout.Destinations(all)
	if err != nil {
		return nil, err
	}
	if err := share(routes, destinations); err != nil {
		return nil, err
	}
	for _, table := range tables {
		delete(m.routes, table)
	}
	for i, r := range routes {
		all[i], m.routes[r.m.Source] = r.m, append(m.routes[r.m.Source], r)
		if !r.adopted {
			r.adopted, r.line, fresh = true, m.lineOf(r.m, destinations[i]), append(fresh, r.m)
		}
		m.reshapes = m.reshapes || !r.isPlain() || len(m.routes[r.m.Source]) > 1
	}
	m.tables, m.Maps, m.Destinations = tables, all, destinations
	return fresh, nil
}

func (m *Mapper) lineOf(of *change.Map, destination string) int {
	key := [2]string{of.Source.FullName(), of.Name}
	if _, known := m.lines[key]; !known {
		line := Line{Table: key[0], Destination: destination}
		if of.Name != of.Source.Name {
			line.Map = of.Name
		}
		m.lines[key], m.Lines = len(m.Lines), append(m.Lines, line)
	}
	return m.lines[key]
}

// Place returns where a map is in Lines.
func (m *Mapper) Place(of *change.Map) int { return m.lines[[2]string{of.Source.FullName(), of.Name}] }

func (m *Mapper) routeOf(of *change.Map) *route {
	routes := m.routes[of.Source]
	return routes[slices.IndexFunc(routes, func(r *route) bool { return r.m.Name == of.Name })]
}

// KeyedByRowID reports whether a copy of the table is wrong once its rows have new ROWIDs.
func (m *Mapper) KeyedByRowID(table *change.Table) bool {
	return slices.ContainsFunc(m.routes[table], func(r *route) bool { return r.needsRowIDs })
}
