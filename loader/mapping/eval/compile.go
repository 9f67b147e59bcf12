package eval

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar/expression"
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
		if t = c.fold(&result, args...); n.Kind == expression.Cast {
			t.shape = result.shape // the type that was asked for, though a constant needs less
		}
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

func (c *compiler) apply(n *expression.Node, args []*term) *term {
	switch n.Text {
	case "AND", "OR":
		return c.junction(n.Text == "AND", args...)
	case "NOT":
		return negated(true, c.boolean(args[0]))
	case "=", "<>", "<", "<=", ">", ">=":
		return c.compare(n, n.Text, args[0], args[1])
	case "IS NULL":
		return negated(n.Not, isNull(args[0]))
	case "IN":
		return negated(n.Not, c.in(n, args[0].shared(), args[1:]))
	case "BETWEEN":
		value := args[0].shared()
		return negated(n.Not, c.junction(true, c.compare(n, ">=", value, args[1]), c.compare(n, "<=", value, args[2])))
	case "LIKE", "REGEXP_LIKE":
		return negated(n.Not, c.like(n, c.texts(n, args)))
	case "REGEXP_REPLACE":
		return c.regexpReplace(n, args)
	case "CASE":
		return c.caseOf(n, args)
	case "DECODE":
		return c.decode(n, args)
	case "NVL", "COALESCE":
		return c.coalesce(n, args)
	case "NULLIF":
		value := args[0].shared()
		return c.choose(n, []*term{c.compare(n, "=", value, args[1])}, []*term{null(), value})
	case "+", "-", "*", "/", "MOD", "ABS":
		return c.arithmetic(n, args)
	case "ROUND", "TRUNC":
		return c.round(n, args)
	case "||", "CONCAT":
		return concat(n, c.texts(n, args))
	case "UPPER", "LOWER":
		return c.letterCase(n, c.text(n, args[0]))
	case "TRIM", "LTRIM", "RTRIM":
		return c.trim(n, c.texts(n, args))
	case "LPAD", "RPAD":
		return c.pad(n, args)
	case "SUBSTR":
		return c.substr(n, args)
	case "INSTR":
		return c.instr(n, args)
	case "LENGTH":
		return c.length(n, c.text(n, args[0]))
	case "REPLACE":
		return c.replace(n, c.texts(n, args))
	case "TO_CHAR":
		return c.toChar(n, args[0], c.model(n, args))
	case "TO_NUMBER":
		return c.toNumber(n, args[0], c.model(n, args))
	case "TO_DATE":
		return c.toDate(n, args[0], c.model(n, args))
	case "CAST":
		return c.cast(n, args[0])
	case "MASK_HASH":
		return c.maskHash(n, args[0])
	}
	return c.fail(n.Offset, "%s is not supported by this version", n.Text)
}

// optional returns an argument, or what stands for it if it is left out.
func optional(args []*term, i int, otherwise *term) *term {
	if i < len(args) {
		return args[i]
	}
	return otherwise
}

// label returns what messages call a function or an operator.
func label(n *expression.Node) string {
	if n.Text[0] < 'A' || n.Text == "||" {
		return "the operator " + n.Text
	}
	return n.Text
}

func failed(n *expression.Node, cause error) error { return fmt.Errorf("%s: %w", label(n), cause) }

// applyFunc appends a function's value to dst, or gives an error that quotes no value.
type applyFunc func(dst []byte, args [][]byte) ([]byte, error)

// strict returns a term that is NULL if any argument is, even if another is absent.
func (c *compiler) strict(n *expression.Node, s shape, apply applyFunc, args ...*term) *term {
	return c.call(n, s, len(args), apply, args...)
}

// call is strict in its first arguments only. The others may reach apply as NULL.
func (c *compiler) call(n *expression.Node, s shape, needed int, apply applyFunc, args ...*term) *term {
	values := make([][]byte, len(args))
	var buffer []byte
	return c.fold(&term{shape: s, offset: args[0].offset, bytes: func(r *row) ([]byte, error) {
		var failure error
		isNull := false
		for i, arg := range args {
			value, err := arg.bytes(r)
			values[i], isNull = value, isNull || i < needed && len(value) == 0 && err == nil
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
