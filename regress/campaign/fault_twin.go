package main

import (
	"math/rand/v2"
	"os"
	"time"
)

// twin starts a second loader on the same state folder, which must not get to work.
func twin() faultKind {
	return faultKind{"twin", 1, always, func(r *round, dice *rand.Rand) bool {
		first, hit := r.strikeAt(atTarget|atDisk, dice, (*process).freeze)
		if !hit {
			return false
		}
		second := r.start("run", loadFile)
		second.want(later, done) // the first may have been at its very end
		first.wake()
		first.want(done, later)
		return second.exit == later
	}}
}

// rival starts a loader of the same name with a state folder of its own, and lets the two race.
func rival() faultKind {
	fits := func(p pair) bool { return p.to.fences || p.to.local }
	return faultKind{"rival", 1, fits, func(r *round, dice *rand.Rand) bool {
		first, hit := r.strikeAt(atTarget|atDisk, dice, (*process).freeze)
		if !hit {
			return false
		}
		arrived := make(chan struct{})
		r.steps.arm(atTarget|atDisk, 1+dice.IntN(1+r.usual.sum(atTarget)/2), func(string) { close(arrived) })
		second := r.startAway()
		second.endsWithin(lockWait, arrived)
		first.wake()
		if r.to.keepsPosition {
			second.wantRaceOver()
		} else {
			second.want(stopped, later) // it has no position
		}
		first.wantRaceOver()
		return true
	}}
}

// lockWait is how long a second loader gets, since it may be waiting for a lock of the first.
const lockWait = 1500 * time.Millisecond

// pause wakes a loader after another has taken over. It counts if that one has finished, or has shut the first out.
func pause() faultKind {
	fits := func(p pair) bool { return p.to.fences && p.to.keepsPosition }
	return faultKind{"pause", 2, fits, func(r *round, dice *rand.Rand) bool {
		first, hit := r.strikeAt(atTarget|atDisk, dice, (*process).freeze)
		if !hit {
			return false
		}
		second := r.startAway()
		finished := second.endsWithin(lockWait+r.usualTime, nil) && second.exit == done
		first.wake()
		first.wantRaceOver()
		second.wantRaceOver()
		return finished || first.exit != done
	}}
}

func (r *round) startAway() *process {
	r.must(os.RemoveAll(r.path(awayState)))
	return r.start("run", awayFile)
}

// wantRaceOver also lets the loser stop at a source that has let go of what the winner has read. It exits 75
// for that only if it can read the winner's position, which an open Kafka transaction may hide.
func (p *process) wantRaceOver() {
	if p.wait() != stopped || p.r.to.server != kafka || !p.said("captured lacks") && !p.said("the outbound server XOUT") {
		p.want(done, later)
	}
}
