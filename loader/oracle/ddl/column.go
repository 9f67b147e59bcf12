package ddl

// attributes reads what follows a column's type. It accepts only what it
// knows, so that a missing comma cannot swallow the next column.
func (p *parser) attributes(table *Table, column *Column) {
	for constraint := ""; p.more(); {
		name := constraint
		constraint = ""
		switch {
		case p.takeAny("CONSTRAINT", "CONSTRAINTS"):
			constraint = p.name()
		case p.take("NOT", "NULL"):
			disabled, lax := p.constraintState()
			column.NotNull = !disabled && !lax
		case p.take("PRIMARY", "KEY"):
			key := Key{Name: name, Columns: []string{column.Name}}
			if p.at("(") {
				key.Columns = p.names()
			}
			p.key(table, key)
		case p.take("NULL"):
			column.Null = true
			p.constraintState()
		case p.take("UNIQUE"):
			p.skipList()
			p.unique(table, Key{Name: name, Columns: []string{column.Name}})
		case p.take("CHECK"):
			p.skipList()
			p.constraintState()
		case p.take("REFERENCES"):
			p.qualifiedName()
			p.skipList()
			_ = p.take("ON", "DELETE", "CASCADE") || p.take("ON", "DELETE", "SET", "NULL")
			p.constraintState()
		case p.take("DEFAULT"):
			column.DefaultOnNull = p.onNull()
			isNull, before := p.at("NULL"), len(p.tokens)
			p.expression()
			column.Default = !isNull || before-len(p.tokens) > 1
		case p.peek().is("GENERATED", "AS"):
			p.generated(column)
		case p.take("INVISIBLE"):
			column.Invisible = true
		case p.take("ENCRYPT"):
			column.Encrypted = true
			p.encryption()
		case p.take("ANNOTATIONS"):
			p.list()
		case p.takeAny("COLLATE", "DOMAIN"), p.take("SCOPE", "IS"):
			p.qualifiedName()
		case p.takeAny("VISIBLE", "SORT", "RESERVABLE", "DECRYPT"), p.take("WITH", "ROWID"), p.take("NOT", "RESERVABLE"),
			p.take("DROP", "IDENTITY"):
		default:
			p.unexpected("a comma after the column " + column.Name)
		}
	}
}

// constraintState reads whether a constraint is disabled, and whether rows may break it although it is not.
func (p *parser) constraintState() (disabled, lax bool) {
	for {
		switch {
		case p.take("DISABLE"):
			disabled = true
		case p.takeAny("NOVALIDATE", "DEFERRABLE"), p.take("INITIALLY", "DEFERRED"):
			lax = true
		case p.takeAny("ENABLE", "VALIDATE", "RELY", "NORELY", "PRECHECK", "NOPRECHECK"),
			p.take("NOT", "DEFERRABLE"), p.take("INITIALLY", "IMMEDIATE"):
		case p.take("EXCEPTIONS", "INTO"):
			p.qualifiedName()
		case p.take("USING", "INDEX"):
			for p.more() && !p.atConstraint() && !p.atClause() && !p.peek().is("NOT", "REFERENCES") {
				p.skip()
			}
		default:
			return disabled, lax
		}
	}
}

func (p *parser) onNull() bool {
	if !p.take("ON", "NULL") {
		return false
	}
	_ = p.take("FOR", "INSERT", "ONLY") || p.take("FOR", "INSERT", "AND", "UPDATE")
	return true
}

func (p *parser) generated(column *Column) {
	p.take("GENERATED")
	if !p.take("ALWAYS") && p.take("BY", "DEFAULT") {
		p.onNull()
	}
	p.expect("AS")
	if p.take("IDENTITY") {
		column.Identity = true
		// DBMS_METADATA writes the sequence's options without parentheses.
		for p.peek().kind == number || p.peek().is("(", "-", "START", "WITH", "LIMIT", "VALUE", "INCREMENT", "BY",
			"MINVALUE", "NOMINVALUE", "MAXVALUE", "NOMAXVALUE", "CACHE", "NOCACHE", "ORDER", "NOORDER", "CYCLE", "NOCYCLE",
			"KEEP", "NOKEEP", "SCALE", "NOSCALE", "EXTEND", "NOEXTEND", "GLOBAL", "SESSION") {
			p.skip()
		}
		return
	}
	p.list()
	column.Default = p.takeAny("MATERIALIZED", "STORED")
	column.Virtual = !column.Default
	p.take("VIRTUAL")
	p.take("BY", "USER", "FOR", "STATISTICS")
}

func (p *parser) encryption() {
	for {
		switch {
		case p.take("IDENTIFIED", "BY"), p.take("USING"), p.peek().kind == literal:
			p.next()
		case p.take("NO", "SALT"), p.take("SALT"):
		default:
			return
		}
	}
}

// expression passes over operands joined by operators.
func (p *parser) expression() {
	for p.more() {
		for p.peek().is("+", "-") {
			p.next()
		}
		p.operand()
		p.take("AT", "LOCAL")
		if !p.takeAny("+", "-", "*", "/") && !p.take("|", "|") && !p.take("AT", "TIME", "ZONE") {
			return
		}
	}
	p.unexpected("a value")
}

func (p *parser) operand() {
	switch t := p.peek(); {
	case p.take("CASE"):
		for depth := 1; depth > 0 && p.more(); p.skip() {
			if p.at("CASE") {
				depth++
			} else if p.at("END") {
				depth--
			}
		}
	case p.take("INTERVAL"):
		p.next()
		for p.takeAny("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "TO") {
			p.skipList()
		}
	case p.takeAny("DATE", "TIMESTAMP"), t.kind == literal:
		p.next()
	case t.kind == number:
		p.next()
		p.takeAny("F", "D")
	case t.isName():
		for p.next(); p.take("."); {
			p.next()
		}
		p.skipList()
	case !p.skipList():
		p.unexpected("a value")
	}
}
