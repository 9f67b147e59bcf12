package ddl

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// Type is a column's type, with synonyms resolved and defaults filled in.
type Type struct {
	// Name has no sizes, as in INTERVAL DAY TO SECOND. A user's type keeps its own name.
	Name string
	// Size is a length, a precision or an interval's leading digits; 0 where there is none.
	Size int
	// Scale is as in change.Column.
	Scale int
	// InCharacters is true for a length with CHAR.
	InCharacters bool
	// Written is the type as the statement has it, in upper case.
	Written string
}

// String returns the type as SQL*Plus describes it.
func (t Type) String() string {
	switch {
	case strings.HasPrefix(t.Name, "TIMESTAMP"):
		return fmt.Sprintf("TIMESTAMP(%d)%s", t.Scale, strings.TrimPrefix(t.Name, "TIMESTAMP"))
	case t.Name == "INTERVAL YEAR TO MONTH":
		return fmt.Sprintf("INTERVAL YEAR(%d) TO MONTH", t.Size)
	case t.Name == "INTERVAL DAY TO SECOND":
		return fmt.Sprintf("INTERVAL DAY(%d) TO SECOND(%d)", t.Size, t.Scale)
	case t.Size == 0:
		return t.Name
	case t.InCharacters:
		return fmt.Sprintf("%s(%d CHAR)", t.Name, t.Size)
	case t.Name == "NUMBER" && t.Scale != 0:
		return fmt.Sprintf("NUMBER(%d,%d)", t.Size, t.Scale)
	}
	return fmt.Sprintf("%s(%d)", t.Name, t.Size)
}

// MostDigits is the precision of INTEGER and of NUMBER(*,s).
const MostDigits = 38

func (p *parser) columnType() Type {
	start := p.tokens
	t := p.resolveType()
	var written strings.Builder
	previous := token{kind: symbol}
	for _, part := range start[:len(start)-len(p.tokens)] {
		if part.kind != symbol && (previous.kind != symbol || previous.is(")")) {
			written.WriteByte(' ')
		}
		written.WriteString(strings.ToUpper(part.text))
		previous = part
	}
	t.Written = written.String()
	return t
}

func (p *parser) resolveType() Type {
	switch {
	case p.take("NUMBER"):
		return p.numberType(Type{Name: "NUMBER", Scale: change.NoScale})
	case p.takeAny("NUMERIC", "DECIMAL", "DEC", "INTEGER", "INT", "SMALLINT"):
		return p.numberType(Type{Name: "NUMBER", Size: MostDigits})
	case p.take("FLOAT"), p.take("DOUBLE", "PRECISION"):
		return Type{Name: "FLOAT", Size: p.size(126, 1, 126), Scale: change.NoScale}
	case p.take("REAL"):
		return Type{Name: "FLOAT", Size: 63, Scale: change.NoScale}
	case p.takeAny("VARCHAR2", "VARCHAR"), p.take("CHAR", "VARYING"), p.take("CHARACTER", "VARYING"):
		return p.sizedType("VARCHAR2", true)
	case p.takeAny("CHAR", "CHARACTER"):
		return p.sizedType("CHAR", false)
	case p.take("NVARCHAR2"), p.take("NCHAR", "VARYING"), p.take("NATIONAL", "CHAR", "VARYING"),
		p.take("NATIONAL", "CHARACTER", "VARYING"):
		return p.sizedType("NVARCHAR2", true)
	case p.take("NCHAR"), p.take("NATIONAL", "CHAR"), p.take("NATIONAL", "CHARACTER"):
		return p.sizedType("NCHAR", false)
	case p.take("RAW"):
		return p.sizedType("RAW", true)
	case p.take("LONG", "RAW"):
		return Type{Name: "LONG RAW"}
	case p.take("LONG", "VARCHAR"):
		return Type{Name: "LONG"}
	case p.take("BOOL"):
		return Type{Name: "BOOLEAN"}
	case p.take("TIMESTAMP"):
		return p.timestampType()
	case p.take("INTERVAL", "YEAR"):
		t := Type{Name: "INTERVAL YEAR TO MONTH", Size: p.size(2, 0, 9)}
		p.expect("TO", "MONTH")
		return t
	case p.take("INTERVAL", "DAY"):
		t := Type{Name: "INTERVAL DAY TO SECOND", Size: p.size(2, 0, 9)}
		p.expect("TO", "SECOND")
		t.Scale = p.size(6, 0, 9)
		return t
	case !p.peek().isName(), p.atAttribute():
		p.unexpected("a type")
	}
	return p.namedType()
}

func (p *parser) atAttribute() bool {
	return p.peek().is("NOT", "NULL", "DEFAULT", "CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "ANNOTATIONS",
		"VISIBLE", "INVISIBLE", "ENCRYPT", "DECRYPT", "GENERATED", "AS", "COLLATE", "RESERVABLE", "DROP")
}

// namedType reads a type whose sizes do not matter, such as DATE, UROWID(100) or a user's.
func (p *parser) namedType() Type {
	prefix := ""
	if p.peek().is("REF", "DOMAIN") {
		prefix = p.next().text + " "
	}
	owner, name := p.qualifiedName()
	p.skipList()
	if owner != "" && (name != "XMLTYPE" || owner != "SYS" && owner != "PUBLIC") {
		name = owner + "." + name
	}
	return Type{Name: prefix + name}
}

func (p *parser) numberType(t Type) Type {
	if !p.take("(") {
		return t
	}
	if !p.take("*") {
		t.Size, t.Scale = p.integer(1, MostDigits), 0
	} else if p.at(",") {
		t.Size = MostDigits
	}
	if p.take(",") {
		t.Scale = p.integer(-84, 127)
	}
	p.expect(")")
	return t
}

func (p *parser) sizedType(name string, required bool) Type {
	t := Type{Name: name, Size: 1}
	if !p.take("(") {
		if required {
			p.unexpected("the length of " + name)
		}
		return t
	}
	t.Size = p.integer(1, 32767)
	t.InCharacters = !p.take("BYTE") && p.take("CHAR") && name[0] != 'N'
	p.expect(")")
	return t
}

func (p *parser) timestampType() Type {
	t := Type{Name: "TIMESTAMP", Scale: p.size(6, 0, 9)}
	if p.take("WITH", "TIME", "ZONE") {
		t.Name += " WITH TIME ZONE"
	} else if p.take("WITH", "LOCAL", "TIME", "ZONE") {
		t.Name += " WITH LOCAL TIME ZONE"
	}
	return t
}

// size reads a number in parentheses, if there is one.
func (p *parser) size(standard, least, most int) int {
	if !p.take("(") {
		return standard
	}
	n := p.integer(least, most)
	p.expect(")")
	return n
}

func (p *parser) integer(least, most int) int {
	sign := ""
	if p.take("-") {
		sign = "-"
	}
	n, err := strconv.Atoi(sign + p.peek().text)
	if err != nil || n < least || n > most {
		p.unexpected(fmt.Sprintf("a number from %d to %d", least, most))
	}
	p.next()
	return n
}
