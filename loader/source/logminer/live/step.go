package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/logminer/contents"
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

// step is a window and its rows.
type step struct {
	window
	rows *spool
	// names is nil where LogMiner has a dictionary.
	names *names
	order order
	// addresses has each thread's highest address, this step and those before it taken together.
	addresses map[uint16]address
	// rsIDs has the same as the view spells them, where this step has raised them.
	rsIDs       map[uint16]string
	unaddressed map[unaddressed]bool
}

// unaddressed is a control row without an address, which marks cannot tell from a new one.
type unaddressed struct {
	passed
	code contents.Code
}

// fed is how far the pipeline has come.
type fed struct {
	marks
	from        uint64
	rsIDs       map[uint16]string
	unaddressed map[unaddressed]bool
}

func (f *fed) advance(s *step) {
	f.marks, f.from = f.raised(s.end, s.addresses), s.from
	if f.rsIDs == nil {
		f.rsIDs, f.unaddressed = map[uint16]string{}, map[unaddressed]bool{}
	}
	maps.Copy(f.rsIDs, s.rsIDs)
	maps.Copy(f.unaddressed, s.unaddressed)
	maps.DeleteFunc(f.unaddressed, func(u unaddressed, _ bool) bool { return u.SCN < f.from })
}

// order knows, part of the way through a step, the SCN up to which all its commits
// have gone by. They come by SCN, but for those that reached the log late.
type order struct {
	highest uint64
	// late are the SCNs of the commits still to come that follow a higher one.
	late []uint64
	// reached is the highest SCN that has gone by.
	reached uint64
}

func (o *order) add(scn uint64) {
	if scn < o.highest {
		o.late = append(o.late, scn)
	}
	o.highest = max(o.highest, scn)
}

// pass takes the commits in the order of add.
func (o *order) pass(scn uint64) (settled uint64) {
	if scn < o.reached {
		o.late = o.late[1:]
	}
	if o.reached = max(o.reached, scn); len(o.late) > 0 {
		return max(min(o.reached, slices.Min(o.late)), 1) - 1
	}
	return max(o.reached, 1) - 1
}

// mine makes the next step, unless its first log is not shipped yet.
func (s *Source) mine(ctx context.Context) error {
	for {
		if s.shipping != nil {
			s.shipping.behind = ""
		}
		db, err := s.home.connect(ctx, s.tuning.sessionAge)
		if err != nil {
			return err
		}
		w, blocked, err := s.choose(ctx, db)
		if err != nil {
			return err
		}
		if blocked != nil && s.cursor.Loose && s.fed.SCN < s.cursor.Reread && blocked.until > s.cursor.Reread && blocked.until <= s.cursor.After+1 {
			// The view lists logs that were removed behind RMAN's back, and the start point does not need them.
			s.cursor.Reread, s.cursor.Needs = blocked.until, nil
			s.rewind()
			continue
		}
		if blocked != nil {
			if clear(s.miner.unreadable); s.shipping != nil {
				return s.shipping.meet(blocked, s.round.goal)
			}
			return doubtful{blocked.stop()}
		}
		if err := s.lookForEnded(ctx); err != nil {
			return err
		}
		if s.step, err = s.collect(ctx, db.Facts(), w); err == nil {
			s.stepBytes = min(2*s.stepBytes, s.tuning.mostStep)
			return nil
		}
		if s.passDamage(err, w) {
			continue
		}
		if s.miner.forsake(ctx, err, w) {
			slog.Warn(fmt.Sprintf("%v; looking for another copy of the log", err))
			continue
		}
		if outOfMemory(err) {
			s.stepBytes = max(min(s.stepBytes/2, s.tuning.leastStep), 1)
			s.miner.Drop()
		}
		return explain(err, w)
	}
}

// passDamage goes on behind damaged redo that precedes a given start point. Once mining
// has passed that point, what is mined again belongs to open transactions, and is needed.
func (s *Source) passDamage(err error, w window) bool {
	c := &s.cursor
	d, damaged := errors.AsType[damage](err)
	if !damaged || !c.Given || c.highest() > c.After || d.scn < c.Reread || d.scn > c.After {
		return false
	}
	slog.Warn(fmt.Sprintf("the redo at SCN %d is missing or damaged; it precedes the start point, SCN %d, so mining begins behind it", d.scn, c.After))
	c.Reread, c.Needs = d.scn+1, w.logs.needs(d.scn+1, nil)
	s.rewind()
	return true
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
