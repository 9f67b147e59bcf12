package redolog

import (
	"cmp"
	"fmt"
	"time"

	"github.com/redoload/redoload/regress/model"
)

// ddl writes the statement's text (24.1), in parts if it is long.
func (w *Writer) ddl(tx *transaction, e *model.Event) error {
	command := map[model.Op]uint16{model.Create: 1, model.Drop: 12, model.Alter: 15, model.Truncate: 85}[e.Op]
	tx.inMemory = false
	w.openWithoutRow(tx, e.Table)
	size := 4000
	if w.Dictionary {
		if w.changeDictionary(tx, e); w.chance(0.3) {
			size = 20
		}
	}
	v, owner, parts := &w.vector, cmp.Or(e.Table.Owner, w.User), (len(e.SQL)+size-1)/size
	if parts > 0xFFFF {
		return fmt.Errorf("the statement has %d parts", parts)
	}
	for part := range max(parts, 1) {
		text := e.SQL[part*size : min((part+1)*size, len(e.SQL))]
		v.field(24).xid(4, tx.xid).u16(12, command).u16(16, 0).u16(18, uint16(part+1)).u16(20, uint16(max(parts, 1)))
		if half := len(text) / 2; part > 0 {
			v.text(text[:half], "", "", "", "", "", text[half:]+"\x00")
		} else {
			v.text(w.User, owner, "", "", "", "", text+"\x00", owner, e.Table.Name, "")
			v.field(8).u32(0, e.Table.Object)
		}
		w.put(marker(24, 1))
		w.endRecord()
	}
	return nil
}

// The object ids of OBJ$, and of TABPART$ in one database.
const objectsTable, partitionsTable = 18, 947

// dictionaryState is what the writer has logged of Oracle's own tables.
type dictionaryState struct {
	rows, truncations, recursions uint32
	// partitions has the object id of each interval partition.
	partitions map[interval]uint32
}

// interval is the rows of a table that share a partition.
type interval struct {
	table, block uint32
	slots        uint16
}

// sysChange logs an insert into a SYS table, or an update of its second column.
func (w *Writer) sysChange(tx *transaction, table uint32, before, after []model.Value) {
	t := &model.Table{Owner: "SYS", Object: table, Columns: make([]model.Column, len(after)), Key: []int{0}}
	w.dictionary.rows++
	e := &model.Event{
		Op: model.Insert, Table: t, Before: before, After: after,
		RowID: model.RowID{Object: table, Block: 1<<22 + w.dictionary.rows/50, Slot: uint16(w.dictionary.rows % 50)},
	}
	if before != nil {
		e.Op, e.Set = model.Update, []int{0, 1}
	}
	p := w.rowPiece(e, wholeRow(e))
	p.object, p.changes = table, 0
	w.piece(tx, p)
}

func number(n uint32) model.Value { return model.Scaled(int64(n), 0) }

// objectRow returns a row of OBJ$. kind is its TYPE#.
func objectRow(t *model.Table, id, data, kind uint32) []model.Value {
	var partition model.Value
	if id != t.Object {
		partition = model.Text(fmt.Sprint("SYS_P", id))
	}
	date := model.Date(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	return []model.Value{
		number(id), number(data), number(t.OwnerID()), model.Text(t.Name), number(1), partition, number(kind),
		date, date, date, number(1), {}, {}, number(0),
	}
}

func (w *Writer) changeDictionary(tx *transaction, e *model.Event) {
	const index, table, lob, firstTruncated = 1, 2, 21, 900_000
	switch t := e.Table; e.Op {
	case model.Create:
		if w.sysChange(tx, objectsTable, nil, objectRow(t, t.Object, t.Object, table)); w.Mixed && !inCluster(t) {
			w.addPartition(tx, t, t.Object+secondPartition)
		}
		for i, column := range t.Columns {
			if id := t.LOBObject(i); column.Type.IsLOB() {
				segment := &model.Table{Owner: t.Owner, Name: fmt.Sprintf("SYS_LOB%010dC%05d$$", t.Object, i+1), Object: id}
				w.sysChange(tx, objectsTable, nil, objectRow(segment, id, id, lob))
				segment.Name, segment.Object = fmt.Sprintf("SYS_IL%010dC%05d$$", t.Object, i+1), id+1
				w.sysChange(tx, objectsTable, nil, objectRow(segment, id+1, id+1, index))
			}
		}
	case model.Truncate:
		w.dictionary.truncations++
		w.sysChange(tx, objectsTable, objectRow(t, t.Object, t.Object, table), objectRow(t, t.Object, firstTruncated+w.dictionary.truncations, table))
	}
}

func (w *Writer) addPartition(tx *transaction, t *model.Table, id uint32) {
	const partition = 19
	w.sysChange(tx, objectsTable, nil, objectRow(t, id, id, partition))
	w.sysChange(tx, partitionsTable, nil, []model.Value{number(id), number(id), number(t.Object), number(10)})
}

// hasIntervals is true of some tables, with Dictionary and Mixed.
func (w *Writer) hasIntervals(t *model.Table) bool {
	return w.Dictionary && w.Mixed && t.Object%4 == 1 && !t.IndexOrganized
}

func intervalOf(e *model.Event) interval {
	return interval{e.Table.Object, e.RowID.Block, e.RowID.Slot / 16}
}

// makePartitions has a recursive transaction add each interval partition that a statement is the first to use. There is no DDL.
func (w *Writer) makePartitions(batch []model.Event) error {
	const firstInterval, undoSegment = 5_000_000, 900
	d := &w.dictionary
	for i := range batch {
		e := &batch[i]
		if !w.hasIntervals(e.Table) || d.partitions[intervalOf(e)] != 0 {
			continue
		}
		if d.partitions == nil {
			d.partitions = map[interval]uint32{}
		}
		d.recursions++
		d.partitions[intervalOf(e)] = firstInterval + d.recursions
		step := &model.Event{Op: model.Commit, XID: model.XID{Segment: undoSegment, Sequence: d.recursions}, SCN: e.SCN, Time: e.Time}
		tx := w.newTransaction(step)
		w.addPartition(tx, e.Table, firstInterval+d.recursions)
		if err := w.end(tx, step); err != nil {
			return err
		}
	}
	return nil
}
