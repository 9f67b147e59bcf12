package oracletarget

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// node is a token, or with the text "(" all that stands in a pair of parentheses.
// A word is in upper case; names and strings keep their quotes.
type node struct {
	text   string
	inside nodes
}

type nodes []node

var tokenPattern = regexp.MustCompile(`^(?:\s+|'(?:[^']|'')*'|"[^"\x00]+"|:\d+|[A-Za-z][\w$#]*|\d+(?:\.\d+)?|<>|[-+*=<>(),.])`)

// parse numbers the markers in their order, which is how Oracle binds them.
func (s *session) parse(text string) nodes {
	stack, markers := []nodes{nil}, 0
	for text != "" {
		token := tokenPattern.FindString(text)
		text = text[len(token):]
		last := len(stack) - 1
		switch {
		case token == "":
			refuse(911, "invalid character: %.20q", text)
		case token[0] <= ' ':
		case token == "(":
			stack = append(stack, nil)
		case token == ")":
			stack = append(stack[:last-1], append(stack[last-1], node{"(", stack[last]}))
		case token[0] == ':':
			markers++
			stack[last] = append(stack[last], node{text: "?" + strconv.Itoa(markers)})
		case token[0] == '"' && (len(token) > 130 || len(token) > 32 && s.server.options.Major < 12):
			refuse(972, "identifier is too long")
		case token[0] == '"' || token[0] == '\'':
			stack[last] = append(stack[last], node{text: token})
		default:
			stack[last] = append(stack[last], node{text: strings.ToUpper(token)})
		}
	}
	if len(stack) > 1 {
		refuse(907, "missing right parenthesis")
	}
	return stack[0]
}

// index finds a run of words outside parentheses, or returns -1.
func (ns nodes) index(words string) int {
	want := strings.Fields(words)
	for i := 0; i+len(want) <= len(ns); i++ {
		if slices.EqualFunc(ns[i:i+len(want)], want, func(n node, word string) bool { return n.text == word }) {
			return i
		}
	}
	return -1
}

func (ns nodes) cut(words string) (before, after nodes, found bool) {
	if i := ns.index(words); i >= 0 {
		return ns[:i], ns[i+len(strings.Fields(words)):], true
	}
	return ns, nil, false
}

func (ns nodes) list() (items []nodes) {
	for more := len(ns) > 0; more; {
		var item nodes
		item, ns, more = ns.cut(",")
		items = append(items, item)
	}
	return items
}

func (ns *nodes) take(words string) bool {
	if ns.index(words) != 0 {
		return false
	}
	*ns = (*ns)[len(strings.Fields(words)):]
	return true
}

func (ns *nodes) want(words string) {
	if !ns.take(words) {
		refuse(905, "missing keyword %s", words)
	}
}

func (ns nodes) end() {
	if len(ns) > 0 {
		refuse(933, "SQL command not properly ended, at %s", ns[0].text)
	}
}

// group takes parentheses, if they come next.
func (ns *nodes) group() (inside nodes) {
	if len(*ns) > 0 && (*ns)[0].text == "(" {
		inside, *ns = (*ns)[0].inside, (*ns)[1:]
	}
	return inside
}

func isKeyword(word string) bool {
	return strings.Contains(" SELECT DISTINCT FROM WHERE AND OR NOT NULL IS IN LIKE EXISTS CASE WHEN THEN ELSE END ORDER BY ", " "+word+" ")
}

func (n node) isName() bool {
	return n.text[0] == '"' || n.text[0] >= 'A' && !isKeyword(n.text)
}

func (ns *nodes) name() string {
	if len(*ns) == 0 || !(*ns)[0].isName() {
		refuse(904, "invalid identifier")
	}
	name := strings.Trim((*ns)[0].text, `"`)
	*ns = (*ns)[1:]
	return name
}

func (ns nodes) names() (names []string) {
	for _, item := range ns.list() {
		names = append(names, item.name())
		item.end()
	}
	return names
}

