package opcode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// version12r2 stores a row's SCN in 8 bytes, where earlier ones take 6.
const version12r2 = 0x0C200000

// arrayHeader is the start of an insert or a delete of several rows in one block.
type arrayHeader struct {
	opcode logfile.Opcode
	block  uint32
	// slots has two bytes for each row.
	slots                    []byte
	dependencies, compressed bool
}

func isArray(code logfile.Opcode) bool { return code == opArrayInsert || code == opArrayDelete }

func readArrayHeader(f logfile.Format, field []byte) (h arrayHeader, ok bool) {
	if len(field) < 20 || len(field) < 20+2*int(field[18]) {
		return h, false
	}
	h = arrayHeader{
		opcode: layerRow<<8 | logfile.Opcode(field[10]&0x1F), block: f.U32(field, 0), slots: field[20:][:2*int(field[18])],
		dependencies: field[10]&0x40 != 0, compressed: field[11]&0x08 != 0,
	}
	return h, isArray(h.opcode)
}

// Rows returns how many places in its record a Change or a Load takes: one for each row of an array or a block, else one.
func (e *Event) Rows() uint32 {
	if e.Kind == Load {
		_, offsets, _ := e.rowDirectory() // a block that is unreadable has no rows
		return uint32(len(offsets))
	}
	if e.row != nil && isArray(e.row.Opcode) {
		if h, ok := readArrayHeader(e.format, e.row.Field(2)); ok {
			return max(uint32(len(h.slots)/2), 1)
		}
	}
	return 1
}

// array decodes the rows of an array insert or delete. Each is a whole change.
func (j *Joiner) array(f logfile.Format, undo, redo *logfile.Vector, at Place) ([]Piece, error) {
	code := redo.Opcode
	undone, undoOK := readArrayHeader(f, undo.Field(4))
	done, redoOK := readArrayHeader(f, redo.Field(2))
	if !undoOK || !redoOK || done.opcode != code || undone.opcode == code {
		return nil, malformed(code, "a row header is unreadable")
	}
	if undone.block != done.block || len(undone.slots) != len(done.slots) {
		return nil, malformed(code, "its undo is for other rows")
	}
	// The rows stand with whichever of the two is the insert.
	op, h, sizes, data, next := change.Insert, &done, redo.Field(3), redo.Field(4), 5
	if code == opArrayDelete {
		op, h, sizes, data, next = change.Delete, &undone, undo.Field(5), undo.Field(6), 7
	}
	if undone.dependencies && len(undo.Field(next)) < supplementalSize {
		next++
	}
	if logged := undo.Field(next); len(logged) >= supplementalSize && logged[1]&changeMoves != 0 {
		return nil, fmt.Errorf("an array of rows that Oracle moves, opcode %s", code)
	}
	if h.compressed {
		return nil, fmt.Errorf("an array of compressed rows, opcode %s", code)
	}
	count := len(h.slots) / 2
	if len(sizes) < 2*count {
		return nil, malformed(code, "it has fewer sizes than rows")
	}
	j.rows, j.cells = slices.Grow(j.rows[:0], count), j.cells[:0]
	for i := range count {
		size, start := int(f.U16(sizes, 2*i)), len(j.cells)
		if size > len(data) {
			return nil, malformed(code, "its rows are cut short")
		}
		var err error
		if j.cells, err = h.unpackRow(f, data[:size], j.cells); err != nil {
			return nil, fmt.Errorf("%w, opcode %s", err, code)
		}
		row := Piece{Op: op, Full: true, Place: at, After: j.cells[start:]}
		row.RowID = change.RowID{Object: f.U32(undo.Field(2), 4), Block: h.block, Slot: f.U16(h.slots, 2*i)}
		if op == change.Delete {
			row.Before, row.After = row.After, nil
		}
		j.rows, data = append(j.rows, row), data[size:]
		at.Address.Index++
	}
	return j.rows, nil
}

func (h *arrayHeader) unpackRow(f logfile.Format, row []byte, cells []Cell) ([]Cell, error) {
	start := 3
	if h.dependencies {
		if start += 6; f.Version >= version12r2 {
			start += 2
		}
	}
	if len(row) >= start {
		if row[0] != rowWhole {
			return cells, errors.New("an array of rows that are in several pieces, or in a cluster")
		}
		if cells, ok := unpack(f, row[start:], 1, int(row[2]), cells); ok {
			return cells, nil
		}
	}
	return cells, errors.New("an array of rows whose columns do not add up to their sizes")
}
