package oraclerig

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

type tokenKind uint8

const (
	// wordToken is a keyword or unquoted name, in upper case. The zero token is the end.
	wordToken tokenKind = iota + 1
	quotedToken
	// valueToken is a literal or a bind.
	valueToken
	symbolToken
)

type token struct {
	kind  tokenKind
	text  string
	value any
}

func (t token) is(text string) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && t.text == text
}

func (t token) isName() bool {
	return t.kind == quotedToken || t.kind == wordToken && !isKeyword(t.text)
}

// isKeyword reports whether SQLite reads a word as Oracle does.
func isKeyword(word string) bool {
	return strings.Contains(" SELECT DISTINCT FROM WHERE AND OR NOT NULL IS IN LIKE ESCAPE BETWEEN EXISTS CASE WHEN THEN ELSE END AS "+
		"JOIN LEFT RIGHT FULL INNER OUTER CROSS ON UNION ALL ORDER GROUP BY HAVING ASC DESC NULLS ", " "+word+" ")
}

const tokenPattern = `^(?s:\s+|--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"[^"]+"|:\w+|[A-Za-z][\w$#]*|` +
	`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|=>|<=|>=|<>|!=|\|\||[-+*/=<>(),.;])`

// tokens is the rest of a statement.
type tokens []token

// scan splits a statement, and puts the binds in their places in the order in which they come.
func scan(pattern *regexp.Regexp, sql string, binds []tns.Bind) (tokens, error) {
	var all tokens
	for sql != "" {
		text := pattern.FindString(sql)
		if text == "" {
			return nil, ora(911, sql[:min(len(sql), 20)])
		}
		sql = sql[len(text):]
		switch first := text[0]; {
		case first <= ' ' || strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*"):
		case text == "''":
			all = append(all, token{kind: valueToken})
		case first == '\'':
			all = append(all, token{kind: valueToken, value: strings.ReplaceAll(text[1:len(text)-1], "''", "'")})
		case first == '"':
			all = append(all, token{kind: quotedToken, text: text[1 : len(text)-1]})
		case first == ':':
			if len(binds) == 0 {
				return nil, ora(1008)
			}
			all, binds = append(all, token{kind: valueToken, value: receive(binds[0])}), binds[1:]
		case first >= '0' && first <= '9' || first == '.' && text != ".":
			value, err := model.Number(text)
			if err != nil {
				return nil, ora(1722, text)
			}
			all = append(all, token{kind: valueToken, text: text, value: number(value.Stored)})
		case first >= 'A' && first != '|':
			all = append(all, token{kind: wordToken, text: strings.ToUpper(text)})
		default:
			all = append(all, token{kind: symbolToken, text: text})
		}
	}
	if len(binds) > 0 {
		return nil, ora(1006)
	}
	return all, nil
}

func (ts *tokens) peek(ahead int) token {
	if ahead >= len(*ts) {
		return token{}
	}
	return (*ts)[ahead]
}

func (ts *tokens) next() token {
	t := ts.peek(0)
	*ts = (*ts)[min(1, len(*ts)):]
	return t
}

// take skips the words and symbols if they all come next.
func (ts *tokens) take(texts ...string) bool {
	for i, text := range texts {
		if !ts.peek(i).is(text) {
			return false
		}
	}
	*ts = (*ts)[len(texts):]
	return true
}

// name reads [OWNER.]NAME.
func (ts *tokens) name() (owner, name string) {
	name = ts.next().text
	if ts.take(".") {
		return name, ts.next().text
	}
	return "", name
}

// whole returns a value that is a whole number from 0 up, or the text of one.
func whole(value any) (uint64, bool) {
	t, data, err := stored(value)
	if err != nil {
		return 0, false
	}
	n, err := strconv.ParseUint(argument{t, data}.text(), 10, 64)
	return n, err == nil
}

// quote returns a name for SQLite, which ignores case: a mark keeps "id" apart from ID.
func quote(name string) string {
	out := []byte{'`'}
	for _, c := range []byte(name) {
		switch {
		case c >= 'a' && c <= 'z':
			out = append(out, '^')
		case c == '`':
			out = append(out, c)
		}
		out = append(out, c)
	}
	return string(out) + "`"
}
