package dictionary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// column is the one way from a type to a Column, so that every kind of file
// gives the same. The character set is the database's unless charset names one.
func (db *database) column(name string, t ddl.Type, encrypted bool, charset change.Charset) change.Column {
	column := change.Column{Name: name, Type: storageType(t.Name), Declared: t.String(), Scale: t.Scale}
	switch column.Type {
	case change.Char, change.Varchar, change.Raw:
		column.Length = t.Size
	case change.Number, change.Float, change.IntervalYear, change.IntervalDay:
		column.Precision = t.Size
	case change.TimestampLocal:
		column.Zone = db.timeZone()
	}
	if column.Type.IsText() {
		if column.Charset = charset; charset == 0 {
			column.Charset = db.charsetID(t.Name == "NCHAR" || t.Name == "NVARCHAR2" || t.Name == "NCLOB")
		}
		if _, known := decode.CharsetName(column.Charset); known && column.Type.IsLOB() && widestCharacter(column.Charset) > 1 {
			column.Charset = change.AL16UTF16 // a LOB's characters have a fixed width
		}
	}
	if encrypted {
		column.Type, column.Declared = change.Unsupported, column.Declared+" ENCRYPT"
	}
	return column
}

func storageType(name string) change.Type {
	switch name {
	case "NUMBER":
		return change.Number
	case "FLOAT":
		return change.Float
	case "BINARY_FLOAT":
		return change.BinaryFloat
	case "BINARY_DOUBLE":
		return change.BinaryDouble
	case "BOOLEAN":
		return change.Boolean
	case "CHAR", "NCHAR":
		return change.Char
	case "VARCHAR2", "NVARCHAR2":
		return change.Varchar
	case "LONG":
		return change.Long
	case "DATE":
		return change.Date
	case "TIMESTAMP":
		return change.Timestamp
	case "TIMESTAMP WITH TIME ZONE":
		return change.TimestampZoned
	case "TIMESTAMP WITH LOCAL TIME ZONE":
		return change.TimestampLocal
	case "INTERVAL YEAR TO MONTH":
		return change.IntervalYear
	case "INTERVAL DAY TO SECOND":
		return change.IntervalDay
	case "RAW":
		return change.Raw
	case "LONG RAW":
		return change.LongRaw
	case "ROWID":
		return change.RowIDType
	case "UROWID":
		return change.URowID
	case "CLOB", "NCLOB":
		return change.CLOB
	case "BLOB":
		return change.BLOB
	case "XMLTYPE":
		return change.XML
	}
	return change.Unsupported
}

// widestCharacter returns the bytes that Oracle reserves for a character.
func widestCharacter(id change.Charset) int {
	switch name, _ := decode.CharsetName(id); name {
	case "AL32UTF8", "ZHS32GB18030":
		return 4
	case "UTF8", "JA16EUC", "JA16EUCTILDE":
		return 3
	case "AL16UTF16", "JA16SJIS", "JA16SJISTILDE", "KO16KSC5601", "KO16MSWIN949", "ZHS16GBK", "ZHT16BIG5", "ZHT16MSWIN950":
		return 2
	}
	return 1
}

// nestedTable ends the Declared of a column that is one.
const nestedTable = "nested table"

// isBuiltIn reports whether an Unsupported column has one of Oracle's own types that take one place in a row.
func isBuiltIn(c change.Column) bool {
	name, _, _ := strings.Cut(c.Declared, "(")
	return slices.Contains([]string{"JSON", "VECTOR", "BFILE"}, strings.TrimSpace(name))
}

// hasHiddenParts reports whether Oracle may store a column as several, which its DDL does not list.
func hasHiddenParts(c change.Column) bool {
	plain, encrypted := strings.CutSuffix(c.Declared, " ENCRYPT")
	return c.Type == change.Unsupported && !isBuiltIn(c) && (!encrypted || plain == "XMLTYPE")
}

// BlindsLogMiner reports whether LogMiner shows no change to a table that has the column.
func BlindsLogMiner(c change.Column) bool {
	return c.Type == change.Unsupported && (isBuiltIn(c) || strings.HasSuffix(c.Declared, nestedTable))
}

// The obstacles that both kinds of file can show.
const (
	overflows = "is index-organized with an overflow segment"
	temporary = "is temporary"
)

func storedAsLOB(column change.Column) string {
	return fmt.Sprintf("stores the column %s %s as a LOB", column.Name, column.Declared)
}

func unlistedParts(column change.Column) string {
	return "has the " + column.Declared + " column " + column.Name + ", whose hidden columns CREATE TABLE does not list"
}

func virtualKey(name string) string { return "has the virtual column " + name + " in its primary key" }

// IsHidden reports whether a name in a change is that of a column which Oracle has made, and which no definition lists.
func IsHidden(name string) bool {
	return name == "ORA_ARCHIVE_STATE" || strings.HasPrefix(name, "SYS_") && strings.HasSuffix(name, "$")
}
