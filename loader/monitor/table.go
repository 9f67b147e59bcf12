package monitor

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// pageWidth is what the report's table stays within.
const pageWidth = 80

// column is one count of the report. An optional one is left out while it is 0.
type column struct {
	title    string
	of       func(Counts) uint64
	optional bool
	width    int
}

func columnsFor(total Counts) []column {
	return slices.DeleteFunc([]column{
		{title: "inserts", of: func(c Counts) uint64 { return c.Inserts }},
		{title: "updates", of: func(c Counts) uint64 { return c.Updates }},
		{title: "deletes", of: func(c Counts) uint64 { return c.Deletes }},
		{title: "loaded", of: func(c Counts) uint64 { return c.Loaded }, optional: true},
		{title: "filtered", of: func(c Counts) uint64 { return c.Filtered }, optional: true},
		{title: "missing", of: func(c Counts) uint64 { return c.Missing }, optional: true},
		{title: "discarded", of: func(c Counts) uint64 { return c.Discarded }, optional: true},
	}, func(c column) bool { return c.optional && c.of(total) == 0 })
}

// printCounts narrows the columns where the page is short of room, and then gives a long name a line to itself.
func printCounts(b *strings.Builder, lines []TableCounts, total Counts) {
	const roomy = 10
	columns, names, room := columnsFor(total), len("table"), pageWidth
	for _, line := range lines {
		names = max(names, utf8.RuneCountInString(line.label()))
	}
	for i := range columns {
		c := &columns[i]
		if c.width = max(len(c.title), len(fmt.Sprint(c.of(total)))); names+len(columns)*(1+roomy) <= pageWidth {
			c.width = max(c.width, roomy)
		}
		room -= 1 + c.width
	}
	names = max(min(names, room), len("table"))
	row := func(name string, cell func(column) any) {
		if utf8.RuneCountInString(name) > names {
			b.WriteString(name + "\n")
			name = ""
		}
		fmt.Fprintf(b, "%-*s", names, name)
		for _, c := range columns {
			fmt.Fprintf(b, " %*v", c.width, cell(c))
		}
		b.WriteString("\n")
	}
	row("table", func(c column) any { return c.title })
	for _, line := range append(lines, TableCounts{Table: "total", Counts: total}) {
		row(line.label(), func(c column) any { return c.of(line.Counts) })
	}
}
