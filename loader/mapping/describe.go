package mapping

import (
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Description is a map in the control file's words.
type Description struct {
	// Filters are the conditions that a row must meet.
	Filters []string
	// Origins says how each column is made.
	Origins  []Origin
	Excluded []string
	// masks are those that some column's values depend on.
	masks []*grammar.Expression
}

// Origin says how a column is made. It is zero for a column of the table under its own name.
type Origin struct {
	// RenamedFrom is the table's name for the column.
	RenamedFrom string `json:"renamed_from,omitempty"`
	// Mask and Computed are expressions, as they were written.
	Mask     string          `json:"mask,omitempty"`
	Computed string          `json:"computed,omitempty"`
	Virtual  grammar.Virtual `json:"virtual,omitempty"`
}

// Describe says how the control file has shaped one of Maps.
func (m *Mapper) Describe(of *change.Map) Description {
	d := m.routeOf(of).description
	d.Origins = slices.Concat(d.Origins, make([]Origin, len(of.Columns)-len(d.Origins)))
	return d
}

// describe adds the next column to the route's description. Origins ends with the last that is not zero, as most tables have none.
func (c *compiler) describe(column int, o *output) {
	d, origin := &c.route.description, Origin{Virtual: o.virtual}
	var inputs []int
	if o.source >= 0 && c.table.Columns[o.source].Name != o.Name {
		origin.RenamedFrom = c.table.Columns[o.source].Name
	}
	if o.result != nil {
		origin.Computed, inputs = o.result.written.Written, o.result.Inputs
	} else if mask := c.maker(o); mask != nil {
		origin.Mask, inputs = mask.written.Written, []int{o.source}
	}
	for i, mask := range c.masks {
		if mask != nil && slices.Contains(inputs, i) {
			d.masks = append(d.masks, mask.written)
		}
	}
	if origin != (Origin{}) {
		d.Origins = append(append(d.Origins, make([]Origin, column-len(d.Origins))...), origin)
	}
}
