package redolog

import (
	"errors"
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// The operations on an index entry, by their code in layer 10.
const (
	entryInsert    = 2
	entryPurge     = 3
	entryDelete    = 4
	entryRestore   = 5
	entryData      = 18
	entryOverwrite = 30
	entryUpdate    = 35
)

// organized logs changes to an index-organized table.
func (w *Writer) organized(tx *transaction, form Form, batch []model.Event) error {
	w.resume(tx)
	for i := range batch {
		e := &batch[i]
		if e.Op == model.Lock || e.Op == model.Update && slices.ContainsFunc(e.Set, func(c int) bool { return slices.Contains(e.Table.Key, c) }) {
			return errors.New("a row of an index-organized table cannot be locked, nor its key assigned")
		}
		p := w.entryPiece(e)
		if p.encrypted = form == Encrypted; form == MultiBlockUndo || w.Mixed && w.chance(0.1) {
			p.undoParts = 2 + w.dice.IntN(2)
		}
		w.piece(tx, p)
	}
	return nil
}

func (w *Writer) entryPiece(e *model.Event) piece {
	t := e.Table
	var others []int
	for i := range t.Columns {
		if !slices.Contains(t.Key, i) {
			others = append(others, i)
		}
	}
	// side has no values at all where the table has only its key.
	side := func(code byte, row []model.Value) operation {
		op := operation{code: code, id: model.RowID{Object: t.IndexObject(), Block: e.RowID.Block}, key: e.Key()}
		for i := 0; i < len(others) && row != nil; i++ {
			op.values = append(op.values, row[others[i]])
		}
		return op
	}
	p := piece{layer: layerIndex, object: t.IndexObject(), changes: 1, logged: w.Logging < LogNone}
	s := supplement{kind: kindUpdate, flags: changeStarts | changeEnds}
	switch {
	case e.Op == model.Insert:
		p.undo, p.redo, s.kind = side(entryPurge, nil), side(entryInsert, e.After), kindInsert
	case e.Op == model.Delete:
		p.undo, p.redo, s.kind = side(entryRestore, e.Before), side(entryDelete, nil), kindDelete
	case len(stored(side(0, e.Before).values)) == 0 || w.variant():
		code := []byte{entryOverwrite, entryData}[w.dice.IntN(2)]
		p.undo, p.redo, s.undoStart, s.redoStart = side(code, e.Before), side(code, e.After), 1, len(t.Key)+1
	default:
		p.undo, p.redo = side(entryUpdate, e.Before), side(entryUpdate, e.After)
		s.row = slices.Concat(p.undo.key, p.undo.values)
		for i, column := range others {
			if slices.Contains(e.Set, column) {
				p.redo.set = append(p.redo.set, i)
			} else if w.Logging == LogAll {
				s.columns = append(s.columns, len(t.Key)+i)
			}
		}
		p.undo.set = p.redo.set
		p.undo.omitTrailingNulls()
		s.undoStart, s.redoStart = 1, len(t.Key)+1+p.redo.set[0]
	}
	if e.Moves {
		s.kind = kindUpdate
	}
	p.supplement = s
	return p
}

// entryUndo adds the fields of a 5.1 from the fourth on.
func (v *vector) entryUndo(p *piece) {
	op, size, flags := &p.undo, 20, byte(0x15)
	if p.logged {
		flags |= 0x80
	}
	if op.code == entryUpdate {
		size = 28 + (len(op.set)+7)/8
	}
	f := v.field(size).u8(0, op.code).u8(1, 2).u8(2, flags).u32(4, op.id.Block-1).u32(8, op.id.Block)
	if op.code == entryUpdate {
		describeColumns(f, 20, op)
	}
	v.text(string(v.appendColumns(nil, op.key)))
	if v.otherColumns(op); p.logged {
		v.supplement(&p.supplement)
	}
}

// entryRedo adds the fields of a layer 10 vector from the second on.
func (v *vector) entryRedo(op *operation) {
	if op.code == entryUpdate {
		describeColumns(v.field(12+(len(op.set)+7)/8).u8(0, 2), 6, op)
	} else {
		v.field(6).u8(0, 2).u8(1, 0)
	}
	if op.code == entryInsert || op.code == entryRestore {
		v.text(string(v.appendColumns(nil, op.key)))
	}
	v.otherColumns(op)
}

func describeColumns(f field, at int, op *operation) {
	f.u8(at+1, byte(len(stored(op.values)))).u8(at+2, byte(len(op.set)))
	for i, position := range op.set {
		setBit(f.bytes[at+6:], i, op.values[position].IsNull())
	}
}

func (v *vector) otherColumns(op *operation) {
	if op.code == entryUpdate {
		v.list(len(op.set), func(i int) int { return op.set[i] })
		for _, position := range op.set {
			v.text(op.values[position].Stored)
		}
	} else if op.values != nil {
		v.text(string(v.appendPacked(nil, stored(op.values))))
	}
}
