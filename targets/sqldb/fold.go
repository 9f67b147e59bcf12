package sqldb

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// folder turns edits into batches. Edits to different keys of a table that is not ordered
// commute, so it keeps one net change for each key. Counts then prove what folding took for granted.
type folder struct {
	// tables have net changes, in the order in which they were met.
	tables []*folded
	// run is consecutive inserts into one table, the first of which is opener. It precedes the net changes.
	run    batch
	opener *edit
	// values backs those of the net changes, and key is scratch.
	values []any
	key    []byte
}

// folded is the net changes of one table.
type folded struct {
	t     *table
	byKey map[string]int
	nets  []netChange
	// changed marks the columns that any update sets.
	changed []bool
}

// netChange is all that happened to one key: what must be so at first, and then an insert, an update or nothing.
type netChange struct {
	// newest is the last edit, and values has a place for each column, or unset.
	newest *edit
	values []any
	first  premise
	op     change.Op
}

// premise is what a net change needs of the row that has its key, beyond what its op tests.
type premise uint8

const (
	anyRow premise = iota
	// noRow is left of an insert and its delete. A duplicate must not go unnoticed.
	noRow
	// deletedRow is there, and goes.
	deletedRow
)

// unset stands for a column that a net update leaves alone.
type unset struct{}

func (f *folder) reset() {
	for _, table := range f.tables {
		*table.t.folded = folded{}
	}
	clear(f.values)
	clear(f.run.args)
	f.tables, f.values, f.run.args, f.opener = f.tables[:0], f.values[:0], f.run.args[:0], nil
}

// appendKey appends an image's values in these columns, so that only equal ones give equal bytes.
func appendKey(key []byte, image []change.Value, columns []int) []byte {
	for _, i := range columns {
		data := image[i].Data()
		key = append(binary.AppendUvarint(key, uint64(len(data))), data...)
	}
	return key
}

// plainKey reports whether an image's key is all in memory, with no NULL.
func (t *table) plainKey(image []change.Value) bool {
	return image == nil || !slices.ContainsFunc(t.m.Key, func(i int) bool { return len(image[i].Data()) == 0 })
}

// together applies edits with as few statements as is safe. After an error the caller undoes them.
func (a *applier) together(ctx context.Context, edits []edit) error {
	f := &a.folder
	defer f.reset()
	for i := range edits {
		e := &edits[i]
		var err error
		if t := e.t; t.ordered || e.op == change.Read || e.changesAny(t.m.Key) || !t.plainKey(e.before) || !t.plainKey(e.after) {
			err = a.inOrder(ctx, e)
		} else {
			err = f.fold(e)
		}
		if err != nil {
			return err
		}
		a.tally.parentGone = a.tally.parentGone && !e.last
	}
	return a.sendAll(ctx)
}

// inOrder applies an edit after those that it depends on.
func (a *applier) inOrder(ctx context.Context, e *edit) (err error) {
	f, t := &a.folder, e.t
	// A trigger may read any table.
	if t.rows.layout.triggers && len(f.tables) > 0 || f.holds(t, e.before) || f.holds(t, e.after) {
		err = a.sendAll(ctx)
	} else if f.opener != nil && (f.opener.t != t || f.opener.op != e.op) {
		err = a.sendRun(ctx)
	}
	if err != nil {
		return err
	}
	if e.op.HasBefore() {
		return a.single(ctx, e)
	}
	if f.opener == nil {
		f.opener, f.run.table, f.run.set = e, t.rows.layout.name, t.rows.columns
	}
	f.run.args, err = e.bind(f.run.args, e.after, t.all)
	return err
}

// holds reports whether there is a net change to the key of an image, which may be nil.
func (f *folder) holds(t *table, image []change.Value) bool {
	if image == nil || len(t.folded.nets) == 0 {
		return false
	}
	f.key = appendKey(f.key[:0], image, t.m.Key)
	_, held := t.folded.byKey[string(f.key)]
	return held
}

// fold converts every value, also one that a later edit replaces: whether it fits must not depend on the segment.
func (f *folder) fold(e *edit) (err error) {
	t, table, image := e.t, e.t.folded, e.before
	if table.t == nil {
		*table = folded{t: t, byKey: map[string]int{}, changed: make([]bool, len(t.columns))}
		f.tables = append(f.tables, table)
	}
	if e.op == change.Insert {
		image = e.after
	}
	f.key = appendKey(f.key[:0], image, t.m.Key)
	at, known := table.byKey[string(f.key)]
	if !known {
		at = len(table.nets)
		table.byKey[string(f.key)], table.nets = at, append(table.nets, netChange{})
	}
	n := &table.nets[at]
	if exists := n.op != 0; known && exists == (e.op == change.Insert) {
		return errApart
	}
	n.newest = e
	start := len(f.values)
	switch e.op {
	case change.Insert:
		if f.values, err = e.bind(f.values, e.after, t.all); err == nil {
			n.op, n.values = change.Insert, f.values[start:]
		}
	case change.Delete:
		if n.op != change.Insert {
			n.first = deletedRow
		} else if n.first == anyRow {
			n.first = noRow
		}
		n.op = 0
	default:
		if !known {
			for range t.columns {
				f.values = append(f.values, unset{})
			}
			n.op, n.values = change.Update, f.values[start:]
		}
		for i := 0; i < len(e.after) && err == nil; i++ {
			if e.changes(i) {
				n.values[i], err = e.convert(e.after[i], i)
				table.changed[i] = table.changed[i] || n.op == change.Update
			}
		}
	}
	return err
}

