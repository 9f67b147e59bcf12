package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/redoload/redoload/regress/errand"
	"github.com/redoload/redoload/regress/program"
)

// mostFailures ends a campaign whose rounds keep failing.
const mostFailures = 10

// campaign hands out rounds, and counts how they went.
type campaign struct {
	settings
	pairs   []pair
	servers *servers
	// program is the absolute path of the one to try.
	program string
	// scratch holds the rounds' folders, unless it is empty.
	scratch string
	out     io.Writer

	mu sync.Mutex
	// next is the number of the next round, and running counts those under way.
	next, running int
	tally         tally
	failures      []error
}

// run runs a campaign, or the one round that the settings choose. Its error has that of each round that failed.
func run(ctx context.Context, s settings, out io.Writer) (err error) {
	t := errand.New(ctx, "", nil)
	defer t.End(&err)
	c := &campaign{settings: s, servers: newServers(t), out: out, next: max(s.round, 0)}
	if c.pairs, err = s.pairs(); err != nil {
		return err
	}
	if s.binary == "" {
		c.program = filepath.Join(t.TempDir(), "redoload")
		err = program.Build(ctx, c.program)
	} else {
		c.program, err = filepath.Abs(s.binary)
	}
	if err != nil {
		return err
	}
	began := time.Now()
	var workers sync.WaitGroup
	for range s.jobs {
		workers.Go(func() { c.work(ctx) })
	}
	workers.Wait()
	c.tally.print(out)
	fmt.Fprintf(out, "\nseed %d: %d faults hit in %d sound rounds, on %d pairs, in %s; %d rounds failed\n",
		s.seed, c.tally.hits, c.tally.rounds, len(c.tally.byPair), time.Since(began).Round(time.Second), len(c.failures))
	return errors.Join(append(c.failures, ctx.Err())...)
}

func (c *campaign) work(ctx context.Context) {
	for number, more := c.take(); more && ctx.Err() == nil; number, more = c.take() {
		p, began := c.plan(number, c.pairs), time.Now()
		hits, err := c.play(ctx, p)
		c.mu.Lock()
		if c.running--; err == nil {
			c.tally.add(p.pair, hits)
			fmt.Fprintf(c.out, "round %d, %s: %d of %d faults hit, in %.1fs\n", number, p.pair, len(hits), len(p.faults), time.Since(began).Seconds())
		} else if ctx.Err() == nil {
			c.failures = append(c.failures, fmt.Errorf("round %d, %s: %w\nrepeat it with: %s", number, p.pair, err, c.command(number)))
			fmt.Fprintf(c.out, "round %d, %s: FAILED: %.300s\n", number, p.pair, err)
		}
		c.mu.Unlock()
	}
}

// take returns the number of a round that is still needed. The worker that ends last makes up for faults that missed.
func (c *campaign) take() (number int, more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.round >= 0 {
		more = c.next == c.round
	} else {
		more = c.tally.hits+c.running*c.perRound < c.faults && len(c.failures) < mostFailures
	}
	if !more {
		return 0, false
	}
	c.next, c.running = c.next+1, c.running+1
	return c.next - 1, true
}
