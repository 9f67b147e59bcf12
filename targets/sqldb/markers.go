package sqldb

import "strings"

// markers hands out the markers of one statement, in the order of its arguments.
type markers struct {
	syntax syntax
	used   int
}

func (m *markers) next() string {
	m.used++
	return m.syntax.marker(m.used)
}

// values returns a typed marker for each column.
func (m *markers) values(columns []*column) []string {
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = m.syntax.typed(m.next(), &c.layoutColumn)
	}
	return values
}

// assign returns the SET list of an update.
func (m *markers) assign(columns []*column) string {
	parts := m.values(columns)
	for i, c := range columns {
		parts[i] = c.quoted + " = " + parts[i]
	}
	return commas(parts)
}

// match returns the condition that each column has its value.
func (m *markers) match(columns []*column) string {
	parts := m.values(columns)
	for i, c := range columns {
		parts[i] = m.syntax.equal(c.quoted, parts[i], &c.layoutColumn)
	}
	return allOf(parts)
}

func quotedNames(columns []*column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.quoted
	}
	return names
}

func commas(parts []string) string { return strings.Join(parts, ", ") }

func allOf(conditions []string) string {
	if len(conditions) == 0 {
		return "1 = 1"
	}
	return strings.Join(conditions, " AND ")
}

// pick returns the items at the given indexes.
func pick(items []string, indexes []int) []string {
	picked := make([]string, len(indexes))
	for n, i := range indexes {
		picked[n] = items[i]
	}
	return picked
}
