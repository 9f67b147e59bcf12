package opcode

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Operations on an entry of an index.
const (
	opEntryInsert    logfile.Opcode = 0x0A02
	opEntryDelete    logfile.Opcode = 0x0A04
	opEntryData      logfile.Opcode = 0x0A12
	opEntryOverwrite logfile.Opcode = 0x0A1E
	opEntryUpdate    logfile.Opcode = 0x0A23
)

// isEntryUndo reads the part of an undo that a rollback repeats.
func isEntryUndo(header []byte) bool { return header[16] == layerIndex && header[17] == 22 }

// undoNumber is the place of an undo in its block, which its rollback repeats.
func undoNumber(header []byte) byte { return header[19] }

// MayBeRow is false for an Entry without supplemental data, which only the row of an index-organized table has.
func (e *Event) MayBeRow() bool { return e.undoIsSplit() || hasSupplement(e.vector) }

// OfIndex reports whether the event is a change to an index, or the rollback of one.
func (e *Event) OfIndex() bool {
	switch e.Kind {
	case Opaque:
		return e.vector.Opcode.Layer() == layerIndex || imageKind(e.vector) == indexBlock
	case OtherRollback:
		return isEntryUndo(e.vector.Field(1))
	}
	return e.Kind == Entry
}

func hasSupplement(undo *logfile.Vector) bool {
	header := undo.Field(4)
	return len(header) > 2 && header[2]&0x80 != 0
}

// indexRow decodes the change to a row of an index-organized table. Its columns are numbered with the key first.
func (j *Joiner) indexRow(f logfile.Format, undo, redo *logfile.Vector, at Place) ([]Piece, error) {
	if !hasSupplement(undo) {
		return nil, ErrNoSupplementalLog
	}
	p, code := &j.part, redo.Opcode
	p.Piece = &j.single[0]
	*p.Piece = Piece{Full: code != opEntryUpdate, Place: at, Before: p.Before[:0], After: p.After[:0], Supplemental: p.Supplemental[:0]}
	next, err := p.readEntry(f, undo, redo)
	if err != nil {
		return nil, fmt.Errorf("%w, opcode %s", err, code)
	}
	header := undo.Field(next)
	if len(header) < supplementalSize {
		return nil, malformed(code, "its supplemental header is too short")
	}
	p.logged = supplement{kind: header[0], flags: header[1]}
	switch s, first := &p.logged, int(f.U16(header, 8)); {
	case s.flags&changeMoves != 0:
		return nil, fmt.Errorf("a change to an index-organized table that Oracle marks as a move, opcode %s", code)
	// An update of the key is a delete and an insert. Each holds a whole row, and so stands on its own.
	case s.op() != p.Op && s.op() != change.Update, s.flags&rowSplit != 0:
		return nil, malformed(code, "its supplemental header is that of another change")
	case p.Op != change.Update:
	case s.flags&changeWhole != changeWhole:
		return nil, fmt.Errorf("%w, opcode %s", errOverflow, code)
	case first != 0 && first != p.KeyColumns+1 && (len(p.After) == 0 || first != p.After[0].Column):
		return nil, malformed(code, "its columns do not follow its key")
	}
	j.steps = append(j.steps[:0], undoNumber(undo.Field(2)))
	p.Steps = j.steps
	return j.single[:], p.readLogged(f, undo, next, code)
}

var (
	errOverflow  = errors.New("a row of an index-organized table that is in several pieces")
	errEntryForm = errors.New("a change to an index-organized table in an unknown form")
	errLongKey   = errors.New("a row of an index-organized table with a key column of more than 127 bytes")
)

