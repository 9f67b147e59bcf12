package redolog

import (
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// maxPiece is about what the largest data block holds.
const maxPiece = 30_000

// The kinds of change and the flags in a supplemental header.
const (
	kindUpdate = 1
	kindInsert = 2
	kindDelete = 4
	kindLock   = 16

	kindClusterKey = 8

	changeMoves  = 0x80
	changeStarts = 0x08
	changeEnds   = 0x04
)

// stored returns a row without its trailing NULLs.
func stored(row []model.Value) []model.Value {
	for len(row) > 0 && row[len(row)-1].IsNull() {
		row = row[:len(row)-1]
	}
	return row
}

// pieceSize returns the length of what appendPacked adds.
func pieceSize(values []model.Value) int {
	size := 3
	for _, value := range values {
		if size += 1 + len(value.Stored); len(value.Stored) > 250 {
			size += 2
		}
	}
	return size
}

// appendPacked adds a whole row as a data block holds it.
func (l *layout) appendPacked(out []byte, values []model.Value) []byte {
	return l.appendColumns(append(out, rowWhole, 0, byte(len(values))), values)
}

func (l *layout) appendColumns(out []byte, values []model.Value) []byte {
	for _, value := range values {
		switch n := len(value.Stored); {
		case n == 0:
			out = append(out, 0xFF)
		case n > 250:
			out = append(out, 0xFE, 0, 0)
			field{l, out}.u16(len(out)-2, uint16(n))
		default:
			out = append(out, byte(n))
		}
		out = append(out, value.Stored...)
	}
	return out
}

func fitsOnePiece(e *model.Event, room int) bool {
	return max(pieceSize(e.Before), pieceSize(e.After)) <= room && len(e.Table.Columns) <= maxColumns
}

// span is the columns from one index up to another, which one row piece holds.
type span struct {
	from, to int
	flags    byte
	id, next model.RowID
}

func wholeRow(e *model.Event) span {
	return span{to: len(e.Table.Columns), flags: rowWhole, id: e.RowID}
}

// rowPiece returns what an event does to one piece of its row, as a whole change.
func (w *Writer) rowPiece(e *model.Event, s span) piece {
	p := piece{layer: layerRow, object: w.object(e), changes: 1, logged: w.Logging < LogNone}
	bare := operation{code: opDelete, flags: s.flags, id: s.id, next: s.next}
	full := func(row []model.Value) operation {
		op := bare
		if op.code, op.values = opInsert, row[s.from:s.to]; s.flags&rowLast != 0 {
			op.values = stored(op.values)
		}
		return op
	}
	switch e.Op {
	case model.Insert:
		p.undo, p.redo = bare, full(e.After)
		p.supplement = supplement{kind: kindInsert, redoStart: s.from + 1}
	case model.Delete:
		p.undo, p.redo = full(e.Before), bare
		p.supplement = supplement{kind: kindDelete, undoStart: s.from + 1}
	case model.Lock:
		bare.code = opLock
		p.undo, p.redo, p.supplement = bare, bare, supplement{kind: kindLock}
	default:
		p.undo, p.redo = bare, bare
		w.describeUpdate(&p, e, s)
	}
	p.supplement.flags = changeStarts | changeEnds
	if w.variant() {
		p.supplement.head = e.RowID
	}
	return p
}

func (w *Writer) describeUpdate(p *piece, e *model.Event, s span) {
	p.supplement = supplement{kind: kindUpdate, row: e.Before, columns: w.loggedColumns(e.Table, s, e.Set)}
	set := make([]int, 0, len(e.Set))
	for _, column := range e.Set {
		if column >= s.from && column < s.to {
			set = append(set, column-s.from)
		}
	}
	if len(set) == 0 {
		p.undo.code, p.redo.code = opSupplement, opSupplement
		return
	}
	if !w.variant() {
		slices.Sort(set)
	}
	p.undo.code, p.undo.values, p.undo.set = opUpdate, e.Before[s.from:s.to], set
	p.redo.code, p.redo.values, p.redo.set = opUpdate, e.After[s.from:s.to], set
	p.redo.growth = pieceSize(stored(p.redo.values)) - pieceSize(stored(p.undo.values))
	p.undo.growth = -p.redo.growth
	if s.flags == rowWhole && w.variant() {
		shorter := &p.undo
		if len(stored(e.After)) < len(stored(e.Before)) {
			shorter = &p.redo
		}
		shorter.omitTrailingNulls()
	}
	p.supplement.undoStart, p.supplement.redoStart = s.from+p.undo.set[0]+1, s.from+p.redo.set[0]+1
}

// omitTrailingNulls stops listing the columns that the row does not store, if any others remain.
func (op *operation) omitTrailingNulls() {
	count := len(stored(op.values))
	if set := slices.DeleteFunc(slices.Clone(op.set), func(position int) bool { return position >= count }); len(set) > 0 {
		op.set = set
	}
}

// loggedColumns returns what supplemental logging adds to the assigned columns. It never adds a LONG or a LOB.
func (w *Writer) loggedColumns(t *model.Table, s span, assigned []int) []int {
	if w.Logging > LogKey {
		return nil
	}
	all := w.Logging == LogAll || len(t.Key) == 0
	columns := make([]int, 0, s.to-s.from)
	for i := s.from; i < s.to; i++ {
		if (all || slices.Contains(t.Key, i)) && !slices.Contains(assigned, i) && !isUnlogged(t.Columns[i].Type) {
			columns = append(columns, i)
		}
	}
	return columns
}
