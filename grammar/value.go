package grammar

import (
	"slices"
	"strings"
	"unicode"

	"github.com/alecthomas/participle/v2/lexer"
)

type pieceKind uint8

const (
	plain pieceKind = iota
	spacing
	quoteMark
	doubledQuote
	replaced
)

// piece is a run of a value's text, and the stretch of the file that gave it.
type piece struct {
	kind pieceKind
	text string
	// quote is the quote that the piece is in, or 0.
	quote    byte
	from, to int
	// joins marks the space that stands for a continuation.
	joins bool
}

// value is a field, or a part of one, after the replacements.
type value struct {
	line     *line
	pieces   []piece
	from, to int
	// broken says that a mistake in the value is on record, so its text means nothing.
	broken bool
}

func (v *value) add(p piece, token lexer.Token) {
	p.from, p.to = token.Pos.Offset, token.Pos.Offset+len(token.Value)
	v.pieces = append(v.pieces, p)
}

// trim drops the spaces around the value and sets its bounds.
func (v value) trim() value {
	outside := func(p piece) bool { return p.kind == spacing && p.quote == 0 }
	for len(v.pieces) > 0 && outside(v.pieces[0]) {
		v.pieces = v.pieces[1:]
	}
	for len(v.pieces) > 0 && outside(v.pieces[len(v.pieces)-1]) {
		v.pieces = v.pieces[:len(v.pieces)-1]
	}
	if len(v.pieces) > 0 {
		v.from, v.to = v.pieces[0].from, v.pieces[len(v.pieces)-1].to
	}
	// A quote that is still open may have been continued to the very end of the file.
	v.to = min(v.to, len(v.line.file.text)-1)
	return v
}

// String is the value as it was written, for a message. It never holds a secret
// or what a replacement gave.
func (v value) String() string {
	text := v.line.show(v.from, v.to)
	if len(text) > widestText {
		text = strings.ToValidUTF8(text[:widestText], "") + cutText
	}
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, `'`) {
		return text
	}
	return `"` + text + `"`
}

func (v value) mistakef(format string, args ...any) *mistake {
	return mistakef(v.from, format, args...)
}

func (v value) place() Place { return v.line.file.place(v.from) }

// empty reports a value with neither text nor quotes.
func (v value) empty() bool {
	return !v.broken && !slices.ContainsFunc(v.pieces, func(p piece) bool { return p.text != "" })
}

// text is the value without its quotes.
func (v value) text() string {
	if len(v.pieces) == 1 && v.pieces[0].kind != quoteMark {
		return v.pieces[0].text
	}
	var b strings.Builder
	for _, p := range v.pieces {
		if p.kind != quoteMark {
			b.WriteString(p.text)
		}
	}
	return b.String()
}

// word is text with each run of spaces, of whatever kind, as one plain space.
func (v value) word() string { return strings.Join(strings.FieldsFunc(v.text(), isBlank), " ") }

// quoted reports whether the value is one quoted text.
func (v value) quoted() bool {
	marks := 0
	for _, p := range v.pieces {
		if p.quote == 0 {
			return false
		}
		if p.kind == quoteMark {
			marks++
		}
	}
	return marks == 2
}

// verbatim is the value for another program to read: quotes stay, but for a pair around all of it.
func (v value) verbatim() string {
	if v.quoted() {
		return v.text()
	}
	var b strings.Builder
	for _, p := range v.pieces {
		b.WriteString(p.text)
		if p.kind == doubledQuote {
			b.WriteString(p.text)
		}
	}
	return b.String()
}

// split cuts the value at each separator, but for those in pieces that keep accepts.
func (v value) split(separator string, keep func(piece) bool) []value {
	var parts []value
	part := value{line: v.line, from: v.from, to: v.from}
	for _, p := range v.pieces {
		for !keep(p) {
			before, after, found := strings.Cut(p.text, separator)
			if !found {
				break
			}
			head := p
			head.text, p.text = before, after
			if p.kind != replaced {
				head.to = head.from + len(before)
				p.from = head.to + len(separator)
			}
			if before != "" {
				part.pieces = append(part.pieces, head)
			}
			parts = append(parts, part.trim())
			part = value{line: v.line, from: p.from, to: p.from}
		}
		if p.text != "" || p.kind == replaced {
			part.pieces = append(part.pieces, p)
		}
	}
	return append(parts, part.trim())
}

// list returns the items between commas. One replacement may give several.
func (v value) list() []value {
	items := v.split(",", func(piece) bool { return false })
	return slices.DeleteFunc(items, func(item value) bool { return item.word() == "" })
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }
