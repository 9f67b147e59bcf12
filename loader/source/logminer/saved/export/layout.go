package export

import (
	"regexp"
	"slices"
	"strings"
)

// layout is how SQL*Plus sets out a row. Columns that do not fit beside each
// other go into further bands, one below the other.
type layout struct {
	bands []*band
	// heading is the lines that every page begins with. It is empty with SET HEADING OFF.
	heading []string
}

// band is the columns that share a line. A cell too long for its column goes on in the lines below.
type band struct {
	fields []field
	// pattern finds the cells where no heading shows their places.
	pattern *regexp.Regexp
}

// field is a column's place, in characters.
type field struct {
	column   Column
	from, to int
	// shape is set for a column that is never NULL and never wraps, so that it marks a band's first line.
	shape *regexp.Regexp
}

const (
	numberShape = `[\d#][\d#.,E+]*`
	rowIDShape  = `[A-Za-z0-9+/]{18}`
	timeShape   = `\d{1,4}[-/. ]\S.*\d(?: ?[AP]M)?`
)

// shapeOf returns the pattern of a column that every row fills in, if it fits in the width.
func shapeOf(c Column, width int) string {
	switch {
	case c == CommitSCN || c == ContainerID || c == DataObject || c == Thread:
		return ""
	case c.numeric():
		return numberShape
	case c == RowID && width >= 18:
		return rowIDShape
	case c == XID && width >= 16:
		return `[0-9A-F]{16}`
	case c == Timestamp:
		return timeShape
	case c == Operation && width >= len("SEL_LOB_LOCATOR"):
		return `[A-Z][A-Z_0-9]+(?: [A-Z]+)*`
	}
	return ""
}

func (b *band) anchored() bool {
	return b.pattern != nil || slices.ContainsFunc(b.fields, func(f field) bool { return f.shape != nil })
}

// cut returns a line's cells with their blanks. It fails if there is text between or after the columns.
func (b *band) cut(text []rune) (cells []string, ok bool) {
	if b.pattern != nil {
		match := b.pattern.FindStringSubmatch(string(text))
		if match == nil {
			return nil, false
		}
		return match[1:], true
	}
	end := 0
	for _, f := range b.fields {
		from, to := min(f.from, len(text)), min(f.to, len(text))
		if strings.Trim(string(text[end:from]), " \t|,;") != "" {
			return nil, false
		}
		cells, end = append(cells, string(text[from:to])), to
	}
	return cells, isBlank(string(text[end:]))
}

// begins reports whether a line is the first of an anchored band.
func (b *band) begins(text []rune) bool {
	cells, ok := b.cut(text)
	if !ok || b.pattern != nil {
		return ok
	}
	found := false
	for i, f := range b.fields {
		if cell := strings.TrimSpace(cells[i]); f.shape != nil && cell != "" {
			if found = f.shape.MatchString(cell); !found {
				return false
			}
		}
	}
	return found
}

// spread gives each character its column on the page. A tab stays, once for each column that it covers.
func spread(text string) []rune {
	page := make([]rune, 0, len(text))
	for _, r := range strings.TrimPrefix(text, "\f") {
		for page = append(page, r); r == '\t' && len(page)%8 != 0; {
			page = append(page, r)
		}
	}
	return page
}

func isDashes(text string) bool {
	return strings.HasPrefix(text, "-") && strings.Trim(text, "- |,;") == ""
}

// headedBand reads a line of names and the dashes below it.
func headedBand(names, dashes string) *band {
	b, page := &band{}, spread(names)
	for from := 0; from < len(dashes); from++ {
		width := len(dashes[from:]) - len(strings.TrimLeft(dashes[from:], "-"))
		if width == 0 {
			continue
		}
		name := strings.TrimSpace(string(page[min(from, len(page)):min(from+width, len(page))]))
		f := field{column: columnNamed(name), from: from, to: from + width}
		if f.column == other && len(name) == width {
			f.column = columnCutTo(name)
		}
		if shape := shapeOf(f.column, width); shape != "" {
			f.shape = regexp.MustCompile("^(?:" + shape + ")$")
		}
		b.fields, from = append(b.fields, f), f.to
	}
	return b
}

// columnCutTo returns the only text column whose heading may have been cut to a name. Those of numbers are never cut.
func columnCutTo(name string) Column {
	found := other
	for c := SQLRedo; c < columns && len(name) > len("SQL_"); c++ {
		if !c.numeric() && strings.HasPrefix(c.String(), strings.ToUpper(name)) {
			if found != other {
				return other
			}
			found = c
		}
	}
	return found
}

func (l *layout) columns() (all []Column) {
	for _, b := range l.bands {
		for _, f := range b.fields {
			all = append(all, f.column)
		}
	}
	return all
}

// selected returns the names in the select list of a query of the view, or nil for any other text.
func selected(query string) (names []string) {
	match := regexp.MustCompile(`(?is)^\s*select\s(.*?)\sfrom\s.*logmnr_contents`).FindStringSubmatch(query)
	if match == nil {
		return nil
	}
	list := match[1]
	for brackets := regexp.MustCompile(`'[^']*'|\([^()']*\)`); brackets.MatchString(list); {
		list = brackets.ReplaceAllString(list, " ")
	}
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		names = append(names, strings.ToUpper(item[strings.LastIndexAny(item, ". \t")+1:]))
	}
	return names
}

// unheaded lays out a query's columns where there are no headings. SQL_REDO then
// has lines of its own, and the others must be told apart by their shapes. It
// returns the name of a column for which that fails.
func unheaded(names []string, width int) (l *layout, shapeless string) {
	l = &layout{}
	var beside band
	var shapes []string
	closeBand := func() {
		if shapes != nil {
			l.bands = append(l.bands, &band{fields: beside.fields, pattern: regexp.MustCompile(`^\s*(` + strings.Join(shapes, `)\s+(`) + `)\s*$`)})
			beside.fields, shapes = nil, nil
		}
	}
	for _, name := range names {
		c := columnNamed(name)
		switch shape := shapeOf(c, width); {
		case c == SQLRedo:
			closeBand()
			l.bands = append(l.bands, &band{fields: []field{{column: c, to: width}}})
		case shape == "":
			return nil, name
		default:
			beside.fields, shapes = append(beside.fields, field{column: c}), append(shapes, shape)
		}
	}
	closeBand()
	return l, ""
}
