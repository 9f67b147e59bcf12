package eval

import (
	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping/eval/picture"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// model returns the format or unit that is a call's second argument, or nothing if it has none.
// It decides the result's type, so it cannot come from a column.
func (c *compiler) model(n *expression.Node, args []*term) string {
	if len(args) < 2 {
		return ""
	}
	t := c.text(n, args[1])
	if len(t.value) == 0 {
		c.fail(t.offset, "the format of %s must be a constant text; choose between formats with CASE", n.Text)
	}
	return string(t.value)
}

func (c *compiler) badModel(n *expression.Node, cause error) *term {
	return c.fail(n.Args[1].Offset, "%v", failed(n, cause))
}

func (s shape) pictureKind() picture.Kind {
	switch s.kind {
	case change.Timestamp:
		return picture.Timestamp
	case change.TimestampZoned:
		return picture.Zoned
	}
	return picture.Date
}

func (c *compiler) toChar(n *expression.Node, t *term, model string) *term {
	switch {
	case t.isTime():
		return c.dateToChar(n, t, model)
	case t.kind == untyped, model == "" && t.kind != change.Number:
		t = c.text(n, t)
		return t.as(textShape(t.length, t.wide))
	case !t.isText() && !t.isNumeric():
		return c.fail(t.offset, "TO_CHAR takes no format for %s; leave it out", t.name())
	}
	format, err := picture.CompileNumber(model)
	if err != nil {
		return c.badModel(n, err)
	}
	length := format.MaxLength()
	if model == "" {
		length = min(len("-")+max(t.whole+min(t.scale, 1)+t.scale, 1), len("-.")+anyScale)
	}
	var text []byte
	return c.strict(n, textShape(length, false), func(dst []byte, args [][]byte) ([]byte, error) {
		text, _ = decode.AppendNumber(text[:0], args[0]) // it has been checked
		return format.Format(dst, text)
	}, c.number(n, t))
}

func (c *compiler) dateToChar(n *expression.Node, t *term, model string) *term {
	format, err := picture.CompileDateWriter(model, t.pictureKind(), t.scale)
	if err != nil {
		return c.badModel(n, err)
	}
	return c.strict(n, textShape(format.MaxLength(), textConstant(model).wide), func(dst []byte, args [][]byte) ([]byte, error) {
		stored, offset := splitZone(args[0])
		return format.Format(dst, stored, offset)
	}, t)
}

func (c *compiler) toNumber(n *expression.Node, t *term, model string) *term {
	if model == "" {
		return c.number(n, t)
	}
	format, err := picture.CompileNumber(model)
	if err != nil {
		return c.badModel(n, err)
	}
	var text []byte
	return c.strict(n, anyNumber(), func(dst []byte, args [][]byte) (_ []byte, err error) {
		if text, err = format.Parse(text[:0], args[0]); err != nil {
			return nil, err
		}
		value, err := parseNumber(text)
		return value.append(dst), err
	}, c.text(n, t))
}

func (c *compiler) toDate(n *expression.Node, t *term, model string) *term {
	if t.isTime() {
		return c.fail(t.offset, "TO_DATE reads text, and this is a %s already; write CAST(value AS DATE) or TRUNC(value)", t.name())
	}
	return c.parseTime(n, t, model, shape{kind: change.Date})
}

func (c *compiler) parseTime(n *expression.Node, t *term, model string, s shape) *term {
	format, err := picture.CompileDateReader(model, s.pictureKind())
	if err != nil {
		return c.badModel(n, err)
	}
	return c.strict(n, s, func(dst []byte, args [][]byte) ([]byte, error) { return format.Parse(dst, args[0]) }, c.text(n, t))
}

func (c *compiler) roundDate(n *expression.Node, t *term, name string) *term {
	unit, err := picture.CompileUnit(name)
	if err != nil {
		return c.badModel(n, err)
	}
	apply := unit.Trunc
	if n.Text == "ROUND" {
		apply = unit.Round
	}
	return c.strict(n, shape{kind: change.Date}, func(dst []byte, args [][]byte) ([]byte, error) {
		stored, offset := splitZone(args[0])
		return apply(dst, stored, offset)
	}, t)
}