func (s *session) qualified(ns *nodes) (owner, name string) {
	if name = ns.name(); ns.take(".") {
		return name, ns.name()
	}
	return s.user, name
}

// quote returns a name for SQLite, which ignores case.
func quote(name string) string {
	var out strings.Builder
	for _, c := range []byte(name) {
		if 'A' <= c && c <= 'Z' || c == '_' {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return "`" + out.String() + "`"
}

func (s *session) table(ns *nodes) *table {
	owner, name := s.qualified(ns)
	t := s.db.tables[owner+`"`+name]
	if t == nil {
		refuse(942, "table or view does not exist")
	}
	return t
}

// translate turns anything but DDL into SQLite's SQL.
func (s *session) translate(text string, binds int) string {
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	if s.translated == nil || s.seen != s.db.version {
		s.translated, s.seen = map[string]string{}, s.db.version
	}
	if s.translated[text] == "" {
		s.translated[text] = s.statement(s.parse(text))
	}
	if marker := func(n int) bool { return strings.Contains(s.translated[text], "?"+strconv.Itoa(n)+" ") }; marker(binds + 1) {
		refuse(1008, "not all variables bound")
	} else if binds > 0 && !marker(binds) {
		refuse(1006, "bind variable does not exist")
	}
	return s.translated[text]
}

func (s *session) statement(ns nodes) string {
	switch {
	case ns.index("SELECT") == 0:
		return s.expression(ns, nil)
	case len(ns) == 2 && ns.take("SAVEPOINT"):
		return "SAVEPOINT " + quote(ns.name())
	case len(ns) == 4 && ns.take("ROLLBACK TO SAVEPOINT"):
		return "ROLLBACK TO " + quote(ns.name())
	case ns.take("DELETE FROM"):
		t := s.table(&ns)
		return "DELETE FROM " + t.stored + s.where(ns, t)
	case ns.take("UPDATE"):
		t := s.table(&ns)
		ns.want("SET")
		assignments, _, _ := ns.cut("WHERE")
		var set []string
		for _, item := range assignments.list() {
			c := t.column(item.name())
			item.want("=")
			set = append(set, c.stored+" = "+s.fitted(c, s.expression(item, t), 1407))
		}
		return "UPDATE " + t.stored + " SET " + strings.Join(set, ", ") + s.where(ns[len(assignments):], t)
	case ns.take("INSERT INTO"):
		return s.insert(ns)
	}
	panic(Ora(900, "invalid SQL statement"))
}

// insert takes one row of VALUES, as Oracle did before 23, or a query.
func (s *session) insert(ns nodes) string {
	t := s.table(&ns)
	names := ns.group().names()
	var values []nodes
	var from string
	if ns.take("VALUES") {
		values = ns.group().list()
		ns.end()
	} else {
		ns.want("SELECT")
		at := ns.index("FROM")
		values, from = ns[:at].list(), strings.TrimPrefix(s.expression(append(nodes{{text: "SELECT"}}, ns[at:]...), nil), "SELECT")
	}
	var columns, fitted []string
	for i, c := range t.columns {
		at, value := slices.Index(names, c.name), cmp.Or(c.fallback, "NULL")
		if names == nil {
			at = i
		}
		if at >= 0 {
			value = s.expression(values[at], nil)
		}
		columns, fitted = append(columns, c.stored), append(fitted, s.fitted(c, value, 1400))
	}
	for _, name := range names {
		t.column(name)
	}
	if len(values) != cmp.Or(len(names), len(columns)) {
		refuse(913, "too many values")
	}
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s %s", t.stored, strings.Join(columns, ", "), strings.Join(fitted, ", "), from)
}

// fitted converts a value to its column. ifNull is the error for NULL in a NOT NULL one.
func (s *session) fitted(c *column, value string, ifNull int) string {
	if !c.notNull {
		ifNull = 0
	}
	return fmt.Sprintf("oracle('fit', %s, '%s', %d, %d, %t, %t, %d)", value, c.kind, c.size, c.scale, c.inCharacters, s.server.options.Latin1, ifNull)
}

func (s *session) where(ns nodes, t *table) string {
	if len(ns) == 0 {
		return ""
	}
	ns.want("WHERE")
	if condition, rest, one := ns.cut("AND ROWNUM = 1"); one {
		rest.end()
		return fmt.Sprintf(" WHERE rowid = (SELECT rowid FROM %s WHERE %s LIMIT 1)", t.stored, s.expression(condition, t))
	}
	return " WHERE " + s.expression(ns, t)
}

// expression also translates a query. t is the table whose columns it names, if that is known.
func (s *session) expression(ns nodes, t *table) string {
	if left, zone, found := ns.cut("AT TIME ZONE"); found {
		return fmt.Sprintf("oracle('AT TIME ZONE', %s, %s)", s.expression(left, t), s.expression(zone, t))
	}
	var out, limit string
	distinct := ns.index("SELECT DISTINCT") == 0
	if ns.index("SELECT") == 0 {
		_, from, found := ns.cut("FROM")
		if !found {
			refuse(923, "FROM keyword not found where expected")
		}
		if t = nil; from[0].isName() && !isView(from[0].text) {
			t = s.table(&from)
		}
		if before, rest, one := ns.cut("AND ROWNUM = 1"); one {
			rest.end()
			ns, limit = before, "LIMIT 1"
		}
	}
	for compared := false; len(ns) > 0; {
		n, all := ns[0], ns
		ns = ns[1:]
		switch first := n.text[0]; {
		case n.text == "FROM" && ns[0].isName() && !isView(ns[0].text):
			out, distinct = out+"FROM "+s.table(&ns).stored, false
		case n.text == "(":
			out += "(" + s.expression(n.inside, t) + ")"
		case n.text == "''":
			out += "NULL"
		case first == '\'':
			out += "'T" + n.text[1:]
		case first >= '0' && first <= '9' && (strings.Contains(n.text, ".") || len(n.text) > 18):
			out += "oracle('TO_NUMBER', 'T" + n.text + "')"
		case !n.isName():
			out += n.text
		case first != '"' && len(ns) > 0 && ns[0].text == "(":
			out += s.function(n.text, ns.group(), t)
		default:
			name := all.name()
			compared = compared || distinct || len(ns) > 0 && (ns[0].text == "=" || ns[0].text == "<>" || ns[0].text == "IN")
			if c := t.find(name); c != nil && compared && strings.HasSuffix(c.kind, "LOB") {
				refuse(932, "inconsistent datatypes: expected - got %s", c.kind)
			} else if c != nil {
				out += c.stored
			} else {
				out += quote(name)
			}
		}
		out, compared = out+" ", n.text == "="
	}
	return out + limit
}

func (s *session) function(name string, inside nodes, t *table) string {
	var args []string
	for _, item := range inside.list() {
		args = append(args, s.expression(item, t))
	}
	switch list := strings.Join(args, ", "); {
	case name == "COUNT" || name == "MIN" || name == "MAX":
		return name + "(" + list + ")"
	case name == "NVL":
		return "ifnull(" + list + ")"
	case name == "SYS_CONTEXT" && list == "'TUSERENV' , 'TCURRENT_SCHEMA' ":
		return "'T" + s.user + "'"
	case name == "NLS_CHARSET_ID" && list == "'TNCHAR_CS' ":
		return "2000"
	case name == "NLS_CHARSET_ID" && list == "'TCHAR_CS' ":
		return map[bool]string{false: "873", true: "31"}[s.server.options.Latin1]
	case name == "TO_BOOLEAN" && s.server.options.Major < 23:
		refuse(904, "TO_BOOLEAN: invalid identifier")
	case !s.decimalPoint && (name == "TO_NUMBER" || strings.HasPrefix(name, "TO_BINARY")):
		return "oracle('" + name + "', oracle('comma', " + list + "))"
	}
	return "oracle(" + strings.Join(append([]string{"'" + name + "'"}, args...), ", ") + ")"
}
