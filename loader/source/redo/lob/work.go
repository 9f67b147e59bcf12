package lob

import (
	"io"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// work is one open transaction's LOBs.
type work struct {
	container uint16
	xid       change.XID
	began     moment
	lobs      map[ID]*lob
	holders   map[lobKey]*lob
	files     files
	// calling is the LOB whose call is under way.
	calling *lob

	// edits and rows are what a rollback may take back, oldest first.
	edits      []editStep
	rows       []step
	rolledBack moment

	statement statement
	// folded has the places of the rows that only complete an earlier one.
	folded []int

	// release ends the pin on the earliest record that is needed from before its begin, of the moment pinned.
	release func()
	pinned  moment
}

// lob is what a transaction has done to one LOB.
type lob struct {
	work    *work
	id      ID
	target  Target
	segment uint32
	// scn is that of its latest call, or else of its first change.
	scn      uint64
	writes   []write
	versions []version
	// edits counts the changes that have undo. Nothing else can alter what a reader of the LOB sees.
	edits int

	// call is when the call under way began, and turn when the work on the next version did. Each may be 0.
	call, turn moment
	// loose is when the latest call began, until a locator shows its result.
	loose moment
}

// version is a locator that a row has taken or given up.
type version struct {
	at moment
	// from is where the writes for the version before it end.
	from  moment
	scn   uint64
	rowID change.RowID
	// handle is the row's value, or nil if that needs nothing more. A folded row shares the earlier one's.
	handle *io.SectionReader
	// locator has no Data: that is in inRow.
	locator Locator
	inRow   piece
	fault   error
	// fresh says that no row had the LOB before, and gone that this one has it no longer.
	fresh, gone bool
}

// step is a change to a LOB, in the call that began at from, and after so many rows.
type step struct {
	lob      *lob
	at, from moment
	rows     int
}

type editStep struct {
	step
	undo      undoName
	undoBlock uint32
}

func (l *lob) step(at moment, rows int) step {
	if l.call != 0 {
		return step{l, at, l.call, rows}
	}
	return step{l, at, at, rows}
}

// learn takes a hint at the column, unless a locator or a better hint has shown it.
func (l *lob) learn(target Target) {
	if l.target == (Target{}) || target.Table != nil && target.Column >= 0 && (l.target.Table == nil || l.target.Column < 0) {
		l.target = target
	}
}

// isOthers reports whether the LOB is of a table that is not selected.
func (l *lob) isOthers() bool { return l.target.Unread && l.target.Table == nil }

// noteTurn takes the removal of index entries, outside a call, for the start of the LOB's next version.
func (l *lob) noteTurn(e *edit, at moment) {
	switch {
	case l.call != 0 || len(e.writes) == 0:
	case e.writes[0].kind != indexRemoval:
		l.turn = 0
	case l.turn == 0:
		l.turn = at
	}
}

func (w *work) endCall() {
	if l := w.calling; l != nil {
		if l.call, l.turn, w.calling = 0, 0, nil; l.isOthers() {
			w.letGo(l)
			delete(w.lobs, l.id)
		}
	}
}

// letGo leaves a LOB's next pages to whichever transaction names it.
func (w *work) letGo(l *lob) {
	if key := (lobKey{w.container, l.id}); w.holders[key] == l {
		delete(w.holders, key)
	}
}

// ownerOf finds the LOB of a change that names only its block. It is zero if the block has not been written.
func (w *work) ownerOf(e *edit) (id ID) {
	var latest moment
	if w.calling != nil && (w.calling.segment == 0 || w.calling.segment == e.segment) {
		id = w.calling.id
	}
	for _, l := range w.lobs {
		if l.segment != e.segment || len(e.writes) == 0 {
			continue
		}
		for _, earlier := range slices.Backward(l.writes) {
			if earlier.block == e.writes[0].block && earlier.at > latest {
				id, latest = l.id, earlier.at
				break
			}
		}
	}
	return id
}

// undoEdit takes a step of a partial rollback, which counts here if it names the newest edit.
func (w *work) undoEdit(name undoName, v *logfile.Vector, now moment) {
	w.rolledBack = now
	if n := len(w.edits) - 1; n >= 0 && w.edits[n].undo == name && (v.Opcode == opUndoneFirst || v.Block == w.edits[n].undoBlock) {
		w.undoFrom(w.edits[n].at)
	}
}

// undoRows takes back all that followed the rows which are left.
func (w *work) undoRows(left int) {
	for n := len(w.rows) - 1; n >= 0 && w.rows[n].rows > left; n = len(w.rows) - 1 {
		w.undoFrom(w.rows[n].at)
	}
	for n := len(w.edits) - 1; n >= 0 && w.edits[n].rows > left; n = len(w.edits) - 1 {
		w.undoFrom(w.edits[n].at)
	}
	for n := len(w.folded) - 1; n >= 0 && w.folded[n] >= left; n-- {
		w.folded = w.folded[:n]
	}
	// Oracle may take back one step of a statement, and try it again.
	s := &w.statement
	if s.next = min(s.next, left); left <= s.first {
		s.table = nil
	}
	for i := range s.held {
		if l := w.lobs[s.held[i].id]; l != nil {
			s.held[i].empty = len(l.versions) == 0 || l.versions[len(l.versions)-1].locator.isEmpty()
		}
	}
}

func (w *work) undoFrom(at moment) {
	for n := len(w.edits) - 1; n >= 0 && w.edits[n].at >= at; n-- {
		e := w.edits[n]
		e.lob.edits--
		e.takeBack()
		// Unless its whole call is gone, the log does not say whether the entry of a new leaf went with the edit.
		if last := len(e.lob.writes) - 1; (e.from == e.at || e.from == e.lob.call) && last >= 0 && e.lob.writes[last].kind == indexLeaf {
			e.lob.writes[last].kind = indexUnknown
		}
		w.edits = w.edits[:n]
	}
	for n := len(w.rows) - 1; n >= 0 && w.rows[n].at >= at; n-- {
		w.rows[n].takeBack()
		w.rows = w.rows[:n]
	}
}

// takeBack forgets the step, and all of its call if that has ended, as no savepoint lies inside one.
// Earlier pages may stay: Oracle writes none over content that a rollback would need.
func (s step) takeBack() {
	l := s.lob
	if l.call == s.from {
		s.from = s.at
	}
	for n := len(l.versions) - 1; n >= 0 && l.versions[n].at >= s.at; n-- {
		l.versions = l.versions[:n]
	}
	for n := len(l.writes) - 1; n >= 0 && l.writes[n].at >= s.from; n-- {
		l.writes = l.writes[:n]
	}
	if l.turn = l.call; l.call == 0 && len(l.versions) == 0 {
		l.work.letGo(l) // the row's lock is gone
	}
}
