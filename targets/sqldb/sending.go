package sqldb

import (
	"context"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// sending is the segment that the server works on while the next is gathered and converted.
type sending struct {
	segment segment
	// done is nil unless the segment is under way. Until it is closed, nothing else may use the session or read the outcome.
	done           chan struct{}
	objection, err error
}

// wait reports whether a segment was under way.
func (s *sending) wait() bool {
	if s.done == nil {
		return false
	}
	<-s.done
	s.done = nil
	return true
}

// abandon ignores the outcome, so it is for a write that has failed, or has finished its segment.
func (s *sending) abandon() {
	s.wait()
	s.segment.reset()
}

// handOver empties the segment, after the one before is applied. If all its edits fold, or all are of a load, they are left under way until finish.
func (a *applier) handOver(ctx context.Context) error {
	steps, ready := a.stepsAhead(a.segment.edits)
	if err := a.finish(ctx); err != nil {
		return err
	}
	// The segment before may have left rows waiting.
	if !ready || a.oneByOne(a.segment.edits) {
		err := a.run(ctx, a.segment.edits)
		a.segment.reset()
		a.countMissed()
		return err
	}
	s, done := &a.sending, make(chan struct{})
	s.segment, a.segment, s.done = a.segment, s.segment, done
	go func() {
		defer close(done)
		s.objection, s.err = a.undoable(ctx, func() error { return sendSteps(ctx, a.session, steps) })
	}()
	return nil
}

// stepsAhead needs no session. It keeps no error: run meets that again, in its turn.
func (a *applier) stepsAhead(edits []edit) (steps []step, ready bool) {
	switch {
	case a.oneByOne(edits):
		return nil, false
	case edits[0].op == change.Read:
		return a.loadAll(edits)
	}
	return a.foldAll(edits)
}

func (a *applier) loadAll(edits []edit) (steps []step, ready bool) {
	values := 0
	for i := range edits {
		e := &edits[i]
		if e.op != change.Read || e.hidesDead() {
			return nil, false
		}
		values += len(e.t.columns)
	}
	var opener *edit
	args := make([]any, 0, values)
	endRun := func() {
		w := opener.t.rows
		steps, args = appendRun(steps, a.dialect, opener, &batch{table: w.layout.name, set: w.columns, args: slices.Clip(args)}), args[len(args):]
	}
	for e := range inLanes(edits) {
		if opener == nil {
			opener = e
		} else if opener.t != e.t {
			endRun()
			opener = e
		}
		var err error
		if args, err = e.bind(args, e.after, e.t.all); err != nil {
			return nil, false
		}
	}
	endRun()
	return steps, true
}

func (a *applier) foldAll(edits []edit) (steps []step, ready bool) {
	for i := range edits {
		if !edits[i].folds() {
			return nil, false
		}
	}
	defer a.folder.reset()
	for i := range edits {
		if a.folder.fold(&edits[i]) != nil {
			return nil, false
		}
	}
	steps, err := a.folder.steps(a.dialect)
	return steps, err == nil
}

// finish waits for the segment under way, and narrows it down if the server has objected.
func (a *applier) finish(ctx context.Context) error {
	s := &a.sending
	if !s.wait() {
		return nil
	}
	defer s.segment.reset()
	if s.err != nil {
		return s.err
	}
	if s.objection != nil {
		defer a.countMissed()
		return a.inParts(ctx, s.segment.edits)
	}
	a.tally.parentGone = a.tally.parentGone && !slices.ContainsFunc(s.segment.edits, func(e edit) bool { return e.last })
	return nil
}
