package sqldb

import (
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// view selects text, since go-ora's own numbers and times are not exact at the limits.
func (*oracle) view(source *change.Column, c *column) view {
	const seconds, nanos = "SYYYY-MM-DD HH24:MI:SS", "SYYYY-MM-DD HH24:MI:SS.FF9"
	plain, inUTC := "TO_CHAR("+c.quoted+")", "TO_CHAR("+c.quoted+" AT TIME ZONE '+00:00', '"+nanos+" TZH:TZM')"
	switch kind := oracleKind(c.declared); kind {
	case "NUMBER", "FLOAT":
		v := viewOf("TO_CHAR("+c.quoted+", 'TME')", compare.Text, tidyDecimal)
		v.argument = func(cell compare.Cell) any {
			arg, _ := oracleNumber(cell.Text, 40) // no NUMBER has more digits
			return arg
		}
		return v
	case "BINARY_FLOAT", "BINARY_DOUBLE":
		return viewByClass(plain, source, c)
	case "BOOLEAN":
		return viewOf(plain, compare.Text, strings.ToLower)
	case "DATE":
		return viewOf("TO_CHAR("+c.quoted+", '"+seconds+"')", compare.Text, signedYear)
	case "TIMESTAMP":
		return viewOf("TO_CHAR("+c.quoted+", '"+nanos+"')", compare.Text, signedYear)
	case oracleLocal:
		v := viewOf(inUTC, compare.Text, signedYear)
		v.written = func(data []byte, _ any) compare.Cell {
			t, _, _ := decode.ReadLocal(data, source.Zone) // the converter has read it
			if t.Year < 1 {
				t.Year--
			}
			return compare.Cell{Kind: compare.Text, Text: fmt.Sprintf("%+05d-%02d-%02d %02d:%02d:%02d.%09d +00:00", t.Year, t.Month, t.Day, t.Hour, t.Minute, t.Second, t.Nanos)}
		}
		return v
	case oracleZoned:
		return oracleZonedView(inUTC, c)
	case oracleYears, oracleDays:
		return viewOf(plain, compare.Text, tidyInterval)
	case "BLOB":
		return withLength(viewOf(c.quoted, compare.Bytes, nil), compare.Bytes)
	case "CLOB", "NCLOB":
		return withLength(viewOf(c.quoted, compare.Text, nil), compare.Text)
	}
	if c.storage.class == classBinary {
		return viewOf(c.quoted, compare.Bytes, nil)
	}
	return viewOf(c.quoted, compare.Text, nil)
}

func signedYear(text string) string {
	if rest, blank := strings.CutPrefix(text, " "); blank {
		return "+" + rest
	}
	return text
}

// oracleZonedView gives the time in UTC and then the zone, as the converter does. Oracle prints a region in upper case.
func oracleZonedView(inUTC string, c *column) view {
	v, zones := viewOf(inUTC, compare.Text, nil), map[string]string{}
	v.results = append(v.results, "TO_CHAR("+c.quoted+", 'TZR')")
	v.read = func(results []any) compare.Cell {
		if results[0] == nil {
			return compare.Cell{}
		}
		zone := textOf(results[1])
		if zones[zone] == "" {
			zones[zone] = decode.RegionSpelling(zone)
		}
		return compare.Cell{Kind: compare.Text, Text: strings.TrimSuffix(signedYear(textOf(results[0])), "+00:00") + zones[zone]}
	}
	return v
}

// withLength tells an empty LOB from NULL, which go-ora does not.
func withLength(v view, kind compare.Kind) view {
	read := v.read
	v.results = append(v.results, "LENGTH("+v.results[0]+")")
	v.read = func(results []any) compare.Cell {
		if results[0] == nil && results[1] != nil {
			return compare.Cell{Kind: kind}
		}
		return read(results)
	}
	return v
}

// tidyInterval turns "+02 12:00:04.500" into "2 12:0:4.5".
func tidyInterval(text string) string {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "+"), ".")
	isDigit := func(i int) bool { return i >= 0 && i < len(whole) && whole[i] >= '0' && whole[i] <= '9' }
	for i := 0; i < len(whole); i++ {
		for whole[i] == '0' && !isDigit(i-1) && isDigit(i+1) {
			whole = whole[:i] + whole[i+1:]
		}
	}
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction, "0"), ".")
}
