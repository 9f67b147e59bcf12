package mapping

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func (m *Mapper) note(at grammar.Place, format string, args ...any) {
	if note := (grammar.Note{At: at, Text: fmt.Sprintf(format, args...)}); !m.noted[note] {
		m.Notes, m.noted[note] = append(m.Notes, note), true
	}
}

// review looks for the lines that name nothing. A name with a * may be meant for what is still to
// come, and gets a note. Any other is a mistake, since a misspelt Mask would give its column away.
type review struct {
	*Mapper
	tables []*change.Table
	// maps has the tables of each map, by its name.
	maps map[string][]*change.Table
	// needed has the tables that are gone, and that a line still names.
	needed   map[*past]bool
	problems grammar.Problems
}

// checkLines comes after the tables have been compiled.
func (m *Mapper) checkLines(tables []*change.Table) grammar.Problems {
	r := review{Mapper: m, tables: tables, maps: map[string][]*change.Table{}, needed: map[*past]bool{}}
	for _, table := range tables {
		for _, name := range m.plan.Mapping.MapsOf(table.Owner, table.Name) {
			r.maps[name] = append(r.maps[name], table)
		}
	}
	lines := m.plan.Mapping
	for _, key := range m.plan.Keys {
		if !key.Implied {
			r.checkTables("Primary Key", key.Tables)
		}
	}
	for _, line := range lines.Tables {
		r.checkTables("MapTable", line.Tables)
	}
	for _, line := range lines.Filters {
		r.checkTables("Filter", line.Tables)
	}
	for _, line := range lines.Masks {
		r.checkColumn("Mask", line.Column, r.checkTables("Mask", line.Tables))
	}
	for i := range lines.Lines {
		line := &lines.Lines[i]
		if of := r.checkMap(line); line.Kind != grammar.MapKey {
			for _, column := range line.Columns {
				r.checkColumn(string(line.Kind), column, of)
			}
		}
	}
	maps.DeleteFunc(m.pasts, func(_ string, p *past) bool { return p.Gone && !r.needed[p] && p.isEmpty() })
	slices.SortStableFunc(m.Notes, func(a, b grammar.Note) int { return a.At.Compare(b.At) })
	return r.problems
}

// checkTables returns the tables that a line is for.
func (r *review) checkTables(keyword string, p grammar.Pattern) []*change.Table {
	matched := slices.DeleteFunc(slices.Clone(r.tables), func(t *change.Table) bool { return !p.Matches(t.Owner, t.Name) })
	switch {
	case len(matched) > 0:
	case !p.IsExact():
		r.note(p.At, "%s has no effect: %s matches no selected table", keyword, p)
	case r.isGone(func(gone *past) bool { return p.Matches(gone.Owner, gone.Table) }):
		r.note(p.At, "%s has no effect: %s has been dropped or renamed", keyword, p)
	case r.isExcluded(p.Owner, p.Table):
		r.note(p.At, "%s has no effect: Exclude leaves %s out", keyword, p)
	default:
		var names []string
		for _, t := range r.tables {
			if p.Owner == "" {
				names = append(names, t.Name)
			} else {
				names = append(names, t.FullName())
			}
		}
		r.problems = append(r.problems, p.Spot().Problem(fmt.Sprintf("%s %s matches no selected table%s", keyword, p,
			didYouMean(p.String(), names, "correct the name, select the table with a Table line, or remove this one"))))
	}
	return matched
}

func (r *review) isGone(meant func(*past) bool) (gone bool) {
	for _, p := range r.pasts {
		if p.Gone && meant(p) {
			r.needed[p], gone = true, true
		}
	}
	return gone
}

// isExcluded takes an empty owner for any.
func (r *review) isExcluded(owner, table string) bool {
	return slices.ContainsFunc(r.plan.Selection.Excludes, func(p grammar.Pattern) bool {
		if owner == "" {
			p.Owner = ""
		}
		return p.Matches(owner, table) && (owner != "" || p.Table != "*")
	})
}

// checkMap returns the tables whose maps a line is for.
func (r *review) checkMap(line *grammar.MapLine) (tables []*change.Table) {
	names := slices.Sorted(maps.Keys(r.maps))
	for _, name := range names {
		if line.IsFor(name) {
			tables = append(tables, r.maps[name]...)
		}
	}
	own := slices.IndexFunc(r.tables, func(t *change.Table) bool { return line.IsFor(t.Name) })
	had := func(gone *past) bool {
		return slices.ContainsFunc(r.plan.Mapping.MapsOf(gone.Owner, gone.Table), line.IsFor)
	}
	switch name := line.Map; {
	case len(tables) > 0:
	case name.IsPattern(), r.isGone(had),
		own < 0 && r.isExcluded("", strings.ToUpper(name.Text)),
		own < 0 && slices.ContainsFunc(r.plan.Mapping.Tables, func(t grammar.MapTable) bool { return line.IsFor(t.Name) }):
		r.note(name.At, "%s has no effect: no selected table has a map %s", line.Kind, name.Text)
	case own >= 0:
		r.problems = append(r.problems, name.Problem(fmt.Sprintf("there is no map %s, as MapTable gives that table another; write %s",
			name.Text, strings.Join(r.plan.Mapping.MapsOf(r.tables[own].Owner, r.tables[own].Name), " or "))))
	default:
		r.problems = append(r.problems, name.Problem(grammar.NoSuchMap(name.Text, names)))
	}
	return tables
}

// checkColumn is content with one of the tables that has it, or that may have it by the time of its load.
func (r *review) checkColumn(keyword string, name grammar.Name, tables []*change.Table) {
	if r.used[name] || len(tables) == 0 {
		return
	}
	of := tables[0].FullName() + " has no column"
	if len(tables) > 1 {
		of = "no table of this line has a column"
	}
	if name.IsPattern() {
		r.note(name.At, "%s has no effect: %s %s", keyword, of, name.Text)
		return
	}
	var names []string
	for _, table := range tables {
		for _, c := range table.Columns {
			names = append(names, c.Name)
		}
	}
	cure := "correct the name, which keeps its case only in double quotes"
	if keyword != string(grammar.MapColumn) {
		cure += "; for a column that a DDL is yet to add, write " + name.Text + "*"
	}
	problem := name.Problem(of + " " + name.Text + didYouMean(name.Text, names, cure))
	if slices.ContainsFunc(tables, r.waits) {
		r.deferred = append(r.deferred, deferred{name, problem})
	} else {
		r.problems = append(r.problems, problem)
	}
}

// deferred is a name that no column has, while one of its tables waits for its load.
type deferred struct {
	name    grammar.Name
	problem grammar.Problem
}

// checkDeferred refuses the names that still mean nothing when a load is about to give rows. Until then no row may pass.
func (m *Mapper) checkDeferred(routes []*route) grammar.Problems {
	var problems grammar.Problems
	for _, d := range m.deferred {
		if !m.used[d.name] {
			problems = append(problems, d.problem)
		}
	}
	for _, r := range routes {
		switch {
		case problems == nil || r.adopted:
		case r.m.Waits:
			r.unfit = inOrder(problems)
		case r.m.Anew:
			return problems
		}
	}
	return nil
}
