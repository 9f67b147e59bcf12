package lob

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Column is a column that holds locators.
type Column struct {
	// Index is its place in the table's columns.
	Index  int
	Unread bool
}

// statement is the transaction's newest row that has LOBs. Oracle stores a long value
// in steps: an empty locator, then updates of it. They are folded into the first row.
type statement struct {
	table *change.Table
	rowID change.RowID
	// first is its row's place in the transaction, and next that of a row that would go on with it.
	first, next int
	held        []held
}

// held is a LOB of a statement that may yet get another locator.
type held struct {
	column int
	id     ID
	handle *io.SectionReader
	at     moment
	layout Layout
	empty  bool
}

// cell is what a row change does to one LOB column.
type cell struct {
	Column
	// old has no Layout if it was NULL or is not known, and now none if it is NULL.
	old, now Locator
	wasNull  bool
	fault    error
}

// Row replaces the locators of a row that is about to become the transaction's next. Old values become absent,
// and so do those that stay as they are. The new ones can be read after Commit.
func (t *Tracker) Row(container uint16, xid change.XID, row *change.Row, columns []Column) error {
	w := t.work(container, xid)
	place := t.rows(w)
	t.cells = t.cells[:0]
	for _, column := range columns {
		if c, changed := w.readCell(row, column); changed {
			t.cells = append(t.cells, c)
		}
	}
	s := &w.statement
	folds := s.next == place && w.continues(row, t.cells)
	if s.next = place + 1; folds {
		w.folded = append(w.folded, place)
	} else {
		s.table, s.rowID, s.first, s.held = row.Table, row.RowID, place, s.held[:0]
	}
	for i := range t.cells {
		if err := t.take(w, row, &t.cells[i]); err != nil {
			return err
		}
	}
	return nil
}

// readCell takes a column's locators out of the row, and reports whether the LOB changes.
func (w *work) readCell(row *change.Row, column Column) (c cell, changed bool) {
	var before, after change.Value
	if c.Column = column; row.Op.HasBefore() {
		before, row.Before[c.Index] = row.Before[c.Index], change.Value{}
		c.old, _ = Parse(before.Data()) // only its id and layout matter
	}
	if c.wasNull = before.IsNull() || row.Op == change.Insert; row.Op == change.Delete {
		return c, true
	}
	if after = row.After[c.Index]; len(after.Data()) == 0 {
		return c, after.IsNull() && len(before.Data()) > 0
	}
	row.After[c.Index] = change.Value{}
	if c.now, c.fault = Parse(after.Data()); c.fault == nil {
		c.fault = checkWidth(&c.now, &row.Table.Columns[c.Index])
	}
	if c.fault != nil {
		c.now = Locator{ID: c.now.ID, Layout: Indexed}
	}
	// A row that is rewritten repeats its locators. One may also stay the same while its pages change.
	return c, !bytes.Equal(before.Data(), after.Data()) || w.lobs[c.now.ID].isPending()
}

// isPending reports whether a LOB has been changed since its latest locator.
func (l *lob) isPending() bool {
	switch {
	case l == nil:
		return false
	case max(l.call, l.loose) > l.work.rolledBack:
		return true
	}
	return len(l.versions) == 0 && l.edits > 0
}

// checkWidth keeps text from being read in the wrong character set, which may give no error.
func checkWidth(l *Locator, column *change.Column) error {
	switch wide := column.Charset == change.AL16UTF16; {
	case !column.Type.IsText() || l.Kind != CLOB && l.Kind != NCLOB:
	case l.Swapped:
		return errors.New("its text is stored low byte first, as before Oracle 10")
	case l.Width == 1 && wide, l.Width == 2 && !wide:
		return fmt.Errorf("its characters have %d bytes: %w", l.Width, ErrCharset)
	}
	return nil
}

// ErrCharset is the cause of a Fault that a wrong character set in the dictionary explains.
var ErrCharset = errors.New("that does not fit the character set that the dictionary gives it")

