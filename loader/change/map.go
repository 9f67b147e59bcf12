package change

import "strings"

// Map is one version of a table as the target sees it. Like a Table, it is
// never modified once a Row points to it.
type Map struct {
	// Name is unique among the maps of one table. Those of several tables may have the same.
	Name   string
	Source *Table
	// Target is the name of the target table, and a topic's Target_Name. Schema is set
	// only for SQL, where the control file gives the table one.
	Schema, Target string
	Action         Action
	Columns        []Column
	// From has, for each column, the one of Source whose values it has unchanged, or -1.
	// It is nil where the columns are the table's own.
	From []int
	// Key lists indexes into Columns. Without any, the ROWID identifies a row.
	Key []int
	// ByRowID asks an SQL target to keep the ROWID in a column, and find rows by it.
	ByRowID bool
	// Scope is the part of the key that is constant. Rows of the target that differ
	// there are another source's, and no truncate may touch them.
	Scope []Constant
	// Named says that a MapTable line spells out the target, which others may then share.
	Named bool
	// Shared says that another map of this loader has the same target.
	Shared bool
	// Repeats says that an Audit map's key lacks the change's id, so that several rows may have the same.
	Repeats bool
	// Natural is the table's primary key, as far as an Audit map keeps its values apart. It names a loaded row that has no ROWID.
	Natural []int
	// Waits says that the table is going to be emptied and loaded, under a later map. Nothing
	// need fit this one: it may be of a version that the stream has yet to leave behind.
	Waits bool
	// Filling says that a Rollup is being loaded. An update may then find no row: it makes one if it can, or else leaves that to the load.
	Filling bool
	// Unloaded says that its load had yet to begin when the map was made.
	Unloaded bool
	// Anew says that the first row may be one that empties the table.
	Anew bool
	// Outgoing says that an earlier run has met a DDL that ends this version, so the table may already have its next shape.
	Outgoing bool
}

// Action says which rows a target gets under a map.
type Action uint8

const (
	// Replicate has every change.
	Replicate Action = iota
	// Rollup has no deletes and no truncates, so a row may arrive at a key that a deleted one still has. It replaces that.
	Rollup
	// Audit has only new rows, and DDL.
	Audit
)

// Constant is a column that has one value in all rows of a map.
type Constant struct {
	Column int
	Value  Value
}

// Origin returns the column of Source whose values a column has unchanged, or -1.
func (m *Map) Origin(column int) int {
	switch {
	case m.From == nil && column < len(m.Source.Columns):
		return column
	case column < len(m.From):
		return m.From[column]
	}
	return -1
}

// Label names the map for people: by its table, and by its own name too where that is another.
func (m *Map) Label() string {
	if m.Name == m.Source.Name {
		return m.Source.FullName()
	}
	return m.Source.FullName() + " (" + m.Name + ")"
}

// Is reports whether two maps are versions of the same one.
func (m *Map) Is(other *Map) bool {
	return m.Name == other.Name && m.Source.Name == other.Source.Name && m.Source.Owner == other.Source.Owner
}

// IsPlain reports whether the map is its table under its own name, with its own columns.
// No other plain map has that Name in the same destination.
func (m *Map) IsPlain() bool {
	return m.From == nil && !m.Named && m.Name == m.Source.Name && strings.EqualFold(m.Target, m.Name)
}

// Path is OWNER.TABLE/MAP, which no other map of a loader has. It is stored.
func (m *Map) Path() string { return m.Source.FullName() + "/" + m.Name }

// Apart reports whether a constant in their keys tells the rows of two maps apart.
func (m *Map) Apart(other *Map) bool {
	for _, ours := range m.Scope {
		for _, theirs := range other.Scope {
			if m.Columns[ours.Column].Name == other.Columns[theirs.Column].Name && !ours.Value.Equal(theirs.Value) {
				return true
			}
		}
	}
	return false
}
