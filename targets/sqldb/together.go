package sqldb

import (
	"cmp"
	"context"

	"github.com/redoload/redoload/loader/change"
)

// runValues is how many values of consecutive inserts are sent while the next are converted.
const runValues = 20_000

// together applies edits with as few statements as is safe. After an error the caller undoes them.
func (a *applier) together(ctx context.Context, edits []edit) (err error) {
	f := &a.folder
	defer func() {
		// The server's error comes first: it may have ended the transaction.
		err = cmp.Or(f.await(), err)
		f.reset()
	}()
	for i := range edits {
		e := &edits[i]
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
		if err := f.await(); err != nil {
			return err
		}
		return a.single(ctx, e)
	}
	if f.opener == nil {
		f.opener, f.run.table, f.run.set = e, t.rows.layout.name, t.rows.columns
	}
	f.run.args, err = e.bind(f.run.args, e.after, t.all)
	if err == nil && len(f.run.args) >= runValues {
		err = a.startRun(ctx)
	}
	return err
}

func expect(want int, got int64, err error) error {
	if err == nil && got != int64(want) {
		return errApart
	}
	return err
}

// startRun sends the run in the background, so that the next is converted meanwhile. Nothing else may use the session until await.
func (a *applier) startRun(ctx context.Context) error {
	f := &a.folder
	if err := f.await(); err != nil || f.opener == nil {
		return err
	}
	send := a.dialect.insertAll
	if f.opener.op == change.Read {
		send = a.dialect.load
	}
	run, sent := f.run, make(chan error, 1)
	clear(f.spent)
	f.opener, f.sent, f.run.args, f.spent = nil, sent, f.spent[:0], run.args
	go func() {
		want := len(run.args) / run.width()
		n, err := send(ctx, a.session, &run)
		sent <- expect(want, n, err)
	}()
	return nil
}

func (f *folder) await() (err error) {
	if f.sent != nil {
		err, f.sent = <-f.sent, nil
	}
	return err
}

func (a *applier) sendRun(ctx context.Context) error {
	if err := a.startRun(ctx); err != nil {
		return err
	}
	return a.folder.await()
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
// also sets what others change, if the log holds the value that it has anyway. A NULL
// is no proof of that: a retried change has one for each column that was added since.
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
				if !changed || e.after[i].IsAbsent() || e.after[i].IsNull() || t.m.Columns[i].IsLong() {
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
