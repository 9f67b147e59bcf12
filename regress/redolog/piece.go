package redolog

import "github.com/redoload/redoload/regress/model"

// The layers of a piece.
const (
	layerIndex  = 10
	layerRow    = 11
	layerDirect = 19
)

// The row operations, by their code in layer 11.
const (
	opInsert     = 2
	opDelete     = 3
	opLock       = 4
	opUpdate     = 5
	opInsertMany = 11
	opDeleteMany = 12
	opSupplement = 16
)

// The flags of a row piece.
const (
	rowHead  = 0x20
	rowFirst = 0x08
	rowLast  = 0x04
	rowWhole = rowHead | rowFirst | rowLast
)

// piece is one 5.1 with its redo vector: the unit that a rollback cancels.
type piece struct {
	layer      byte
	object     uint32
	undo, redo operation
	// logged says that there is a supplement.
	logged     bool
	supplement supplement
	encrypted  bool
	// changes is how many of the model's changes are gone once the piece is rolled back.
	changes int
	at      undoAddress
}

// operation is a change to one block.
type operation struct {
	code  byte
	flags byte
	id    model.RowID
	// next is where the row goes on, unless this is its last piece.
	next model.RowID
	// values are the columns of the row piece, and set the positions that an update lists.
	values []model.Value
	set    []int
	// growth is what an update adds to the piece's size.
	growth     int
	compressed bool
	// rows are the inserts of an operation on many rows.
	rows []model.Event
}

// supplement is the supplemental data of a piece.
type supplement struct {
	kind, flags          byte
	undoStart, redoStart int
	// head is named in the long form of the header only.
	head model.RowID
	// columns index the whole row.
	columns []int
	row     []model.Value
}

// indexPiece is a new entry in the index of a table.
func indexPiece(t *model.Table) piece {
	leaf := model.RowID{Object: 2_000_000 + t.Object, Block: 5<<22 + t.Object%(1<<22)}
	return piece{layer: layerIndex, object: leaf.Object, undo: operation{code: 4, id: leaf}, redo: operation{code: 2, id: leaf}}
}

func (p *piece) undoCode() byte {
	switch p.layer {
	case layerRow:
		return 1
	case layerIndex:
		return 22
	}
	return p.undo.code
}

func (p *piece) header(op *operation) header {
	h := dataBlock(p.layer, op.code, op.id)
	h.encrypted = p.encrypted
	return h
}

// piece writes a piece as one record.
func (w *Writer) piece(tx *transaction, p piece) {
	if !tx.inMemory {
		w.startUndo(tx, &p, 0)
		w.undoFields(tx, &p)
		w.putUndo(tx, p.encrypted)
		w.putRedo(tx, &p)
		w.endUndoRecord(tx)
	}
	tx.pieces = append(tx.pieces, p)
}

// undoFields adds the fields of a 5.1 from the third on.
func (w *Writer) undoFields(tx *transaction, p *piece) {
	switch {
	case tx.block == p.undo.id.Block:
		w.undo.entry(entryLater, tx.xid, tx.at)
	case w.variant():
		w.undo.entry(entryFormer, model.XID{Segment: tx.xid.Segment%10 + 1, Slot: 3, Sequence: 7}, tx.at)
	default:
		w.undo.entry(entryNone, tx.xid, tx.at)
	}
	if p.layer == layerIndex {
		w.undo.field(20).u8(0, 3).u8(1, 2).u8(2, 1).u32(4, p.undo.id.Block-1).u32(8, p.undo.id.Block)
		w.undo.text(indexKey)
		return
	}
	w.undo.operation(p.layer, &p.undo, 0x20, 1)
	if p.logged {
		w.undo.supplement(&p.supplement)
	}
}

func (w *Writer) putRedo(tx *transaction, p *piece) {
	if tx.block == p.redo.id.Block {
		w.vector.entry(entryLater, tx.xid, tx.at)
	} else {
		w.vector.entry(entryFirst, tx.xid, tx.at)
	}
	tx.block = p.redo.id.Block
	w.vector.operation(p.layer, &p.redo, 0, 1)
	w.put(p.header(&p.redo))
}

// The changes to a transaction's entry in a block (KTB redo).
const (
	entryFirst  = 1
	entryLater  = 2
	entryNone   = 3
	entryFormer = 4
)

func (v *vector) entry(op byte, xid model.XID, at undoAddress) {
	body, form := 8, byte(0x0D)
	if v.variant() {
		body, form = 4, 0x05
	}
	f := v.field(body+[...]int{entryFirst: 16, entryLater: 8, entryNone: 0, entryFormer: 24}[op]).u8(0, op).u8(1, form)
	switch op {
	case entryFirst, entryFormer:
		f.xid(body, xid).uba(body+8, at)
	case entryLater:
		f.uba(body, at)
	}
}

