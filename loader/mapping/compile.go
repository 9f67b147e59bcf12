package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping/eval"
)

// compiler makes one map of one version of a table.
type compiler struct {
	*finder
	mapper *Mapper
	// earlier is the route of the table's last version, or nil.
	route, earlier *route
	given          grammar.MapTable
	// lines are those that name the map.
	lines   []*grammar.MapLine
	outputs []output
	// masks has the mask of each of the table's columns, or nil.
	masks []*formula
	// missed are the names of Mask and MapExclude lines that no column has.
	missed   []grammar.Name
	problems grammar.Problems
}

// formula is an expression as it was written, and compiled.
type formula struct {
	*eval.Program
	written *grammar.Expression
}

// mapTablesOf returns the lines that give a table its maps, or one that stands for its own name.
func mapTablesOf(plan *grammar.Plan, owner, name string) (lines []grammar.MapTable) {
	for _, line := range plan.Mapping.Tables {
		if line.Tables.Matches(owner, name) {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return []grammar.MapTable{{Name: "*", Target: "*"}}
	}
	return lines
}

// compileTable makes the routes of a table. earlier is its last version, or nil for one that is new to the run.
func (m *Mapper) compileTable(table, earlier *change.Table) (routes []*route, problems grammar.Problems) {
	names := m.finderFor(table, earlier)
	lines := mapTablesOf(m.plan, table.Owner, table.Name)
	for i, line := range lines {
		c := &compiler{finder: names, mapper: m, route: m.newRoute(table, line), given: line}
		made := c.route.m
		if earlier != nil {
			c.earlier = m.routes[earlier][i]
		}
		made.Anew = earlier == nil && m.tables != nil || earlier != nil && c.earlier.m.Waits
		if slices.ContainsFunc(routes, func(r *route) bool { return strings.EqualFold(r.m.Name, made.Name) }) {
			c.fail(line.Tables.Spot(), "%s already has a map named %s; give this one another name", table.FullName(), made.Name)
		}
		if c.route.argument = table.FullName(); len(lines) > 1 || made.Action == change.Audit {
			c.route.argument = made.Path()
		}
		c.compile()
		c.noteLogging(line)
		if routes = append(routes, c.route); made.Waits && c.problems != nil {
			// The lines may be written for a version that is still to come.
			c.route.unfit, names.asked = inOrder(c.problems), names.former
		} else {
			problems = append(problems, c.problems...)
		}
	}
	if problems == nil {
		m.suspect(names, routes)
		m.remember(names, routes)
	}
	return routes, problems
}

// origin returns the MapTable line that gives the map, or else the Table line that selects its table.
func (c *compiler) origin() grammar.Spot {
	for _, p := range slices.Concat([]grammar.Pattern{c.given.Tables}, c.mapper.plan.Selection.Tables) {
		if p.At.Line > 0 && p.Matches(c.table.Owner, c.table.Name) {
			return p.Spot()
		}
	}
	return grammar.Spot{At: grammar.Place{File: c.mapper.plan.File}}
}

func (m *Mapper) newRoute(table *change.Table, line grammar.MapTable) *route {
	named := func(text string) string { return strings.ReplaceAll(text, "*", table.Name) }
	output := m.plan.Output
	if line.Action == grammar.Replicate && inheritedBy(table).Rollup {
		line.Action = grammar.Rollup
	}
	made := &change.Map{
		Name: named(line.Name), Source: table, Schema: named(line.Schema), Target: output.SQL.Case.Spell(named(line.Target)),
		Action: [...]change.Action{grammar.Replicate: change.Replicate, grammar.Rollup: change.Rollup, grammar.Audit: change.Audit}[line.Action],
		Named:  !strings.Contains(line.Schema+line.Target, "*"),
	}
	made.Waits, made.Filling = m.phase(made)
	made.Unloaded = m.fills(made) != nil && m.fills(made).Through == nil
	r := &route{
		m: made, live: m.plan.Input.Live(), inherits: m.plan.Input.Kind.Staged(),
		tables: output.Kind == grammar.OutputSQL || output.Messages.Format == grammar.SQLText, onTruncate: m.plan.Mapping.OnTruncate,
	}
	if made.Schema != "" || made.Target != output.SQL.Case.Spell(table.Name) {
		r.rules = append(r.rules, fmt.Sprintf("to %q %q", made.Schema, made.Target))
	}
	if made.Action != change.Replicate {
		r.rules = append(r.rules, line.Action.String())
	}
	if made.Schema != "" && !r.tables {
		made.Schema, made.Target = "", made.Schema+"."+made.Target
	}
	return r
}

func (c *compiler) compile() {
	lines := c.mapper.plan.Mapping.Lines
	for i := range lines {
		if lines[i].IsFor(c.route.m.Name) {
			c.lines = append(c.lines, &lines[i])
		}
	}
	c.addFilters()
	c.addColumns()
	c.chooseKey()
	c.finishColumns()
	c.inheritScope()
	c.noteKeyRules()
}

// each visits the map's lines of one kind.
func (c *compiler) each(kind grammar.MapLineKind, visit func(*grammar.MapLine)) {
	for _, line := range c.lines {
		if line.Kind == kind {
			visit(line)
		}
	}
}

// addFilters compiles them against the table's own values, masked or not.
func (c *compiler) addFilters() {
	r := c.route
	add := func(e *grammar.Expression) {
		f := c.formula(eval.Condition, e, c.table.Columns, c.find)
		if f == nil {
			return
		}
		r.description.Filters, r.conditions = append(r.description.Filters, e.Written), append(r.conditions, f.Fingerprint())
		if !e.Tree.UsesOld() {
			r.rowFilters = append(r.rowFilters, f)
			return
		}
		if r.changeFilters = append(r.changeFilters, f); r.m.Action != change.Audit {
			c.mapper.note(e.Spot().At, "a condition with OLD picks changes and not rows, so the target is no copy of the table; Audit suits that")
		}
	}
	for _, filter := range c.mapper.plan.Mapping.Filters {
		if filter.Tables.Matches(c.table.Owner, c.table.Name) {
			add(filter.Condition)
		}
	}
	c.each(grammar.MapFilter, func(line *grammar.MapLine) { add(line.Expression) })
}

// formula returns nil after a mistake.
func (c *compiler) formula(
	compile func(*expression.Node, eval.Scope) (*eval.Program, error), e *grammar.Expression,
	columns []change.Column, find func(string) int,
) *formula {
	program, err := compile(e.Tree, eval.Scope{Columns: columns, Find: find, MaskKey: []byte(c.mapper.plan.Mapping.MaskKey)})
	if c.doubt(e.Spot()) {
		return nil
	}
	if err != nil {
		c.problems = append(c.problems, e.Problem(c.table.FullName(), err))
		return nil
	}
	if e.Tree.ComparesWithNull() {
		c.mapper.warn(e.Spot().At, "a comparison with NULL never holds, and '' or an empty ${...} is NULL; write IS NULL or IS NOT NULL")
	}
	return &formula{program, e}
}

// doubt refuses a name that was just looked for, if two columns have had it.
func (c *compiler) doubt(spot grammar.Spot) bool {
	name := c.doubted
	if c.doubted = ""; name != "" {
		c.fail(spot, "the column %s of %s has become %s, and another now has its name; write %[3]s here, and run again before any other edit",
			name, c.table.FullName(), c.former[name][0])
	}
	return name != ""
}

func (c *compiler) fail(spot grammar.Spot, format string, args ...any) {
	c.problems = append(c.problems, spot.Problem(fmt.Sprintf(format, args...)))
}

// didYouMean returns the end of a message on a name that is none of these.
func didYouMean(name string, names []string, otherwise string) string {
	if guess := expression.Nearest(name, names); guess != "" {
		return "; did you mean " + guess + "?"
	}
	return "; " + otherwise
}
