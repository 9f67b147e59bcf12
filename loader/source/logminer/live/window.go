package live

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// round is the way from one io.EOF to the next.
type round struct {
	// goal is the SCN to reach, which had been taken by the time began.
	goal  uint64
	began time.Time
	// asOf is a time before which all commits lie within the goal, or zero.
	asOf time.Time
}

// window is what one step mines. Both bounds are inclusive.
type window struct {
	start, end uint64
	// mined are the logs to add, and logs all from the cursor's Reread on.
	mined, logs logs
	// from is the lowest SCN that a row which the step has not seen can have.
	from uint64
	// last says that the step ends its round.
	last bool
}

// survey returns the threads and their logs from an SCN on. The threads are read
// first, so that all which they have written is in the logs that are listed.
func (s *Source) survey(ctx context.Context, db *session.Session, now session.Status, from uint64) ([]thread, logs, error) {
	threads, err := readThreads(ctx, db)
	if err != nil {
		return nil, nil, err
	}
	all, err := s.listLogs(ctx, db, from, s.history == nil && !now.Standby)
	if err != nil {
		return nil, nil, err
	}
	if s.history != nil {
		return endedThreads(all, s.cursor.Needs, s.history.next.ResetlogsSCN), all, nil
	}
	for i, t := range threads {
		own := all.of(t.number)
		if now.Standby && t.open {
			threads[i].written = from - min(from, 1)
			if len(own) > 0 {
				threads[i].written = own[len(own)-1].next - 1
			}
		}
	}
	return threads, all, nil
}

// endedThreads stands in for V$THREAD, which knows only the current incarnation.
func endedThreads(all logs, needs map[uint16]uint32, branch uint64) []thread {
	numbers := slices.Collect(maps.Keys(needs))
	for _, l := range all {
		numbers = append(numbers, l.thread)
	}
	if len(numbers) == 0 {
		numbers = []uint16{1}
	}
	slices.Sort(numbers)
	var threads []thread
	for _, number := range slices.Compact(numbers) {
		threads = append(threads, thread{number: number, until: branch})
	}
	return threads
}

// withDropped adds the threads that have logs and are no longer in V$THREAD, so that their logs are checked too.
func withDropped(threads []thread, all logs) []thread {
	for _, l := range all {
		if !slices.ContainsFunc(threads, func(t thread) bool { return t.number == l.thread }) {
			threads = append(threads, thread{number: l.thread, enabledAt: l.first})
		}
	}
	return threads
}

// choose returns the next window, or the gap that leaves none.
func (s *Source) choose(ctx context.Context, db *session.Session) (window, *gap, error) {
	asked := time.Now()
	now, err := db.Status(ctx)
	if err != nil {
		return window{}, nil, err
	}
	if err := s.follow(ctx, db, now); err != nil {
		return window{}, nil, err
	}
	if s.round == nil {
		s.round = &round{goal: now.SCN, began: time.Now()}
		if !now.Standby && s.shipping == nil { // shipped redo may be of any age
			s.round.asOf = asked
		}
	}
	threads, all, err := s.survey(ctx, db, now, s.cursor.Reread)
	if err != nil {
		return window{}, nil, err
	}
	if all, err = s.onMiner(ctx, all, s.cursor.Reread, db.Facts()); err != nil {
		return window{}, nil, err
	}
	threads = withDropped(threads, all)
	end, goal := s.bounds(threads, now)
	if end < goal && end <= s.fed.SCN {
		// Nothing is to be had but by passing a thread that stays behind. After this wait, it has nothing to write.
		if err := change.Pause(ctx, s.tuning.idleAfter-time.Since(s.round.began)); err != nil {
			return window{}, nil, err
		}
		return s.choose(ctx, db)
	}
	previous, err := s.readPrevious(ctx, db, all, threads, s.cursor.Reread)
	if err != nil {
		return window{}, nil, err
	}
	w := window{start: s.fed.from, end: min(end, all.cut(s.fed.SCN, s.stepBytes)), logs: all}
	if g := all.firstGap(threads, w.start, previous); g != nil && g.from <= w.end {
		if w.end = g.from - 1; w.end <= s.fed.SCN {
			if s.shipping != nil {
				g.judge(all, threads, s.history != nil)
			}
			return window{}, g, nil
		}
	}
	w.last, w.from = w.end >= goal && s.history == nil, w.end+1
	w.mined = all.where(func(l *log) bool { return l.next > w.start && l.first <= w.end })
	lowest := w.end
	for _, l := range w.mined {
		lowest = min(lowest, l.first)
		if l.next == endless && slices.ContainsFunc(threads, func(t thread) bool { return t.number == l.thread && t.open }) {
			w.from = min(w.from, max(l.first, w.start))
		}
	}
	w.start = max(w.start, lowest)
	return w, nil, nil
}

// bounds returns how far a step may go now, and how far the round must. Neither
// is below what this run or an earlier one has mined.
func (s *Source) bounds(threads []thread, now session.Status) (end, goal uint64) {
	if s.history != nil {
		end = s.history.next.ResetlogsSCN - 1
		end = min(end, max(s.limit.Cap(end), s.fed.SCN, s.cursor.highest()))
		return end, end
	}
	slowest, fastest := uint64(endless), uint64(0)
	for _, t := range threads {
		if t.open {
			slowest, fastest = min(slowest, t.written), max(fastest, t.written)
		}
	}
	if fastest == 0 {
		slowest, fastest = now.SCN, now.SCN
	}
	// A thread's own last SCN is let through: the marks find what else comes at it.
	end, goal = min(slowest, now.SCN), min(s.round.goal, fastest)
	if now.Standby {
		goal = min(goal, end)
	} else if time.Since(s.round.began) >= s.tuning.idleAfter {
		end = max(end, goal)
	}
	mined := max(s.fed.SCN, s.cursor.highest())
	return max(s.limit.Cap(end), mined), max(s.limit.Cap(goal), mined)
}
