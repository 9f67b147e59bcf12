package redo

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// table is a version of a selected table.
type table struct {
	// What each row needs comes first, up to the layout's version, so that it takes one fetch from memory.
	// segment is the data object that the table's latest change was in.
	segment uint32
	// packed is 0 until the table's first drafted row.
	packed assemble.TableID
	// adrift says that it is among found.Truncated, and renewed that its data object id has been seen to change since its last row.
	adrift, renewed, partitioned bool
	layout

	defined string
	lobs    lobColumns
	// keyColumns is 0 unless the table is index-organized.
	keyColumns int
}

// tables finds the selected table that an event is about.
type tables struct {
	*schema
	plan *grammar.Plan
	// passed is the ledger's Through at the start of the run.
	passed uint64

	// These hold for the records before the SCN until.
	until        uint64
	byVersion    map[*catalog.Version]*table
	byObject     map[uint32]*table
	byDataObject map[uint32]*table
	byLOBObject  map[uint32]*table
	layouts      layouts
	// partitioned is by name alone, as the redo gives a new object's owner only as a number. owners has those that are known.
	partitioned map[string][]*table
	owners      map[uint32]string

	// known has the object ids of every table in the Dictionary files, selected or not, and found.Others.
	known map[uint32]bool
	// byLOB is by the data object of a LOB segment or index. It has nil for those of other tables.
	byLOB map[uint32]*table

	hasLOBs, hasIndexOrganized bool
	// places has the file and line at which each table is defined there, by OWNER.TABLE.
	places map[string]string
	// grown has the SCN of each table's newest partition that this run has seen made, and reloading
	// the tables that are about to be loaded again. Both are by OWNER.TABLE.
	grown     map[string]uint64
	reloading map[string]bool

	// Object ids are unique only within a container. It is given by the
	// dictionary, or else found: the first in which a selected id is seen.
	found found
	// unsure says that the dictionary's data object ids may be out of date: they come from
	// Object lines, or there has been DDL.
	unsure, warned bool
	// unseen is nil once no Object line is in doubt.
	unseen *unseen
}

func newTables(s *schema, plan *grammar.Plan, earlier found) *tables {
	ts := &tables{
		schema: s, plan: plan, passed: s.Through, found: earlier, unsure: s.Database == nil && s.files.Resetlogs == 0,
		owners: map[uint32]string{}, known: map[uint32]bool{}, places: map[string]string{}, grown: map[string]uint64{},
		unseen: watchObjects(s, plan.Input.Objects),
	}
	for _, defined := range s.files.Tables {
		ts.noteOwner(defined)
		ts.places[defined.FullName()] = defined.Defined
		for _, id := range defined.Objects {
			ts.known[id] = true
		}
	}
	for _, id := range earlier.Others {
		ts.known[id] = true
	}
	ts.found.Doubted = 0 // if the doubt remains, this run meets it again
	return ts
}

func (ts *tables) noteOwner(defined *catalog.Definition) {
	if defined.OwnerID != 0 {
		ts.owners[defined.OwnerID] = defined.Owner
	}
}

// index makes the tables those of an SCN. Redo that is read again may need other versions than the newest.
func (ts *tables) index(scn uint64) {
	earlier := ts.byVersion
	ts.byVersion, ts.partitioned = map[*catalog.Version]*table{}, map[string][]*table{}
	ts.byObject, ts.byDataObject, ts.byLOBObject = map[uint32]*table{}, map[uint32]*table{}, map[uint32]*table{}
	ts.byLOB = map[uint32]*table{}
	for _, defined := range ts.files.Tables {
		ts.noteLOBs(nil, defined, nil)
	}
	var versions []*catalog.Version
	versions, ts.until = ts.At(scn)
	for _, v := range versions {
		if from := ts.Joins[v.Table.FullName()].From; scn < from {
			ts.until = min(ts.until, from)
		} else {
			ts.add(cmp.Or(earlier[v], &table{layout: layout{Table: v.Table, version: v, width: len(v.Table.Columns)}}))
		}
	}
	for segment, object := range ts.found.Segments {
		if t := ts.byObject[object]; t != nil {
			ts.byDataObject[segment] = t
		}
	}
	for _, object := range ts.found.Truncated {
		if t := ts.byObject[object]; t != nil {
			t.adrift = true
		}
	}
	ts.publish()
}

