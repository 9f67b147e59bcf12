package sqldb

import (
	"context"
	"errors"

	mysqldriver "github.com/go-sql-driver/mysql"
)

// rightsReader is a dialect that can tell cheaply what the login may do.
type rightsReader interface {
	// lacks returns the rights that a run needs on a table, and the login does not have. For nil, it is the right to create one.
	lacks(ctx context.Context, s *session, table *layout) ([]string, error)
}

func (p *postgres) lacks(ctx context.Context, s *session, table *layout) (missing []string, err error) {
	query, object, rights := "SELECT has_schema_privilege(COALESCE(NULLIF(CAST($1 AS text), ''), current_schema()), $2)", p.schema, []string{"CREATE"}
	if table != nil {
		query, object, rights = "SELECT has_table_privilege(CAST($1 AS text), $2)", p.table(table.name), []string{"SELECT", "INSERT", "UPDATE", "DELETE"}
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

// lacks prepares statements and runs none. That also counts the rights that come through roles and patterns.
func (m *mysql) lacks(ctx context.Context, s *session, table *layout) (missing []string, err error) {
	const tableDenied, columnDenied = 1142, 1143
	trials := [][2]string{{"CREATE", "CREATE TABLE " + m.table("redoload_trial") + " (n INT)"}}
	if table != nil {
		name, column := m.table(table.name), m.quote(table.columns[0].name)
		trials = [][2]string{
			{"SELECT", "SELECT " + column + " FROM " + name}, {"INSERT", "INSERT INTO " + name + " (" + column + ") VALUES (?)"},
			{"UPDATE", "UPDATE " + name + " SET " + column + " = ?"}, {"DELETE", "DELETE FROM " + name},
		}
	}
	for _, trial := range trials {
		err := s.prepare(ctx, &statement{text: trial[1]})
		if e, ok := errors.AsType[*mysqldriver.MySQLError](err); ok && (e.Number == tableDenied || e.Number == columnDenied) {
			missing = append(missing, trial[0])
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
}
