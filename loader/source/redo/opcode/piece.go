package opcode

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Row flags.
const (
	rowClusterKey = 0x80
	rowHead       = 0x20
	rowFirst      = 0x08
	rowLast       = 0x04
	rowSplit      = 0x03 // a column goes on in another piece
	rowWhole      = rowHead | rowFirst | rowLast
)

// Flags of the supplemental header.
const (
	changeMoves = 0x80
	changeFirst = 0x08
	changeLast  = 0x04
	changeSplit = 0x03
	changeWhole = changeFirst | changeLast
)

// ErrNoSupplementalLog is the error for a row change without even minimal supplemental logging.
var ErrNoSupplementalLog = errors.New("a row change without supplemental logging")

// Cell is one column of a piece. Empty data is NULL.
type Cell struct {
	Data []byte
	// Column is the place in the stored row, from 1.
	Column int
}

// Piece is a row change that is whole in one record. Its cells point into the record.
type Piece struct {
	// Op is 0 for a lock, which changes nothing.
	Op    change.Op
	RowID change.RowID
	// ClusterKey marks a change to the key of a cluster, which is no table's row.
	ClusterKey bool
	// Full says that the images list the whole row but for its trailing NULLs.
	Full bool
	// Before, After and Supplemental are the columns of the undo, of the redo,
	// and those logged besides. A column that is in none is not in the log.
	Before, After, Supplemental []Cell
}

// Piece decodes a Change into p, reusing its memory. An error is a phrase that
// says what the change is instead of one whole row in plain columns.
func (e *Event) Piece(p *Piece) error {
	p.Op, p.ClusterKey = 0, false
	p.Before, p.After, p.Supplemental = p.Before[:0], p.After[:0], p.Supplemental[:0]
	if e.row == nil || e.undoIsSplit() || e.row.Opcode < opInsert || e.row.Opcode > opOverwrite {
		return errors.New(e.Describe())
	}
	if e.row.Opcode == opLock {
		return nil
	}
	f := e.format
	undo, undoOK := readRowHeader(f, e.vector.Field(4))
	redo, redoOK := readRowHeader(f, e.row.Field(2))
	if !undoOK || !redoOK || redo.opcode != e.row.Opcode {
		return e.malformed("a row header is unreadable")
	}
	p.RowID = change.RowID{Object: e.DataObject, Block: redo.block, Slot: redo.slot}
	p.ClusterKey, p.Full = (undo.flags|redo.flags)&rowClusterKey != 0, redo.opcode != opUpdate
	switch {
	case undo.block != redo.block || undo.slot != redo.slot:
		return e.malformed("its undo is for another row")
	case undo.opcode == opDelete && redo.opcode == opInsert:
		p.Op = change.Insert
	case undo.opcode == opInsert && redo.opcode == opDelete:
		p.Op = change.Delete
	case undo.opcode == redo.opcode && (redo.opcode == opUpdate || redo.opcode == opOverwrite):
		p.Op = change.Update
	default:
		return e.malformed("its undo is opcode " + undo.opcode.String())
	}
	var next int
	var err error
	if p.Before, next, err = undo.cells(f, e.vector, 5, p.Before); err == nil {
		p.After, _, err = redo.cells(f, e.row, 3, p.After)
	}
	if err != nil {
		return fmt.Errorf("%w, opcode %s", err, e.row.Opcode)
	}
	if undo.dependencies && len(e.vector.Field(next)) < supplementalSize {
		next++
	}
	return e.readSupplemental(p, next, &undo, &redo)
}

func (e *Event) malformed(how string) error {
	return fmt.Errorf("a row change in an unknown form (%s), opcode %s", how, e.row.Opcode)
}

const supplementalSize = 20

