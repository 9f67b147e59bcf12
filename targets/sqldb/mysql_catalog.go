package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/redoload/redoload/loader/change"
)

// mysqlOfTable is the condition on one table. It takes the arguments of locate.
const mysqlOfTable = " WHERE table_schema = ? AND table_name = ?"

// locate returns a table's database and name, for a query that asks for them so many times.
func (m *mysql) locate(name tableName, times int) []any {
	return slices.Repeat([]any{name.within(m.database()).schema, name.name}, times)
}

func (m *mysql) describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error) {
	var kind, engine string
	var transactions, additions bool
	err := conn.QueryRowContext(ctx, `SELECT table_type, IFNULL(t.engine, ''),
		EXISTS (SELECT 1 FROM information_schema.engines e WHERE e.engine = t.engine AND e.transactions = 'YES' AND e.savepoints = 'YES'),
		table_type <> 'BASE TABLE' OR table_comment <> '' OR IFNULL(create_options, '') NOT IN ('', 'row_format=DYNAMIC')
		OR EXISTS (SELECT 1 FROM information_schema.table_constraints`+mysqlOfTable+` AND constraint_type = 'CHECK')
		OR EXISTS (SELECT 1 FROM information_schema.columns`+mysqlOfTable+`
			AND (extra <> '' OR column_comment <> '' OR IFNULL(column_default, 'NULL') <> 'NULL'))
		FROM information_schema.tables t`+mysqlOfTable, m.locate(name, 3)...).Scan(&kind, &engine, &transactions, &additions)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case kind != "BASE TABLE" && kind != "SYSTEM VERSIONED":
		return nil, change.Stopf("%s in %s is not an ordinary table: its type is %s", name, m, kind).WithCure("rename or drop it")
	case !transactions:
		return nil, change.Stopf("table %s in %s has the engine %s, which cannot commit rows together with their position", name, m, engine).
			WithCure("ALTER TABLE %s ENGINE=InnoDB", m.table(name))
	}
	table := &layout{name: name, customized: additions}
	for _, read := range []func(context.Context, *sql.Conn, *layout) error{m.readColumns, m.readIndexes, m.readTies} {
		if err := read(ctx, conn, table); err != nil {
			return nil, err
		}
	}
	return table, nil
}

// lacks prepares statements and runs none. The server checks rights then, also those of roles.
func (m *mysql) lacks(ctx context.Context, s *session, name tableName) (rights []string, err error) {
	statements := []string{"CREATE TABLE " + m.table(tableName{name.schema, "redoload_probe"}) + " (n INT)"}
	if name.name != "" {
		found, err := m.describe(ctx, s.conn, name)
		if err != nil || found == nil {
			return nil, err
		}
		table, column := m.table(name), m.quote(found.columns[0].name)
		statements = []string{
			"SELECT * FROM " + table, "INSERT INTO " + table + " (" + column + ") VALUES (?)", "UPDATE " + table + " SET " + column + " = ?", "DELETE FROM " + table,
		}
	}
	for _, text := range statements {
		statement, err := s.conn.PrepareContext(ctx, text)
		if err == nil {
			err = statement.Close() //nolint:sqlclosecheck // it is never used
		}
		if e, ok := errors.AsType[*driver.MySQLError](err); ok && (e.Number == 1142 || e.Number == 1143) {
			rights = append(rights, strings.Fields(text)[0])
		} else if err != nil {
			return nil, err
		}
	}
	return rights, nil
}

