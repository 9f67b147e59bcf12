package lob

import (
	"encoding/binary"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Opcodes.
const (
	opUndo        logfile.Opcode = 0x0501
	opEnd         logfile.Opcode = 0x0504
	opUndone      logfile.Opcode = 0x0506
	opUndoneFirst logfile.Opcode = 0x050B
	opIndexInsert logfile.Opcode = 0x0A02
	opIndexDelete logfile.Opcode = 0x0A04
	opIndexLeaf   logfile.Opcode = 0x0A08
	opIndexUpdate logfile.Opcode = 0x0A12
	opIndexUndo   logfile.Opcode = 0x0A16
	opMarker      logfile.Opcode = 0x0B11
	opBasicPage   logfile.Opcode = 0x1301
	opUnlogged    logfile.Opcode = 0x1302
	opSecureUndo  logfile.Opcode = 0x1A01
	opSecureEdit  logfile.Opcode = 0x1A02
	opSecurePage  logfile.Opcode = 0x1A06
)

// The types of marker, and the calls that one starts.
const (
	markerStart = 1
	markerEnd   = 3
)

// Marker is an 11.17 vector, which Oracle puts around a call that writes, trims or erases a LOB.
type Marker struct {
	// Type is 1 at the start of the call, and 3 at its end. Only the start has the ID and the Call.
	Type   byte
	XID    change.XID
	ID     ID
	Call   string
	Object uint32
	Column int
}

// ReadMarker reports false for any other vector, and for the other types of marker.
func ReadMarker(f logfile.Format, v *logfile.Vector) (Marker, bool) {
	kind, body := v.Field(2), v.Field(3)
	switch {
	case v.Opcode != opMarker || len(kind) == 0:
	case kind[0] == markerStart && len(body) >= 40:
		m := Marker{markerStart, xidAt(f, body, 4), ID(body[12:22]), "change", f.U32(body, 36), int(f.U16(body, 22))}
		switch body[0] {
		case 1, 2:
			m.Call = "write"
		case 0x66, 0x67:
			m.Call = "trim"
		case 0x68:
			m.Call = "erase"
		}
		return m, true
	case kind[0] == markerEnd && len(body) >= 36:
		return Marker{Type: markerEnd, XID: xidAt(f, body, 0), Object: f.U32(body, 8), Column: int(f.U16(body, 34))}, true
	}
	return Marker{}, false
}

func xidAt(f logfile.Format, field []byte, at int) change.XID {
	return change.XID{Segment: f.U16(field, at), Slot: f.U16(field, at+2), Sequence: f.U32(field, at+4)}
}

// undoSegment returns the number of the undo segment whose block the vector changes.
func undoSegment(v *logfile.Vector) uint16 { return (v.Class - 15) / 2 }

// undoName is the part of an undo's header that its rollback repeats.
type undoName struct {
	object, segment uint32
	code            logfile.Opcode
	previous        byte
}

func readUndoName(f logfile.Format, header []byte) undoName {
	return undoName{f.U32(header, 0), f.U32(header, 4), logfile.Opcode(header[16])<<8 | logfile.Opcode(header[17]), header[19]}
}

// edit is what one vector does to one LOB. Its writes point into the record.
type edit struct {
	// id is zero where the vector names only a block.
	id ID
	// xid is zero where the vector names no transaction, and undo where no rollback takes it back.
	xid  change.XID
	undo undoName
	// segment is the data object of the LOB segment, or 0 for a change to its index.
	segment uint32
	// object and column are the table's, where the vector names them.
	object uint32
	column int
	writes []write
}

// readEdit reads the vector at i, and reports whether it changes a LOB.
func readEdit(f logfile.Format, vectors []logfile.Vector, i int, e *edit) bool {
	v := &vectors[i]
	*e = edit{writes: e.writes[:0]}
	switch v.Opcode {
	case opBasicPage:
		return e.basicPage(f, v)
	case opSecurePage:
		return e.securePage(f, v)
	case opIndexLeaf:
		return e.leaf(v)
	case opUndo:
		if len(v.Field(1)) < 16 || len(v.Field(2)) < 22 || i+1 == len(vectors) || vectors[i+1].Encrypted {
			return false
		}
		e.xid, e.undo = xidAt(f, v.Field(1), 8), readUndoName(f, v.Field(2))
		if redo := &vectors[i+1]; e.undo.code == opIndexUndo {
			return e.index(v, redo)
		} else if e.undo.code == opSecureUndo && redo.Opcode.Layer() == opSecureEdit.Layer() && redo.Opcode != opSecurePage {
			return e.secureEdit(f, redo)
		}
	}
	return false
}

func (e *edit) basicPage(f logfile.Format, v *logfile.Vector) bool {
	const dataBlock = 6
	block, kind := v.Field(1), v.Field(2)
	if len(block) < 36 || len(kind) == 0 || kind[0] == dataBlock {
		return false
	}
	e.segment, e.id = f.U32(block, 0), ID(block[4:14])
	e.writes = append(e.writes, write{kind: basicPage, block: v.Block, number: f.U32(block, 24), data: block[36:]})
	return true
}

// indexKey reads a key of a LOB index into the edit, and adds its entry.
func (e *edit) indexKey(key []byte, kind writeKind, value []byte) bool {
	// The keys of free chunks have the same shape, but an SCN where an id starts with zeros.
	if len(key) != 16 || string(key[:4]) != "\x0A\x00\x00\x00" || key[11] != 4 {
		return false
	}
	e.id = ID(key[1:11])
	e.writes = append(e.writes, write{kind: kind, number: binary.BigEndian.Uint32(key[12:]), data: slices.Clone(value)})
	return true
}

func (e *edit) index(undo, redo *logfile.Vector) bool {
	switch redo.Opcode {
	case opIndexInsert:
		return e.indexKey(redo.Field(3), indexEntry, redo.Field(4))
	case opIndexUpdate:
		return e.indexKey(undo.Field(5), indexEntry, redo.Field(3))
	case opIndexDelete:
		return e.indexKey(undo.Field(5), indexRemoval, nil)
	}
	return e.indexKey(undo.Field(5), indexUnknown, nil)
}

func (e *edit) leaf(v *logfile.Vector) bool {
	row := v.Field(4)
	return len(row) == 50 && e.indexKey(row[34:], indexLeaf, row[2:34])
}

// The items of a SecureFile vector, by their first byte.
const (
	itemInfo       = 1
	itemDataHeader = 4
	itemFill       = 6
	itemList       = 7
	itemOwner      = 9
	itemDirect     = 11
	itemHeader     = 12
	itemListAt     = 13
	itemListMore   = 16

	// wholeBlock is the operation of a vector whose data is a field of its own, which is no item.
	wholeBlock = 6
)

func (e *edit) securePage(f logfile.Format, v *logfile.Vector) bool {
	header, direct, dataHeader := v.Field(1), v.Field(2), v.Field(3)
	if len(header) < 12 || len(direct) < 28 || direct[0] != itemDirect || len(dataHeader) < 29 || dataHeader[0] != itemDataHeader {
		return false
	}
	block := f.U32(header, 8)
	e.xid, e.segment = xidAt(f, direct, 16), f.U32(direct, 24)
	e.writes = append(e.writes, write{kind: securePage, block: block, data: v.Field(4)})
	if header[0] != wholeBlock {
		e.writes[0] = write{kind: blockUnknown, block: block}
	}
	e.item(f, block, dataHeader)
	for n := 5; n <= v.Fields(); n++ {
		e.item(f, block, v.Field(n))
	}
	return true
}

func (e *edit) secureEdit(f logfile.Format, v *logfile.Vector) bool {
	header := v.Field(2)
	if e.segment = e.undo.segment; v.Opcode != opSecureEdit || len(header) < 12 || header[0] == wholeBlock {
		e.writes = append(e.writes, write{kind: blockUnknown, block: v.Block})
		return true
	}
	for n := 3; n <= v.Fields(); n++ {
		e.item(f, f.U32(header, 8), v.Field(n))
	}
	return true
}

// item reads one item. One that is unknown or too short leaves its block's content in doubt.
func (e *edit) item(f logfile.Format, block uint32, item []byte) {
	is := func(code byte, size int) bool { return len(item) >= size && item[0] == code }
	w := write{kind: blockUnknown, block: block}
	switch {
	case len(item) == 0:
		return
	case is(itemInfo, 11):
		e.id = ID(item[1:11])
		return
	case is(itemOwner, 20):
		e.object, e.column = f.U32(item, 12), int(f.U16(item, 18))
		return
	case is(itemDataHeader, 29):
		if e.id = ID(item[12:22]); item[28]&0x10 == 0 {
			return
		}
		w.kind = blockCompressed
	case is(itemFill, 8) && int(f.U16(item, 6)) <= len(item)-8:
		w.kind, w.number, w.data = secureFill, uint32(f.U16(item, 2)), item[8:][:f.U16(item, 6)]
	case is(itemHeader, 80):
		e.id, w.kind = ID(item[12:22]), listChain
		for at := 64; at < 80 && f.U32(item, at) != 0; at += 4 {
			w.data = binary.BigEndian.AppendUint32(w.data, f.U32(item, at))
		}
	case is(itemList, 8):
		w.readList(f, listWhole, item, 8)
	case is(itemListMore, 8):
		w.readList(f, listMore, item, 8)
	case is(itemListAt, 12):
		w.number = f.U32(item, 8)
		w.readList(f, listAt, item, 12)
	}
	e.writes = append(e.writes, w)
}

// readList keeps each extent as its block and its pages, both big-endian.
func (w *write) readList(f logfile.Format, kind writeKind, item []byte, start int) {
	count := int64(f.U32(item, 4))
	if count > int64(len(item)-start)/8 {
		return
	}
	w.kind = kind
	for i := range int(count) {
		at := start + 8*i
		w.data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(w.data, f.U32(item, at+4)), uint32(f.U16(item, at+2)))
	}
}
