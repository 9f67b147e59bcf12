package dictionary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// columnRow is a row of COL$. A NULL precision or scale is -1.
type columnRow struct {
	Obj                      uint32
	Name                     string
	Position                 int `json:"col"`
	Segment                  int `json:"seg-col"`
	Internal                 int `json:"int-col"`
	Type                     int
	Length, Precision, Scale int
	NotNull                  int            `json:"null"`
	Form                     int            `json:"charset-form"`
	Charset                  change.Charset `json:"charset-id"`
	Property                 flags

	inKey, added bool
}

// Bits of COL$.PROPERTY.
const (
	columnDerived      = 3
	columnHidden       = 5
	columnInLOB        = 7
	columnGenerated    = 8
	columnUnused       = 15
	columnVirtual      = 16
	columnInCharacters = 23
	columnEncrypted    = 26
	columnAdded        = 30
	columnGuard        = 39
)

// Values of COL$.TYPE# and CHARSETFORM that need more than a name.
const (
	typeVarchar = 1
	typeNumber  = 2
	typeRaw     = 23
	typeOpaque  = 58
	typeChar    = 96
	typeCLOB    = 112

	formNational = 2
)

// isUsers reports whether a user can name the column. An invisible one is
// hidden too, but was not made by Oracle.
func (c columnRow) isUsers() bool {
	if c.Property.has(columnUnused) || c.Property.has(columnGuard) {
		return false
	}
	return !c.Property.has(columnHidden) ||
		c.Position == 0 && !c.Property.has(columnGenerated) && !strings.HasPrefix(c.Name, "SYS_")
}

// layOut fills in the columns, the stored row and the key. It returns false
// unless the rows fill each place in the stored row once.
func (t *Table) layOut(db *database, rows []columnRow) bool {
	slices.SortFunc(rows, func(a, b columnRow) int { return a.Internal - b.Internal })
	var places []int
	for _, row := range rows {
		if row.Segment != 0 {
			places = append(places, row.Segment)
		}
	}
	slices.Sort(places)
	for i, place := range places {
		if place != i+1 {
			return false
		}
	}
	t.Stored = slices.Repeat([]int{-1}, len(places))
	var key []string
	for _, row := range rows {
		if row.inKey {
			key = append(key, row.Name)
		}
		if row.isUsers() {
			t.addColumn(db, row, rows)
		} else if row.Property.has(columnUnused) && row.Segment != 0 {
			t.markUnused(row.Segment-1, strings.HasPrefix(row.typeName(), "LONG"))
		}
	}
	t.setKey(key)
	t.Constraint, t.Settings = ddl.Key{Columns: key, AnyName: key != nil}, db.settings()
	return len(t.Columns) > 0
}

func (t *Table) addColumn(db *database, row columnRow, rows []columnRow) {
	// The data of an XMLTYPE or a collection is in a hidden column at its position.
	holder := row
	if row.Segment == 0 {
		i := slices.IndexFunc(rows, func(r columnRow) bool { return r.Segment != 0 && r.Position == row.Position && r.Position != 0 })
		if i >= 0 {
			holder = rows[i]
		} else if row.Property.has(columnVirtual) || row.Property.has(columnDerived) {
			t.Virtual = append(t.Virtual, row.Name)
			return
		}
	}
	encrypted := row.Property.has(columnEncrypted) || holder.Property.has(columnEncrypted)
	column := db.column(row.Name, row.columnType(), encrypted, holder.Charset)
	column.NotNull = row.NotNull != 0
	switch {
	case holder.Segment == 0:
		t.obstruct("does not store the column " + row.Name + " in its rows")
	case column.Type == change.XML && holder.Type != typeCLOB:
		t.obstructColumn(len(t.Columns), "does not store the XMLTYPE column "+row.Name+" as text")
	case row.Property.has(columnInLOB) && (row.Type == typeVarchar || row.Type == typeRaw):
		t.obstructColumn(len(t.Columns), storedAsLOB(column))
	case row.added:
		t.obstruct("has the column " + row.Name + ", " + addedWithDefault + " that older rows do not store")
	}
	if holder.Segment != 0 {
		t.Stored[holder.Segment-1] = len(t.Columns)
	}
	t.Columns = append(t.Columns, column)
}

func (c columnRow) columnType() ddl.Type {
	t := ddl.Type{Name: c.typeName()}
	switch c.Type {
	case typeNumber:
		return c.numberType()
	case typeVarchar, typeChar:
		t.Size = c.Length
		if t.InCharacters = c.Property.has(columnInCharacters); t.InCharacters || c.Form == formNational {
			t.Size, t.InCharacters = c.characters(), c.Form != formNational
		}
	case typeRaw:
		t.Size = c.Length
	case 180, 181, 231:
		t.Scale = c.Scale
	case 182, 183:
		t.Size, t.Scale = c.Precision, max(c.Scale, 0)
	}
	return t
}

// numberType takes a precision with the scale -1 for a FLOAT, whose scale is
// NULL. NUMBER(p,-1) looks the same, and its values fit a FLOAT column exactly.
func (c columnRow) numberType() ddl.Type {
	floats := c.Scale == -1 || c.Scale == change.NoScale
	switch {
	case floats && c.Precision > 0:
		return ddl.Type{Name: "FLOAT", Size: c.Precision, Scale: change.NoScale}
	case floats:
		return ddl.Type{Name: "NUMBER", Scale: change.NoScale}
	case c.Precision > 0:
		return ddl.Type{Name: "NUMBER", Size: c.Precision, Scale: c.Scale}
	}
	return ddl.Type{Name: "NUMBER", Size: ddl.MostDigits, Scale: c.Scale}
}

// characters works a length back from bytes. Where Oracle cut the bytes off at
// the type's limit, it returns the most that the column can have been given.
func (c columnRow) characters() int {
	capped := c.Length == 32767 || c.Length == 4000 || c.Type == typeChar && c.Length == 2000
	if capped && c.Charset != change.AL16UTF16 {
		return c.Length
	}
	return c.Length / widestCharacter(c.Charset)
}

func (c columnRow) typeName() string {
	national := ""
	if c.Form == formNational {
		national = "N"
	}
	switch c.Type {
	case typeVarchar:
		return national + "VARCHAR2"
	case typeChar:
		return national + "CHAR"
	case typeCLOB:
		return national + "CLOB"
	case typeOpaque:
		if c.Segment == 0 {
			return "XMLTYPE"
		}
		return "opaque type"
	case 8:
		return "LONG"
	case 12:
		return "DATE"
	case typeRaw:
		return "RAW"
	case 24:
		return "LONG RAW"
	case 69:
		return "ROWID"
	case 100:
		return "BINARY_FLOAT"
	case 101:
		return "BINARY_DOUBLE"
	case 111:
		return "REF"
	case 113:
		return "BLOB"
	case 114:
		return "BFILE"
	case 119:
		return "JSON"
	case 121:
		return "object type"
	case 122:
		return nestedTable
	case 123:
		return "VARRAY"
	case 127:
		return "VECTOR"
	case 180:
		return "TIMESTAMP"
	case 181:
		return "TIMESTAMP WITH TIME ZONE"
	case 182:
		return "INTERVAL YEAR TO MONTH"
	case 183:
		return "INTERVAL DAY TO SECOND"
	case 208:
		return "UROWID"
	case 231:
		return "TIMESTAMP WITH LOCAL TIME ZONE"
	case 252:
		return "BOOLEAN"
	}
	return fmt.Sprintf("type# %d", c.Type)
}
