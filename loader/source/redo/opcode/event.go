// Package opcode gives meaning to the change vectors of a redo record: the
// begin and end of transactions, row pieces, rollbacks and DDL. It knows tables
// only by number. Only a Joiner keeps anything from one record to the next.
package opcode

import (
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Layers.
const (
	layerIndex      = 10
	layerRow        = 11
	layerDirectLoad = 19
)

// Opcodes.
const (
	opUndo          logfile.Opcode = 0x0501
	opBegin         logfile.Opcode = 0x0502
	opEnd           logfile.Opcode = 0x0504
	opUndone        logfile.Opcode = 0x0506
	opUndoneFirst   logfile.Opcode = 0x050B
	opSession       logfile.Opcode = 0x0513
	opSameSession   logfile.Opcode = 0x0514
	opInsert        logfile.Opcode = 0x0B02
	opDelete        logfile.Opcode = 0x0B03
	opLock          logfile.Opcode = 0x0B04
	opUpdate        logfile.Opcode = 0x0B05
	opOverwrite     logfile.Opcode = 0x0B06
	opForward       logfile.Opcode = 0x0B08
	opArrayInsert   logfile.Opcode = 0x0B0B
	opArrayDelete   logfile.Opcode = 0x0B0C
	opSupplemental  logfile.Opcode = 0x0B10
	opLOBMarker     logfile.Opcode = 0x0B11
	opArrayUpdate   logfile.Opcode = 0x0B13
	opDirectLoad    logfile.Opcode = 0x1301
	opUnloggedRange logfile.Opcode = 0x1302
	opDDL           logfile.Opcode = 0x1801
	opLoader        logfile.Opcode = 0x1806
)

// Kind is a kind of event.
type Kind uint8

// The kinds of event.
const (
	// Begin and End have an XID. End is a commit unless RolledBack is set.
	Begin Kind = iota + 1
	End
	// Change is a row operation with its undo. It has an XID and both object ids; see Joiner.Add.
	Change
	// Rollback undoes its transaction's newest Change. Its XID lacks the sequence; see Joiner.Undo.
	Rollback
	// DDL has an XID, and mostly an Object; see Statement.
	DDL
	// Session names who runs the transaction; see Client.
	Session
	// Opaque changes rows of DataObject in a way that names no transaction; see Describe.
	Opaque
	// Load is a block that a direct-path load has filled. It has an XID and a DataObject; see Joiner.Load.
	Load
	// Entry is a Change to an index, which may hold the rows of an index-organized table.
	Entry
	// OtherRollback is a Rollback of anything but a row piece. Where it is OfIndex, see Joiner.Undo.
	OtherRollback
)

// Event is one thing that a record says. Its details are decoded only on request.
type Event struct {
	Kind       Kind
	RolledBack bool
	Container  uint16
	XID        change.XID
	Object     uint32
	DataObject uint32
	// UnixTime is an End's time in seconds, or 0 where the log does not give it.
	UnixTime uint32

	format logfile.Format
	// vector is the one that made the event, and row the row operation beside it.
	vector, row *logfile.Vector
}

// Bare returns the event's exported fields, which outlast the record. None of its methods may be called.
func (e *Event) Bare() Event {
	bare := *e
	bare.vector, bare.row = nil, nil
	return bare
}

// Decoder finds the events of records, reusing its memory.
type Decoder struct {
	splitter logfile.Splitter
	events   []Event
}

// Events returns a record's events, which are valid until the next call. An
// error means that the record is malformed.
func (d *Decoder) Events(f logfile.Format, record *logfile.Record) ([]Event, error) {
	vectors, err := d.splitter.Split(f, record)
	if err != nil {
		return nil, err
	}
	d.events = d.events[:0]
	var xid change.XID // of the record's undo, to which its session belongs
	for i := 0; i < len(vectors); i++ {
		v := &vectors[i]
		var next *logfile.Vector
		if i+1 < len(vectors) && !vectors[i+1].Encrypted {
			next = &vectors[i+1]
		}
		d.events = append(d.events, Event{})
		e, whole := &d.events[len(d.events)-1], true
		e.Container, e.format, e.vector = v.Container, f, v
		switch {
		case changesRows(v) && !v.Encrypted && next != nil && (next.Opcode == opUndone || next.Opcode == opUndoneFirst):
			e.row, e.vector = v, next
			whole = e.readRollback()
		case changesRows(v) || v.Opcode.Layer() == layerDirectLoad:
			if e.Kind, e.DataObject = Opaque, v.DataObject; e.IsTableBlock() {
				e.readLoad(vectors)
			}
		case v.Encrypted:
			if v.Opcode.Layer() == layerIndex {
				e.Kind, e.DataObject = Opaque, v.DataObject
			}
		case v.Opcode == opUndo:
			if whole = e.readUndo(); next != nil && (e.Kind == Change && changesRows(next) || e.Kind == Entry && next.Opcode.Layer() == layerIndex) {
				e.row = next
			}
			xid = e.XID
		case v.Opcode == opUndone || v.Opcode == opUndoneFirst:
			e.readLoneRollback(vectors[:i])
		case v.Opcode == opBegin:
			whole = e.readBegin()
		case v.Opcode == opEnd:
			whole = e.readEnd()
		case v.Opcode == opDDL:
			whole = e.readDDL()
		case v.Opcode == opSession || v.Opcode == opSameSession:
			e.Kind, e.XID = Session, xid
		}
		if !whole {
			return nil, fmt.Errorf("its %s vector is too short", e.vector.Opcode)
		}
		if e.row != nil && e.Kind != OtherRollback {
			i++
		}
		if e.Kind == 0 {
			d.events = d.events[:len(d.events)-1]
		}
	}
	return d.events, nil
}

func changesRows(v *logfile.Vector) bool {
	return v.Opcode.Layer() == layerRow && v.Opcode != opLOBMarker
}

// undoSegment returns the number of the undo segment whose block the vector changes.
func (e *Event) undoSegment() uint16 { return (e.vector.Class - 15) / 2 }

func (e *Event) readXID(field []byte, at int) {
	f := e.format
	e.XID = change.XID{Segment: f.U16(field, at), Slot: f.U16(field, at+2), Sequence: f.U32(field, at+4)}
}

func (e *Event) readSlot(field []byte) {
	e.XID = change.XID{Segment: e.undoSegment(), Slot: e.format.U16(field, 0), Sequence: e.format.U32(field, 4)}
}

func (e *Event) readBegin() bool {
	field := e.vector.Field(1)
	if len(field) < 8 {
		return false
	}
	// With sequence 0, a running transaction only moves on to another undo block.
	if e.readSlot(field); e.XID.Sequence != 0 {
		e.Kind = Begin
	}
	return true
}

func (e *Event) readEnd() bool {
	field := e.vector.Field(1)
	if len(field) < 17 {
		return false
	}
	e.readSlot(field)
	e.Kind, e.RolledBack = End, field[16]&0x04 != 0
	if last := e.vector.Field(e.vector.Fields()); len(last) == 4 && e.format.HasCommitTime() {
		e.UnixTime = e.format.U32(last, 0)
	}
	return true
}

// readUndoHeader reads the part of an undo that a rollback repeats, and reports
// whether it is that of a row.
func (e *Event) readUndoHeader(field []byte) bool {
	e.Object, e.DataObject = e.format.U32(field, 0), e.format.U32(field, 4)
	return field[16] == layerRow
}

func (e *Event) readUndo() bool {
	transaction, header := e.vector.Field(1), e.vector.Field(2)
	if len(transaction) < 16 || len(header) < 22 {
		return false
	}
	e.readXID(transaction, 8)
	switch ofRow := e.readUndoHeader(header); {
	case isEntryUndo(header):
		e.Kind = Entry
	case ofRow || e.undoIsSplit():
		e.Kind = Change
	}
	return true
}

// undoIsSplit reports whether the undo is one part of one that spans blocks.
func (e *Event) undoIsSplit() bool {
	return undoFlags(e.format, e.vector)&(undoHead|undoMiddle|undoTail) != 0
}

func undoFlags(f logfile.Format, undo *logfile.Vector) uint16 { return f.U16(undo.Field(2), 20) }

func (e *Event) readRollback() bool {
	header := e.vector.Field(1)
	if len(header) < 20 {
		return false
	}
	e.readUndoHeader(header)
	e.Kind, e.XID = Rollback, change.XID{Segment: e.undoSegment(), Slot: uint16(header[18])}
	return true
}

// readLoneRollback is for one that no row operation precedes. If it is a row's, it undoes a piece that changed no block.
func (e *Event) readLoneRollback(earlier []logfile.Vector) {
	if !e.readRollback() || e.vector.Field(1)[16] == layerRow {
		return
	}
	e.Kind = OtherRollback
	if n := len(earlier); n > 0 && earlier[n-1].Opcode.Layer() == layerIndex {
		e.row = &earlier[n-1]
	}
}

func (e *Event) readDDL() bool {
	header := e.vector.Field(1)
	if len(header) < 22 {
		return false
	}
	e.readXID(header, 4)
	if object := e.vector.Field(12); len(object) >= 4 {
		e.Object = e.format.U32(object, 0)
	}
	e.Kind = DDL
	return true
}
