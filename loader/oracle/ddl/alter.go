package ddl

import (
	"fmt"
	"slices"
	"strings"
)

// Action is what a clause of ALTER TABLE does.
type Action uint8

// The actions. Apply follows the first four.
const (
	AddKey Action = iota
	SetNotNull
	SwitchConstraint
	Partition
	// AlterConstraint drops, renames or modifies a constraint, which matters only for the primary key.
	AlterConstraint
	RenameTable
	// AlterColumns adds, drops, renames or redefines columns.
	AlterColumns
)

// Change is one clause of ALTER TABLE.
type Change struct {
	Action Action
	// Clause is how it begins, for messages.
	Clause string
	// Name is the column, the constraint (empty for PRIMARY KEY) or the table's new name.
	Name string
	Key  Key
	// On is the new state for SetNotNull and SwitchConstraint.
	On bool
}

// Apply changes the table as the clause does, or says why it cannot.
func (t *Table) Apply(c Change) error {
	switch c.Action {
	case AddKey:
		if t.Key.Columns != nil && !slices.Equal(t.Key.Columns, c.Key.Columns) {
			return fmt.Errorf("the table already has the primary key (%s)", strings.Join(t.Key.Columns, ", "))
		}
		t.Key = c.Key
		return t.check()
	case SetNotNull:
		i := t.column(c.Name)
		if i < 0 {
			return fmt.Errorf("MODIFY names %s, which is not a column", c.Name)
		}
		t.Columns[i].NotNull = c.On
	case SwitchConstraint:
		if t.mayBeKey(c.Name) {
			t.Key.Disabled = !c.On
		}
	case Partition:
		t.Partitioned = true
	case AlterConstraint:
		if t.mayBeKey(c.Name) {
			return fmt.Errorf("%s may change the primary key", c.Clause)
		}
	default:
		return fmt.Errorf("%s changes the table after its CREATE TABLE", c.Clause)
	}
	return nil
}

// mayBeKey allows for the name that Oracle gives to a key without one.
func (t *Table) mayBeKey(constraint string) bool {
	return t.Key.Columns != nil &&
		(constraint == "" || constraint == t.Key.Name || t.Key.Name == "" && strings.HasPrefix(constraint, "SYS_C"))
}

// atClause reports whether a clause of ALTER TABLE that may matter begins here.
func (p *parser) atClause() bool {
	return p.peek().is("ADD", "DROP", "MODIFY", "RENAME", "ENABLE", "DISABLE") || p.at("SET", "UNUSED")
}

// changes looks at every clause, since one statement may have several.
func (p *parser) changes() []Change {
	var changes []Change
	for p.more() {
		switch {
		case p.take("ADD"):
			changes = append(changes, p.add()...)
		case p.take("MODIFY"):
			changes = append(changes, p.modify()...)
		case p.peek().is("DROP", "RENAME"):
			changes = append(changes, p.dropOrRename()...)
		case p.peek().is("ENABLE", "DISABLE"):
			on := p.next().is("ENABLE")
			p.takeAny("VALIDATE", "NOVALIDATE")
			if name, ok := p.constraint(); ok {
				changes = append(changes, Change{Action: SwitchConstraint, Name: name, On: on})
			}
		case p.take("SET", "UNUSED"):
			changes = append(changes, Change{Action: AlterColumns, Clause: "SET UNUSED"})
		case p.take("ROW", "ARCHIVAL"):
			changes = append(changes, Change{Action: AlterColumns, Clause: "ROW ARCHIVAL"})
		default:
			p.skip()
		}
	}
	return changes
}

func (p *parser) constraint() (name string, ok bool) {
	if p.take("CONSTRAINT") {
		return p.name(), true
	}
	return "", p.take("PRIMARY", "KEY")
}

