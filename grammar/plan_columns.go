package grammar

import (
	"slices"
	"strings"
)

// This file tells a source what the maps make of a column, before any is compiled. It goes by
// names, so a column that a DDL has renamed counts as one that no line names. A nil Mapping has no lines.

// MapsOf returns the names of a table's maps.
func (m *Mapping) MapsOf(owner, table string) (names []string) {
	for i := 0; m != nil && i < len(m.Tables); i++ {
		if line := &m.Tables[i]; line.Tables.Matches(owner, table) {
			names = append(names, strings.ReplaceAll(line.Name, "*", table))
		}
	}
	if names == nil {
		return []string{table}
	}
	return names
}

// Hides reports whether a column is masked, or excluded by every map of its table.
func (m *Mapping) Hides(owner, table, column string) bool {
	return m != nil && (m.masks(owner, table, column) || len(m.Keeping(owner, table, column)) == 0)
}

// HidesAny reports whether a Mask or MapExclude line is for a table, whatever column it names.
func (m *Mapping) HidesAny(owner, table string) bool {
	if m == nil {
		return false
	}
	maps := m.MapsOf(owner, table)
	return slices.ContainsFunc(m.Masks, func(mask Mask) bool { return mask.Tables.Matches(owner, table) }) ||
		slices.ContainsFunc(m.Lines, func(l MapLine) bool { return l.Kind == MapExclude && slices.ContainsFunc(maps, l.IsFor) })
}

// HasSecrets reports whether there is a Mask or MapExclude line.
func (m *Mapping) HasSecrets() bool {
	return m != nil && (len(m.Masks) > 0 || slices.ContainsFunc(m.Lines, func(l MapLine) bool { return l.Kind == MapExclude }))
}

// Reads reports whether a map or an expression needs a column's values. Whether a key does is for the source to say.
func (m *Mapping) Reads(owner, table, column string) bool {
	return !m.Hides(owner, table, column) || m.Computes(owner, table, column)
}

// Keeping returns the maps of a table that do not exclude a column.
func (m *Mapping) Keeping(owner, table, column string) []string {
	return slices.DeleteFunc(m.MapsOf(owner, table), func(name string) bool {
		return m != nil && slices.ContainsFunc(m.Lines, func(l MapLine) bool {
			return l.Kind == MapExclude && l.IsFor(name) && slices.ContainsFunc(l.Columns, func(n Name) bool { return n.Matches(column) })
		})
	})
}

// Computes reports whether an expression reads a column's own values. A MapResult sees only those of its mask.
func (m *Mapping) Computes(owner, table, column string) bool {
	if m == nil {
		return false
	}
	maps, masked := m.MapsOf(owner, table), m.masks(owner, table, column)
	names := func(e *Expression) bool { return e != nil && slices.Contains(e.Tree.Columns(), column) }
	return slices.ContainsFunc(m.Filters, func(f Filter) bool { return f.Tables.Matches(owner, table) && names(f.Condition) }) ||
		slices.ContainsFunc(m.Masks, func(mask Mask) bool { return mask.Tables.Matches(owner, table) && names(mask.Value) }) ||
		slices.ContainsFunc(m.Lines, func(l MapLine) bool {
			return (l.Kind != MapResult || !masked) && slices.ContainsFunc(maps, l.IsFor) && names(l.Expression)
		})
}

func (m *Mapping) masks(owner, table, column string) bool {
	return slices.ContainsFunc(m.Masks, func(mask Mask) bool { return mask.Tables.Matches(owner, table) && mask.Column.Matches(column) })
}
