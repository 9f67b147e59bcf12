package sqldb

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
)

func (*standard) alternatives() int { return 50 }

// alternatives is 1, as SQLite scans the table for an OR of terms that name a collation.
func (*sqlite) alternatives() int { return 1 }

// ODBC drivers read a decimal as a float, and a time in the host's zone. So each dialect selects those as text.

func (*standard) view(source *change.Column, c *column) view {
	if class := c.storage.class; class == classDecimal || class == classDate || class == classTimestamp {
		return viewByClass("CAST("+c.quoted+" AS VARCHAR(200))", source, c)
	}
	return viewByClass(c.quoted, source, c)
}

func (*postgres) view(source *change.Column, c *column) view {
	text := "CAST(" + c.quoted + " AS text)"
	switch c.storage.class {
	case classInteger, classBinary:
		return viewByClass(c.quoted, source, c)
	case classBoolean:
		return viewByClass("CAST("+c.quoted+" AS integer)", source, c)
	case classZoned:
		return viewOf(text, compare.Text, postgresInstant)
	}
	return viewByClass(text, source, c)
}

// postgresInstant moves a time with an offset to UTC, which is all that PostgreSQL keeps of it.
func postgresInstant(text string) string {
	rest, early := strings.CutSuffix(text, " BC")
	digits, rest, _ := strings.Cut(rest, "-")
	year, err := strconv.Atoi(digits)
	if strings.HasSuffix(rest, "+00") {
		rest += ":00"
	}
	t, unread := time.Parse("2006-01-02 15:04:05.999999999-07:00", "2000-"+rest)
	if err != nil || unread != nil {
		return text
	}
	if early {
		year = 1 - year
	}
	_, offset := t.Zone()
	t = time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second()-offset, t.Nanosecond(), time.UTC)
	if rest = t.Format("-01-02 15:04:05.999999999") + "+00:00"; t.Year() < 1 {
		return fourDigits(1-t.Year()) + rest + " BC"
	}
	return fourDigits(t.Year()) + rest
}

func fourDigits(n int) string {
	digits := strconv.Itoa(n)
	return strings.Repeat("0", max(4-len(digits), 0)) + digits
}

func (*mysql) view(source *change.Column, c *column) view {
	switch c.storage.class {
	case classBinary:
		return viewByClass(c.quoted, source, c)
	case classText: // as bytes, whose number no ODBC driver underrates
		return viewByClass("CAST(CONVERT("+c.quoted+" USING utf8mb4) AS BINARY)", source, c)
	case classFloat: // a FLOAT is printed with six digits
		return viewByClass("CAST("+c.quoted+" + 0E0 AS CHAR)", source, c)
	case classInteger: // ZEROFILL would pad it
		return viewByClass("CAST("+c.quoted+" + 0 AS CHAR)", source, c)
	}
	return viewByClass("CAST("+c.quoted+" AS CHAR)", source, c)
}

// view casts through the widest type of a class, since money and datetime lose digits as text.
func (d *sqlServer) view(source *change.Column, c *column) view {
	if class := c.storage.class; class == classDecimal || class >= classDate {
		return viewByClass("CAST("+d.typed(c.quoted, &c.layoutColumn)+" AS nvarchar(64))", source, c)
	}
	return viewByClass(c.quoted, source, c)
}

// view goes by each value's own type, as a column of SQLite may hold any.
func (s *sqlite) view(_ *change.Column, c *column) view {
	cell := func(value any) compare.Cell {
		switch v := value.(type) {
		case nil:
			return compare.Cell{}
		case int64:
			if s.affinity(c.declared) != "TEXT" {
				return compare.Cell{Kind: compare.Integer, Text: textOf(v)}
			}
		case float64:
			return compare.Cell{Kind: compare.Float, Text: tidyFloat(textOf(v), 64)}
		case []byte:
			return compare.Cell{Kind: compare.Bytes, Text: string(v)}
		}
		return compare.Cell{Kind: compare.Text, Text: textOf(value)}
	}
	// The driver would make a time of the text in a column that is declared so.
	v := view{
		results: []string{"+" + c.quoted}, argument: argumentOf,
		read:    func(results []any) compare.Cell { return cell(results[0]) },
		written: func(_ []byte, arg any) compare.Cell { return cell(arg) },
	}
	if s.alias == "" {
		return v
	}
	// The ODBC driver sizes a result by its declared type. A subquery has that of its last part, here TEXT, which has no limit.
	v.results[0] = fmt.Sprintf("(SELECT typeof(%[1]s) || ' ' || CASE WHEN typeof(%[1]s) IN ('integer', 'real') THEN quote(%[1]s) ELSE hex(%[1]s) END "+
		"UNION ALL SELECT sql FROM sqlite_master WHERE 0)", c.quoted)
	v.read = func(results []any) compare.Cell {
		kind, text, _ := strings.Cut(textOf(results[0]), " ")
		data, _ := hex.DecodeString(text) // a number needs none
		switch kind {
		case "null":
			return compare.Cell{}
		case "integer":
			return compare.Cell{Kind: compare.Integer, Text: text}
		case "real":
			return compare.Cell{Kind: compare.Float, Text: tidyFloat(text, 64)}
		case "blob":
			return cell(data)
		}
		return cell(string(data))
	}
	return v
}
