package model

import (
	"fmt"
	"iter"
	"time"
)

// Op is what an event does.
type Op uint8

// The operations. Begin comes just before a transaction's first change, with the same SCN.
const (
	Begin Op = iota + 1
	Insert
	Update
	Delete
	// Lock locks a row and changes nothing.
	Lock
	// Truncate and Alter are DDL, each in a transaction of its own.
	Truncate
	Alter
	// RollbackTo undoes the changes since a savepoint; the transaction goes on.
	RollbackTo
	Commit
	Rollback
	// Create and Drop are DDL too.
	Create
	Drop
)

// String returns the name in lower case, which for a row change is the one that messages use.
func (op Op) String() string {
	return [...]string{"none", "begin", "insert", "update", "delete", "lock", "truncate", "alter",
		"rollback to savepoint", "commit", "rollback", "create", "drop"}[op]
}

// IsDDL reports whether the operation is DDL.
func (op Op) IsDDL() bool { return op == Truncate || op == Alter || op == Create || op == Drop }

// XID is a transaction's id.
type XID struct {
	Segment, Slot uint16
	Sequence      uint32
}

func (x XID) String() string { return fmt.Sprintf("%d.%d.%d", x.Segment, x.Slot, x.Sequence) }

// Event is one step of one transaction. SCNs never fall along a stream. An
// event may be kept, and what it refers to must not be modified.
type Event struct {
	Op   Op
	XID  XID
	SCN  uint64
	Time time.Time

	Table *Table
	RowID RowID
	// Before is nil for an insert, and After for a delete. Otherwise each is the whole row.
	Before, After []Value
	// Set lists the columns that an update assigns, whether or not their values differ.
	Set []int
	// Follows marks a row that one statement changes together with the one before, at the same SCN.
	Follows bool
	// Moves marks the delete and the insert that an update becomes when it takes its row to another partition.
	Moves bool
	// Direct marks an insert by the direct path, which fills new blocks.
	Direct bool
	// SQL is the text of a DDL statement.
	SQL string
	// NewTable is the definition after a Create, or after an Alter that changes
	// the columns or the name. Reshape gives the rows that go with it.
	NewTable *Table
	// Sources has the index in Table of each column of NewTable, or -1 for a new one.
	Sources []int
	// LOB is set where an update is a DBMS_LOB call on the one column in Set.
	LOB *LOBCall
	// Undone lists what a RollbackTo or Rollback takes back, newest first.
	Undone []Event
}

// Key returns a changed row's key after the change, or before it for a delete.
func (e Event) Key() []Value {
	if e.After == nil {
		return e.Table.KeyOf(e.Before)
	}
	return e.Table.KeyOf(e.After)
}

// Change is a committed event.
type Change struct {
	Event
	CommitSCN  uint64
	CommitTime time.Time
	// Seq counts the changes of a transaction from 1, and Last marks its last one.
	Seq  int
	Last bool
}

// Committed yields what a copy must receive: the committed changes to selected
// tables, in commit order.
func Committed(events iter.Seq[Event]) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		open := map[XID][]Event{}
		for e := range events {
			switch e.Op {
			case Begin:
			case RollbackTo:
				open[e.XID] = open[e.XID][:len(open[e.XID])-len(e.Undone)]
			case Rollback:
				delete(open, e.XID)
			case Commit:
				if !deliver(open[e.XID], e, yield) {
					return
				}
				delete(open, e.XID)
			default:
				open[e.XID] = append(open[e.XID], e)
			}
		}
	}
}

func deliver(events []Event, commit Event, yield func(Change) bool) bool {
	kept := events[:0]
	for _, e := range events {
		if e.Op != Lock && !e.Table.Unselected {
			kept = append(kept, e)
		}
	}
	for i, e := range kept {
		if !yield(Change{Event: e, CommitSCN: commit.SCN, CommitTime: commit.Time, Seq: i + 1, Last: i == len(kept)-1}) {
			return false
		}
	}
	return true
}

// Final returns the rows that the changes leave, by OWNER.TABLE and ROWID.
func Final(changes iter.Seq[Change]) map[string]map[RowID][]Value {
	tables := map[string]map[RowID][]Value{}
	for c := range changes {
		name := c.Table.FullName()
		if tables[name] == nil {
			tables[name] = map[RowID][]Value{}
		}
		switch c.Op {
		case Insert, Update:
			tables[name][c.RowID] = c.After
		case Delete:
			delete(tables[name], c.RowID)
		case Truncate:
			clear(tables[name])
		case Drop:
			delete(tables, name)
		case Alter:
			if rows := tables[name]; c.NewTable != nil {
				for id, row := range rows {
					rows[id] = c.Reshape(row)
				}
				delete(tables, name)
				tables[c.NewTable.FullName()] = rows
			}
		}
	}
	return tables
}
