package redo

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/redoload/redoload/loader/assemble"
)

// marks are moments of the merge from which it can be read again. A transaction may begin in one
// thread and be rolled back in another, so all threads go back to one moment.
type marks struct {
	list []mark
	// kept is how many were left by the last pruning.
	kept int
}

// mark has the place of each feed at a moment when nothing above scn had been dealt with.
type mark struct {
	scn    uint64
	places []place
}

func (ms *marks) add(scn uint64, feeds []*feed) {
	now := mark{scn: scn}
	for _, t := range feeds {
		now.places = append(now.places, t.at)
	}
	if n := len(ms.list); n > 1 && ms.list[n-1].scn == scn {
		ms.list = ms.list[:n-1]
	}
	ms.list = append(ms.list, now)
}

// before returns the index of the last mark that precedes all records of an SCN.
func (ms *marks) before(scn uint64) int {
	return max(sort.Search(len(ms.list), func(i int) bool { return ms.list[i].scn >= scn })-1, 0)
}

// prune keeps the marks that an open transaction needs, or one that begins at scn or later.
func (ms *marks) prune(oldest *assemble.Transaction, scn uint64) {
	if len(ms.list) < 2*ms.kept+16 {
		return
	}
	needed := map[int]bool{}
	for t := oldest; t != nil; t = t.Newer() {
		needed[ms.before(t.Origin.SCN)] = true
	}
	recent, kept := ms.before(scn), ms.list[:0]
	for i, m := range ms.list {
		if needed[i] || i >= recent {
			kept = append(kept, m)
		}
	}
	ms.list, ms.kept = kept, len(kept)
}

// cursors returns how far each thread has come, and from where it must be read again.
func (m *merge) cursors(open *assemble.Assembler) []threadCursor {
	oldest := open.Oldest()
	m.marks.add(m.high, m.feeds)
	m.marks.prune(oldest, m.high)
	var threads []threadCursor
	for i, t := range m.feeds {
		c := threadCursor{Thread: t.number, Next: t.at, Reread: t.at, Earlier: open.HasIncomplete()}
		switch {
		case len(m.feeds) == 1:
			c.Reread = m.groupOf(oldest, t.at)
		case oldest != nil:
			if places := m.marks.list[m.marks.before(oldest.Origin.SCN)].places; i < len(places) && places[i].known() {
				c.Reread = places[i]
			} else {
				c.Reread = t.first
			}
		}
		threads = append(threads, c)
	}
	if len(m.feeds) > 1 {
		clear(m.firstSCNs)
	}
	slices.SortFunc(threads, func(a, b threadCursor) int { return cmp.Compare(a.Thread, b.Thread) })
	return threads
}

// groupOf returns the group in which a transaction of the only thread began, or without one that of the next record.
func (m *merge) groupOf(oldest *assemble.Transaction, next place) place {
	group := next
	if group.Record = 0; oldest != nil {
		log := place{Resetlogs: oldest.Origin.Resetlogs, Sequence: oldest.Origin.Sequence}
		if log.compareLog(next) != 0 {
			group = log
			group.FirstSCN = m.firstSCNs[log]
		}
		group.Block = oldest.Origin.Block
	}
	maps.DeleteFunc(m.firstSCNs, func(log place, _ uint64) bool { return log.compareLog(group) < 0 })
	return group
}
