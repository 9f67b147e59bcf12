package redolog

import (
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/model"
)

const layerLOB = 26

func (l storedLOB) address(block uint32) model.RowID {
	return model.RowID{Object: l.table.LOBObject(l.column), Block: block}
}

// call puts the markers of a write, or of a DBMS_LOB call, around its work.
func (s *lobStatement) call(l storedLOB, c *model.LOBCall, work func()) {
	mark := func(kind byte, size int, fill func(field)) {
		if s.marked {
			s.vector.field(16).zero(0, 16).u8(10, 0x31).u8(11, 1)
			s.vector.field(1).u8(0, kind)
			fill(s.vector.field(size))
			s.put(marker(layerRow, 17))
			s.endRecord()
		}
	}
	code, column := byte(2), uint16(l.column+1)
	if c != nil {
		code = [...]byte{model.LOBWrite: 1, model.LOBTrim: 0x66, model.LOBErase: 0x68}[c.Op]
	}
	// An XMLTYPE takes two internal numbers, and has its LOB in the second.
	for _, c := range l.table.Columns[:l.column+1] {
		if c.Type.Kind == model.KindXML {
			column++
		}
	}
	mark(1, 80, func(f field) {
		copy(f.u8(0, code).xid(4, s.tx.xid).u16(22, column).u32(36, l.table.Object).bytes[12:], l.id)
	})
	work()
	mark(3, 36, func(f field) { f.xid(0, s.tx.xid).u32(8, l.table.Object).u32(12, uint32(len(l.data))).u16(34, column) })
}

// write logs the pages in a range that the old version lacks, and then where all the pages are.
func (s *lobStatement) write(l, old storedLOB, from, to int) {
	for i := from; i < to; i++ {
		switch {
		case i < len(old.blocks) && old.blocks[i] == l.blocks[i] || s.LOBs == LOBNoLogging:
		case l.table.BasicFile:
			s.basicPage(l, i)
		case !s.deflated(l) && s.variant():
			s.fill(l, i)
		default:
			s.securePage(l, i)
		}
	}
	if l.list != 0 {
		s.listExtents(l)
	}
	before := s.entries(old)
	for i, entry := range s.entries(l) {
		switch {
		case i >= len(before) && s.variant():
			s.newLeaf(l, entry)
		case i >= len(before):
			s.index(l, 2, entry)
		case entry != before[i]:
			s.index(l, 18, entry)
		}
	}
}

func (s *lobStatement) basicPage(l storedLOB, i int) {
	f := s.vector.field(36+l.pageSize()).u32(0, l.address(0).Object).u32(24, uint32(i))
	copy(f.bytes[4:], l.id)
	copy(f.bytes[36:], l.page(i))
	s.vector.text("\x28")
	s.put(dataBlock(layerDirect, 1, l.address(l.blocks[i])))
	s.endRecord()
}

func (s *lobStatement) securePage(l storedLOB, i int) {
	v, compression := &s.vector, byte(0)
	if s.deflated(l) {
		compression = 0x10
	}
	v.field(12).u8(0, 6).u32(8, l.blocks[i])
	v.field(32).u8(0, 11).xid(16, s.tx.xid).u32(24, l.address(0).Object)
	copy(v.field(60).u8(0, 4).u8(28, compression).bytes[12:], l.id)
	size := len(l.page(i))
	if s.variant() {
		size = l.pageSize()
	}
	copy(v.field(size).bytes, l.page(i))
	if s.marked && l.kind() != model.KindXML && s.variant() {
		v.field(20).u8(0, 9).xid(4, s.tx.xid).u32(12, l.table.Object).u16(18, uint16(l.column+1))
	}
	s.put(dataBlock(layerLOB, 6, l.address(l.blocks[i])))
	s.endRecord()
}

// fill writes a page through the cache, in two parts. The first ends in bytes that the second writes over.
func (s *lobStatement) fill(l storedLOB, i int) {
	page := l.page(i)
	cut := s.dice.IntN(len(page))
	part := func(offset int, data string) func() {
		return func() {
			copy(s.vector.field(8+len(data)).u8(0, 6).u16(2, uint16(offset)).u16(6, uint16(len(data))).bytes[8:], data)
		}
	}
	s.secureEdit(l, l.blocks[i], part(0, page[:cut]+"?"))
	s.secureEdit(l, l.blocks[i], part(cut, page[cut:]))
}

