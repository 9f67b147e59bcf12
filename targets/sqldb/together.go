package sqldb

import (
	"cmp"
	"context"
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
	for e := range inLanes(edits) {
		switch {
		case !e.folds():
			err = a.inOrder(ctx, e)
		case f.contested(e):
			if err = a.sendAll(ctx); err == nil {
				err = f.fold(e)
			}
		default:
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
	if e.hidesDead() || e.unsure() || a.presumed.check(e) != nil {
		return errApart
	}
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
	if err == nil && got != int64(want) && want != anyCount {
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
	run, sent := f.run, make(chan error, 1)
	steps := appendRun(nil, a.dialect, f.opener, &run)
	clear(f.spent)
	f.opener, f.sent, f.run.args, f.spent = nil, sent, f.spent[:0], run.args
	go func() { sent <- sendSteps(ctx, a.session, steps) }()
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
	steps, err := a.folder.steps(a.dialect)
	if a.folder.reset(); err != nil {
		return err
	}
	return sendSteps(ctx, a.session, steps)
}
