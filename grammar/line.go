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

// split turns a line's tokens into values and makes the replacements. It returns
// nil for a line of spaces.
func (p parser) split(file *source, tokens []lexer.Token) *line {
	l := &line{file: file, hidden: math.MaxInt}
	// The values share one slice of pieces, of which a token gives at most one.
	v, before := value{line: l, pieces: make([]piece, 0, len(tokens))}, 0
	end := func() (rest []piece) {
		rest, v.pieces = v.pieces[len(v.pieces):], slices.Clip(v.pieces)
		v.broken = len(l.mistakes) > min(before, maxProblems)
		l.values, before = append(l.values, v.trim()), len(l.mistakes)
		return rest
	}
	for i := 0; i < len(tokens); i++ {
		switch at := tokens[i].Pos.Offset; p.names[tokens[i].Type] {
		case "Tilde":
			if v.to == 0 { // so that an empty first field has a place
				v.from, v.to = at, at
			}
			v = value{line: l, pieces: end(), from: at + 1, to: at + 1}
		case "OpenSingle", "OpenDouble":
			i += p.addQuoted(&v, tokens[i], tokens[i+1:])
		default:
			p.add(&v, tokens[i], 0)
		}
	}
	if end(); len(l.values) == 1 && l.values[0].from == l.values[0].to {
		return nil
	}
	l.from, l.to = l.values[0].from, l.values[len(l.values)-1].to
	return l
}

// addQuoted adds the text that a quote opens, and returns how many of the line's remaining tokens that took.
func (p parser) addQuoted(v *value, open lexer.Token, rest []lexer.Token) int {
	quote := open.Value[0]
	v.add(piece{kind: quoteMark, text: open.Value, quote: quote}, open)
	for i, token := range rest {
		if name := p.names[token.Type]; name == "CloseSingle" || name == "CloseDouble" {
			v.add(piece{kind: quoteMark, text: token.Value, quote: quote}, token)
			return i + 1
		}
		p.add(v, token, quote)
	}
	// A typographic quote was most likely meant to close it.
	text := v.line.file.text[open.Pos.Offset:v.pieces[len(v.pieces)-1].to]
	if i := strings.LastIndexAny(text, typographicQuotes); i >= 0 {
		v.line.fail(typographic(open.Pos.Offset + i))
	}
	v.line.fail(mistakef(open.Pos.Offset, "this quote is not closed; end the text with %c, and write a %[1]c within it twice", quote))
	return len(rest)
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
func (l *line) field(i int) value { return l.value(l.directive.depth() + i) }

// extra returns the values that the directive has no field for.
func (l *line) extra() []value {
	count := min(len(l.values), l.directive.depth()+len(l.directive.fields))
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
	text, known := l.shown[key]
	if !known {
		text = strings.TrimRight(l.show(from, to), " \t")
	}
	// A short line is sooner made again than kept.
	if !known && to-from > widestText {
		if l.shown == nil {
			l.shown = map[[2]int]string{}
		}
		l.shown[key] = text
	}
	return Spot{At: l.file.place(offset), Line: text}
}
