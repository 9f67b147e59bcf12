package lob

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Fault is a LOB of a selected column whose content is not certain.
type Fault struct {
	Target
	SCN uint64
	// RowID is not known if no row change goes with the LOB.
	RowID change.RowID
	Cause error
}

func (f *Fault) Error() string {
	what := "a LOB"
	if f.Column >= 0 {
		what = "the value of column " + f.Table.Columns[f.Column].Name
	}
	if f.RowID.Known() {
		what += " in ROWID " + f.RowID.String()
	}
	return fmt.Sprintf("%s: the redo reader cannot decode %s at SCN %d: %v", f.Table.FullName(), what, f.SCN, f.Cause)
}

func (f *Fault) Unwrap() error { return f.Cause }

// Resolved is a transaction whose values can be read.
type Resolved struct {
	// Folded has the places, from 0 and ascending, of the rows that are part of an earlier one, and must be left out.
	Folded []int
	// Files, unless nil, holds the values, and must be closed when they have been read.
	Files io.Closer
}

var errNoRow = errors.New("it is changed in place, and the redo does not hold the row with its new locator")

// Commit fills in the values of a transaction's rows, or returns the earliest that it cannot.
// A transaction that is not delivered needs no call.
func (t *Tracker) Commit(container uint16, xid change.XID) (Resolved, *Fault) {
	w := t.works[slotKey{container, xid.Segment, xid.Slot}]
	if w == nil || w.xid != xid {
		return Resolved{}, nil
	}
	var first *Fault
	for _, l := range w.lobs {
		if l.target.Table == nil || l.target.Unread {
			continue
		}
		if f := l.resolve(t.blind > w.began); f != nil && (first == nil || f.SCN < first.SCN || f.SCN == first.SCN && f.Column < first.Column) {
			first = f
		}
	}
	if first != nil {
		return Resolved{}, first
	}
	resolved := Resolved{Folded: w.folded}
	if len(w.files) > 0 {
		resolved.Files, w.files = w.files, nil
	}
	t.end(w)
	return resolved, nil
}

// resolve fills in each version's handle, and sees that the last one accounts for all that was written.
func (l *lob) resolve(blind bool) *Fault {
	// A call that has left no undo may be one that a rollback was for.
	unshown := l.loose > l.work.rolledBack || len(l.versions) == 0 && l.edits > 0
	for i := range l.versions {
		v, last := &l.versions[i], i == len(l.versions)-1
		if unshown = unshown && (!last || !v.gone); v.handle == nil || !last && l.versions[i+1].handle == v.handle {
			continue
		}
		c, newest, err := l.contentOf(i, blind)
		if err != nil {
			return &Fault{l.target, v.scn, v.rowID, err}
		}
		*v.handle = *io.NewSectionReader(c, 0, c.size())
		unshown = unshown && (!last || newest <= l.loose)
	}
	if unshown {
		return &Fault{Target: l.target, SCN: l.scn, Cause: errNoRow}
	}
	return nil
}

// contentOf returns a version's content, and the latest write that went into it.
func (l *lob) contentOf(i int, blind bool) (*content, moment, error) {
	v, c := &l.versions[i], &content{}
	if v.fault != nil || v.locator.Layout == InRow {
		c.add(v.inRow)
		return c, 0, v.fault
	}
	end := moment(math.MaxUint64)
	if i+1 < len(l.versions) {
		end = l.versions[i+1].from
	}
	pages := viewBefore(l.writes, end)
	c, err := pages.resolve(&v.locator)
	switch {
	case err != nil:
		return nil, 0, err
	case v.locator.Layout == Indexed && pages.newest == 0 && (blind || !l.isNew()):
		return nil, 0, errMissing
	case i+1 < len(l.versions) && pages.newest > v.at:
		// Pages between two locators may be for either, so it must not matter.
		early, err := viewBefore(l.writes, v.at).resolve(&v.locator)
		if err == nil && early.size() > 0 && !slices.Equal(early.pieces, c.pieces) {
			return nil, 0, errors.New("it is written over in place, and the redo does not show which change each page is for")
		}
	}
	return c, pages.newest, nil
}

// isNew reports whether the LOB began in this transaction. A row that moves takes its old one along.
func (l *lob) isNew() bool {
	first := &l.versions[0]
	return first.fresh && !slices.ContainsFunc(l.versions, func(v version) bool { return v.rowID != first.rowID })
}
