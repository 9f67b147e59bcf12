package export

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	cureSpool = "spool again after SET MARKUP CSV ON, or export the rows as CSV"
	// mostBands is more than the view has columns, and longestQuery more than it takes to name them all.
	mostBands, longestQuery = 100, 8 << 10
)

// spool is what SQL*Plus writes: the results of any number of queries, amid its own talk.
type spool struct {
	in      *lines
	chatter chatter
	// layout is nil between results.
	layout *layout
	// rows counts those of the present result.
	rows int
	// query is the last command that was echoed, and lineSize the last LINESIZE.
	query    string
	lineSize int
	// names are those that the query selects, once it has been examined.
	names    []string
	examined bool
	// blankTo is what lines.skipped will be after the blank lines that have been counted.
	blankTo int
	// quote is the one that the last row left open, if that had CSF = 1.
	quote byte

	setLineSize, rowIDAndTime *regexp.Regexp
}

func newSpool(in *lines) *spool {
	return &spool{
		in: in, chatter: newChatter(), lineSize: 80,
		setLineSize:  regexp.MustCompile(`(?i)^\s*set\s(?:.*\s)?lin\w*\s+(\d{2,5})\b`),
		rowIDAndTime: regexp.MustCompile(`^` + rowIDShape + ` +` + timeShape + `\s*$`),
	}
}

// headed returns the layout whose heading begins n lines ahead, if that names SQL_REDO.
func (s *spool) headed(n int) *layout {
	var pairs [][2]string
	likely := false
	for ; len(pairs) < mostBands; n += 2 {
		names, _ := s.in.peek(n)
		dashes, _ := s.in.peek(n + 1)
		if names.blank() || isDashes(names.text) || !isDashes(dashes.text) {
			break
		}
		pairs, likely = append(pairs, [2]string{names.text, dashes.text}), likely || strings.Contains(strings.ToUpper(names.text), "SQL")
	}
	if !likely { // it is asked at each line, and bands are slow to make
		return nil
	}
	l := &layout{}
	for _, pair := range pairs {
		l.bands = append(l.bands, headedBand(pair[0], pair[1]))
		l.heading = append(l.heading, trimPage(pair[0]), trimPage(pair[1]))
	}
	if !slices.Contains(l.columns(), SQLRedo) {
		return nil
	}
	return l
}

func trimPage(text string) string { return strings.Trim(text, " \t\f") }

// begins reports whether a statement begins n lines ahead, with its ROWID and
// time below it. Such rows need no names: their shapes tell the columns.
func (s *spool) begins(n int) bool {
	first, _ := s.in.peek(n)
	if at := s.chatter.statement.FindStringIndex(first.text); (at == nil || at[0] > 0) && !IsDDL(first.text) {
		return false
	}
	for ; n < headLines; n++ {
		at, ok := s.in.peek(n)
		if !ok || strings.HasSuffix(trimEnd(at.text), ";") {
			break
		}
	}
	below, _ := s.in.peek(n + 1)
	if below.blank() {
		below, _ = s.in.peek(n + 2)
	}
	return s.rowIDAndTime.MatchString(below.text)
}

func (s *spool) next(record *Record) error {
	for {
		if s.layout == nil {
			if err := s.findResult(); err != nil {
				return err
			}
		}
		at, ok := s.peek(s.blanks())
		switch {
		case !ok:
			return io.EOF
		case s.chatter.failure.MatchString(at.text):
			s.in.skip(s.blanks())
			return s.in.failed(at)
		case s.chatter.ends(at.text) || s.headed(s.blanks()) != nil:
			if err := s.checkCount(at); err != nil {
				return err
			}
			s.setQuery("")
			s.layout, s.rows = nil, 0
		default:
			record.Line, s.rows = at.number, s.rows+1
			return s.row(record)
		}
	}
}

// checkCount compares the rows that were found with the number that SQL*Plus gives, if the line does.
func (s *spool) checkCount(at line) error {
	count, _, _ := strings.Cut(at.text, " row")
	said, err := strconv.Atoi(count)
	// A row that is all NULL leaves no trace.
	if err == nil && said != s.rows && slices.ContainsFunc(s.layout.bands, (*band).anchored) {
		return s.in.stop(at.number, "SQL*Plus counted %d rows, but the lines above make %d", said, s.rows).
			WithCure("remove this line if rows were added or taken out on purpose; otherwise " + cureSpool)
	}
	return nil
}

