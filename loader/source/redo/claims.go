package redo

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

// replayObjects is claimObjects for a transaction that the stored tables already show.
func (f *follower) replayObjects(r *redefinition) {
	f.expireObjects()
	for _, o := range r.born {
		if t := f.tables.byObject[o.id]; t == nil {
			f.defining.unclaimed = append(f.defining.unclaimed, o)
		} else if o.isPartition() {
			f.tables.grown[t.FullName()] = o.scn
		}
	}
}

// expireObjects lets go of what no open transaction can have made. Oracle's recursive work commits inside the statement's own.
func (f *follower) expireObjects() {
	oldest := f.open.Oldest().Origin.SCN
	f.defining.unclaimed = slices.DeleteFunc(f.defining.unclaimed, func(o object) bool { return o.scn < oldest })
}

// claimObjects gives the selected tables the partitions and LOB segments that a transaction has made for them.
func (f *follower) claimObjects(r *redefinition, due bool) error {
	ts := f.tables
	f.expireObjects()
	for _, segment := range r.renewed {
		if table := ts.byLOBObject[segment.Object]; table != nil {
			ts.Amend(table.version, func(d *catalog.Definition) {
				d.LOBs[slices.IndexFunc(d.LOBs, func(s dictionary.LOBSegment) bool { return s.Object == segment.Object })].DataObject = segment.DataObject
			})
		}
	}
	claimed := map[*table][]object{}
	for _, o := range r.born {
		holder, _ := dictionary.LOBOwner(o.name)
		table, sure := ts.byObject[holder], true
		if o.isPartition() {
			table, sure = f.holder(o, r)
		}
		switch {
		case table == nil:
			f.defining.unclaimed = append(f.defining.unclaimed, o)
		case sure && (!o.isPartition() || !table.version.Definition.IndexOrganized || ts.byObject[o.id] != nil):
			claimed[table] = append(claimed[table], o)
		case due:
			return f.unclaimable(table, o)
		default:
			slog.Warn(fmt.Sprintf("before the start point, %s", f.unclaimable(table, o)))
		}
	}
	for table, objects := range claimed {
		ts.adopt(table.version, objects)
		table.renewed = table.renewed || slices.ContainsFunc(objects, func(o object) bool { return o.isPartition() })
	}
	return nil
}

func (f *follower) unclaimable(t *table, o object) error {
	err := change.Stopf("%s has a new partition, object %d, which the dictionary lacks, or another schema's table of that name has", t.FullName(), o.id).
		WithCure(`if it is this table's, add %d to its Object line, and run "redoload position FILE --accept"; `+
			`if not, run "redoload position FILE --set-scn %d"`, o.id, f.at.SCN)
	if t.version.Definition.IndexOrganized {
		err = change.Stopf("%s is index-organized and has a new partition, object %d, whose index the redo does not name", t.FullName(), o.id).
			WithCure("%s", f.tables.LoadCure(t.Owner, t.Name, f.at.SCN))
	}
	return t.fault(err)
}

// holder returns the selected table that a new partition is of, or may be of. OBJ$ gives it
// the table's name, but the owner only as a number, which CREATE TABLE text does not have.
func (f *follower) holder(o object, r *redefinition) (t *table, sure bool) {
	ts := f.tables
	if t = ts.byObject[o.id]; t != nil || ts.known[o.id] {
		return t, true
	}
	for _, candidate := range ts.partitioned[o.name] {
		d := candidate.version.Definition
		if owner, known := ts.owners[o.owner]; known && owner == d.Owner {
			return candidate, true
		} else if known || d.OwnerID != 0 {
			continue
		}
		elsewhere := false
		for _, sibling := range r.born {
			if sibling.owner != o.owner || sibling.name != o.name {
				continue
			}
			if slices.ContainsFunc(sibling.parents, func(id uint32) bool { return ts.byObject[id] == candidate }) {
				return candidate, true
			}
			elsewhere = elsewhere || sibling.placed
		}
		if !elsewhere && f.isPartitioning(candidate, r) {
			return candidate, true
		} else if !elsewhere {
			t = candidate
		}
	}
	return t, false
}

// isPartitioning reports whether the committing transaction, or one that is open, has a statement that gives a table partitions.
func (f *follower) isPartitioning(t *table, committing *redefinition) bool {
	statements := committing.statements
	for _, r := range f.defining.open {
		statements = slices.Concat(statements, r.statements)
	}
	return slices.ContainsFunc(statements, func(s *statement) bool {
		owner, name := s.table()
		return owner == t.Owner && name == t.Name && (s.does(addsPartitions) || s.parsed.Table != nil)
	})
}

// adopt adds the ids of a table's own objects to its definition.
func (ts *tables) adopt(v *catalog.Version, objects []object) {
	var ids catalog.Definition
	for _, o := range objects {
		if holder, index := dictionary.LOBOwner(o.name); holder != 0 {
			ids.LOBs = append(ids.LOBs, dictionary.LOBSegment{Object: o.id, DataObject: o.data, Index: index})
			continue
		}
		if ids.Objects, ids.OwnerID = append(ids.Objects, o.id), o.owner; o.data != 0 {
			ids.DataObjects = append(ids.DataObjects, o.data)
		}
		if o.isPartition() {
			ts.grown[v.Table.FullName()] = o.scn
		}
	}
	ts.Amend(v, func(d *catalog.Definition) { catalog.AddIDs(d, &ids) })
}

// newTable returns the id of the newest table of a name that no statement has claimed, or 0.
func (f *follower) newTable(name string) uint32 {
	for _, o := range slices.Backward(f.defining.unclaimed) {
		if o.kind == typeTable && o.name == name {
			return o.id
		}
	}
	return 0
}

// completeTable gives a table that a statement has just made its ids, or completes "the statement ..." with
// what is missing. earlier is what a dictionary that is ahead of the logs had under its name.
func (f *follower) completeTable(v, earlier *catalog.Version) (cause string) {
	if len(v.Definition.Objects) == 0 {
		return "creates a table whose object id the redo does not show"
	}
	id, unclaimed := v.Definition.Objects[0], f.defining.unclaimed
	own := slices.IndexFunc(unclaimed, func(o object) bool { return o.id == id })
	objects := []object{{id: id, data: id}}
	if own >= 0 {
		objects[0] = unclaimed[own]
	}
	f.defining.unclaimed = slices.DeleteFunc(unclaimed, func(o object) bool {
		holder, _ := dictionary.LOBOwner(o.name)
		if holder == id || own >= 0 && o.isPartition() && o.name == v.Table.Name && o.owner == objects[0].owner && o.id > id {
			objects = append(objects, o)
			return true
		}
		return o.id == id
	})
	f.tables.adopt(v, objects)
	listed := earlier != nil && slices.Contains(earlier.Definition.Objects, id)
	if listed {
		f.tables.Amend(v, func(d *catalog.Definition) { catalog.AddIDs(d, earlier.Definition) })
	}
	switch d := v.Definition; {
	case d.IndexOrganized && !listed:
		return "creates an index-organized table, whose index the redo does not name"
	case d.Partitioned && len(d.Objects) == 1:
		return "creates partitions whose object ids the redo does not show"
	}
	return ""
}

// noteStrangers remembers a transaction's new tables that are selected, until a statement defines them.
func (ts *tables) noteStrangers(r *redefinition) {
	for _, o := range r.born {
		if owner, known := ts.owners[o.owner]; o.kind == typeTable && known && ts.Selects(owner, o.name) {
			ts.addStranger(o.id, owner, o.name)
		}
	}
}
