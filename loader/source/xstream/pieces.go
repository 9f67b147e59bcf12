package xstream

import (
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

// The commands of a piecewise change.
const (
	lobWrite = "LOB WRITE"
	lobTrim  = "LOB TRIM"
	lobErase = "LOB ERASE"
)

// piece takes a change to a part of a LOB. Writes that fill a value which the held row has just
// emptied become part of that row. Any other is an update, whose value is read at the commit.
func (r *reader) piece(l *layout, row *change.Row, e *oci.Event) error {
	t, command := r.transaction, string(e.Command)
	i, fault := l.locate(e.LOB)
	if fault != nil {
		r.fail(l.name, e.SCN, fault)
	}
	if i < 0 || l.Unread[i] {
		return nil
	}
	v := t.held.goesOn(row, i, e)
	if v == nil {
		if err := r.endRow(); err != nil {
			return err
		}
		t.hold(l, row, false)
		v = &lob{column: i, empty: true, partial: command != lobTrim || e.Amount != 0}
		t.held.values[i] = v
	}
	if command == lobWrite {
		v.next, v.sizeless, v.partial = e.Offset+e.Amount, e.Amount == 0, v.partial || !e.More
		t.held.piece, t.wantsChunks = v, e.More
	}
	return nil
}

// goesOn returns the value of the held row that a piecewise change continues, or nil.
func (h *heldRow) goesOn(row *change.Row, column int, e *oci.Event) *lob {
	name := nameOf(row.Table, row.Before, row.RowID)
	if h == nil || !h.row.Op.HasAfter() || name == (rowName{}) || name != nameOf(h.row.Table, h.row.After, h.row.RowID) {
		return nil
	}
	v := h.values[column]
	if now := h.row.After[column]; v == nil && now.IsSpilled() && now.Handle().Size() == 0 {
		v = &lob{column: column, empty: true}
	}
	if v == nil {
		return nil
	}
	// A value that came whole is a statement's own, and a later call is another change.
	open := !v.partial && v.empty && (v.length == 0 || v.sizeless || v.next == v.length+1)
	switch command := string(e.Command); {
	case command == lobWrite && (open && e.Offset == v.length+1 || v.partial && (e.Offset == v.next || v.sizeless && e.Offset > v.next)),
		command == lobTrim && open && v.next != 0 && e.Amount == v.length,
		command == lobTrim && v.partial && !v.sizeless && v.next != 0 && e.Amount == v.next-1: // how a SecureFile is overwritten
		h.values[column] = v
		return v
	}
	return nil
}
