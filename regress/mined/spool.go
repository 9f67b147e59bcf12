package mined

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// WriteSpool saves rows as SQL*Plus prints them: after the echoed query, padded,
// wrapped and broken into pages. Each text column but SQL_REDO is as wide as its
// longest value. As in any spool, a line break inside a value looks like a wrap,
// and spaces before one like padding.
func WriteSpool(w io.Writer, rows []Row, x Export) error {
	columns, table, err := x.table(rows)
	if err != nil {
		return err
	}
	l := newLayout(columns, table, cmp.Or(x.LineSize, 80))
	top := []string{""}
	if !x.NoHeadings {
		top = append(top, l.headings(columns)...)
	}
	var body []string
	for _, cells := range table {
		body = append(body, l.record(cells)...)
	}
	query := strings.ToLower(strings.Join(each(columns, cell.heading), ", "))
	lines := []string{"SQL> select " + query + " from v$logmnr_contents;"}
	for page := range slices.Chunk(body, max(cmp.Or(x.PageSize, 14)-len(top), 1)) {
		lines = append(append(lines, top...), page...)
	}
	count := fmt.Sprintf("%d rows selected.", len(table))
	if len(table) < 2 {
		count = []string{"no rows selected", "1 row selected."}[len(table)]
	}
	_, err = io.WriteString(w, strings.Join(append(lines, "", count, "", "SQL> spool off", ""), "\n"))
	return err
}

// layout says where the columns are printed.
type layout struct {
	size   int
	widths []int
	// bands lists the columns that share a line.
	bands [][]int
}

func newLayout(columns []cell, table [][]cell, size int) layout {
	l := layout{size: size}
	used := size
	for i, column := range columns {
		width := len(column.name)
		if column.number {
			width = max(width, 10)
		} else if column.name == "SQL_REDO" {
			width = pieceSize
		}
		for _, cells := range table {
			width = max(width, utf8.RuneCountInString(cells[i].text))
		}
		width = min(width, size)
		if used += 1 + width; used > size {
			l.bands, used = append(l.bands, nil), width
		}
		last := len(l.bands) - 1
		l.widths, l.bands[last] = append(l.widths, width), append(l.bands[last], i)
	}
	return l
}

func (l layout) headings(columns []cell) []string {
	names, rules := slices.Clone(columns), slices.Clone(columns)
	for i, column := range columns {
		names[i].text, rules[i].text = column.name, strings.Repeat("-", l.widths[i])
	}
	var lines []string
	for _, band := range l.bands {
		lines = slices.Concat(lines, l.band(band, names), l.band(band, rules))
	}
	return lines
}

// record ends with a blank line if it takes more than one.
func (l layout) record(cells []cell) []string {
	var lines []string
	for _, band := range l.bands {
		lines = append(lines, l.band(band, cells)...)
	}
	if len(lines) > 1 {
		lines = append(lines, strings.Repeat(" ", l.size))
	}
	return lines
}

func (l layout) band(band []int, cells []cell) []string {
	wrapped, height := make([][]string, len(band)), 1
	for n, i := range band {
		wrapped[n] = wrap(cells[i].text, l.widths[i])
		height = max(height, len(wrapped[n]))
	}
	lines := make([]string, height)
	for line := range lines {
		parts := make([]string, len(band))
		for n, i := range band {
			if line < len(wrapped[n]) {
				parts[n] = wrapped[n][line]
			}
			format := "%-*s"
			if cells[i].number {
				format = "%*s"
			}
			parts[n] = fmt.Sprintf(format, l.widths[i], parts[n])
		}
		lines[line] = fmt.Sprintf("%-*s", l.size, strings.Join(parts, " "))
	}
	return lines
}

func wrap(text string, width int) []string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" {
			lines = append(lines, "")
		}
		for part := range slices.Chunk([]rune(line), width) {
			lines = append(lines, string(part))
		}
	}
	return lines
}
