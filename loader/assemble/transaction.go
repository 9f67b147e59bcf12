package assemble

import (
	"cmp"
	"io"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Transaction is an open transaction.
type Transaction struct {
	XID    change.XID
	Origin Origin
	// User is who runs it and Client from where, if the source keeps that here.
	User   string
	Client *change.Client
	// Incomplete says that it began before the first change that was read.
	Incomplete bool
	// Fault is why it cannot be delivered. The source sets it and raises it at
	// the commit, as work that is rolled back or already delivered does no harm.
	Fault error
	// Notes is the source's own.
	Notes any

	key          uint64
	older, newer *Transaction

	// The packed rows are the chunks, then the tail.
	chunks  []chunk
	tail    []byte
	handles []*io.SectionReader
	files   []io.Closer
	omitted []int
	rows    int
	memory  int64
	// held is what is not a row yet.
	held []chunk
}

// Rows counts the transaction's rows.
func (t *Transaction) Rows() int { return t.rows }

// Container returns the one that the transaction was begun in.
func (t *Transaction) Container() uint16 { return uint16(t.key >> 32) }

// Keep has a file closed when the transaction's rows are gone. Its spilled values lie there.
func (t *Transaction) Keep(file io.Closer) { t.files = append(t.files, file) }

func closeAll(files []io.Closer) {
	for _, file := range files {
		_ = file.Close() // nothing in it is needed any more
	}
}

// Add appends a copy of the row to the transaction.
func (a *Assembler) Add(t *Transaction, row *change.Row) error { return a.AddNoted(t, row, nil) }

// AddNoted is Add with a note of the source's own, which UndoNoted gives back.
func (a *Assembler) AddNoted(t *Transaction, row *change.Row, note []byte) error {
	size := packedSize(row) + noteSize(note)
	grows := len(t.tail)+size > cap(t.tail)
	if grows {
		a.grow(t, size)
	}
	t.tail = pack(t.tail, row, note, a.TableID(row.Table), &t.handles)
	a.count(t, 1)
	if grows && a.openBytes > a.allowance() {
		return a.spillLargest()
	}
	return nil
}

// AddPacked is Add for a row of that table which Pack has made.
func (a *Assembler) AddPacked(t *Transaction, table TableID, row []byte) error {
	start := len(t.tail)
	grows := start+len(row) > cap(t.tail)
	if grows {
		a.grow(t, len(row))
		start = len(t.tail)
	}
	t.tail = append(t.tail, row...)
	setTable(t.tail[start:], table)
	a.count(t, 1)
	if grows && a.openBytes > a.allowance() {
		return a.spillLargest()
	}
	return nil
}

// Undo removes the transaction's newest row, as a rollback to a savepoint does,
// and returns it without its values. The transaction must have one.
func (a *Assembler) Undo(t *Transaction) (change.Row, error) {
	row, _, err := a.pop(t)
	return row, err
}

// UndoNoted is Undo that also returns the row's note, which is valid until the next change to any transaction.
func (a *Assembler) UndoNoted(t *Transaction) (change.Row, []byte, error) {
	row, packed, err := a.pop(t)
	if err != nil {
		return row, nil, err
	}
	return row, noteOf(packed), nil
}

// UndoMatch removes the newest row that match accepts, and reports whether one of
// the newest depth rows was. match sees no values.
func (a *Assembler) UndoMatch(t *Transaction, depth int, match func(*change.Row) bool) (found bool, err error) {
	var newer [][]byte
	for !found && t.rows > 0 && len(newer) < depth {
		row, packed, err := a.pop(t)
		if err != nil {
			return false, err
		}
		if found = match(&row); !found {
			newer = append(newer, slices.Clone(packed))
		}
	}
	for _, packed := range slices.Backward(newer) {
		if len(t.tail)+len(packed) > cap(t.tail) {
			a.grow(t, len(packed))
		}
		t.tail = append(t.tail, packed...)
		a.count(t, 1)
	}
	return found, nil
}

// pop takes off the newest row. Its packed form is valid until the next change to the transaction.
func (a *Assembler) pop(t *Transaction) (row change.Row, packed []byte, err error) {
	if len(t.tail) == 0 {
		last := t.chunks[len(t.chunks)-1]
		data := last.data
		if last.file != nil {
			if data, err = last.read(nil); err != nil {
				return row, nil, err
			}
			a.release(last)
			a.charge(t, cap(data))
		}
		a.charge(t, -cap(t.tail))
		a.recycle(t.tail)
		t.tail, t.chunks = data, t.chunks[:len(t.chunks)-1]
	}
	start := lastRow(t.tail)
	t.tail, packed = t.tail[:start], t.tail[start:]
	unpackHeader(packed, &row, a.tables)
	a.count(t, -1)
	return row, packed, nil
}

func (a *Assembler) count(t *Transaction, rows int) {
	if t.rows == 0 {
		a.withRows++
	}
	if t.rows += rows; t.rows == 0 {
		a.withRows--
	}
}

func (a *Assembler) charge(t *Transaction, bytes int) {
	t.memory += int64(bytes)
	a.openBytes += int64(bytes)
}

// grow makes room in the tail: by doubling while it is small, then by whole chunks.
func (a *Assembler) grow(t *Transaction, size int) {
	need := len(t.tail) + size
	if need > chunkSize && len(t.tail) > 0 {
		t.chunks = append(t.chunks, chunk{data: t.tail})
		t.tail = a.buffer(size)
		a.charge(t, cap(t.tail))
		return
	}
	capacity := max(need, min(2*cap(t.tail), chunkSize))
	a.charge(t, capacity-cap(t.tail))
	t.tail = append(make([]byte, 0, capacity), t.tail...)
}

// allowance is what open transactions may keep in memory. It has a floor, so
// that a stalled target does not make every new row spill on its own.
func (a *Assembler) allowance() int64 {
	return max(a.budget-a.heldBytes.Load(), a.budget/4)
}

// spillLargest frees half the allowance, so that the sort is seldom needed.
func (a *Assembler) spillLargest() error {
	var holders []*Transaction
	for t := a.oldest; t != nil; t = t.newer {
		if t.memory > 0 {
			holders = append(holders, t)
		}
	}
	slices.SortFunc(holders, func(x, y *Transaction) int { return cmp.Compare(y.memory, x.memory) })
	goal := a.allowance() / 2
	for _, t := range holders {
		if a.openBytes <= goal {
			break
		}
		if err := a.spillAll(t); err != nil {
			return err
		}
	}
	return nil
}

func (a *Assembler) spillAll(t *Transaction) error {
	if len(t.tail) > 0 {
		t.chunks = append(t.chunks, chunk{data: t.tail})
	} else {
		a.charge(t, -cap(t.tail))
	}
	t.tail = nil
	first := len(t.chunks)
	for first > 0 && t.chunks[first-1].file == nil {
		first--
	}
	for i := first; i < len(t.chunks); i++ {
		data := t.chunks[i].data
		spilled, err := a.spill.write(data)
		if err != nil {
			return err
		}
		t.chunks[i] = spilled
		a.charge(t, -cap(data))
		a.recycle(data)
	}
	return a.spillHeld(t)
}
