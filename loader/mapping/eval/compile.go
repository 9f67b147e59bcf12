package eval

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

// compiler keeps its first mistake, and goes on with NULL in place of what failed.
type compiler struct {
	Scope
	inputs  []int
	mistake *expression.Error
}

func (c *compiler) fail(offset int, format string, args ...any) *term {
	if c.mistake == nil {
		c.mistake = &expression.Error{Offset: offset, Text: fmt.Sprintf(format, args...)}
	}
	return null()
}

func (c *compiler) compile(n *expression.Node) *term {
	var t *term
	switch {
	case n.Kind == expression.Column:
		t = c.column(n)
	case len(n.Args) == 0:
		t = c.literal(n)
	case n.Text == "IS NULL" && n.Args[0].Kind == expression.Column:
		t = c.isNullColumn(n)
	default:
		args := make([]*term, len(n.Args))
		for i, arg := range n.Args {
			args[i] = c.compile(arg)
		}
		if c.mistake != nil {
			return null()
		}
		result := *c.apply(n, args)
		result.offset, result.source = n.Offset, nil
		t = c.fold(&result, args...)
	}
	t.offset = n.Offset
	return t
}

// fold evaluates t now if all that it is made of is constant.
func (c *compiler) fold(t *term, parts ...*term) *term {
	if t.constant || slices.ContainsFunc(parts, func(part *term) bool { return !part.constant }) {
		return t
	}
	value, err := t.bytes(nil)
	if err != nil {
		return c.fail(t.offset, "%v", err)
	}
	folded := constant(t.shape, bytes.Clone(value))
	folded.offset = t.offset
	return folded
}

func (c *compiler) condition(n *expression.Node) *term { return c.boolean(c.compile(n)) }

func (c *compiler) apply(n *expression.Node, args []*term) *term {
	switch n.Text {
	case "AND", "OR":
		return c.junction(n.Text == "AND", args)
	case "NOT":
		return negated(true, c.boolean(args[0]))
	case "=", "<>", "<", "<=", ">", ">=":
		return c.compare(n, n.Text, args[0], args[1])
	case "IS NULL":
		return negated(n.Not, isNull(args[0]))
	case "+", "-", "*", "/", "MOD":
		return c.arithmetic(n, args)
	case "||", "CONCAT":
		return c.concat(n, args)
	case "MASK_HASH":
		return c.maskHash(n, args[0])
	}
	return c.fail(n.Offset, "%s is not supported by this version", n.Text)
}

func (c *compiler) literal(n *expression.Node) *term {
	switch {
	case n.Kind == expression.Number:
		value, err := parseNumber([]byte(n.Text))
		if err != nil {
			return c.fail(n.Offset, "%v", err)
		}
		return constant(anyNumber(), value.append(nil))
	case n.Kind == expression.String && len(n.Text) > mostText:
		return c.fail(n.Offset, "this text is longer than %d bytes; shorten it", mostText)
	case n.Kind == expression.String && n.Text != "":
		return constant(shape{kind: change.Char}, []byte(n.Text))
	case n.Kind == expression.Typed:
		return c.fail(n.Offset, "%s is not supported by this version", n.Type.Name)
	case n.Text == "TRUE":
		return constant(shape{kind: change.Boolean}, []byte{1})
	case n.Text == "FALSE":
		return constant(shape{kind: change.Boolean}, []byte{0})
	}
	return null()
}

// label returns what messages call a function or an operator.
func label(n *expression.Node) string {
	if n.Text[0] < 'A' || n.Text == "||" {
		return "the operator " + n.Text
	}
	return n.Text
}

func failed(n *expression.Node, cause error) error { return fmt.Errorf("%s: %w", label(n), cause) }

// strict returns a term that is NULL if any argument is, even if another is absent. Otherwise
// apply appends its value to dst, or gives an error that quotes no value.
func (c *compiler) strict(n *expression.Node, s shape, apply func(dst []byte, args [][]byte) ([]byte, error), args ...*term) *term {
	values := make([][]byte, len(args))
	var buffer []byte
	return c.fold(&term{shape: s, offset: args[0].offset, bytes: func(r *row) ([]byte, error) {
		var failure error
		isNull := false
		for i, arg := range args {
			value, err := arg.bytes(r)
			values[i], isNull = value, isNull || len(value) == 0 && err == nil
			if err != nil {
				failure = either(failure, err)
			}
		}
		if isNull {
			return nil, nil
		} else if failure != nil {
			return nil, failure
		}
		result, err := apply(buffer[:0], values)
		if err != nil {
			return nil, failed(n, err)
		}
		if buffer = result; len(result) > mostText {
			return nil, failed(n, errTooLong)
		}
		return result, nil
	}}, args...)
}

// either chooses between two errors. An absent column comes first: its value might have averted the other.
func either(first, second error) error {
	if first == nil || isAbsent(second) && !isAbsent(first) {
		return second
	}
	return first
}

// fault is a cause of failure, with its cure.
type fault string

func (f fault) Error() string { return string(f) }

const (
	errTooLong   fault = "the result is longer than 32767 bytes; shorten it with SUBSTR"
	errNotNumber fault = "the text is not a number; correct it, or test it first with REGEXP_LIKE"
	errOverflow  fault = "the number is too large, since a NUMBER stays below 1E+126"
	errInfinite  fault = "an infinite NUMBER can only be compared"
	errByZero    fault = "division by zero; write NULLIF(divisor, 0) to get NULL"
)
