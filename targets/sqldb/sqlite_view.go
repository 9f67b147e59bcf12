package sqldb

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
)

// alternatives is 1, as SQLite scans the table for an OR of terms that name a collation.
func (*sqlite) alternatives() int { return 1 }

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