func (ts *tables) add(t *table) {
	defined := t.version.Definition
	t.stored, t.defined, t.partitioned = storedOrder(defined), cmp.Or(ts.places[t.FullName()], defined.Defined), defined.Partitioned
	if defined.IndexOrganized {
		t.keyColumns, ts.hasIndexOrganized = len(defined.Key), true
	}
	ts.byVersion[t.version], t.required = t, nil
	for i, column := range t.Columns {
		if column.NotNull && !slices.Contains(t.Key, i) {
			t.required = append(t.required, i)
		}
	}
	ts.noteLOBs(t, defined, &ts.plan.Mapping)
	ts.noteOwner(defined)
	for _, id := range defined.Objects {
		ts.byObject[id] = t
	}
	for _, id := range defined.DataObjects {
		ts.byDataObject[id] = t
	}
	for _, segment := range defined.LOBs {
		ts.byLOBObject[segment.Object] = t
	}
	if defined.Partitioned || len(defined.Objects) > 1 {
		ts.partitioned[t.Name] = append(ts.partitioned[t.Name], t)
	}
}

// forgetGone lets go of what was found of the tables that DDL has ended.
func (ts *tables) forgetGone() {
	gone := func(object uint32) bool { return ts.Object(object, 0) == nil }
	maps.DeleteFunc(ts.found.Segments, func(_, object uint32) bool { return gone(object) })
	ts.found.Truncated = slices.DeleteFunc(ts.found.Truncated, gone)
}

// maySelect reports whether a table of this name is selected in some schema.
func (ts *tables) maySelect(name string) bool {
	return slices.ContainsFunc(ts.plan.Selection.Tables, func(p grammar.Pattern) bool { return p.Matches(p.Owner, name) })
}

// find returns the event's table, or nil if that is not selected.
func (ts *tables) find(e *opcode.Event) (*table, error) {
	t := ts.byObject[e.Object]
	if e.Kind == opcode.Opaque || e.Kind == opcode.Load {
		t = ts.byDataObject[e.DataObject]
	}
	switch {
	case t == nil, ts.container != 0 && !ts.inContainer(e):
		return nil, nil
	case ts.container == 0 && ts.found.Container != e.Container:
		if err := ts.claimContainer(e.Container, t.Table); err != nil {
			return nil, err
		}
	}
	if e.DataObject != t.segment && e.DataObject != 0 {
		ts.noteSegment(t, e.Object, e.DataObject)
	}
	return t, nil
}

// claimContainer takes a selected table's container for that of all, unless the dictionary names one.
func (ts *tables) claimContainer(container uint16, t *change.Table) error {
	switch {
	case ts.container != 0 || ts.found.Container == container:
	case ts.found.Container == 0:
		ts.found.Container = container
		slog.Warn(fmt.Sprintf("taking the selected tables to be in container %d, where the id of %s was first seen; "+
			"oracle~container makes sure", container, t.FullName()))
	default:
		return change.Stopf("the object id of %s is in use in container %d, but selected ids were first seen in container %d",
			t.FullName(), container, ts.found.Container).
			WithCure("name the right one with oracle~container~CON_ID (SELECT con_id, name FROM v$containers); " +
				"if it is not the first, the target may hold rows of another table")
	}
	return nil
}

// noteSegment ties a data object to its table, for the changes that name nothing else.
func (ts *tables) noteSegment(t *table, object, segment uint32) {
	if t.segment == 0 {
		ts.vet(t.version.Definition.Objects)
	}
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
	if !ts.unsure || ts.warned || ts.known[e.DataObject] || !ts.inContainer(e) || !ts.mayHoldRows(e) {
		return
	}
	ts.warned = true
	slog.Warn(fmt.Sprintf("passing over %s, to data object %d, which the dictionary does not list; "+
		"if that is a selected table's DATA_OBJECT_ID, its rows are missing from the target", e.Describe(), e.DataObject))
}

// inContainer reports whether the event may be in the selected tables' container.
func (ts *tables) inContainer(e *opcode.Event) bool { return ts.isContainer(e.Container) }

func (ts *tables) isContainer(id uint16) bool {
	container := cmp.Or(ts.container, ts.found.Container)
	return container == 0 || id == 0 || id == container
}
