package grammar

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// line is one directive as it was written, with its continuation lines.
type line struct {
	file *source
	// from, to and hidden are offsets in the file's text. Messages show nothing from hidden on.
	from, to, hidden int
	// values are the fields, keywords included.
	values []value
	// falseComment is the offset of a # or ! that follows a space but starts no comment, or 0.
	falseComment int

	// directive is nil while the keywords are not known.
	directive *directive
	// args are the fields after the keywords, as their readers gave them.
	args     []any
	mistakes []*mistake
	// expression is the one in its last field, once that is read.
	expression *Expression
	// shown has what spot has made of a line of the file, by its offset and that of hidden.
	shown map[[2]int]string
}

// split turns a line's syntax into values and makes the replacements. It returns
// nil for a line of spaces.
func (p parser) split(file *source, syntax lineSyntax) *line {
	l := &line{file: file, hidden: math.MaxInt}
	if first := syntax.Fields[0].Tilde; first != nil {
		l.values = append(l.values, value{line: l, from: first.Pos.Offset, to: first.Pos.Offset})
	}
	for _, field := range syntax.Fields {
		v := value{line: l}
		if field.Tilde != nil {
			v.from = field.Tilde.Pos.Offset + 1
			v.to = v.from
		}
		before := len(l.mistakes)
		for _, piece := range field.Pieces {
			if piece.Quoted != nil {
				p.addQuoted(&v, piece.Quoted)
			} else {
				p.add(&v, *piece.Token, 0)
			}
		}
		v.broken = len(l.mistakes) > min(before, maxProblems)
		l.values = append(l.values, v.trim())
	}
	if len(l.values) == 1 && l.values[0].from == l.values[0].to {
		return nil
	}
	if first := &l.values[0]; first.to == 0 { // only spaces come before the first ~
		first.from, first.to = syntax.Fields[1].Tilde.Pos.Offset, syntax.Fields[1].Tilde.Pos.Offset
	}
	l.from, l.to = l.values[0].from, l.values[len(l.values)-1].to
	return l
}

func (p parser) addQuoted(v *value, q *quotedSyntax) {
	quote := q.Open.Value[0]
	v.add(piece{kind: quoteMark, text: q.Open.Value, quote: quote}, q.Open)
	for _, part := range q.Parts {
		p.add(v, part, quote)
	}
	if q.Close == nil {
		// A typographic quote was most likely meant to close it.
		if n := len(q.Parts); n > 0 {
			text := v.line.file.text[q.Open.Pos.Offset : q.Parts[n-1].Pos.Offset+len(q.Parts[n-1].Value)]
			if i := strings.LastIndexAny(text, typographicQuotes); i >= 0 {
				v.line.fail(typographic(q.Open.Pos.Offset + i))
			}
		}
		v.line.fail(mistakef(q.Open.Pos.Offset, "this quote is not closed; end the text with %c, and write a %[1]c within it twice", quote))
		return
	}
	v.add(piece{kind: quoteMark, text: q.Close.Value, quote: quote}, *q.Close)
}

func (p parser) add(v *value, token lexer.Token, quote byte) {
	l, offset := v.line, token.Pos.Offset
	next := piece{text: token.Value, quote: quote}
	switch p.names[token.Type] {
	case "Join", "SQLJoin", "QuotedJoin":
		next.kind, next.text, next.joins = spacing, " ", true
	case "SplitSign":
		l.fail(mistakef(offset+strings.Index(token.Value, "!"), "a ! between spaces starts a comment; write != without a space, or begin the comment with a word"))
	case "QText":
		if i := strings.Index(token.Value, "${"); i >= 0 {
			l.fail(mistakef(offset+i, "a ${...} cannot stand in a q'...' text; use plain single quotes"))
		}
	case "Space":
		next.kind = spacing
	case "TwoSingles", "TwoDoubles":
		next.kind, next.text = doubledQuote, token.Value[:1]
	case "Replacement":
		next.kind, next.text = replaced, l.replace(token)
	case "Sign":
		afterSpace := len(v.pieces) > 0 && v.pieces[len(v.pieces)-1].kind == spacing
		if afterSpace && l.falseComment == 0 && strings.Contains("#!", token.Value) {
			l.falseComment = offset
		}
		if strings.ContainsAny(token.Value, typographicQuotes) {
			l.failOnce(typographic(offset))
		}
	}
	if next.kind == plain || next.kind == replaced {
		l.failOnce(unreadable(token))
	}
	v.add(next, token)
}

func typographic(offset int) *mistake {
	return mistakef(offset, `this is a typographic quote, as word processors make them; type ' or " in its place`)
}

func unreadable(token lexer.Token) *mistake {
	for i, r := range token.Value {
		switch {
		case r == utf8.RuneError:
			return mistakef(token.Pos.Offset+i, "this character is not valid UTF-8, so the file may be in Windows-1252 (ANSI); "+saveAsUTF8)
		case r != '\t' && unicode.IsControl(r):
			return mistakef(token.Pos.Offset+i, "this is the control character %U; remove it", r)
		}
	}
	return nil
}

// fail records a mistake, if there is one.
func (l *line) fail(m *mistake) {
	if m != nil && len(l.mistakes) <= maxProblems {
		l.mistakes = append(l.mistakes, m)
	}
}

// failOnce is fail for a mistake that tends to come many times in a line.
func (l *line) failOnce(m *mistake) {
	if m != nil && !slices.ContainsFunc(l.mistakes, func(old *mistake) bool { return old.text == m.text }) {
		l.fail(m)
	}
}

// value returns the line's ith value, which is empty past the end of the line.
func (l *line) value(i int) value {
	if i < len(l.values) {
		return l.values[i]
	}
	return value{line: l, from: l.to, to: l.to}
}

// field returns the ith value after the keywords.
func (l *line) field(i int) value { return l.value(len(l.directive.path()) + i) }

// extra returns the values that the directive has no field for.
func (l *line) extra() []value {
	count := min(len(l.values), len(l.directive.path())+len(l.directive.fields))
	return slices.DeleteFunc(slices.Clone(l.values[count:]), value.empty)
}

func (l *line) place() Place { return l.file.place(l.from) }

// problems returns the line's mistakes from left to right.
func (l *line) problems() Problems {
	slices.SortStableFunc(l.mistakes, func(a, b *mistake) int { return a.offset - b.offset })
	var ps Problems
	for _, m := range l.mistakes {
		ps = append(ps, l.spot(m.offset).Problem(m.text))
	}
	return ps
}

func (l *line) spot(offset int) Spot {
	_, from, to := l.file.lineAround(offset)
	key := [2]int{from, l.hidden}
	if l.shown == nil {
		l.shown = map[[2]int]string{}
	}
	if _, known := l.shown[key]; !known {
		l.shown[key] = strings.TrimRight(l.show(from, to), " \t")
	}
	return Spot{At: l.file.place(offset), Line: l.shown[key]}
}
