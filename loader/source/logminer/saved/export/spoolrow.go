package export

import (
	"io"
	"strings"
)

// row reads one row of a spool, band after band.
func (s *spool) row(record *Record) error {
	bands := s.layout.bands
	if len(bands) == 1 {
		s.in.skip(s.blanks())
	}
	for i, b := range bands {
		cells, err := s.band(b, bands[(i+1)%len(bands)], record)
		if err != nil {
			return err
		}
		for j, f := range b.fields {
			record.set(f.column, cells[j].text.String())
			if f.column != SQLRedo {
				continue
			}
			if s.quote = cells[j].quote; cells[j].doubt != 0 && !IsDDL(record.Cells[SQLRedo]) {
				return s.in.stop(cells[j].doubt, "wrapping has made a quoted value uncertain: "+
					"the spool does not show which blanks, tabs or line breaks it has here").WithCure(cureSpool)
			}
			// The lines of a last row may not all be there.
			if _, more := s.peek(0); !more && i == len(bands)-1 && !cells[j].finished(f.to-f.from) {
				return io.EOF
			}
		}
	}
	if record.Cells[CSF] != "1" {
		s.quote = 0
	}
	if at, ok := s.peek(0); ok && at.blank() && len(bands) > 1 {
		s.in.skip(1) // RECSEP
	}
	return nil
}

// band reads a band's first line, and the lines into which its cells wrap.
func (s *spool) band(b, following *band, record *Record) ([]wrapped, error) {
	cells := make([]wrapped, len(b.fields))
	for i, f := range b.fields {
		if f.column == SQLRedo {
			cells[i].quote = s.quote
		}
	}
	// Under a heading, a blank line is a band that is all NULL, if it can be.
	if b.anchored() || s.layout.heading == nil {
		s.in.skip(s.blanks())
	}
	at, ok := s.peek(0)
	if !ok {
		return nil, io.EOF
	}
	text := s.page(b, at)
	if s.layout.heading == nil && !b.anchored() && following.anchored() && following.begins(text) {
		return cells, nil
	}
	parts, fits := b.cut(text)
	if !fits || b.anchored() && !b.begins(text) || s.chatter.ends(at.text) {
		if at.end == "" {
			return nil, io.EOF
		}
		return nil, s.in.stop(at.number, "the line does not fit the spool's columns %s", b.names()).
			WithCure("remove the line if it is no part of a row; otherwise " + cureSpool)
	}
	for skipped := 0; parts != nil; {
		for i, f := range b.fields {
			if f.column == SQLRedo && skipped > 0 && cells[i].inValue() {
				cells[i].add("", f.to-f.from, at.number)
			}
			if !isBlank(parts[i]) || f.column == SQLRedo && cells[i].inValue() {
				cells[i].add(parts[i], f.to-f.from, at.number)
			}
		}
		s.in.skip(skipped + 1)
		record.Unterminated = at.end == ""
		skipped = s.blanks()
		if at, ok = s.peek(skipped); !ok {
			break
		}
		parts = s.continuation(b, following, cells, at, skipped > 0)
	}
	return cells, nil
}

// page spreads a line. Without headings, only the longest line shows where SQL_REDO wraps.
func (s *spool) page(b *band, at line) []rune {
	text := spread(at.text)
	if s.layout.heading == nil && b.pattern == nil {
		b.fields[0].to = max(b.fields[0].to, len([]rune(trimEnd(string(text)))))
	}
	return text
}

// continuation returns a line's cells if it goes on with the band, and otherwise nil.
func (s *spool) continuation(b, following *band, cells []wrapped, at line, afterBlank bool) []string {
	if b.pattern != nil || s.chatter.ends(at.text) || s.chatter.failure.MatchString(at.text) {
		return nil
	}
	text := s.page(b, at)
	parts, fits := b.cut(text)
	if !fits || following.anchored() && following.begins(text) {
		return nil
	}
	// Where the next band cannot be mistaken, all before it is this one's.
	certain := following.anchored() && s.layout.heading != nil && !afterBlank
	for i, f := range b.fields {
		switch width := f.to - f.from; {
		case isBlank(parts[i]):
		case f.shape != nil:
			return nil
		case certain:
		case f.column == SQLRedo || f.column == other && beginsStatement(cells[i].text.String()): // as SQL_UNDO does
			if cells[i].finished(width) {
				return nil
			}
		case afterBlank, !cells[i].full(width), following.fields[0].column == SQLRedo && beginsStatement(at.text):
			return nil
		}
	}
	return parts
}

func (b *band) names() string {
	var names []string
	for _, f := range b.fields {
		if f.column != other {
			names = append(names, f.column.String())
		}
	}
	return strings.Join(names, ", ")
}
