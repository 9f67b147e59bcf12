package opcode

import (
	"errors"
	"slices"

	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Row flags.
const (
	rowClusterKey = 0x80
	rowClustered  = 0x40
	rowHead       = 0x20
	rowFirst      = 0x08
	rowLast       = 0x04
	rowContinued  = 0x02 // its first column began in the previous piece
	rowContinues  = 0x01 // its last column goes on in the next piece
	rowSplit      = rowContinued | rowContinues
	rowWhole      = rowHead | rowFirst | rowLast
)

// address is the place of a piece within its data object. The zero address is none.
type address struct {
	block uint32
	slot  uint16
}

// rowHeader is the start of a row operation, in the redo or in the undo.
type rowHeader struct {
	// nulls has a bit for each of the count listed columns, of the stored ones in the piece.
	nulls         []byte
	count, stored int
	size          int
	// split says which of the listed columns lie partly in other pieces.
	split    split
	at, next address
	opcode   logfile.Opcode
	flags    byte
	// table numbers the tables of a cluster from 1. Its keys have 0.
	table                            byte
	packed, dependencies, compressed bool
}

// split has the numbers of the column that began in an earlier piece, and of
// the one that goes on in a later piece, or 0.
type split struct{ continued, continues int }

func (h *rowHeader) read(f logfile.Format, field []byte) bool {
	if len(field) < 16 {
		return false
	}
	*h = rowHeader{opcode: layerRow<<8 | logfile.Opcode(field[10]&0x1F), at: address{block: f.U32(field, 0)}}
	h.dependencies, h.packed = field[10]&0x40 != 0, field[11]&0x80 != 0
	switch {
	case (h.opcode == opInsert || h.opcode == opOverwrite) && len(field) >= 45:
		h.flags, h.count, h.table, h.nulls = field[16], int(field[18]), field[44], field[45:]
		h.at.slot, h.stored, h.size = f.U16(field, 42), h.count, int(f.U16(field, 40))
		h.next = address{f.U32(field, 28), f.U16(field, 32)}
	case (h.opcode == opDelete || h.opcode == opLock) && len(field) >= 19:
		h.at.slot, h.table = f.U16(field, 16), field[18]
	case h.opcode == opUpdate && len(field) >= 26:
		h.flags, h.table, h.at.slot = field[16], field[19], f.U16(field, 20)
		h.stored, h.count, h.nulls = int(field[22]), int(field[23]), field[26:]
	case h.opcode == opForward && len(field) >= 26:
		h.at.slot = f.U16(field, 24)
	default:
		return h.opcode == opSupplemental
	}
	return len(h.nulls)*8 >= h.count
}

// lists reports whether the operation has every column of its piece.
func (h *rowHeader) lists() bool { return h.opcode == opInsert || h.opcode == opOverwrite }

// plain reports whether the piece is all there is to read of its side of the
// change. An update names its columns, so it may lie in any piece of a row.
func (h *rowHeader) plain() bool {
	return h.flags&rowSplit == 0 && !h.compressed && (!h.lists() || h.flags&rowWhole == rowWhole)
}

// cells appends the operation's columns, which start at field n and are numbered
// from 0 within the piece. It returns the next field that is not empty.
func (h *rowHeader) cells(f logfile.Format, v *logfile.Vector, n int, cells []Cell) ([]Cell, int, error) {
	var positions []byte
	count := h.count
	switch {
	case h.opcode == opUpdate && h.packed:
		return h.packedCells(f, v, n, cells)
	case h.opcode == opUpdate:
		// The list of positions decides: the count can be lower, and the rest are then NULL.
		positions = v.Field(n)
		if count, n = len(positions)/2, n+1; count < h.count {
			return cells, 0, errors.New("an update with fewer positions than columns")
		}
	case count > 0 && h.size > 0 && len(v.Field(n)) == h.size:
		// The one field refers to symbols that only the data block has.
		h.compressed = true
		return cells, skipEmpty(v, n+1), nil
	}
	start, nulls, listed := len(cells), h.nulls, h.count
	cells = slices.Grow(cells, count)[:start+count]
	for i, added := 0, cells[start:]; i < len(added); i++ {
		var data []byte
		if i < listed && nulls[i>>3]>>(i&7)&1 == 0 {
			if data = v.Field(n); len(data) == 0 {
				n = skipEmpty(v, n)
				if data = v.Field(n); data == nil {
					return cells[:start+i], 0, errors.New("a row change with fewer values than columns")
				}
			}
			n++
		}
		added[i].Data, added[i].Column = data, i
	}
	for i := range len(positions) / 2 {
		cells[start+i].Column = int(f.U16(positions, 2*i))
	}
	return cells, skipEmpty(v, n), nil
}

// packedCells is cells for an update that has the values of consecutive columns in one field.
func (h *rowHeader) packedCells(f logfile.Format, v *logfile.Vector, n int, cells []Cell) ([]Cell, int, error) {
	if positions := v.Field(n); len(positions) >= 2 {
		if cells, ok := unpack(f, v.Field(n+1), int(f.U16(positions, 0)), h.count, cells); ok {
			return cells, skipEmpty(v, n+2), nil
		}
	}
	return cells, 0, errors.New("an update whose packed values do not fill their field")
}

// unpack appends columns as a data block holds them, and reports whether they fill the data exactly.
func unpack(f logfile.Format, data []byte, first, count int, cells []Cell) ([]Cell, bool) {
	const longestShort, long, null = 250, 0xFE, 0xFF
	for i := range count {
		if len(data) == 0 {
			return cells, false
		}
		start, size := 1, int(data[0])
		switch {
		case size == null:
			size = 0
		case size == long && len(data) >= 3:
			start, size = 3, int(f.U16(data, 1))
		case size > longestShort:
			return cells, false
		}
		if start+size > len(data) {
			return cells, false
		}
		cells, data = append(cells, Cell{Column: first + i, Data: data[start : start+size]}), data[start+size:]
	}
	return cells, len(data) == 0
}

func skipEmpty(v *logfile.Vector, n int) int {
	for n <= v.Fields() && len(v.Field(n)) == 0 {
		n++
	}
	return n
}

// place numbers the cells within the whole row, given the number of the first.
func (h *rowHeader) place(cells []Cell, first int) bool {
	if len(cells) == 0 {
		return true
	}
	shift := first - cells[0].Column
	if first == 0 {
		// The row of a cluster starts after its key, and only the log says how long that is.
		if h.flags&rowFirst == 0 || h.flags&(rowClustered|rowClusterKey) == rowClustered {
			return false
		}
		shift = 1
	}
	for i := range cells {
		cells[i].Column += shift
	}
	if h.flags&rowContinued != 0 {
		h.split.continued = shift
	}
	if h.flags&rowContinues != 0 {
		h.split.continues = shift + h.stored - 1
	}
	return shift > 0
}
