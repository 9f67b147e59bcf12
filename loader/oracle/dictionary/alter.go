package dictionary

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// slot is a place in the stored row. A hidden or unused column has no name.
type slot struct {
	column       string
	unused, long bool
}

// alteration is a table part way through a statement.
type alteration struct {
	// stated has types only where the statement gives them. The others are in before, under the present names.
	stated ddl.Table
	before map[string]change.Column
	// row is nil where the stored order is not known.
	row []slot
}

func (t *Table) markUnused(place int, long bool) {
	t.Unused, t.UnusedLong = append(t.Unused, place), t.UnusedLong || long
}

// Alter returns the table after the clauses of one ALTER TABLE, with the settings
// for the columns that they define. It fails if they do not fit the table, or
// give the rows values that the log does not show.
func (t *Table) Alter(changes []ddl.Change, settings Settings) (*Table, error) {
	a := t.alteration()
	for _, c := range changes {
		if err := a.stated.Follow(c); err != nil {
			return nil, err
		}
		if column := c.Column; c.Action == ddl.AddColumn && !column.Virtual && (column.Default || column.Identity) {
			return nil, fmt.Errorf("%s gives the existing rows a value", c.Clause)
		}
		a.follow(c)
	}
	after := *t
	after.Columns, after.Key, after.Virtual, after.Settings = nil, nil, nil, settings
	after.Constraint, after.Partitioned, after.RowMovement = a.stated.Key, a.stated.Partitioned, a.stated.RowMovement
	if len(t.ofColumns) > 0 {
		after.Obstacle, after.ofColumns = t.further, nil
	}
	db := settings.database()
	for _, stated := range a.stated.Columns {
		if stated.Virtual {
			after.Virtual = append(after.Virtual, stated.Name)
			continue
		}
		column, err := a.column(db, stated)
		if err != nil {
			return nil, err
		}
		old, existed := a.before[stated.Name]
		own := slices.IndexFunc(t.ofColumns, func(r Refusal) bool { return existed && t.Columns[r.Column].Name == old.Name })
		switch {
		case !existed && hasHiddenParts(column):
			a.row = nil
		case !existed && column.Type == change.XML:
			after.obstruct(unlistedParts(column))
		case own >= 0:
			after.obstructColumn(len(after.Columns), t.ofColumns[own].Has)
		case !existed && column.IsExtended():
			after.obstructColumn(len(after.Columns), storedAsLOB(column))
		}
		after.Columns = append(after.Columns, column)
	}
	if !after.Constraint.Disabled {
		after.setKey(after.Constraint.Columns)
	}
	after.store(a.row)
	return &after, nil
}

func (t *Table) alteration() *alteration {
	a := &alteration{
		stated: ddl.Table{Key: t.Constraint, Partitioned: t.Partitioned, RowMovement: t.RowMovement},
		before: map[string]change.Column{},
	}
	if t.Constraint.Columns == nil {
		for _, i := range t.Key {
			a.stated.Key.Columns, a.stated.Key.AnyName = append(a.stated.Key.Columns, t.Columns[i].Name), true
		}
	}
	for i, column := range t.Columns {
		// A primary key's columns may be NOT NULL only for as long as it lasts.
		notNull := column.NotNull && (t.Constraint.Unique || !slices.Contains(t.Key, i))
		a.stated.Columns, a.before[column.Name] = append(a.stated.Columns, ddl.Column{Name: column.Name, NotNull: notNull}), column
	}
	for _, name := range t.Virtual {
		a.stated.Columns = append(a.stated.Columns, ddl.Column{Name: name, Virtual: true})
	}
	for place, i := range t.Stored {
		s := slot{unused: slices.Contains(t.Unused, place), long: t.UnusedLong && place == len(t.Stored)-1}
		if i >= 0 {
			s.column, s.long = t.Columns[i].Name, isLong(t.Columns[i])
		}
		a.row = append(a.row, s)
	}
	return a
}

// follow moves the places as Oracle does: an unused column keeps its place until
// any stored column is dropped, and a new one goes last, but before a LONG.
func (a *alteration) follow(c ddl.Change) {
	place := slices.IndexFunc(a.row, func(s slot) bool { return s.column == c.Name && c.Name != "" })
	switch {
	case c.Action == ddl.AddColumn && !c.Column.Virtual:
		delete(a.before, c.Name)
		if end := len(a.row); end > 0 {
			if a.row[end-1].long {
				end--
			}
			a.row = slices.Insert(a.row, end, slot{column: c.Name, long: isLong(change.Column{Type: storageType(c.Column.Type.Name)})})
		}
	case c.Action == ddl.RenameColumn:
		if a.before[c.To] = a.before[c.Name]; place >= 0 {
			a.row[place].column = c.To
		}
	case c.Action == ddl.SetUnused && place >= 0:
		a.row[place].column, a.row[place].unused = "", true
	case c.Action == ddl.DropColumn && place < 0 && slices.ContainsFunc(a.row, func(s slot) bool { return s.unused }):
		// Whether dropping a virtual column frees the unused ones is not known.
		a.row = nil
	case c.Action == ddl.DropColumn, c.Action == ddl.DropUnused:
		a.row = slices.DeleteFunc(a.row, func(s slot) bool { return s.unused || s.column == c.Name && c.Name != "" })
	}
}

func (a *alteration) column(db *database, stated ddl.Column) (change.Column, error) {
	column := db.stated(stated)
	old, existed := a.before[stated.Name]
	switch {
	case !existed:
	case stated.Type.Name == "":
		old.Name, old.NotNull = column.Name, column.NotNull
		if column = old; stated.Encrypted {
			column.Type, column.Declared = change.Unsupported, column.Declared+" ENCRYPT"
		}
	case rewrites(old, column):
		return column, fmt.Errorf("MODIFY %s from %s to %s rewrites its values", column.Name, cmp.Or(old.Declared, "its type"), column.Declared)
	}
	return column, nil
}

// rewrites knows the changes of type that Oracle allows on a column with values, and that alter them or their place.
func rewrites(from, to change.Column) bool {
	switch {
	case to.Type == change.Unsupported:
		return false
	case to.Type == change.Char:
		return from.Declared != to.Declared
	case from.Type == to.Type:
		return false
	}
	return isLong(from) || isLong(to) || to.Type == change.TimestampLocal || from.Type == change.TimestampLocal ||
		to.Type == change.Date && from.Type == change.Timestamp
}

func (t *Table) store(row []slot) {
	t.Stored, t.Unused, t.UnusedLong = nil, nil, false
	for place, s := range row {
		t.Stored = append(t.Stored, slices.IndexFunc(t.Columns, func(c change.Column) bool { return c.Name == s.column }))
		if s.unused {
			t.markUnused(place, s.long)
		}
	}
	if row == nil {
		t.obstruct("has columns whose stored order is not known")
	}
}
