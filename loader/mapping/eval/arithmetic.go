package eval

import "github.com/redoload/redoload/grammar/expression"

func (c *compiler) arithmetic(n *expression.Node, args []*term) *term {
	if len(args) == 1 {
		args = []*term{constant(anyNumber(), integer(0).append(nil)), args[0]}
	}
	a, b := c.number(n, args[0]), c.number(n, args[1])
	s, apply := numberShape(max(a.whole, b.whole)+1, max(a.scale, b.scale)), add
	switch n.Text {
	case "-":
		apply = subtract
	case "*":
		s, apply = numberShape(a.whole+b.whole, a.scale+b.scale), multiply
	case "/":
		s, apply = numberShape(a.whole+b.scale, anyScale), divide
	}
	return combined(n, s, a, b, apply)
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
