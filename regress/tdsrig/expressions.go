package tdsrig

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	tokenPattern   = regexp.MustCompile(`\[(?:[^\]]|\]\])*\]|"(?:[^"]|"")*"|N?'(?:[^']|'')*'|\d+\.\d+|@*\w+|<>|<=|>=|\S`)
	knownCollation = regexp.MustCompile(`^(SQL_)?Latin1_General(_100|_CP1)?_(BIN2?|C[IS]_AS)$`)
)

// parser translates T-SQL for SQLite as it reads it, and refuses what it does not know.
type parser struct {
	*session
	tokens    []string
	variables map[string]*variable
	// count is the rows of the last statement, or -1; triggered is those of its triggers.
	count, triggered int64
	// triggerOn is the table whose trigger is being read.
	triggerOn string
}

type variable struct {
	dataType
	value any
}

func newParser(s *session, text string) *parser {
	if s == nil {
		return &parser{tokens: tokenPattern.FindAllString(text, -1)}
	}
	tokens, known := s.server.tokens.Load(text)
	if !known {
		tokens = tokenPattern.FindAllString(text, -1)
		s.server.tokens.Store(text, tokens)
	}
	return &parser{session: s, tokens: tokens.([]string)}
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	p.insist(len(p.tokens) > 0)
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) insist(holds bool) {
	if !holds {
		refuse(102, "Incorrect syntax near '%s'.", strings.Join(p.tokens[:min(5, len(p.tokens))], " "))
	}
}

// take reads these words, if they come next.
func (p *parser) take(words string) bool {
	rest := p.tokens
	if len(rest) == 0 || rest[0][0]|0x20 != words[0]|0x20 {
		return false
	}
	for word := range strings.FieldsSeq(words) {
		if len(rest) == 0 || !strings.EqualFold(rest[0], word) {
			return false
		}
		rest = rest[1:]
	}
	p.tokens = rest
	return true
}

func (p *parser) want(words string) { p.insist(p.take(words)) }

// oneOf reads and returns the first choice that comes next; or "".
func (p *parser) oneOf(choices ...string) string {
	if i := slices.IndexFunc(choices, p.take); i >= 0 {
		return choices[i]
	}
	return ""
}

func (p *parser) atEnd() bool {
	p.take(";")
	return len(p.tokens) == 0
}

func (p *parser) list(item func() string) []string {
	items := []string{item()}
	for p.take(",") {
		items = append(items, item())
	}
	return items
}

func (p *parser) enclosed(item func() string) []string {
	p.want("(")
	items := p.list(item)
	p.want(")")
	return items
}

func commas(items []string) string { return strings.Join(items, ", ") }

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (p *parser) atName() bool {
	const reserved = " ADD ALL AND AS BY CASE CHECK COLUMN DELETE DISTINCT END FROM GROUP IN INDEX INSERT JOIN KEY LEFT NOT NULL ON OR ORDER PRECISION ROWCOUNT SELECT SET TABLE TOP UPDATE USER VALUES WHERE WITH "
	token := strings.ToUpper(p.peek())
	return len(token) > 0 && (token[0] == '[' || token[0] == '"' ||
		token[0] >= 'A' && token[0] <= 'Z' && !strings.Contains(token, "'") && !strings.Contains(reserved, " "+token+" "))
}

func (p *parser) name() string {
	p.insist(p.atName())
	name := p.next()
	if last := name[len(name)-1:]; last == "]" || last == `"` {
		name = strings.ReplaceAll(name[1:len(name)-1], last+last, last)
	}
	if len(wide(name)) > 2*128 {
		refuse(103, "The identifier is too long. Maximum length is 128.")
	}
	return name
}

func (p *parser) quotedName() string { return quote(p.name()) }

// object reads a table's name, and returns its id.
func (p *parser) object() string {
	schema, name := "dbo", p.name()
	if p.take(".") {
		schema, name = name, p.name()
	}
	return strings.ToLower(schema + "." + name)
}

func (p *parser) integer() int {
	n, err := strconv.Atoi(p.peek())
	p.insist(err == nil)
	p.next()
	return n
}

func (p *parser) text() string {
	p.insist(strings.HasSuffix(p.peek(), "'") && len(p.peek()) > 1)
	_, text, _ := strings.Cut(p.next(), "'")
	return strings.ReplaceAll(text[:len(text)-1], "''", "'")
}

func (p *parser) dataType() dataType {
	t := dataType{name: strings.ToLower(p.next())}
	t.size = map[string]int{"bit": 1, "tinyint": 1, "smallint": 2, "int": 4, "bigint": 8, "real": 4, "float": 8, "date": 3}[t.name]
	if t.size > 0 {
		return t
	}
	p.want("(")
	switch {
	case t.name == "datetime2":
		t.size, t.scale = 8, p.integer()
	case t.name == "decimal" || t.name == "numeric":
		if t.size, t.precision = 17, p.integer(); p.take(",") {
			t.scale = p.integer()
		}
	case typeCodes[t.name] == 0:
		refuse(2715, "Cannot find data type %s.", t.name)
	case strings.Contains(t.name, "var") && p.take("max"):
		t.size = -1
	case t.name[0] == 'n':
		t.size = 2 * p.integer()
	default:
		t.size = p.integer()
	}
	if t.size == 0 || t.size > 8000 || t.precision > 38 || t.scale > max(t.precision, 7) {
		refuse(131, "The size given to the type %s exceeds the maximum allowed.", t.name)
	}
	p.want(")")
	return t
}

