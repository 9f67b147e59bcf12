package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

func (*sqlite) fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

func (s *sqlite) checkName(name string, isTable bool) error {
	if isTable && strings.HasPrefix(s.fold(name), "sqlite_") {
		return errors.New("SQLite keeps names that start with sqlite_ for itself")
	}
	return nil
}

func (*sqlite) checkSchema(string) error {
	return errors.New("SQLite has no schemas, and a loader writes to one file")
}

func (s *sqlite) describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error) {
	var kind string
	var withoutRowID bool
	err := conn.QueryRowContext(ctx, `SELECT type, wr FROM pragma_table_list(?) WHERE schema = 'main'`, name.name).Scan(&kind, &withoutRowID)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case kind != "table":
		return nil, change.Stopf("%s in %s is not an ordinary table: its type is %s", name, s, kind).WithCure("rename or drop it")
	}

	table := &layout{name: name}
	addresses := []string{"rowid", "_rowid_", "oid"}
	// A primary key that has no index is the rowid under another name.
	err = eachRow(ctx, conn, `SELECT name, type, "notnull", "notnull" AND dflt_value IS NULL, hidden,
		pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1, 'main') WHERE origin = 'pk')
		FROM pragma_table_xinfo(?1, 'main')`, name.name, func(rows *sql.Rows) error {
		var c layoutColumn
		var generated int
		if err := rows.Scan(&c.name, &c.declared, &c.notNull, &c.required, &generated, &c.numbered); err != nil {
			return err
		}
		addresses = slices.DeleteFunc(addresses, func(a string) bool { return a == s.fold(c.name) })
		if c.numbered {
			c.required, c.notNull = false, false
			table.unique, table.indexed = append(table.unique, []string{c.name}), append(table.indexed, []string{c.name})
		}
		if s.affinity(c.declared) == "INTEGER" {
			c.storage = integerOf(64)
		}
		if generated == 0 {
			table.columns = append(table.columns, c)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !withoutRowID && len(addresses) > 0 {
		table.address = addresses[0]
	}
	// The index of the loader's own UNIQUE constraint does not bear its name.
	err = conn.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM main.sqlite_schema WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE),
		(SELECT count(*) FROM pragma_index_list(?1, 'main') WHERE origin <> 'pk' AND name NOT GLOB 'redoload_*') >
		(SELECT count(*) FROM main.sqlite_schema WHERE type = 'table' AND name = ?1 COLLATE NOCASE AND sql GLOB '*CONSTRAINT "redoload_*')`, name.name).Scan(&table.triggers, &table.customized)
	if err != nil {
		return nil, err
	}

	err = eachRow(ctx, conn, `SELECT sql FROM main.sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL ORDER BY type <> 'table'`,
		name.name, func(rows *sql.Rows) error {
			table.statements = append(table.statements, "")
			return rows.Scan(&table.statements[len(table.statements)-1])
		})
	if err != nil {
		return nil, err
	}
	table.customized = table.customized || table.triggers || sqliteAdditions(table.statements[0])

	// An index column with another collation than BINARY merges distinct values.
	// It gets an empty name, like an expression, and so matches no key.
	return table, eachRow(ctx, conn, `SELECT c.seqno, ifnull(c.name, ''), iif(upper(c.coll) = 'BINARY', ifnull(c.name, ''), ''), i.partial
		FROM pragma_index_list(?, 'main') i, pragma_index_xinfo(i.name, 'main') c
		WHERE i."unique" AND c.key ORDER BY i.seq, c.seqno`, name.name, func(rows *sql.Rows) error {
		var n int
		var column, exact string
		var partial bool
		if err := rows.Scan(&n, &column, &exact, &partial); err != nil {
			return err
		}
		add := func(sets [][]string, column string) [][]string {
			if n == 0 {
				return append(sets, []string{column})
			}
			sets[len(sets)-1] = append(sets[len(sets)-1], column)
			return sets
		}
		if table.indexed = add(table.indexed, column); !partial {
			table.unique = add(table.unique, exact)
		}
		return nil
	})
}
