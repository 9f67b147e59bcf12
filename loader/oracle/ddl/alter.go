package ddl

import "slices"

// atClause reports whether a clause of ALTER TABLE that may matter begins here.
func (p *parser) atClause() bool {
	return p.peek().is("ADD", "DROP", "MODIFY", "RENAME", "ENABLE", "DISABLE") || p.at("SET", "UNUSED")
}

// opensClause knows the first word of every form of ALTER TABLE. After another, nothing is known.
func opensClause(t token) bool {
	return t.is("ADD", "MODIFY", "DROP", "RENAME", "SET", "ENABLE", "DISABLE", "MOVE", "SHRINK", "SPLIT", "MERGE", "COALESCE",
		"EXCHANGE", "TRUNCATE", "PCTFREE", "PCTUSED", "INITRANS", "MAXTRANS", "STORAGE", "LOGGING", "NOLOGGING",
		"FILESYSTEM_LIKE_LOGGING", "COMPRESS", "NOCOMPRESS", "ROW", "COLUMN", "INMEMORY", "NO", "ILM", "ALLOCATE", "DEALLOCATE",
		"CACHE", "NOCACHE", "RESULT_CACHE", "UPGRADE", "MINIMIZE", "NOMINIMIZE", "PARALLEL", "NOPARALLEL", "FLASHBACK", "READ",
		"REKEY", "DEFAULT", "MEMOPTIMIZE", "ANNOTATIONS", "MONITORING", "NOMONITORING", "OVERFLOW", "PCTTHRESHOLD", "INCLUDING",
		"MAPPING", "NOMAPPING", "FOR", "NOT", "LOB", "ACCESS", "LOCATION", "REJECT", "PROJECT", "ALLOW", "DISALLOW", "INDEXING",
		"BACKUP", "BLOCKCHAIN", "CELLMEMORY", "REFRESH", "SYNCHRONOUS")
}

// changes looks at every clause, since one statement may have several.
func (p *parser) changes() []Change {
	if !opensClause(p.peek()) {
		p.unexpected("a clause of ALTER TABLE")
	}
	if p.at("MOVE") && p.has("INCLUDING", "ROWS") {
		return []Change{{Action: ReplaceRows, Clause: "MOVE INCLUDING ROWS"}}
	}
	if p.take("MOVE") {
		return []Change{{Action: MoveRows, Clause: "MOVE"}}
	}
	var changes []Change
	for p.more() {
		switch {
		case p.atPartitionClause():
			changes = append(changes, p.partitionClause())
		case p.take("SHRINK", "SPACE"):
			changes = append(changes, Change{Action: MoveRows, Clause: "SHRINK SPACE"})
		case p.take("INCLUDING", "ROWS"):
			changes = append(changes, Change{Action: ReplaceRows, Clause: "INCLUDING ROWS"})
		case p.take("ADD"):
			changes = append(changes, p.add()...)
		case p.take("MODIFY"):
			changes = append(changes, p.modify()...)
		case p.take("DROP"):
			changes = append(changes, p.drop()...)
		case p.take("RENAME"):
			changes = append(changes, p.renameAny()...)
		case p.peek().is("ENABLE", "DISABLE"):
			changes = append(changes, p.enable()...)
		case p.take("SET", "UNUSED"):
			changes = append(changes, p.removed(SetUnused, "SET UNUSED")...)
		case p.take("ROW", "ARCHIVAL"):
			changes = append(changes, Change{Action: AlterHidden, Clause: "ROW ARCHIVAL"})
		default:
			p.skip()
		}
	}
	return changes
}

func (p *parser) atPartitionClause() bool {
	return p.peek().is("ADD", "DROP", "TRUNCATE", "EXCHANGE", "SPLIT", "MERGE", "COALESCE") && len(p.tokens) > 1 &&
		p.tokens[1].is("PARTITION", "PARTITIONS", "SUBPARTITION", "SUBPARTITIONS") &&
		(!p.at("ADD") || len(p.tokens) < 3 || !isBuiltInType(p.tokens[2]) || p.inClause("VALUES") != "")
}

func (p *parser) partitionClause() Change {
	verb := p.next().text
	c := Change{Action: MoveRows, Clause: verb + " " + p.next().text}
	switch verb {
	case "ADD":
		// A partition without VALUES is a hash partition, which takes rows from another.
		if p.inClause("VALUES") != "" {
			c.Action = AddPartition
		}
	case "DROP", "TRUNCATE":
		c.Action = ReplaceRows
	case "EXCHANGE":
		c.Action = ReplaceRows
		p.find("WITH", "TABLE")
		c.Other.Owner, c.Other.Table = p.qualifiedName()
	}
	return c
}

// constraint reads how a clause names a constraint.
func (p *parser) constraint(action Action, verb string) (c Change, ok bool) {
	c = Change{Action: action, Clause: verb + " CONSTRAINT"}
	switch {
	case p.take("CONSTRAINT"):
		c.Name = p.name()
	case p.take("UNIQUE"):
		c.Key = Key{Columns: p.names(), Unique: true}
	case !p.take("PRIMARY", "KEY"):
		return c, false
	}
	return c, true
}