func (m *mysql) readColumns(ctx context.Context, conn *sql.Conn, table *layout) error {
	// MariaDB shows a default as SQL, and MySQL as a value.
	fallback := "IF(extra LIKE '%DEFAULT_GENERATED%', CONCAT('(', column_default, ')'), NULLIF(QUOTE(column_default), 'NULL'))"
	checks := map[string]string{}
	if m.isMariaDB {
		fallback = "NULLIF(column_default, 'NULL')"
		// There, a column's CHECK is part of its definition, and has its name.
		err := eachRowOf(ctx, conn, `SELECT constraint_name, check_clause FROM information_schema.check_constraints
			WHERE constraint_schema = ? AND table_name = ?`, m.locate(table.name, 1), func(rows *sql.Rows) error {
			var name, clause string
			err := rows.Scan(&name, &clause)
			checks[name] = clause
			return err
		})
		if err != nil {
			return err
		}
	}
	return eachRowOf(ctx, conn, `SELECT column_name, data_type, column_type, IFNULL(collation_name, ''), is_nullable = 'NO', LOWER(extra), `+fallback+`,
		QUOTE(column_comment), IFNULL(character_maximum_length, 0), IFNULL(numeric_precision, 0), COALESCE(numeric_scale, datetime_precision, 0)
		FROM information_schema.columns`+mysqlOfTable+` AND IFNULL(generation_expression, '') = '' ORDER BY ordinal_position`,
		m.locate(table.name, 1), func(rows *sql.Rows) error {
			var c layoutColumn
			var kind, collation, extra, comment string
			var fallback sql.NullString
			var sizes storage
			err := rows.Scan(&c.name, &kind, &c.declared, &collation, &c.notNull, &extra, &fallback, &comment, &sizes.length, &sizes.precision, &sizes.scale)
			if err != nil {
				return err
			}
			c.storage = mysqlStorage(kind, c.declared, sizes)
			// The server refuses what these character sets lack. Others may put a similar character in its place.
			c.storage.ascii = !slices.ContainsFunc([]string{"utf", "ucs2", "latin"}, func(set string) bool { return strings.HasPrefix(collation, set) })
			if collation != "" && collation != m.exact {
				c.declared += " COLLATE " + collation
			}
			// The server would overwrite the source's value whenever another column changes.
			if strings.Contains(extra, "on update") {
				c.storage, c.declared = storage{}, c.declared+" ON UPDATE CURRENT_TIMESTAMP"
			}
			counts := strings.Contains(extra, "auto_increment")
			c.numbered, c.required = counts || kind == "timestamp" && c.notNull, c.notNull && !fallback.Valid && !counts
			for _, attribute := range []struct {
				has  bool
				text string
			}{
				{c.notNull, " NOT NULL"}, {fallback.Valid, " DEFAULT " + fallback.String}, {counts, " AUTO_INCREMENT"},
				{comment != "''", " COMMENT " + comment}, {checks[c.name] != "", " CHECK (" + checks[c.name] + ")"},
			} {
				if attribute.has {
					c.attributes += attribute.text
				}
			}
			table.columns = append(table.columns, c)
			return nil
		})
}

// mysqlStorage takes a type's name, its whole declaration, and the catalogue's length, precision and scale.
func mysqlStorage(kind, declared string, sizes storage) storage {
	unsigned := strings.Contains(declared, "unsigned")
	switch bits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}[kind]; {
	case bits == 64 && unsigned:
		return storage{class: classDecimal, precision: 20}
	case bits > 0 && unsigned:
		return storage{class: classInteger, most: 1<<bits - 1}
	case bits > 0:
		return integerOf(bits)
	case kind == "decimal":
		return storage{class: classDecimal, precision: sizes.precision, scale: sizes.scale}
	// With a size, as in DOUBLE(8,2), these round.
	case declared == "float":
		return storage{class: classFloat, precision: 32}
	case declared == "double":
		return storage{class: classFloat, precision: 64}
	case kind == "char" || kind == "varchar":
		return storage{class: classText, length: sizes.length, unit: inCharacters, padded: kind == "char"}
	case strings.HasSuffix(kind, "text"):
		return storage{class: classText, length: sizes.length}
	case strings.HasSuffix(kind, "binary") || strings.HasSuffix(kind, "blob"):
		return storage{class: classBinary, length: sizes.length, padded: kind == "binary"}
	case kind == "date":
		return storage{class: classDate, firstYear: 1}
	case kind == "datetime" || kind == "timestamp":
		return storage{class: classTimestamp, scale: sizes.scale, firstYear: 1}
	}
	return storage{}
}

