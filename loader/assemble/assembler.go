// Package assemble turns the interleaved changes of open transactions into
// committed transactions, within a budget of memory. Rolled-back work never
// leaves it. What exceeds the budget is spilled to files that have no name.
package assemble

import (
	"sync"
	"sync/atomic"

	"github.com/redoload/redoload/loader/change"
)

// Assembler holds the open transactions and the checkpoint that is being built.
// One goroutine uses it; the Batches it hands out may go to another.
type Assembler struct {
	// FullAt is the bytes that make a checkpoint Full. New makes it a quarter of the budget, as one is written while the next is built.
	FullAt int64

	budget int64
	// openBytes is the memory of open transactions; heldBytes, that of batches not yet released.
	openBytes int64
	heldBytes atomic.Int64
	buffers   sync.Pool
	scanners  sync.Pool
	commits   sync.Pool
	spill     spiller

	bySlot         map[uint64]*Transaction
	oldest, newest *Transaction
	free           []*Transaction
	withRows       int
	incomplete     int

	tables    []knownTable
	tableIDs  map[*change.Table]TableID
	lastTable TableID

	batch *Batch
	// lastCommits counts those of the last checkpoint.
	lastCommits int
}

// Origin is the first that was seen of a transaction. Reading again from there finds all of it.
type Origin struct {
	SCN       uint64
	Resetlogs uint32
	Sequence  uint32
	Block     uint32
	// Clock is the redo's own reading of the time, if the source keeps that here.
	Clock uint32
}

// New returns an assembler that keeps about budget bytes in memory and spills the rest to dir.
func New(budget int64, dir string) *Assembler {
	a := &Assembler{
		FullAt: budget / 4, budget: budget, spill: spiller{dir: dir}, tables: make([]knownTable, 1),
		bySlot: map[uint64]*Transaction{}, tableIDs: map[*change.Table]TableID{},
	}
	a.batch = &Batch{from: a}
	return a
}

// slotKey leaves out the XID's sequence: a slot holds one open transaction at a
// time, and the redo of a rollback names only the slot.
func slotKey(container uint16, xid change.XID) uint64 {
	return uint64(container)<<32 | uint64(xid.Segment)<<16 | uint64(xid.Slot)
}

// Find returns the open transaction in the XID's slot, or nil. Its sequence may differ.
func (a *Assembler) Find(container uint16, xid change.XID) *Transaction {
	return a.bySlot[slotKey(container, xid)]
}

// Begin opens a transaction in a free slot. It is incomplete if its begin was not seen.
func (a *Assembler) Begin(container uint16, xid change.XID, origin Origin, incomplete bool) *Transaction {
	var t *Transaction
	if n := len(a.free); n > 0 {
		t, a.free = a.free[n-1], a.free[:n-1]
	} else {
		t = new(Transaction)
	}
	*t = Transaction{
		XID: xid, Origin: origin, Incomplete: incomplete,
		key: slotKey(container, xid), older: a.newest, tail: t.tail[:0], memory: int64(cap(t.tail)),
	}
	a.openBytes += t.memory
	if a.newest != nil {
		a.newest.newer = t
	} else {
		a.oldest = t
	}
	a.newest, a.bySlot[t.key] = t, t
	if incomplete {
		a.incomplete++
	}
	return t
}

// Commit ends a transaction and adds its rows to the checkpoint. It reports whether there were any.
func (a *Assembler) Commit(t *Transaction, commit change.Commit) bool {
	hasRows := t.rows > 0
	if hasRows {
		a.batch.add(t, commit)
		t.chunks, t.files = nil, nil
	}
	a.Drop(t)
	return hasRows
}

// Drop ends a transaction and forgets its rows. The Transaction must not be used again.
func (a *Assembler) Drop(t *Transaction) {
	for _, c := range t.chunks {
		a.release(c)
	}
	closeAll(t.files)
	a.CutHeld(t, 0)
	if t.older != nil {
		t.older.newer = t.newer
	} else {
		a.oldest = t.newer
	}
	if t.newer != nil {
		t.newer.older = t.older
	} else {
		a.newest = t.older
	}
	delete(a.bySlot, t.key)
	a.openBytes -= t.memory
	if t.rows > 0 {
		a.withRows--
	}
	if t.Incomplete {
		a.incomplete--
	}
	// With its links, a pointer that a source still has to it would keep every later transaction in memory.
	tail := t.tail
	*t = Transaction{}
	// A few small buffers are kept, outside the budget, to spare the next transactions an allocation.
	if len(a.free) < 128 && cap(tail) <= 16<<10 || len(a.free) < 16 && cap(tail) < chunkSize {
		t.tail, a.free = tail, append(a.free, t)
	} else {
		a.recycle(tail)
	}
}

// Oldest returns the open transaction that was seen first, or nil.
func (a *Assembler) Oldest() *Transaction { return a.oldest }

// Newer returns the open transaction that was seen next, or nil.
func (t *Transaction) Newer() *Transaction { return t.newer }

// OpenWithRows counts the open transactions that hold rows.
func (a *Assembler) OpenWithRows() int { return a.withRows }

// Spilled returns the disk space that spilled rows take.
func (a *Assembler) Spilled() int64 { return a.spill.bytes.Load() }

// HasIncomplete reports whether an open transaction's begin was not seen.
func (a *Assembler) HasIncomplete() bool { return a.incomplete > 0 }

// Full reports whether the checkpoint has this many transactions, or is large enough.
func (a *Assembler) Full(transactions int) bool {
	const mostFiles = 200
	return len(a.batch.commits) >= transactions || a.batch.size >= a.FullAt || len(a.batch.files) >= mostFiles
}

// Take returns the committed transactions so far, or nil, and starts a new checkpoint.
func (a *Assembler) Take() *Batch {
	batch := a.batch
	if len(batch.commits) == 0 {
		return nil
	}
	batch.seal()
	batch.tables = a.tables
	a.batch, a.lastCommits = &Batch{from: a}, len(batch.commits)
	return batch
}

// Close frees the spill files of whatever has not been taken.
func (a *Assembler) Close() {
	for a.oldest != nil {
		a.Drop(a.oldest)
	}
	a.batch.Release()
	a.spill.close()
}

// TableID stands for a table in packed rows. It is never 0.
type TableID uint32

// knownTable spares each row that is unpacked a look at its table.
type knownTable struct {
	*change.Table
	columns int
}

// TableID returns the table's id, which stays the same.
func (a *Assembler) TableID(table *change.Table) TableID {
	if a.tables[a.lastTable].Table == table {
		return a.lastTable
	}
	id, known := a.tableIDs[table]
	if !known {
		id = TableID(len(a.tables))
		a.tables, a.tableIDs[table] = append(a.tables, knownTable{table, len(table.Columns)}), id
	}
	a.lastTable = id
	return id
}
