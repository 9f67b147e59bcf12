package format

import "github.com/redoload/redoload/loader/change"

// Screen helps to implement change.Screener. It gives try each row as a transaction of its
// own, and goes on for as long as rejected takes try's errors.
func Screen(rows change.Rows, rejected func(error) bool, try func(change.Rows) error) error {
	one := make(change.List, 1)
	var alone change.Rows = one
	return rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			one[0] = batch[i]
			one[0].Last = true
			if err := try(alone); err != nil && !rejected(err) {
				return err
			}
		}
		return nil
	})
}

// ScreenDocuments is Screen for a target whose only objections are those of its format.
// document makes one that takes a map's rows.
func ScreenDocuments(rows change.Rows, rejected func(error) bool, document func(*change.Map) (Document, error)) error {
	documents := map[*change.Map]Document{}
	void := Buffer{Drain: func(b *Buffer) error {
		b.Bytes = b.Bytes[:0]
		return nil
	}}
	try := func(m *Message) (err error) {
		d := documents[m.Row.Map]
		if d == nil {
			if d, err = document(m.Row.Map); err != nil {
				return err
			}
			documents[m.Row.Map] = d
		}
		void.Bytes = void.Bytes[:0]
		if err = d.Add(&void, m); err == nil {
			err = d.End(&void)
		}
		if err != nil {
			delete(documents, m.Row.Map)
		}
		return err
	}
	return Screen(rows, rejected, func(row change.Rows) error { return Scan(row, try) })
}
