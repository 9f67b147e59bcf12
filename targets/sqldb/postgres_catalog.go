package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// These end the declared type of a column whose collation takes different texts for equal, and of one that takes no values.
const (
	postgresLoose    = " with a nondeterministic collation"
	postgresIdentity = " GENERATED ALWAYS AS IDENTITY"
)

func (*postgres) fold(name string) string { return name }

func (*postgres) checkName(name string, isTable bool) error {
	switch {
	case len(name) > 63:
		return errors.New("PostgreSQL cuts names at 63 bytes")
	case !isTable && slices.Contains([]string{"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}, name):
		return errors.New("PostgreSQL keeps that name for a system column")
	}
	return nil
}

// postgresFamily starts a query on a table, me, and on it and its partitions, family.
// The queries give only text and integers, which ODBC drivers leave alone.
const postgresFamily = `WITH me AS (SELECT * FROM pg_class WHERE oid = to_regclass(CAST($1 AS text))),
	family AS (SELECT oid FROM me UNION SELECT relid FROM me, pg_partition_tree(me.oid)) `

// postgresAdditions counts a table's grants, comments and settings, and what depends on it: defaults, checks, views, policies, publications.
const postgresAdditions = `CAST(relacl IS NOT NULL OR reloptions IS NOT NULL OR relreplident <> 'd' OR relrowsecurity OR reltablespace <> 0
			OR pg_get_userbyid(relowner) <> current_user AS integer)
		+ (SELECT COUNT(*) FROM pg_attribute WHERE attrelid = me.oid AND attacl IS NOT NULL)
		+ (SELECT COUNT(*) FROM pg_description WHERE classoid = CAST('pg_class' AS regclass) AND objoid = me.oid)
		+ (SELECT COUNT(*) FROM pg_constraint WHERE conrelid = me.oid AND contype = 'c')
		+ (SELECT COUNT(*) FROM pg_inherits WHERE inhrelid = me.oid)
		+ (SELECT COUNT(*) FROM pg_attribute WHERE attrelid = me.oid AND attidentity <> '')
		+ (SELECT COUNT(*) FROM pg_depend WHERE refclassid = CAST('pg_class' AS regclass) AND refobjid = me.oid
			AND classid NOT IN (CAST('pg_class' AS regclass), CAST('pg_type' AS regclass), CAST('pg_constraint' AS regclass)))`

const postgresTable = postgresFamily + `SELECT
	CASE WHEN relkind NOT IN ('r', 'p') THEN 'is not a table'
		WHEN EXISTS (SELECT FROM pg_class JOIN family USING (oid) WHERE relkind = 'f') THEN 'has a foreign partition, which commits by itself'
		WHEN EXISTS (SELECT FROM pg_class JOIN family USING (oid) WHERE relpersistence <> 'p') THEN 'is UNLOGGED, so a crash would empty it'
		WHEN relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = me.oid) THEN 'has tables that inherit from it, which its key does not cover'
		WHEN EXISTS (SELECT FROM pg_rewrite WHERE ev_class = me.oid) THEN 'has rules, which would send its rows elsewhere'
		WHEN row_security_active(me.oid) THEN 'has row security, which may hide rows from a login without BYPASSRLS'
		ELSE '' END,
	(SELECT COUNT(*) FROM pg_trigger JOIN family f ON f.oid = tgrelid WHERE NOT tgisinternal),
	(SELECT COUNT(*) FROM pg_constraint JOIN family f ON f.oid = conrelid WHERE contype = 'f'),
	(SELECT COUNT(*) FROM pg_constraint JOIN family f ON f.oid = confrelid),
	(SELECT COUNT(*) FROM pg_constraint JOIN family f ON f.oid = conrelid WHERE confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd')),
	(SELECT COUNT(*) FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = me.oid AND NOT indisprimary AND NOT starts_with(i.relname, 'redoload_'))
		+ (SELECT COUNT(*) - 1 FROM family) + ` + postgresAdditions + `,
	COALESCE((SELECT MIN('DROP INDEX ' || CAST(CAST(indexrelid AS regclass) AS text)) FROM pg_index JOIN pg_class i ON i.oid = indexrelid
		WHERE indrelid = me.oid AND NOT indisunique AND starts_with(i.relname, 'redoload__')), ''),
	COALESCE((SELECT CAST(conname AS text) FROM pg_constraint WHERE conrelid = me.oid AND contype = 'p' AND condeferrable), '')
	FROM me`

// postgresColumns follows each domain down to its base type.
const postgresColumns = `WITH RECURSIVE c AS (
		SELECT attnum, atttypid AS type, atttypmod AS modifier, attnotnull AS strict, atthasdef OR attidentity <> '' AS filled FROM pg_attribute
		WHERE attrelid = to_regclass(CAST($1 AS text)) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
		UNION ALL SELECT attnum, typbasetype, typtypmod, strict OR typnotnull, filled OR typdefault IS NOT NULL
		FROM c JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
	SELECT CAST(attname AS text), format_type(atttypid, atttypmod) || CASE WHEN attidentity = 'a' THEN '` + postgresIdentity + `'
			WHEN NOT collisdeterministic THEN '` + postgresLoose + `' ELSE '' END,
		CASE WHEN typnamespace = CAST('pg_catalog' AS regnamespace) THEN CAST(typname AS text) ELSE '' END,
		modifier, CAST(strict AS integer), CAST(strict AND NOT filled AS integer),
		CASE WHEN attcollation <> typcollation THEN ' COLLATE ' || CAST(CAST(l.collnamespace AS regnamespace) AS text) || '.' || quote_ident(collname) ELSE '' END
	FROM c JOIN pg_type t ON t.oid = type AND typtype <> 'd'
		JOIN pg_attribute a ON attrelid = to_regclass(CAST($1 AS text)) AND a.attnum = c.attnum
		LEFT JOIN pg_collation l ON l.oid = attcollation
	ORDER BY c.attnum`

// postgresIndexes gives each column of each index that can refuse a row, and whether the index is a sure key.
const postgresIndexes = postgresFamily + `SELECT n, COALESCE(CAST(attname AS text), ''),
		CAST(indrelid = me.oid AND indisunique AND indisvalid AND indpred IS NULL AND (indimmediate OR indisprimary)
			AND attname IS NOT NULL AND collisdeterministic IS NOT FALSE AS integer)
	FROM me, pg_index JOIN family f ON f.oid = indrelid CROSS JOIN generate_series(0, indnkeyatts - 1) n
		LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n] LEFT JOIN pg_collation l ON l.oid = indcollation[n]
	WHERE (indisunique OR indisexclusion) AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid AND indrelid <> me.oid)
	ORDER BY indexrelid, n`

func (p *postgres) describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error) {
	var objection, dropSearch, deferredKey string
	var triggers, references, referenced, cascades, additions int
	delete(p.deferredKeys, name)
	err := conn.QueryRowContext(ctx, postgresTable, p.table(name)).
		Scan(&objection, &triggers, &references, &referenced, &cascades, &additions, &dropSearch, &deferredKey)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case objection != "":
		return nil, change.Stopf("%s in %s %s", name, p, objection).WithCure("change that, or rename it so that the loader can create its own table")
	case deferredKey != "":
		p.deferredKeys[name] = p.table(tableName{name.schema, deferredKey})
		if _, err := conn.ExecContext(ctx, "SET CONSTRAINTS "+p.deferredKeys[name]+" IMMEDIATE"); err != nil {
			return nil, err
		}
	}
	table := &layout{
		name: name, address: "ctid", triggers: triggers > 0, references: references > 0, referenced: referenced > 0, cascaded: cascades > 0,
		customized: triggers+references+referenced+additions > 0, dropSearch: dropSearch,
	}
	err = eachRow(ctx, conn, postgresColumns, p.table(name), func(rows *sql.Rows) error {
		var c layoutColumn
		var base string
		var modifier int
		err := rows.Scan(&c.name, &c.declared, &base, &modifier, &c.notNull, &c.required, &c.attributes)
		c.storage = postgresStorage(base, modifier)
		table.columns = append(table.columns, c)
		return err
	})
	if err != nil {
		return nil, err
	}
	var sure []bool
	err = eachRow(ctx, conn, postgresIndexes, p.table(name), func(rows *sql.Rows) error {
		var n int
		var column string
		var exact bool
		if err := rows.Scan(&n, &column, &exact); err != nil {
			return err
		}
		if n == 0 {
			table.indexed, sure = append(table.indexed, nil), append(sure, true)
		}
		last := len(sure) - 1
		table.indexed[last], sure[last] = append(table.indexed[last], column), sure[last] && exact
		return nil
	})
	for i, columns := range table.indexed {
		if sure[i] {
			table.unique = append(table.unique, columns)
		}
	}
	return table, err
}

