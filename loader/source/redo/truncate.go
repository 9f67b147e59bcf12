package redo

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// truncates reports whether a statement's command, text and object id all say that it empties the whole
// table, and no other: the children that CASCADE empties may have no record of their own.
func truncates(s opcode.Statement, t *table) bool {
	if t == nil || !s.Truncates || slices.Contains(strings.Fields(strings.ToUpper(strings.TrimRight(s.Text, ";"))), "CASCADE") {
		return false
	}
	parsed := ddl.ParseOne(s.Text)
	return parsed.Kind == ddl.TruncateTable && parsed.Err == nil && parsed.Name == t.Name && (parsed.Owner == "" || parsed.Owner == t.Owner)
}

func (f *follower) truncate(e *opcode.Event, table *table) error {
	t, err := f.transaction(e, false)
	if err != nil {
		return err
	}
	f.truncating[t] = append(f.truncating[t], table)
	return f.open.Add(t, &change.Row{Table: table.Table, Op: change.Truncate, SCN: f.at.SCN, Address: f.address(0)})
}

// endTruncates comes when a transaction is over, whether it is delivered or not.
func (f *follower) endTruncates(t *assemble.Transaction, delivered bool) {
	if len(f.truncating) == 0 {
		return
	}
	for _, table := range f.truncating[t] {
		if f.truncated = delivered; delivered && !table.renewed {
			f.tables.setAdrift(table, true)
		}
		if table.renewed = false; delivered {
			f.tables.forgetSegments(table)
		}
	}
	delete(f.truncating, t)
}

// parts reports whether the checkpoint must end here, so that a truncate has one to itself.
func (f *follower) parts() bool {
	near := f.truncated || len(f.truncating) > 0
	f.truncated = false
	return near && f.open.Full(1)
}

// setAdrift notes whether a truncate has given a table a data object id that is not known yet.
func (ts *tables) setAdrift(t *table, adrift bool) {
	t.adrift = adrift
	ts.found.Truncated = slices.DeleteFunc(ts.found.Truncated, func(id uint32) bool { return ts.byObject[id] == t })
	if adrift {
		ts.found.Truncated = append(ts.found.Truncated, t.Objects[0])
	} else if len(ts.found.Truncated) == 0 {
		ts.found.Truncated, ts.found.Others = nil, nil
	}
}

// forgetSegments keeps only the newest data object of each of a truncated table's objects, lest the position grow without end.
func (ts *tables) forgetSegments(t *table) {
	newest := map[uint32]uint32{}
	for segment, object := range ts.found.Segments {
		newest[object] = max(newest[object], segment)
	}
	for segment, object := range ts.found.Segments {
		if ts.byObject[object] == t && segment < newest[object] {
			delete(ts.found.Segments, segment)
			delete(ts.byDataObject, segment)
		}
	}
}

// noteRenewal takes a table's new data object id from an update of SYS.OBJ$.
func (f *follower) noteRenewal() {
	const idColumn, dataColumn = 1, 2
	number := func(column int, lists ...[]opcode.Cell) uint32 {
		for _, cell := range slices.Concat(lists...) {
			if cell.Column == column && len(cell.Data) > 0 {
				n, _ := decode.Int64(cell.Data)
				return uint32(n)
			}
		}
		return 0
	}
	p := &f.piece
	object, data := number(idColumn, p.After, p.Supplemental), number(dataColumn, p.After)
	t := f.tables.byObject[object]
	if t == nil || data == 0 || data == number(dataColumn, p.Before) {
		return
	}
	f.tables.noteSegment(t, object, data)
	if t.renewed = !t.adrift; t.adrift && !f.replaying && !t.partitioned {
		f.tables.setAdrift(t, false)
	}
}

// checkAdrift stops at a change that may be a truncated table's: it is often a direct load that fills one again.
func (f *follower) checkAdrift(e *opcode.Event) error {
	ts := f.tables
	if !f.pastStart() || ts.known[e.DataObject] || !ts.inContainer(e) || !e.MayHoldRows() {
		return nil
	}
	for _, id := range ts.found.Truncated {
		// A new id is higher than any that was given before.
		if t := ts.byObject[id]; t != nil && e.DataObject > id {
			ts.found.Doubted = e.DataObject
			return change.Stopf("%s has been truncated, and the logs have not shown its new data object id; so %s, to data object %d, may be "+
				"its own, %s", t.FullName(), e.Describe(), e.DataObject, f.place()).
				WithCure("SELECT owner, object_name FROM dba_objects WHERE data_object_id = %d; if that is another table's, go on with "+
					`"redoload position FILE --accept"; if not, `+skipCure, e.DataObject, f.at.SCN)
		}
	}
	return nil
}

// acceptDoubted passes over that one data object from now on. The truncated table's own still stops the run.
func (f *found) acceptDoubted() {
	if f.Doubted != 0 {
		slog.Warn(fmt.Sprintf("taking data object %d to be no selected table's", f.Doubted))
		f.Doubted, f.Others = 0, append(f.Others, f.Doubted)
	}
}
