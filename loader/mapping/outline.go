package mapping

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Outline is what a load and the source's set-up must know of a map.
type Outline struct {
	*change.Map
	// Argument is how "redoload resync" is told of just this map.
	Argument string
	// Once says that a second load would double the target's rows.
	Once bool
	// Mixed are the maps whose rows in the target's table cannot be told from this one's.
	Mixed []Outline
	Logs  Logging
}

// Outlines returns the maps of the tables. It needs no target, and passes over the lines that do not fit: a run reports those.
func Outlines(plan *grammar.Plan, tables []*change.Table) []Outline {
	m := &Mapper{plan: plan, pasts: map[string]*past{}, used: map[grammar.Name]bool{}, noted: map[grammar.Note]bool{}}
	routes, _ := m.compileAll(tables)
	schemas := make([]string, len(routes))
	for i, r := range routes {
		schemas[i] = cmp.Or(r.m.Schema, plan.Output.SQL.Schema)
	}
	_ = share(routes, schemas)
	outlines := make([]Outline, len(routes))
	for i, r := range routes {
		outlines[i] = r.outline()
	}
	return outlines
}

func (r *route) outline() Outline {
	o := Outline{Map: r.m, Argument: r.argument, Once: r.loadsOnce() && !r.keyFails, Logs: r.logs}
	if r.isMixed() {
		for _, other := range r.mixed {
			o.Mixed = append(o.Mixed, Outline{Map: other.m, Argument: other.argument})
		}
	}
	return o
}

// Doubled is the refusal to load a map again that is loaded Once.
func (o Outline) Doubled() error {
	return change.Stopf("%s is a Rollup without a key of its own, so a load would double the rows that its target has", o.Label()).
		WithCure("give the map another name and target in its MapTable line; or move the rows out of the target's table, "+
			"and try again while no loader runs. The table's other maps can be loaded alone, as %s/MAP", o.Source.FullName())
}

// Unemptiable is the refusal to empty a map without those that it is Mixed with.
func (o Outline) Unemptiable() error {
	return change.Stopf("%s cannot be emptied: in table %s its rows cannot be told from those of %s", o.Label(), o.Target, o.Mixed[0].Label()).
		WithCure("%s; %s", o.loadTogether(), keepApart)
}

const keepApart = "a constant in each MapKey, such as the virtual column Table_Name, keeps their rows apart"

// loadTogether says how to load a map again, with all that it is Mixed with.
func (o Outline) loadTogether() string {
	names := []string{o.Argument}
	for _, other := range o.Mixed {
		switch {
		case o.Action != change.Replicate: // it is not emptied
		case other.Action != change.Replicate:
			return fmt.Sprintf(`give it a target of its own, and run "redoload resync FILE %s"`, o.Argument)
		default:
			names = append(names, other.Argument)
		}
	}
	return fmt.Sprintf(`run "redoload resync FILE %s"`, strings.Join(names, " "))
}
