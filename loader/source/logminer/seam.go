package logminer

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// Seam deals with the transactions that cross a start point, of which the rows show
// only one end. A source gives its rows to the pipeline through it.
type Seam struct {
	// Given is the start point if the operator chose it, and so vouches for what precedes it. Otherwise it is 0.
	Given uint64
	// unbegun counts the commits whose begin was not seen.
	unbegun int
}

// Row is Pipeline.Row.
func (s *Seam) Row(ctx context.Context, p *Pipeline, row *contents.Row, origin assemble.Origin, due bool) (taken bool, err error) {
	if oldest := p.open.Oldest(); oldest != nil && notesOf(oldest).firstSCN <= s.Given && p.find(row) == nil {
		if stale := p.open.Find(row.Container, row.XID); stale != nil {
			s.excuse(p, stale, row.SCN)
		}
	}
	unbegun := due && row.Code == contents.Commit && !p.NoStarts && row.XID != (change.XID{}) && p.find(row) == nil && p.skip(row) == nil
	if taken, err = p.Row(ctx, row, origin, due); taken && unbegun {
		s.warnUnbegun(row)
	}
	return taken, err
}

// Forget drops an open transaction that had ended unseen by an SCN. It fails if the target needs any of that.
func (s *Seam) Forget(p *Pipeline, xid change.XID, endedBy uint64) error {
	for t := p.open.Oldest(); t != nil; t = t.Newer() {
		if t.XID != xid {
			continue
		} else if s.excuse(p, t, endedBy) {
			return nil
		}
		return p.forget(t)
	}
	return nil
}

// excuse drops a transaction that has ended unseen, if all its rows precede a given start point, and reports whether it has.
func (s *Seam) excuse(p *Pipeline, t *assemble.Transaction, endedBy uint64) bool {
	n := notesOf(t)
	if n.lastSCN == 0 || n.lastSCN > s.Given {
		return false
	}
	if p.hasWork(t) && endedBy > s.Given {
		slog.Warn(fmt.Sprintf("transaction %s changed a selected table by SCN %d, and has ended without a row that says how; "+
			"it is taken to precede the start point, SCN %d, and is not delivered", t.XID, n.lastSCN, s.Given))
	}
	p.open.Drop(t)
	return true
}

// warnUnbegun does not stop the run, since most such transactions are of other tables.
func (s *Seam) warnUnbegun(commit *contents.Row) {
	const named = 10
	if s.unbegun++; s.unbegun <= named {
		slog.Warn(fmt.Sprintf("transaction %s commits at SCN %d, but began before the first row that was read; "+
			"if it changed a selected table before that row, the target lacks those changes", commit.XID, commit.SCN))
	} else if s.unbegun == named+1 {
		slog.Warn(fmt.Sprintf("more such transactions commit from SCN %d on; this run does not name them", commit.SCN))
	}
}
