package limits

import (
	"fmt"
	"strings"
)

func controlLimits() []limit {
	const base, tooLarge = len(fromRows + toFile), "larger than the limit of 1 MiB; see that it is the right file"
	return []limit{
		{row: "One file", constant: "grammar/limits.go maxFileSize", exit: 2, says: []string{"load.ini", tooLarge},
			write: func(s *site, size int) { s.plain(size, repeated{"!", max(size-base, 0)}) }},
		{row: "One file", constant: "grammar/limits.go maxFileSize", exit: 2, says: []string{"load.ini:4", tooLarge},
			write: func(s *site, size int) {
				s.fill("name", "load", repeated{"\n", max(size-len("load"), 0)})
				s.plain(size, "LoaderName~${file:name}")
			}},
		{row: "Lines in one file", constant: "grammar/limits.go maxLines", large: atLimit, exit: 2, says: []string{"more than 1000000 lines; split it"},
			write: func(s *site, size int) { s.plain(size, repeated{"\n", max(size-baseDirectives, 0)}) }},
		{row: "All files and replacements", constant: "grammar/limits.go maxTotalSize", large: atLimit, exit: 2, says: []string{"limit of 4 MiB; divide"},
			write: func(s *site, size int) {
				includes := numbered(4, "Include~part%d\n")
				left := max(size-base-len(includes), 0)
				for i := range 4 {
					s.fill(fmt.Sprint("part", i+1), repeated{"!", min(left, 1<<20)})
					left -= min(left, 1<<20)
				}
				s.plain(size, includes)
			}},
		{row: "Directives", constant: "grammar/limits.go maxDirectives", large: both, exit: 2, says: []string{"more than 50000 directives; name tables with *"},
			write: func(s *site, size int) { s.plain(size, numbered(size-baseDirectives, "Exclude~T%d\n")) }},
		{row: "Included files", constant: "grammar/limits.go maxIncludes", exit: 2, says: []string{"more than 1000 files are included; join"},
			write: func(s *site, size int) {
				for i := range size {
					s.fill(fmt.Sprint("part", i+1))
				}
				s.plain(size, numbered(size, "Include~part%d\n"))
			}},
		{row: "`Include` inside", constant: "grammar/limits.go maxIncludeDepth", exit: 2, says: []string{"nest more than 16 deep; include"},
			write: func(s *site, size int) {
				for i := 1; i <= size; i++ {
					s.fill(fmt.Sprint("part", i), repeated{fmt.Sprint("Include~part", i+1), min(size-i, 1)})
				}
				s.plain(size, repeated{"Include~part1", min(size, 1)})
			}},
		{row: "An expression", constant: "grammar/expression/tokens.go MostBytes", large: atLimit, exit: 2, says: []string{"longer than 1048576 bytes; shorten it"},
			write: func(s *site, size int) {
				const first, last = "NAME /*", "*/ IS NOT NULL"
				s.fill("gap", repeated{"x", max(size-len(first+" '' "+last), 1)}) // a replacement counts with its quotes, and a blank on each side
				s.plain(size, "Filter~SHOP.PART~"+first+"${file:gap}"+last)
			}},
		{row: "Parentheses and `CASE`", constant: "grammar/expression/tokens.go MostNesting", exit: 2, says: []string{"nest more than 100 deep; flatten"},
			write: func(s *site, size int) {
				s.plain(size, "Filter~SHOP.PART~", repeated{"(", size}, "NAME IS NOT NULL", repeated{")", size})
			}},
		{row: "Signs", constant: "grammar/expression/tokens.go mostDepth", large: atLimit, anew: true, exit: 2, says: []string{"more than 10000 signs", "leave out"},
			write: func(s *site, size int) { s.plain(size, "Filter~SHOP.PART~", repeated{"- ", size}, "ID <> 0") }},
		{row: "A name in an expression", constant: "grammar/expression/tokens.go mostName", anew: true, exit: 2, says: []string{"1 to 128 characters; text goes"},
			write: func(s *site, size int) {
				name := strings.Repeat("N", max(size, 1))
				s.fill("dictionary.sql", createPart+", "+name+" DATE);")
				s.plain(size, "Dictionary~dictionary.sql\nFilter~SHOP.PART~"+name+" IS NULL")
			}},
		{row: "Names in a list", constant: "grammar/limits.go maxColumns", large: atLimit, anew: true, exit: 2, says: []string{"more than 4096 names", "shorten it"},
			write: func(s *site, size int) {
				s.fill("dictionary.sql", createPart+numbered(max(size, 1), ", c%d DATE")+");")
				s.plain(size, "Dictionary~dictionary.sql\nMapTable~SHOP.PART~m\nMapExclude~m~", numbered(max(size, 1), ",C%d")[1:])
			}},
		{row: "Columns that a map adds", constant: "loader/mapping/columns.go mostAdded", large: both, anew: true,
			exit: 2, says: []string{"more than 4096 computed and virtual columns; divide"},
			write: func(s *site, size int) {
				s.plain(size, "MapTable~SHOP.PART~m\n", numbered(size, "MapResult~m~C%d~NAME\n"))
			}},
		{row: "`LoaderName`", constant: "grammar/kafka.go maxLoaderName", anew: true, exit: 2, says: []string{"use up to 200"},
			write: func(s *site, size int) { s.plain(size, "State~load.state\nLoaderName~", repeated{"n", max(size, 1)}) }},
	}
}
