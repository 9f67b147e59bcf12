package main

import (
	"math/rand/v2"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
)

// cut loses a request or an answer, whole or in part, or ends the connection just after it.
func cut(at place) faultKind {
	return onLink("cut", at, func(l *link, dice *rand.Rand, _ time.Duration) time.Duration {
		l.sever(breakage{delivered: []float64{0, 0, 0.5, 1}[dice.IntN(4)]})
		return 0
	})
}

func stall(at place) faultKind {
	return onLink("stall", at, func(l *link, _ *rand.Rand, silence time.Duration) time.Duration {
		l.stall(silence)
		return silence
	})
}

// halfOpen ends a connection for one side only. A server that has not heard of it keeps
// the session's locks, and may get its last request after the loader has sent that again.
func halfOpen(at place) faultKind {
	return onLink("half-open", at, func(l *link, dice *rand.Rand, silence time.Duration) time.Duration {
		var how breakage
		if dice.IntN(3) == 0 {
			how.linger[stream.Downstream] = silence
		} else {
			how.linger[stream.Upstream], how.delivered = silence, float64(dice.IntN(2))
		}
		l.sever(how)
		return silence
	})
}

// onLink makes a fault of a harm, which returns how long it lasts. The loader must get over it without an operator.
func onLink(name string, at place, harm func(*link, *rand.Rand, time.Duration) time.Duration) faultKind {
	fits := func(p pair) bool { return p.end(at).linked }
	return faultKind{name + "-" + at.String(), 1, fits, func(r *round, dice *rand.Rand) bool {
		var over time.Time
		silence := time.Duration((0.1 + 0.9*dice.Float64()) * float64(r.campaign.silence))
		p, hit := r.strikeAt(at, dice, func(*process) { over = time.Now().Add(harm(r.links[at], dice, silence)) })
		// Kafka's client gives up for good when a late request has put its numbering out of step. The next run goes on.
		if p.wait() != stopped || name != "half-open" || !p.said("sequence desynchronization") {
			p.want(done, later)
		}
		time.Sleep(time.Until(over))
		return hit
	}}
}
