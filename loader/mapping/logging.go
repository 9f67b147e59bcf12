package mapping

import (
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Logging is the unchanged columns that a map's lines need in the log of an update. The zero value is none.
type Logging struct {
	// Column is one of them, and All says that it is not part of the table's key.
	Column string
	All    bool
	// At is the line that needs it, and Why what that line is.
	At  grammar.Place
	Why string
}

// noteLogging comes last. It leaves out what only the rare change of a primary key would need.
func (c *compiler) noteLogging(line grammar.MapTable) {
	r := c.route
	need := func(columns []int, at grammar.Place, why string) {
		for _, i := range columns {
			// No logging holds a LOB.
			if all := !slices.Contains(c.table.Key, i); !c.table.Columns[i].IsLong() && (r.logs.Column == "" || all && !r.logs.All) {
				r.logs = Logging{Column: c.table.Columns[i].Name, All: all, At: at, Why: why}
			}
		}
	}
	for _, f := range slices.Concat(r.rowFilters, r.changeFilters) {
		need(f.Inputs, f.written.Spot().At, "filter")
	}
	keyAt := line.Tables.At
	if i := slices.IndexFunc(c.lines, func(l *grammar.MapLine) bool { return l.Kind == grammar.MapKey }); i >= 0 {
		keyAt = c.lines[i].Map.At
	}
	for i := range c.outputs {
		o := &c.outputs[i]
		switch f, inputs := c.maker(o), c.inputsOf(o); {
		case r.m.Action == change.Audit:
			need(inputs, line.Tables.At, "Audit map")
		case f != nil && (len(inputs) > 1 || o.OfChange || slices.Contains(r.m.Key, i)):
			need(inputs, f.written.Spot().At, "expression")
		case slices.Contains(r.m.Key, i) && keyAt != line.Tables.At:
			need(inputs, keyAt, "MapKey")
		}
	}
}

// inputsOf returns the table's columns that an output is made from, through any masks.
func (c *compiler) inputsOf(o *output) (inputs []int) {
	direct := []int{o.source}
	if o.result != nil {
		direct = o.result.Inputs
	}
	for _, i := range direct {
		if i >= 0 && c.masks[i] != nil {
			inputs = append(inputs, c.masks[i].Inputs...)
		} else if i >= 0 {
			inputs = append(inputs, i)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(inputs)))
}

// LoggingRemarks names the tables that need all columns logged. It is for a source whose logging cannot be checked.
func (m *Mapper) LoggingRemarks() (remarks []change.Remark) {
	for _, table := range m.tables {
		if i := slices.IndexFunc(m.routes[table], func(r *route) bool { return r.logs.All }); i >= 0 {
			logs := m.routes[table][i].logs
			remarks = append(remarks, change.Remark{Text: fmt.Sprintf(
				"the logs must hold all columns of %s, for the %s at %s", table.FullName(), logs.Why, logs.At)})
		}
	}
	return remarks
}

// MayNeedAll returns the lines that need all columns logged, unless they use only the key. It is for where the tables are not known.
func MayNeedAll(plan *grammar.Plan) (lines []grammar.Place) {
	several := func(e *grammar.Expression) bool { return len(e.Tree.Columns()) > 1 || e.Tree.UsesOld() }
	for _, line := range plan.Mapping.Tables {
		if line.Action == grammar.Audit {
			lines = append(lines, line.Tables.At)
		}
	}
	for _, line := range plan.Mapping.Filters {
		lines = append(lines, line.Tables.At)
	}
	for _, line := range plan.Mapping.Masks {
		if several(line.Value) {
			lines = append(lines, line.Tables.At)
		}
	}
	for _, line := range plan.Mapping.Lines {
		if line.Kind == grammar.MapFilter || line.Kind == grammar.MapKey && len(line.Columns) > 0 || line.Kind == grammar.MapResult && several(line.Expression) {
			lines = append(lines, line.Map.At)
		}
	}
	slices.SortFunc(lines, grammar.Place.Compare)
	return lines
}
