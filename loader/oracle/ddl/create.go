package ddl

import (
	"errors"
	"fmt"
	"slices"
)

func (p *parser) create(s *Statement) {
	table := &Table{}
	for isTableModifier(p.peek()) {
		switch t := p.next(); t.text {
		case "TEMPORARY":
			table.Organization = Temporary
		case "IMMUTABLE", "BLOCKCHAIN":
			table.Hidden = t.text
		}
	}
	if !p.take("TABLE") {
		return
	}
	s.Kind, s.Temporary, s.IfNotExists = CreateTable, table.Organization == Temporary, p.take("IF", "NOT", "EXISTS")
	s.Owner, s.Name = p.qualifiedName()
	if p.take("SHARING", "=") {
		p.take("EXTENDED")
		p.next()
	}
	if p.at("OF") {
		p.failf("the columns of an object table are not in its statement")
	}
	var elements []*parser
	if p.at("(") {
		elements = p.list()
	}
	// The properties go first: before AS SELECT, columns have no types.
	p.properties(s, table)
	if elements == nil {
		p.failf("the list of columns is missing")
	}
	for _, element := range elements {
		element.element(table)
	}
	if err := table.check(); err != nil && s.Err == nil {
		s.Err = &Error{s.Line, err.Error()}
	}
	if s.Err == nil {
		s.Table = table
	}
}

// properties reads what follows the columns.
func (p *parser) properties(s *Statement, table *Table) {
	for p.more() {
		switch {
		case p.take("STORE", "AS"):
		case p.at("AS", "SELECT"), p.at("AS", "WITH"), p.at("AS", "("):
			s.AsSelect = true
			p.failf("CREATE TABLE AS SELECT does not state its columns")
		case p.at("FOR", "EXCHANGE"):
			p.failf("CREATE TABLE FOR EXCHANGE does not state its columns")
		case p.at(")"):
			p.failf("a parenthesis closes nothing; another may end the list of columns too early")
		case p.take("ORGANIZATION", "INDEX"):
			table.Organization = IndexOrganized
		case p.take("OVERFLOW"):
			table.Overflow = true
		case p.take("ORGANIZATION", "EXTERNAL"):
			table.Organization = External
		case p.take("CLUSTER"):
			table.Organization = Clustered
			_, table.Cluster = p.qualifiedName()
		case p.take("ENABLE", "ROW", "MOVEMENT"):
			table.RowMovement = true
		case p.take("PARTITION", "BY"), p.take("PARTITIONSET", "BY"):
			table.Partitioned = true
		case p.take("ROW", "ARCHIVAL"):
			table.Hidden = "ROW ARCHIVAL"
		case p.take("DISABLE", "PRIMARY", "KEY"):
			table.Key.Disabled = true
		default:
			p.skip()
		}
	}
}

// element reads a column or constraints, in CREATE TABLE or after ADD.
func (p *parser) element(table *Table) {
	switch {
	case *p.err != nil:
	case p.at("PERIOD", "FOR"):
		table.Hidden = "PERIOD FOR"
	case p.atConstraint():
		for name := ""; p.more(); {
			switch {
			case p.takeAny("CONSTRAINT", "CONSTRAINTS"):
				name = p.name()
			case p.take("PRIMARY", "KEY"):
				p.key(table, Key{Name: name, Columns: p.names()})
			case p.take("UNIQUE"):
				p.unique(table, Key{Name: name, Columns: p.names()})
			default:
				name = ""
				p.skip()
			}
		}
	default:
		p.roomForColumn(len(table.Columns))
		column := Column{Name: p.name()}
		if !p.peek().is("AS", "GENERATED", "VISIBLE", "INVISIBLE") {
			column.Type = p.columnType()
		}
		p.attributes(table, &column)
		if column.Type.Name == "" && !column.Virtual {
			p.failf("the column %s has no type", column.Name)
		}
		table.Columns = append(table.Columns, column)
	}
}

func (p *parser) atConstraint() bool {
	return p.peek().is("CONSTRAINT", "UNIQUE", "CHECK") || p.at("PRIMARY", "KEY") || p.at("FOREIGN", "KEY") ||
		p.at("SUPPLEMENTAL", "LOG") || p.at("SCOPE", "FOR") || p.at("REF", "(") ||
		p.at("CONSTRAINTS") && len(p.tokens) > 2 && p.tokens[2].is("PRIMARY", "UNIQUE", "FOREIGN", "CHECK")
}

// key reads a primary key's state, and gives the key to the table.
func (p *parser) key(table *Table, key Key) {
	if table.Key.Columns != nil {
		p.failf("the table has two primary keys")
	}
	disabled, _ := p.constraintState()
	key.Disabled = disabled || table.Key.Disabled
	table.Key = key
}

// unique keeps only a constraint that every row obeys.
func (p *parser) unique(table *Table, key Key) {
	if disabled, lax := p.constraintState(); !disabled && !lax {
		key.Unique = true
		table.Uniques = append(table.Uniques, key)
	}
}

func (t *Table) column(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

func listedTwice(name string) error { return fmt.Errorf("the column %s is listed twice", name) }

func (t *Table) check() error {
	if !slices.ContainsFunc(t.Columns, func(c Column) bool { return !c.Virtual }) {
		return errors.New("the table has no stored column")
	}
	inKey := make(map[string]bool, len(t.Columns))
	for _, column := range t.Columns {
		if _, listed := inKey[column.Name]; listed {
			return listedTwice(column.Name)
		}
		inKey[column.Name] = false
	}
	for _, name := range t.Key.Columns {
		if again, listed := inKey[name]; !listed {
			return fmt.Errorf("the primary key names %s, which is not a column", name)
		} else if again {
			return fmt.Errorf("the primary key names %s twice", name)
		}
		inKey[name] = true
	}
	return nil
}
