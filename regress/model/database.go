package model

import (
	"fmt"
	"time"
)

// Clock gives events their SCN and time. The containers of a database share one.
type Clock struct {
	// SCN is the last one given out.
	SCN  uint64
	Time time.Time
	// Hold makes the next event share the SCN of the one before it.
	Hold bool
}

// NewClock returns the usual start: SCN 1000000 at 2026-01-01T00:00:00Z.
func NewClock() *Clock {
	return &Clock{SCN: 1_000_000, Time: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

// Database holds the rows and locks of one container, and reports each step of
// its transactions as an event.
type Database struct {
	clock    *Clock
	emit     func(Event)
	segments map[*Table]*segment
	// idle are the free transaction slots, each with the XID that it gives next.
	idle         []XID
	undoSegments uint16
	blocks       uint32
	truncations  uint32
}

// NewDatabase returns a database in which every table is empty.
func NewDatabase(clock *Clock, emit func(Event)) *Database {
	return &Database{clock: clock, emit: emit, segments: map[*Table]*segment{}}
}

// Row is a row with its lock.
type Row struct {
	id RowID
	// values is the newest image, and committed the one that others see while
	// the row is locked. Nil means that there is no row.
	values, committed []Value
	owner             *Transaction
	segment           *segment
	index             int
}

// segment is a table's storage.
type segment struct {
	table *Table
	rows  []*Row
	keys  map[string]keyEntry
	// next is the first address never used; vacant ones are used before it.
	next   RowID
	vacant []RowID
}

// keyEntry is an entry of the primary key's index. One that an open transaction
// has removed has no row, but stays locked.
type keyEntry struct {
	row   *Row
	owner *Transaction
}

const (
	rowsPerBlock       = 200
	firstBlock         = 4<<22 + 128
	slotsPerSegment    = 34
	firstTruncatedData = 900_000
)

func (db *Database) segment(t *Table) *segment {
	s := db.segments[t]
	if s == nil {
		s = &segment{table: t, keys: map[string]keyEntry{}, next: RowID{Object: t.Object, Slot: rowsPerBlock}}
		db.segments[t] = s
	}
	return s
}

// FreshBlock makes the table's next rows fill a new block from its first slot.
func (db *Database) FreshBlock(t *Table) {
	s := db.segment(t)
	s.next.Block, s.next.Slot, s.vacant = firstBlock+db.blocks, 0, nil
	db.blocks++
}

// place gives a new row its address.
func (db *Database) place(row *Row) {
	s := row.segment
	if last := len(s.vacant) - 1; last >= 0 {
		row.id, s.vacant = s.vacant[last], s.vacant[:last]
	} else {
		if s.next.Slot == rowsPerBlock {
			db.FreshBlock(s.table)
		}
		row.id = s.next
		s.next.Slot++
	}
	row.index, s.rows = len(s.rows), append(s.rows, row)
}

func (s *segment) drop(row *Row) {
	last := s.rows[len(s.rows)-1]
	s.rows[row.index], last.index = last, row.index
	s.rows = s.rows[:len(s.rows)-1]
}

// key returns a row's entry in the index.
func (s *segment) key(values []Value) string {
	key := values[s.table.Key[0]].Stored
	for _, column := range s.table.Key[1:] {
		key = fmt.Sprintf("%d:%s%s", len(key), key, values[column].Stored)
	}
	return key
}

func (db *Database) takeXID() XID {
	if len(db.idle) == 0 {
		for i := range uint16(10 * slotsPerSegment) {
			db.idle = append(db.idle, XID{Segment: db.undoSegments + 1 + i%10, Slot: i / 10, Sequence: 100})
		}
		db.undoSegments += 10
	}
	xid := db.idle[0]
	db.idle = db.idle[1:]
	return xid
}
