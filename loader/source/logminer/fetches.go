package logminer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// fetches are the values of a transaction that the redo holds only in part. They are
// read as of the commit, so their rows are followed through the changes until then.
type fetches struct {
	wanted []*wanted
	// rows has each followed row under its key and under its ROWID.
	rows map[rowName]*followed
	// reverts has, by the address of a change, what takes back its effects here.
	reverts map[change.Address][]func()
}

// wanted is one change's value.
type wanted struct {
	row    *followed
	column int
	handle *io.SectionReader
	at     contents.Row
	undone bool
}

// followed is a table row as the transaction has left it so far.
type followed struct {
	version *catalog.Version
	// key is an image that has only the key's columns.
	key   []change.Value
	rowID change.RowID
	// rekeyed says that its key has changed, and lost that it is unclear to what.
	rekeyed, lost bool
	deleted       bool
	// nulled lists the columns that have been set to NULL.
	nulled []int
}

// rowName has either a key or a ROWID.
type rowName struct {
	table *change.Table
	key   string
	rowID change.RowID
}

// keyName has no key if the table has none, or the image lacks a part of it.
func keyName(table *change.Table, image []change.Value) rowName {
	var key []byte
	for _, i := range table.Key {
		if image[i].IsAbsent() {
			return rowName{table: table}
		}
		key = fmt.Appendf(key, "%d:%s", len(image[i].Data()), image[i].Data())
	}
	return rowName{table: table, key: string(key)}
}

// withKey returns a copy of key, with the key columns that image has.
func withKey(table *change.Table, key, image []change.Value) []change.Value {
	merged := make([]change.Value, len(image))
	copy(merged, key)
	for _, i := range table.Key {
		if !image[i].IsAbsent() {
			merged[i] = change.Bytes(slices.Clone(image[i].Data()))
		}
	}
	return merged
}

func keepsROWIDs(version *catalog.Version) bool {
	return !version.Definition.RowMovement && !version.Definition.IndexOrganized
}

// physicalID leaves out the ROWID of an index-organized table, which need not tell its rows apart.
func physicalID(version *catalog.Version, row *change.Row) change.RowID {
	if version.Definition.IndexOrganized {
		return change.RowID{}
	}
	return row.RowID
}

// find returns the followed row that a change is to, or nil. sure says that the ROWID shows it.
func (f *fetches) find(version *catalog.Version, id change.RowID, image []change.Value) (r *followed, sure bool) {
	if r = f.rows[rowName{table: version.Table, rowID: id}]; r != nil {
		return r, true
	}
	r = f.rows[keyName(version.Table, image)]
	if r != nil && id.Known() && r.rowID.Known() && keepsROWIDs(version) {
		return nil, false // within one statement two rows may have the same key
	}
	return r, false
}

// want has a column of a change's after image filled at the commit.
func (f *fetches) want(version *catalog.Version, row *change.Row, column int) {
	if f.rows == nil {
		f.rows, f.reverts = map[rowName]*followed{}, map[change.Address][]func(){}
	}
	r, _ := f.find(version, physicalID(version, row), row.After)
	if r == nil {
		r = &followed{version: version, key: withKey(row.Table, nil, row.After), rowID: physicalID(version, row)}
		f.enter(row.Address, r)
	}
	w := &wanted{row: r, column: column, handle: row.After[column].Handle(), at: contents.Row{SCN: row.SCN, Address: row.Address}}
	f.wanted = append(f.wanted, w)
	f.onUndo(row.Address, func() { w.undone = true })
}

