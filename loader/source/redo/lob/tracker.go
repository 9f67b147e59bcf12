// Package lob gives LOB columns their content. A row holds only a locator, and
// the pages come in vectors of their own, before or after it. They wait in
// spill files, and the locators are resolved at the commit. A value is
// delivered only if the transaction's surviving redo holds every byte of it.
package lob

import (
	"cmp"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Host is the reader that a Tracker works for.
type Host interface {
	// Rows counts the rows that a transaction has so far, and says whether its begin has been read.
	Rows(container uint16, xid change.XID) (rows int, open bool)
	// Segment says whose LOBs a data object holds or indexes.
	Segment(container uint16, dataObject uint32) Target
	// Column says what a marker's object id and column number stand for.
	Column(container uint16, object uint32, column int) Target
	// Pin makes a restart read the current record again, until release is called.
	Pin() (release func())
}

// Target is the column that a LOB belongs to. The zero Target is an unknown one.
type Target struct {
	// Table is set for a selected table. Column is then an index into its columns, or -1 if that is in doubt.
	Table  *change.Table
	Column int
	// Unread says that nothing needs the content, as the table is not selected or the column is left out.
	Unread bool
}

type lobKey struct {
	container uint16
	id        ID
}

// slotKey leaves out the XID's sequence, as a rollback does.
type slotKey struct{ container, segment, slot uint16 }

// Tracker follows the LOBs of all open transactions. One goroutine uses it.
type Tracker struct {
	host  Host
	store store
	works map[slotKey]*work
	// holders has the LOBs whose transaction is known, and strays the pages of the others.
	holders map[lobKey]*lob
	strays  map[lobKey]*stray
	// ended and undoing are the transactions that the last record ended, or took a change back from.
	ended, undoing []*work

	now moment
	scn uint64
	// blind is the latest moment at which a LOB may have changed unseen.
	blind moment
	// seconds counts the changes of the log's clock, which may jump.
	seconds, clock uint32

	splitter logfile.Splitter
	edit     edit
	cells    []cell
}

// stray is pages that name no transaction. They wait for a change that names their LOB.
type stray struct {
	writes  []write
	files   files
	first   moment
	last    uint32
	release func()
}

// strayLife is for how many seconds a stray waits after its last page.
const strayLife = 600

// New returns a tracker that spills to dir.
func New(host Host, dir string) *Tracker {
	return &Tracker{host: host, store: store{dir: dir},
		works: map[slotKey]*work{}, holders: map[lobKey]*lob{}, strays: map[lobKey]*stray{}}
}

// Record takes each record before the host deals with it. clock is the time of its group.
// A malformed record is left for the host to report.
func (t *Tracker) Record(f logfile.Format, record *logfile.Record, clock uint32) error {
	t.settle(clock)
	t.scn = record.SCN
	vectors, _ := t.splitter.Split(f, record)
	for i := range vectors {
		v := &vectors[i]
		switch first := v.Field(1); {
		case v.Encrypted || v.Opcode == opUnlogged:
			t.blind = t.tick()
		case v.Opcode == opEnd && len(first) >= 2:
			if w := t.works[slotKey{v.Container, undoSegment(v), f.U16(first, 0)}]; w != nil {
				t.ended = append(t.ended, w)
			}
		case (v.Opcode == opUndone || v.Opcode == opUndoneFirst) && len(first) >= 20:
			if w := t.works[slotKey{v.Container, undoSegment(v), uint16(first[18])}]; w != nil {
				w.undoEdit(readUndoName(f, first), v, t.tick())
				t.undoing = append(t.undoing, w)
			}
		case v.Opcode == opMarker:
			if m, ok := ReadMarker(f, v); ok {
				t.marker(v.Container, m)
			}
		case readEdit(f, vectors, i, &t.edit):
			if err := t.apply(v, &t.edit); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle follows up what the host has made of the last record.
func (t *Tracker) settle(clock uint32) {
	for _, w := range t.undoing {
		w.undoRows(t.rows(w))
	}
	for _, w := range t.ended {
		t.end(w)
	}
	if t.undoing, t.ended = t.undoing[:0], t.ended[:0]; clock == t.clock {
		return
	}
	if t.clock, t.seconds = clock, t.seconds+1; t.seconds%60 != 0 {
		return
	}
	for key, s := range t.strays {
		if t.seconds-s.last > strayLife {
			t.drop(key, s)
		}
	}
}

func (t *Tracker) tick() moment {
	t.now++
	return t.now
}

func (t *Tracker) drop(key lobKey, s *stray) {
	if s.release != nil {
		s.release()
	}
	_ = s.files.Close()
	delete(t.strays, key)
}

// work returns a transaction's LOBs. Another transaction in its slot has ended unseen.
func (t *Tracker) work(container uint16, xid change.XID) *work {
	key := slotKey{container, xid.Segment, xid.Slot}
	w := t.works[key]
	if w != nil && w.xid == xid {
		return w
	}
	if w != nil {
		t.end(w)
	}
	w = &work{container: container, xid: xid, began: t.tick(), holders: t.holders}
	if _, open := t.host.Rows(container, xid); !open {
		w.release, w.pinned = t.host.Pin(), w.began
	}
	t.works[key] = w
	return w
}

func (t *Tracker) rows(w *work) int {
	rows, _ := t.host.Rows(w.container, w.xid)
	return rows
}

func (t *Tracker) end(w *work) {
	key := slotKey{w.container, w.xid.Segment, w.xid.Slot}
	if t.works[key] != w {
		return
	}
	for _, l := range w.lobs {
		w.letGo(l)
	}
	if w.release != nil {
		w.release()
	}
	_ = w.files.Close()
	delete(t.works, key)
	*w = work{container: w.container, xid: w.xid}
}

// claim returns a LOB as the transaction's, with the pages that have waited for it.
func (t *Tracker) claim(w *work, id ID) *lob {
	key, l := lobKey{w.container, id}, w.lobs[id]
	if l == nil {
		if l = (&lob{work: w, id: id, scn: t.scn}); w.lobs == nil {
			w.lobs = map[ID]*lob{}
		}
		w.lobs[id] = l
	}
	t.holders[key] = l
	if s := t.strays[key]; s != nil {
		l.writes = append(l.writes, s.writes...)
		for _, f := range s.files {
			w.files.hold(f)
		}
		// They may precede the transaction's begin, from which a restart reads.
		if w.release == nil || s.first < w.pinned {
			w.release, s.release, w.pinned = s.release, w.release, s.first
		}
		t.drop(key, s)
	}
	return l
}

func (t *Tracker) marker(container uint16, m Marker) {
	w := t.work(container, m.XID)
	w.endCall()
	if m.Type == markerStart {
		l := t.claim(w, m.ID)
		l.learn(t.host.Column(container, m.Object, m.Column))
		l.call, l.scn, w.calling = t.tick(), t.scn, l
		l.turn, l.loose = l.call, l.call
	}
}

// apply keeps what a vector writes.
func (t *Tracker) apply(v *logfile.Vector, e *edit) error {
	target := t.host.Segment(v.Container, cmp.Or(e.segment, e.undo.segment, v.DataObject))
	if target.Unread && target.Table == nil {
		return nil
	}
	key := lobKey{v.Container, e.id}
	l := t.holders[key]
	if e.xid != (change.XID{}) {
		w := t.work(v.Container, e.xid)
		if e.id == (ID{}) {
			e.id = w.ownerOf(e)
		}
		// What names no LOB and has no content is the segment's own housekeeping.
		if e.id == (ID{}) && !slices.ContainsFunc(e.writes, func(w write) bool { return w.hasContent() }) {
			return nil
		}
		l = t.claim(w, e.id)
	}
	at := t.tick()
	if l == nil {
		s := t.strays[key]
		if s == nil {
			s = &stray{first: at, release: t.host.Pin()}
			t.strays[key] = s
		}
		s.last = t.seconds
		return t.keep(&s.writes, &s.files, e, target.Unread)
	}
	if l.learn(target); e.object != 0 {
		l.learn(t.host.Column(v.Container, e.object, e.column))
	}
	if l.isOthers() {
		return nil
	}
	w := l.work
	if e.undo != (undoName{}) {
		w.edits = append(w.edits, editStep{l.step(at, t.rows(w)), e.undo, v.Block})
		l.edits++
	}
	if e.segment != 0 {
		l.segment = e.segment
	}
	l.noteTurn(e, at)
	return t.keep(&l.writes, &w.files, e, l.target.Unread)
}

func (t *Tracker) keep(writes *[]write, holder *files, e *edit, unread bool) (err error) {
	for _, w := range e.writes {
		if w.at = t.now; w.hasContent() {
			if !unread {
				if w.stored, err = t.store.put(w.data, holder); err != nil {
					return err
				}
			}
			w.data = nil
		}
		*writes = append(*writes, w)
	}
	return nil
}

// Close frees the spill files of whatever has not been committed.
func (t *Tracker) Close() {
	for _, w := range t.works {
		t.end(w)
	}
	for key, s := range t.strays {
		t.drop(key, s)
	}
	t.store.close()
}
