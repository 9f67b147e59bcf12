package redo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// stretch is some write groups of a log, checked and sorted, or news of a thread that has none.
type stretch struct {
	logfile.Batch
	drafts *drafts
	// log is the copy that was read. A later incarnation has undone its redo from SCN until on.
	log   *logfile.Header
	until uint64
	// next is the place after the stretch.
	next place
	// floor is an SCN below which the thread has no more commits, as far as a header says.
	floor uint64
	// horizon is the same for a thread that is not at work.
	horizon uint64
	// lull is set where the thread has no more for now.
	lull *lull
	// err is the fault that ends the thread.
	err error
}

// lull says what a thread without more redo waits for.
type lull struct {
	// sequence is that of the log which must grow if current is set, or else arrive. It is 0 for the thread's first log.
	sequence        uint32
	current, closed bool
}

// prefetch reads one thread's logs on a goroutine of its own, so that reading and
// checksums overlap with decoding. A stretch goes back to spare when it has been used.
type prefetch struct {
	ready, spare chan *stretch
	// wake is shared by all threads, and is told of each stretch.
	wake chan struct{}

	stock  *stock
	tables *layouts
	number uint16
	// start has the start point, and reached is the place that earlier runs came to.
	start   cursor
	zone    *time.Location
	reached place
	// limit ends a run that does not follow.
	limit place

	want   place
	copies copies
	// held is the stretch that is being filled.
	held *stretch
}

// run reads until ctx ends or it has sent a fault, or without --follow a lull.
func (p *prefetch) run(ctx context.Context) {
	defer p.copies.close()
	follow := p.stock.settings.Follow
	look := p.stock.glance
	if !follow {
		look = func() (*history, error) { return p.stock.latest(), nil }
	}
	var wait waiting
	for next := look; p.hold(ctx); {
		// What the others have read by now precedes whatever this thread writes after the next look.
		highest := p.stock.highest.Load()
		h, err := next()
		if err != nil {
			p.fail(err)
			return
		}
		moved, quiet, trouble := p.step(h, !follow || wait.examines())
		switch {
		case moved:
			wait, next = waiting{}, look
			continue
		case trouble != nil && !wait.listed:
			wait.listed, wait.troubled, next = true, time.Now(), p.stock.list
			continue
		case trouble != nil:
			if !wait.bears(trouble, p.patience(h, trouble)) {
				p.fail(fmt.Errorf("%w\n  if it is lost for good, move any bad copy away, bring all selected tables up to date by other "+
					`means as of a later SCN N, and go on with "redoload position FILE --set-scn N"`, trouble.err))
				return
			}
			next = p.stock.look
		case !wait.looked && (!quiet.current || quiet.closed):
			// Before the thread counts as quiet, the online logs' headers must be newer than highest.
			wait.looked, next = true, p.stock.look
			continue
		default:
			if next, wait.troubled = look, (time.Time{}); !quiet.current || quiet.closed {
				next = p.stock.look
			}
		}
		var horizon uint64
		if trouble == nil && p.resting(h, quiet) {
			if horizon = highest; !follow {
				horizon = math.MaxUint64
			}
		}
		if trouble != nil {
			quiet = lull{sequence: p.want.Sequence}
		}
		if (follow || trouble == nil) && wait.isNews(quiet, horizon) {
			p.send(stretch{next: p.want, horizon: horizon, lull: &quiet})
		}
		if !follow && trouble == nil || !wait.pause(ctx) {
			return
		}
	}
}

// step reads what comes next and sends it, or says why there is nothing.
func (p *prefetch) step(h *history, thorough bool) (moved bool, quiet lull, trouble *hitch) {
	logs := h.threads[p.number]
	if !p.want.known() {
		return p.join(logs)
	}
	i := logs.find(p.want)
	if i == len(logs) {
		if p.want.before(p.reached) || !p.want.atStart() {
			return false, quiet, &hitch{err: p.missingAtEnd()}
		}
		return false, lull{sequence: p.want.Sequence, closed: p.want.Closed}, nil
	}
	log := logs[i]
	if err := checkNext(p.want, log.Header); err != nil {
		if !p.within(p.want.Block) && p.want.atStart() && !p.want.before(p.reached) {
			return false, lull{sequence: p.want.Sequence, current: true}, nil // the log has come since the limit was set
		}
		return false, quiet, &hitch{err, placeIn(log.Header, 0).compareLog(p.want) == 0}
	}
	if here := placeIn(log.Header, p.want.Block); here.compareLog(p.want) != 0 || here.FirstSCN != p.want.FirstSCN {
		p.want = placeIn(log.Header, logfile.FirstBlock)
	}
	quiet = lull{sequence: log.Sequence, current: true, closed: log.Current && log.Closed && i == len(logs)-1}
	switch {
	case p.want.Block > log.EndBlock:
		return false, quiet, &hitch{log.Damage(log.EndBlock, errors.New("it ends there, but redo beyond that has been read")), true}
	case p.want.Block == log.EndBlock && !log.Current:
		p.held.Groups = p.held.Groups[:0]
		p.finish(log, log.Header)
		return true, quiet, nil
	}
	header, trouble := p.copies.read(log, p.want.Block, &p.held.Batch, thorough && p.within(p.want.Block))
	if header != nil {
		// What has come since the limit was set is for the next run, but it shows that the thread is at work.
		if p.held.Groups = slices.DeleteFunc(p.held.Groups, func(g logfile.Group) bool { return !p.within(g.Block) }); len(p.held.Groups) > 0 {
			p.advance(log, header)
			return true, quiet, nil
		}
		quiet.closed = false
	}
	switch {
	case !p.within(p.want.Block) && !p.want.before(p.reached):
		quiet.closed, trouble = quiet.closed && trouble == nil, nil
	case trouble != nil:
	case i < len(logs)-1:
		trouble = &hitch{err: change.Stopf("%s (sequence %d) is an online log that was not written to its end, and its archived copy is not at hand",
			log.Path, log.Sequence).WithCure("%s", log.RestoreCure())}
	case p.want.before(p.reached):
		trouble = &hitch{err: p.missingAtEnd()}
	}
	return false, quiet, trouble
}

