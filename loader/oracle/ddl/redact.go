package ddl

import "strings"

// WithoutValues returns a statement with a ? for each text and number but the sizes of types, and without
// its comments. A DEFAULT, a CHECK or the bound of a partition may be the value of a hidden column.
func WithoutValues(sql string) string {
	var out strings.Builder
	var previous token
	sizes := false
	for s := newScanner(sql); ; {
		from := s.rest
		s.skipSpace()
		space, rest := from[:len(from)-len(s.rest)], s.rest
		t := s.next()
		if t.kind == end {
			return out.String()
		}
		if strings.TrimFunc(space, isSpace) != "" {
			space = " "
		}
		text := rest[:len(rest)-len(s.rest)]
		if t.is("(", ")") {
			sizes = t.is("(") && previous.takesSizes()
		} else if t.kind == literal || t.kind == number && !sizes {
			text = "?"
		}
		out.WriteString(space + text)
		previous = t
	}
}

func (t token) takesSizes() bool {
	return t.is("NUMBER", "NUMERIC", "DECIMAL", "DEC", "FLOAT", "VARCHAR2", "VARCHAR", "NVARCHAR2", "CHAR", "CHARACTER", "NCHAR",
		"VARYING", "RAW", "UROWID", "TIMESTAMP", "YEAR", "DAY", "SECOND")
}
