package redo

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

// goneColumn is one that a Dictionary has, though DDL before the start point has dropped or renamed it.
// Unless later DDL brings the name back, that Dictionary is older than the start point, as after a lost position.
// The redo has only the places of columns, so values would go under wrong names.
type goneColumn struct {
	Owner  string `json:"owner"`
	Table  string `json:"table"`
	Column string `json:"column"`
	SCN    uint64 `json:"scn"`
}

// noteGone takes a statement before the start point, which the table's Dictionary should show.
func (ts *tables) noteGone(s *statement, table *change.Table, scn uint64) {
	if !ts.IsGiven(table.Owner, table.Name) {
		return
	}
	// forget takes "" for all columns.
	forget := func(column string) {
		ts.found.Gone = slices.DeleteFunc(ts.found.Gone, func(g goneColumn) bool {
			return g.Owner == table.Owner && g.Table == table.Name && (column == "" || g.Column == column)
		})
	}
	if s.parsed.Kind == ddl.CreateTable || s.endsTable() || s.parsed.Err != nil {
		forget("")
		return
	}
	for _, c := range s.parsed.Changes {
		switch c.Action {
		case ddl.AddColumn:
			forget(c.Column.Name)
		case ddl.RenameColumn:
			forget(c.To)
			fallthrough
		case ddl.DropColumn, ddl.SetUnused:
			if hasColumn(table, c.Name) {
				ts.found.Gone = append(ts.found.Gone, goneColumn{table.Owner, table.Name, c.Name, scn})
			}
		}
	}
}

// checkGone comes before the first commit that is delivered.
func (ts *tables) checkGone() error {
	for _, g := range ts.found.Gone {
		if v := ts.Named(g.Owner, g.Table, 0); v != nil && ts.IsGiven(g.Owner, g.Table) && hasColumn(v.Table, g.Column) {
			return change.Stopf("the Dictionary is older than the start point: %s has the column %s there, which DDL has dropped or renamed at SCN %d",
				dictionary.Spell(g.Owner, g.Table), g.Column, g.SCN).
				WithCure(`make the Dictionary describe all tables as they are at the start point, and run "redoload position FILE --accept"`)
		}
	}
	ts.found.Gone = nil
	return nil
}

func hasColumn(table *change.Table, name string) bool {
	return slices.ContainsFunc(table.Columns, func(c change.Column) bool { return c.Name == name })
}
