package snapshot

// Skip gives up the rest of a table's load, between two calls of Next. It is for a dry run: no later progress may be stored.
func (s *Source) Skip(table string) { delete(s.loads, table) }
