package grammar

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/redoload/redoload/grammar/expression"
)

// fold gives the form in which keywords are compared.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || isBlank(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
}

// find returns the index of the keyword that a word stands for, or -1.
func find(word string, keywords []string) int {
	word = fold(word)
	return slices.IndexFunc(keywords, func(k string) bool { return fold(k) == word })
}

// unknown refuses a word. guess is the nearest right word, if there is one.
func unknown(v value, what, guess string, accepted []string) *mistake {
	text := fmt.Sprintf("unknown %s %s", what, v)
	if guess != "" {
		text += "; did you mean " + guess + "?"
	}
	return v.mistakef("%s (%s)", text, strings.Join(accepted, ", "))
}

// node is a keyword in the tree of all keywords.
type node struct {
	word, folded string
	// keywords is the path from the root, such as "kafka~Topic".
	keywords  string
	children  []*node
	directive *directive
}

func newKeywordTree(directives []*directive) *node {
	root := &node{}
	for _, d := range directives {
		path := d.path()
		last := len(path) - 1
		for _, word := range append([]string{path[last]}, d.aliases...) {
			root.add(append(path[:last:last], word)).directive = d
		}
	}
	return root
}

func (n *node) add(path []string) *node {
	for i, word := range path {
		child := n.child(word)
		if child == nil {
			child = &node{word: word, folded: fold(word), keywords: strings.Join(path[:i+1], "~")}
			n.children = append(n.children, child)
		}
		n = child
	}
	return n
}

func (n *node) child(word string) *node {
	word = fold(word)
	for _, c := range n.children {
		if c.folded == word {
			return c
		}
	}
	return nil
}

func (n *node) words() []string {
	var words []string
	for _, c := range n.children {
		words = append(words, c.word)
	}
	return words
}

// walk follows a line's keywords as far as they are known. It returns the last
// one's node, and the index of the value after it.
func (n *node) walk(l *line) (*node, int) {
	for i := 0; ; i++ {
		v := l.value(i)
		next := n.child(v.text())
		if v.empty() {
			for _, c := range n.children {
				if c.directive != nil && c.directive.implied {
					next = c
				}
			}
		}
		if next == nil || v.broken {
			return n, i
		}
		n = next
	}
}

// guess returns the keyword that was most likely meant by a word after n, or nil.
func (n *node) guess(v value) *node {
	// A setting without the word of its group, as in "Topic~x".
	for _, group := range n.children {
		if c := group.child(v.text()); c != nil {
			return c
		}
	}
	// Another sign in place of the ~, as in "Table=HR.X" or "Table HR.X".
	if end := strings.IndexAny(v.word(), "=:;,.| "); end > 0 && n.child(v.word()[:end]) != nil {
		return n.child(v.word()[:end])
	}
	return n.child(expression.Nearest(v.text(), n.words()))
}

// refuse says why a line leads to no directive. Its keywords end at n, before v.
func (n *node) refuse(v value, guess *node) *mistake {
	accepted := n.words()
	switch {
	case v.broken:
		return nil
	case v.empty() && n.keywords == "":
		return v.mistakef("the line has no keyword (%s)", strings.Join(accepted, ", "))
	case v.empty():
		return v.mistakef("%s needs another keyword after a ~ (%s)", n.keywords, strings.Join(accepted, ", "))
	case guess == nil:
		return unknown(v, "keyword", "", accepted)
	case !slices.Contains(n.children, guess):
		return unknown(v, "keyword", guess.keywords, accepted)
	case strings.HasPrefix(fold(v.text()), fold(guess.word)) && strings.ContainsAny(v.word(), "=:;,.| "):
		return v.mistakef("unknown keyword %s; a ~ separates the fields, as in %s~...", v, guess.keywords)
	}
	return unknown(v, "keyword", guess.word, accepted)
}