// follow notes what a change does to a row that has a value to be fetched.
func (f *fetches) follow(version *catalog.Version, row *change.Row) {
	if len(f.rows) == 0 || row.Op == change.Insert {
		return
	}
	r, sure := f.find(version, physicalID(version, row), row.Before)
	if r == nil {
		return
	}
	f.save(row.Address, r)
	if row.Op == change.Delete {
		f.leave(row.Address, r)
		r.deleted = true
		return
	}
	for i, value := range row.After {
		if value.IsNull() && !slices.Contains(r.nulled, i) {
			r.nulled = append(slices.Clip(r.nulled), i)
		}
	}
	if slices.ContainsFunc(row.Table.Key, func(i int) bool { return !row.After[i].Equal(row.Before[i]) }) {
		f.leave(row.Address, r)
		// After SET id = id + 1, the row's new key may be the old one of the next row.
		r.key, r.lost, r.rekeyed = withKey(row.Table, r.key, row.After), r.lost || r.rekeyed && !sure, true
		f.enter(row.Address, r)
	}
}

func (r *followed) names() []rowName {
	table := r.version.Table
	return slices.DeleteFunc([]rowName{keyName(table, r.key), {table: table, rowID: r.rowID}},
		func(name rowName) bool { return name == rowName{table: table} })
}

func (f *fetches) enter(at change.Address, r *followed) {
	for _, name := range r.names() {
		if other := f.rows[name]; other != nil { // its next change may not find it
			f.save(at, other)
			other.lost = true
		}
		f.put(at, name, r)
	}
}

func (f *fetches) leave(at change.Address, r *followed) {
	for _, name := range r.names() {
		if f.rows[name] == r {
			f.put(at, name, nil)
		}
	}
}

func (f *fetches) put(at change.Address, name rowName, r *followed) {
	old := f.rows[name]
	f.rows[name] = r
	f.onUndo(at, func() { f.rows[name] = old })
}

func (f *fetches) save(at change.Address, r *followed) {
	old := *r
	f.onUndo(at, func() { *r = old })
}

func (f *fetches) onUndo(at change.Address, revert func()) {
	f.reverts[at] = append(f.reverts[at], revert)
}

// undo forgets a change that a partial rollback has taken back.
func (f *fetches) undo(at change.Address) {
	for _, revert := range slices.Backward(f.reverts[at]) {
		revert()
	}
	delete(f.reverts, at)
}

// fetchLOBs reads the values that the redo holds only in part. Each of a
// transaction's changes to such a value gets the one that it has at the commit.
func (p *Pipeline) fetchLOBs(ctx context.Context, t *assemble.Transaction, scn uint64) error {
	w := notesOf(t).lobs
	if w == nil {
		return nil
	}
	folded, err := p.fold(t, w, scn)
	if err != nil {
		return err
	}
	for _, each := range w.fetches.wanted {
		table, start := each.row.version.Table, w.file.Size()
		if each.undone || p.reloading[table.FullName()] && !p.histories[table.FullName()] {
			continue
		}
		err := p.fetch(ctx, each.row, each.column, scn, &w.file)
		switch {
		case change.KindOf(err) == change.Passing || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case err != nil:
			cause := fmt.Errorf("the redo holds only part of the new value of column %s, and %w", table.Columns[each.column].Name, err)
			p.fail(t, table.FullName(), &each.at, cause)
		case w.file.Size() > start:
			*each.handle = *w.file.Section(start, w.file.Size()-start)
		}
	}
	for into, from := range folded {
		*into = *from
	}
	w.fetches = fetches{}
	return nil
}

// fetch writes nothing for a value that a later change of the transaction does away with.
func (p *Pipeline) fetch(ctx context.Context, r *followed, column int, scn uint64, w io.Writer) error {
	key := r.key
	switch {
	case p.Database == nil:
		return errors.New("there is no database to ask for the rest")
	case r.lost && (!r.rowID.Known() || !keepsROWIDs(r.version)):
		return errors.New("its row cannot be followed through the transaction's changes of keys")
	case r.lost:
		key = nil
	case r.deleted: // its key may be another row's by now
		return nil
	}
	found, err := p.Database.LOB(ctx, r.version.Table, column, key, r.rowID, scn, w)
	if err == nil && !found && !r.deleted && !slices.Contains(r.nulled, column) {
		return errors.New("the database has no such row or value at the commit")
	}
	return err
}
