package tdsrig

import (
	"fmt"
	"slices"
	"strings"
)

type column struct {
	dataType
	name               string
	nullable, identity bool
	// fallback is the default, or NULL.
	fallback string
}

func (s *session) columns(table string) (columns []column) {
	for _, row := range s.query(`SELECT name, system_type_id, max_length, precision, scale, is_nullable, is_identity, fallback
		FROM "sys.columns" WHERE object_id = ? ORDER BY column_id`, table) {
		c := column{name: row[0].(string), nullable: row[5] == int64(1), identity: row[6] == int64(1), fallback: row[7].(string)}
		c.dataType = dataType{row[1].(string), int(row[2].(int64)), int(row[3].(int64)), int(row[4].(int64))}
		columns = append(columns, c)
	}
	if columns == nil {
		refuse(208, "Invalid object name '%s'.", table)
	}
	return columns
}

func pickColumns(columns []column, names []string) (picked []column) {
	for _, name := range names {
		at := slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.name, name) })
		if at < 0 {
			refuse(207, "Invalid column name '%s'.", name)
		} else if slices.Contains(picked, columns[at]) {
			refuse(264, "The column name '%s' is specified more than once.", name)
		}
		picked = append(picked, columns[at])
	}
	return picked
}

// define runs DDL, all of it or none.
func (p *parser) define() {
	if p.take("CREATE DATABASE") {
		must(p.server.createDatabase(p.name()))
		return
	}
	// SQLite waits for the lock only if a transaction's first statement writes.
	p.write(`SAVEPOINT ddl; DELETE FROM "sys.schemas" WHERE 0`)
	defer p.exec("RELEASE ddl")
	if err := attempt(p.definition); err != nil {
		p.exec("ROLLBACK TO ddl")
		panic(err)
	}
}

func (p *parser) definition() {
	switch {
	case p.take("CREATE SCHEMA"):
		p.exec(`INSERT INTO "sys.schemas" VALUES (?)`, p.name())
	case p.take("CREATE TABLE"):
		p.createTable(p.object())
	case p.take("DROP TABLE"):
		table := p.object()
		p.exec("DROP TABLE " + quote(table))
		p.exec(`DELETE FROM "sys.columns" WHERE object_id = ?`, table)
	case p.take("ALTER TABLE"):
		p.alterTable(p.object())
	case p.take("EXEC sp_rename"):
		path := newParser(nil, p.text())
		names := []string{path.name()}
		for path.take(".") {
			names = append(names, path.name())
		}
		names = append([]string{"dbo"}, names...)[len(names)-2:]
		table, from := strings.ToLower(strings.Join(names[:len(names)-1], ".")), names[len(names)-1]
		p.want(",")
		to := p.text()
		p.want(", N'COLUMN'")
		p.exec(fmt.Sprintf("ALTER TABLE %s RENAME %s TO %s", quote(table), quote(from), quote(to)))
		p.exec(`UPDATE "sys.columns" SET name = ? WHERE object_id = ? AND name = ?`, to, table, from)
	case p.take("CREATE TRIGGER"): // SQLite's fire for each row
		name := p.name()
		p.want("ON")
		p.triggerOn = p.object()
		p.want("AFTER")
		events := p.list(func() string { return p.oneOf("INSERT", "UPDATE", "DELETE") })
		p.want("AS")
		body := p.rowChange()
		for _, event := range events {
			p.exec(fmt.Sprintf("CREATE TRIGGER %s AFTER %s ON %s BEGIN %s; END", quote(name+event), event, quote(p.triggerOn), body))
		}
	default:
		create := p.oneOf("CREATE INDEX", "CREATE UNIQUE INDEX")
		p.insist(create != "")
		name := p.name()
		p.want("ON")
		table, names := p.object(), p.enclosed(p.name)
		p.exec(fmt.Sprintf("%s %s ON %s (%s)%s", create, quote(name), quote(table), p.limitKey(table, name, names, 1700), p.where()))
	}
	p.insist(p.peek() == "" || p.peek() == ";")
}

// limitKey refuses each row whose key is too long, and returns the key's quoted columns.
func (p *parser) limitKey(table, index string, names []string, most int) string {
	var quoted, sizes []string
	for _, c := range pickColumns(p.columns(table), names) {
		size := fmt.Sprint(c.size)
		if c.size < 0 {
			refuse(1919, "Column '%s' is of a type that is invalid for use as a key column in an index.", c.name)
		} else if c.isText() || c.isBinary() {
			size = "ifnull(datalength(new." + quote(c.name) + "), 0)"
		}
		quoted, sizes = append(quoted, quote(c.name)), append(sizes, size)
	}
	for _, event := range []string{"INSERT", "UPDATE"} {
		p.exec(fmt.Sprintf("CREATE TRIGGER %s BEFORE %s ON %s WHEN %s > %d BEGIN SELECT RAISE(ABORT, 'Msg 1946: The index entry exceeds the maximum length of %[5]d bytes.'); END",
			quote("size of "+table+index+event), event, quote(table), strings.Join(sizes, " + "), most))
	}
	return commas(quoted)
}