// postgresStorage takes a built-in type and its modifier, which is -1 for none.
func postgresStorage(base string, modifier int) storage {
	const header = 4
	switch base {
	case "int2", "int4", "int8":
		return integerOf(8 * int(base[3]-'0'))
	case "float4", "float8":
		return storage{class: classFloat, precision: 8 * int(base[5]-'0'), infinite: true}
	case "numeric":
		if modifier < 0 {
			return storage{class: classDecimal, infinite: true}
		}
		// The scale is 11 bits, with a sign.
		return storage{class: classDecimal, precision: (modifier - header) >> 16, scale: ((modifier-header)&0x7FF ^ 0x400) - 0x400}
	case "bool":
		return storage{class: classBoolean}
	case "bytea":
		return storage{class: classBinary}
	case "text", "varchar", "bpchar":
		if padded := base == "bpchar"; !padded || modifier > 0 {
			return storage{class: classText, length: int64(max(modifier-header, 0)), unit: inCharacters, padded: padded, noNUL: true}
		}
	case "date":
		return storage{class: classDate, firstYear: -4712}
	case "timestamp", "timestamptz":
		s := storage{class: classTimestamp, scale: modifier, firstYear: -4712}
		if base == "timestamptz" {
			s.class = classZoned
		}
		if modifier < 0 {
			s.scale = 6
		}
		return s
	}
	return storage{}
}

