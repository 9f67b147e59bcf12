package eval

import (
	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

// truth is ordered so that AND is the least of two, and OR the greatest.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

// verdict is the range in which a condition's truth lies. It is wider than one value
// only after an error, such as an absent column, which the rest may still make irrelevant.
type verdict struct{ least, most truth }

// testFunc gives an error if and only if its verdict is not one value.
type testFunc func(*row) (verdict, error)

func decided(holds bool) (verdict, error) {
	if holds {
		return verdict{yes, yes}, nil
	}
	return verdict{no, no}, nil
}

// undecided is the verdict on NULL, or on an error.
func undecided(err error) (verdict, error) {
	if err != nil {
		return verdict{no, yes}, err
	}
	return verdict{unknown, unknown}, nil
}

// tested returns a BOOLEAN term.
func tested(test testFunc) *term {
	stored := [...][]byte{no: {0}, yes: {1}}
	return &term{shape: shape{kind: change.Boolean}, tested: test, bytes: func(r *row) ([]byte, error) {
		v, err := test(r)
		if err != nil {
			return nil, err
		}
		return stored[v.least], nil
	}}
}

// test returns the way to a term that is a BOOLEAN or NULL.
func (t *term) test() testFunc {
	if t.tested != nil {
		return t.tested
	}
	return func(r *row) (verdict, error) {
		data, err := t.bytes(r)
		if len(data) == 0 {
			return undecided(err)
		}
		return decided(data[0] == 1)
	}
}

func (c *compiler) boolean(t *term) *term {
	if t.kind != change.Boolean && t.kind != untyped {
		return c.fail(t.offset, "a condition belongs here, not a value of the type %s; compare it with =, <, IN, LIKE or IS NULL", t.name())
	}
	return t
}

func (c *compiler) junction(all bool, args ...*term) *term {
	tests := make([]testFunc, len(args))
	for i, arg := range args {
		tests[i] = c.boolean(arg).test()
	}
	start, final := verdict{no, no}, verdict{yes, yes}
	if all {
		start, final = final, start
	}
	return tested(func(r *row) (verdict, error) {
		var failure error
		sum := start
		for _, test := range tests {
			v, err := test(r)
			if v == final {
				return v, nil
			} else if err != nil {
				failure = either(failure, err)
			}
			if all {
				sum = verdict{min(sum.least, v.least), min(sum.most, v.most)}
			} else {
				sum = verdict{max(sum.least, v.least), max(sum.most, v.most)}
			}
		}
		if sum.least == sum.most {
			return sum, nil
		}
		return sum, failure
	})
}

func negated(not bool, t *term) *term {
	if !not {
		return t
	}
	test := t.test()
	return tested(func(r *row) (verdict, error) {
		v, err := test(r)
		return verdict{yes - v.most, yes - v.least}, err
	})
}

func isNull(t *term) *term {
	return tested(func(r *row) (verdict, error) {
		data, err := t.bytes(r)
		if err != nil {
			return undecided(err)
		}
		return decided(len(data) == 0)
	})
}

// isNullColumn reads no bytes, and so serves for a LOB too.
func (c *compiler) isNullColumn(n *expression.Node) *term {
	s := c.source(n.Args[0])
	if s == nil {
		return null()
	}
	isLOB := s.column.Type.IsLOB() // only a LOB can be empty and not NULL
	return negated(n.Not, tested(func(r *row) (verdict, error) {
		value := s.value(r)
		if value.IsAbsent() {
			return undecided(s.absent)
		}
		return decided(value.IsNull() || !isLOB && value.IsSpilled() && value.Handle().Size() == 0)
	}))
}
