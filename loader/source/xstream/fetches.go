package xstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/flashback"
)

// fetches are a transaction's values that are read as of its commit. Until then their rows are followed through its changes.
type fetches struct {
	wanted []*wanted
	byRow  map[rowName][]*wanted
}

// wanted is one change's value.
type wanted struct {
	flashback.Cell
	table  string
	scn    uint64
	handle *io.SectionReader
	// gone says that a later change does away with the value, and rekeyed counts the changes to the row's key.
	gone    bool
	rekeyed int
}

// rowName has the key or, for a table without one, the ROWID. It is zero for a row that cannot be told from others.
type rowName struct {
	table *change.Table
	key   string
	rowID change.RowID
}

func nameOf(table *change.Table, image []change.Value, id change.RowID) rowName {
	if len(table.Key) == 0 && id.Known() {
		return rowName{table: table, rowID: id}
	}
	var key []byte
	for _, i := range table.Key {
		if image[i].IsAbsent() {
			return rowName{}
		}
		key = fmt.Appendf(key, "%d:%s", len(image[i].Data()), image[i].Data())
	}
	if key == nil {
		return rowName{}
	}
	return rowName{table: table, key: string(key)}
}

func newWanted(l *layout, row *change.Row, column int) *wanted {
	w := &wanted{Cell: flashback.Cell{Table: l.Table, Column: column}, table: l.name, scn: row.SCN, handle: row.After[column].Handle()}
	w.moveTo(row)
	return w
}

func (w *wanted) moveTo(row *change.Row) {
	w.Image, w.RowID = make([]change.Value, len(row.After)), row.RowID
	for _, i := range w.Table.Key {
		if !row.After[i].IsAbsent() {
			w.Image[i] = change.Bytes(slices.Clone(row.After[i].Data()))
		}
	}
}

func (f *fetches) want(w *wanted) {
	if f.byRow == nil {
		f.byRow = map[rowName][]*wanted{}
	}
	f.wanted = append(f.wanted, w)
	f.enter(w)
}

func (f *fetches) enter(w *wanted) {
	if name := nameOf(w.Table, w.Image, w.RowID); name != (rowName{}) {
		f.byRow[name] = append(f.byRow[name], w)
	}
}

// follow notes what a change does to a row that has values to be read.
func (f *fetches) follow(row *change.Row) {
	if len(f.byRow) == 0 || row.Op == change.Insert {
		return
	}
	name := nameOf(row.Table, row.Before, row.RowID)
	values := f.byRow[name]
	delete(f.byRow, name)
	moves := len(values) > 0 && row.Op == change.Update && nameOf(row.Table, row.After, row.RowID) != name
	for _, w := range values {
		if w.gone = row.Op == change.Delete || row.After[w.Column].IsNull(); w.gone {
			continue
		}
		if !moves {
			f.byRow[name] = append(f.byRow[name], w)
			continue
		}
		w.rekeyed++
		w.moveTo(row)
		f.enter(w)
	}
}

// fetchLOBs gives each change to a part of a value the one that it has at the commit. One that is gone by then stays empty.
func (r *reader) fetchLOBs(ctx context.Context) error {
	t := r.transaction
	for _, w := range t.wanted {
		if w.gone && w.rekeyed == 0 || t.Fault != nil || r.reloading[w.table] && !r.histories[w.table] {
			continue
		}
		// After SET id = id + 1, the row's new key may be the old one of the next row.
		start, found, err := t.file.Size(), false, errors.New("its row cannot be followed through the transaction's changes of keys")
		if w.rekeyed < 2 && !w.gone {
			found, err = r.database.lob(ctx, w.Cell, t.commit.SCN, &t.file)
		}
		if change.KindOf(err) == change.Passing || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err == nil && !found {
			err = errors.New("the database has no such row or value at the commit")
		}
		if err != nil {
			r.fail(w.table, w.scn, fmt.Errorf("the stream holds only part of the new value of column %s, and %w", w.Table.Columns[w.Column].Name, err))
		} else if t.file.Size() > start {
			*w.handle = *t.file.Section(start, t.file.Size()-start)
		}
	}
	t.fetches = fetches{}
	return nil
}
