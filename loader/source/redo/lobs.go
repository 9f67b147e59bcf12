package redo

import (
	"errors"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/redo/lob"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// lobColumns is a table's columns that hold locators.
type lobColumns struct {
	columns []lob.Column
	// numbered counts the first columns that have the same number in each of Oracle's ways to count them.
	numbered int
}

func lobColumnsOf(defined *dictionary.Table, mapping *grammar.Mapping) (c lobColumns) {
	for i, unread := range defined.Unread(mapping) {
		if defined.Columns[i].HasLocator() {
			c.columns = append(c.columns, lob.Column{Index: i, Unread: unread})
		}
	}
	for ; len(defined.Virtual) == 0 && c.numbered < min(len(defined.Stored), len(defined.Columns)); c.numbered++ {
		if kind := defined.Columns[c.numbered].Type; defined.Stored[c.numbered] != c.numbered || kind == change.XML || kind == change.Unsupported {
			break
		}
	}
	return c
}

// noteLOBs takes in a table's LOB segments and LOB indexes. t is nil for a table that is not selected.
func (ts *tables) noteLOBs(t *table, defined *dictionary.Table, mapping *grammar.Mapping) {
	if t != nil {
		t.lobs = lobColumnsOf(defined, mapping)
		ts.hasLOBs = ts.hasLOBs || len(t.lobs.columns) > 0
	}
	for _, segment := range defined.LOBs {
		if segment.DataObject != 0 {
			ts.byLOB[segment.DataObject] = t
		}
	}
}

// lobTarget returns the column with a marker's number, or else what all the table's LOBs have in common.
func (t *table) lobTarget(number int) lob.Target {
	target := lob.Target{Table: t.Table, Column: -1, Unread: true}
	for _, column := range t.lobs.columns {
		if column.Index == number-1 && number <= t.lobs.numbered {
			return lob.Target{Table: t.Table, Column: column.Index, Unread: column.Unread}
		}
		target.Unread = target.Unread && column.Unread
	}
	return target
}

// lobHost implements lob.Host.
type lobHost struct {
	*follower
	pins uint32
}

func (h *lobHost) Rows(container uint16, xid change.XID) (rows int, open bool) {
	if t := h.open.Find(container, xid); t != nil && t.XID == xid {
		return t.Rows(), true
	}
	return 0, false
}

func (h *lobHost) Segment(container uint16, dataObject uint32) lob.Target {
	t, known := h.tables.byLOB[dataObject]
	if !h.tables.inContainer(&opcode.Event{Container: container}) || known && t == nil {
		return lob.Target{Unread: true}
	} else if !known {
		return lob.Target{}
	}
	return t.lobTarget(0)
}

func (h *lobHost) Column(container uint16, object uint32, number int) lob.Target {
	t := h.tables.byObject[object]
	if t == nil || !h.tables.inContainer(&opcode.Event{Container: container}) {
		return lob.Target{Unread: true}
	}
	return t.lobTarget(number)
}

// Pin opens a transaction in a container that no database has, as a restart reads from the oldest open one.
func (h *lobHost) Pin() (release func()) {
	const nowhere = 0xFFFF
	var xid change.XID
	for taken := true; taken; taken = h.open.Find(nowhere, xid) != nil {
		h.pins++
		xid.Segment, xid.Slot = uint16(h.pins>>16), uint16(h.pins)
	}
	pin := h.open.Begin(nowhere, xid, h.origin(), false)
	return func() { h.open.Drop(pin) }
}

// readLOBs shows the current record to the tracker, if any selected table has LOBs.
func (f *follower) readLOBs() error {
	if !f.tables.hasLOBs {
		return nil
	}
	return f.lobs.Record(f.log.Format, f.at, uint32(f.group.Time))
}

// resolveLOBs gives a transaction that is due for delivery the content of its LOBs.
func (f *follower) resolveLOBs(t *assemble.Transaction) error {
	resolved, fault := f.lobs.Commit(t.Container(), t.XID)
	if fault != nil {
		return f.lobFault(t.XID, fault)
	}
	if resolved.Files != nil {
		t.Keep(resolved.Files)
	}
	return f.open.Omit(t, resolved.Folded)
}

// checkUnbegunLOBs is for a commit whose begin precedes the logs. Without any row, it may still have written to a selected LOB.
func (f *follower) checkUnbegunLOBs(e *opcode.Event) error {
	resolved, fault := f.lobs.Commit(e.Container, e.XID)
	if fault != nil {
		return f.lobFault(e.XID, fault)
	}
	if resolved.Files != nil {
		return resolved.Files.Close()
	}
	return nil
}

func (f *follower) lobFault(xid change.XID, fault *lob.Fault) error {
	stop := change.Stopf("transaction %s, committed %s: %w", xid, f.place(), fault)
	if errors.Is(fault, lob.ErrCharset) {
		return stop.WithCure("name the database's character sets with oracle~charset, as NLS_DATABASE_PARAMETERS shows them")
	}
	defined := &dictionary.Table{Table: *fault.Table}
	return tableFault{stop.WithCure("replicate the table with input~logminer, which asks the database for what the redo lacks; "+
		`to go on here, %s; then run "redoload position FILE --accept"`, defined.DoWithout(f.mapping, fault.Column, false)), defined.Owner, defined.Name}
}
