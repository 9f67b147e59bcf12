package main

import "math/rand/v2"

// fullDisk counts if the loader has met it. Room is made when the run has ended.
func fullDisk() faultKind {
	fits := func(p pair) bool { return p.to.local || !p.to.keepsPosition }
	return faultKind{"full-disk", 1, fits, func(r *round, dice *rand.Rand) bool {
		room := dice.Int64N(600)
		p, _ := r.strikeAt(atDisk, dice, func(*process) { r.disk.Limit(room) })
		p.want(done, stopped, later)
		r.disk.Limit(-1)
		if p.exit == stopped && !p.said("no space left") && !p.said("full") {
			r.t.Fatalf("the stop does not say that the disk is full:\n%s", &p.output)
		}
		return p.exit != done
	}}
}

// watched is a target whose readers may act on what they see before the power fails.
type watched interface{ read() }

// powerLoss kills the loader, and loses what it has not synced.
func powerLoss() faultKind {
	return faultKind{"power-loss", 2, always, func(r *round, dice *rand.Rand) bool {
		hit := r.killAtStep(dice)
		if target, ok := r.target.(watched); ok && r.to.local {
			target.read()
		}
		r.must(r.disk.PowerLoss(dice))
		return hit
	}}
}
