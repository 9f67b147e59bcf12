// Package model is a database that knows the right answer. A seeded Workload, or
// any other user of a Database, yields a stream of events that says nothing of
// how they are logged; Committed and Final say what a copy of it must receive.
// The package shares no code with the product, so it cannot share its mistakes.
package model

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Table is one version of a table's definition. Its versions share Object.
type Table struct {
	Owner, Name string
	Object      uint32
	Columns     []Column
	// Key lists the primary key as indexes into Columns. It is empty without one.
	Key []int
	// Unselected marks a table that the control file leaves out.
	Unselected bool
	// BasicFile says that its LOBs are not stored as SecureFiles.
	BasicFile bool
	// IndexOrganized says that its rows lie in the index of its key. An update of the key is then a delete and an insert.
	IndexOrganized bool
}

// Column is a column's definition.
type Column struct {
	Name    string
	Type    Type
	NotNull bool
	// Default is what the rows that are already there get when the column is added.
	Default Value
}

// FullName returns OWNER.TABLE.
func (t *Table) FullName() string { return t.Owner + "." + t.Name }

// KeyOf returns the key columns of a row of the table.
func (t *Table) KeyOf(row []Value) []Value {
	key := make([]Value, len(t.Key))
	for i, column := range t.Key {
		key[i] = row[column]
	}
	return key
}

// CreateSQL returns the CREATE TABLE statement, ending in a semicolon and a new line.
func (t *Table) CreateSQL() string {
	var lines, key []string
	for _, column := range t.Columns {
		line := column.Name + " " + column.Type.Declared
		if column.NotNull {
			line += " NOT NULL"
		}
		lines = append(lines, line)
	}
	for _, column := range t.Key {
		key = append(key, t.Columns[column].Name)
	}
	if len(key) > 0 {
		lines = append(lines, "PRIMARY KEY ("+strings.Join(key, ", ")+")")
	}
	organization := ""
	if t.IndexOrganized {
		organization = " ORGANIZATION INDEX"
	}
	return fmt.Sprintf("CREATE TABLE %s (\n  %s\n)%s;\n", t.FullName(), strings.Join(lines, ",\n  "), organization)
}

// Kind is a way of storing values.
type Kind uint8

// The kinds of column. KindOther is any type for which there is no encoder.
const (
	KindOther Kind = iota
	KindNumber
	KindBinaryFloat
	KindBinaryDouble
	KindBoolean
	KindChar
	KindVarchar
	KindNChar
	KindNVarchar
	KindLong
	KindDate
	KindTimestamp
	KindTimestampZoned
	KindTimestampLocal
	KindIntervalYear
	KindIntervalDay
	KindRaw
	KindLongRaw
	KindRowID
	KindURowID
	KindCLOB
	KindNCLOB
	KindBLOB
	KindXML
)

// Type is a column's declared type.
type Type struct {
	Kind     Kind
	Declared string
	// Sizes are the numbers in the declaration, such as 10 and 2 in NUMBER(10,2).
	Sizes []int
}

// ParseType reads a declaration such as TIMESTAMP(3) WITH TIME ZONE.
func ParseType(declared string) Type {
	t := Type{Declared: strings.ToUpper(declared)}
	for _, digits := range regexp.MustCompile(`-?\b\d{1,9}\b`).FindAllString(t.Declared, -1) {
		size, _ := strconv.Atoi(digits) // nine digits always fit
		t.Sizes = append(t.Sizes, size)
	}
	words := strings.Fields(regexp.MustCompile(`\(.*?\)`).ReplaceAllString(t.Declared, " "))
	t.Kind = map[string]Kind{
		"NUMBER": KindNumber, "FLOAT": KindNumber, "INTEGER": KindNumber, "INT": KindNumber,
		"SMALLINT": KindNumber, "DECIMAL": KindNumber, "NUMERIC": KindNumber,
		"BINARY_FLOAT": KindBinaryFloat, "BINARY_DOUBLE": KindBinaryDouble, "BOOLEAN": KindBoolean,
		"CHAR": KindChar, "VARCHAR2": KindVarchar, "VARCHAR": KindVarchar,
		"NCHAR": KindNChar, "NVARCHAR2": KindNVarchar, "LONG": KindLong,
		"DATE": KindDate, "TIMESTAMP": KindTimestamp,
		"TIMESTAMP WITH TIME ZONE": KindTimestampZoned, "TIMESTAMP WITH LOCAL TIME ZONE": KindTimestampLocal,
		"INTERVAL YEAR TO MONTH": KindIntervalYear, "INTERVAL DAY TO SECOND": KindIntervalDay,
		"RAW": KindRaw, "LONG RAW": KindLongRaw, "ROWID": KindRowID, "UROWID": KindURowID,
		"CLOB": KindCLOB, "NCLOB": KindNCLOB, "BLOB": KindBLOB, "XMLTYPE": KindXML,
	}[strings.Join(words, " ")]
	return t
}

// Size returns the i-th number of the declaration, or fallback if there is none.
func (t Type) Size(i, fallback int) int {
	if i < len(t.Sizes) {
		return t.Sizes[i]
	}
	return fallback
}

// IsLong reports whether the type is LONG or LONG RAW.
func (t Type) IsLong() bool { return t.Kind == KindLong || t.Kind == KindLongRaw }

// IsLOB reports whether the type is CLOB, NCLOB or BLOB.
func (t Type) IsLOB() bool { return t.Kind == KindCLOB || t.Kind == KindNCLOB || t.Kind == KindBLOB }
