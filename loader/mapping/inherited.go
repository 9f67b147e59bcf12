package mapping

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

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

// Arrivals is Landings for the loads that an earlier loader has begun, or begun again, between two checkpoints.
// It also warns of each history that such a load leaves a gap in. It must follow Due.
func (m *Mapper) Arrivals(stored map[string]json.RawMessage, before, now change.Progress) []Landing {
	for _, each := range m.Maps {
		if each.Action == change.Replicate || stored[recordKey(each)] == nil || inheritedBy(each.Source).Rollup {
			continue
		}
		if name := each.Source.FullName(); before.Loads[name] == nil && now.Loads[name] != nil {
			slog.Warn(inheritedGap(each, before.SCN))
		}
	}
	return slices.DeleteFunc(m.Landings(stored), func(l Landing) bool {
		name := l.Map.Source.FullName()
		// The rows that a known copy has are emptied by this very checkpoint.
		return bytes.Equal(before.Loads[name], now.Loads[name]) || l.Map.Action == change.Replicate && stored[recordKey(l.Map)] != nil
	})
}