// findResult passes over all that comes before the first row of a query of the view.
func (s *spool) findResult() error {
	for echoing := false; ; s.in.skip(1) {
		at, ok := s.in.peek(0)
		if !ok {
			return io.EOF
		}
		if prompt := s.chatter.prompt.FindString(at.text); prompt != "" {
			if command := strings.TrimSpace(at.text[len(prompt):]); command != "/" && command != "" {
				s.setQuery(command)
				echoing = true
			}
			if match := s.setLineSize.FindStringSubmatch(s.query); match != nil {
				s.lineSize, _ = strconv.Atoi(match[1]) // five digits at most
			}
			continue
		}
		if number := s.chatter.numbered.FindString(at.text); echoing && number != "" {
			if len(s.query) < longestQuery {
				s.setQuery(s.query + " " + at.text[len(number):])
			}
			continue
		}
		if echoing = false; at.blank() {
			continue
		}
		if s.layout = s.headed(0); s.layout != nil {
			return distinct(s.in, at.number, s.layout.columns())
		}
		if !s.examined {
			s.names, s.examined = selected(s.query), true
		}
		switch {
		case s.chatter.feedback.MatchString(at.text), strings.HasPrefix(at.text, "ORA-"):
			s.setQuery("")
		case slices.Contains(s.names, SQLRedo.String()) && !s.refused():
			return s.withoutHeading(at, s.names)
		case s.begins(0):
			return s.withoutHeading(at, []string{SQLRedo.String(), RowID.String(), Timestamp.String()})
		case s.chatter.statement.MatchString(at.text):
			return s.in.stray(at)
		}
	}
}

func (s *spool) setQuery(text string) {
	s.query, s.examined = text[:min(len(text), longestQuery)], false
}

// refused reports whether what follows a query is Oracle's complaint about it, in place of any row.
func (s *spool) refused() bool {
	for n := range 3 {
		if at, _ := s.in.peek(n); strings.HasPrefix(at.text, "ERROR at line") {
			return true
		}
	}
	return false
}

func (s *spool) withoutHeading(first line, names []string) error {
	if strings.HasSuffix(first.text, "  ") { // filled with blanks, so it shows the size
		s.lineSize = len(spread(first.text))
	}
	var shapeless string
	if s.layout, shapeless = unheaded(names, s.lineSize); s.layout == nil {
		return s.in.stop(first.number, "the spool has no headings, and without them the column %s cannot be told from its neighbours", shapeless).
			WithCure(cureSpool)
	}
	return distinct(s.in, first.number, s.layout.columns())
}

// peek is lines.peek without the page breaks, which may fall anywhere: an empty line and the heading.
func (s *spool) peek(n int) (line, bool) {
	for i := s.counted(); i < n; i++ {
		s.unpaged(i)
	}
	return s.unpaged(n)
}

// unpaged is peek where the lines before the ith have been peeked at.
func (s *spool) unpaged(i int) (line, bool) {
	for {
		at, ok := s.in.peek(i)
		switch size := len(s.layout.heading); {
		case !ok:
			return line{}, false
		case at.text == "" && size == 0:
			s.in.ahead = slices.Delete(s.in.ahead, i, i+1)
		case at.text == "" && s.headingAt(i+1):
			s.in.ahead = slices.Delete(s.in.ahead, i, i+1+size)
		case size > 0 && s.headingAt(i):
			s.in.ahead = slices.Delete(s.in.ahead, i, i+size)
		default:
			return at, true
		}
	}
}

func (s *spool) headingAt(n int) bool {
	for i, want := range s.layout.heading {
		if at, _ := s.in.peek(n + i); trimPage(at.text) != want {
			return false
		}
	}
	return true
}

// blanks counts the blank lines ahead.
func (s *spool) blanks() int {
	for n := s.counted(); ; n++ {
		if at, ok := s.unpaged(n); !ok || !at.blank() {
			s.blankTo = s.in.skipped + n
			return n
		}
	}
}

// counted returns how many lines ahead are known to be blank. Rows that are all NULL make long runs of them.
func (s *spool) counted() int { return max(s.blankTo-s.in.skipped, 0) }
