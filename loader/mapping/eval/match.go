package eval

import (
	"bytes"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping/eval/pattern"
)

// lastCompiled returns a way to a pattern that compiles it again only when it or its option has changed.
// One that is constant is checked now.
func lastCompiled[T any](c *compiler, n *expression.Node, compile func(text, option string) (T, error), text, option *term) func(text, option []byte) (T, error) {
	var compiled T
	var err error
	var lastText, lastOption string
	get := func(text, option []byte) (T, error) {
		if string(text) != lastText || string(option) != lastOption {
			lastText, lastOption = string(text), string(option)
			compiled, err = compile(lastText, lastOption)
		}
		return compiled, err
	}
	if len(text.value) > 0 && option.constant {
		if _, err := get(text.value, option.value); err != nil {
			c.fail(text.offset, "%v", failed(n, err))
		}
	}
	return get
}

type matcher interface{ Match(text []byte) bool }

// like is LIKE and REGEXP_LIKE.
func (c *compiler) like(n *expression.Node, args []*term) *term {
	needed, compile := len(args), func(text, escape string) (matcher, error) { return pattern.CompileLike(text, escape) }
	if n.Text == "REGEXP_LIKE" {
		needed, compile = 2, func(text, flags string) (matcher, error) { return pattern.CompileRegexp(text, flags) }
	}
	option := optional(args, 2, null())
	get := lastCompiled(c, n, compile, args[1], option)
	return c.call(n, shape{kind: change.Boolean}, needed, func(dst []byte, args [][]byte) ([]byte, error) {
		m, err := get(args[1], args[2])
		if err != nil {
			return nil, err
		} else if m.Match(args[0]) {
			return append(dst, 1), nil
		}
		return append(dst, 0), nil
	}, args[0], args[1], option)
}

func (c *compiler) regexpReplace(n *expression.Node, args []*term) *term {
	t, search, replacement := c.text(n, args[0]), c.text(n, args[1]), c.text(n, optional(args, 2, null()))
	position, occurrence := c.counter(n, optional(args, 3, numberConstant(1))), c.counter(n, optional(args, 4, numberConstant(0)))
	flags := c.text(n, optional(args, 5, null()))
	get := lastCompiled(c, n, pattern.CompileRegexp, search, flags)
	if len(search.value) > 0 && flags.constant && len(position.value) > 0 && len(occurrence.value) > 0 && c.mistake == nil {
		compiled, _ := get(search.value, flags.value)
		if err := compiled.CheckReplacement(replacement.value, count(position.value), count(occurrence.value)); err != nil {
			return c.fail(n.Offset, "%v", failed(n, err))
		}
	}
	// An empty match may stand before each character and after the last, and each \1 may repeat all that matched.
	matches, groups := t.length+1, replacement.length/2
	if len(occurrence.value) > 0 && count(occurrence.value) > 0 {
		matches = 1
	}
	if replacement.constant {
		groups = bytes.Count(replacement.value, []byte(`\`))
	}
	s := textShape(min(t.length*max(groups, 1), mostText)+matches*replacement.length, t.wide || replacement.wide)
	return c.call(n, s, 3, func(dst []byte, args [][]byte) ([]byte, error) {
		if len(args[3]) == 0 {
			return append(dst, args[0]...), nil
		}
		compiled, err := get(args[3], args[4])
		if err != nil {
			return nil, err
		}
		return compiled.Replace(dst, args[0], args[5], count(args[1]), count(args[2]), mostText)
	}, t, position, occurrence, search, flags, replacement)
}
