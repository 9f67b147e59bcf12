package redolog

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/regress/model"
)

// transaction is what the writer knows of an open transaction.
type transaction struct {
	xid      model.XID
	beginSCN uint64
	// begun says that its 5.2 has been written.
	begun    bool
	inMemory bool
	// at is the address of its last undo record, and block the data block that it changed last.
	at     undoAddress
	block  uint32
	pieces []piece
	// waiting are the last pieces of its newest change, which are not logged yet.
	waiting []piece
	// owed writes the LOB pages that follow its last change.
	owed func()

	session uint32
	// introduced says that the session has had its 5.19.
	introduced bool
}

type undoAddress struct {
	block    uint32
	sequence uint16
	record   byte
}

const recordsPerUndoBlock = 60

// The flags of an undo record.
const (
	undoHead    = 0x0001
	undoTail    = 0x0002
	undoMiddle  = 0x0100
	undoSplit   = 0x0004
	undoFirst   = 0x0C08
	undoApplied = 0x0010
)

func (w *Writer) newTransaction(e *model.Event) *transaction {
	if len(w.idle) == 0 {
		w.sessions++
		w.idle = append(w.idle, &transaction{session: 50 + w.sessions})
	}
	tx := w.idle[len(w.idle)-1]
	w.idle = w.idle[:len(w.idle)-1]
	*tx = transaction{
		xid: e.XID, beginSCN: e.SCN, inMemory: w.Logging == LogInMemory,
		at:     undoAddress{block: 3<<22 + 1<<16 + w.dice.Uint32N(1<<20), sequence: uint16(e.XID.Sequence)},
		pieces: tx.pieces[:0], session: tx.session, introduced: tx.introduced,
	}
	return tx
}

func (tx *transaction) segmentHeader(code byte) header {
	return header{layer: 5, code: code, class: 15 + 2*tx.xid.Segment, object: undoObject, block: 3<<22 + uint32(tx.xid.Segment)}
}

func (tx *transaction) undoBlock(code byte, at undoAddress) header {
	return header{layer: 5, code: code, class: 16 + 2*tx.xid.Segment, object: undoObject, block: at.block}
}

// startUndo takes the next undo address, and starts a 5.1 with its first two fields.
func (w *Writer) startUndo(tx *transaction, p *piece, flags uint16) {
	if tx.at.record >= recordsPerUndoBlock {
		tx.at.block, tx.at.record = tx.at.block+1, 0
	}
	tx.at.record++
	p.at = tx.at
	w.undo.field(20).u16(2, 8000-100*uint16(tx.at.record)).u16(4, 0x12).xid(8, tx.xid).u16(16, tx.at.sequence).u8(18, tx.at.record)
	if tx.begun {
		describeUndo(w.undo.field(24), tx, p, flags)
	} else {
		describeUndo(w.undo.field(76), tx, p, flags|undoFirst).u32(72, 136)
	}
}

func describeUndo(f field, tx *transaction, p *piece, flags uint16) field {
	return f.u32(0, p.object).u32(4, p.undo.id.Object).u32(8, 6).u32(12, 0).
		u8(16, p.layer).u8(17, p.undoCode()).u8(18, byte(tx.xid.Slot)).u8(19, p.at.record-1).u16(20, flags)
}

// undoSize fills in the size of the 5.1 that has been built, and returns it.
func (w *Writer) undoSize() uint16 {
	size := uint16(len(w.undo.data) - 20 + padded(2*len(w.undo.lengths)))
	field{w.layout, w.undo.data}.u16(0, size)
	return size
}

// putUndo adds the 5.1 that has been built to the record. A 5.2 comes before it
// if it begins the transaction or an undo block.
func (w *Writer) putUndo(tx *transaction, encrypted bool) {
	if size := w.undoSize(); !tx.begun || tx.at.record == 1 && !tx.inMemory {
		w.putUndoHeader(tx, size)
	}
	h := tx.undoBlock(1, tx.at)
	h.encrypted = encrypted
	w.undo.appendTo(&w.stream.group.bodies, h, w.containerOf(h), w.stream.scn)
}

func (w *Writer) putUndoHeader(tx *transaction, size uint16) {
	f := w.vector.field(32).u16(0, tx.xid.Slot).u32(4, tx.xid.Sequence).uba(8, tx.at).u16(16, 0x52).u16(18, size).zero(24, 32)
	if tx.begun {
		f.u32(4, 0).u16(16, 0x0A)
	} else if w.Version >= V12 {
		w.vector.field(4).u32(0, containerUID(w.Container))
	}
	w.put(tx.segmentHeader(2))
}

// endUndoRecord ends a record that has a 5.1. The first one also names the session.
func (w *Writer) endUndoRecord(tx *transaction) {
	if !tx.begun {
		w.putSession(tx)
	}
	tx.begun = true
	w.endRecord()
}

func (w *Writer) putSession(tx *transaction) {
	v, serial := &w.vector, uint16(7*tx.session)
	if w.Version >= V19 {
		v.field(8).u16(0, 0).u16(2, serial).u32(4, tx.session)
	} else {
		v.field(4).u16(0, uint16(tx.session)).u16(2, serial)
	}
	code := byte(20)
	if !tx.introduced {
		code, tx.introduced = 19, true
		v.text(w.User, w.User, "", "oracle", "dbhost", "pts/0", "4711", "sqlplus@dbhost (TNS V1-V3)")
	}
	v.text("")
	v.field(6).zero(0, 6).u16(2, 1)
	v.field(4).u32(0, uint32(w.Version)&0xFF000000)
	v.field(8).u32(0, 30_000+tx.session).zero(4, 8)
	if code == 20 {
		v.text("", w.ClientID, w.User)
	} else {
		v.text(w.ClientID, "")
	}
	w.put(marker(5, code))
}

