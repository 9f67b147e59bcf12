// Package change holds what every part of the loader shares: tables, values,
// rows, the position, the Source and Target contracts and the kinds of error.
// It imports no other package of this project.
package change

import (
	"strings"
	"time"
)

// MostColumns bounds each list of columns in a text that is parsed. A table of Oracle's has up to 4,096.
const MostColumns = 32_768

// Table is one version of a source table. It is never modified once a Row
// points to it, so its address can key whatever is compiled from it.
type Table struct {
	// Database is the pluggable database, or the database where there is none.
	Database string
	Owner    string
	Name     string
	// Columns are the stored columns that a user can see or name, in table order.
	Columns []Column
	// Key lists the primary key as indexes into Columns. It is empty without one.
	Key []int
	// Objects are the ids by which the redo knows the table and its partitions.
	// A source that finds tables by name leaves them out.
	Objects []uint32
	// Inherited is nil unless the table is an earlier loader's map that asks something of its own maps.
	Inherited *Inherited
}

// FullName returns OWNER.TABLE.
func (t *Table) FullName() string {
	if t.Owner == "" {
		return t.Name
	}
	return t.Owner + "." + t.Name
}

// AddLogging returns the statement that makes the log hold the table's PRIMARY KEY or ALL columns.
func (t *Table) AddLogging(columns string) string {
	name := `"` + t.Name + `"`
	if t.Owner != "" {
		name = `"` + t.Owner + `".` + name
	}
	return "ALTER TABLE " + name + " ADD SUPPLEMENTAL LOG DATA (" + columns + ") COLUMNS"
}

// Column describes how to read one column's bytes.
type Column struct {
	Name string
	Type Type
	// Declared is the type as Oracle prints it, such as NUMBER(10,2).
	Declared string
	// Length is the declared size of a text or RAW column.
	Length int
	// Precision is a NUMBER's digits, a FLOAT's bits or an interval's leading
	// digits. It is 0 where none was declared.
	Precision int
	// Scale is a NUMBER's scale or the digits in a fraction of a second.
	// It is NoScale for a NUMBER that floats.
	Scale   int
	NotNull bool
	// Charset is the character set of a text column.
	Charset Charset
	// Recoded says that the database has another, so that a value may take more bytes here than Length allows there.
	Recoded bool
	// Zone is the database time zone, in which TimestampLocal is stored. Nil is UTC.
	Zone *time.Location
	// OfChange marks a map's column that tells of the change and not of the row, such as its SCN.
	// A Before image does not have what the copy holds there, so no row is found by it.
	OfChange bool
}

// IsExtended reports whether text or RAW may be longer than a row holds in place, so that Oracle keeps it as a LOB.
func (c *Column) IsExtended() bool {
	if c.Type == Raw || c.Type == Varchar && c.Charset == AL16UTF16 {
		return c.Length > 2000
	}
	return c.Type == Varchar && c.Length > 4000
}

// HasLocator reports whether the column is a LOB, be it an encrypted one, whose Type is Unsupported.
func (c *Column) HasLocator() bool {
	return c.Type.IsLOB() || c.Type == Unsupported && (strings.HasSuffix(c.Declared, "LOB ENCRYPT") || c.Declared == "XMLTYPE ENCRYPT")
}

// IsLong reports whether supplemental logging leaves the column out, so that only a change that sets it holds it.
func (c *Column) IsLong() bool {
	return c.Type.IsLOB() || c.Type == Long || c.Type == LongRaw || c.IsExtended()
}

// NoScale is the Scale of a NUMBER that was declared without one, and of FLOAT.
const NoScale = -127

// Charset is Oracle's id of a character set.
type Charset uint16

// The default database and national character sets.
const (
	AL32UTF8  Charset = 873
	AL16UTF16 Charset = 2000
)

// Type is a column's storage type. National types differ only in their Charset.
type Type uint8

// The column types. An Unsupported column is refused at start, unless nothing reads it.
const (
	Unsupported Type = iota
	Number
	Float
	BinaryFloat
	BinaryDouble
	Boolean
	Char
	Varchar
	Long
	Date
	Timestamp
	TimestampZoned
	TimestampLocal
	IntervalYear
	IntervalDay
	Raw
	LongRaw
	RowIDType
	URowID
	CLOB
	BLOB
	XML
)

// TypeNames returns, by Type, the names that dictionaries and queues store. The numbers are free to change; the names are not.
func TypeNames() []string {
	return []string{
		Unsupported: "unsupported", Number: "number", Float: "float",
		BinaryFloat: "binary_float", BinaryDouble: "binary_double", Boolean: "boolean",
		Char: "char", Varchar: "varchar", Long: "long", Date: "date",
		Timestamp: "timestamp", TimestampZoned: "timestamp_zoned", TimestampLocal: "timestamp_local",
		IntervalYear: "interval_year", IntervalDay: "interval_day", Raw: "raw",
		LongRaw: "long_raw", RowIDType: "rowid", URowID: "urowid",
		CLOB: "clob", BLOB: "blob", XML: "xml",
	}
}

// IsText reports whether values are characters in the column's Charset.
func (t Type) IsText() bool {
	return t == Char || t == Varchar || t == Long || t == CLOB || t == XML
}

// IsBinary reports whether values are plain bytes.
func (t Type) IsBinary() bool { return t == Raw || t == LongRaw || t == BLOB }

// IsLOB reports whether Oracle stores values behind a locator.
func (t Type) IsLOB() bool { return t == CLOB || t == BLOB || t == XML }

// Renamed returns the place of the column that one DDL has renamed between two
// versions, or -1. A statement cannot both drop and add, so that is another name in the same place.
func Renamed(before, after []Column) int {
	if len(before) != len(after) {
		return -1
	}
	place := -1
	for i := range after {
		if before[i].Name != after[i].Name {
			if place >= 0 {
				return -1
			}
			place = i
		}
	}
	return place
}
