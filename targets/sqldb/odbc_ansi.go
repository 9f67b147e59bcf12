package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// ansi is standard SQL, for a database behind ODBC that has no dialect here. It trusts
// only what INFORMATION_SCHEMA says and what it can try out.
type ansi struct{ standard }

func newANSI(s settings) (dialect, error) {
	a := &ansi{}
	a.standard = standard{self: a, schema: s.Schema, mostArguments: 255, mostRows: 1}
	return a, nil
}

func (a *ansi) String() string { return a.alias }

func (*ansi) open(access) (*sql.DB, error) { return nil, errors.ErrUnsupported }

func (*ansi) diagnose(error) (fault, string) { return faultOther, "" }

func diagnoseANSI(r odbcRecord) (fault, string) {
	switch {
	case r.state == "23505":
		return faultDuplicate, ""
	case strings.HasPrefix(r.state, "22") || strings.HasPrefix(r.state, "23"):
		return faultRow, ""
	case strings.HasPrefix(r.state, "40"):
		return faultPassing, ""
	}
	return faultOther, ""
}

func (a *ansi) start(ctx context.Context, conn *sql.Conn) error {
	const anyRow = " FROM INFORMATION_SCHEMA.SCHEMATA"
	if a.schema == "" {
		if err := conn.QueryRowContext(ctx, "SELECT CURRENT_SCHEMA"+anyRow).Scan(&a.schema); err != nil {
			return fmt.Errorf("find the schema, since there is no line sql~schema: %w", err)
		}
	}
	var merges int
	const text = "CAST(? AS VARCHAR(9))"
	err := conn.QueryRowContext(ctx, "SELECT CASE WHEN "+text+" IN ("+text+", "+text+") THEN 1 ELSE 0 END"+anyRow, "e", "E", "é").Scan(&merges)
	if err == nil && merges != 0 {
		return change.Stopf("%s takes texts that differ in case or accents for equal, so it could merge keys", a).
			WithCure("use a database with a binary collation")
	}
	return err
}

// traits assumes the worst.
func (a *ansi) traits() traits {
	t := a.standard.traits()
	t.ddlCommits, t.errorSpoils = true, true
	return t
}

func (*ansi) fold(name string) string { return name }

func (*ansi) checkName(name string, _ bool) error {
	if len(name) > 63 {
		return errors.New("some databases cut a name at 63 bytes")
	}
	return nil
}

// equal minds trailing spaces, which the standard lets = ignore. The markers are numbered so that one can come twice.
func (*ansi) equal(column, value string, c *layoutColumn) string {
	if c.storage.class == classText {
		return fmt.Sprintf("%[1]s = %[2]s AND CHAR_LENGTH(%[1]s) = CHAR_LENGTH(%[2]s)", column, value)
	}
	return column + " = " + value
}

func (*ansi) marker(n int) string { return fmt.Sprintf("?%d", n) }

// typed casts to the column's own size, against which the value was checked.
func (*ansi) typed(marker string, c *layoutColumn) string {
	if class := c.storage.class; class == classDecimal || class == classTimestamp || class == classDate {
		marker = "CAST(" + marker + " AS VARCHAR(200))" // or the driver would parse it
	}
	return "CAST(" + marker + " AS " + c.declared + ")"
}

func (*ansi) oneOf(*layout, string) (top, where string, err error) {
	return "", "", errors.New("the source has no key, and standard SQL cannot change one of several equal rows; add a Primary Key line, which may say ROWID")
}

func (*ansi) searchIndex(string, *change.Map) string { return "" }

func (a *ansi) alterColumn(table *layout, column *layoutColumn, declared string) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s", a.table(table.name), a.quote(column.name), declared)}
}

func (*ansi) ownTypes() (name, integer, text string) { return "VARCHAR(400)", "BIGINT", "CLOB" }

// columnType gives text to all but exact numbers and bytes: no catalogue says which floats and years a server holds.
func (*ansi) columnType(m *change.Map, column int) string {
	switch c := &m.Columns[column]; {
	case fitsInt64(c):
		return "BIGINT"
	case c.Type == change.Number && c.Precision > 0 && c.Precision <= 31 && c.Scale >= 0 && c.Scale <= c.Precision:
		return fmt.Sprintf("DECIMAL(%d,%d)", c.Precision, c.Scale)
	case c.Type == change.Raw && c.Length > 0:
		return fmt.Sprintf("VARBINARY(%d)", c.Length)
	case c.Type.IsBinary():
		return "BLOB"
	case (c.Type == change.Char || c.Type == change.Varchar) && c.Length > 0 && c.Length <= 1000:
		return fmt.Sprintf("VARCHAR(%d)", 4*c.Length) // it may count bytes
	case c.Type.IsText() || c.IsLong() || c.Type == change.URowID:
		return "CLOB"
	}
	return "VARCHAR(180)"
}

