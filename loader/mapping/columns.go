package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping/eval"
)

// mostAdded bounds the columns that a map has beyond the number of its table's.
const mostAdded = 4096

// output is one column of a map in the making.
type output struct {
	change.Column
	// source is the column of the table that it stands for, or -1.
	source int
	// result and virtual make its values. With neither, they are the source's, after any mask.
	result  *formula
	virtual grammar.Virtual
	// named is where the control file gives it its name.
	named grammar.Spot
}

// addColumns lists the table's columns that stay, then the computed and virtual ones in the order of their lines.
func (c *compiler) addColumns() {
	excluded := make([]bool, len(c.table.Columns))
	c.each(grammar.MapExclude, func(line *grammar.MapLine) {
		for _, name := range line.Columns {
			for _, i := range c.hidden(name) {
				excluded[i] = true
			}
		}
	})
	masked := c.addMasks()
	c.outputs = slices.Grow(c.outputs, len(masked))
	for i, column := range masked {
		if excluded[i] {
			c.route.description.Excluded = append(c.route.description.Excluded, column.Name)
		} else {
			c.outputs = append(c.outputs, output{Column: column, source: i})
		}
	}
	c.checkCase()
	c.each(grammar.MapColumn, c.rename)
	for _, line := range c.lines {
		if len(c.outputs) >= len(masked)+mostAdded && (line.Kind == grammar.MapResult || line.Kind == grammar.VirtualColumn) {
			c.fail(line.As.Spot, "%s would have more than %d computed and virtual columns; divide them among several maps", c.route.m.Label(), mostAdded)
			break
		}
		switch line.Kind {
		case grammar.MapResult:
			c.addResult(line, masked)
		case grammar.VirtualColumn:
			c.addVirtual(line.Virtual, line.As)
		}
	}
	if len(c.outputs) == 0 && len(masked) > 0 {
		c.fail(c.excluding(0), "%s has no column left; exclude fewer, or leave the table out with Exclude", c.route.m.Label())
	}
}

// hidden returns the columns that a Mask or MapExclude line means.
func (c *compiler) hidden(name grammar.Name) []int {
	columns, dropped := c.all(name)
	if len(columns) > 0 || dropped {
		c.mapper.used[name] = true
	} else {
		c.missed = append(c.missed, name)
	}
	return columns
}

// checkCase refuses to pass on a column that a line would hide but for its case. Another table may well satisfy the line.
func (c *compiler) checkCase() {
	for _, name := range c.missed {
		upper := grammar.Name{Text: strings.ToUpper(name.Text)}
		for _, o := range c.outputs {
			if c.masks[o.source] == nil && upper.Matches(strings.ToUpper(o.Name)) {
				c.mapper.used[name] = true
				c.fail(name.Spot, `%s does not match the column "%s" of %s, as a name keeps its case only in double quotes; `+
					`hide "%[2]s" too, or make this line miss that table`, name.Text, o.Name, c.table.FullName())
			}
		}
	}
}

// addMasks returns the table's columns as they are after their masks.
func (c *compiler) addMasks() []change.Column {
	columns := c.table.Columns
	if len(c.mapper.plan.Mapping.Masks) > 0 {
		columns = slices.Clone(columns)
	}
	c.masks = make([]*formula, len(columns))
	for _, mask := range c.mapper.plan.Mapping.Masks {
		if !mask.Tables.Matches(c.table.Owner, c.table.Name) {
			continue
		}
		for _, i := range c.hidden(mask.Column) {
			if first := c.masks[i]; first != nil {
				c.mapper.note(mask.Column.At, "Mask has no effect on %s of %s: the line at %s comes first",
					columns[i].Name, c.table.FullName(), first.written.Spot().At)
			} else if c.masks[i] = c.formula(eval.Value, mask.Value, c.table.Columns, c.findFor(i, mask.Column)); c.masks[i] != nil {
				columns[i] = replaced(columns[i], c.masks[i])
			}
		}
	}
	return columns
}

// replaced returns a column whose values a formula makes. A bare NULL leaves it its type.
func replaced(column change.Column, f *formula) change.Column {
	next := f.Result
	if f.written.Tree.String() == "NULL" && column.Type != change.Unsupported {
		next = column
	}
	next.Name, next.NotNull, next.OfChange = column.Name, false, f.written.Tree.UsesOld()
	return next
}

