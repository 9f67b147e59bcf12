package redo

import (
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// feed is one thread's records, as the merge takes them from its prefetch.
type feed struct {
	number uint16
	// first is where this run began to read, at is the next record, and reached is how far earlier runs came.
	first, at, reached place

	prefetch *prefetch
	// stretch holds the next record, in its group of that index. It is nil if that has not been read yet.
	stretch *stretch
	group   int

	// No record is still to come below floor. safe is the same by the word of groups and headers alone.
	floor, safe uint64
	// horizon takes their place while the thread is not at work.
	horizon uint64
	// lull and err say why no stretch is on its way.
	lull *lull
	err  error
}

func (t *feed) replaying() bool { return t.at.before(t.reached) }

func (t *feed) current() *logfile.Group { return &t.stretch.Groups[t.group] }

// bound returns the SCN of the next record, or the lowest that it can have.
func (t *feed) bound() uint64 {
	if t.stretch != nil {
		return t.current().Records[t.at.Record].SCN
	}
	return max(t.floor, t.horizon)
}

// fill moves on to the next record, as far as that takes no waiting. It reports whether it has used up a stretch.
func (m *merge) fill(t *feed) (turned bool) {
	for {
		if t.stretch == nil {
			select {
			case t.stretch = <-t.prefetch.ready:
			default:
				return turned
			}
			t.group, t.lull, t.err, t.horizon = 0, t.stretch.lull, t.stretch.err, t.stretch.horizon
		}
		s := t.stretch
		for ; t.group < len(s.Groups); t.group++ {
			group := &s.Groups[t.group]
			if t.at.Block != group.Block || t.at.Record == 0 {
				t.at, t.safe = placeIn(s.log, group.Block), max(t.safe, min(group.SCN, s.until))
			}
			if t.at.Record < len(group.Records) && group.Records[t.at.Record].SCN < s.until {
				return turned
			}
			t.at = placeIn(s.log, group.End)
			m.bytes += int64(group.End-group.Block) * int64(s.log.BlockSize)
		}
		m.leave(t, s)
		s.drafts.done.Wait()
		t.prefetch.spare <- s
		t.stretch, turned = nil, true
	}
}

// leave takes note of what follows a stretch's groups.
func (m *merge) leave(t *feed, s *stretch) {
	if s.log != nil {
		m.firstSCNs[place{Resetlogs: s.log.Resetlogs, Sequence: s.log.Sequence}] = s.log.FirstSCN
	}
	if s.floor == 0 {
		return
	}
	if t.at, t.floor, t.safe = s.next, max(t.floor, s.floor), max(t.safe, s.floor); !t.first.known() {
		t.first = s.next
	}
	m.marks.add(m.high, m.feeds)
}