func (a *ansi) describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error) {
	each := func(query string, into []any, visit func()) error {
		rows, err := conn.QueryContext(ctx, query, name.within(a.schema).schema, name.name)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			visit()
		}
		return rows.Err()
	}
	const mine = " WHERE t.TABLE_SCHEMA = ? AND t.TABLE_NAME = ?"
	var kind string
	if err := each("SELECT TABLE_TYPE FROM INFORMATION_SCHEMA.TABLES t"+mine, []any{&kind}, func() {}); err != nil || kind == "" {
		return nil, err
	} else if kind != "BASE TABLE" {
		return nil, change.Stopf("%s in %s is not an ordinary table: its type is %s", name, a, kind).WithCure("rename or drop it")
	}
	// The standard has no view of indexes, and shows only some of the triggers. So rows keep their order, and the table is never replaced.
	table := &layout{name: name, customized: true, triggers: true}
	var column, nullable string
	var fallback, collation sql.NullString
	var length, precision, scale, fraction sql.NullInt64
	var collated []string
	err := each(`SELECT COLUMN_NAME, DATA_TYPE, IS_NULLABLE, COLUMN_DEFAULT, COLLATION_NAME, CHARACTER_MAXIMUM_LENGTH, NUMERIC_PRECISION, NUMERIC_SCALE,
		DATETIME_PRECISION FROM INFORMATION_SCHEMA.COLUMNS t`+mine+" ORDER BY ORDINAL_POSITION",
		[]any{&column, &kind, &nullable, &fallback, &collation, &length, &precision, &scale, &fraction}, func() {
			c := layoutColumn{name: column, notNull: nullable == "NO", required: nullable == "NO" && !fallback.Valid}
			c.declared, c.storage = ansiType(strings.ToUpper(kind), length.Int64, int(precision.Int64), int(cmp.Or(scale.Int64, fraction.Int64)))
			if table.columns = append(table.columns, c); collation.Valid {
				collated = append(collated, column)
			}
		})
	if err != nil {
		return nil, err
	}
	var constraint, last string
	err = each(`SELECT t.CONSTRAINT_NAME, k.COLUMN_NAME FROM INFORMATION_SCHEMA.TABLE_CONSTRAINTS t JOIN INFORMATION_SCHEMA.KEY_COLUMN_USAGE k
		ON k.CONSTRAINT_NAME = t.CONSTRAINT_NAME AND k.TABLE_SCHEMA = t.TABLE_SCHEMA AND k.TABLE_NAME = t.TABLE_NAME`+mine+`
		AND t.CONSTRAINT_TYPE IN ('PRIMARY KEY', 'UNIQUE') AND t.INITIALLY_DEFERRED = 'NO' AND t.ENFORCED = 'YES' ORDER BY 1`,
		[]any{&constraint, &column}, func() {
			if constraint != last {
				last, table.indexed = constraint, append(table.indexed, nil)
			}
			table.indexed[len(table.indexed)-1] = append(table.indexed[len(table.indexed)-1], column)
		})
	// Only the default collation was tried out.
	table.unique = slices.DeleteFunc(slices.Clone(table.indexed), func(key []string) bool {
		return slices.ContainsFunc(key, func(column string) bool { return slices.Contains(collated, column) })
	})
	return table, err
}

func ansiType(kind string, length int64, precision, scale int) (declared string, s storage) {
	sized := kind
	if length > 0 {
		sized = fmt.Sprintf("%s(%d)", kind, length)
	}
	switch kind {
	case "SMALLINT":
		return kind, integerOf(16)
	case "INTEGER":
		return kind, integerOf(32)
	case "BIGINT":
		return kind, integerOf(64)
	case "DECIMAL", "NUMERIC":
		if precision > 0 {
			return fmt.Sprintf("%s(%d,%d)", kind, precision, scale), storage{class: classDecimal, precision: precision, scale: scale}
		}
	case "CHARACTER VARYING", "VARCHAR":
		if length > 0 {
			return sized, storage{class: classText, length: length}
		}
	case "CHARACTER LARGE OBJECT", "CLOB", "TEXT":
		return sized, storage{class: classText, length: max(length, 0)}
	case "BINARY VARYING", "VARBINARY", "BINARY LARGE OBJECT", "BLOB", "BYTEA":
		return sized, storage{class: classBinary, length: max(length, 0)}
	// Some servers' calendar is Julian before 1583.
	case "DATE":
		return kind, storage{class: classDate, firstYear: 1583}
	case "TIMESTAMP", "TIMESTAMP WITHOUT TIME ZONE":
		return fmt.Sprintf("TIMESTAMP(%d)", scale), storage{class: classTimestamp, firstYear: 1583, scale: scale}
	}
	return kind, storage{}
}
