package redo

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// The object ids of SYS.TAB$ and SYS.OBJ$, which are the same in every database.
const tablesTable, objectsTable = 4, 18

// Places in a row of OBJ$. The first two are the same in TAB$, and in the tables of
// partitions, whose third is the table or the partition above.
const (
	idColumn, dataColumn, ownerColumn, nameColumn, typeColumn, flagsColumn = 1, 2, 3, 4, 7, 14

	parentColumn = 3
)

// Values of OBJ$.TYPE#.
const typeTable, typePartition, typeSubpartition = 2, 19, 34

// object is a new row of OBJ$. No statement gives the ids in it, and an interval partition has no statement at all.
type object struct {
	id, data, owner, kind uint32
	name                  string
	scn                   uint64
	// parents are what rows of other SYS tables may put it in. placed says that one
	// of these rows is surely the partition's own, as it has its data object too.
	parents []uint32
	placed  bool
}

func (o *object) isPartition() bool { return o.kind == typePartition || o.kind == typeSubpartition }

// objectChanges is what an open transaction has done to OBJ$.
type objectChanges struct {
	born []object
	// renewed has the LOB segments that it has given other data objects.
	renewed []dictionary.LOBSegment
	// displaced are the selected tables whose rows it has deleted, or given another id, owner or name.
	displaced []uint32
}

// watches is false for nearly every change.
func (f *follower) watches(e *opcode.Event) bool {
	return e.Object <= objectsTable || len(f.defining.open)+len(f.tables.Strangers) > 0
}

// watch looks at a change for what it says of the selected tables' ids.
func (f *follower) watch(e *opcode.Event) error {
	if !f.tables.inContainer(e) || e.Unpaired() {
		return nil
	}
	if name, stranger := f.tables.Strangers[e.Object]; stranger {
		return f.fail(e, f.stranger(e.Object, name))
	}
	r := f.defining.open[f.open.Find(e.Container, e.XID)]
	if e.Object != objectsTable && e.Object != tablesTable && (r == nil || len(r.born) == 0) {
		return nil
	}
	switch p := &f.piece; {
	case e.Piece(p) != nil:
		return f.unreadObject(e)
	case p.ClusterKey:
	case e.Object == objectsTable && displaces(p):
		return f.noteDisplaced(e)
	case p.Op == change.Update && (e.Object == objectsTable || e.Object == tablesTable):
		return f.noteRenewal(e)
	case p.Op == change.Insert && e.Object == objectsTable:
		return f.noteBirth(e)
	case p.Op == change.Insert && r != nil:
		r.place(number(idColumn, p.After), number(dataColumn, p.After), number(parentColumn, p.After))
	}
	return nil
}

func (f *follower) stranger(id uint32, name [2]string) error {
	spelled := dictionary.Spell(name[0], name[1])
	return tableFault{change.Stopf("%s, object %d, is selected and has a change %s, but the logs hold no CREATE TABLE that defines it", spelled, id, f.place()).
		WithCure("leave it out with Exclude~%s; or %s", spelled, f.tables.LoadCure(name[0], name[1], f.at.SCN)), name[0], name[1]}
}

// unreadObject stops at new objects that cannot be told from a selected table's partitions.
// A lone row is too short to be in pieces, unless an update has made it migrate.
func (f *follower) unreadObject(e *opcode.Event) error {
	const arrayInsert = 0x0B0B
	if e.Object != objectsTable || e.Opcode() != arrayInsert || len(f.tables.partitioned) == 0 {
		return nil
	}
	return f.fail(e, change.Stopf("several objects are made at once %s, and may be partitions of a selected table", f.place()).
		WithCure(`bring the dictionary's object ids up to date, and run "redoload position FILE --set-scn N --accept" with the commit's SCN`))
}

func cell(column int, lists ...[]opcode.Cell) []byte {
	for _, cells := range lists {
		for _, c := range cells {
			if c.Column == column && len(c.Data) > 0 {
				return c.Data
			}
		}
	}
	return nil
}

// number returns 0 for a column that is not there, or holds no id.
func number(column int, lists ...[]opcode.Cell) uint32 {
	data := cell(column, lists...)
	if len(data) == 0 {
		return 0
	}
	if n, _ := decode.Int64(data); n == int64(uint32(n)) {
		return uint32(n)
	}
	return 0
}

func (f *follower) noteBirth(e *opcode.Event) error {
	const temporary = 2
	ts, row := f.tables, f.piece.After
	name, _ := decode.AppendText(nil, ts.charset, cell(nameColumn, row)) // one that is not text is no selected table's
	o := object{
		id: number(idColumn, row), data: number(dataColumn, row), owner: number(ownerColumn, row), kind: number(typeColumn, row),
		name: string(name), scn: f.at.SCN,
	}
	owner, known := ts.owners[o.owner]
	holder, _ := dictionary.LOBOwner(o.name)
	switch {
	case holder != 0:
	case o.kind != typeTable && !o.isPartition(), number(flagsColumn, row)&temporary != 0:
		return nil
	case known && !ts.Selects(owner, o.name), !ts.maySelect(o.name):
		return nil
	}
	r, err := f.redefinition(e)
	if err == nil {
		r.born = append(r.born, o)
	}
	return err
}

// place notes a row that may say where a new partition belongs. The tables that hold such rows have other ids in each database.
func (c *objectChanges) place(id, data, parent uint32) {
	for i := range slices.Backward(c.born) {
		if o := &c.born[i]; o.id == id && o.isPartition() && parent != 0 {
			o.parents, o.placed = append(o.parents, parent), o.placed || data == o.data && data != 0
			return
		}
	}
}

// noteRenewal takes a new data object id from an update of OBJ$ or TAB$.
func (f *follower) noteRenewal(e *opcode.Event) error {
	p, ts := &f.piece, f.tables
	id, data := number(idColumn, p.After, p.Supplemental), number(dataColumn, p.After)
	changed := data != number(dataColumn, p.Before)
	switch t := ts.byObject[id]; {
	case data == 0:
	case t != nil:
		if ts.noteSegment(t, id, data); changed {
			t.renewed = t.renewed || !t.adrift
		}
		if changed && t.adrift && !f.replaying && !t.partitioned {
			ts.setAdrift(t, false)
		}
	case changed && ts.byLOBObject[id] != nil:
		r, err := f.redefinition(e)
		if err == nil {
			r.renewed = append(r.renewed, dictionary.LOBSegment{Object: id, DataObject: data})
		}
		return err
	}
	return nil
}