func (p *postgres) converter(source *change.Column, target layoutColumn) (converter, error) {
	if strings.HasSuffix(target.declared, postgresIdentity) {
		return nil, errors.New("it is GENERATED ALWAYS, and so takes no value; make it GENERATED BY DEFAULT")
	}
	return p.standard.converter(source, target)
}

func (p *postgres) columnType(m *change.Map, column int) string {
	switch c := &m.Columns[column]; {
	case fitsInt64(c):
		return "bigint"
	case c.Type == change.Number && c.Precision > 0 && c.Scale != change.NoScale:
		// Before version 15, the scale must be from 0 to the precision.
		return fmt.Sprintf("numeric(%d,%d)", max(c.Precision, c.Precision-c.Scale, c.Scale), max(c.Scale, 0))
	case c.Type == change.Number || c.Type == change.Float:
		return "numeric"
	case c.Type == change.BinaryFloat:
		return "real"
	case c.Type == change.BinaryDouble:
		return "double precision"
	case c.Type == change.Boolean:
		return "boolean"
	case c.Type.IsBinary():
		return "bytea"
	case (c.Type == change.Char || c.Type == change.Varchar) && c.Length > 0:
		return fmt.Sprintf("varchar(%d)", c.Length)
	case p.textTimes:
	case c.Type == change.Date:
		return "timestamp(0)"
	case c.Type == change.Timestamp && c.Scale >= 0 && c.Scale <= 6:
		return fmt.Sprintf("timestamp(%d)", c.Scale)
	case c.Type == change.TimestampLocal && c.Scale >= 0 && c.Scale <= 6:
		return fmt.Sprintf("timestamptz(%d)", c.Scale)
	}
	return "text"
}

// searchIndex leaves out text and bytes that could overflow a B-tree's entry of 2,700 bytes, which would refuse the row.
// If nothing else is there, it makes a hash index, which has no such limit.
func (p *postgres) searchIndex(index string, m *change.Map) string {
	narrow, room, wide := *m, 2000, ""
	narrow.Columns = nil
	for _, c := range m.Columns {
		size := 140
		if c.Type == change.Char || c.Type == change.Varchar || c.Type == change.Raw || c.Type == change.URowID {
			size = 4 * c.Length
		}
		switch {
		case c.IsLong():
		case size > 0 && size <= room:
			narrow.Columns, room = append(narrow.Columns, c), room-size
		case wide == "":
			wide = c.Name
		}
	}
	if len(narrow.Columns) == 0 && wide != "" {
		return fmt.Sprintf("CREATE INDEX %s ON %s USING hash (%s)", p.quote(index), p.table(tableOf(m)), p.quote(wide))
	}
	return p.standard.searchIndex(index, &narrow)
}

// children names a partition by its table.
func (p *postgres) children(ctx context.Context, conn *sql.Conn, name tableName) ([]child, error) {
	return readChildren(ctx, conn, postgresFamily+`SELECT CAST(nspname AS text), CAST(c.relname AS text),
		CAST(confdeltype IN ('c', 'n', 'd') AS integer), CAST(confupdtype IN ('c', 'n', 'd') AS integer)
		FROM pg_constraint JOIN family f ON f.oid = confrelid JOIN pg_class c ON c.oid = COALESCE(CAST(pg_partition_root(conrelid) AS oid), conrelid)
			JOIN pg_namespace n ON n.oid = c.relnamespace`, p.table(name))
}

func (*postgres) readOnly(ctx context.Context, s *session) (is, surely bool, err error) {
	var setting string
	err = s.conn.QueryRowContext(ctx, "SELECT current_setting('transaction_read_only')").Scan(&setting)
	return setting == "on", true, err
}

func (p *postgres) lacks(ctx context.Context, s *session, table tableName) (missing []string, err error) {
	query, object, rights := "SELECT has_schema_privilege(COALESCE(NULLIF(CAST($1 AS text), ''), current_schema()), $2)", table.within(p.schema).schema, []string{"CREATE"}
	if table.name != "" {
		query, object, rights = "SELECT has_table_privilege(CAST($1 AS text), $2)", p.table(table), []string{"SELECT", "INSERT", "UPDATE", "DELETE"}
	}
	for _, right := range rights {
		var has bool
		if err := s.conn.QueryRowContext(ctx, query, object, right).Scan(&has); err != nil {
			return nil, err
		}
		if !has {
			missing = append(missing, right)
		}
	}
	return missing, nil
}