func (c *compiler) rename(line *grammar.MapLine) {
	name := line.Columns[0]
	source := c.find(name.Text)
	if _, dropped := c.former[name.Text]; c.doubt(name.Spot) || source >= 0 || dropped {
		c.mapper.used[name] = true
	}
	switch i := c.outputOf(source); {
	case source < 0:
	case i < 0:
		c.mapper.note(name.At, "MapColumn has no effect on %s: MapExclude leaves %s out", c.route.m.Label(), name.Text)
	case c.outputs[i].named != grammar.Spot{}:
		c.mapper.note(name.At, "MapColumn has no effect on %s: the line at %s comes first", c.route.m.Label(), c.outputs[i].named.At)
	default:
		c.outputs[i].Name, c.outputs[i].named = line.As.Text, line.As.Spot
	}
}

func (c *compiler) outputOf(source int) int {
	return slices.IndexFunc(c.outputs, func(o output) bool { return o.source == source && source >= 0 })
}

// outputNamed finds a column by the name that the target knows, in any case if none has that very one.
func (c *compiler) outputNamed(name string) int {
	if i := slices.IndexFunc(c.outputs, func(o output) bool { return o.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(c.outputs, func(o output) bool { return strings.EqualFold(o.Name, name) })
}

// outputFor is outputNamed, and then looks for the name among the table's.
func (c *compiler) outputFor(name grammar.Name) (i int, byOwnName bool) {
	source := c.find(strings.ToUpper(name.Text))
	if c.doubt(name.Spot); c.outputNamed(name.Text) >= 0 {
		return c.outputNamed(name.Text), true
	}
	return c.outputOf(source), false
}

// addResult compiles against the masked columns, so that no result gives a masked value away.
func (c *compiler) addResult(line *grammar.MapLine, masked []change.Column) {
	f := c.formula(eval.Value, line.Expression, masked, c.find)
	i, byOwnName := c.outputFor(line.As)
	if i < 0 || !byOwnName && c.outputs[i].named != (grammar.Spot{}) || c.outputs[i].result != nil || c.outputs[i].virtual != "" {
		i, c.outputs = len(c.outputs), append(c.outputs, output{Column: change.Column{Name: line.As.Text}, source: -1, named: line.As.Spot})
		c.route.added = append(c.route.added, line)
	} else if c.earlier != nil && !c.route.m.Anew && slices.Contains(c.earlier.added, line) {
		c.fail(line.As.Spot, "%s now has a column %s of its own, which this would replace; give the result another name, "+
			"or leave the table's out with MapExclude~%s~%[2]s*", c.table.FullName(), c.table.Columns[c.outputs[i].source].Name, c.route.m.Name)
	}
	if f != nil {
		o := &c.outputs[i]
		o.Column, o.result = replaced(o.Column, f), f
		for _, input := range f.Inputs {
			o.OfChange = o.OfChange || masked[input].OfChange
			if masked[input].OfChange && line.Expression.Tree.UsesOldOf(func(name string) bool { return c.find(name) == input }) {
				c.fail(line.Expression.Spot(), "the mask of %s uses OLD, so that column has no earlier value; take OLD.%[1]s out of this", masked[input].Name)
			}
		}
	}
}

// maker returns the formula that an output's values come from, or nil.
func (c *compiler) maker(o *output) *formula {
	if o.result != nil || o.source < 0 {
		return o.result
	}
	return c.masks[o.source]
}

// finishColumns puts the outputs into the map, and the steps that make them into the route.
func (c *compiler) finishColumns() {
	c.checkColumns()
	r, m := c.route, c.route.m
	own, read := len(c.outputs) == len(c.table.Columns), make([]bool, len(c.table.Columns))
	r.shape.width, r.shape.copies = len(c.outputs), make([]copied, 0, len(c.outputs))
	m.Columns, m.From = slices.Grow(m.Columns, len(c.outputs)), slices.Grow(m.From, len(c.outputs))
	for i := range c.outputs {
		o := &c.outputs[i]
		from, rule := c.addStep(i, o, read)
		if from >= 0 && m.Action != change.Audit {
			o.NotNull = o.NotNull || slices.Contains(c.table.Key, from)
		}
		own = own && from == i && o.Name == c.table.Columns[i].Name
		m.Columns, m.From = append(m.Columns, o.Column), append(m.From, from)
		c.describe(i, o)
		if rule != "" {
			r.rules = append(r.rules, fmt.Sprintf("%q %s", o.Name, rule))
		}
	}
	if own {
		m.Columns, m.From = c.table.Columns, nil
	}
	r.masks.width, r.masks.copies = len(read), make([]copied, 0, len(read))
	for i, mask := range c.masks {
		if mask != nil && read[i] {
			r.masks.add(i, mask, false)
			r.rules = append(r.rules, fmt.Sprintf("mask %q %s", c.table.Columns[i].Name, mask.Fingerprint()))
		} else if mask == nil {
			r.masks.copies = append(r.masks.copies, copied{to: i, from: i})
		}
	}
}

// addStep makes the route fill one column. It marks the table's columns that this reads, and returns
// the one that passes unchanged or -1, and how the column is made, for the fingerprint.
func (c *compiler) addStep(i int, o *output, read []bool) (from int, rule string) {
	r, keyed := c.route, slices.Contains(c.route.m.Key, i)
	if value, constant := c.constant(o); constant {
		if r.shape.constants = append(r.shape.constants, change.Constant{Column: i, Value: value}); keyed && !value.IsNull() {
			r.m.Scope, o.NotNull = append(r.m.Scope, change.Constant{Column: i, Value: value}), true
		}
		if o.virtual != "" {
			return -1, fmt.Sprintf("%s %q", o.virtual, value.Data())
		}
		return -1, c.maker(o).Fingerprint()
	}
	switch {
	case o.virtual != "":
		r.virtuals, o.NotNull = append(r.virtuals, virtual{i, o.virtual}), keyed && !mayBeNull(o.virtual)
		return -1, string(o.virtual)
	case o.result != nil:
		r.shape.add(i, o.result, keyed)
		for _, input := range o.result.Inputs {
			read[input] = true
		}
		return -1, o.result.Fingerprint()
	case o.source < 0: // its formula is a mistake
		return -1, ""
	}
	r.shape.copies, read[o.source] = append(r.shape.copies, copied{to: i, from: o.source}), true
	if from = o.source; c.masks[from] != nil {
		from = -1
	}
	if name := c.table.Columns[o.source].Name; name != o.Name {
		rule = fmt.Sprintf("from %q", name)
	}
	return from, rule
}

// constant returns the value of a column that has only one.
func (c *compiler) constant(o *output) (change.Value, bool) {
	switch f := c.maker(o); {
	case o.virtual == grammar.VirtualLoaderName:
		return change.Bytes([]byte(c.mapper.plan.Name)), true
	case o.virtual == grammar.VirtualSchemaName:
		return change.Bytes([]byte(c.table.Owner)), true
	case o.virtual == grammar.VirtualTableName:
		return change.Bytes([]byte(c.table.Name)), true
	case f != nil && len(f.Inputs) == 0:
		data, err := f.Append(nil, nil, nil)
		if err != nil {
			c.problems = append(c.problems, f.written.Problem(c.table.FullName(), err))
		}
		return change.Bytes(data), true
	}
	return change.Value{}, false
}

func (c *compiler) checkColumns() {
	seen := make(map[string]*output, len(c.outputs))
	for i := range c.outputs {
		o := &c.outputs[i]
		if first := seen[o.Name]; first != nil {
			spot, cure := o.named, "choose another name"
			if spot == (grammar.Spot{}) {
				spot = first.named
			}
			if spot == (grammar.Spot{}) {
				spot, cure = c.origin(), fmt.Sprintf("rename the table's own with MapColumn~%s~%s~NEW_NAME", c.route.m.Name, o.Name)
			}
			c.fail(spot, "%s would have two columns named %s; %s", c.route.m.Label(), o.Name, cure)
		}
		if seen[o.Name] = o; o.Type == change.Unsupported && o.source >= 0 && c.problems == nil {
			c.fail(c.origin(), "the column %s of %s has the type %s, which is not supported by this version; leave it out with MapExclude~%s~%[1]s",
				c.table.Columns[o.source].Name, c.table.FullName(), o.Declared, c.route.m.Name)
		}
	}
}
