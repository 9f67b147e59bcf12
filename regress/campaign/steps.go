package main

import (
	"math"
	"math/rand/v2"
	"path"
	"strings"
	"sync"

	"github.com/redoload/redoload/regress/diskrig"
)

// place is where a loader takes a step. Several can be joined with |.
type place uint8

const (
	atSource place = 1 << iota
	atTarget
	atDisk
)

func (at place) String() string {
	return map[place]string{atSource: "source", atTarget: "target", atDisk: "disk"}[at]
}

// counts has a number of steps for each place.
type counts [atDisk + 1]int

func (c counts) sum(places place) (n int) {
	for at := atSource; at <= atDisk; at <<= 1 {
		if places&at != 0 {
			n += c[at]
		}
	}
	return n
}

// steps counts what a loader does to the outside: each message to or from a server, and the
// moments before and after each change to its disk. A step waits for the trap that it springs.
type steps struct {
	mu     sync.Mutex
	counts counts
	// trap is called at the nth step at these places.
	places place
	nth    int
	trap   func(step string)
}

func (s *steps) take(at place, step string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts[at]++; s.trap != nil && s.counts.sum(s.places) >= s.nth && s.places&at != 0 {
		s.trap(step)
		s.trap = nil
	}
}

// onDisk leaves out the files that only tell of a run.
func (s *steps) onDisk(step diskrig.Step) {
	if name := path.Base(step.Path); name != "lock" && !strings.Contains(name, "status") {
		s.take(atDisk, step.String())
	}
}

func (s *steps) arm(places place, nth int, trap func(step string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts, s.places, s.nth, s.trap = counts{}, places, nth, trap
}

func (s *steps) reset() { s.arm(0, 0, nil) }

func (s *steps) taken() counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// runUntil starts the loader, and returns when it has ended, or when act has been called at its nth step.
// act must neither wait for the loader, nor use the disk, nor end the round.
func (r *round) runUntil(places place, nth int, act func(*process)) (p *process, hit bool) {
	started, sprung := make(chan *process, 1), make(chan struct{})
	r.steps.arm(places, nth, func(step string) {
		if p, ok := <-started; ok {
			r.note("step %d: %s", nth, step)
			act(p)
			close(sprung)
		}
	})
	func() {
		defer close(started)
		p = r.start("run", loadFile)
		started <- p
	}()
	p.endsWithin(hangLimit, sprung)
	taken := r.steps.taken()
	r.steps.reset()
	select {
	case <-sprung:
		return p, true
	default:
	}
	if p.want(done, later); p.exit == done {
		r.usual, r.usualTime = taken, p.took
	}
	r.note("missed: the run ended before step %d", nth)
	return p, false
}

// strikeAt is runUntil for a random step. The later ones are likelier, since the first only open source and target.
func (r *round) strikeAt(places place, dice *rand.Rand, act func(*process)) (p *process, hit bool) {
	return r.runUntil(places, 1+int(math.Sqrt(dice.Float64())*0.95*float64(r.usual.sum(places))), act)
}
