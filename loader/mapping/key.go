package mapping

import (
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// chooseKey takes the map's own key, else that of a Primary Key line, else the table's.
func (c *compiler) chooseKey() {
	m, keyLine := c.route.m, c.mapper.plan.KeyOf(c.table.Owner, c.table.Name)
	var mapKey *grammar.MapLine
	c.each(grammar.MapKey, func(line *grammar.MapLine) {
		if mapKey == nil {
			mapKey = line
		} else {
			c.mapper.note(line.Map.At, "MapKey has no effect on %s: the line at %s comes first", m.Label(), mapKey.Map.At)
		}
	})
	sources := c.table.Key
	if keyLine != nil {
		sources = c.namedBy(keyLine)
	}
	if m.Action == change.Audit {
		c.addAudit()
	}
	switch byRowID := keyLine != nil && len(keyLine.Columns) == 0 || keyLine == nil && inheritedBy(c.table).ByRowID; {
	case byRowID && keyLine != nil && keyLine.Implied:
		m.ByRowID = true
	case mapKey != nil:
		c.keyBy(mapKey)
		c.noteKeyOrder(sources)
	case m.Action == change.Audit:
		m.Key = []int{c.virtualAt(grammar.VirtualID)}
	default:
		m.ByRowID = byRowID
		c.inherit(sources)
	}
	m.Repeats = m.Action == change.Audit && !slices.Contains(m.Key, c.virtualAt(grammar.VirtualID))
	c.route.needsRowIDs = m.Action != change.Audit &&
		(m.ByRowID || slices.ContainsFunc(m.Key, func(i int) bool { return c.outputs[i].virtual == grammar.VirtualDBKey }))
	c.route.showsRowIDs = len(m.Key) == 0 && !c.route.tables && c.mapper.plan.Output.Messages.Format != grammar.Native
}

// namedBy finds the table's columns that a Primary Key line names.
func (c *compiler) namedBy(line *grammar.Key) (key []int) {
	for _, name := range line.Columns {
		column := c.find(name)
		if c.doubt(line.Tables.Spot()); column >= 0 && !c.table.Columns[column].Type.IsLOB() {
			key = append(key, column)
			continue
		}
		c.route.keyFails = true
		cure := "name its columns, other than LOBs, or ROWID"
		if column < 0 && c.route.live && !c.route.m.Waits {
			cure += fmt.Sprintf(`. If the column comes from a DDL that the loader has not reached, run "redoload resync FILE %s"`, c.table.FullName())
		}
		c.fail(line.Tables.Spot(), "%s has no column %s that can be part of a key; %s", c.table.FullName(), name, cure)
	}
	return key
}

// inherit makes the table's key the map's. Where a column of it is changed, rows may come to share a key.
func (c *compiler) inherit(sources []int) {
	m := c.route.m
	for _, source := range sources {
		i, name := c.outputOf(source), c.table.Columns[source].Name
		if i < 0 {
			c.fail(c.excluding(source), "%s is part of the key of %s, so a copy cannot do without it; name another key with MapKey~%s~COLUMN,..., "+
				"or hide it with Mask~%s~%[1]s~MASK_HASH(%[1]s)", name, c.table.FullName(), m.Name, c.table.FullName())
			continue
		}
		m.Key = append(m.Key, i)
		f := c.maker(&c.outputs[i])
		switch {
		case f == nil:
		case !slices.Contains(f.Inputs, source) || c.outputs[i].OfChange:
			c.fail(f.written.Spot(), "%s is part of the key of %s, and this would not keep its rows apart; use MASK_HASH(%[1]s), "+
				"or name another key with MapKey~%[3]s~COLUMN,...", name, c.table.FullName(), m.Name)
		case isHashOfColumn(f):
			c.outputs[i].NotNull = c.table.Columns[source].NotNull || slices.Contains(c.table.Key, source)
		default:
			c.mapper.warn(f.written.Spot().At, "%s is part of the key of %s, so rows for which this gives the same value become one; "+
				"if none can, say so with a MapKey line for %s", name, c.table.FullName(), m.Name)
		}
	}
}

// excluding returns the place of the first name that leaves a column out.
func (c *compiler) excluding(source int) (at grammar.Spot) {
	c.each(grammar.MapExclude, func(line *grammar.MapLine) {
		for _, name := range line.Columns {
			if at.At.Line == 0 && slices.Contains(c.hidden(name), source) {
				at = name.Spot
			}
		}
	})
	return at
}

// noteKeyRules notes how the key is computed. No load mends the rows that a Rollup has under another.
func (c *compiler) noteKeyRules() {
	r := c.route
	for _, i := range r.m.Key {
		o := &c.outputs[i]
		inputs := []int{o.source}
		if o.result != nil {
			inputs, r.keyRules = o.result.Inputs, append(r.keyRules, fmt.Sprintf("%q %s", o.Name, o.result.Fingerprint()))
		}
		for _, input := range inputs {
			if input >= 0 && c.masks[input] != nil {
				r.keyRules = append(r.keyRules, fmt.Sprintf("%q mask %s", o.Name, c.masks[input].Fingerprint()))
			}
		}
	}
}

// keepsApart reports whether an output is known to differ wherever a column of the table does.
func (c *compiler) keepsApart(o *output, source int) bool {
	own := func(f *formula) bool { return f == nil || isHashOfColumn(f) && slices.Contains(f.Inputs, source) }
	return own(o.result) && own(c.masks[source])
}

func isHashOfColumn(f *formula) bool {
	names, text := f.written.Tree.Columns(), f.written.Tree.String()
	return len(names) == 1 && (text == "MASK_HASH("+names[0]+")" || text == `MASK_HASH("`+names[0]+`")`)
}

func (c *compiler) keyBy(line *grammar.MapLine) {
	m := c.route.m
	m.ByRowID = len(line.Columns) == 0
	varies := m.ByRowID
	for _, name := range line.Columns {
		i, _ := c.outputFor(name)
		if i < 0 {
			var names []string
			for _, o := range c.outputs {
				names = append(names, o.Name)
			}
			c.fail(name.Spot, "%s has no column %s%s", m.Label(), name.Text, didYouMean(name.Text, names, "name columns that the map has, or ROWID"))
			c.route.keyFails, varies = true, true
			continue
		}
		o := &c.outputs[i]
		switch {
		case slices.Contains(m.Key, i):
			c.fail(name.Spot, "the key of %s already has the column %s; name it once", m.Label(), o.Name)
		case o.Type.IsLOB():
			c.fail(name.Spot, "%s is a %s, which cannot be part of a key; name other columns, or ROWID", o.Name, o.Declared)
		case o.OfChange && o.virtual != grammar.VirtualDBKey && m.Action != change.Audit:
			c.fail(name.Spot, "%s differs from change to change, so an update could not find its row by it; "+
				"take it out of the key, or make %s an Audit map", o.Name, m.Name)
		}
		_, constant := c.constant(o)
		m.Key, varies = append(m.Key, i), varies || !constant
	}
	if !varies {
		c.fail(line.Columns[0].Spot, "this key is the same for all rows of %s; add the columns that tell them apart", m.Label())
	}
}

// noteKeyOrder is for Debezium, whose key alone has its fields in the order of the MapKey line.
func (c *compiler) noteKeyOrder(inherited []int) {
	r := c.route
	if c.mapper.plan.Output.Messages.Format == grammar.Debezium &&
		!slices.EqualFunc(r.m.Key, inherited, func(i, source int) bool { return c.outputs[i].source == source }) {
		order := "key"
		for _, i := range r.m.Key {
			order += fmt.Sprintf(" %q", c.outputs[i].Name)
		}
		r.rules = append(r.rules, order)
	}
}
