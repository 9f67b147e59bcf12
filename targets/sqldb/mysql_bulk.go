package sqldb

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	driver "github.com/go-sql-driver/mysql"
)

// mysqlJoinRows bounds the rows of a join, each of which the server plans as a query of its own.
const mysqlJoinRows = 256

// joins reports whether columns can pass through a derived table, which might cut a long value.
func (*mysql) joins(b *batch) bool {
	return !slices.ContainsFunc(slices.Concat(b.set, b.key), func(c *column) bool { return c.storage.length > 16000 })
}

// joined returns a batch's rows as a table s, with the columns c0, c1 and so on, joined to the rows of t that have their keys.
func (m *mysql) joined(b *batch, rows int) string {
	var values, named, conditions []string
	for i, c := range slices.Concat(b.set, b.key) {
		values = append(values, m.cast("?", &c.layoutColumn))
		named = append(named, fmt.Sprintf("%s c%d", values[i], i))
		if i >= len(b.set) {
			conditions = append(conditions, fmt.Sprintf("t.%s = s.c%d", c.quoted, i))
		}
	}
	return fmt.Sprintf("(SELECT %s%s) s STRAIGHT_JOIN %s t ON %s",
		commas(named), strings.Repeat(" UNION ALL SELECT "+commas(values), rows-1), m.table(b.table), allOf(conditions))
}

// byIndex reports whether a join finds the keys through their index, which it does only in the connection's collation.
func (*mysql) byIndex(b *batch) bool {
	return !slices.ContainsFunc(b.key, func(c *column) bool { return strings.Contains(c.declared, " COLLATE ") })
}

func (m *mysql) updateAll(ctx context.Context, s *session, b *batch) (int64, error) {
	if !m.joins(b) || !m.byIndex(b) {
		return m.standard.updateAll(ctx, s, b)
	}
	if b.overwrites {
		return m.overwrite(ctx, s, b)
	}
	return m.inChunks(ctx, s, b, mysqlJoinRows, func(rows int) string {
		set := make([]string, len(b.set))
		for i, c := range b.set {
			set[i] = fmt.Sprintf("t.%s = s.c%d", c.quoted, i)
		}
		return "UPDATE " + m.joined(b, rows) + " SET " + commas(set)
	})
}

// overwrite updates rows by inserting them onto their keys, which spares the server a plan for each. That counts 2 for
// a row that it changes, and less for one that is missing or has those values already. So the result is short for either.
func (m *mysql) overwrite(ctx context.Context, s *session, b *batch) (int64, error) {
	n, err := m.inChunks(ctx, s, b, mysqlJoinRows, func(rows int) string {
		set := quotedNames(b.set)
		for i, name := range set {
			set[i] = name + " = VALUES(" + name + ")"
		}
		return m.insertText(b.table, slices.Concat(b.set, b.key), rows) + " ON DUPLICATE KEY UPDATE " + commas(set)
	})
	return n / 2, err
}

func (m *mysql) deleteAll(ctx context.Context, s *session, b *batch) (int64, error) {
	if !m.joins(b) || !m.byIndex(b) {
		return m.standard.deleteAll(ctx, s, b)
	}
	return m.inChunks(ctx, s, b, mysqlJoinRows, func(rows int) string { return "DELETE t FROM " + m.joined(b, rows) })
}

// insertAll loads a long run, which the server takes faster than prepared statements.
func (m *mysql) insertAll(ctx context.Context, s *session, b *batch) (int64, error) {
	if len(b.args) < m.mostRows*b.width() {
		return m.standard.insertAll(ctx, s, b)
	}
	return m.load(ctx, s, b)
}

// load uses LOAD DATA, which turns every error about a row into a warning, and then skips or alters the row.
// So after a warning it reports no row as inserted, and the caller goes through them one by one.
func (m *mysql) load(ctx context.Context, s *session, b *batch) (int64, error) {
	// A float would pass through decimal text, and a row that comes alone may be too large to copy.
	if m.refusesFiles || len(b.args) == b.width() || slices.ContainsFunc(b.set, func(c *column) bool { return c.storage.class == classFloat }) {
		return m.standard.insertAll(ctx, s, b)
	}
	name := rand.Text()
	driver.RegisterReaderHandler(name, func() io.Reader { return b.lines(appendMySQLField) })
	defer driver.DeregisterReaderHandler(name)
	// Bytes go as hexadecimal, since the file has one character set.
	fields, set := quotedNames(b.set), ""
	for i, c := range b.set {
		if c.storage.class == classBinary {
			fields[i] = "@v" + strconv.Itoa(i)
			set += fmt.Sprintf(", %s = UNHEX(%s)", c.quoted, fields[i])
		}
	}
	result, err := s.conn.ExecContext(ctx, fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s CHARACTER SET utf8mb4 (%s)%s",
		name, m.table(b.table), commas(fields), strings.Replace(set, ",", " SET", 1)))
	if e, ok := errors.AsType[*driver.MySQLError](err); ok && (e.Number == 1148 || e.Number == 3948 || e.Number == 4166) {
		m.refusesFiles = true
		return m.standard.insertAll(ctx, s, b)
	} else if err != nil {
		return 0, err
	}
	var warnings int
	if err := s.conn.QueryRowContext(ctx, "SELECT @@warning_count").Scan(&warnings); err != nil || warnings > 0 {
		return 0, err
	}
	return result.RowsAffected()
}

// appendMySQLField writes the default format of LOAD DATA.
func appendMySQLField(text []byte, arg any) []byte {
	switch arg := arg.(type) {
	case nil:
		return append(text, `\N`...)
	case []byte:
		return hex.AppendEncode(text, arg)
	case string:
		from := 0
		for at := range len(arg) {
			// A backslash keeps a tab or a new line from ending its field.
			if c := arg[at]; c == '\\' || c == '\t' || c == '\n' {
				text, from = append(append(text, arg[from:at]...), '\\'), at
			}
		}
		return append(text, arg[from:]...)
	}
	return strconv.AppendInt(text, arg.(int64), 10)
}