// readEntry reads the key and the other columns, and returns the field of the undo that follows them.
func (p *Piece) readEntry(f logfile.Format, undo, redo *logfile.Vector) (next int, err error) {
	key, old := undo.Field(5), undo.Field(6)
	switch next = 7; redo.Opcode {
	case opEntryInsert:
		if string(key) != string(redo.Field(3)) || skipEmpty(redo, 5) <= redo.Fields() {
			return 0, errEntryForm
		}
		if p.Op, next = change.Insert, skipEmpty(undo, 6); len(old) > 0 && old[0] == rowWhole {
			next++
		}
		if p.After, err = p.unpackKey(f, key, p.After); err == nil {
			p.After, err = p.unpackRest(f, redo.Field(4), p.After)
		}
	case opEntryDelete:
		// No row starts as a supplemental header does.
		if p.Op = change.Delete; len(old) >= supplementalSize && (&supplement{kind: old[0]}).op() != 0 {
			old, next = nil, 6
		}
		if p.Before, err = p.unpackKey(f, key, p.Before); err == nil {
			p.Before, err = p.unpackRest(f, old, p.Before)
		}
	case opEntryData, opEntryOverwrite:
		p.Op = change.Update
		if p.Supplemental, err = p.unpackKey(f, key, p.Supplemental); err == nil {
			p.Before, err = p.unpackRest(f, old, p.Before)
		}
		if err == nil {
			p.After, err = p.unpackRest(f, redo.Field(3), p.After)
		}
	case opEntryUpdate:
		p.Op, next = change.Update, 7+len(old)/2
		if p.Supplemental, err = p.unpackKey(f, key, p.Supplemental); err == nil {
			p.Before, err = p.listed(f, undo, 4, 20, 6, p.Before)
		}
		if err == nil {
			p.After, err = p.listed(f, redo, 2, 6, 3, p.After)
		}
	default:
		err = errors.New("an unknown operation on an index-organized table")
	}
	return next, err
}

// unpackKey takes as many columns as there are: only the dictionary knows how many a key has.
func (p *Piece) unpackKey(f logfile.Format, key []byte, cells []Cell) ([]Cell, error) {
	const longestKey = 32
	for p.KeyColumns = 1; p.KeyColumns <= longestKey; p.KeyColumns++ {
		if cells, ok := unpack(f, key, 1, p.KeyColumns, cells); ok {
			if mayHaveWideLengths(key) {
				return cells, errLongKey
			}
			return cells, nil
		}
	}
	return cells, errEntryForm
}

// mayHaveWideLengths reports whether a key also adds up with two bytes for a length above 127, the first of
// which has its top bit set. An index block stores keys so, and no recording has one that long.
func mayHaveWideLengths(key []byte) bool {
	at, wide := 0, false
	for at < len(key) {
		size := int(key[at])
		if size >= 0x80 && at+1 < len(key) {
			at, size, wide = at+1, size&0x7F<<8|int(key[at+1]), true
		}
		at += 1 + size
	}
	return wide && at == len(key)
}

func (p *Piece) unpackRest(f logfile.Format, rest []byte, cells []Cell) ([]Cell, error) {
	if len(rest) == 0 {
		p.KeyOnly = true
		return cells, nil
	}
	if rest[0] == rowHead|rowFirst {
		return cells, errOverflow
	}
	cells, ok := unpackWhole(f, rest, p.KeyColumns+1, cells)
	if !ok {
		return cells, errEntryForm
	}
	return cells, nil
}

// listed reads one side of an update that names its columns. Field n has their positions after the key, and a
// field for each follows. The count and the null bitmap, in the header field from an offset on, must bear them out.
func (p *Piece) listed(f logfile.Format, v *logfile.Vector, headerField, offset, n int, cells []Cell) ([]Cell, error) {
	header, positions := v.Field(headerField), v.Field(n)
	count := len(positions) / 2
	if count == 0 || len(header) < offset+6+(count+7)/8 || int(header[offset+2]) != count {
		return cells, errEntryForm
	}
	for i, nulls := 0, header[offset+6:]; i < count; i++ {
		data := v.Field(n + 1 + i)
		if null := nulls[i/8]>>(i%8)&1 != 0; null != (len(data) == 0) {
			return cells, errEntryForm
		}
		cells = append(cells, Cell{Column: p.KeyColumns + 1 + int(f.U16(positions, 2*i)), Data: data})
	}
	return cells, nil
}

// undoEntry cancels the newest row. The rollback need not hold the key, so it is matched by the number of its undo.
func undoEntry(e *Event, shelf Shelf, rows Rows) error {
	header := e.vector.Field(1)
	if e.row == nil && len(header) >= 22 && e.format.U16(header, 20)&(undoMiddle|undoTail) != 0 {
		return undoPassive(e, shelf)
	}
	if _, err := settled(shelf); err != nil {
		return err
	}
	shelf.Cut(0)
	row, err := rows.Drop()
	if err == nil && (e.row == nil || len(row.Steps) != 1 || row.Steps[0] != undoNumber(header)) {
		err = fmt.Errorf("a partial rollback in an index-organized table that does not match the newest change, opcode %s", e.Opcode())
	}
	return err
}
