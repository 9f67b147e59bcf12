package eval

import (
	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

func (c *compiler) number(n *expression.Node, t *term) *term {
	switch {
	case t.kind == change.Number || t.kind == untyped:
		return t
	case !t.isText():
		return c.fail(t.offset, "%s needs a number, not %s", label(n), t.name())
	}
	return c.strict(n, anyNumber(), func(dst []byte, args [][]byte) ([]byte, error) {
		value, err := parseNumber(args[0])
		return value.append(dst), err
	}, t)
}

func (c *compiler) text(n *expression.Node, t *term) *term {
	if t.isText() || t.kind == untyped {
		return t
	}
	column := t.column()
	return c.strict(n, textShape(200, false), func(dst []byte, args [][]byte) ([]byte, error) {
		return decode.Append(dst, &column, args[0])
	}, t)
}
