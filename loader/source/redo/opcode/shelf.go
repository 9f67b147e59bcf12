package opcode

import (
	"encoding/binary"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Shelf keeps for one transaction what a Joiner has of its newest row, oldest entry first.
// The Joiner returns its errors unchanged.
type Shelf interface {
	Len() int
	// At returns an entry, which stays valid until it is cut off.
	At(i int) ([]byte, error)
	// Put adds a copy of an entry.
	Put(entry []byte) error
	// Cut keeps the first n entries.
	Cut(n int)
}

// MemoryShelf is a Shelf without a budget.
type MemoryShelf [][]byte

// Len implements Shelf.
func (s *MemoryShelf) Len() int { return len(*s) }

// At implements Shelf.
func (s *MemoryShelf) At(i int) ([]byte, error) { return (*s)[i], nil }

// Put implements Shelf.
func (s *MemoryShelf) Put(entry []byte) error {
	*s = append(*s, slices.Clone(entry))
	return nil
}

// Cut implements Shelf.
func (s *MemoryShelf) Cut(n int) { *s = slices.Delete(*s, n, len(*s)) }

// entry is what lies on a shelf: its state, its step and its place, then any packed vectors.
type entry []byte

// The states of an entry.
const (
	// entryOpen is a piece of a row that is not whole yet.
	entryOpen = iota
	// entryLast is the last piece of the transaction's newest row. The row's pieces
	// stay until the next change, in case a rollback takes back only some of them.
	entryLast
	// entryLeaving is entryLast for a delete that Oracle marks as half of a move.
	entryLeaving
	// entryStep is a piece of an older row that a rollback has reached. It has only its step.
	entryStep
	// entryUndo is a part of an undo that spans blocks, and waits for its head.
	entryUndo
)

const (
	stepSize        = 11
	entryHeaderSize = 1 + stepSize + 24
)

// step is what a rollback repeats of a piece.
type step struct {
	// undo is the opcode that takes the piece back.
	undo   logfile.Opcode
	object uint32
	at     address
}

func (s step) append(dst []byte) []byte {
	le := binary.LittleEndian
	return le.AppendUint16(le.AppendUint32(le.AppendUint32(append(dst, byte(s.undo)), s.object), s.at.block), s.at.slot)
}

func readStep(src []byte) step {
	le := binary.LittleEndian
	return step{layerRow<<8 | logfile.Opcode(src[0]), le.Uint32(src[1:]), address{le.Uint32(src[5:]), le.Uint16(src[9:])}}
}

func (j *Joiner) put(shelf Shelf, state byte, s step, at Place, vectors ...*logfile.Vector) error {
	le, a := binary.LittleEndian, &at.Address
	e := le.AppendUint64(s.append(append(j.entry[:0], state)), at.SCN)
	e = le.AppendUint32(le.AppendUint32(le.AppendUint32(e, a.Sequence), a.Block), a.Index)
	e = le.AppendUint16(le.AppendUint16(e, a.Offset), a.Thread)
	for _, v := range vectors {
		e = v.Pack(e)
	}
	j.entry = e
	return shelf.Put(e)
}

func (e entry) state() byte     { return e[0] }
func (e entry) step() step      { return readStep(e[1:]) }
func (e entry) vectors() []byte { return e[entryHeaderSize:] }

// finished reports whether the entry ends a row that has been handed on.
func (e entry) finished() bool { return e[0] == entryLast || e[0] == entryLeaving }

func (e entry) place() Place {
	le, b := binary.LittleEndian, e[1+stepSize:]
	return Place{SCN: le.Uint64(b), Address: change.Address{
		Sequence: le.Uint32(b[8:]), Block: le.Uint32(b[12:]), Index: le.Uint32(b[16:]), Offset: le.Uint16(b[20:]), Thread: le.Uint16(b[22:]),
	}}
}

// top returns a shelf's newest entry, or nil.
func top(shelf Shelf) (entry, error) {
	if shelf.Len() == 0 {
		return nil, nil
	}
	return shelf.At(shelf.Len() - 1)
}