// mysqlMerges reports whether a column's collation takes distinct texts for equal. Even utf8mb4_bin ignores trailing spaces.
func mysqlMerges(declared string) bool {
	return strings.Contains(declared, " COLLATE ") && !strings.HasSuffix(declared, "_nopad_bin")
}

func (m *mysql) readIndexes(ctx context.Context, conn *sql.Conn, table *layout) error {
	var exact []bool
	err := eachRowOf(ctx, conn, `SELECT index_name, non_unique, seq_in_index, IFNULL(column_name, ''), sub_part IS NOT NULL
		FROM information_schema.statistics`+mysqlOfTable+` ORDER BY CAST(index_name AS BINARY), seq_in_index`, m.locate(table.name, 1), func(rows *sql.Rows) error {
		var index, column string
		var repeats, prefix bool
		var place int
		if err := rows.Scan(&index, &repeats, &place, &column, &prefix); err != nil {
			return err
		}
		table.customized = table.customized || index != "PRIMARY" && !strings.HasPrefix(index, "redoload_")
		if repeats {
			return nil
		}
		if place == 1 {
			table.indexed, exact = append(table.indexed, nil), append(exact, true)
		}
		last, at := len(exact)-1, table.find(m, column)
		if at < 0 {
			column = "" // a generated column is an expression
		}
		table.indexed[last] = append(table.indexed[last], column)
		exact[last] = exact[last] && at >= 0 && !prefix && !mysqlMerges(table.columns[at].declared)
		return nil
	})
	for i, columns := range table.indexed {
		if exact[i] {
			table.unique = append(table.unique, columns)
		}
	}
	return err
}

// mysqlParents is the tables that foreign keys point to. To find them, the server opens every
// table that it has, so where that is slow, one answer serves a whole run of descriptions.
type mysqlParents struct {
	names []tableName
	until time.Time
}

// readTies reads the triggers and foreign keys.
func (m *mysql) readTies(ctx context.Context, conn *sql.Conn, table *layout) error {
	if began := time.Now(); began.After(m.parents.until) {
		m.parents = mysqlParents{}
		err := eachRowOf(ctx, conn, `SELECT unique_constraint_schema, referenced_table_name FROM information_schema.referential_constraints`,
			nil, func(rows *sql.Rows) error {
				var name tableName
				err := rows.Scan(&name.schema, &name.name)
				m.parents.names = append(m.parents.names, name.folded(m))
				return err
			})
		if err != nil {
			return err
		}
		if took := time.Since(began); took > 100*time.Millisecond {
			m.parents.until = time.Now().Add(10 * took)
		}
	}
	table.referenced = slices.Contains(m.parents.names, table.name.within(m.database()).folded(m))
	err := conn.QueryRowContext(ctx, `SELECT COUNT(*) > 0,
		IFNULL(MAX(update_rule NOT IN ('RESTRICT', 'NO ACTION') OR delete_rule NOT IN ('RESTRICT', 'NO ACTION')), 0),
		EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?)
		FROM information_schema.referential_constraints WHERE constraint_schema = ? AND table_name = ?`, m.locate(table.name, 2)...).
		Scan(&table.references, &table.cascaded, &table.triggers)
	table.customized = table.customized || table.triggers || table.references || table.referenced
	return err
}

func (m *mysql) children(ctx context.Context, conn *sql.Conn, name tableName) ([]child, error) {
	return readChildren(ctx, conn, `SELECT constraint_schema, table_name, delete_rule NOT IN ('RESTRICT', 'NO ACTION'), update_rule NOT IN ('RESTRICT', 'NO ACTION')
		FROM information_schema.referential_constraints WHERE unique_constraint_schema = ? AND referenced_table_name = ?`, m.locate(name, 1)...)
}

// readOnly is never sure, as an administrator may write all the same.
func (*mysql) readOnly(ctx context.Context, s *session) (is, surely bool, err error) {
	var setting string
	err = s.conn.QueryRowContext(ctx, "SELECT @@read_only").Scan(&setting)
	return setting != "0" && setting != "OFF", false, err
}