func expect(want int, got int64, err error) error {
	if err == nil && got != int64(want) {
		return errApart
	}
	return err
}

func (a *applier) sendRun(ctx context.Context) error {
	f := &a.folder
	if f.opener == nil {
		return nil
	}
	send := a.dialect.insertAll
	if f.opener.op == change.Read {
		send = a.dialect.load
	}
	want := len(f.run.args) / f.run.width()
	n, err := send(ctx, a.session, &f.run)
	clear(f.run.args)
	f.opener, f.run.args = nil, f.run.args[:0]
	return expect(want, n, err)
}

func (a *applier) sendAll(ctx context.Context) error {
	if err := a.sendRun(ctx); err != nil {
		return err
	}
	for _, table := range a.folder.tables {
		for _, first := range []premise{noRow, deletedRow} {
			if err := a.sendDeletes(ctx, table, first); err != nil {
				return err
			}
		}
		if err := a.sendUpdates(ctx, table); err != nil {
			return err
		}
		if err := a.sendInserts(ctx, table); err != nil {
			return err
		}
	}
	a.folder.reset()
	return nil
}

// bindKey appends the key of a net change.
func (n *netChange) bindKey(args []any) ([]any, error) {
	e := n.newest
	if e.op == change.Insert {
		return e.bind(args, e.after, e.t.m.Key)
	}
	return e.bind(args, e.before, e.t.m.Key)
}

func (a *applier) sendDeletes(ctx context.Context, table *folded, first premise) (err error) {
	t, want := table.t, 0
	b := batch{table: t.rows.layout.name, key: t.pick(t.m.Key)}
	for i := range table.nets {
		if n := &table.nets[i]; n.first == first {
			if b.args, err = n.bindKey(b.args); err != nil {
				return err
			}
		}
	}
	if len(b.args) == 0 {
		return nil
	} else if first == deletedRow {
		want = len(b.args) / b.width()
	}
	n, err := a.dialect.deleteAll(ctx, a.session, &b)
	return expect(want, n, err)
}

func (a *applier) sendInserts(ctx context.Context, table *folded) error {
	f, t := &a.folder, table.t
	for i := range table.nets {
		if n := &table.nets[i]; n.op == change.Insert {
			f.run.args = append(f.run.args, n.values[:len(t.columns)]...)
		}
	}
	if len(f.run.args) > 0 {
		f.opener, f.run.table, f.run.set = &edit{op: change.Insert}, t.rows.layout.name, t.rows.columns
	}
	return a.sendRun(ctx)
}

// sendUpdates sends a batch for each set of columns. So that there are few, an update
// also sets what others change, if the log holds the value that it has anyway.
func (a *applier) sendUpdates(ctx context.Context, table *folded) (err error) {
	t, key := table.t, table.t.pick(table.t.m.Key)
	var batches []*batch
	var set []int
	var shape []byte
	byShape := map[string]*batch{}
	for at := range table.nets {
		n := &table.nets[at]
		if n.op != change.Update {
			continue
		}
		e := n.newest
		set, shape = set[:0], shape[:0]
		for i, changed := range table.changed {
			if _, untouched := n.values[i].(unset); untouched {
				if !changed || e.after[i].IsAbsent() || t.m.Columns[i].IsLong() {
					continue
				}
				if n.values[i], err = e.convert(e.after[i], i); err != nil {
					return err
				}
			}
			set, shape = append(set, i), append(shape, byte(i>>8), byte(i))
		}
		b := byShape[string(shape)]
		if b == nil {
			b = &batch{table: t.rows.layout.name, set: t.pick(set), key: key}
			byShape[string(shape)], batches = b, append(batches, b)
		}
		if len(set) == 0 { // it changes nothing, but its row must be there
			n, err := a.modify(ctx, e)
			if err := expect(1, n, err); err != nil {
				return err
			}
			continue
		}
		for _, i := range set {
			b.args = append(b.args, n.values[i])
		}
		if b.args, err = n.bindKey(b.args); err != nil {
			return err
		}
	}
	for _, b := range batches {
		if want := len(b.args) / b.width(); want > 0 {
			n, err := a.dialect.updateAll(ctx, a.session, b)
			if err := expect(want, n, err); err != nil {
				return err
			}
		}
	}
	return nil
}
