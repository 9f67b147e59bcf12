package eval

import (
	"bytes"
	"slices"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

// ordering is the way in which two values of one type compare.
type ordering struct {
	kind change.Type
	// padded is set where both are CHAR or literals.
	padded bool
}

func orderingOf(a, b *term) ordering {
	return ordering{kind: a.kind, padded: a.kind == change.Char && b.kind == change.Char}
}

// compare returns the function. Stored bytes sort as their values do, but for padding and zones.
func (o ordering) compare() func(a, b []byte) int {
	switch {
	case o.padded:
		return comparePadded
	case o.kind == change.TimestampZoned:
		return func(a, b []byte) int { return bytes.Compare(a[:timestampSize], b[:timestampSize]) }
	}
	return bytes.Compare
}

func comparePadded(a, b []byte) int {
	both := min(len(a), len(b))
	if order := bytes.Compare(a[:both], b[:both]); order != 0 || len(a) == len(b) {
		return order
	}
	rest, longer := a[both:], 1
	if len(b) > both {
		rest, longer = b[both:], -1
	}
	for _, c := range rest {
		if c > ' ' {
			return longer
		} else if c < ' ' {
			return -longer
		}
	}
	return 0
}

func (c *compiler) compare(n *expression.Node, operator string, a, b *term) *term {
	a, b = c.common(n, a, b)
	var holds [3]bool
	for i, sign := range []byte("<=>") {
		holds[i] = operator[0] == sign || operator[len(operator)-1] == sign
	}
	left, right, compare := a.bytes, b.bytes, orderingOf(a, b).compare()
	return tested(func(r *row) (verdict, error) {
		x, errX := left(r)
		y, errY := right(r)
		if len(x) == 0 || len(y) == 0 {
			return undecided(unlessNull(len(x) > 0, errX, len(y) > 0, errY))
		}
		return decided(holds[compare(x, y)+1])
	})
}

// constants are those items of a list that compare in the same way.
type constants struct {
	ordering
	// value is what is looked for, converted to their type.
	value *term
	items [][]byte
}

// in searches the constants of a list in sorted order, and compares with the other items one by one.
func (c *compiler) in(n *expression.Node, value *term, list []*term) *term {
	var tests []*term
	var groups []*constants
	for _, item := range list {
		a, b := c.common(n, value, item)
		if len(b.value) == 0 {
			tests = append(tests, c.compare(n, "=", a, b))
			continue
		}
		i := slices.IndexFunc(groups, func(g *constants) bool { return g.ordering == orderingOf(a, b) })
		if i < 0 {
			i, groups = len(groups), append(groups, &constants{ordering: orderingOf(a, b), value: a})
		}
		groups[i].items = append(groups[i].items, b.value)
	}
	for _, g := range groups {
		compare := g.compare()
		slices.SortFunc(g.items, compare)
		tests = append(tests, tested(func(r *row) (verdict, error) {
			data, err := g.value.bytes(r)
			if len(data) == 0 {
				return undecided(err)
			}
			_, found := slices.BinarySearchFunc(g.items, data, compare)
			return decided(found)
		}))
	}
	return c.junction(false, tests...)
}