const indexKey = "\x02\xc1\x02"

// operation adds a row header and its data. The mark joins the code in the
// header; purpose is 1 in normal work and 2 in a rollback.
func (v *vector) operation(layer byte, op *operation, mark, purpose byte) {
	if layer == layerIndex {
		v.field(6).u8(0, 2).u8(1, 0).u16(2, 0).u16(4, 14)
		if op.code == 2 {
			v.text(indexKey, "\x01\x00\x00\x80\x00\x00")
		}
		return
	}
	start := func(size int) field {
		return v.field(size).u32(0, op.id.Block).u32(4, op.id.Block&^0x3FFFFF+10).u16(8, 0x12FA).
			u8(10, op.code|mark).u8(11, purpose).u8(12, 1)
	}
	switch op.code {
	case opInsert:
		v.insert(start(48+(len(op.values)+7)/8), op)
	case opDelete:
		start(20).u16(16, op.id.Slot).u8(18, 0)
	case opLock:
		start(20).u16(16, op.id.Slot).u8(18, 0).u8(19, 1)
	case opUpdate:
		v.update(start(28+(len(op.set)+7)/8), op)
	case opInsertMany, opDeleteMany:
		v.many(start(22+2*len(op.rows)), op)
	case opSupplement:
		start(16)
	}
}

func (v *vector) insert(f field, op *operation) {
	size := pieceSize(op.values)
	if op.flags&rowLast == 0 {
		size += 6
	}
	f.u8(16, op.flags).u8(17, 1).u8(18, byte(len(op.values))).u8(19, 0).zero(20, 26).
		u32(28, op.next.Block).u16(32, op.next.Slot).u16(40, uint16(size)).u16(42, op.id.Slot).u8(44, 0)
	if op.compressed {
		// Each column is the number of a symbol, whose value only the data block has.
		row := []byte{op.flags, 1, byte(len(op.values))}
		for i := range op.values {
			row = append(row, byte(i%0xC8))
		}
		f.u8(11, f.bytes[11]|0x08).u16(40, uint16(len(row))).zero(45, 45+(len(op.values)+7)/8)
		v.text(string(row))
		return
	}
	for i, value := range op.values {
		setBit(f.bytes[45:], i, value.IsNull())
	}
	for _, value := range op.values {
		v.text(value.Stored)
	}
}

func (v *vector) update(f field, op *operation) {
	f.u8(16, op.flags).u8(17, 1).u8(18, 0).u8(19, 0).u16(20, op.id.Slot).
		u8(22, byte(len(stored(op.values)))).u8(23, byte(len(op.set))).u16(24, uint16(op.growth))
	for i, position := range op.set {
		setBit(f.bytes[26:], i, op.values[position].IsNull())
	}
	v.list(len(op.set), func(i int) int { return op.set[i] })
	for _, position := range op.set {
		v.text(op.values[position].Stored)
	}
}

func (v *vector) many(f field, op *operation) {
	f.u8(16, 0).u8(17, 1).u8(18, byte(len(op.rows)))
	for i, row := range op.rows {
		f.u16(20+2*i, row.RowID.Slot)
	}
	if op.code == opDeleteMany {
		return
	}
	v.list(len(op.rows), func(i int) int { return pieceSize(stored(op.rows[i].After)) })
	var packed []byte
	for _, row := range op.rows {
		packed = v.appendPacked(packed, stored(row.After))
	}
	v.text(string(packed))
}

// setBit sets one bit of a null bitmap. The bits beyond its count stay noise.
func setBit(bitmap []byte, i int, null bool) {
	bitmap[i/8] &^= 1 << (i % 8)
	if null {
		bitmap[i/8] |= 1 << (i % 8)
	}
}

func (v *vector) supplement(s *supplement) {
	var f field
	if s.head == (model.RowID{}) {
		f = v.field(20).u8(1, s.flags|0x10)
	} else {
		f = v.field(28).u8(1, s.flags).u32(20, s.head.Block).u16(24, s.head.Slot)
	}
	f.u8(0, s.kind).u16(2, uint16(len(s.columns))).u16(4, 1).u16(6, uint16(s.undoStart)).u16(8, uint16(s.redoStart))
	if len(s.columns) == 0 {
		return
	}
	v.list(len(s.columns), func(i int) int { return s.columns[i] + 1 })
	v.list(len(s.columns), func(i int) int {
		if value := s.row[s.columns[i]]; !value.IsNull() {
			return len(value.Stored)
		}
		return 0xFFFF
	})
	for _, column := range s.columns {
		v.text(s.row[column].Stored)
	}
}
