package redo

import (
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// shelf lets the joiner keep the pieces of a transaction's row in the assembler, within the
// memory budget, and take back its rows. It implements opcode.Shelf and opcode.Rows.
type shelf struct {
	open  *assemble.Assembler
	t     *assemble.Transaction
	table *table
	// failed says that a spill file has failed.
	failed bool
	steps  []byte
}

// shelfOf returns the transaction's shelf for a change to the table. It is valid until the next call.
func (f *follower) shelfOf(t *assemble.Transaction, table *table) *shelf {
	f.shelf.open, f.shelf.t, f.shelf.table, f.shelf.failed = f.open, t, table, false
	return &f.shelf
}

func (s *shelf) check(err error) error {
	s.failed = s.failed || err != nil
	return err
}

func (s *shelf) Len() int { return s.t.Held() }

func (s *shelf) At(i int) ([]byte, error) {
	entry, err := s.t.HeldAt(i)
	return entry, s.check(err)
}

func (s *shelf) Put(entry []byte) error { return s.check(s.open.Hold(s.t, entry)) }

func (s *shelf) Cut(n int) { s.open.CutHeld(s.t, n) }

// Drop is where each row that a partial rollback takes back passes.
func (s *shelf) Drop() (opcode.Piece, error) {
	if err := dropLoaded(s.open, s.t); err != nil || s.t.Rows() == 0 {
		return opcode.Piece{}, s.check(err)
	}
	row, steps, err := s.open.UndoNoted(s.t)
	if err != nil || row.Table != s.table.Table {
		return opcode.Piece{}, s.check(err)
	}
	s.steps = append(s.steps[:0], steps...)
	return opcode.Piece{Op: row.Op, RowID: row.RowID, Steps: s.steps}, nil
}
