package redolog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// Form is a way in which Oracle may log a row change.
type Form uint8

// The forms.
const (
	// Ordinary is one piece in one record, or as many as the row needs.
	Ordinary Form = iota
	// Array logs a statement's changes to each block as one 11.11, 11.12 or 11.19.
	Array
	// TwoPieces logs the row as chained, with half of its columns in another block.
	TwoPieces
	// MultiBlockUndo cuts the undo in two, in the middle of a field.
	MultiBlockUndo
	// Compressed logs a change under advanced row compression. With LogAll, the
	// supplemental columns have the row in clear.
	Compressed
	// DirectLoad logs inserts as a whole block (19.1). They must fill it from slot 0.
	DirectLoad
	// Encrypted marks the undo and redo vectors as encrypted, and makes their fields noise.
	Encrypted
	// UnloggedLoad logs only that a block has been written (19.2).
	UnloggedLoad
	// CompressedArray logs inserts as an 11.11 whose rows are compressed.
	CompressedArray
	// Unfinished leaves out the last piece of a change to a row that lies in several.
	Unfinished
)

// batch returns how many of the events, from the first, are logged as one.
func (f Form) batch(events []model.Event) int {
	n, first := 1, &events[0]
	for n < min(len(events), 255) && events[n].Op == first.Op && events[n].XID == first.XID &&
		events[n].RowID.Block == first.RowID.Block && (f == Array || f == CompressedArray || f == DirectLoad || f == Ordinary && events[n].Follows) {
		n++
	}
	return n
}

// change logs row changes that one statement makes to one block.
func (w *Writer) change(tx *transaction, form Form, batch []model.Event) error {
	e := &batch[0]
	switch {
	case e.Op != model.Insert && (form == DirectLoad || form == CompressedArray):
		return errors.New("this form is for inserts only")
	case e.Op == model.Update && len(e.Set) == 0:
		return errors.New("it assigns no column")
	case e.Table.IndexOrganized:
		return w.organized(tx, form, batch)
	case slices.ContainsFunc(batch, hasLOB):
		return w.lobChanges(tx, form, batch)
	case tx.inMemory && (form != Ordinary || w.Mixed):
		return errors.New("in-memory undo takes the ordinary form only")
	case form != Ordinary && form != Unfinished && !fitsOnePiece(e, maxPiece):
		return fmt.Errorf("this form takes rows of up to %d columns and %d bytes", maxColumns, maxPiece)
	}
	w.resume(tx)
	switch {
	case form == Ordinary && e.Direct && (!w.Mixed || !inCluster(e.Table) && !hasDependencies(e.Table)):
		return w.loadOrInsert(tx, batch)
	case form == Ordinary && w.Mixed:
		w.mixed(tx, batch)
	case form == Ordinary:
		w.ordinary(tx, batch)
	case form == TwoPieces:
		return w.twoPieces(tx, e)
	case form == DirectLoad:
		return w.directLoad(tx, batch)
	case form == UnloggedLoad:
		w.unloggedLoad(tx, e)
	case form == Compressed:
		w.pieces(tx, w.compressed(e))
	case form == Unfinished:
		pieces := w.chained(e)
		frame(pieces)
		for _, p := range pieces[:len(pieces)-1] {
			w.piece(tx, p)
		}
	case form == Array || form == CompressedArray:
		if size := packedSize(batch); size > maxPiece {
			return fmt.Errorf("rows of %d bytes do not fit one block", size)
		}
		p := w.array(batch)
		p.redo.compressed = form == CompressedArray
		w.piece(tx, p)
	default:
		p := w.rowPiece(e, wholeRow(e))
		if p.encrypted = form == Encrypted; form == MultiBlockUndo {
			p.undoParts = 2
		}
		w.piece(tx, p)
	}
	return nil
}

func (w *Writer) ordinary(tx *transaction, batch []model.Event) {
	for i := range batch {
		if e := &batch[i]; fitsOnePiece(e, maxPiece) {
			w.piece(tx, w.rowPiece(e, wholeRow(e)))
		} else {
			w.pieces(tx, w.chained(e))
		}
	}
}

// frame marks the first and the last of a change's pieces.
func frame(pieces []piece) {
	changes := max(len(pieces[0].redo.rows), 1)
	for i := range pieces {
		pieces[i].changes = 0
		pieces[i].supplement.flags &^= changeStarts | changeEnds
	}
	pieces[0].changes = changes
	pieces[0].supplement.flags |= changeStarts
	pieces[len(pieces)-1].supplement.flags |= changeEnds
}

// pieces logs the pieces of one change.
func (w *Writer) pieces(tx *transaction, pieces []piece) {
	frame(pieces)
	for _, p := range pieces {
		w.piece(tx, p)
	}
}

// array returns one piece for a statement's changes to a block.
func (w *Writer) array(batch []model.Event) piece {
	e, rows := &batch[0], slices.Clone(batch)
	p := w.rowPiece(e, wholeRow(e))
	p.undo = operation{code: opDeleteMany, id: e.RowID, rows: rows}
	p.redo = operation{code: opInsertMany, id: e.RowID, rows: rows}
	switch e.Op {
	case model.Delete:
		p.undo, p.redo = p.redo, p.undo
	case model.Update:
		p.undo.code, p.redo.code = opUpdateMany, opUpdateMany
	}
	p.changes, p.supplement.head, p.supplement.columns = len(rows), model.RowID{}, nil
	return p
}

// image returns the stored columns of the row that an event inserts, or else of the one that it finds.
func image(e *model.Event) []model.Value {
	if e.Op == model.Insert {
		return stored(e.After)
	}
	return stored(e.Before)
}

func packedSize(events []model.Event) int {
	size := 0
	for i := range events {
		size += pieceSize(image(&events[i]))
	}
	return size
}

func (w *Writer) twoPieces(tx *transaction, e *model.Event) error {
	row := e.Before
	if e.Op == model.Insert {
		row = e.After
	}
	cut := len(stored(row)) / 2
	if cut == 0 || e.Op == model.Lock {
		return errors.New("two pieces need a change to a row that stores two columns or more")
	}
	tail := e.RowID
	tail.Block += 1 << 22
	pieces := []piece{
		w.rowPiece(e, span{to: cut, flags: rowHead | rowFirst, id: e.RowID, next: tail}),
		w.rowPiece(e, span{from: cut, to: len(row), flags: rowLast, id: tail}),
	}
	head := e.RowID
	if e.Op == model.Insert {
		// The head is written last, once it can point to the rest; until then its address is not known.
		slices.Reverse(pieces)
		head = tail
	}
	pieces = slices.DeleteFunc(pieces, func(p piece) bool {
		return p.redo.code == opSupplement && len(p.supplement.columns) == 0
	})
	for i := range pieces {
		pieces[i].supplement.head = head
	}
	w.pieces(tx, pieces)
	return nil
}
