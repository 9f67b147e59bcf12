package redo

import (
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// skip returns the operator's wish to drop the event's transaction, or nil. Such a transaction
// is opened only for its DDL, so its rows neither take memory nor hold back the point to read again from.
func (f *follower) skip(e *opcode.Event) *change.Skip {
	if len(f.progress.Skips) == 0 || !f.tables.inContainer(e) {
		return nil
	}
	return f.progress.Meet(e.XID, f.at.SCN)
}

// passesOver deals with an event that a skipped transaction loses, and reports whether it was one.
func (f *follower) passesOver(e *opcode.Event) (bool, error) {
	switch e.Kind {
	case opcode.Begin, opcode.Change, opcode.Entry, opcode.Load:
		if f.skip(e) == nil {
			return false, nil
		}
	default:
		return false, nil
	}
	_, err := f.find(e) // an earlier transaction may be left in its slot
	if err == nil && e.Kind == opcode.Change && f.watches(e) {
		err = f.watch(e)
	}
	return true, err
}

// rowsOf returns how many addresses an event takes, so that those of other transactions in its record stay the same.
func rowsOf(e *opcode.Event) uint32 {
	switch {
	case e.Kind == opcode.Change || e.Kind == opcode.Load:
		return e.Rows()
	case e.Kind == opcode.Entry && e.MayBeRow():
		return 1
	}
	return 0
}
