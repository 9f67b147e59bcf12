package sqldb

import (
	"context"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// step is a batch of net changes, and the count that it must give. Its values are
// converted, so sending it shares nothing with folding.
type step struct {
	send  func(context.Context, *session, *batch) (int64, error)
	batch *batch
	want  int
}

// anyCount is what a step wants of rows that may or may not be there.
const anyCount = -1

// everyRow returns a step that must insert or find each of its rows.
func everyRow(send func(context.Context, *session, *batch) (int64, error), b *batch) step {
	return step{send, b, len(b.args) / b.width()}
}

func sendSteps(ctx context.Context, s *session, steps []step) error {
	for _, each := range steps {
		if len(each.batch.args) == 0 {
			continue
		}
		n, err := each.send(ctx, s, each.batch)
		if err := expect(each.want, n, err); err != nil {
			return err
		}
	}
	return nil
}

// steps returns the net changes in the order in which they are sent. They outlast reset, but not their segment.
func (f *folder) steps(d bulk) (steps []step, err error) {
	for _, table := range f.tables {
		absent, err := table.keys(noRow)
		if err != nil {
			return nil, err
		}
		deleted, err := table.keys(deletedRow)
		if err != nil {
			return nil, err
		}
		dead, err := table.keys(deadRow)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step{d.deleteAll, absent, 0}, everyRow(d.deleteAll, deleted), step{d.deleteAll, dead, anyCount})
		if steps, err = table.appendUpdates(steps, d); err != nil {
			return nil, err
		}
		steps = append(steps, everyRow(d.insertAll, table.inserts()))
	}
	return steps, nil
}

// appendRun adds the steps for consecutive inserts into one table, the first of which is opener.
func appendRun(steps []step, d bulk, opener *edit, run *batch) []step {
	// A row that is loaded again would lose its values in columns that the map lacks.
	if t := opener.t; t.replaces() && len(t.columns) == len(t.rows.layout.columns) {
		keys := &batch{table: run.table, key: t.pick(t.m.Key)}
		for row := range slices.Chunk(run.args, run.width()) {
			for _, i := range t.m.Key {
				keys.args = append(keys.args, row[i])
			}
		}
		steps = append(steps, step{d.deleteAll, keys, anyCount})
	}
	if opener.op == change.Read {
		return append(steps, everyRow(d.load, run))
	}
	return append(steps, everyRow(d.insertAll, run))
}

// image returns one that has the key of a net change.
func (n *netChange) image() []change.Value {
	if n.newest.op == change.Insert {
		return n.newest.after
	}
	return n.newest.before
}

// differs reports whether the log shows that a net update leaves its row other than it was.
func (n *netChange) differs() bool {
	for i, was := range n.oldest.before {
		if is := n.newest.after[i]; !was.IsAbsent() && !is.IsAbsent() && !is.Equal(was) {
			return true
		}
	}
	return false
}

func (n *netChange) bindKey(args []any) ([]any, error) {
	return n.newest.bind(args, n.image(), n.newest.t.m.Key)
}

// keys returns those of the net changes with this premise.
func (table *folded) keys(first premise) (b *batch, err error) {
	t := table.t
	b = &batch{table: t.rows.layout.name, key: t.pick(t.m.Key)}
	for i := 0; i < len(table.nets) && err == nil; i++ {
		if n := &table.nets[i]; n.first == first {
			b.args, err = n.bindKey(b.args)
		}
	}
	return b, err
}

func (table *folded) inserts() *batch {
	t, rows := table.t, 0
	for i := range table.nets {
		if table.nets[i].op == change.Insert {
			rows++
		}
	}
	b := &batch{table: t.rows.layout.name, set: t.rows.columns, args: make([]any, 0, rows*len(t.columns))}
	for i := range table.nets {
		if n := &table.nets[i]; n.op == change.Insert {
			b.args = append(b.args, n.values[:len(t.columns)]...)
		}
	}
	return b
}

// appendUpdates adds a step for each set of columns. So that there are few, an update
// also sets what others change, if the log holds the value that it has anyway. A NULL
// is no proof of that: a retried change has one for each column that was added since.
func (table *folded) appendUpdates(steps []step, d bulk) (_ []step, err error) {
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
				if !changed || e.after[i].IsAbsent() || e.after[i].IsNull() || t.m.Columns[i].IsLong() {
					continue
				}
				if n.values[i], err = e.convert(e.after[i], i); err != nil {
					return nil, err
				}
			}
			set, shape = append(set, i), append(shape, byte(i>>8), byte(i))
		}
		overwrites := len(set)+len(key) == len(t.rows.layout.columns) && !t.rows.layout.customized && n.differs()
		if overwrites {
			shape = append(shape, 0)
		}
		b := byShape[string(shape)]
		if b == nil {
			b = &batch{table: t.rows.layout.name, set: t.pick(set), key: key, overwrites: overwrites}
			byShape[string(shape)], batches = b, append(batches, b)
		}
		for _, i := range set {
			b.args = append(b.args, n.values[i])
		}
		if b.args, err = n.bindKey(b.args); err != nil {
			return nil, err
		}
	}
	for _, b := range batches {
		send := d.updateAll
		if len(b.set) == 0 { // they change nothing, but their rows must be there
			send = findAll(t.statement(countRows, nil, table.nets[0].image()))
		}
		steps = append(steps, everyRow(send, b))
	}
	return steps, nil
}

// findAll counts the keys that have one row each.
func findAll(count *statement) func(context.Context, *session, *batch) (int64, error) {
	return func(ctx context.Context, s *session, b *batch) (found int64, err error) {
		for key := range slices.Chunk(b.args, b.width()) {
			var n int64
			if err := s.scan(ctx, count, key, &n); err != nil || n != 1 {
				return found, err
			}
			found++
		}
		return found, nil
	}
}