func (p *parser) createTable(table string) {
	if schema, _, _ := strings.Cut(table, "."); p.query(`SELECT 1 FROM "sys.schemas" WHERE name = ?`, schema) == nil {
		refuse(2760, "The specified schema name \"%s\" either does not exist or you do not have permission to use it.", schema)
	} else if p.query(`SELECT 1 FROM "sys.objects" WHERE object_id = ?`, table) != nil {
		refuse(2714, "There is already an object named '%s' in the database.", table)
	}
	var key []string
	lines := p.enclosed(func() string {
		if p.take("CONSTRAINT") {
			p.name()
		}
		switch {
		case p.take("PRIMARY KEY"):
			key = p.enclosed(p.name)
			return ""
		case p.take("UNIQUE"):
			return "UNIQUE (" + commas(p.enclosed(p.quotedName)) + ")"
		case p.take("FOREIGN KEY"):
			return "FOREIGN KEY (" + commas(p.enclosed(p.quotedName)) + ")" + p.constraints()
		}
		name := p.name()
		line := p.addColumn(table, name)
		if p.take("PRIMARY KEY") {
			key = []string{name}
		}
		return line + p.constraints()
	})
	if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" }); len(lines) > 1024 {
		refuse(1702, "CREATE TABLE failed because it exceeds the maximum of 1024 columns.")
	}
	var quoted []string
	for _, name := range key {
		quoted = append(quoted, quote(name))
		p.exec(`UPDATE "sys.columns" SET is_nullable = 0 WHERE object_id = ? AND name = ?`, table, name)
	}
	if key != nil {
		lines = append(lines, "PRIMARY KEY ("+commas(quoted)+")")
	}
	if p.exec("CREATE TABLE " + quote(table) + " (" + commas(lines) + ")"); key != nil {
		p.limitKey(table, "", key, 900)
	}
}

func (p *parser) constraints() string {
	switch {
	case p.take("UNIQUE"):
		return " UNIQUE" + p.constraints()
	case p.take("CHECK"):
		return " CHECK " + p.predicate() + p.constraints()
	case p.take("REFERENCES"):
		return fmt.Sprintf(" REFERENCES %s (%s) %s", quote(p.object()), commas(p.enclosed(p.quotedName)), p.oneOf("ON DELETE CASCADE", "ON DELETE SET NULL"))
	}
	return ""
}

// collatedType gives text the database's collation, unless it names one.
func (p *parser) collatedType() (t dataType, collationName any) {
	if t = p.dataType(); !t.isText() {
		return t, nil
	} else if p.take("COLLATE") {
		return t, p.name()
	}
	return t, "SQL_Latin1_General_CP1_CI_AS"
}

// addColumn enters a column in the catalogue, and returns its line for SQLite.
func (p *parser) addColumn(table, name string) string {
	t, collationName := p.collatedType()
	line, identity, nullable := quote(name), p.take("IDENTITY"), p.oneOf("NOT NULL", "NULL") != "NOT NULL"
	if t.isText() {
		line += collation(collationName.(string))
	}
	fallback := "NULL"
	if p.take("DEFAULT") {
		fallback = p.value()
		line += " DEFAULT (" + fallback + ")"
	}
	p.exec(`INSERT INTO "sys.columns" (object_id, name, system_type_id, max_length, precision, scale, collation_name, is_nullable, is_identity, default_object_id, fallback)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, table, name, t.name, t.size, t.precision, t.scale, collationName, nullable && !identity, identity, fallback != "NULL", fallback)
	return line
}

// alterTable lets an indexed column change only by growing longer.
func (p *parser) alterTable(table string) {
	if p.take("ADD") {
		p.exec("ALTER TABLE " + quote(table) + " ADD " + p.addColumn(table, p.name()))
		return
	}
	p.want("ALTER COLUMN")
	c := pickColumns(p.columns(table), []string{p.name()})[0]
	t, collationName := p.collatedType()
	nullable := p.oneOf("NOT NULL", "NULL") != "NOT NULL"
	grows := t.name == c.dataType.name && strings.Contains(t.name, "var") && t.size >= c.size
	if t != c.dataType && !grows && p.query(`SELECT 1 FROM pragma_index_list(?) i, pragma_index_info(i.name) k WHERE k.name = ?`, table, c.name) != nil {
		refuse(5074, "An index is dependent on column '%s'.", c.name)
	}
	p.exec(fmt.Sprintf("UPDATE %s SET %s = %s", quote(table), quote(c.name), t.converted(quote(c.name), false, nullable)))
	p.exec(`UPDATE "sys.columns" SET system_type_id = ?, max_length = ?, precision = ?, scale = ?, collation_name = ?, is_nullable = ?
		WHERE object_id = ? AND name = ?`, t.name, t.size, t.precision, t.scale, collationName, nullable, table, c.name)
}
