package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// standard is what most databases share. A dialect embeds it, and overrides what differs.
type standard struct {
	sockets
	// self is the dialect that embeds this.
	self dialect
	// alias is what String returns, unless it is "".
	alias string
	// schema is "" for the connection's.
	schema string
	// mostArguments and mostRows bound one statement.
	mostArguments, mostRows int
}

func (s *standard) callIt(alias string) { s.alias = alias }

func (*standard) start(context.Context, *sql.Conn) error { return nil }

func (*standard) traits() traits {
	return traits{savepoint: "SAVEPOINT redoload", undo: "ROLLBACK TO SAVEPOINT redoload", release: "RELEASE SAVEPOINT redoload"}
}

func (*standard) converter(source *change.Column, target layoutColumn) (converter, error) {
	return target.storage.converter(source, target.declared)
}

func (*standard) quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (s *standard) table(name tableName) string {
	if name = name.within(s.schema); name.schema == "" {
		return s.self.quote(name.name)
	}
	return s.self.quote(name.schema) + "." + s.self.quote(name.name)
}

func (s *standard) checkSchema(name string) error { return s.self.checkName(name, false) }

//nolint:unparam // other dialects ask the server, which can fail
func (s *standard) home(context.Context, *sql.Conn) (string, error) { return s.schema, nil }

func (*standard) ownText(text string) any { return text }

func (*standard) marker(int) string { return "?" }

func (*standard) typed(marker string, _ *layoutColumn) string { return marker }

func (*standard) contents(columns []string) string { return commas(columns) }

func (*standard) verb(word string) string { return word }

// firstRow works everywhere, but reads the whole table. Each dialect has a faster form.
func (s *standard) firstRow(table tableName, condition string) string {
	return "SELECT DISTINCT 1 FROM " + s.self.table(table) + " WHERE " + condition
}

func (s *standard) allowNull(table *layout, column *layoutColumn) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s DROP NOT NULL", s.self.table(table.name), s.self.quote(column.name))}
}

func (s *standard) createTable(table tableName, lines []string) string {
	return "CREATE TABLE " + s.self.table(table) + " (\n  " + strings.Join(lines, ",\n  ") + "\n)"
}

func (s *standard) searchIndex(index string, m *change.Map) string {
	const mostColumns = 8
	var names []string
	for _, column := range m.Columns {
		if !column.IsLong() && len(names) < mostColumns {
			names = append(names, s.self.quote(column.Name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("CREATE INDEX %s ON %s (%s)", s.self.quote(index), s.self.table(tableOf(m)), commas(names))
}

func (s *standard) addColumn(table tableName, column, declared string) string {
	return fmt.Sprintf("ALTER TABLE %s ADD %s %s", s.self.table(table), s.self.quote(column), declared)
}

func (s *standard) renameColumn(table tableName, from, to string) string {
	return fmt.Sprintf("ALTER TABLE %s RENAME COLUMN %s TO %s", s.self.table(table), s.self.quote(from), s.self.quote(to))
}

// children is for the dialects whose layouts are never referenced.
func (*standard) children(context.Context, *sql.Conn, tableName) ([]child, error) { return nil, nil }

func (*standard) alternatives() int { return 50 }

// view selects a decimal and a time as text, as each dialect does: ODBC drivers read them as a float, and in the host's zone.
func (*standard) view(source *change.Column, c *column) view {
	if class := c.storage.class; class == classDecimal || class == classDate || class == classTimestamp {
		return viewByClass("CAST("+c.quoted+" AS VARCHAR(200))", source, c)
	}
	return viewByClass(c.quoted, source, c)
}
