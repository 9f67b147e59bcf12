package redolog

import (
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// secondPartition is added to a table's object id for the rows in odd blocks, with Mixed.
const secondPartition = 1000

func (w *Writer) object(e *model.Event) uint32 {
	if w.hasIntervals(e.Table) {
		return w.dictionary.partitions[intervalOf(e)]
	}
	if w.Mixed && !inCluster(e.Table) {
		return e.Table.Object + secondPartition*(e.RowID.Block&1)
	}
	return e.Table.Object
}

// With Mixed, some tables lie in a cluster whose key is their first column, and some have row dependencies.
func inCluster(t *model.Table) bool       { return t.Object%4 == 3 }
func hasDependencies(t *model.Table) bool { return t.Object%2 == 0 }

// mixed logs the rows of one statement, each in any form that suits it.
func (w *Writer) mixed(tx *transaction, batch []model.Event) {
	e := &batch[0]
	small := !slices.ContainsFunc(batch, func(e model.Event) bool { return !fitsOnePiece(&e, blockRoom) })
	if (e.Op == model.Insert || e.Op == model.Delete) && small && !e.Moves && packedSize(batch) < maxPiece &&
		(len(batch) > 1 && w.chance(0.8) || w.chance(0.05)) {
		w.awkwardly(tx, e, []piece{w.array(batch)})
		return
	}
	for i := range batch {
		w.resume(tx)
		w.awkwardly(tx, &batch[i], w.withMore(&batch[i], w.anyForm(tx, &batch[i])))
	}
}

func (w *Writer) anyForm(tx *transaction, e *model.Event) []piece {
	old := e.Before
	if old == nil {
		old = e.After
	}
	hasLong := slices.ContainsFunc(e.Table.Columns, func(c model.Column) bool { return isUnlogged(c.Type) })
	switch {
	case !fitsOnePiece(e, blockRoom) || w.chance(0.4):
		return w.chained(e)
	case w.Logging == LogAll && !hasLong && len(stored(old)) > 0 && w.chance(0.15):
		return w.compressed(e)
	case inCluster(e.Table) && !slices.Contains(e.Set, 0):
		return []piece{w.clustered(tx, e)}
	}
	return []piece{w.rowPiece(e, wholeRow(e))}
}

// clustered returns the change to a row that does not store its first column. The
// key has a row of its own, which has the table's object id and may have the same slot.
func (w *Writer) clustered(tx *transaction, e *model.Event) piece {
	p := w.rowPiece(e, span{from: 1, to: len(e.Table.Columns), flags: rowWhole | rowClustered, id: e.RowID})
	if e.Op == model.Insert {
		p.supplement.row = e.After
	} else {
		p.supplement.row = e.Before
	}
	p.supplement.columns = slices.Insert(p.supplement.columns, 0, 0)
	if e.Op != model.Update && !e.Moves && w.chance(0.5) {
		key := []slice{{values: p.supplement.row[:1], flags: rowWhole | rowClusterKey, id: e.RowID}}
		pieces := inserting(key)
		if w.chance(0.3) {
			pieces = deleting(key)
		}
		pieces[0].supplement.flags = changeStarts | changeEnds
		w.piece(tx, w.ofChange(e, kindClusterKey, model.RowID{}, pieces)[0])
	}
	return p
}

// withMore may open an update with a lock, or end a change with supplemental data on its own.
func (w *Writer) withMore(e *model.Event, pieces []piece) []piece {
	last := &pieces[len(pieces)-1]
	kind, compressed := last.supplement.kind, last.undo.compressed || last.redo.compressed
	if e.Op != model.Lock && !compressed && w.chance(0.15) {
		s := &last.supplement
		more := supplementOnly(e.RowID, supplement{flags: s.flags & (rowContinued | rowContinues), row: s.row, columns: s.columns})
		s.flags, s.columns = 0, nil
		pieces = append(pieces, w.ofChange(e, kind, e.RowID, []piece{more})...)
	}
	if e.Op == model.Update && w.chance(0.1) {
		lock := operation{code: opLock, id: e.RowID}
		pieces = slices.Concat(w.ofChange(e, kind, e.RowID, []piece{{undo: lock, redo: lock}}), pieces)
	}
	return pieces
}

// awkwardly logs the pieces of a change. A first attempt may fail at any piece and be rolled
// back to any other, and the last pieces may wait while other transactions go on.
func (w *Writer) awkwardly(tx *transaction, e *model.Event, pieces []piece) {
	frame(pieces)
	marked := e.Moves && tx.xid.Slot%2 == 0
	for i := range pieces {
		p := &pieces[i]
		for _, op := range []*operation{&p.undo, &p.redo} {
			if op.dependencies = hasDependencies(e.Table); inCluster(e.Table) {
				op.table = 2
			}
			op.packed = op.code == opUpdate && consecutive(op.set) && w.chance(0.2)
		}
		if marked {
			p.supplement.flags |= changeMoves
		}
		if w.chance(0.1) {
			p.undoParts = 2 + w.dice.IntN(3)
		}
	}
	done := 0
	if !marked && w.chance(0.1) {
		tried := 1 + w.dice.IntN(len(pieces))
		for _, p := range pieces[:tried] {
			w.piece(tx, p)
		}
		if w.chance(0.3) {
			done = w.dice.IntN(tried)
		}
		// Only a rollback that names a row shows for certain that a finished one is open again.
		for done > 0 && tried == len(pieces) && !slices.ContainsFunc(pieces[done:], changesRow) {
			done--
		}
		for range tried - done {
			w.undoPiece(tx, done == 0)
		}
	}
	now := len(pieces)
	if w.chance(0.3) {
		now = max(done, 1+w.dice.IntN(len(pieces)))
	}
	for _, p := range pieces[done:now] {
		w.piece(tx, p)
	}
	tx.waiting = pieces[now:]
}

func changesRow(p piece) bool { return p.redo.code != opSupplement && p.redo.code != opLock }

func consecutive(positions []int) bool {
	for i, position := range positions {
		if position != positions[0]+i {
			return false
		}
	}
	return true
}

// resume logs the pieces that have waited.
func (w *Writer) resume(tx *transaction) {
	for _, p := range tx.waiting {
		w.piece(tx, p)
	}
	tx.waiting = nil
}
