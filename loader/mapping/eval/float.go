package eval

import (
	"math"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
)

func floatWidth(kind change.Type) int {
	if kind == change.BinaryFloat {
		return 32
	}
	return 64
}

// appendFloat drops the sign of a zero, as Oracle does.
func appendFloat(dst []byte, value float64, kind change.Type) []byte {
	if kind == change.BinaryFloat {
		value = float64(float32(value))
	}
	if value == 0 {
		value = 0
	}
	return encode.Float(dst, value, floatWidth(kind))
}

// readFloat takes bytes that have been checked.
func readFloat(data []byte) float64 {
	value, _ := decode.Float(data)
	return value
}

// widest returns the numeric type that two are converted to.
func widest(a, b change.Type) change.Type {
	for _, kind := range [...]change.Type{change.BinaryDouble, change.BinaryFloat} {
		if a == kind || b == kind {
			return kind
		}
	}
	return change.Number
}

func (c *compiler) floating(n *expression.Node, t *term, apply func(float64) float64) *term {
	return c.strict(n, t.shape, func(dst []byte, args [][]byte) ([]byte, error) {
		return appendFloat(dst, apply(readFloat(args[0])), t.kind), nil
	}, t)
}

// floatArithmetic follows IEEE 754, where nothing is an error.
func (c *compiler) floatArithmetic(n *expression.Node, a, b *term) *term {
	kind := widest(a.kind, b.kind)
	apply := map[string]func(x, y float64) float64{
		"+": func(x, y float64) float64 { return x + y },
		"-": func(x, y float64) float64 { return x - y },
		"*": func(x, y float64) float64 { return x * y },
		"/": func(x, y float64) float64 { return x / y },
		"MOD": func(x, y float64) float64 {
			if y == 0 {
				return x
			}
			return math.Mod(x, y)
		},
	}[n.Text]
	return c.strict(n, shape{kind: kind}, func(dst []byte, args [][]byte) ([]byte, error) {
		return appendFloat(dst, apply(readFloat(args[0]), readFloat(args[1])), kind), nil
	}, c.convert(n, a, kind), c.convert(n, b, kind))
}
