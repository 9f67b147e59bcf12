package discard

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// Sieve parts one checkpoint's rows into those for the target and those for the file.
type Sieve struct {
	file  *File
	rows  change.Rows
	limit int
	// ids is set in a retry, and has the id of each row.
	ids []string

	// barred has the rows that are left out for a reason of their own, by ordinal.
	barred map[uint64]Verdict
	// shifting has the shares all of whose key changes are left out.
	shifting map[share]bool
	// stored has the ordinals that are in the file. Their order counts from base.
	stored map[uint64]bool
	base   uint64
	plan   plan
	marker marker
}

// share is one transaction's changes to one table.
type share struct {
	transaction int
	table       string
}

// plan is the outcome of one pass over the rows.
type plan struct {
	held map[uint64]held
	kept int
	// emptied has, for each table, the ordinal of its last truncate. moved has those whose ROWIDs have changed.
	emptied map[string]uint64
	moved   map[string]bool
	// occupied has the keys at which a held change expects its row.
	occupied map[place]occupant
}

type held struct {
	Verdict
	of *change.Map
	op change.Op
}

type place struct {
	share
	key mark
}

type occupant struct {
	ordinal uint64
	rowID   change.RowID
}

// Sift returns the sieve for a checkpoint's mapped rows. No more than limit changes may wait.
func (f *File) Sift(rows change.Rows, limit int) *Sieve {
	s := &Sieve{file: f, rows: rows, limit: limit, barred: map[uint64]Verdict{}, shifting: map[share]bool{}, stored: map[uint64]bool{}}
	for _, e := range f.next {
		s.base = max(s.base, e.order)
	}
	return s
}

// Reject leaves out the row that an error rejects. It reports false for any other error.
func (s *Sieve) Reject(err error) bool {
	fault, _ := errors.AsType[*change.Error](err)
	if fault == nil || fault.Kind != change.Rejected || fault.Row == 0 || s.barred[fault.Row].Reason != "" {
		return false
	}
	reason := fault.Cause
	if inner := errors.Unwrap(reason); inner != nil {
		reason = inner // without the table, key and SCN
	}
	s.barred[fault.Row] = Verdict{Reason: reason.Error(), Cure: fault.Cure}
	return true
}

// Rejected counts the rows that are left out for a reason of their own.
func (s *Sieve) Rejected() int { return len(s.barred) }

// Full reports whether those alone are more than may wait.
func (s *Sieve) Full() bool { return len(s.barred) > s.limit }

// Rows puts the rows that must wait into the file's open step, and returns the others, or nil for none.
func (s *Sieve) Rows() (change.Rows, error) {
	if len(s.file.committed)+len(s.file.ahead)+len(s.barred) == 0 {
		return s.rows, nil
	}
	for again := true; again; {
		err := s.decide()
		if err == nil {
			again, err = s.barNewcomers()
		}
		if err != nil {
			return nil, err
		}
	}
	if err := s.store(); err != nil || s.plan.kept == 0 {
		return nil, err
	}
	if len(s.plan.held) == 0 {
		return s.rows, nil
	}
	return change.Filter(s.rows, func(row *change.Row) bool {
		_, waits := s.plan.held[row.Ordinal]
		return !waits
	}), nil
}

// store brings the open step up to the plan. A later plan only holds more.
func (s *Sieve) store() error {
	if s.ids != nil {
		for i, id := range s.ids {
			if h, waits := s.plan.held[uint64(i+1)]; waits {
				s.file.judge(id, h.Verdict)
			}
		}
		return nil
	}
	for id, e := range s.file.committed {
		if s.plan.emptied[e.Table] > 0 {
			s.file.resolve(id)
		} else if s.plan.moved[e.Table] {
			s.file.Outdate(e.Table, "the table has no key, and its rows have since got new ROWIDs")
		}
	}
	if len(s.stored) == len(s.plan.held) {
		return nil
	}
	return s.each(func(row *change.Row, in share) error {
		h, waits := s.plan.held[row.Ordinal]
		if !waits || s.stored[row.Ordinal] {
			return nil
		}
		if s.stored[row.Ordinal] = true; row.Ordinal < s.plan.emptied[in.table] {
			return nil
		}
		return s.file.add(row, s.base+row.Ordinal, h.Verdict)
	})
}

// Sync makes the step durable, and puts its outcome into the position that is to be committed.
func (s *Sieve) Sync(next *change.Position) error {
	if s.ids != nil {
		s.resolveKept()
	}
	return s.file.Sync(next)
}

// Left calls visit with the map and op of each row that is left out.
func (s *Sieve) Left(visit func(*change.Map, change.Op)) {
	for _, h := range s.plan.held {
		visit(h.of, h.op)
	}
}

// LeftAll reports whether the target got no row.
func (s *Sieve) LeftAll() bool { return len(s.plan.held) > 0 && s.plan.kept == 0 }

// Warn says what the step holds. Call it before the step is closed.
func (s *Sieve) Warn() {
	if !s.file.open && len(s.plan.held) == 0 {
		return
	}
	const shown = 3
	settled, added := map[string]int{}, 0
	for _, e := range s.file.next.sorted() {
		if s.ids != nil || e.order <= s.base {
			continue
		}
		if added++; added <= shown {
			reason, _, _ := strings.Cut(e.Reason, "\n")
			slog.Warn(fmt.Sprintf("discarded: %s: %s of %s at SCN %d: %s", e.Table, e.Op, e.Key, e.SCN, reason))
		}
	}
	if added > shown {
		slog.Warn("discarded: " + monitor.Count(added-shown, "more change"))
	}
	for _, e := range s.file.committed {
		if s.plan.emptied[e.Table] > 0 {
			settled[e.Table]++
		}
	}
	for ordinal, h := range s.plan.held {
		if table := h.of.Label(); ordinal < s.plan.emptied[table] {
			settled[table]++
		}
	}
	for table, n := range settled {
		slog.Warn(fmt.Sprintf("%s has been emptied, which settles its %s", table, monitor.Count(n, "discarded change")))
	}
}
