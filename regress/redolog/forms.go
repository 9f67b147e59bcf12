package redolog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// Form is a way in which Oracle may log a row change.
type Form uint8

// The forms.
const (
	// Ordinary is one piece in one record.
	Ordinary Form = iota
	// ArrayInsert logs the inserts into each block as one 11.11.
	ArrayInsert
	// TwoPieces logs the row as chained, with half of its columns in another block.
	TwoPieces
	// MultiBlockUndo cuts the undo in two, in the middle of a field.
	MultiBlockUndo
	// Compressed logs an insert under advanced row compression. With LogAll, the
	// supplemental columns have the row in clear.
	Compressed
	// DirectLoad logs inserts as a whole block (19.1). They must fill it from slot 0.
	DirectLoad
	// Encrypted marks the undo and redo vectors as encrypted, and makes their fields noise.
	Encrypted
)

// batch returns how many of the events, from the first, are logged as one.
func (f Form) batch(events []model.Event) int {
	n, first := 1, &events[0]
	if (f == ArrayInsert || f == DirectLoad) && first.Op == model.Insert {
		for n < min(len(events), 255) && events[n].Op == model.Insert &&
			events[n].XID == first.XID && events[n].RowID.Block == first.RowID.Block {
			n++
		}
	}
	return n
}

// change logs row changes. Only ArrayInsert and DirectLoad get more than one.
func (w *Writer) change(tx *transaction, form Form, batch []model.Event) error {
	e := &batch[0]
	switch {
	case e.Op != model.Insert && (form == ArrayInsert || form == Compressed || form == DirectLoad):
		return errors.New("this form is for inserts only")
	case e.Op == model.Update && len(e.Set) == 0:
		return errors.New("it assigns no column")
	case hasLOB(e):
		return errors.New("a LOB or XMLTYPE can be written as redo only as NULL or as storage bytes")
	case tx.inMemory && form != Ordinary:
		return errors.New("in-memory undo takes the ordinary form only")
	}
	if err := fitsOnePiece(e); err != nil {
		return err
	}
	p := w.rowPiece(e, wholeRow(e))
	switch form {
	case TwoPieces:
		return w.twoPieces(tx, e)
	case MultiBlockUndo:
		return w.multiBlockUndo(tx, p)
	case DirectLoad:
		return w.directLoad(tx, batch)
	case ArrayInsert:
		if size := packedSize(batch); size > maxPiece {
			return fmt.Errorf("rows of %d bytes do not fit one block", size)
		}
		rows := slices.Clone(batch)
		p.undo = operation{code: opDeleteMany, id: e.RowID, rows: rows}
		p.redo = operation{code: opInsertMany, id: e.RowID, rows: rows}
		p.changes, p.supplement.head = len(rows), model.RowID{}
	case Compressed:
		p.redo.compressed = true
		p.supplement.row, p.supplement.columns = e.After, w.loggedColumns(e.Table, wholeRow(e), nil)
	case Encrypted:
		p.encrypted = true
	}
	w.piece(tx, p)
	return nil
}

func packedSize(inserts []model.Event) int {
	size := 0
	for _, e := range inserts {
		size += pieceSize(stored(e.After))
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
	for i, p := range pieces {
		p.supplement.head, p.supplement.flags, p.changes = head, 0, 0
		if i == 0 {
			p.supplement.flags, p.changes = changeStarts, 1
		}
		if i == len(pieces)-1 {
			p.supplement.flags |= changeEnds
		}
		w.piece(tx, p)
	}
	return nil
}

// multiBlockUndo writes the tail of the undo in one record, then its head with the redo.
func (w *Writer) multiBlockUndo(tx *transaction, p piece) error {
	w.undoFields(tx, &p)
	fields := w.undo.take()
	if len(fields) <= 2 {
		return errors.New("the undo has no data to cut")
	}
	longest := slices.MaxFunc(fields[2:], func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	at, half := 2+slices.Index(fields[2:], longest), (len(longest)+1)/2

	w.startUndo(tx, &p, undoTail)
	w.undo.text(longest[half:])
	w.undo.text(fields[at+1:]...)
	w.putUndo(tx, false)
	w.endUndoRecord(tx)

	tx.at.record = recordsPerUndoBlock
	w.startUndo(tx, &p, undoHead|undoSplit)
	w.undo.text(fields[:at]...)
	w.undo.text(longest[:half])
	w.putUndo(tx, false)
	w.putRedo(tx, &p)
	w.endUndoRecord(tx)
	tx.pieces = append(tx.pieces, p)
	return nil
}

func (w *Writer) directLoad(tx *transaction, rows []model.Event) error {
	const size, entries = 8168, 3
	const data = 24 + 24*entries + 8
	directory := data + 18
	if directory+2*len(rows)+packedSize(rows) > size {
		return fmt.Errorf("rows of %d bytes do not fit one block", packedSize(rows))
	}
	first := &rows[0]
	w.openWithoutRow(tx, first.Table)
	block := w.vector.field(size).u8(0, 1).u32(4, first.RowID.Object).u16(16, entries).u8(18, 0x32).zero(24, data).
		u8(data, 0).u8(data+1, 1).u16(data+2, uint16(len(rows))).u16(data+14, 0).u16(data+16, uint16(len(rows)))
	end := size
	for i, row := range rows {
		if int(row.RowID.Slot) != i {
			return errors.New("a direct load must fill its block from slot 0")
		}
		packed := w.appendPacked(nil, stored(row.After))
		end -= len(packed)
		copy(block.bytes[end:], packed)
		block.u16(directory+2*i, uint16(end-data))
	}
	w.vector.text("\x06")
	w.put(dataBlock(layerDirect, 1, first.RowID))
	w.vector.field(16).xid(8, tx.xid)
	w.put(marker(24, 6))
	w.endRecord()
	tx.pieces = append(tx.pieces, piece{layer: layerDirect, changes: len(rows)})
	return nil
}

func hasLOB(e *model.Event) bool {
	for i, value := range e.After {
		if t := &e.Table.Columns[i].Type; (t.IsLOB() || t.Kind == model.KindXML) && (value.Empty || value.Text != "") {
			return true
		}
	}
	return false
}
