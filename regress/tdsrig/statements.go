package tdsrig

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func (p *parser) statement() {
	switch {
	case p.take("SELECT"):
		p.result(p.selection())
	case p.take("SET"):
		p.set()
	case p.take("SAVE TRANSACTION"):
		if !p.open {
			refuse(628, "Cannot issue SAVE TRANSACTION when there is no active transaction.")
		}
		p.savepoints = append(p.savepoints, p.quotedName())
		p.write("SAVEPOINT " + p.savepoints[len(p.savepoints)-1])
	case p.take("ROLLBACK TRANSACTION"): // which uses the savepoint up, and all later ones
		name := p.quotedName()
		if !slices.Contains(p.savepoints, name) {
			refuse(6401, "Cannot roll back %s. No transaction or savepoint of that name was found.", name)
		}
		for last := ""; last != name; {
			last, p.savepoints = p.savepoints[len(p.savepoints)-1], p.savepoints[:len(p.savepoints)-1]
		}
		p.write("ROLLBACK TO " + name + "; RELEASE " + name)
	case p.take("INSERT BULK"):
		p.insertBulk()
	case slices.Contains([]string{"INSERT", "UPDATE", "DELETE"}, strings.ToUpper(p.peek())):
		statement := p.rowChange()
		p.insist(p.peek() == "" || p.peek() == ";")
		p.count, p.triggered = p.change(statement)
	default:
		p.define()
	}
}

func (p *parser) set() {
	switch v := p.variables[p.peek()]; {
	case v != nil:
		p.next()
		p.want("=")
		v.value = p.query("SELECT " + v.converted(p.value(), true, true))[0][0]
	case p.take("TRANSACTION ISOLATION LEVEL READ COMMITTED"), p.take("TEXTSIZE 2147483647"):
	case p.take("LOCK_TIMEOUT"):
		p.exec("PRAGMA busy_timeout = " + strconv.Itoa(p.integer()))
	case p.take("IDENTITY_INSERT"):
		table := p.object()
		if p.identityInsert != "" && p.identityInsert != table || !slices.ContainsFunc(p.columns(table), func(c column) bool { return c.identity }) {
			refuse(8106, "Cannot perform SET operation for table '%s'.", table)
		}
		if p.identityInsert = ""; p.onOrOff() {
			p.identityInsert = table
		}
	default:
		names := p.list(func() string {
			name := p.oneOf("ANSI_NULLS", "ANSI_PADDING", "ANSI_WARNINGS", "ARITHABORT", "CONCAT_NULL_YIELDS_NULL", "FMTONLY",
				"IMPLICIT_TRANSACTIONS", "NOCOUNT", "NUMERIC_ROUNDABORT", "QUOTED_IDENTIFIER", "XACT_ABORT")
			p.insist(name != "")
			return name
		})
		on := p.onOrOff()
		for _, name := range names {
			p.options[name] = on
		}
	}
}

func (p *parser) onOrOff() bool {
	word := p.oneOf("ON", "OFF")
	p.insist(word != "")
	return word == "ON"
}

// selection reads what follows SELECT. It also returns the items, and the id of the first table.
func (p *parser) selection() (query string, items []string, table string) {
	query = "SELECT " + p.oneOf("DISTINCT")
	limit := p.top()
	items = p.list(func() string {
		if p.take("*") {
			return "*"
		}
		item := p.value()
		if p.take("AS") {
			item += " AS " + p.quotedName()
		}
		return item
	})
	if query += " " + commas(items); p.take("FROM") {
		var from string
		from, table = p.from()
		query += " FROM " + from
	}
	if query += p.where(); p.take("ORDER BY") {
		query += " ORDER BY " + commas(p.list(p.value))
	}
	return query + limit, items, table
}

func (p *parser) top() string {
	if !p.take("TOP") {
		return ""
	}
	return " LIMIT " + commas(p.enclosed(p.value))
}

func (p *parser) where() string {
	if !p.take("WHERE") {
		return ""
	}
	return " WHERE " + p.condition()
}

func (p *parser) from() (from, first string) {
	from, first = p.source()
	for p.take("JOIN") {
		joined, _ := p.source()
		p.want("ON")
		from += " JOIN " + joined + " ON " + p.condition()
	}
	return from, first
}

// source reads a table, or a derived one, which needs a name.
func (p *parser) source() (source, table string) {
	switch {
	case p.take("( VALUES"):
		var width int
		rows := p.list(func() string {
			row := p.enclosed(p.value)
			width = len(row)
			return "(" + commas(row) + ")"
		})
		p.want(") AS")
		alias, names := p.quotedName(), p.enclosed(p.quotedName)
		p.insist(len(names) == width)
		return fmt.Sprintf("(WITH v (%s) AS (VALUES %s) SELECT * FROM v) AS %s", commas(names), commas(rows), alias), ""
	case p.peek() == "(":
		source = p.operand()
		p.take("AS")
		return source + " AS " + p.quotedName(), ""
	case p.triggerOn != "" && p.take("inserted"):
		var items []string
		for _, c := range p.columns(p.triggerOn) {
			items = append(items, "new."+quote(c.name)+" AS "+quote(c.name))
		}
		return "(SELECT " + commas(items) + ")", ""
	}
	table = p.object()
	if source = quote(table); p.take("AS") || p.atName() {
		source += " AS " + p.quotedName()
	}
	return source, table
}