// openWithoutRow begins a transaction with an index change, or with an undo
// that has no redo vector.
func (w *Writer) openWithoutRow(tx *transaction, t *model.Table) {
	switch {
	case tx.begun || tx.inMemory:
	case w.chance(0.5):
		w.piece(tx, indexPiece(t))
	default:
		w.startUndo(tx, &piece{layer: layerSpace, undo: operation{code: 5}}, 0)
		w.undo.field(8)
		w.putUndo(tx, false)
		w.endUndoRecord(tx)
	}
}

// rollBack undoes the newest pieces, until so many changes are gone.
func (w *Writer) rollBack(tx *transaction, changes int) error {
	tx.waiting = nil
	for changes > 0 && len(tx.pieces) > 0 {
		changes -= tx.pieces[len(tx.pieces)-1].changes
		w.undoPiece(tx, true)
	}
	if n := len(tx.pieces); n > 0 && tx.pieces[n-1].layer == layerSpace {
		w.undoPiece(tx, true)
	}
	if changes != 0 {
		return fmt.Errorf("what it undoes is not a whole number of the changes that transaction %s logged", tx.xid)
	}
	return nil
}

// undoPiece rolls back the newest piece. wholly says that the rest of its change will follow;
// Mixed then leaves out some of the rollbacks that name no row.
func (w *Writer) undoPiece(tx *transaction, wholly bool) {
	p := &tx.pieces[len(tx.pieces)-1]
	tx.pieces = tx.pieces[:len(tx.pieces)-1]
	if p.takeBack != nil {
		p.takeBack()
		return
	}
	if tx.inMemory || p.layer == layerDirect || w.Mixed && wholly && p.undo.code == opSupplement && w.chance(0.3) {
		return
	}
	if p.undo.code != opSupplement && p.layer != layerSpace {
		w.vector.entry(entryNone, tx.xid, p.at)
		w.vector.operation(p.layer, &p.undo, 0x20, 2)
		if p.logged && w.chance(0.5) {
			w.vector.supplement(&p.supplement)
		}
		w.put(p.header(&p.undo))
	}
	if p.undoParts < 2 {
		w.endRollback(tx, p, 0)
		return
	}
	w.endRollback(tx, p, undoHead)
	if w.Mixed && w.chance(0.5) {
		for range p.undoParts - 2 {
			w.endRollback(tx, p, undoMiddle)
		}
		w.endRollback(tx, p, undoTail)
	}
}

// endRollback ends a record with the 5.6 or 5.11 for a piece, or for one part of its undo.
func (w *Writer) endRollback(tx *transaction, p *piece, flags uint16) {
	describeUndo(w.vector.field(24), tx, p, flags|undoApplied)
	if w.chance(0.5) {
		w.vector.field(8)
	}
	if p.at.record == 1 {
		w.put(tx.segmentHeader(11))
	} else {
		w.put(tx.undoBlock(6, p.at))
	}
	w.endRecord()
	tx.at, tx.block = p.at, 0
	tx.at.record--
}

func (w *Writer) end(tx *transaction, e *model.Event) error {
	w.idle = append(w.idle, tx)
	if e.Op == model.Commit {
		w.resume(tx)
	}
	for e.Op == model.Rollback && len(tx.pieces) > 0 {
		w.undoPiece(tx, true)
	}
	switch {
	case tx.inMemory:
		w.endInMemory(tx, e)
		return nil
	case !tx.begun:
		return errors.New("the transaction has no change")
	}
	w.putEnd(tx, e)
	v := &w.vector
	v.field(16).u32(0, 0x2328).xid(4, tx.xid).u16(12, 0xFF).u16(14, 0x0E)
	outcome := v.field(4).u8(0, 1).u8(1, 0x0A).u16(2, 9)
	if e.Op == model.Rollback {
		outcome.u8(0, 0)
	}
	v.field(6).zero(0, 6).u16(2, 1)
	v.field(8).scn(0, tx.beginSCN)
	w.put(marker(24, 4))
	w.endRecord()
	return nil
}

func (w *Writer) putEnd(tx *transaction, e *model.Event) {
	flags := byte(0x12)
	if w.variant() {
		flags = 0x02
	}
	if e.Op == model.Rollback {
		flags = 0x04
	}
	v, seconds := &w.vector, uint32(e.Time.Unix())
	v.field(20).u16(0, tx.xid.Slot).u32(4, tx.xid.Sequence).u32(12, 9).u8(16, flags)
	if flags&0x02 != 0 {
		v.field(16).uba(0, tx.at)
	}
	if flags&0x10 != 0 {
		v.field(24).u32(8, seconds)
	}
	if w.Version >= V23 {
		v.field(4).u32(0, seconds)
	}
	w.put(tx.segmentHeader(4))
}

// endInMemory writes a whole transaction as one record: the redo vectors, with
// the 5.2 after the first, then the 5.4, then the undo.
func (w *Writer) endInMemory(tx *transaction, e *model.Event) {
	if len(tx.pieces) == 0 {
		return
	}
	for i := range tx.pieces {
		if w.putRedo(tx, &tx.pieces[i]); i == 0 {
			w.putUndoHeader(tx, 136)
		}
	}
	w.putEnd(tx, e)
	for _, p := range tx.pieces {
		w.startUndo(tx, &p, 0)
		w.undoFields(tx, &p)
		tx.begun = true
		w.putUndo(tx, p.encrypted)
	}
	w.endRecord()
}
