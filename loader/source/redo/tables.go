package redo

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// table is a selected table, with what it takes to place a row's columns.
type table struct {
	*change.Table
	// stored gives the index in Columns of each stored column, or -1 for a hidden one.
	stored  []int
	defined string
	lobs    lobColumns
	// segment is the data object that the table's latest change was in.
	segment uint32
	// adrift says that it is among found.Truncated, and renewed that its data object id has been seen to change since its last row.
	adrift, renewed, partitioned bool
}

// tables finds the selected table that an event is about.
type tables struct {
	all          []*change.Table
	selection    grammar.Selection
	byObject     map[uint32]*table
	byDataObject map[uint32]*table
	byName       map[[2]string]bool
	// partitioned is by name alone, as the redo gives a new object's owner only as a number.
	partitioned map[string]*table
	// known has the object ids of every table in the dictionary, selected or not, and found.Others.
	known map[uint32]bool
	// byLOB is by the data object of a LOB segment or index. It has nil for those of other tables.
	byLOB   map[uint32]*table
	hasLOBs bool

	// Object ids are unique only within a container. It is given by the
	// dictionary, or else found: the first in which a selected id is seen.
	given uint16
	found found
	// unsure says that the dictionary's data object ids may be out of date: they come from
	// Object lines, or there has been DDL.
	unsure, warned bool
}

func newTables(dict *dictionary.Dictionary, selected []*dictionary.Table, plan *grammar.Plan, database string, earlier found) *tables {
	ts := &tables{
		selection: plan.Selection, given: dict.Container, found: earlier, unsure: dict.Resetlogs == 0,
		byObject: map[uint32]*table{}, byDataObject: map[uint32]*table{}, byName: map[[2]string]bool{},
		partitioned: map[string]*table{}, known: map[uint32]bool{}, byLOB: map[uint32]*table{},
	}
	for _, defined := range dict.Tables {
		ts.noteLOBs(nil, defined, nil)
		for _, id := range defined.Objects {
			ts.known[id] = true
		}
	}
	for _, defined := range selected {
		t := &table{Table: new(defined.Table), stored: defined.Stored, defined: defined.Defined, partitioned: defined.Partitioned}
		if ts.noteLOBs(t, defined, &plan.Mapping); t.Database == "" {
			t.Database = database
		}
		ts.all, ts.byName[[2]string{t.Owner, t.Name}] = append(ts.all, t.Table), true
		for _, id := range defined.Objects {
			ts.byObject[id] = t
		}
		for _, id := range defined.DataObjects {
			ts.byDataObject[id] = t
		}
		if defined.Partitioned || len(defined.Objects) > 1 {
			ts.partitioned[t.Name] = t
		}
	}
	for segment, object := range earlier.Segments {
		if t := ts.byObject[object]; t != nil {
			ts.byDataObject[segment] = t
		}
	}
	for _, object := range earlier.Truncated {
		if t := ts.byObject[object]; t != nil {
			t.adrift = true
		}
	}
	for _, id := range earlier.Others {
		ts.known[id] = true
	}
	ts.found.Doubted = 0 // if the doubt remains, this run meets it again
	return ts
}

// find returns the event's table, or nil if that is not selected.
func (ts *tables) find(e *opcode.Event) (*table, error) {
	t := ts.byObject[e.Object]
	if e.Kind == opcode.Opaque {
		t = ts.byDataObject[e.DataObject]
	}
	switch {
	case t == nil:
		return nil, nil
	case ts.given != 0 && e.Container != 0:
		if e.Container != ts.given {
			return nil, nil
		}
	case ts.found.Container == 0 && e.Container != 0:
		ts.found.Container = e.Container
		slog.Warn(fmt.Sprintf("taking the selected tables to be in container %d, where the id of %s was first seen; "+
			"oracle~container makes sure", e.Container, t.FullName()))
	case ts.found.Container != e.Container:
		return nil, change.Stopf("the object id of %s is in use in container %d, but selected ids were first seen in container %d",
			t.FullName(), e.Container, ts.found.Container).
			WithCure("name the right one with oracle~container~CON_ID (SELECT con_id, name FROM v$containers); " +
				"if it is not the first, the target may hold rows of another table")
	}
	if e.DataObject != t.segment && e.DataObject != 0 {
		ts.noteSegment(t, e.Object, e.DataObject)
	}
	return t, nil
}

// noteSegment ties a data object to its table, for the changes that name nothing else.
func (ts *tables) noteSegment(t *table, object, segment uint32) {
	if t.segment = segment; ts.byDataObject[segment] != nil {
		return
	}
	if ts.found.Segments == nil {
		ts.found.Segments = map[uint32]uint32{}
	}
	ts.byDataObject[segment], ts.found.Segments[segment] = t, object
}

// warnIfUnsure points out, once, an opaque change that may be a selected table's
// after all: a truncate or move gives a table a data object id that differs from its object id.
func (ts *tables) warnIfUnsure(e *opcode.Event) {
	if !ts.unsure || ts.warned || ts.known[e.DataObject] || !ts.inContainer(e) || !e.MayHoldRows() {
		return
	}
	ts.warned = true
	slog.Warn(fmt.Sprintf("passing over %s, to data object %d, which the dictionary does not list; "+
		"if that is a selected table's DATA_OBJECT_ID, its rows are missing from the target", e.Describe(), e.DataObject))
}

// inContainer reports whether the event may be in the selected tables' container.
func (ts *tables) inContainer(e *opcode.Event) bool {
	container := ts.given
	if container == 0 {
		container = ts.found.Container
	}
	return container == 0 || e.Container == 0 || e.Container == container
}

// selectsName reports whether DDL whose object id is not a selected table's is about one all the
// same: by its name, or because it creates a table that the control file selects.
func (ts *tables) selectsName(e *opcode.Event, s opcode.Statement) bool {
	if !ts.inContainer(e) || s.Name == "" {
		return false
	}
	words := strings.Fields(strings.ToUpper(s.Text))
	creates := len(words) > 2 && words[0] == "CREATE" && words[1] == "TABLE"
	return ts.byName[[2]string{s.Owner, s.Name}] && (e.Object == 0 || len(words) > 1 && words[1] == "TABLE") ||
		creates && ts.selection.Selects(s.Owner, s.Name)
}
