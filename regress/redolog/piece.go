package redolog

import "github.com/redoload/redoload/regress/model"

// The layers of a piece.
const (
	layerIndex  = 10
	layerRow    = 11
	layerSpace  = 14
	layerDirect = 19
)

// The row operations, by their code in layer 11.
const (
	opInsert     = 2
	opDelete     = 3
	opLock       = 4
	opUpdate     = 5
	opOverwrite  = 6
	opForward    = 8
	opInsertMany = 11
	opDeleteMany = 12
	opSupplement = 16
	opUpdateMany = 19
)

// The flags of a row piece.
const (
	rowClusterKey = 0x80
	rowClustered  = 0x40
	rowHead       = 0x20
	rowFirst      = 0x08
	rowLast       = 0x04
	rowContinued  = 0x02
	rowContinues  = 0x01
	rowWhole      = rowHead | rowFirst | rowLast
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
	// undoParts is the number of blocks that the undo spans, if that is more than one.
	undoParts int
	at        undoAddress
	// takeBack, if set, is all that a rollback of the piece does.
	takeBack func()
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
	growth int
	// table is the number of the table in its cluster.
	table byte
	// packed puts the values of an update into one field, and dependencies gives each row an SCN.
	compressed, packed, dependencies bool
	// rows are the changes of an operation on many rows.
	rows []model.Event
	// key is set for a row of an index-organized table, and values are then its other columns.
	key []model.Value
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

// piece writes a piece as one record, or as one for each part of its undo.
func (w *Writer) piece(tx *transaction, p piece) {
	if p.undoParts > 1 {
		w.splitPiece(tx, &p)
	} else if !tx.inMemory {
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
	if p.undo.key != nil {
		w.undo.entryUndo(p)
		return
	}
	if p.layer == layerIndex {
		w.undo.field(20).u8(0, 3).u8(1, 2).u8(2, 1).u32(4, p.undo.id.Block-1).u32(8, p.undo.id.Block)
		w.undo.text(indexKey)
		return
	}
	w.undo.operation(p.layer, &p.undo, 0x20, 1)
	if code := p.undo.code; p.undo.dependencies && (code == opInsert || code == opOverwrite || code == opUpdate) {
		w.undo.field(8)
	}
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
