package change

// Parted is Rows that several goroutines can scan at once, a part each.
type Parted interface {
	Rows
	// Parts cuts the rows between transactions, or returns nil where it cannot. Each part
	// numbers its Ordinals from 1, and its rows' Commits last as long as the checkpoint.
	Parts() []Part
}

// Part is some of a checkpoint's transactions.
type Part struct {
	Rows
	// Bytes is about the size of its values, or 0 where some are not in memory.
	Bytes int
}

// PartsOf returns the parts of rows that are Parted, and otherwise nil.
func PartsOf(rows Rows) []Part {
	if parted, ok := rows.(Parted); ok {
		return parted.Parts()
	}
	return nil
}
