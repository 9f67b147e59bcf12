package sqlcheck

import (
	"regexp"
	"slices"
	"strings"
)

// Shapes returns the distinct shapes of the statements, shortest first. A shape is itself a statement: every quoted
// name is "N", every bind is :1, and an item between commas or ANDs is left out if its list has had the same before.
// A list keeps its first and last item, so that one of several items stays a list.
func Shapes(statements []string) []string {
	token := regexp.MustCompile(`'[^']*'|"[^"]*"|:\d+|[\w$#]+|\s+|(?s:.)`)
	var shapes []string
	for _, statement := range statements {
		tokens, shape := token.FindAllString(statement, -1), ""
		for len(tokens) > 0 { // more than once only after a stray ")"
			var part string
			part, tokens = reduce(tokens)
			shape += part
		}
		shapes = append(shapes, shape)
	}
	slices.Sort(shapes)
	slices.SortStableFunc(shapes, func(a, b string) int { return len(a) - len(b) })
	return slices.Compact(shapes)
}

// reduce takes tokens up to and including the first unmatched ")". Each item but the first begins with its separator.
func reduce(tokens []string) (shape string, rest []string) {
	var items []string
	var item string
	for len(tokens) > 0 {
		word := tokens[0]
		tokens = tokens[1:]
		switch {
		case word == ")":
			return strings.Join(items, "") + item + word, tokens
		case word == "(":
			word, tokens = reduce(tokens)
			word = "(" + word
		case word == "," || word == "AND":
			// An item with a clause's keyword, or half of a BETWEEN or a CASE, is more than an item.
			if !slices.Contains(items, item) || slices.ContainsFunc(strings.Fields(item), bindsItems) {
				items = append(items, item)
			}
			item = ""
		case len(word) > 2 && word[0] == '"':
			word = `"N"`
		case len(word) > 1 && word[0] == ':':
			word = ":1"
		}
		item += word
	}
	return strings.Join(items, "") + item, nil
}

func bindsItems(word string) bool {
	return slices.Contains([]string{"SELECT", "FROM", "WHERE", "SET", "BY", "BETWEEN", "CASE", "END"}, word)
}
