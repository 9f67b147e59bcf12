package change

// Inherited is what an earlier loader's map says of the rows that it has passed on as a table.
// The maps of that table must keep to it.
type Inherited struct {
	// ByRowID says that the ROWID identifies a row.
	ByRowID bool
	// Rollup says that deletes and truncates have been left out, so that a row may arrive at a key that is taken.
	Rollup bool
	// Scope is the part of the key that is constant, as in a Map.
	Scope []Constant
}
