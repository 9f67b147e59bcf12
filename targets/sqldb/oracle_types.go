package sqldb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

const (
	oracleZoned = "TIMESTAMP WITH TIME ZONE"
	oracleLocal = "TIMESTAMP WITH LOCAL TIME ZONE"
	oracleYears = "INTERVAL YEAR TO MONTH"
	oracleDays  = "INTERVAL DAY TO SECOND"
)

// oracleKind returns a type without its sizes and its collation.
func oracleKind(declared string) (kind string) {
	declared, _, _ = strings.Cut(declared, " COLLATE ")
	for declared != "" {
		words, rest, _ := strings.Cut(declared, "(")
		_, declared, _ = strings.Cut(rest, ")")
		kind += words
	}
	return kind
}

func (o *oracle) columnType(m *change.Map, column int) string {
	c, facts := &m.Columns[column], o.facts.Load()
	isMoment := isTime(c.Type) && c.Type != change.IntervalYear && c.Type != change.IntervalDay
	// A time with a zone cannot be in a primary key.
	if isMoment && o.textTimes || c.Type == change.TimestampZoned && slices.Contains(m.Key, column) {
		return "VARCHAR2(40 BYTE)"
	}
	switch c.Type {
	case change.Number:
		switch {
		case c.Scale == change.NoScale:
			return "NUMBER"
		case c.Precision == 0:
			return fmt.Sprintf("NUMBER(*,%d)", c.Scale)
		}
		return fmt.Sprintf("NUMBER(%d,%d)", c.Precision, c.Scale)
	case change.Float:
		return fmt.Sprintf("FLOAT(%d)", cmp.Or(c.Precision, 126))
	case change.BinaryFloat:
		return "BINARY_FLOAT"
	case change.BinaryDouble:
		return "BINARY_DOUBLE"
	case change.Boolean:
		if facts.release >= 2300 {
			return "BOOLEAN"
		}
		return "NUMBER(1,0)"
	case change.Date:
		return "DATE"
	case change.Timestamp:
		return fmt.Sprintf("TIMESTAMP(%d)", c.Scale)
	case change.TimestampZoned:
		return fmt.Sprintf("TIMESTAMP(%d) WITH TIME ZONE", c.Scale)
	case change.TimestampLocal:
		return fmt.Sprintf("TIMESTAMP(%d) WITH LOCAL TIME ZONE", c.Scale)
	case change.IntervalYear:
		return fmt.Sprintf("INTERVAL YEAR(%d) TO MONTH", c.Precision)
	case change.IntervalDay:
		return fmt.Sprintf("INTERVAL DAY(%d) TO SECOND(%d)", c.Precision, c.Scale)
	case change.RowIDType:
		return "ROWID"
	case change.URowID:
		return "UROWID"
	case change.Raw, change.LongRaw, change.BLOB:
		if c.IsLong() || c.Length == 0 {
			return "BLOB"
		}
		return fmt.Sprintf("RAW(%d)", c.Length)
	}
	return facts.textType(c, slices.Contains(m.Key, column) || len(m.Key) == 0 && !c.IsLong())
}

// textType keeps the source's type where the character sets agree. A column that
// is compared cannot be a LOB, so it may be too short for some values.
func (f *oracleFacts) textType(c *change.Column, compared bool) string {
	national := c.Charset == change.AL16UTF16 || strings.HasPrefix(c.Declared, "N")
	same, counted := c.Charset == f.text.id && !c.Recoded, strings.Contains(c.Declared, "CHAR)")
	kind, lob := "VARCHAR2", "CLOB"
	if c.Type == change.Char {
		kind = "CHAR"
	}
	// A LOB's own character set is often UTF-16, whatever its database's.
	if c.Type.IsLOB() {
		national = c.Declared == "NCLOB"
	}
	needsNational := !national && !same && f.text.id != change.AL32UTF8
	if national || needsNational {
		lob = "NCLOB"
	}
	units := c.Length
	if counted && needsNational {
		units *= 2
	}
	switch {
	case c.IsLong() && !compared || c.Length == 0:
		return lob
	case national:
		return fmt.Sprintf("N%s(%d)", kind, c.Length)
	case same && counted:
		return fmt.Sprintf("%s(%d CHAR)", kind, c.Length)
	case same:
		return fmt.Sprintf("%s(%d BYTE)", kind, c.Length)
	case needsNational && (compared || 2*units <= oracleVarchar):
		return fmt.Sprintf("NVARCHAR2(%d)", min(units, oracleVarchar/2))
	case !needsNational && (compared || 3*c.Length <= oracleVarchar):
		return fmt.Sprintf("VARCHAR2(%d CHAR)", c.Length)
	}
	return lob
}

// typed reads each value from text, since go-ora's own numbers and times are not exact at the limits.
func (*oracle) typed(marker string, c *layoutColumn) string {
	const seconds, nanos = "SYYYY-MM-DD HH24:MI:SS", "SYYYY-MM-DD HH24:MI:SS.FF9"
	switch kind := oracleKind(c.declared); kind {
	case "NUMBER", "FLOAT":
		return "TO_NUMBER(" + marker + ")"
	case "BINARY_FLOAT", "BINARY_DOUBLE", "BOOLEAN":
		return "TO_" + kind + "(" + marker + ")"
	case "DATE":
		return "TO_DATE(" + marker + ", '" + seconds + "')"
	case "TIMESTAMP":
		return "TO_TIMESTAMP(" + marker + ", '" + nanos + "')"
	case oracleLocal:
		return "TO_TIMESTAMP_TZ(" + marker + ", '" + nanos + " TZH:TZM')"
	case oracleZoned: // from UTC, so that neither a repeated hour nor the server's zone rules can move the instant
		return fmt.Sprintf("(FROM_TZ(TO_TIMESTAMP(SUBSTR(%[1]s, 1, 30), '%s'), '+00:00') AT TIME ZONE NVL(SUBSTR(%[1]s, 32), '+00:00'))", marker, nanos)
	case oracleYears:
		return "TO_YMINTERVAL(" + marker + ")"
	case oracleDays:
		return "TO_DSINTERVAL(" + marker + ")"
	case "NCHAR", "NVARCHAR2":
		return "TO_NCHAR(:n" + marker[1:] + ")"
	case "NCLOB":
		return ":n" + marker[1:]
	}
	return marker
}
