package sqldb

import "context"

// rightsReader is a dialect that can tell cheaply what the login may do.
type rightsReader interface {
	// lacks returns the rights that a run needs on a table, and the login does not have. For a name that has only a schema, it is the right to create one.
	lacks(ctx context.Context, s *session, table tableName) ([]string, error)
	// readOnly reports whether the server takes no writes, and whether that surely holds for this login.
	readOnly(ctx context.Context, s *session) (is, surely bool, err error)
}

func (*postgres) readOnly(ctx context.Context, s *session) (is, surely bool, err error) {
	var setting string
	err = s.conn.QueryRowContext(ctx, "SELECT current_setting('transaction_read_only')").Scan(&setting)
	return setting == "on", true, err
}

// readOnly is never sure, as an administrator may write all the same.
func (*mysql) readOnly(ctx context.Context, s *session) (is, surely bool, err error) {
	var setting string
	err = s.conn.QueryRowContext(ctx, "SELECT @@read_only").Scan(&setting)
	return setting != "0" && setting != "OFF", false, err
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