func (p *parser) enable() []Change {
	verb := p.next().text
	if p.take("ROW", "MOVEMENT") {
		return []Change{{Action: SwitchRowMovement, On: verb == "ENABLE"}}
	}
	p.takeAny("VALIDATE", "NOVALIDATE")
	c, ok := p.constraint(SwitchConstraint, verb)
	if !ok {
		return nil
	}
	c.On = verb == "ENABLE"
	return []Change{c}
}

// takeStorage moves past a word that makes a clause one about storage. The
// words are not reserved, so a column may have such a name.
func (p *parser) takeStorage() bool {
	// A partition's name is followed by what is done to it, and may be a word such as VISIBLE.
	partition := len(p.tokens) > 2 && p.peek().is("PARTITION", "SUBPARTITION")
	if len(p.tokens) > 1 && (isBuiltInType(p.tokens[1]) || p.tokens[1].is("NOT", "NULL", "DEFAULT", "UNIQUE", "AS") ||
		p.tokens[1].is("CONSTRAINT", "PRIMARY", "VISIBLE", "INVISIBLE", "ENCRYPT", "GENERATED") && (!partition || p.tokens[2].is("KEY"))) {
		return false
	}
	return p.takeAny("PARTITION", "PARTITIONS", "SUBPARTITION", "SUBPARTITIONS", "VALUES", "OVERFLOW", "LOB", "VARRAY",
		"CLUSTERING", "DEFAULT", "INDEX", "STORAGE", "ALL", "ILM", "POLICY") ||
		p.take("SUPPLEMENTAL", "LOG") || p.take("NESTED", "TABLE")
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
	for p.more() && !p.atOperandEnd() {
		p.skip()
	}
	return []*parser{{start[:len(start)-len(p.tokens)], line, p.err}}
}

// atOperandEnd tells ENABLE as a clause from ENABLE as the state of a constraint.
func (p *parser) atOperandEnd() bool {
	if p.peek().is("ENABLE", "DISABLE") {
		return len(p.tokens) > 1 && p.tokens[1].is("ROW", "ALL", "TABLE")
	}
	return p.atClause() || p.at("LOB", "(") || p.at("XMLTYPE", "COLUMN")
}

// add puts the key last, since it may name columns that the same clause adds.
func (p *parser) add() []Change {
	if p.takeStorage() {
		return nil
	}
	var changes []Change
	var added Table
	for _, element := range p.operands() {
		element.element(&added)
	}
	for _, column := range added.Columns {
		changes = append(changes, Change{Action: AddColumn, Clause: "ADD " + column.Name, Name: column.Name, Column: column})
	}
	if added.Hidden != "" {
		changes = append(changes, Change{Action: AlterHidden, Clause: "ADD " + added.Hidden})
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
	if on := p.take("PARTITION", "BY"); on || p.take("NONPARTITIONED") {
		return []Change{{Action: Partition, On: on}}
	}
	if c, ok := p.constraint(SwitchConstraint, "MODIFY"); ok {
		state := p.inClause("ENABLE", "DISABLE")
		if c.On = state == "ENABLE"; state == "" {
			return nil
		}
		return []Change{c}
	}
	if p.takeStorage() {
		return nil
	}
	var changes []Change
	var modified Table
	for _, element := range p.operands() {
		column := Column{Name: element.name()}
		if element.take("ANNOTATIONS") && element.skipList() && !element.more() {
			continue
		}
		if element.more() && !element.atAttribute() {
			column.Type = element.columnType()
		}
		element.attributes(&modified, &column)
		changes = append(changes, Change{Action: ModifyColumn, Clause: "MODIFY " + column.Name, Name: column.Name, Column: column})
	}
	return appendKey(changes, modified.Key)
}

func (p *parser) drop() []Change {
	if c, ok := p.constraint(DropConstraint, "DROP"); ok {
		return []Change{c}
	}
	switch {
	case p.take("UNUSED", "COLUMNS"), p.take("COLUMNS", "CONTINUE"):
		return []Change{{Action: DropUnused, Clause: "DROP COLUMN"}}
	case p.take("PERIOD", "FOR"), p.take("(", "PERIOD", "FOR"):
		return []Change{{Action: AlterHidden, Clause: "DROP PERIOD FOR"}}
	case p.take("IDENTITY"), p.takeStorage():
		return nil
	}
	return p.removed(DropColumn, "DROP COLUMN")
}

func (p *parser) removed(action Action, clause string) []Change {
	var names []string
	if p.take("COLUMN") {
		names = []string{p.name()}
	} else {
		names = p.names()
	}
	changes := slices.Repeat([]Change{{Action: action, Clause: clause}}, len(names))
	for i, name := range names {
		changes[i].Name = name
	}
	return changes
}

func (p *parser) renameAny() []Change {
	c := Change{Action: RenameColumn, Clause: "RENAME COLUMN"}
	switch {
	case p.takeStorage():
		p.find("TO")
		p.next()
		return nil
	case p.take("CONSTRAINT"):
		c = Change{Action: RenameConstraint, Clause: "RENAME CONSTRAINT"}
	case !p.take("COLUMN"):
		return []Change{p.rename()}
	}
	c.Name = p.name()
	c.To = p.rename().To
	return []Change{c}
}

func (p *parser) rename() Change {
	p.expect("TO")
	name := p.name()
	return Change{Action: RenameTable, To: name, Clause: "RENAME TO " + name}
}
