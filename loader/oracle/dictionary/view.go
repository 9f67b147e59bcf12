package dictionary

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// View is a table as Oracle's DBA_ views show it.
type View struct {
	Owner, Name, Cluster                     string
	Partitioned, IndexOrganized, RowMovement bool
	// Overflow says that an index-organized table has a second segment.
	Overflow bool
	// Columns are in the order of INTERNAL_COLUMN_ID.
	Columns []ViewColumn
	// Keys are the primary key and the unique constraints that every row obeys, the preferred first.
	Keys []ddl.Key
	// Objects begin with the table's own id.
	Objects, DataObjects []uint32
}

// ViewColumn is a row of DBA_TAB_COLS. A NULL is 0, but change.NoScale in Scale.
type ViewColumn struct {
	Name, Type, TypeOwner                             string
	Position, Segment                                 int
	Bytes, Characters, Precision, Scale               int
	InCharacters, NotNull, Hidden, Virtual, Encrypted bool
}

// isUsers tells an invisible column from those that Oracle makes, by the name: before 12.1 no flag does.
func (c ViewColumn) isUsers() bool {
	return !c.Hidden || c.Position == 0 && !strings.HasPrefix(c.Name, "SYS_") && c.Name != "ORA_ARCHIVE_STATE"
}

// isUnused knows the name that SET UNUSED gives, such as SYS_C00003_25010112:00:00$.
func (c ViewColumn) isUnused() bool {
	unused, _ := regexp.MatchString(`^SYS_C\d+_.*\$$`, c.Name)
	return unused
}

// FromView makes a table of what the views show.
func (s Settings) FromView(v View) *Table {
	t := &Table{Table: change.Table{Owner: v.Owner, Name: v.Name, Objects: v.Objects}, DataObjects: v.DataObjects,
		Partitioned: v.Partitioned, IndexOrganized: v.IndexOrganized, RowMovement: v.RowMovement, Cluster: v.Cluster, Settings: s}
	if v.Overflow {
		t.obstruct(overflows)
	} else if v.IndexOrganized && len(v.Objects) < 2 {
		t.obstruct("is index-organized with an index that the views do not show")
	}
	places := 0
	for _, c := range v.Columns {
		places = max(places, c.Segment)
	}
	t.Stored = slices.Repeat([]int{-1}, places)
	db := s.database()
	for _, c := range v.Columns {
		switch {
		case c.isUsers():
			t.addViewColumn(db, c, v.Columns)
		case c.Segment == 0:
		case c.isUnused():
			t.markUnused(c.Segment-1, strings.HasPrefix(c.Type, "LONG"))
		case c.Position == 0 && c.Type == "RAW":
			// Such a column has a bit for each row that stores an added column.
			t.obstruct("has a column that was " + addedWithDefault + ", which older rows do not store")
		}
	}
	if i := slices.IndexFunc(v.Keys, func(k ddl.Key) bool { return !k.Unique }); i >= 0 {
		if t.Constraint = v.Keys[i]; !t.Constraint.Disabled {
			t.setKey(t.Constraint.Columns)
		}
	}
	t.chooseUnique(slices.DeleteFunc(slices.Clone(v.Keys), func(k ddl.Key) bool { return !k.Unique }))
	return t
}

func (t *Table) addViewColumn(db *database, c ViewColumn, all []ViewColumn) {
	// The data of an XMLTYPE or a collection is in a hidden column at its position.
	holder := c
	if c.Segment == 0 {
		i := slices.IndexFunc(all, func(o ViewColumn) bool { return o.Segment != 0 && o.Position == c.Position && o.Position != 0 })
		if i >= 0 {
			holder = all[i]
		} else if c.Virtual && c.TypeOwner == "" {
			t.Virtual = append(t.Virtual, c.Name)
			return
		}
	}
	column := db.column(c.Name, c.columnType(), c.Encrypted, 0)
	column.NotNull = c.NotNull
	// The rows of a nested table are tied to theirs by a hidden id at the column's position.
	isSetID := func(o ViewColumn) bool {
		return o.Hidden && o.Position == c.Position && o.Type == "RAW" && o.Bytes == 16
	}
	if hasHiddenParts(column) && slices.ContainsFunc(all, isSetID) {
		column.Declared += ", a " + nestedTable
	}
	switch {
	case holder.Segment == 0:
		t.obstruct("does not store the column " + c.Name + " in its rows")
	case column.Type == change.XML && holder.Type != "CLOB":
		t.obstructColumn(len(t.Columns), "does not store the XMLTYPE column "+c.Name+" as text")
	case column.IsExtended():
		t.obstructColumn(len(t.Columns), storedAsLOB(column))
	}
	if holder.Segment != 0 {
		t.Stored[holder.Segment-1] = len(t.Columns)
	}
	t.Columns = append(t.Columns, column)
}

func (c ViewColumn) columnType() ddl.Type {
	t := ddl.Type{Name: c.Type}
	switch {
	case c.Type == "XMLTYPE" && (c.TypeOwner == "SYS" || c.TypeOwner == "PUBLIC"):
	case c.TypeOwner != "":
		t.Name = c.TypeOwner + "." + c.Type
	case c.Type == "NUMBER" && c.Scale != change.NoScale:
		t.Size, t.Scale = cmp.Or(c.Precision, ddl.MostDigits), c.Scale
	case c.Type == "NUMBER", c.Type == "FLOAT":
		t.Size, t.Scale = c.Precision, change.NoScale
	case c.Type == "CHAR", c.Type == "VARCHAR2":
		t.Size, t.InCharacters = cmp.Or(c.Characters, c.Bytes), c.InCharacters
	case c.Type == "NCHAR", c.Type == "NVARCHAR2":
		t.Size = c.Characters
	case c.Type == "RAW":
		t.Size = c.Bytes
	default:
		// DATA_TYPE has the precisions of timestamps and intervals in it.
		if parsed, ok := ddl.ParseType(c.Type); ok {
			return parsed
		}
	}
	return t
}
