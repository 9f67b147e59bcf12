package eval

import (
	"bytes"

	"github.com/redoload/redoload/grammar/expression"
)

func (c *compiler) compare(n *expression.Node, operator string, a, b *term) *term {
	if a.isNumeric() || b.isNumeric() {
		a, b = c.number(n, a), c.number(n, b)
	}
	wanted := map[string][3]bool{"=": {1: true}, "<>": {true, false, true}, "<": {true}, "<=": {true, true}, ">": {2: true}, ">=": {false, true, true}}[operator]
	return tested(func(r *row) (verdict, error) {
		x, errX := a.bytes(r)
		y, errY := b.bytes(r)
		if len(x) == 0 || len(y) == 0 {
			return undecided(unlessNull(len(x) > 0, errX, len(y) > 0, errY))
		}
		return decided(wanted[bytes.Compare(x, y)+1])
	})
}
