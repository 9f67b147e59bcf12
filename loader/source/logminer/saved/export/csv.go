package export

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/redoload/redoload/loader/change"
)

// csv is separated cells under a header. encoding/csv will not do: it drops a
// carriage return within a quoted cell, which here is part of a column's value.
type csv struct {
	in        *lines
	chatter   chatter
	separator string
	names     []string
	header    []Column
	// named is how many cells a row must have: a header may end in separators.
	named int
	cells []string
}

// separatorOf returns the separator with which a line is a header that names SQL_REDO, or "".
func separatorOf(text string) string {
	// Each sign that is tried costs a pass over the line.
	const longestHeader, mostTried = 1 << 20, 100
	if len(text) > longestHeader {
		return ""
	}
	upper := strings.ToUpper(text)
	if !strings.Contains(upper, "REDO") || strings.Contains(upper, "LOGMNR_CONTENTS") || strings.Contains(upper, "SELECT ") {
		return ""
	}
	tried := `_#"`
	for _, r := range "," + text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(tried, r) || r == ' ' || len(tried) > mostTried {
			continue
		}
		tried += string(r)
		if slices.ContainsFunc(strings.Split(text, string(r)), func(name string) bool { return columnNamed(name) == SQLRedo }) {
			return string(r)
		}
	}
	if strings.Contains(upper, `"SQL_REDO" "`) || strings.Contains(upper, `" "SQL_REDO"`) {
		return " "
	}
	return ""
}

func newCSV(in *lines) (*csv, error) {
	at, _ := in.take()
	c := &csv{in: in, chatter: newChatter(), separator: separatorOf(at.text)}
	if _, err := c.split(at); errors.Is(err, io.EOF) {
		return nil, in.stop(at.number, "the header has a quote that is never closed").WithCure("export the rows again")
	} else if err != nil {
		return nil, err
	}
	c.names = slices.Clone(c.cells)
	for i, name := range c.names {
		if c.header = append(c.header, columnNamed(name)); !isBlank(name) {
			c.named = i + 1
		}
	}
	return c, distinct(in, at.number, c.header)
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

func allBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !isBlank(cell) })
}

func (c *csv) next(record *Record) error {
	for {
		at, ok := c.in.peek(0)
		switch {
		case !ok:
			return io.EOF
		case c.chatter.failure.MatchString(at.text):
			return c.in.failed(at)
		}
		// A file that was appended to another brings its byte order mark along.
		at.text = strings.TrimPrefix(at.text, "\uFEFF")
		if c.in.skip(1); c.chatter.ends(strings.TrimRight(at.text, c.separator)) {
			continue
		}
		last, err := c.split(at)
		if err == nil && (allBlank(c.cells) || slices.Equal(c.cells, c.names)) {
			continue
		}
		record.Line, record.Unterminated = at.number, last.end == ""
		switch {
		case err != nil:
			return err
		case len(c.cells) < c.named && record.Unterminated:
			return io.EOF
		case len(c.cells) < c.named || !allBlank(c.cells[min(len(c.cells), len(c.header)):]):
			return c.in.stop(at.number, "the header has %d cells, but this row has %d", c.named, len(c.cells)).
				WithCure(`remove the line if it is no row; otherwise export again, with text enclosed in "`)
		}
		for i, column := range c.header[:c.named] {
			record.set(column, c.cells[i])
		}
		return nil
	}
}

// split reads the cells that begin on a line, and returns the line on which they end.
func (c *csv) split(at line) (line, error) {
	c.cells = c.cells[:0]
	for rest, more := at.text, true; more; {
		var cell string
		if quoted, is := strings.CutPrefix(c.unpadded(rest), `"`); is {
			began := at.number
			if cell, rest, is = c.quoted(quoted, &at); !is {
				return at, io.EOF
			}
			if rest, more = strings.CutPrefix(c.unpadded(rest), c.separator); !more && rest != "" && rest != "\r" {
				return at, c.in.stop(began, "a quoted cell is followed by more text, not by the separator %q", c.separator).
					WithCure(`export again, with text enclosed in " and each " within it doubled`)
			}
		} else {
			cell, rest, more = strings.Cut(rest, c.separator)
		}
		if c.cells = append(c.cells, cell); len(c.cells) > change.MostColumns {
			return at, c.in.stop(at.number, "the row has more than the limit of %d cells", change.MostColumns).
				WithCure(`export again, with text enclosed in " and a line break after each row`)
		}
	}
	return at, nil
}

func (c *csv) unpadded(text string) string {
	if c.separator == " " {
		return text
	}
	return strings.TrimLeft(text, " ")
}

// quoted reads up to the closing quote, moving at on to further lines.
func (c *csv) quoted(text string, at *line) (cell, rest string, closed bool) {
	var whole strings.Builder
	for {
		before, after, found := strings.Cut(text, `"`)
		whole.WriteString(before)
		switch {
		case !found:
			whole.WriteString(at.end)
			if *at, found = c.in.take(); !found {
				return "", "", false
			}
			text = at.text
		case strings.HasPrefix(after, `"`):
			whole.WriteByte('"')
			text = after[1:]
		default:
			return whole.String(), after, true
		}
	}
}
