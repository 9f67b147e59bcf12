package eval

import (
	"math"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

func (c *compiler) arithmetic(n *expression.Node, args []*term) *term {
	if len(args) == 1 {
		return c.signed(n, c.numeric(n, args[0]))
	}
	if (n.Text == "+" || n.Text == "-") && (args[0].isTime() || args[1].isTime()) {
		return c.dateArithmetic(n, args[0], args[1])
	}
	a, b := c.numeric(n, args[0]), c.numeric(n, args[1])
	if a.isBinaryFloat() || b.isBinaryFloat() {
		return c.floatArithmetic(n, a, b)
	}
	sum := numberShape(max(a.whole, b.whole)+1, max(a.scale, b.scale))
	switch n.Text {
	case "+":
		return combined(n, sum, a, b, add)
	case "-":
		return combined(n, sum, a, b, subtract)
	case "*":
		return combined(n, numberShape(a.whole+b.whole, a.scale+b.scale), a, b, multiply)
	case "/":
		t := combined(n, quotientShape(a, b), a, b, divide)
		t.quotient = func(s shape, apply func(a, b number) (number, error)) *term { return combined(n, s, a, b, apply) }
		return t
	}
	whole := a.whole
	if divisor, _ := readNumber(b.value); divisor.sign() != 0 {
		whole = min(whole, b.whole)
	}
	return combined(n, numberShape(whole, sum.scale), a, b, remainder)
}

// quotientShape knows the scale after a division by a constant such as 100 or 8.
func quotientShape(a, b *term) shape {
	if divisor, _ := readNumber(b.value); divisor.sign() != 0 && divisor.large == nil {
		inverse, err := divide(integer(1), divisor)
		if digits, _ := inverse.digits(nil); err == nil && len(digits) <= smallDigits {
			_, scale := inverse.size()
			_, point := divisor.digits(nil)
			return numberShape(a.whole-point+1, a.scale+scale)
		}
	}
	return numberShape(a.whole+b.scale, anyScale)
}

// signed is a sign or ABS.
func (c *compiler) signed(n *expression.Node, t *term) *term {
	abs := n.Text == "ABS"
	switch {
	case n.Text == "+":
		return t
	case t.isBinaryFloat() && abs:
		return c.floating(n, t, math.Abs)
	case t.isBinaryFloat():
		return c.floating(n, t, func(x float64) float64 { return -x })
	}
	value := t.number()
	return computed(shape{kind: change.Number}.cover(t.shape), func(r *row) (number, error) {
		x, err := value(r)
		if abs && x.sign() >= 0 {
			return x, err
		}
		return x.negated(), err
	})
}

// round is ROUND and TRUNC.
func (c *compiler) round(n *expression.Node, args []*term) *term {
	round := n.Text == "ROUND"
	switch t := args[0]; {
	case t.isTime():
		return c.roundDate(n, t, c.model(n, args))
	case t.isBinaryFloat() && len(args) == 1 && round:
		return c.floating(n, t, math.RoundToEven)
	case t.isBinaryFloat() && len(args) == 1:
		return c.floating(n, t, math.Trunc)
	}
	value, places := c.number(n, args[0]), c.number(n, optional(args, 1, numberConstant(0)))
	whole, scale := value.whole, value.scale
	kept, _ := readNumber(places.value)
	if kept.known {
		scale = min(scale, kept.count())
	}
	if round && (!kept.known || scale < value.scale) {
		whole++
	}
	s := numberShape(whole, scale)
	if at := kept.count(); kept.known && value.quotient != nil {
		return value.quotient(s, func(a, b number) (number, error) { return divideAndCut(a, b, at, round) })
	}
	return combined(n, s, value, places, func(x, places number) (number, error) {
		return x.cut(places.count(), round)
	})
}

// combined is strict for two NUMBERs.
func combined(n *expression.Node, s shape, a, b *term, apply func(a, b number) (number, error)) *term {
	left, right := a.number(), b.number()
	return computed(s, func(r *row) (number, error) {
		x, errX := left(r)
		y, errY := right(r)
		if !x.known || !y.known {
			return number{}, unlessNull(x.known, errX, y.known, errY)
		}
		result, err := apply(x, y)
		if err != nil {
			return number{}, failed(n, err)
		}
		return result, nil
	})
}

// unlessNull returns the error of two operands, which does not count if the other is NULL.
func unlessNull(hasA bool, errA error, hasB bool, errB error) error {
	if !hasA && errA == nil || !hasB && errB == nil {
		return nil
	}
	return either(errA, errB)
}