// listExtents writes the extents in four parts, the last into a second block.
func (s *lobStatement) listExtents(l storedLOB) {
	runs := l.extents()
	list := func(item byte, from, to int) func() {
		return func() {
			start := 8
			if item == 13 {
				start = 12
			}
			f := s.vector.field(start+8*(to-from)).u8(0, item).u32(4, uint32(to-from))
			if item == 13 {
				f.u32(8, uint32(from))
			}
			for i, run := range runs[from:to] {
				f.u16(start+8*i+2, uint16(run[1])).u32(start+8*i+4, uint32(run[0]))
			}
		}
	}
	n := len(runs)
	s.secureEdit(l, l.list, func() {
		copy(s.vector.field(88).u8(0, 12).zero(64, 80).u32(64, l.list+1).bytes[12:], l.id)
		list(7, 0, n/4)()
	})
	s.secureEdit(l, l.list, list(16, n/4, n/2))
	s.secureEdit(l, l.list, list(13, n/2, 3*n/4))
	s.secureEdit(l, l.list+1, list(7, 3*n/4, n))
}

// secureEdit logs a 26.2 with the items that a function adds.
func (s *lobStatement) secureEdit(l storedLOB, block uint32, items func()) {
	start := func(v *vector) {
		v.entry(entryFirst, s.tx.xid, s.tx.at)
		v.field(12).u8(0, 0).u32(8, block)
		copy(v.field(12).u8(0, 1).bytes[1:], l.id)
	}
	id := l.address(block)
	s.undoable(piece{layer: layerLOB, object: id.Object, undo: operation{code: 1, id: id}}, func() { start(&s.undo) }, func() {
		start(&s.vector)
		items()
		s.put(dataBlock(layerLOB, 2, id))
	}, func() {
		start(&s.vector)
		s.put(dataBlock(layerLOB, 2, id))
	})
}

// undoable logs a change to a LOB or its index, and notes how a rollback logs the inverse.
func (s *lobStatement) undoable(p piece, undo, redo, inverse func()) {
	tx := s.tx
	s.startUndo(tx, &p, 0)
	undo()
	s.putUndo(tx, false)
	redo()
	s.endUndoRecord(tx)
	p.takeBack = func() {
		inverse()
		if describeUndo(s.vector.field(24), tx, &p, undoApplied); p.at.record == 1 {
			s.put(tx.segmentHeader(11))
		} else {
			s.put(tx.undoBlock(6, p.at))
		}
		s.endRecord()
		tx.at, tx.block = p.at, 0
		tx.at.record--
	}
	tx.pieces = append(tx.pieces, p)
}

// indexEntry is a row of a LOB index.
type indexEntry struct{ key, value string }

// entries returns what the index has of a BasicFile: all but what its locator holds.
func (w *Writer) entries(l storedLOB) (entries []indexEntry) {
	if len(l.blocks) == 0 || !l.table.BasicFile {
		return nil
	}
	add := func(first int, value string) {
		entries = append(entries, indexEntry{"\x0A" + l.id + "\x04" + bigEndian(4, first), value + strings.Repeat("\x00", 32-len(value))})
	}
	first := min(listedInRow, len(l.blocks))
	if w.indexed(l) {
		first = min(4, len(l.blocks))
		add(0, "\x00\x20\x03\x00"+l.basicSize()+blockList(l.blocks[:first]))
	}
	for blocks := range slices.Chunk(l.blocks[first:], 8) {
		add(first, blockList(blocks))
		first += 8
	}
	return entries
}

func (l storedLOB) leaf() model.RowID {
	return model.RowID{Object: l.address(0).Object + 1, Block: 13<<22 + uint32(l.column)}
}

// index logs the insert (2), delete (4) or update (18) of an entry.
func (s *lobStatement) index(l storedLOB, code byte, entry indexEntry) {
	operate := func(code byte) func() {
		return func() {
			s.vector.entry(entryFirst, s.tx.xid, s.tx.at)
			s.vector.field(6)
			switch code {
			case 2:
				s.vector.text(entry.key, entry.value)
			case 18:
				s.vector.text(entry.value)
			}
			s.put(dataBlock(layerIndex, code, l.leaf()))
		}
	}
	s.undoable(piece{layer: layerIndex, object: l.leaf().Object, undo: operation{id: l.leaf()}}, func() {
		s.undo.entry(entryNone, s.tx.xid, s.tx.at)
		s.undo.field(20).u8(2, 1)
		s.undo.text(entry.key)
	}, operate(code), operate(map[byte]byte{2: 4, 4: 5, 18: 18}[code]))
}

// newLeaf logs an entry that comes with a leaf of its own, in no transaction of the user's.
func (s *lobStatement) newLeaf(l storedLOB, entry indexEntry) {
	s.vector.field(24)
	s.vector.field(16)
	s.vector.field(4)
	s.vector.text("\x00\x02" + entry.value + entry.key)
	s.put(dataBlock(layerIndex, 8, l.leaf()))
	s.endRecord()
}

// unlist deletes a BasicFile's entries.
func (s *lobStatement) unlist(l storedLOB) {
	for _, entry := range s.entries(l) {
		s.index(l, 4, entry)
	}
}
