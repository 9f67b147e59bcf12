package oraclerig

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// translator turns a query of Oracle's into one of SQLite's, a token at a time.
type translator struct {
	session *session
	rest    tokens
	last    token
	out     []string
	args    []any
	// SQLite cannot calculate with tagged values, as the numbers in a user's table are.
	arithmetic, userTable bool
	namesRowID            bool
}

// level is what is known of the query or list within one pair of brackets.
type level struct {
	clause string
	// limit stands for a condition on ROWNUM, which is the same only while the level is plain.
	limit    string
	notPlain bool
	star     bool
	// nulls is where the present term of ORDER BY puts them, unless it says so itself.
	nulls  string
	commas int
}

func translate(s *session, query tokens) (string, []any, error) {
	t := &translator{session: s, rest: query, namesRowID: slices.ContainsFunc(query, func(t token) bool { return t.is("ROWID") })}
	if _, err := t.level(); err != nil {
		return "", nil, err
	}
	if len(t.rest) > 0 {
		return "", nil, ora(933)
	}
	if t.arithmetic && t.userTable {
		return "", nil, unsupported("arithmetic in a query of a user's table")
	}
	return strings.Join(t.out, " "), t.args, nil
}

func (t *translator) emit(texts ...string) { t.out = append(t.out, texts...) }

func (t *translator) bind(value any) {
	t.emit("?")
	t.args = append(t.args, value)
}

// level translates up to a closing bracket or the end.
func (t *translator) level() (*level, error) {
	l := &level{}
	for len(t.rest) > 0 && !t.rest.peek(0).is(")") {
		next := t.rest.next()
		if err := t.token(l, next); err != nil {
			return nil, err
		}
		if t.last = next; next.is("(") {
			t.last.text = ")"
		}
	}
	if l.clause == "SELECT" {
		return nil, ora(923)
	}
	if l.limit != "" && l.notPlain {
		return nil, unsupported("ROWNUM beside OR, NOT, DISTINCT, UNION, grouping or ordering")
	}
	t.emit(l.nulls, l.limit)
	return l, nil
}

func (t *translator) token(l *level, next token) error {
	switch {
	case next.kind == valueToken:
		if _, integer := next.value.(int64); integer && next.text != "" {
			t.emit(fmt.Sprint(next.value)) // ORDER BY 1 must stay a literal
		} else {
			t.bind(next.value)
		}
	case next.kind == symbolToken:
		return t.symbol(l, next.text)
	case !next.isName():
		return t.keyword(l, next.text)
	case l.clause == "FROM" && (t.last.is("FROM") || t.last.is("JOIN") || t.last.is(",")):
		return t.source(l, next)
	case next.kind == quotedToken:
		t.emit(quote(next.text))
	default:
		return t.word(l, next.text)
	}
	return nil
}

func (t *translator) symbol(l *level, text string) error {
	afterOperand := t.last.isName() || t.last.kind == valueToken || t.last.is(")") || t.last.is("END")
	switch text {
	case "(":
		list := t.last.is("IN")
		t.emit("(")
		t.last = token{kind: symbolToken, text: "("}
		inner, err := t.level()
		if err != nil {
			return err
		}
		if !t.rest.take(")") {
			return ora(933, "a bracket is not closed")
		}
		if list && inner.clause == "" && inner.commas >= 1000 {
			return ora(1795)
		}
		if list && t.last.is("(") {
			return ora(933, "the list is empty")
		}
		text = ")"
	case ",":
		l.commas++
		if l.clause == "ORDER" {
			t.emit(l.nulls)
			l.nulls = "NULLS LAST"
		}
	case ";":
		return ora(911, text)
	case "||", "/":
		return unsupported("the operator " + text)
	case "*":
		if afterOperand {
			return t.operator(text)
		}
		l.star = true
	case "+", "-":
		if literal := t.rest.peek(0); !afterOperand && literal.kind == valueToken && literal.text != "" {
			value, err := model.Number(text + literal.text)
			t.rest[0].value = number(value.Stored)
			return err
		}
		return t.operator(text)
	}
	t.emit(text)
	return nil
}

// operator translates arithmetic, unless an operand is plainly no integer.
func (t *translator) operator(text string) error {
	for _, operand := range []token{t.last, t.rest.peek(either(t.rest.peek(1).is("."), 2, 0))} {
		_, integer := operand.value.(int64)
		isDate := func(end string) bool { return strings.HasSuffix(operand.text, end) }
		if operand.kind == valueToken && !integer || slices.ContainsFunc([]string{"TIME", "TIMESTAMP", "DATE", "CREATED"}, isDate) {
			return unsupported("arithmetic on dates, fractions or text")
		}
	}
	t.arithmetic = true
	t.emit(text)
	return nil
}

