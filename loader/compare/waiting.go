package compare

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/discard"
)

// waiting is the identities of one unit that have changes in the discard file. A retry of those would undo a repair.
type waiting struct {
	unit *unit
	at   change.Discards
	// unknown says that any identity may have some.
	unknown    bool
	identities map[string]bool
}

// reason says what keeps an identity from being mended, or returns "".
func (w *waiting) reason(identity string) string {
	const cure = ` in the discard file; settle that with "redoload discards FILE"`
	switch {
	case w.identities[identity]:
		return "a change to it waits" + cure
	case w.unknown:
		return "a change to it may wait" + cure
	}
	return ""
}

// noteWaiting makes r.waiting that of a unit at a position.
func (r *run) noteWaiting(u *unit, at *change.Position) error {
	if w := &r.waiting; w.unit == u && w.at == at.Discards && !w.unknown {
		return nil
	}
	r.waiting = waiting{unit: u, at: at.Discards, identities: map[string]bool{}}
	if at.Discards.Count == 0 {
		return nil
	}
	w := &r.waiting
	whole, err := discard.Images(r.Plan.Discards.Path, at.Discards, u.maps(), func(row *change.Row) {
		c := r.copies[row.Map]
		lacks := func(column int) bool {
			return column == RowID && !row.RowID.Known() || column != RowID && row.After[column].IsAbsent()
		}
		if slices.ContainsFunc(c.Shape().Columns[:u.shape.Identity], lacks) {
			w.unknown = true
		} else {
			w.identities[string(appendCells(nil, c.Cells(nil, row, u.shape.Identity)))] = true
		}
	})
	w.unknown = w.unknown || !whole
	return err
}
