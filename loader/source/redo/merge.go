package redo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// merge puts the records of all threads in order of SCN, and of thread within an SCN. A record
// has its turn only when no other thread can still come up with an earlier one.
type merge struct {
	stock  *stock
	start  cursor
	zone   *time.Location
	tables *layouts
	feeds  []*feed
	// seen is the history whose threads all have a feed.
	seen *history

	// replaying is true until each thread is where earlier runs left it.
	replaying bool
	// settled is the SCN below which all has been dealt with, and high that of the highest record of this run.
	settled, high uint64
	marks         marks
	// firstSCNs gives the first SCN of each log that has been left, by its place at block 0.
	firstSCNs map[place]uint64
	bytes     int64

	// reading is the context of the prefetches. It is nil between the rounds of a run that does not follow.
	reading context.Context
	cancel  context.CancelFunc
	readers sync.WaitGroup
	wake    chan struct{}

	// last is the latest standstill.
	last    standstill
	notices notices
	warned  bool
}

func newMerge(logs *stock, s start, zone *time.Location, tables *layouts) *merge {
	m := &merge{stock: logs, start: s.cursor, zone: zone, tables: tables, replaying: true, firstSCNs: map[place]uint64{}, wake: make(chan struct{}, 1)}
	h := logs.latest()
	for i, c := range s.cursor.Threads {
		// A thread that never had a log is forgotten with its entry in redo~threads.
		if from := s.from[i]; from.known() || slices.Contains(logs.settings.Threads, c.Thread) {
			floor := min(from.FirstSCN, h.ends[from.Resetlogs])
			m.feeds = append(m.feeds, &feed{number: c.Thread, first: from, at: from, reached: c.Next, floor: floor, safe: floor})
		}
	}
	for _, number := range logs.settings.Threads {
		m.enlist(number)
	}
	m.warnOfUnnamed(h)
	m.marks.add(0, m.feeds)
	if m.settled = s.progress.SCN; len(s.progress.Delivered) == 0 {
		m.settled++
	}
	return m
}

// size returns how much there is to read, or 0 for a run that has no end.
func (m *merge) size() (bytes int64) {
	if m.stock.settings.Follow {
		return 0
	}
	for _, t := range m.feeds {
		logs := m.stock.latest().threads[t.number]
		for _, log := range logs[logs.find(t.at):] {
			if bytes += log.BytesFrom(logfile.FirstBlock); placeIn(log.Header, 0).compareLog(t.at) == 0 {
				bytes += log.BytesFrom(t.at.Block) - log.BytesFrom(logfile.FirstBlock)
			}
			if log.Current {
				bytes -= log.BytesFrom(log.end(m.stock.settings.Checksums).Block)
			}
		}
	}
	return max(bytes, 0)
}

// begin starts to read, unless that is under way. Without --follow, it fixes how far.
func (m *merge) begin() error {
	if m.reading != nil {
		return nil
	}
	if _, err := m.stock.list(); err != nil {
		return err
	}
	m.reading, m.cancel = context.WithCancel(context.Background())
	// All limits are fixed before any thread is found closed, or it might open again within another's.
	for _, t := range m.feeds {
		m.prepare(t)
	}
	for _, t := range m.feeds {
		m.run(t.prefetch)
	}
	return nil
}

func (m *merge) launch(t *feed) {
	m.prepare(t)
	m.run(t.prefetch)
}

func (m *merge) prepare(t *feed) {
	stretches := 2 + max(drafters(), 2)
	if !t.replaying() {
		t.reached = t.at
	}
	p := &prefetch{
		ready: make(chan *stretch, stretches), spare: make(chan *stretch, stretches), wake: m.wake,
		stock: m.stock, number: t.number, start: m.start, zone: m.zone, tables: m.tables, reached: t.reached,
		want: t.at, copies: copies{checksums: m.stock.settings.Checksums},
	}
	p.want.Record = 0
	if logs := m.stock.latest().threads[t.number]; len(logs) > 0 && !m.stock.settings.Follow {
		p.limit = logs[len(logs)-1].end(p.copies.checksums)
	}
	for range stretches {
		p.spare <- &stretch{drafts: new(drafts)}
	}
	t.prefetch, t.stretch, t.horizon, t.lull, t.err = p, nil, 0, nil, nil
}

func (m *merge) run(p *prefetch) {
	ctx := m.reading
	m.readers.Go(func() { p.run(ctx) })
}

// stop ends the prefetches and waits for them. What they have read ahead is dropped.
func (m *merge) stop() {
	if m.reading != nil {
		m.cancel()
		m.readers.Wait()
		m.reading = nil
	}
}

