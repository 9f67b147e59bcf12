package sqldb

import "context"

// rightsReader is a dialect that can tell cheaply what the login may do.
type rightsReader interface {
	// lacks returns the rights that a run needs on a table, and the login does not have. For "", it is the right to create one.
	lacks(ctx context.Context, s *session, table string) ([]string, error)
}

func (p *postgres) lacks(ctx context.Context, s *session, table string) (missing []string, err error) {
	query, object, rights := "SELECT has_schema_privilege(COALESCE(NULLIF(CAST($1 AS text), ''), current_schema()), $2)", p.schema, []string{"CREATE"}
	if table != "" {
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
