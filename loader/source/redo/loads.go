package redo

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// loads is what a transaction has loaded by the direct path. Such rows have no undo, so
// no rollback names them: they go when one reaches a row before them.
type loads struct {
	runs []loadedRun
	// written has a bit for each block that holds some of the rows.
	written map[blockGroup]*[blocksInGroup / 64]uint64
}

// loadedRun is consecutive rows of the transaction, from one place up to another.
type loadedRun struct {
	from, to int
	table    *table
	// doubt is set once a rollback has left no later row, and so may have taken these too.
	doubt error
}

const blocksInGroup = 1024

type blockGroup struct{ dataObject, group uint32 }

// loadsOf returns nil for nearly every transaction. t may be nil.
func loadsOf(t *assemble.Transaction) *loads {
	if t == nil {
		return nil
	}
	l, _ := t.Notes.(*loads)
	return l
}

// mark says whether a row's block is written, and returns whether it was.
func (l *loads) mark(id change.RowID, written bool) (was bool) {
	key := blockGroup{id.Object, id.Block / blocksInGroup}
	if l.written[key] == nil {
		l.written[key] = new([blocksInGroup / 64]uint64)
	}
	word, bit := &l.written[key][id.Block%blocksInGroup/64], uint64(1)<<(id.Block%64)
	if was = *word&bit != 0; was != written {
		*word ^= bit
	}
	return was
}

// newest returns the run that the transaction's rows end in, or nil.
func (l *loads) newest(t *assemble.Transaction) *loadedRun {
	if l == nil || len(l.runs) == 0 || l.runs[len(l.runs)-1].to != t.Rows() {
		return nil
	}
	return &l.runs[len(l.runs)-1]
}

// load takes the rows of a block image.
func (f *follower) load(e *opcode.Event, index uint32) error {
	table, err := f.tables.find(e)
	if table == nil || err != nil {
		return f.unassigned(e)
	}
	// Rows under an XID that is no transaction's would wait for their commit for good.
	if t := f.open.Find(e.Container, e.XID); (t == nil || t.XID != e.XID) && f.pastStart() {
		return f.unsupported(table, fmt.Errorf("a direct-path load by transaction %s, whose begin is not in the logs, opcode %s", e.XID, e.Opcode()))
	}
	t, err := f.transaction(e, true)
	if err != nil || t.Fault != nil {
		return err
	}
	rows, err := f.joiner.Load(e, opcode.Place{SCN: f.at.SCN, Address: f.address(index)}, f.shelfOf(t, table))
	if err != nil {
		return f.notJoined(t, table, err)
	}
	if len(rows) == 0 {
		return nil
	}
	l := loadsOf(t)
	if l == nil {
		l = &loads{written: map[blockGroup]*[blocksInGroup / 64]uint64{}}
		t.Notes = l
	}
	if l.mark(rows[0].RowID, true) {
		return postpone(t, f.unsupported(table, errors.New("a direct-path load that writes a block twice, opcode 19.1")))
	}
	if l.newest(t) == nil {
		l.runs = append(l.runs, loadedRun{from: t.Rows(), table: table})
	}
	err = f.finishedAll(t, table, rows)
	l.runs[len(l.runs)-1].to = t.Rows()
	return err
}

// dropLoaded removes the loaded rows that are newer than any other, as a rollback is about to reach that one.
func dropLoaded(open *assemble.Assembler, t *assemble.Transaction) error {
	l := loadsOf(t)
	run := l.newest(t)
	if run == nil {
		return nil
	}
	for t.Rows() > run.from {
		row, err := open.Undo(t)
		if err != nil {
			return err
		}
		l.mark(row.RowID, false)
	}
	l.runs = l.runs[:len(l.runs)-1]
	return nil
}

// doubtLoads follows each partial rollback, of whatever object.
func (f *follower) doubtLoads(e *opcode.Event) {
	t := f.open.Find(e.Container, e.XID)
	if run := loadsOf(t).newest(t); run != nil && run.doubt == nil {
		run.doubt = f.unsupported(run.table, errors.New("a partial rollback that may have taken back a direct-path load"))
	}
}

// checkLoads gives a fault to a transaction of which it is not sure which loaded rows it keeps.
func (f *follower) checkLoads(t *assemble.Transaction) {
	l := loadsOf(t)
	for i := 0; l != nil && i < len(l.runs) && t.Fault == nil; i++ {
		// The blocks that DDL writes hold rows which the table may have had before.
		if t.Fault = l.runs[i].doubt; f.defining.open[t] != nil && len(f.defining.open[t].statements) > 0 {
			t.Fault = f.unsupported(l.runs[i].table, errors.New("a direct-path load by DDL, opcode 19.1"))
		}
	}
}