// declarations cuts each value to its parameter's type, in silence.
func (p *parser) declarations(given map[string]any, outputs []string) map[string]*variable {
	variables := map[string]*variable{}
	p.list(func() string {
		name, v := p.next(), &variable{dataType: p.dataType()}
		value, ok := given[name]
		if !ok || p.take("OUTPUT") != slices.Contains(outputs, name) {
			refuse(8178, "The parameterized query expects the parameter '%s', which was not supplied as declared.", name)
		}
		var err error
		v.value, err = v.convert(value, true)
		must(err)
		variables[name] = v
		return name
	})
	if !p.atEnd() || len(variables) != len(given) {
		refuse(8144, "Procedure or function has too many arguments specified.")
	}
	return variables
}

// nullText is a NULL of a text type, which a binary column does not take.
const nullText = "(NULL)"

func literal(value any) string {
	switch v := value.(type) {
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return fmt.Sprintf("from_bits(%d)", int64(math.Float64bits(v)))
	case []byte:
		return fmt.Sprintf("x'%x'", v)
	case string:
		if strings.Contains(v, "\x00") {
			return fmt.Sprintf("(x'%x' || '')", v)
		}
		return "'" + strings.ReplaceAll(v, "'", "''") + "'"
	}
	return "NULL"
}

func (t dataType) converted(value string, cut, nullable bool) string {
	return fmt.Sprintf("convert(%s, '%s', %d, %d, %d, %t, %t)", value, t.name, t.size, t.precision, t.scale, cut, nullable)
}

// collation returns SQLite's. All of them ignore trailing spaces.
func collation(name string) string {
	if !knownCollation.MatchString(name) {
		refuse(448, "Invalid collation '%s'.", name)
	}
	if strings.Contains(name, "_CI_") {
		return " COLLATE ci"
	}
	return " COLLATE rtrim"
}

func (p *parser) condition() string {
	condition := p.predicate()
	for word := p.oneOf("AND", "OR"); word != ""; word = p.oneOf("AND", "OR") {
		condition += " " + word + " " + p.predicate()
	}
	return condition
}

func (p *parser) predicate() string {
	switch {
	case p.take("NOT"):
		return "NOT " + p.predicate()
	case p.take("EXISTS"):
		return "EXISTS " + p.operand()
	case p.peek() == "(" && len(p.tokens) > 1 && !strings.EqualFold(p.tokens[1], "SELECT"):
		return "(" + commas(p.enclosed(p.condition)) + ")"
	}
	left := p.value()
	if test := p.oneOf("IS NULL", "IS NOT NULL"); test != "" {
		return left + " " + test
	}
	operator := p.oneOf("=", "<>", "<=", ">=", "<", ">")
	p.insist(operator != "")
	comparison := left + " " + operator + " " + p.value()
	if !strings.HasPrefix(left, `"`) && !strings.Contains(comparison, " COLLATE ") {
		comparison += " COLLATE ci" // the database's
	}
	return comparison
}

func (p *parser) value() string {
	value := p.operand()
	if p.take("COLLATE") {
		value += collation(p.name())
	}
	if p.take("+") {
		return "plus(" + value + ", " + p.value() + ")"
	}
	return value
}

// cast works a parameter's value out at once, since SQLite is slow with thousands of constant expressions.
func (p *parser) cast() string {
	v, before := p.variables[p.peek()], len(p.tokens)
	value := p.value()
	alone := v != nil && len(p.tokens) == before-1
	p.want("AS")
	t := p.dataType()
	if p.want(")"); alone {
		if converted, err := t.convert(v.value, true); err == nil {
			return literal(converted)
		}
	}
	return t.converted(value, true, true)
}

func (p *parser) operand() string {
	switch token := p.peek(); {
	case p.take("NULL"):
		return "NULL"
	case p.take("@@ROWCOUNT"):
		return literal(p.rowCount)
	case p.take("COUNT ( * )"):
		return "COUNT(*)"
	case p.take("-"):
		return "-" + strconv.Itoa(p.integer())
	case p.take("( SELECT"):
		query, _, _ := p.selection()
		p.want(")")
		return "(" + query + ")"
	case p.take("CAST ("):
		return p.cast()
	case strings.HasPrefix(token, "@"):
		v := p.variables[p.next()]
		if v == nil {
			refuse(137, "Must declare the scalar variable %s.", token)
		} else if v.value == nil && v.isText() {
			return nullText
		}
		return literal(v.value)
	case strings.HasSuffix(token, "'"):
		return literal(p.text())
	case token != "" && token[0] >= '0' && token[0] <= '9':
		return p.next()
	}
	if p.take("SCHEMA_NAME ( )") {
		return "'dbo'"
	}
	if function := p.oneOf("OBJECT_ID (", "OBJECT_NAME (", "OBJECT_SCHEMA_NAME (", "TYPE_NAME (", "DATALENGTH (", "MIN (", "MAX ("); function != "" {
		call := function + p.value() + ")"
		p.want(")")
		return call
	}
	name := p.quotedName()
	if p.take(".") {
		name += "." + p.quotedName()
	}
	return name
}