// within reports whether a block of the present log is for this run.
func (p *prefetch) within(block uint32) bool {
	here := p.want
	here.Block = block
	return p.stock.settings.Follow || here.before(p.limit)
}

// join finds the first log of a thread that had none at the start.
func (p *prefetch) join(logs thread) (moved bool, quiet lull, trouble *hitch) {
	if len(logs) == 0 {
		return false, quiet, nil
	}
	log := logs[logs.entry(p.start, p.zone)]
	if !opensThread(log) && !p.start.precedes(log, p.zone) {
		return false, quiet, &hitch{err: change.Stopf("the logs of thread %d begin only with %s, sequence %d, at SCN %d: "+
			"its commits between the start point and that SCN are missing", p.number, log.Path, log.Sequence, log.FirstSCN).
			WithCure("if nothing has been delivered yet, add its earlier logs; or "+skipCure, log.FirstSCN-1)}
	}
	p.want = placeIn(log.Header, logfile.FirstBlock)
	p.send(stretch{next: p.want, floor: log.FirstSCN})
	return true, quiet, nil
}

// advance sends the groups that have been read from a copy of the log.
func (p *prefetch) advance(log archive, header *logfile.Header) {
	last := &p.held.Groups[len(p.held.Groups)-1]
	// What an abandoned incarnation wrote past the branch is not read, so it need not be whole.
	if last.End == log.EndBlock && !log.Current || last.SCN >= log.until {
		p.finish(log, header)
		return
	}
	p.want = placeIn(header, last.End)
	p.stock.saw(min(highestIn(last)+1, log.until))
	p.send(stretch{Batch: p.held.Batch, log: header, until: log.until, next: p.want})
}

// finish sends the last groups of a log.
func (p *prefetch) finish(log archive, header *logfile.Header) {
	p.copies.close()
	if p.want = after(log.Header); log.Current {
		p.want.FirstSCN = log.until
	}
	floor := min(p.want.FirstSCN, log.until)
	p.stock.saw(floor)
	p.send(stretch{Batch: p.held.Batch, log: header, until: log.until, next: p.want, floor: floor})
}

// resting reports whether the others may go on without a thread that has no more redo. For a closed
// one that takes its online logs: in archives alone, a restart shows only after its first log switch.
func (p *prefetch) resting(h *history, quiet lull) bool {
	listed := p.stock.settings.Threads
	online := func(log archive) bool {
		return slices.ContainsFunc(log.copies, func(c *logfile.Header) bool { return c.Online })
	}
	logs := h.threads[p.number]
	return quiet.closed && len(logs) > 0 && online(logs[len(logs)-1]) ||
		!quiet.current && len(listed) > 0 && !slices.Contains(listed, p.number)
}

func (p *prefetch) patience(h *history, trouble *hitch) time.Duration {
	switch settings := p.stock.settings; {
	case settings.Follow && !trouble.brief:
		return settings.Wait
	case settings.Follow || h.online:
		return min(moment, settings.Wait)
	}
	return 0
}

// missingAtEnd is for logs that end before the place that an earlier run reached.
func (p *prefetch) missingAtEnd() error {
	last := p.want.Sequence
	if p.want.before(p.reached) {
		if last = p.reached.Sequence; p.reached.atStart() {
			last--
		}
	}
	return change.Stopf("the logs at hand end before the position: it still needs sequence %d to %d, from SCN %d",
		p.want.Sequence, last, p.want.FirstSCN).
		WithCure("put them back, if need be with RMAN: RESTORE ARCHIVELOG FROM SEQUENCE %d UNTIL SEQUENCE %d THREAD %d;",
			p.want.Sequence, last, p.number)
}

// hold gets a stretch to fill, unless ctx has ended.
func (p *prefetch) hold(ctx context.Context) bool {
	if p.held == nil {
		select {
		case p.held = <-p.spare:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func (p *prefetch) send(s stretch) {
	if s.log == nil {
		s.Batch = p.held.Batch
		s.Groups = s.Groups[:0]
	}
	s.drafts = p.held.drafts
	s.drafts.begin(s.log, s.Groups, p.tables)
	*p.held = s
	p.ready <- p.held
	p.held = nil
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *prefetch) fail(err error) { p.send(stretch{next: p.want, err: err}) }
