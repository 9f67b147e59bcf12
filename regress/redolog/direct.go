package redolog

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/regress/model"
)

// blockImage returns the size of the image of the smallest block that holds the rows, or 0.
func blockImage(rows []model.Event) int {
	const headers = 200
	for _, size := range []int{8 << 10, 16 << 10, 32 << 10} {
		if headers+2*len(rows)+packedSize(rows) <= size && len(rows[0].Table.Columns) <= maxColumns {
			return size - 24
		}
	}
	return 0
}

// loadOrInsert logs as ordinary inserts what cannot be one block.
func (w *Writer) loadOrInsert(tx *transaction, rows []model.Event) error {
	if blockImage(rows) == 0 || rows[0].RowID.Slot != 0 {
		w.ordinary(tx, rows)
		return nil
	}
	return w.directLoad(tx, rows)
}

// directLoad logs a block image, and a 24.6 that names its transaction.
func (w *Writer) directLoad(tx *transaction, rows []model.Event) error {
	size, first := blockImage(rows), &rows[0]
	if size == 0 {
		return fmt.Errorf("rows of %d bytes do not fit one block", packedSize(rows))
	}
	w.startLoad(tx, first.Table)
	entries, flags, data := 3, byte(0x32), 24+24*3+8
	if w.variant() {
		entries, flags, data = 2, 0x02, 24+24*2
	}
	block := w.vector.field(size).u8(0, 1).u32(4, first.RowID.Object).u16(16, uint16(entries)).u8(18, flags).zero(24, data).
		u8(data, 0).u8(data+1, 1).u16(data+2, uint16(len(rows))).u16(data+14, 0).u16(data+16, uint16(len(rows)))
	end := size
	for i, row := range rows {
		if int(row.RowID.Slot) != i {
			return errors.New("a direct load must fill its block from slot 0")
		}
		packed := w.appendPacked(nil, stored(row.After))
		end -= len(packed)
		copy(block.bytes[end:], packed)
		block.u16(data+18+2*i, uint16(end-data))
	}
	w.vector.text("\x06")
	w.put(dataBlock(layerDirect, 1, first.RowID))
	w.nameLoader(tx.xid)
	w.endRecord()
	tx.pieces = append(tx.pieces, piece{layer: layerDirect, object: first.Table.Object, changes: len(rows)})
	return nil
}

func (w *Writer) nameLoader(xid model.XID) {
	w.vector.field(16).xid(8, xid)
	w.put(marker(24, 6))
}

func (w *Writer) unloggedLoad(tx *transaction, e *model.Event) {
	w.startLoad(tx, e.Table)
	w.vector.field(4).u32(0, 1)
	w.put(dataBlock(layerDirect, 2, e.RowID))
	w.endRecord()
	tx.pieces = append(tx.pieces, piece{layer: layerDirect, changes: 1})
}

// startLoad logs an undo of the segment's space. It is all that a rollback of the load will show.
func (w *Writer) startLoad(tx *transaction, t *model.Table) {
	if n := len(tx.pieces); tx.inMemory || n > 0 && tx.pieces[n-1].layer == layerDirect && tx.pieces[n-1].object == t.Object {
		return
	}
	p := piece{layer: layerSpace, object: t.Object, undo: operation{code: 5}}
	w.startUndo(tx, &p, 0)
	w.undo.field(8)
	w.putUndo(tx, false)
	w.endUndoRecord(tx)
	tx.pieces = append(tx.pieces, p)
}
