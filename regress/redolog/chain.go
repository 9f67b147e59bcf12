package redolog

import (
	"slices"

	"github.com/redoload/redoload/regress/model"
)

const (
	// blockRoom is about what a piece can take of an 8 KiB block.
	blockRoom  = 7900
	maxColumns = 255
)

// slice is what one piece holds of a row. Its first and last values may be parts of their columns.
type slice struct {
	first    int
	values   []model.Value
	flags    byte
	id, next model.RowID
}

// stretch is the pieces that hold the columns from one index up to another.
type stretch struct {
	from, to int
	slices   []slice
}

// operation returns the slice as an insert or an overwrite.
func (s slice) operation(code byte) operation {
	op := operation{code: code, flags: s.flags, id: s.id, next: s.next, values: s.values}
	if s.flags&rowLast != 0 {
		op.values = stored(op.values)
	}
	return op
}

// start is the number by which a supplemental header places the slice's columns.
func (s slice) start() int {
	if len(s.operation(0).values) == 0 {
		return 0
	}
	return s.first + 1
}

// layOut puts columns into pieces, and splits the values that do not fit. With Mixed it splits some others too.
func (w *Writer) layOut(first int, values []model.Value) []slice {
	all, room := []slice{{first: first}}, blockRoom
	splits := w.Mixed && w.chance(0.4)
	for i, value := range values {
		for {
			s, keep := &all[len(all)-1], min(len(value.Stored), max(room, 1))
			if splits && keep > 1 && (w.chance(2/float64(len(values)+3)) || len(s.values) == 0 && s.flags != 0 && w.chance(0.4)) {
				keep = 1 + w.dice.IntN(keep-1)
			}
			if keep == len(value.Stored) {
				s.values, room = append(s.values, value), room-keep-3
				break
			}
			s.values, s.flags = append(s.values, model.Value{Stored: value.Stored[:keep]}), s.flags|rowContinues
			all, room = append(all, slice{first: first + i, flags: rowContinued}), blockRoom
			value = model.Value{Stored: value.Stored[keep:]}
		}
	}
	for i := range all {
		all[i].id = model.RowID{Block: 6<<22 + w.dice.Uint32N(1<<22), Slot: uint16(w.dice.IntN(300))}
	}
	return all
}

// link gives each slice its data object and the address of the next, and the last one that of what follows.
func link(all []slice, object uint32, next model.RowID) {
	for i := len(all) - 1; i >= 0; i-- {
		all[i].id.Object, all[i].next = object, next
		next = all[i].id
	}
}

// chain lays out a whole row. As in Oracle, the last pieces are the full ones. The
// first stretch has no columns if the row has migrated.
func (w *Writer) chain(id model.RowID, row []model.Value) []stretch {
	var all []stretch
	var next model.RowID
	for to := len(row); to > 0 || all == nil; {
		width := maxColumns
		if w.Mixed && w.chance(0.6) {
			width = 1 + w.dice.IntN(min(len(row)+1, maxColumns))
		}
		s := stretch{from: max(to-width, 0), to: to}
		s.slices = w.layOut(s.from, row[s.from:s.to])
		link(s.slices, id.Object, next)
		all, next, to = append(all, s), s.slices[0].id, s.from
	}
	last := all[0].slices
	last[len(last)-1].flags |= rowLast
	all[len(all)-1].slices[0].flags |= rowFirst
	if w.Mixed && w.chance(0.25) {
		all = append(all, stretch{slices: []slice{{next: next}}})
	}
	slices.Reverse(all)
	head := &all[0].slices[0]
	head.id, head.flags = id, head.flags|rowHead
	return all
}

// chained returns the pieces of a change to a row that may lie in several.
func (w *Writer) chained(e *model.Event) []piece {
	var pieces []piece
	switch e.Op {
	case model.Insert:
		for _, s := range w.chain(e.RowID, stored(e.After)) {
			pieces = append(pieces, inserting(s.slices)...)
		}
		// The head is written last, once it can point to the rest; until then its address is not known.
		slices.Reverse(pieces)
		return w.ofChange(e, kindInsert, pieces[0].redo.id, pieces)
	case model.Delete:
		for _, s := range w.chain(e.RowID, stored(e.Before)) {
			pieces = append(pieces, deleting(s.slices)...)
		}
		return w.ofChange(e, kindDelete, e.RowID, pieces)
	case model.Lock:
		return []piece{w.rowPiece(e, wholeRow(e))}
	}
	return w.ofChange(e, kindUpdate, e.RowID, w.chainedUpdate(e))
}

// ofChange fills in what the pieces of one change have in common.
func (w *Writer) ofChange(e *model.Event, kind byte, head model.RowID, pieces []piece) []piece {
	for i := range pieces {
		p := &pieces[i]
		p.layer, p.object, p.logged = layerRow, w.object(e), w.Logging < LogNone
		p.supplement.kind, p.supplement.head = kind, head
	}
	return pieces
}

func inserting(all []slice) (pieces []piece) {
	for _, s := range all {
		pieces = append(pieces, piece{
			undo: operation{code: opDelete, id: s.id}, redo: s.operation(opInsert), supplement: supplement{redoStart: s.start()},
		})
	}
	return pieces
}

func deleting(all []slice) (pieces []piece) {
	for _, s := range all {
		pieces = append(pieces, piece{
			undo: s.operation(opInsert), redo: operation{code: opDelete, id: s.id}, supplement: supplement{undoStart: s.start()},
		})
	}
	return pieces
}

func overwriting(old, with slice) piece {
	with.id = old.id
	return piece{
		undo: old.operation(opOverwrite), redo: with.operation(opOverwrite),
		supplement: supplement{undoStart: old.start(), redoStart: with.start()},
	}
}

// forwarding points a piece to the new place of the one after it.
func forwarding(from slice, to model.RowID) piece {
	return piece{undo: operation{code: opForward, id: from.id, next: from.next}, redo: operation{code: opForward, id: from.id, next: to}}
}

// supplementOnly is a piece that changes nothing.
func supplementOnly(id model.RowID, s supplement) piece {
	op := operation{code: opSupplement, id: id}
	return piece{undo: op, redo: op, supplement: s}
}
