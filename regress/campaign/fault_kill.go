package main

import (
	"math/rand/v2"
	"time"
)

// killAtRandom counts only after the loader's first step.
func killAtRandom() faultKind {
	return faultKind{"kill-at-random", 1, always, func(r *round, dice *rand.Rand) bool {
		p, began := r.runUntil(atSource|atTarget|atDisk, 1, func(*process) {})
		p.endsWithin(time.Duration(dice.Float64()*0.7*float64(r.usualTime)), nil)
		p.kill()
		if p.want(killed, done, later); p.exit == done {
			r.usualTime = p.took / 2
		}
		return began && p.exit == killed
	}}
}

func killAtStep() faultKind { return faultKind{"kill-at-step", 3, always, (*round).killAtStep} }

func (r *round) killAtStep(dice *rand.Rand) bool {
	p, hit := r.strikeAt(atTarget|atDisk, dice, (*process).kill)
	p.want(killed, done, later)
	return hit && p.exit == killed
}
