package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Idle returns Notes, and the further lines that do nothing for the selected tables. A run has no need to look for those.
func (m *Mapper) Idle() []grammar.Note {
	notes := slices.Concat(m.Notes, m.idleTables(), m.idleObjects(), m.idleKeys(), m.idleMasks(), m.misplacedActions())
	if at := m.plan.OnMissingAt; at.Line != 0 && len(m.Maps) > 0 && !m.Updates() {
		notes = append(notes, notef(at, "On_Missing has no effect: every map is an Audit map, which only inserts"))
	}
	return notes
}

// Updates reports whether any map looks for rows that the target has.
func (m *Mapper) Updates() bool {
	return slices.ContainsFunc(m.Maps, func(each *change.Map) bool { return each.Action != change.Audit })
}

func notef(at grammar.Place, format string, args ...any) grammar.Note {
	return grammar.Note{At: at, Text: fmt.Sprintf(format, args...)}
}

// matches takes a table that is defined without an owner for one of any.
func matches(p grammar.Pattern, table *change.Table) bool {
	if table.Owner == "" {
		p.Owner = ""
	}
	return p.Matches(table.Owner, table.Name)
}

func (m *Mapper) matching(p grammar.Pattern) []*change.Table {
	return slices.DeleteFunc(slices.Clone(m.tables), func(t *change.Table) bool { return !matches(p, t) })
}

func (m *Mapper) idleTables() []grammar.Note {
	return needless(m.plan.Selection.Tables, m.tables,
		"Table has no effect: %s matches no table that is not excluded", "Table has no effect: other Table lines select all that %s matches")
}

// IdleExcludes notes the Exclude lines that leave nothing out. tables has at least those that any of them does leave out.
func IdleExcludes(selection grammar.Selection, tables []*change.Table) []grammar.Note {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *change.Table) bool {
		return !slices.ContainsFunc(selection.Tables, func(p grammar.Pattern) bool { return matches(p, t) })
	})
	return needless(selection.Excludes, tables,
		"Exclude has no effect: %s matches no table that a Table line selects", "Exclude has no effect: other Exclude lines leave out all that %s matches")
}

// needless notes patterns that could all be removed without a table being matched any less.
// It keeps those with a * if it can, since they are also for tables to come.
func needless(patterns []grammar.Pattern, tables []*change.Table, none, covered string) (notes []grammar.Note) {
	matched, times := make([][]int, len(patterns)), make([]int, len(tables))
	for i, p := range patterns {
		for j, table := range tables {
			if matches(p, table) {
				matched[i] = append(matched[i], j)
				times[j]++
			}
		}
	}
	for _, exact := range []bool{true, false} {
		for i, p := range slices.Backward(patterns) {
			switch {
			case p.IsExact() != exact:
			case matched[i] == nil:
				notes = append(notes, notef(p.At, none, p))
			case !slices.ContainsFunc(matched[i], func(j int) bool { return times[j] == 1 }):
				notes = append(notes, notef(p.At, covered, p))
				for _, j := range matched[i] {
					times[j]--
				}
			}
		}
	}
	return notes
}

func (m *Mapper) idleObjects() (notes []grammar.Note) {
	for _, object := range m.plan.Input.Objects {
		if p := (grammar.Pattern{Owner: object.Owner, Table: object.Table}); len(m.matching(p)) == 0 {
			notes = append(notes, notef(object.At, "Object has no effect: %s is not selected", p))
		}
	}
	return notes
}

func (m *Mapper) idleKeys() (notes []grammar.Note) {
	// An Audit map names its loaded rows by the table's key, whatever its own is.
	inherits := func(r *route) bool {
		return r.m.Action == change.Audit ||
			!slices.ContainsFunc(m.plan.Mapping.Lines, func(l grammar.MapLine) bool { return l.Kind == grammar.MapKey && l.IsFor(r.m.Name) })
	}
	keyed := map[*change.Table]bool{}
	for _, key := range m.plan.Keys {
		tables, first, used := m.matching(key.Tables), false, false
		for _, table := range tables {
			if !keyed[table] {
				keyed[table], first, used = true, true, used || slices.ContainsFunc(m.routes[table], inherits)
			}
		}
		switch {
		case key.Implied || used || len(tables) == 0:
		case first:
			notes = append(notes, notef(key.Tables.At, "Primary Key has no effect on any map's key: MapKey overrides it"))
		default:
			notes = append(notes, notef(key.Tables.At, "Primary Key has no effect: an earlier Primary Key line matches all that %s does", key.Tables))
		}
	}
	return notes
}

func (m *Mapper) idleMasks() (notes []grammar.Note) {
	for _, mask := range m.plan.Mapping.Masks {
		excluded, used := false, false
		for _, table := range m.matching(mask.Tables) {
			for _, r := range m.routes[table] {
				excluded = excluded || slices.ContainsFunc(r.description.Excluded, mask.Column.Matches)
				used = used || slices.Contains(r.description.masks, mask.Value)
			}
		}
		if excluded && !used {
			notes = append(notes, notef(mask.Column.At, "Mask has no effect: no map passes %s on", mask.Column.Text))
		}
	}
	return notes
}

// misplacedActions notes an action that stands where the map's name belongs, and so is none.
func (m *Mapper) misplacedActions() (notes []grammar.Note) {
	for _, line := range m.plan.Mapping.Tables {
		for _, meant := range []grammar.Action{grammar.Rollup, grammar.Audit} {
			if line.Action == grammar.Replicate && strings.EqualFold(line.Name, meant.String()) {
				notes = append(notes, notef(line.Tables.At, "this map is named %s, and its action is Replicate; for the action, write MapTable~%s~NAME~%s",
					line.Name, line.Tables, meant))
			}
		}
	}
	return notes
}