// result sends a query's rows. A table's column has its own type, and any other item that of its values.
func (p *parser) result(query string, items []string, table string) {
	var known, columns []column
	if table != "" && !strings.HasPrefix(table, "sys.") {
		known = p.columns(table)
	}
	if p.options["FMTONLY"] {
		query += " LIMIT 0"
	}
	rows := p.query(query)
	for i, item := range items {
		if at := slices.IndexFunc(known, func(c column) bool { return strings.EqualFold(quote(c.name), item) }); at >= 0 {
			columns = append(columns, known[at])
		} else if item == "*" {
			columns = append(columns, known...)
		} else if slices.ContainsFunc(rows, func(row []any) bool { _, is := row[i].(int64); return is }) {
			columns = append(columns, column{dataType: dataType{name: "bigint", size: 8}})
		} else {
			columns = append(columns, column{dataType: dataType{name: "nvarchar", size: -1}})
		}
	}
	p.reply = append(append(p.reply, 0x81), little(len(columns), 2)...)
	for _, c := range columns {
		p.reply = append(p.reply, slices.Concat([]byte{0, 0, 0, 0, 1, 0}, c.info(), counted(c.name, 1))...)
	}
	for _, row := range rows {
		p.reply = append(p.reply, 0xD1)
		for i, value := range row {
			p.reply = append(p.reply, columns[i].encode(value)...)
		}
	}
	p.count = int64(len(rows))
}

// rowChange translates an INSERT, UPDATE or DELETE. One with a join names its table by an alias.
func (p *parser) rowChange() string {
	if p.take("INSERT INTO") {
		return p.insert()
	}
	verb, limit := p.oneOf("UPDATE", "DELETE"), p.top()
	p.insist(verb != "")
	if verb == "DELETE" {
		p.take("FROM")
	}
	table := p.object()
	var names, values []string
	if verb == "UPDATE" {
		p.want("SET")
		values = p.list(func() string {
			names = append(names, p.name())
			p.want("=")
			return p.value()
		})
	}
	alias, from := quote(table), quote(table)
	if p.take("FROM") {
		alias = quote(strings.TrimPrefix(table, "dbo."))
		from, table = p.from()
	}
	matches := fmt.Sprintf("SELECT %s._rowid_ AS id", alias)
	set := make([]string, len(names))
	for i, c := range pickColumns(p.columns(table), names) {
		if c.identity {
			refuse(8102, "Cannot update identity column '%s'.", c.name)
		}
		matches += fmt.Sprintf(", %s AS v%d", p.assigned(c, values[i]), i)
		set[i] = fmt.Sprintf("%s = matches.v%d", quote(c.name), i)
	}
	matches += " FROM " + from + p.where() + limit
	if verb == "DELETE" {
		return fmt.Sprintf("DELETE FROM %s WHERE _rowid_ IN (%s)", quote(table), matches)
	}
	return fmt.Sprintf("UPDATE %[1]s SET %[2]s FROM (%[3]s) AS matches WHERE %[1]s._rowid_ = matches.id", quote(table), commas(set), matches)
}

func (p *parser) assigned(c column, value string) string {
	if value == nullText && c.isBinary() {
		refuse(257, "Implicit conversion from data type nvarchar to varbinary is not allowed.")
	}
	return c.converted(value, !p.options["ANSI_WARNINGS"], c.nullable)
}

func (p *parser) insert() string {
	table, names := p.object(), p.enclosed(p.name)
	start, given := p.insertInto(table, names)
	if p.take("SELECT") {
		query, _, _ := p.selection()
		return start + fmt.Sprintf("(WITH v (column%s) AS (%s) SELECT * FROM v)", strings.Join(numbers(len(names)), ", column"), query)
	}
	p.want("VALUES")
	rows := p.list(func() string {
		row := p.enclosed(p.value)
		p.insist(len(row) == len(names))
		for i, value := range row {
			if value == nullText {
				p.assigned(given[i], value)
			}
		}
		return "(" + commas(row) + ")"
	})
	if len(rows) > 1000 {
		refuse(10738, "The number of row value expressions in the INSERT statement exceeds the maximum allowed number of 1000 row values.")
	}
	return start + "(VALUES " + commas(rows) + ")"
}

func numbers(n int) (all []string) {
	for i := range n {
		all = append(all, strconv.Itoa(i+1))
	}
	return all
}

// insertInto returns an INSERT that lacks only its source of column1, column2 and so on; and the named columns.
func (p *parser) insertInto(table string, names []string) (start string, given []column) {
	columns := p.columns(table)
	given = pickColumns(columns, names)
	var all, values []string
	for _, c := range columns {
		at, value := slices.Index(given, c), c.fallback
		switch {
		case c.identity && (at >= 0) != (p.identityInsert == table):
			refuse(544, "An identity column takes an explicit value when IDENTITY_INSERT is ON, and only then.")
		case at >= 0:
			value = "column" + strconv.Itoa(at+1)
		case c.identity:
			value = fmt.Sprintf("(SELECT ifnull(max(%s), 0) FROM %s) + row_number() OVER ()", quote(c.name), quote(table))
		}
		all, values = append(all, quote(c.name)), append(values, p.assigned(c, value))
	}
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM ", quote(table), commas(all), commas(values)), given
}

// insertBulk refuses to skip constraints, or to put defaults in the place of NULL, where the server would.
func (p *parser) insertBulk() {
	table := p.object()
	names := p.enclosed(func() string {
		name := p.name()
		p.dataType()
		return name
	})
	p.want("WITH ( CHECK_CONSTRAINTS , FIRE_TRIGGERS , KEEP_NULLS )")
	p.bulk, _ = p.insertInto(table, names)
}