// takeStorage moves past a word that makes a clause one about storage. The
// words are not reserved, so a column may have such a name.
func (p *parser) takeStorage() bool {
	if len(p.tokens) > 1 && isBuiltInType(p.tokens[1]) {
		return false
	}
	return p.takeAny("PARTITION", "PARTITIONS", "SUBPARTITION", "SUBPARTITIONS", "VALUES", "OVERFLOW", "LOB",
		"CLUSTERING", "DEFAULT", "INDEX", "STORAGE", "ALL", "ILM", "POLICY") || p.take("SUPPLEMENTAL", "LOG")
}

func isBuiltInType(t token) bool {
	return t.is("NUMBER", "NUMERIC", "DECIMAL", "DEC", "INTEGER", "INT", "SMALLINT", "FLOAT", "DOUBLE", "REAL", "VARCHAR2",
		"VARCHAR", "CHAR", "CHARACTER", "NVARCHAR2", "NCHAR", "NATIONAL", "RAW", "LONG", "BOOL", "BOOLEAN", "DATE",
		"TIMESTAMP", "INTERVAL", "BINARY_FLOAT", "BINARY_DOUBLE", "ROWID", "UROWID", "CLOB", "NCLOB", "BLOB", "BFILE",
		"XMLTYPE", "JSON", "VECTOR")
}

// operands returns the elements after ADD or MODIFY: a list, or one up to the next clause.
func (p *parser) operands() []*parser {
	if p.at("(") {
		return p.list()
	}
	start, line := p.tokens, p.line
	for p.more() && (!p.atClause() || p.peek().is("ENABLE", "DISABLE")) {
		p.skip()
	}
	return []*parser{{start[:len(start)-len(p.tokens)], line, p.err}}
}

func (p *parser) add() []Change {
	if p.takeStorage() {
		return nil
	}
	var changes []Change
	var added Table
	for _, element := range p.operands() {
		if element.atConstraint() {
			element.element(&added)
		} else {
			changes = append(changes, Change{Action: AlterColumns, Clause: "ADD " + element.name()})
		}
	}
	return appendKey(changes, added.Key)
}

func appendKey(changes []Change, key Key) []Change {
	if key.Columns == nil {
		return changes
	}
	return append(changes, Change{Action: AddKey, Key: key})
}

func (p *parser) modify() []Change {
	if p.take("PARTITION", "BY") {
		return []Change{{Action: Partition}}
	}
	if name, ok := p.constraint(); ok {
		return []Change{{Action: AlterConstraint, Name: name, Clause: "MODIFY CONSTRAINT"}}
	}
	if p.takeStorage() || p.take("UNIQUE") {
		return nil
	}
	var changes []Change
	var modified Table
	for _, element := range p.operands() {
		name := element.name()
		if !element.atAttribute() {
			changes = append(changes, Change{Action: AlterColumns, Clause: "MODIFY " + name})
			continue
		}
		changes = append(changes, element.modifyAttributes(&modified, name)...)
	}
	return appendKey(changes, modified.Key)
}

// modifyAttributes reads a MODIFY that gives no type, as in the NOT NULL lines of SQL Developer's exports.
func (p *parser) modifyAttributes(table *Table, name string) []Change {
	column := Column{Name: name}
	p.attributes(table, &column)
	switch {
	case column.Encrypted || column.Virtual || column.Invisible:
		return []Change{{Action: AlterColumns, Clause: "MODIFY " + name}}
	case column.NotNull || column.Null:
		return []Change{{Action: SetNotNull, Name: name, On: column.NotNull}}
	}
	return nil
}

func (p *parser) dropOrRename() []Change {
	verb := p.next().text
	if verb == "RENAME" && p.at("TO") {
		return []Change{p.rename()}
	}
	if name, ok := p.constraint(); ok {
		return []Change{{Action: AlterConstraint, Name: name, Clause: verb + " CONSTRAINT"}}
	}
	if p.takeStorage() || p.take("UNIQUE") {
		return nil
	}
	return []Change{{Action: AlterColumns, Clause: verb + " COLUMN"}}
}

func (p *parser) rename() Change {
	p.expect("TO")
	name := p.name()
	return Change{Action: RenameTable, Name: name, Clause: "RENAME TO " + name}
}