func (t *translator) keyword(l *level, word string) error {
	switch word {
	case "SELECT", "FROM", "WHERE":
		l.clause = word
	case "UNION", "GROUP", "ORDER", "HAVING":
		if l.clause == "SELECT" {
			return ora(923)
		}
		l.clause, l.notPlain, l.star = word, true, false
		if word == "ORDER" {
			l.nulls = "NULLS LAST"
		}
	case "OR", "DISTINCT":
		l.notPlain = true
	case "AS":
		if l.clause == "FROM" {
			return ora(933, "AS cannot come before a table's alias")
		}
	case "DESC":
		l.nulls = "NULLS FIRST"
	case "NULLS":
		l.nulls = ""
		word += " " + t.rest.next().text
	}
	t.emit(word)
	return nil
}

// word translates an unquoted name: a pseudocolumn, a function or a column.
func (t *translator) word(l *level, word string) error {
	s := t.session.server
	if word == "SYS" && strings.HasPrefix(t.rest.peek(1).text, "DBMS_") && t.rest.take(".") {
		word = t.rest.next().text
	}
	if strings.HasPrefix(word, "DBMS_") && t.rest.take(".") {
		word += "_" + t.rest.next().text
	}
	switch {
	case t.rest.peek(0).is("("):
		return t.call(l, word)
	case word == "ROWID":
		t.emit(quote(rowIDColumn))
	case word == "ROWNUM":
		return t.rowLimit(l)
	case word == "SYSTIMESTAMP":
		_, offset := s.now.In(s.options.Zone).Zone()
		t.bind(tag(tns.TimestampZoned, model.TimestampZoned(s.now.In(time.FixedZone("", offset))).Stored))
	case word == "SYSDATE":
		t.bind(s.date(s.now))
	case word == "DBTIMEZONE":
		t.bind("+00:00")
	case word == "SESSIONTIMEZONE":
		t.bind(t.session.settings["TIME_ZONE"])
	case word == "USER":
		t.bind(s.User())
	default:
		t.emit(quote(word))
	}
	return nil
}

func (t *translator) call(l *level, name string) error {
	switch name {
	case "NVL":
		name = "IFNULL"
	case "COALESCE", "NULLIF":
	case "UPPER", "LOWER":
		t.arithmetic = true // no more than arithmetic can they take a tagged value
	case "MIN", "MAX", "COUNT", "SUM":
		l.notPlain, t.arithmetic = true, t.arithmetic || name == "SUM"
	case "XMLSERIALIZE":
		end := slices.IndexFunc(t.rest, func(t token) bool { return t.is(")") })
		if end < 5 || !t.rest[1].is("CONTENT") || !t.rest[end-2].is("AS") || !t.rest[end-1].is("CLOB") {
			return unsupported("this form of XMLSERIALIZE")
		}
		t.rest = slices.Concat(t.rest[:1], t.rest[2:end-2], t.rest[end:])
	default:
		if _, known := functions()[name]; !known {
			return ora(904, name)
		}
	}
	t.emit(name)
	return nil
}

func (t *translator) rowLimit(l *level) error {
	operator := t.rest.next()
	limit, valid := whole(t.rest.next().value)
	after := t.rest.peek(0)
	if !valid || l.clause != "WHERE" || l.limit != "" || t.last.is("NOT") || after.kind == symbolToken && !after.is(")") ||
		!operator.is("<=") && (!operator.is("=") || limit != 1) {
		return unsupported("ROWNUM other than in WHERE ROWNUM <= n")
	}
	l.limit = fmt.Sprint("LIMIT ", limit)
	t.emit("1")
	return nil
}

// source translates the name of a view or table into a query of what the session sees in it.
func (t *translator) source(l *level, first token) error {
	owner, name := "", first.text
	if t.rest.take(".") {
		owner, name = name, t.rest.next().text
	}
	var query string
	var err error
	if owner == "" || owner == "SYS" {
		query, err = t.session.view(name)
	} else {
		query, err = t.table(l, owner, name)
	}
	t.emit("(", query, ")")
	if !t.rest.peek(0).isName() {
		t.emit(quote(name))
	}
	return err
}

func (t *translator) table(l *level, owner, name string) (string, error) {
	s := t.session.server
	found, err := t.session.table(owner, name)
	if err != nil {
		return "", err
	}
	if l.star && t.namesRowID {
		return "", unsupported("* of a table in a query that names ROWID")
	}
	scn := s.scn
	if t.rest.take("AS", "OF", "SCN") {
		var valid bool
		switch scn, valid = whole(t.rest.next().value); {
		case !valid || scn > s.scn:
			return "", ora(8181)
		case scn < s.oldestUndo:
			return "", ora(1555)
		case scn < found.changed:
			return "", ora(1466)
		}
	}
	t.userTable = true
	return found.asOf(scn, t.namesRowID), nil
}
