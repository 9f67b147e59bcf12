package change

import "slices"

// SkipState is how far the source has followed a transaction that it is to drop. It is stored.
type SkipState string

// The states. All but the first two are final.
const (
	SkipAsked SkipState = "asked"
	// SkipMet is a transaction that no longer holds back the point to read again from.
	SkipMet        SkipState = "met"
	SkipCommitted  SkipState = "committed"
	SkipRolledBack SkipState = "rolled back"
	// SkipVanished is one whose slot another has taken, so that it may have committed.
	SkipVanished SkipState = "vanished"
	// SkipTooLate is one that the position had passed already.
	SkipTooLate SkipState = "too late"
)

// Skip is a transaction whose rows the source drops. Its DDL is still followed, as later rows could not be read without.
type Skip struct {
	XID   XID       `json:"xid"`
	State SkipState `json:"state"`
	// SCN is where it has ended.
	SCN uint64 `json:"scn,omitempty"`
	// Resetlogs is the incarnation in which it was met. A later one may give the XID to another transaction.
	Resetlogs uint32 `json:"resetlogs,omitempty"`
}

// Pending reports whether the transaction's end is still to come.
func (s Skip) Pending() bool { return s.State == SkipAsked || s.State == SkipMet }

// Precedes reports whether the transaction is of an earlier incarnation.
func (s Skip) Precedes(now Identity) bool { return s.Resetlogs != 0 && s.Resetlogs != now.Resetlogs }

// Skips keep the transactions that have ended too, since a restart may read a part of one again.
type Skips []Skip

// Pending reports whether any is.
func (skips Skips) Pending() bool { return slices.ContainsFunc(skips, Skip.Pending) }

// Lost reports whether the transaction has ended so that the target may lack its rows.
func (s Skip) Lost() bool { return s.State == SkipCommitted || s.State == SkipVanished }

// LostSince returns those that are Lost, and were not before.
func (skips Skips) LostSince(before Skips) (lost []XID) {
	for _, s := range skips {
		if s.Lost() && !slices.ContainsFunc(before, func(old Skip) bool { return old.XID == s.XID && old.Lost() }) {
			lost = append(lost, s.XID)
		}
	}
	return lost
}

// InSlot reports whether Meet has any interest in an XID.
func (skips Skips) InSlot(xid XID) bool {
	return slices.ContainsFunc(skips, func(s Skip) bool { return s.XID.Segment == xid.Segment && s.XID.Slot == xid.Slot })
}

// Meet is told of each sign of a transaction, and returns its Skip if it is to be dropped.
// One that has ended is not met beyond its end, and none outlives its incarnation.
func (p *Progress) Meet(xid XID, scn uint64) (found *Skip) {
	for i := range p.Skips {
		switch s := &p.Skips[i]; {
		case s.Precedes(p.Source) && scn >= p.Source.ResetlogsSCN:
			s.RollBack(p.Source.ResetlogsSCN)
		case s.XID == xid && s.State == SkipAsked:
			s.State, s.Resetlogs, found = SkipMet, p.Source.Resetlogs, s
		case s.XID == xid && (s.State == SkipMet || scn <= s.SCN):
			found = s
		case s.State == SkipMet && s.XID.Segment == xid.Segment && s.XID.Slot == xid.Slot && s.XID.Sequence < xid.Sequence:
			s.State, s.SCN = SkipVanished, scn
		}
	}
	return found
}

// Commit notes the transaction's commit. due is false for one that was delivered before, or precedes the start point.
func (s *Skip) Commit(scn uint64, due bool) {
	if due {
		s.State, s.SCN = SkipCommitted, max(s.SCN, scn)
	} else if s.Pending() {
		s.State, s.SCN = SkipTooLate, scn
	}
}

// RollBack notes that the transaction has left nothing.
func (s *Skip) RollBack(scn uint64) {
	if s.Pending() {
		s.State, s.SCN = SkipRolledBack, scn
	}
}
