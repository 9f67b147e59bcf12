package sqldb

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

const cureDrift = "the target has drifted from the source: put the row right in the target, and run again"

var (
	// errDropped is an insert that neither failed nor added its row.
	errDropped = errors.New("a trigger dropped it")
	// errApart is rows that cannot go together: a count is wrong, or keys overlap.
	errApart = errors.New("the rows must be applied one by one")
)

// refusal is why an edit cannot be applied. It becomes a rejection of the source's own row.
type refusal struct {
	ordinal      int64
	reason, cure string
}

func (r *refusal) Error() string { return r.reason }

func (e *edit) refuse(cure, format string, args ...any) error {
	return &refusal{ordinal: e.ordinal, reason: fmt.Sprintf(format, args...), cure: cure}
}

// reject reads the checkpoint again to name the row, whose batch is long gone.
func (r *refusal) reject(rows change.Rows) error {
	left := r.ordinal
	err := rows.Scan(func(batch []change.Row) error {
		if left <= int64(len(batch)) {
			return format.Reject(&batch[left-1], "%s", r.reason).WithCure("%s", r.cure)
		}
		left -= int64(len(batch))
		return nil
	})
	if err == nil {
		err = errors.Join(r, errors.New("the checkpoint has fewer rows than before"))
	}
	return err
}

func (a *applier) diagnose(err error) (fault, string) {
	if errors.Is(err, errQueued) {
		return faultDuplicate, ""
	}
	return a.dialect.diagnose(err)
}

// isObjection reports whether an error is about rows, and leaves the transaction open.
func (a *applier) isObjection(err error) bool {
	if _, refused := errors.AsType[*refusal](err); refused || errors.Is(err, errApart) || errors.Is(err, errDropped) {
		return true
	}
	f, _ := a.diagnose(err)
	return f == faultDuplicate || f == faultReference || f == faultRow
}

// blame turns the database's objection to an edit into its refusal.
func (a *applier) blame(e *edit, err error) error {
	if _, refused := errors.AsType[*refusal](err); refused || err == nil {
		return err
	}
	cure, where := cureDrift, destination(e.t.m)
	if e.t.duplicateCure != "" {
		cure = e.t.duplicateCure
	}
	f, hint := a.diagnose(err)
	a.obstructed = a.obstructed || f == faultDuplicate || f == faultReference
	if hint != "" && (f == faultDuplicate || f == faultRow) {
		err = fmt.Errorf("%w; %s", err, hint)
	}
	switch {
	case f == faultDuplicate && e.changesAny(e.t.m.Key):
		return e.refuse(cure, "duplicate key in %s: its new key %s is taken: %v", where, e.newKey(), err)
	case f == faultDuplicate:
		return e.refuse(cure, "duplicate key in %s: %v", where, err)
	case f == faultReference:
		return e.refuse("put the related rows right in the target, or drop or defer its foreign key, and run again",
			"it would break a foreign key of %s: %v", where, err)
	case f == faultRow || errors.Is(err, errDropped):
		return e.refuse("change the target table so that it takes the row, and run again", "%s refuses the row: %v", where, err)
	}
	return err
}
