package grammar

import (
	"errors"
	"regexp"
	"sort"
	"strings"

	"github.com/redoload/redoload/grammar/expression"
)

// sqlField is an expression. Its argument is the canonical text, so that two spellings are one line.
func sqlField(name string) field {
	return field{name: name, sql: true, read: func(v value) (any, *mistake) {
		e, wrong := readExpression(v)
		if wrong != nil {
			return nil, wrong
		}
		return e.Tree.String(), nil
	}}
}

// expressionArg returns the ith field of a sound line.
func expressionArg(l *line, i int) *Expression {
	e, _ := readExpression(l.field(i))
	return e
}

func readExpression(v value) (*Expression, *mistake) {
	e := &Expression{Written: v.line.show(v.from, v.to), line: v.line}
	var text strings.Builder
	var open enclosure
	for _, p := range v.pieces {
		part := sqlText(p, open.quote())
		if p.kind == spacing && open.end == "\n" && strings.Contains(v.line.file.text[p.from:p.to], "\n") {
			part = "\n" // or a -- comment would take in the lines that continue its own
		}
		e.pieces = append(e.pieces, expressionPiece{parsed: text.Len(), written: p.from, fixed: p.kind != plain})
		text.WriteString(part)
		open.follow(text.String())
	}
	e.pieces = append(e.pieces, expressionPiece{parsed: text.Len(), written: v.to, fixed: true})
	var err error
	if e.Tree, err = expression.Parse(text.String()); err == nil {
		return e, nil
	}
	return nil, e.mistake(err)
}

// enclosure is the quote or SQL comment that is open at the end of a growing text.
// The line's own quotes do not tell: one that touches a word, as in DATE'…', opens none there.
type enclosure struct {
	// end is what closes it, or empty if none is open.
	end         string
	since, read int
}

func (e *enclosure) follow(text string) {
	for e.read < len(text) {
		e.read++
		seen := text[e.since:e.read]
		for _, pair := range [...][2]string{{"'", "'"}, {`"`, `"`}, {"--", "\n"}, {"/*", "*/"}} {
			if e.end == "" && strings.HasSuffix(seen, pair[0]) {
				e.end, e.since = pair[1], e.read
			} else if e.end == pair[1] && strings.HasSuffix(seen, e.end) {
				e.end, e.since = "", e.read
			}
		}
	}
}

func (e *enclosure) quote() byte {
	if e.end == "'" || e.end == `"` {
		return e.end[0]
	}
	return 0
}

// sqlText returns a piece as the expression's parser gets it. A replacement is never parsed: it is a part of
// the quoted text that it stands in, or else one number or one text.
func sqlText(p piece, quote byte) string {
	switch {
	case p.kind == doubledQuote:
		return p.text + p.text
	case p.kind == spacing && quote == 0:
		return " "
	case p.kind != replaced:
		return p.text
	case quote != 0:
		return strings.ReplaceAll(p.text, string(quote), string(quote)+string(quote))
	case regexp.MustCompile(`^-?\d+(\.\d+)?$`).MatchString(p.text):
		return "(" + p.text + ")"
	}
	return " '" + strings.ReplaceAll(p.text, "'", "''") + "' "
}

// mistake places an error of the expression's parser or compiler.
func (e *Expression) mistake(err error) *mistake {
	fault, ok := errors.AsType[*expression.Error](err)
	if !ok {
		return mistakef(e.pieces[0].written, "%s", err)
	}
	p := e.pieces[max(0, sort.Search(len(e.pieces), func(i int) bool { return e.pieces[i].parsed > fault.Offset })-1)]
	if p.fixed {
		return mistakef(p.written, "%s", fault.Text)
	}
	return mistakef(p.written+fault.Offset-p.parsed, "%s", fault.Text)
}

// Spot returns where the expression starts.
func (e *Expression) Spot() Spot { return e.line.spot(e.pieces[0].written) }

// Problem places the error that compiling the expression for a table gave.
func (e *Expression) Problem(table string, err error) Problem {
	m := e.mistake(err)
	return e.line.spot(m.offset).Problem(table + ": " + m.text)
}
