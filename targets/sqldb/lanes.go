package sqldb

import (
	"context"
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// rowName names a plan's row in the high-water table. Lane 1 has the loader's own, so a run without lanes finds it.
func rowName(plan *grammar.Plan) string {
	if plan.Parallel.Lane > 1 {
		return fmt.Sprintf("%s#%d", plan.Name, plan.Parallel.Lane)
	}
	return plan.Name
}

// look reads the position through the lookout, which it leaves outside a transaction, or closed.
func (t *Target) look(ctx context.Context) (stored change.Stored, err error) {
	if err = t.lookout.begin(ctx); err == nil {
		stored, _, err = t.highwater.peek(ctx, t.lookout)
	}
	if t.lookout.rollback(); err != nil || t.lanes <= 1 {
		t.closeLookout()
	}
	return stored, err
}

func (t *Target) closeLookout() {
	if t.lookout != nil {
		_ = t.lookout.close() // it has only read
		t.lookout = nil
	}
}

// Spread implements change.Sharer.
func (t *Target) Spread(m *change.Map) change.Spread {
	if slices.ContainsFunc(append(t.partners(m), m), func(of *change.Map) bool { return of.Waits || t.pending[of] != nil && t.pending[of].alters }) {
		return change.Alone
	}
	adopted := m
	if n := t.applier.narrowed[m]; n != nil {
		adopted = n.m
	}
	switch table := t.applier.tables[adopted]; {
	case table == nil || table.rows == nil:
		return change.Alone
	case table.rows.layout.triggers || table.rows.layout.references || table.rows.layout.referenced:
		return change.Tied
	case len(table.uniques) > 1:
		return change.Whole
	}
	return change.ByKey
}

// noteLane says what becomes of the lanes for a table that keeps the source's order.
func (p *probe) noteLane(m *change.Map, found *layout) {
	switch {
	case p.lanes <= 1:
	case found.triggers:
		p.note("all rows of %s go through lane 1; its triggers must not use a table whose rows go through another lane", destination(m))
	case found.references || found.referenced:
		p.note("all rows of %s go through lane 1", destination(m))
	default:
		p.note("all rows of %s go through one lane", destination(m))
	}
}

// Join implements change.Sharer. It connects anew, since lane 1 may have altered what the statements were prepared for.
func (t *Target) Join(ctx context.Context, maps []*change.Map) (err error) {
	if _, err := t.Abort(ctx); err != nil {
		return err
	}
	defer func() { err = t.dropOn("look at the tables of", err) }()
	defer t.watch()(&err)
	clear(t.current)
	clear(t.applier.tables)
	clear(t.applier.narrowed)
	t.admit(maps)
	if err := t.begin(ctx); err != nil {
		return err
	}
	defer t.session.rollback()
	for _, group := range t.byTable(maps) {
		if err := t.adopt(ctx, group[0]); err != nil {
			return err
		}
	}
	return nil
}