// pick returns the thread whose turn it is, and the highest SCN for which that holds. If it has no
// stretch, it is the one to wait for. turned says that a stretch has been used up.
func (m *merge) pick() (next *feed, upTo uint64, turned bool) {
	for _, t := range m.feeds {
		turned = m.fill(t) || turned
	}
	if h := m.stock.latest(); h != m.seen {
		m.seen = h
		for number, logs := range h.threads {
			if m.enlist(number) {
				slog.Info(fmt.Sprintf("redo thread %d has turned up, with %s", number, logs[0].Path))
				m.warnOfUnnamed(h)
			}
		}
	}
	m.replaying = m.replaying && slices.ContainsFunc(m.feeds, (*feed).replaying)
	// All that is read again was dealt with before all that is new.
	counts := func(t *feed) bool { return !m.replaying || t.replaying() }
	for _, t := range m.feeds {
		if counts(t) && (next == nil || t.bound() < next.bound() || t.bound() == next.bound() && t.number < next.number) {
			next = t
		}
	}
	upTo = math.MaxUint64
	for _, t := range m.feeds {
		switch {
		case t == next || !counts(t):
		case t.number < next.number:
			upTo = min(upTo, t.bound()-1)
		default:
			upTo = min(upTo, t.bound())
		}
	}
	return next, upTo, turned
}

// complete returns the SCN up to which no commit is still to come.
func (m *merge) complete() uint64 {
	lowest, highest := uint64(math.MaxUint64), uint64(0)
	for _, t := range m.feeds {
		bound := max(t.safe, t.horizon)
		if len(m.feeds) > 1 {
			bound = max(bound, t.bound()) // the merge rests on it anyway
		}
		lowest, highest = min(lowest, bound), max(highest, t.safe, t.floor)
	}
	if lowest == math.MaxUint64 {
		lowest = highest
	}
	m.settled = max(m.settled, lowest)
	return max(lowest, 1) - 1
}

// checkLate is for a record below what is settled. Within one thread, the log's order is the right one.
func (m *merge) checkLate(t *feed, record *logfile.Record) error {
	if len(m.feeds) == 1 || m.replaying || record.SCN <= m.start.After || !record.HasVectors() {
		return nil
	}
	return change.Stopf("thread %d has redo at SCN %d (%s, block %d), but the run has gone on to SCN %d without waiting for it, "+
		"so its commits would come out of order", t.number, record.SCN, t.stretch.log.Path, record.Block, m.settled-1).
		WithCure("name every thread in redo~threads, and give the logs of each; then bring all selected tables up to date by other means as of "+
			`an SCN N, and go on with "redoload position FILE --set-scn N". Where the target may get commits twice, N can be %d`, record.SCN-1)
}

// branch goes on in the newest incarnation, if nothing of what that has undone has been dealt with.
// What else may be done takes the position as the target has it, and so a new run.
func (m *merge) branch(from change.Identity) error {
	h := m.seen
	until, descends := h.ends[from.Resetlogs]
	if !descends || m.settled > until || m.high >= until {
		return change.Errorf(change.Passing, "the database was opened with RESETLOGS at SCN %d, and its earlier logs have been read to SCN %d",
			h.identity.ResetlogsSCN, m.settled-1).WithCure("run again: the next run checks whether the target has commits that the database has lost")
	}
	m.stop()
	for _, t := range m.feeds {
		if end, known := h.ends[t.at.Resetlogs]; known {
			t.floor, t.safe = min(t.floor, end), min(t.safe, end)
		}
	}
	slog.Info(fmt.Sprintf("the database was opened with RESETLOGS at SCN %d; going on in its new incarnation", h.identity.ResetlogsSCN))
	return m.begin()
}

// await waits for news from any thread, and reports whether it came in time.
func (m *merge) await(ctx context.Context, deadline time.Time) bool {
	wait := time.Until(deadline)
	if wait <= 0 {
		return false
	}
	select {
	case <-m.wake:
		return true
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return false
}

// stand notes that nothing more can be merged for now, because of one thread.
func (m *merge) stand(t *feed) {
	ahead := func(other *feed) bool { return other.stretch != nil }
	m.last = standstill{thread: t.number, lull: *t.lull, scn: max(t.floor, 1) - 1, holds: slices.ContainsFunc(m.feeds, ahead)}
	if m.stock.settings.Follow {
		m.notices.note(m.last, m.stock.latest().files.Unreadable)
	}
}

// conclude takes the fault or the io.EOF that reading has come to, and adds the files that may be the logs it needs.
func (m *merge) conclude(err error) error {
	h := m.stock.latest()
	unreadable := slices.Clone(h.files.Unreadable)
	if !errors.Is(err, io.EOF) {
		return errors.Join(append(unreadable, err)...)
	}
	if m.stock.settings.Follow {
		return err
	}
	m.stop()
	switch {
	case m.last.sequence == 0:
		return errors.Join(append(unreadable, change.Stopf("redo~threads names thread %d, and none of its logs is at hand", m.last.thread).
			WithCure("add them with an input~redo line; or, if the database has no such thread, take it out of redo~threads"))...)
	case len(unreadable) > 0 && !m.last.current:
		return errors.Join(unreadable...)
	case m.last.holds:
		m.last.tell("the run ends here, as it needs")
	}
	for _, fault := range unreadable {
		slog.Warn(change.Headline(fault))
	}
	return err
}
