package redo

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// resegment comes when a truncate or a move has been delivered, which gives a table another data object id. t may be nil.
func (ts *tables) resegment(t *table) {
	if t == nil {
		return
	}
	if !t.renewed {
		ts.setAdrift(t, true)
	}
	t.renewed = false
	ts.forgetSegments(t)
}

// setAdrift notes whether a truncate has given a table a data object id that is not known yet.
func (ts *tables) setAdrift(t *table, adrift bool) {
	t.adrift = adrift
	ts.found.Truncated = slices.DeleteFunc(ts.found.Truncated, func(id uint32) bool { return ts.byObject[id] == t })
	if adrift {
		ts.found.Truncated = append(ts.found.Truncated, t.version.Definition.Objects[0])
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

// checkAdrift stops at a change that may be a truncated table's: it is often a direct load that fills one again.
func (f *follower) checkAdrift(e *opcode.Event) error {
	ts := f.tables
	if !f.pastStart() || ts.known[e.DataObject] || !ts.inContainer(e) || !ts.mayHoldRows(e) {
		return nil
	}
	for _, id := range ts.found.Truncated {
		// A new id is higher than any that was given before.
		if t := ts.byObject[id]; t != nil && e.DataObject > id {
			ts.found.Doubted = e.DataObject
			return t.fault(change.Stopf("%s has been truncated or moved, and the logs have not shown its new data object id; so %s, to data object %d, may be "+
				"its own, %s", t.FullName(), e.Describe(), e.DataObject, f.place()).
				WithCure("SELECT owner, object_name FROM dba_objects WHERE data_object_id = %d; if that is another table's, go on with "+
					`"redoload position FILE --accept"; if not, `+skipCure, e.DataObject, f.at.SCN))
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
