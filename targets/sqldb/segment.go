package sqldb

import "github.com/redoload/redoload/loader/change"

// segmentBytes bounds the rows that are gathered before they are applied. The server has nothing to do until
// a write's first segment is ready. A load has nothing to fold, so its first has only firstBytes, and the next ones grow.
const segmentBytes, firstBytes = 8 << 20, 1 << 20

// edit is a change to one row, with the columns of its table's map.
type edit struct {
	t             *table
	before, after []change.Value
	// ordinal is the place of the source's row in the checkpoint, from 1.
	ordinal int64
	// transaction is the place of its source transaction there.
	transaction int64
	scn         uint64
	rowID       change.RowID
	op          change.Op
	// last ends a source transaction, and rekeyed is the row's Rekeyed.
	last, rekeyed bool
}

// changes reports whether an update gives a column another value.
func (e *edit) changes(i int) bool {
	value := &e.after[i]
	return !value.IsAbsent() && !value.Shares(e.before[i]) && !value.Equal(e.before[i])
}

// changed appends the columns that an update gives other values.
func (e *edit) changed(columns []int) []int {
	for i := range e.after {
		if e.changes(i) {
			columns = append(columns, i)
		}
	}
	return columns
}

// segment is copies of consecutive rows, since a batch is valid only during its visit.
type segment struct {
	edits []edit
	size  int64
	// When one of these grows, the edits so far keep the old one.
	values []change.Value
	bytes  []byte
}

// withRoom returns a buffer that takes n more. A full one is left to those that point into it, so nothing is copied.
func withRoom[T any](buffer []T, n int) []T {
	if cap(buffer)-len(buffer) >= n {
		return buffer
	}
	return make([]T, 0, max(n, 2*cap(buffer)))
}

// weigh returns about how much memory a row takes on its way to the target.
func weigh(row *change.Row) int64 {
	const perRow, perValue = 128, 48
	size := int64(perRow + perValue*(len(row.Before)+len(row.After)))
	for _, image := range [...][]change.Value{row.Before, row.After} {
		for i := range image {
			if size += int64(len(image[i].Data())); image[i].IsSpilled() {
				size += image[i].Handle().Size()
			}
		}
	}
	return size
}

func (s *segment) add(t *table, row *change.Row, ordinal, transaction, size int64, copied bool) {
	e := edit{t: t, ordinal: ordinal, transaction: transaction, scn: row.SCN, rowID: row.RowID, op: row.Op, last: row.Last, rekeyed: row.Rekeyed}
	// A ROWID that names only a segment, as an index-organized table's may, is that of all its rows.
	if e.rowID.Block == 0 && e.rowID.Slot == 0 {
		e.rowID = change.RowID{}
	}
	if row.Op.HasBefore() {
		e.before = s.image(t, row, row.Before, copied)
	}
	if row.Op.HasAfter() {
		e.after = s.image(t, row, row.After, copied)
	}
	if t.source.Filling && t.keepsDead() {
		e.forgetValues()
	}
	s.edits, s.size = append(s.edits, e), s.size+size
}

// image adds the ROWID as a last column, where the table has that.
func (s *segment) image(t *table, row *change.Row, image []change.Value, copied bool) []change.Value {
	s.values = withRoom(s.values, len(image)+1)
	first := len(s.values)
	s.values = append(s.values, image...)
	for i := range image {
		if data := image[i].Data(); copied && len(data) > 0 {
			s.bytes = append(withRoom(s.bytes, len(data)), data...)
			s.values[first+i] = s.tail(len(s.bytes) - len(data))
		}
	}
	if start := len(s.bytes); t.source.ByRowID {
		s.bytes = row.RowID.Append(s.bytes)
		s.values = append(s.values, s.tail(start))
	}
	return s.values[first:len(s.values):len(s.values)]
}

func (s *segment) tail(start int) change.Value {
	return change.Bytes(s.bytes[start:len(s.bytes):len(s.bytes)])
}

func (s *segment) reset() {
	clear(s.edits)
	clear(s.values)
	*s = segment{edits: s.edits[:0], values: s.values[:0], bytes: s.bytes[:0]}
}
