package eval

import (
	"slices"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

// unify converts results to the type that they share. Where text and numbers are
// mixed, NVL and DECODE go by the first, and Oracle refuses the rest.
func (c *compiler) unify(n *expression.Node, results []*term) (shape, []bytesFunc) {
	lenient := n.Text == "NVL" || n.Text == "DECODE"
	results = slices.Clone(results)
	joint := null()
	for i, result := range results {
		switch {
		case joint.isText() && lenient:
			result = c.text(n, result)
		case !lenient && (joint.isText() && result.isNumeric() || joint.isNumeric() && result.isText()):
			result = c.fail(result.offset, "the results of %s mix text and numbers; convert some with TO_CHAR or TO_NUMBER", label(n))
		}
		// A binary type may yet widen, and a way through the narrower one would lose digits.
		if joint, result = c.common(n, joint, result); !joint.isBinaryFloat() {
			results[i] = result
		}
	}
	s := shape{kind: joint.kind}
	if s.isText() && (lenient || !allChar(results)) {
		s.kind = change.Varchar
	}
	ways := make([]bytesFunc, len(results))
	for i, result := range results {
		if !result.isNull() || result.kind != untyped {
			result = c.convert(n, result, s.kind)
		}
		s, ways[i] = s.cover(result.shape), result.bytes
	}
	return s, ways
}

// allChar reports whether the results that are not NULL have one CHAR type, which a choice between them keeps.
func allChar(results []*term) bool {
	results = slices.DeleteFunc(slices.Clone(results), (*term).isNull)
	return !slices.ContainsFunc(results, func(t *term) bool { return t.kind != change.Char || t.length != results[0].length })
}

// choose gives the result of the first condition that holds, or else the last result. It evaluates no other.
func (c *compiler) choose(n *expression.Node, conditions, results []*term) *term {
	tests := make([]testFunc, len(conditions))
	for i, condition := range conditions {
		tests[i] = c.boolean(condition).test()
	}
	s, ways := c.unify(n, results)
	return &term{shape: s, bytes: func(r *row) ([]byte, error) {
		for i, test := range tests {
			if v, err := test(r); v.least == yes {
				return ways[i](r)
			} else if v.most == yes {
				return nil, err
			}
		}
		return ways[len(tests)](r)
	}}
}

// branches splits pairs of a condition and a result, and a last result that may be left out.
func branches(args []*term) (conditions, results []*term) {
	for ; len(args) > 1; args = args[2:] {
		conditions, results = append(conditions, args[0]), append(results, args[1])
	}
	return conditions, append(results, optional(args, 0, null()))
}

func (c *compiler) caseOf(n *expression.Node, args []*term) *term {
	if n.Kind == expression.SearchedCase {
		conditions, results := branches(args)
		return c.choose(n, conditions, results)
	}
	value := args[0].shared()
	conditions, results := branches(args[1:])
	for i, search := range conditions {
		conditions[i] = c.compare(n, "=", value, search)
	}
	return c.choose(n, conditions, results)
}

// decode differs from CASE: NULL matches NULL, text is not padded, and all is compared as text if the first search is text or NULL.
func (c *compiler) decode(n *expression.Node, args []*term) *term {
	conditions, results := branches(args[1:])
	value := args[0]
	asText := conditions[0].isText() && value.isNumeric() || value.isText() && (conditions[0].isText() || conditions[0].kind == untyped)
	if asText {
		value = c.text(n, value)
	}
	if value = value.shared(); value.isText() {
		value = value.as(textShape(value.length, value.wide))
	}
	for i, search := range conditions {
		if asText {
			search = c.text(n, search)
		}
		search = search.shared()
		if conditions[i] = c.compare(n, "=", value, search); len(search.value) == 0 {
			conditions[i] = c.junction(false, conditions[i], c.junction(true, isNull(search), isNull(value)))
		}
	}
	return c.choose(n, conditions, results)
}

func (c *compiler) coalesce(n *expression.Node, args []*term) *term {
	s, ways := c.unify(n, args)
	return &term{shape: s, bytes: func(r *row) ([]byte, error) {
		for _, way := range ways {
			if value, err := way(r); len(value) > 0 || err != nil {
				return value, err
			}
		}
		return nil, nil
	}}
}