// readSupplemental reads what follows the undo's values, from field n. That says
// whether the change is whole, and where in the row the listed columns start.
func (e *Event) readSupplemental(p *Piece, n int, undo, redo *rowHeader) error {
	f, v := e.format, e.vector
	header := v.Field(n)
	if len(header) == 0 && p.ClusterKey {
		return nil
	} else if len(header) == 0 {
		return ErrNoSupplementalLog
	} else if len(header) < supplementalSize {
		return e.malformed("its supplemental header is too short")
	}
	kind, flags, count := header[0], header[1], int(f.U16(header, 2))
	wantKind := [...]byte{change.Update: 1, change.Insert: 2, change.Delete: 4}[p.Op]
	switch {
	case p.ClusterKey:
	case flags&changeMoves != 0:
		return fmt.Errorf("a row that moves between partitions, opcode %s", e.row.Opcode)
	case kind != wantKind || flags&(changeWhole|changeSplit) != changeWhole || !undo.whole() || !redo.whole():
		return errors.New(e.Describe())
	}
	// The one piece that an update changes need not be the head, whose address is the ROWID.
	if len(header) >= 26 && p.Op == change.Update {
		p.RowID.Block, p.RowID.Slot = f.U32(header, 20), f.U16(header, 24)
	}
	if !undo.place(p.Before, int(f.U16(header, 6))) || !redo.place(p.After, int(f.U16(header, 8))) {
		return e.malformed("it does not say which columns it changes")
	}
	if count == 0 {
		return nil
	}
	numbers, lengths := v.Field(n+1), v.Field(n+2)
	if len(numbers) < 2*count || len(lengths) < 2*count {
		return e.malformed("its list of supplemental columns is too short")
	}
	for i := range count {
		data, length := v.Field(n+3+i), int(f.U16(lengths, 2*i))
		if length != len(data) && (length != 0xFFFF || len(data) != 0) {
			return e.malformed("a supplemental column has the wrong length")
		}
		p.Supplemental = append(p.Supplemental, Cell{Column: int(f.U16(numbers, 2*i)), Data: data})
	}
	return nil
}

// rowHeader is the start of a row operation, in the redo or in the undo.
type rowHeader struct {
	opcode       logfile.Opcode
	block        uint32
	slot         uint16
	flags        byte
	packed       bool
	dependencies bool
	// count is the number of listed columns, and nulls has a bit for each.
	count int
	nulls []byte
	size  int
}

func readRowHeader(f logfile.Format, field []byte) (h rowHeader, ok bool) {
	if len(field) < 18 {
		return h, false
	}
	h.opcode, h.block = layerRow<<8|logfile.Opcode(field[10]&0x1F), f.U32(field, 0)
	h.dependencies, h.packed = field[10]&0x40 != 0, field[11]&0x80 != 0
	switch {
	case h.opcode == opDelete || h.opcode == opLock:
		h.slot, h.flags = f.U16(field, 16), rowWhole
	case h.opcode == opUpdate && len(field) >= 26:
		h.flags, h.slot, h.count, h.nulls = field[16], f.U16(field, 20), int(field[23]), field[26:]
	case (h.opcode == opInsert || h.opcode == opOverwrite) && len(field) >= 45:
		h.flags, h.slot, h.count, h.nulls = field[16], f.U16(field, 42), int(field[18]), field[45:]
		h.size = int(f.U16(field, 40))
	default:
		return h, false
	}
	return h, len(h.nulls)*8 >= h.count
}

// whole reports whether the piece is all there is to read of its side of the
// change. An update lists its columns, so it may lie in any piece of a row.
func (h *rowHeader) whole() bool {
	return h.flags&rowSplit == 0 && (h.opcode == opUpdate || h.flags&rowWhole == rowWhole)
}

// cells appends the operation's columns, which start at field n and are numbered
// from 0 within the piece. It returns the next field that is not empty.
func (h *rowHeader) cells(f logfile.Format, v *logfile.Vector, n int, cells []Cell) ([]Cell, int, error) {
	var positions []byte
	count := h.count
	switch {
	case h.opcode == opUpdate && h.packed:
		return cells, 0, errors.New("an update with packed values")
	case h.opcode == opUpdate:
		// The list of positions decides: the count can be lower, and the rest are then NULL.
		positions = v.Field(n)
		if count, n = len(positions)/2, n+1; count < h.count {
			return cells, 0, errors.New("an update with fewer positions than columns")
		}
	case count > 0 && h.size > 0 && len(v.Field(n)) == h.size:
		return cells, 0, errors.New("a compressed row")
	}
	for i := range count {
		cell := Cell{Column: i}
		if positions != nil {
			cell.Column = int(f.U16(positions, 2*i))
		}
		if i < h.count && h.nulls[i/8]>>(i%8)&1 == 0 {
			n = skipEmpty(v, n)
			if cell.Data = v.Field(n); cell.Data == nil {
				return cells, 0, errors.New("a row change with fewer values than columns")
			}
			n++
		}
		cells = append(cells, cell)
	}
	return cells, skipEmpty(v, n), nil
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
		if h.flags&rowFirst == 0 {
			return false
		}
		shift = 1
	}
	for i := range cells {
		cells[i].Column += shift
	}
	return true
}
