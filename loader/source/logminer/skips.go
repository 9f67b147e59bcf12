package logminer

import (
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// skip returns the operator's wish to drop the row's transaction, or nil. Such a transaction
// is opened only for its DDL, so its rows neither take memory nor hold back the point to read again from.
func (p *Pipeline) skip(row *contents.Row) *change.Skip {
	skips := p.progress.Skips
	if !skips.InSlot(row.XID) {
		return nil
	}
	if row.XID.Sequence == partialSequence {
		for i, s := range skips {
			if skips[i:i+1].InSlot(row.XID) && p.find(row) == nil && !s.Precedes(p.progress.Source) && (s.State == change.SkipMet || row.SCN <= s.SCN) {
				return &skips[i]
			}
		}
		return nil
	}
	if p.Inferred { // each run of its rows has a commit
		for i, s := range skips {
			if s.XID == row.XID && s.State == change.SkipCommitted {
				return &skips[i]
			}
		}
	}
	return p.progress.Meet(row.XID, row.SCN)
}

// passesOver deals with a row that a skipped transaction loses, and reports whether it was one.
func (p *Pipeline) passesOver(row *contents.Row, due bool) (bool, error) {
	s := p.skip(row)
	if s == nil {
		return false, nil
	}
	t := p.open.Find(row.Container, row.XID)
	switch {
	case row.Code == contents.DDL || p.pieces[row.Address.Thread] != nil:
		return false, nil
	case row.Code == contents.Commit:
		s.Commit(row.SCN, due)
		return t == nil, nil
	case row.Code == contents.Rollback && row.XID == s.XID:
		s.RollBack(row.SCN)
		return false, nil
	case t != nil && t.XID != s.XID:
		return true, p.forget(t)
	}
	return true, nil
}
