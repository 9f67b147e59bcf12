package redolog

import "github.com/redoload/redoload/regress/model"

// operation adds a row header and its data. The mark joins the code in the
// header; purpose is 1 in normal work and 2 in a rollback.
func (v *vector) operation(layer byte, op *operation, mark, purpose byte) {
	if op.key != nil {
		v.entryRedo(op)
		return
	}
	if layer == layerIndex {
		v.field(6).u8(0, 2).u8(1, 0).u16(2, 0).u16(4, 14)
		if op.code == 2 {
			v.text(indexKey, "\x01\x00\x00\x80\x00\x00")
		}
		return
	}
	if op.dependencies {
		mark |= 0x40
	}
	start := func(size int) field {
		return v.field(size).u32(0, op.id.Block).u32(4, op.id.Block&^0x3FFFFF+10).u16(8, 0x12FA).
			u8(10, op.code|mark).u8(11, purpose).u8(12, 1)
	}
	switch op.code {
	case opInsert, opOverwrite:
		v.insert(start(48+(len(op.values)+7)/8), op)
	case opDelete:
		start(20).u16(16, op.id.Slot).u8(18, op.table)
	case opLock:
		start(20).u16(16, op.id.Slot).u8(18, op.table).u8(19, 1)
	case opUpdate:
		v.update(start(28+(len(op.set)+7)/8), op)
	case opInsertMany, opDeleteMany:
		v.many(start(22+2*len(op.rows)), op)
	case opUpdateMany:
		start(20).u8(16, byte(len(op.rows)))
		v.field(28 * len(op.rows)) // noise, as no reader knows what to make of the rows
	case opForward:
		start(32).u32(16, op.next.Block).u16(20, op.next.Slot).u16(24, op.id.Slot)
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
		u32(28, op.next.Block).u16(32, op.next.Slot).u16(40, uint16(size)).u16(42, op.id.Slot).u8(44, op.table)
	if op.compressed {
		row := appendSymbols([]byte{op.flags, 1, byte(len(op.values))}, len(op.values))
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

// appendSymbols adds compressed columns. Each is the number of a symbol, whose value only the data block has.
func appendSymbols(row []byte, columns int) []byte {
	for i := range columns {
		row = append(row, byte(i%0xC8))
	}
	return row
}

func (v *vector) update(f field, op *operation) {
	f.u8(16, op.flags).u8(17, 1).u8(18, 0).u8(19, op.table).u16(20, op.id.Slot).
		u8(22, byte(len(stored(op.values)))).u8(23, byte(len(op.set))).u16(24, uint16(op.growth))
	for i, position := range op.set {
		setBit(f.bytes[26:], i, op.values[position].IsNull())
	}
	if op.packed {
		f.u8(11, f.bytes[11]|0x80)
		v.list(1, func(int) int { return op.set[0] })
		v.text(string(v.appendColumns(nil, op.values[op.set[0]:][:len(op.set)])))
		return
	}
	v.list(len(op.set), func(i int) int { return op.set[i] })
	for _, position := range op.set {
		v.text(op.values[position].Stored)
	}
}

func (v *vector) many(f field, op *operation) {
	f.u8(16, op.table).u8(17, 1).u8(18, byte(len(op.rows)))
	for i, row := range op.rows {
		f.u16(20+2*i, row.RowID.Slot)
	}
	if op.code == opDeleteMany {
		return
	}
	var packed []byte
	var sizes []int
	for i := range op.rows {
		start, values := len(packed), image(&op.rows[i])
		packed = append(packed, rowWhole, 0, byte(len(values)))
		if op.dependencies && v.Version > V12 {
			packed = v.appendNoise(packed, 8)
		} else if op.dependencies {
			packed = v.appendNoise(packed, 6)
		}
		if op.compressed {
			f.u8(11, f.bytes[11]|0x08)
			packed = appendSymbols(packed, len(values))
		} else {
			packed = v.appendColumns(packed, values)
		}
		sizes = append(sizes, len(packed)-start)
	}
	v.list(len(sizes), func(i int) int { return sizes[i] })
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
