package grammar

import (
	"errors"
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
		v.line.expression = e
		return e.Tree.String(), nil
	}}
}

func readExpression(v value) (*Expression, *mistake) {
	e := &Expression{Written: written(v), line: v.line}
	var text strings.Builder
	opening := -1
	for i, p := range v.pieces {
		if p.kind == replaced && p.quote == 0 && strings.ContainsAny(p.text, `,'()=<>|`) {
			return nil, mistakef(p.from, "a ${...} gives one number or one text, and this one seems to hold a list or SQL; "+
				"write that here or in an included file, or put the ${...} in single quotes if it is text")
		}
		e.pieces = append(e.pieces, expressionPiece{parsed: text.Len(), written: p.from, fixed: p.kind != plain})
		text.WriteString(sqlText(p))
		switch {
		case p.kind != quoteMark || p.quote != '"':
		case opening < 0:
			opening = i
		default:
			first := &e.pieces[opening]
			if shown := v.line.show(first.written, p.to); strings.Contains(shown, "${") {
				first.name, first.shown = strings.Trim(text.String()[first.parsed:], `"`), shown
			}
			opening = -1
		}
	}
	e.pieces = append(e.pieces, expressionPiece{parsed: text.Len(), written: v.to, fixed: true})
	var err error
	if e.Tree, err = v.line.file.sql().Parse(text.String()); err == nil {
		return e, nil
	}
	return nil, e.mistake(err)
}

// written returns an expression on one line, with plain spaces. Only a continuation that ends a -- comment still shows.
func written(v value) string {
	var text strings.Builder
	remark := false
	for _, p := range v.pieces {
		switch {
		case p.joins && remark:
			text.WriteString(` \ `)
		case p.joins, p.kind == spacing && p.quote == 0:
			text.WriteString(" ")
		default:
			text.WriteString(v.line.show(p.from, p.to))
		}
		remark = remark && !p.joins || p.kind == plain && p.quote == 0 && p.text == "--"
	}
	return text.String()
}

// sqlText returns a piece as the expression's parser gets it. A replacement is never parsed: it is a part of
// the quoted text that it stands in, or else one number or one text.
func sqlText(p piece) string {
	switch quote := string(p.quote); {
	case p.kind == doubledQuote:
		return p.text + p.text
	case p.joins && p.quote == 0:
		return "\n" // it ends a -- comment
	case p.kind == spacing && p.quote == 0:
		return " "
	case p.kind != replaced:
		return p.text
	case p.quote != 0:
		return strings.ReplaceAll(p.text, quote, quote+quote)
	case isDecimal(p.text):
		return "(" + p.text + ")"
	}
	return " '" + p.text + "' "
}

// isDecimal is false for digits such as 00501, which as a number would lose their zeros.
func isDecimal(text string) bool {
	digits := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	whole, fraction, pointed := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return digits(whole) && (whole == "0" || whole[0] != '0') && (!pointed || digits(fraction))
}

// mistake places an error of the expression's parser or compiler.
func (e *Expression) mistake(err error) *mistake {
	fault, ok := errors.AsType[*expression.Error](err)
	if !ok {
		return mistakef(e.pieces[0].written, "%s", err)
	}
	p := e.pieces[max(0, sort.Search(len(e.pieces), func(i int) bool { return e.pieces[i].parsed > fault.Offset })-1)]
	text := fault.Text
	if p.name != "" {
		text = strings.Replace(text, "column "+expression.QuoteName(p.name), "column "+p.shown, 1)
	}
	if p.fixed {
		return mistakef(p.written, "%s", text)
	}
	return mistakef(p.written+fault.Offset-p.parsed, "%s", text)
}

// Spot returns where the expression starts.
func (e *Expression) Spot() Spot { return e.line.spot(e.pieces[0].written) }

// Problem places the error that compiling the expression for a table gave.
func (e *Expression) Problem(table string, err error) Problem {
	m := e.mistake(err)
	return e.line.spot(m.offset).Problem(table + ": " + m.text)
}
