package opcode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// The kinds of block that a direct load writes, by the first byte of the image.
const tableBlock, indexBlock = 1, 2

// imageKind returns 0 for a vector that is no readable image of a table's or an index's block.
func imageKind(v *logfile.Vector) byte {
	const dataBlock = 6
	if kind := v.Field(2); v.Opcode != opDirectLoad || v.Encrypted || len(kind) != 1 || kind[0] != dataBlock || len(v.Field(1)) == 0 {
		return 0
	}
	return v.Field(1)[0]
}

// readLoad makes a Load of a table block if its record names one transaction for it. The block itself names none.
func (e *Event) readLoad(vectors []logfile.Vector) {
	var named change.XID
	for i := range vectors {
		if v := &vectors[i]; v.Opcode == opLoader && !v.Encrypted && v.Container == e.Container && len(v.Field(1)) >= 16 {
			if e.readXID(v.Field(1), 8); named != (change.XID{}) && named != e.XID {
				e.XID = change.XID{}
				return
			}
			named = e.XID
		}
	}
	if named.Sequence != 0 {
		e.Kind = Load
	}
}

// IsTableBlock reports whether the event is the image of a table's block. A Load always is.
func (e *Event) IsTableBlock() bool { return imageKind(e.vector) == tableBlock }

// Load takes a transaction's next Load, and returns its rows as Add does.
func (j *Joiner) Load(e *Event, at Place, shelf Shelf) ([]Piece, error) {
	if err := j.begin(shelf, false, false); err != nil {
		return nil, err
	}
	rows, err := j.block(e, at)
	if err != nil {
		return nil, fmt.Errorf("a direct-path load %w, opcode %s", err, opDirectLoad)
	}
	return rows, nil
}

var errBlockForm = errors.New("whose block is in an unknown form")

// rowDirectory returns a block from its data header on, and the offsets of its rows in that.
func (e *Event) rowDirectory() (data []byte, offsets []int, err error) {
	const entrySize, extended, directory = 24, 0x20, 18
	f, block := e.format, e.vector.Field(1)
	if len(block) < entrySize || f.U32(block, 4) != e.DataObject {
		return nil, nil, errBlockForm
	}
	start := entrySize + entrySize*int(f.U16(block, 16)&0xFF)
	if block[18]&extended != 0 {
		start += 8
	}
	if len(block) < start+directory {
		return nil, nil, errBlockForm
	}
	// Symbols are a second table in the block. A compressed unit can look like a row of one column, so no flag is let pass.
	if data = block[start:]; data[0] != 0 || data[1] != 1 {
		return nil, nil, errors.New("whose block is compressed, or is not that of a plain table")
	}
	count := int(f.U16(data, 2))
	if len(data) < directory+2*count {
		return nil, nil, errBlockForm
	}
	offsets = make([]int, count)
	for i := range offsets {
		if offsets[i] = int(f.U16(data, directory+2*i)); offsets[i] < directory+2*count || offsets[i] >= len(data) {
			return nil, nil, errBlockForm
		}
	}
	return data, offsets, nil
}

// block decodes the rows of an image. Each must end just where another begins, or the block
// ends: nothing else shows that they hold only columns.
func (j *Joiner) block(e *Event, at Place) ([]Piece, error) {
	data, offsets, err := e.rowDirectory()
	if err != nil {
		return nil, err
	}
	edges := slices.Compact(append(slices.Sorted(slices.Values(offsets)), len(data)))
	if len(edges) != len(offsets)+1 {
		return nil, errBlockForm
	}
	j.rows, j.cells = j.rows[:0], j.cells[:0]
	for slot, offset := range offsets {
		edge, _ := slices.BinarySearch(edges, offset)
		packed, start := data[offset:edges[edge+1]], len(j.cells)
		if packed[0] != rowWhole {
			return nil, errors.New("of a row in several pieces")
		}
		var ok bool
		if j.cells, ok = unpackWhole(e.format, packed, 1, j.cells); !ok {
			return nil, errors.New("whose rows hold more or less than their columns")
		}
		id := change.RowID{Object: e.DataObject, Block: e.vector.Block, Slot: uint16(slot)}
		j.rows = append(j.rows, Piece{Op: change.Insert, RowID: id, Full: true, Place: at, After: j.cells[start:]})
		at.Address.Index++
	}
	return j.rows, nil
}

// unpackWhole is unpack for a row in one piece, with its header.
func unpackWhole(f logfile.Format, row []byte, first int, cells []Cell) ([]Cell, bool) {
	if len(row) < 3 || row[0] != rowWhole {
		return cells, false
	}
	return unpack(f, row[3:], first, int(row[2]), cells)
}
