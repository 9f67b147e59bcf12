package redolog

import (
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// chainedUpdate goes along a row's pieces. It changes each where it is, or writes its stretch anew.
func (w *Writer) chainedUpdate(e *model.Event) (pieces []piece) {
	var previous slice
	for _, old := range w.chain(e.RowID, e.Before) {
		updated, fits := updatedInPlace(e, old.slices)
		if old.from < old.to && (!fits || w.Mixed && w.chance(0.25)) {
			fresh := w.layOut(old.from, e.After[old.from:old.to])
			pieces = append(pieces, w.rewrite(e, previous, old.slices, fresh)...)
			previous = fresh[len(fresh)-1]
			continue
		}
		for i, s := range old.slices {
			p := w.inPlace(e, s, updated[i])
			switch {
			case p.redo.code == opUpdate:
				pieces = append(pieces, p)
			case len(s.values) > 0 && w.Mixed && w.chance(0.2):
				// The log then has this piece's part of a split column, and not the others'.
				same := []slice{s}
				same[0].id.Block += 1 << 22
				pieces = append(pieces, w.rewrite(e, previous, []slice{s}, same)...)
			case len(p.supplement.columns) > 0:
				pieces = append(pieces, p)
			}
			previous = s
		}
	}
	return pieces
}

// updatedInPlace returns the slices with the new values, each in as many parts as the old one, if that can be.
func updatedInPlace(e *model.Event, old []slice) (updated []slice, fits bool) {
	for _, s := range old {
		s.values = slices.Clone(s.values)
		updated = append(updated, s)
	}
	for _, column := range e.Set {
		var parts []*model.Value
		for _, s := range updated {
			if i := column - s.first; i >= 0 && i < len(s.values) {
				parts = append(parts, &s.values[i])
			}
		}
		value := e.After[column].Stored
		if len(parts) > 1 && len(value) < len(parts) {
			return nil, false
		}
		for i, part := range parts {
			*part = model.Value{Stored: value[i*len(value)/len(parts) : (i+1)*len(value)/len(parts)]}
		}
	}
	return updated, !slices.ContainsFunc(updated, func(s slice) bool { return pieceSize(s.values) > blockRoom+3*maxColumns })
}

// inPlace is the 11.5 of one piece, or its 11.16 if the update assigns none of its columns.
func (w *Writer) inPlace(e *model.Event, old, updated slice) piece {
	logged := supplement{row: slices.Clone(e.Before)}
	copy(logged.row[old.first:], old.values)
	end := old.first + len(old.values)
	logged.columns = w.loggedColumns(e.Table, span{from: old.first, to: end}, e.Set)
	if slices.Contains(logged.columns, old.first) {
		logged.flags |= old.flags & rowContinued
	}
	if slices.Contains(logged.columns, end-1) {
		logged.flags |= old.flags & rowContinues
	}
	var set []int
	for _, column := range e.Set {
		if column >= old.first && column < end {
			set = append(set, column-old.first)
		}
	}
	if len(set) == 0 {
		return supplementOnly(old.id, logged)
	}
	logged.undoStart, logged.redoStart = old.first+set[0]+1, old.first+set[0]+1
	op := operation{code: opUpdate, flags: old.flags, id: old.id, set: set}
	p := piece{undo: op, redo: op, supplement: logged}
	p.undo.values, p.redo.values = old.values, updated.values
	return p
}

// rewrite replaces some pieces of a row with fresh ones, in one of the ways in which Oracle
// migrates a row, moves or splits a piece, or brings a row back to its head.
func (w *Writer) rewrite(e *model.Event, previous slice, old, fresh []slice) []piece {
	first, last := old[0], old[len(old)-1]
	link(fresh, e.RowID.Object, last.next)
	fresh[0].flags = fresh[0].flags&^rowHead | first.flags&rowFirst
	fresh[len(fresh)-1].flags |= last.flags & rowLast
	asHead := fresh[0]
	asHead.flags |= first.flags&rowHead | previous.flags&rowHead
	moves := w.Mixed && w.chance(0.5)

	var added []slice
	var rest []piece
	switch {
	case first.flags&rowHead != 0 && moves:
		added, rest = fresh, append([]piece{overwriting(first, slice{flags: rowHead, next: fresh[0].id})}, deleting(old[1:])...)
	case moves:
		added, rest = fresh, append(deleting(old), forwarding(previous, fresh[0].id))
	case previous.flags == rowHead && len(previous.values) == 0:
		added, rest = fresh[1:], append([]piece{overwriting(previous, asHead)}, deleting(old)...)
	default:
		asHead.flags = fresh[0].flags | first.flags&rowHead
		added, rest = fresh[1:], append([]piece{overwriting(first, asHead)}, deleting(old[1:])...)
	}
	pieces := inserting(added)
	slices.Reverse(pieces)
	pieces = append(pieces, rest...)

	// Trailing NULLs that neither side stores are logged on the last piece.
	listed := func(s slice) int { return s.first + len(s.operation(0).values) }
	beyond := span{from: max(listed(last), listed(fresh[len(fresh)-1])), to: last.first + len(last.values)}
	logged, s := w.loggedColumns(e.Table, beyond, nil), &pieces[len(pieces)-1].supplement
	for column := beyond.from; column < beyond.to; column++ {
		if slices.Contains(logged, column) || slices.Contains(e.Set, column) {
			s.row, s.columns = e.Before, append(s.columns, column)
		}
	}
	return pieces
}

// compressed returns a change under advanced row compression. An update moves the row elsewhere, in clear.
func (w *Writer) compressed(e *model.Event) []piece {
	p := w.rowPiece(e, wholeRow(e))
	inClear := w.loggedColumns(e.Table, wholeRow(e), nil)
	switch e.Op {
	case model.Insert:
		p.redo.compressed, p.supplement.redoStart = true, 0
		p.supplement.row, p.supplement.columns = e.After, inClear
	case model.Delete:
		p.undo.compressed = true
		p.supplement.row, p.supplement.columns = e.Before, inClear
	case model.Update:
		moved := slice{values: e.After, flags: rowFirst | rowLast, id: e.RowID}
		moved.id.Block += 1 << 22
		head := overwriting(slice{values: e.Before, flags: rowWhole, id: e.RowID}, slice{flags: rowHead, next: moved.id})
		head.undo.compressed, head.supplement.row, head.supplement.columns = true, e.Before, inClear
		return w.ofChange(e, kindUpdate, e.RowID, append(inserting([]slice{moved}), head))
	}
	return []piece{p}
}