// continues reports whether a row only goes on with LOBs of the statement.
func (w *work) continues(row *change.Row, cells []cell) bool {
	s := &w.statement
	if row.Op != change.Update || s.table != row.Table || s.rowID != row.RowID || len(cells) == 0 {
		return false
	}
	for i := range cells {
		h := s.find(cells[i].Index)
		if h == nil || h.id != cells[i].now.ID || !h.goesOn(w.lobs[h.id], &cells[i].now) {
			return false
		}
	}
	for i, value := range row.After {
		if !value.Equal(row.Before[i]) && !row.Table.Columns[i].HasLocator() {
			return false
		}
	}
	return true
}

func (s *statement) find(column int) *held {
	if i := slices.IndexFunc(s.held, func(h held) bool { return h.column == column }); i >= 0 {
		return &s.held[i]
	}
	return nil
}

// goesOn tells the next step of one value, such as an append or a trim, from a value that replaces it.
func (h *held) goesOn(l *lob, next *Locator) bool {
	switch {
	case h.empty:
		return true
	case l == nil || l.call == 0:
		return false
	case h.at > l.call || next.Layout == InRow:
		return true
	case len(next.extents) == 0:
		return h.layout == Indexed && (len(l.writes) == 0 || l.writes[0].at > l.call)
	}
	for _, w := range slices.Backward(l.writes) {
		if w.at < l.call {
			break
		} else if w.block == next.extents[0].block && w.number == 0 && (w.hasContent() || w.kind == listWhole) {
			return false
		}
	}
	return true
}

// take notes a cell's versions, and puts its value into the row.
func (t *Tracker) take(w *work, row *change.Row, c *cell) (err error) {
	// A LOB needs following only if it has pages, or is being written.
	matters := func(l *Locator) bool { return l.Layout > InRow || l.Layout == InRow && w.lobs[l.ID] != nil }
	if c.old.ID != c.now.ID && matters(&c.old) {
		t.addVersion(w, row, c, c.old.ID, version{gone: true})
	}
	if c.now.Layout == 0 || c.Unread && c.fault != nil {
		return nil //nolint:nilerr // the fault of a column that nothing reads does no harm
	}
	v := version{locator: c.now, fault: c.fault, fresh: c.wasNull || c.old.Layout != 0 && c.old.ID != c.now.ID}
	var data []byte
	if v.locator.Data = nil; c.now.Layout == InRow && !c.Unread {
		data, v.fault = c.now.Content()
	}
	h, l := w.statement.find(c.Index), w.lobs[c.now.ID]
	folded := h != nil
	if !folded && v.fault == nil && c.now.Layout == InRow && !c.now.isEmpty() && (l == nil || l.call == 0) {
		if !c.Unread {
			row.After[c.Index] = change.Bytes(data)
		}
	} else {
		if !folded {
			w.statement.held = append(w.statement.held, held{column: c.Index, id: c.now.ID})
			if h = w.statement.find(c.Index); !c.Unread {
				h.handle = io.NewSectionReader(&content{}, 0, 0)
				row.After[c.Index] = change.Spilled(h.handle)
			}
		}
		v.handle, h.at, h.layout, h.empty = h.handle, t.tick(), c.now.Layout, c.now.isEmpty()
		if len(data) > 0 {
			v.inRow, err = t.store.put(data, &w.files)
		}
	}
	if folded || v.fault != nil || matters(&c.now) {
		t.addVersion(w, row, c, c.now.ID, v)
	}
	return err
}

func (t *Tracker) addVersion(w *work, row *change.Row, c *cell, id ID, v version) {
	l := t.claim(w, id)
	l.target = Target{row.Table, c.Index, c.Unread}
	v.at, v.scn, v.rowID = t.tick(), row.SCN, row.RowID
	v.from = v.at
	if n := len(l.versions) - 1; n >= 0 && l.turn > l.versions[n].at {
		v.from = l.turn
	}
	if v.locator.Layout != Indexed { // that kind shows nothing of a call's result
		l.loose = 0
	}
	l.versions = append(l.versions, v)
	w.rows = append(w.rows, l.step(v.at, w.statement.next))
}
