package mapping

import "github.com/redoload/redoload/loader/change"

// inheritedBy returns the zero value for a table that comes straight from the database.
func inheritedBy(table *change.Table) change.Inherited {
	if table.Inherited == nil {
		return change.Inherited{}
	}
	return *table.Inherited
}

// inheritScope keeps a constant that an earlier loader has put into the key, so that a truncate spares other sources' rows.
func (c *compiler) inheritScope() {
	m := c.route.m
	for _, constant := range inheritedBy(c.table).Scope {
		for _, i := range m.Key {
			if m.Origin(i) == constant.Column {
				m.Scope = append(m.Scope, change.Constant{Column: i, Value: constant.Value})
			}
		}
	}
}
