package redolog_test

import (
	"maps"
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// replay checks the rules for vectors, transactions and rows, and puts the
// committed changes together again.
type replay struct {
	*parsedLog
	container int
	// columns is the number of columns of each selected table.
	columns   map[int]int
	open      map[[2]int]*openTransaction
	committed []loggedChange
	shapes    map[string]bool
}

type openTransaction struct {
	xid    model.XID
	pieces []loggedPiece
	// tail is the part of a multi-block undo that waits for its head.
	tail [][]byte
}

type loggedPiece struct {
	loggedChange
	opcode string
	flags  byte
}

// loggedChange has the stored bytes by column, from 0. A column that is not listed is not in the log.
type loggedChange struct {
	Op             model.Op
	XID            model.XID
	Object         int
	RowID          model.RowID
	SCN, CommitSCN uint64
	CommitTime     uint32
	Before, After  map[int]string
}

func (r *replay) transaction(v parsedVector, slot int) ([2]int, *openTransaction) {
	key := [2]int{(r.u16(v.header, 2) - 15) / 2, slot}
	return key, r.open[key]
}

func (r *replay) record(record parsedRecord) {
	r.shapes[record.opcodes()] = true
	for i, v := range record.vectors {
		r.must(len(v.header) == 24 || r.u16(v.header, 24) == r.container, "container id")
		switch f1 := v.fields[0]; v.opcode {
		case "5.2":
			key, tx := r.transaction(v, r.u16(f1, 0))
			r.must(len(f1) >= 32 && (tx == nil) == (r.u32(f1, 4) != 0), "a slot holds one transaction", key)
			if tx == nil {
				r.open[key] = &openTransaction{xid: model.XID{Segment: uint16(key[0]), Slot: uint16(key[1]), Sequence: r.Uint32(f1[4:])}}
			}
		case "5.1":
			r.undo(record, v, record.vectors[i+1:])
		case "5.6", "5.11":
			r.cancel(v, record.vectors[:i])
		case "5.4":
			key, tx := r.transaction(v, r.u16(f1, 0))
			r.must(len(f1) >= 20 && tx != nil && tx.xid.Sequence == r.Uint32(f1[4:]), "an end has a begin", key)
			r.must(f1[16]&2 == 0 || len(v.fields[1]) >= 16, "flag 2 has its field")
			r.must(f1[16]&4 == 0 || len(tx.pieces) == 0, "a rollback undoes every piece")
			r.commit(tx, record)
			delete(r.open, key)
		}
	}
}

func (r *replay) undo(record parsedRecord, v parsedVector, after []parsedVector) {
	fields := v.fields
	f1, f2 := fields[0], fields[1]
	key, tx := r.transaction(v, r.u16(f1, 10))
	r.must(len(f1) >= 20 && len(f2) >= 24 && tx != nil && key[0] == r.u16(f1, 8) && tx.xid.Sequence == r.Uint32(f1[12:]), "undo names its transaction")
	switch flags := r.u16(f2, 20); {
	case flags&2 != 0:
		tx.tail = fields[2:]
		return
	case flags&5 == 5:
		last := len(fields) - 1
		fields = slices.Concat(fields[:last], [][]byte{slices.Concat(fields[last], tx.tail[0])}, tx.tail[1:])
	}
	if f2[16] != 11 || r.columns[r.u32(f2, 0)] == 0 {
		return
	}
	redo := after[0]
	p := loggedPiece{opcode: redo.opcode, loggedChange: loggedChange{XID: tx.xid, Object: r.u32(f2, 0), SCN: record.scn}}
	oldSlot, before, rest := r.operation(fields[2:])
	newSlot, written, _ := r.operation(redo.fields)
	block := r.Uint32(fields[3])
	r.must(oldSlot == newSlot && block == r.Uint32(redo.fields[1]) && block == r.Uint32(redo.header[8:]) && r.u32(f2, 4) != 0, "undo and redo name one row")
	p.RowID = model.RowID{Object: r.Uint32(f2[4:]), Block: block, Slot: uint16(newSlot)}

	s := rest[0]
	r.must(len(s) == 20 && s[1]&0x10 != 0 || len(s) == 28 && s[1]&0x10 == 0, "supplemental header")
	p.Op, p.flags = map[byte]model.Op{1: model.Update, 2: model.Insert, 4: model.Delete, 16: model.Lock}[s[0]], s[1]
	if len(s) == 28 && p.Op != model.Insert {
		p.RowID.Block, p.RowID.Slot = r.Uint32(s[20:]), r.Uint16(s[24:])
	}
	p.Before, p.After = map[int]string{}, map[int]string{}
	for i := range r.u16(s, 2) {
		r.must(r.u16(rest[2], 2*i) == len(rest[3+i]) || r.u16(rest[2], 2*i) == 0xFFFF && len(rest[3+i]) == 0, "supplemental lengths")
		column := r.u16(rest[1], 2*i) - 1
		p.Before[column], p.After[column] = string(rest[3+i]), string(rest[3+i])
	}
	for offset, value := range before {
		p.Before[r.u16(s, 6)-1+offset] = value
	}
	for offset, value := range written {
		p.After[r.u16(s, 8)-1+offset] = value
	}
	tx.pieces = append(tx.pieces, p)
}

// operation reads KTB redo, a row header and its values, which it returns by their distance from the first one listed.
func (r *replay) operation(fields [][]byte) (slot int, values map[int]string, rest [][]byte) {
	entry, h, rest := fields[0], fields[1], fields[2:]
	r.must(len(entry) >= 4+int(entry[1]&8)/2+map[byte]int{1: 16, 2: 8, 4: 24}[entry[0]&15], "KTB redo")
	var count int
	var bitmap []byte
	offset := func(i int) int { return i }
	switch h[10] & 0x1F {
	case 2:
		slot, count, bitmap = r.u16(h, 42), int(h[18]), h[45:]
		r.must(len(h) >= 48 && (count == 0 || r.u16(h, 40) != len(rest[0])), "an insert does not look compressed")
	case 3, 4:
		slot = r.u16(h, 16)
	case 5:
		positions := rest[0]
		slot, count, bitmap, rest = r.u16(h, 20), int(h[23]), h[26:], rest[1:]
		offset = func(i int) int { return r.u16(positions, 2*i) - r.u16(positions, 0) }
	}
	values = map[int]string{}
	for i := range count {
		r.must(bitmap[i/8]>>(i%8)&1 == 1 == (len(rest[i]) == 0), "NULL columns have empty fields")
		values[offset(i)] = string(rest[i])
	}
	return slot, values, rest[count:]
}

func (r *replay) cancel(v parsedVector, before []parsedVector) {
	f1 := v.fields[0]
	_, tx := r.transaction(v, int(f1[18]))
	r.must(len(f1) >= 24 && tx != nil && r.u16(f1, 20)&0x10 != 0 && (f1[19] == 0) == (v.opcode == "5.11"), "a rollback names its undo")
	if f1[16] != 11 || r.columns[r.u32(f1, 0)] == 0 {
		return
	}
	top := tx.pieces[len(tx.pieces)-1]
	tx.pieces = tx.pieces[:len(tx.pieces)-1]
	r.must(top.Object == r.u32(f1, 0) && (top.opcode == "11.16") == (len(before) == 0), "a rollback cancels the newest piece")
	if len(before) > 0 {
		slot, _, _ := r.operation(before[0].fields)
		inverse := map[string]string{"11.2": "11.3", "11.3": "11.2", "11.4": "11.4", "11.5": "11.5"}
		r.must(before[0].opcode == inverse[top.opcode] && slot == int(top.RowID.Slot) && before[0].fields[1][11]&3 == 2, "a rollback is the inverse")
	}
}

func (r *replay) commit(tx *openTransaction, record parsedRecord) {
	var c loggedChange
	ended := true
	for _, p := range tx.pieces {
		r.must(ended == (p.flags&8 != 0), "a change starts where the last one ended")
		if ended {
			c = p.loggedChange
		}
		maps.Copy(c.Before, p.Before)
		maps.Copy(c.After, p.After)
		if ended = p.flags&4 != 0; ended && c.Op != model.Lock {
			c.RowID, c.CommitSCN, c.CommitTime = p.RowID, record.scn, record.time
			r.committed = append(r.committed, r.fill(c))
		}
	}
	r.must(ended, "the last piece says so")
}

// fill lists the NULLs that a change implies.
func (r *replay) fill(c loggedChange) loggedChange {
	for column := range r.columns[c.Object] {
		before, inBefore := c.Before[column]
		after, inAfter := c.After[column]
		if c.Op == model.Delete || c.Op == model.Update && inAfter {
			c.Before[column] = before
		}
		if c.Op == model.Insert || c.Op == model.Update && inBefore {
			c.After[column] = after
		}
	}
	return c
}
