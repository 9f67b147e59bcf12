package xstream

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

// lobMemory is how much of a value is kept in memory. A longer one goes to its transaction's file.
const lobMemory = 32 << 10

// lobs is what a transaction keeps for values that do not come with their record.
type lobs struct {
	file assemble.File
	// held is the last row of a table with such values, to which chunks and piecewise changes may still belong.
	held *heldRow
	// wantsChunks says that those to come are the held row's, and value is the one that they are going on with.
	wantsChunks bool
	value       *lob
	scratch     []byte
	fetches
}

type heldRow struct {
	*layout
	row    change.Row
	values map[int]*lob
	// piece is the value that the chunks of a piecewise write go to.
	piece *lob
}

// lob is a value that is being put together.
type lob struct {
	column int
	text   textDecoder
	// empty says that no bytes are an empty LOB, and not NULL.
	empty bool
	// partial says that the records do not show all of it, so that the database must be asked.
	partial bool
	// length counts its characters or bytes, and next is the offset behind the last piecewise write.
	length, next int64
	// sizeless says that the record of that write has no size, so that next is where it begins.
	sizeless bool

	// The bytes are in data, or else in the file.
	data         []byte
	offset, size int64
}

func (w *lobs) hold(l *layout, row *change.Row, chunks bool) {
	w.held, w.wantsChunks = &heldRow{layout: l, row: row.Clone(), values: map[int]*lob{}}, chunks
}

// chunk takes a part of a value. Those of one column come together, but the columns in any order.
func (r *reader) chunk(e *oci.Event) error {
	t := r.transaction
	if t == nil || !t.wantsChunks {
		return nil
	}
	h := t.held
	fault, err := t.addChunk(&e.Chunk)
	if fault == nil && !e.More && t.value != nil {
		fault = errors.New("its last chunk has not come")
	}
	if t.wantsChunks = e.More; fault != nil {
		r.fail(h.name, h.row.SCN, fmt.Errorf("column %s: %w", e.Chunk.Name, fault))
		t.held, t.value, t.wantsChunks = nil, nil, false
	}
	return err
}

func (w *lobs) addChunk(chunk *oci.Column) (fault, err error) {
	h := w.held
	i, fault := h.locate(chunk.Name)
	switch {
	case fault != nil || i < 0 || h.Unread[i]:
		return fault, nil
	case w.value != nil && w.value.column != i:
		return fmt.Errorf("it begins before the last chunk of %s", h.Table.Columns[w.value.column].Name), nil
	case !h.row.Op.HasAfter():
		return nil, nil
	case h.piece != nil && h.piece.column == i:
		w.value = h.piece
	case w.value == nil:
		w.value = &lob{column: i}
		h.values[i] = w.value
	}
	v, column, data, last := w.value, &h.Table.Columns[i], chunk.Data, chunk.Flags&oci.LastChunk != 0
	v.empty, v.partial = v.empty || chunk.Flags&oci.EmptyLOB != 0, v.partial || chunk.Flags&oci.XMLDiff != 0
	if last {
		w.value, h.piece = nil, nil
	}
	switch {
	case v.partial:
		return nil, nil
	case column.Type.IsText():
		if data, fault = v.text.append(w.scratch[:0], chunk); fault == nil && last {
			data, fault = v.text.end(data)
		}
		if w.scratch = data; fault != nil {
			return fault, nil
		}
		for _, b := range data {
			if b&0xC0 != 0x80 {
				v.length++
			}
		}
	case column.Type.IsBinary():
		v.length += int64(len(data))
	default:
		return fmt.Errorf("it comes in chunks, which a %s cannot", column.Declared), nil
	}
	return nil, w.write(v, data)
}

func (w *lobs) write(v *lob, data []byte) error {
	switch {
	case v.size == 0 && len(v.data)+len(data) <= lobMemory:
		v.data = append(v.data, data...)
		return nil
	case v.size == 0:
		data, v.data, v.offset = append(v.data, data...), nil, w.file.Size()
	case v.offset+v.size != w.file.Size():
		v.partial = true // another value has come between two piecewise writes
		return nil
	}
	v.size += int64(len(data))
	_, err := w.file.Write(data)
	return err
}

// endRow adds the held row, if there is one, to the transaction.
func (r *reader) endRow() error {
	t := r.transaction
	h := t.held
	if t.held = nil; h == nil {
		return nil
	}
	var wants []*wanted
	for i := range h.row.After {
		switch v := h.values[i]; {
		case v == nil:
		case v.partial:
			h.row.After[i] = change.EmptyLOB()
			wants = append(wants, newWanted(h.layout, &h.row, i))
		case v.size > 0:
			h.row.After[i] = change.Spilled(t.file.Section(v.offset, v.size))
		case v.empty:
			h.row.After[i] = lobValue(&h.Table.Columns[i], v.data)
		default:
			h.row.After[i] = change.Bytes(v.data)
		}
	}
	err := r.add(h.layout, &h.row)
	for _, w := range wants {
		t.want(w)
	}
	return err
}

// lobValue is for a value that is not NULL. Only a CLOB or a BLOB can be empty.
func lobValue(column *change.Column, data []byte) change.Value {
	if len(data) == 0 && (column.Type == change.CLOB || column.Type == change.BLOB) {
		return change.EmptyLOB()
	}
	return change.Bytes(data)
}
