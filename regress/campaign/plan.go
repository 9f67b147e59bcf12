package main

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
)

type pair struct {
	from sourceKind
	to   targetKind
}

func (p pair) String() string { return p.from.name + ":" + p.to.name }

func (p pair) end(at place) end {
	if at == atSource {
		return p.from.end
	}
	return p.to.end
}

// plan is all that the seed fixes of a round.
type plan struct {
	pair
	number int
	// seed is the round's own.
	seed   uint64
	faults []faultKind
}

// has reports whether the name of one of its faults matches a pattern.
func (p plan) has(pattern string) bool {
	return slices.ContainsFunc(p.faults, func(f faultKind) bool { return matches(pattern, f.name) })
}

// losesPosition reports whether the operator may have to set the position anew.
func (p plan) losesPosition() bool { return !p.to.keepsPosition && p.has("*-state") }

// loads reports whether the loader begins with an initial load.
func (p plan) loads() bool { return p.from.live && p.to.tables && p.seed&1 == 1 }

// hasLanes reports whether the rows reach a database's server on several connections.
func (p plan) hasLanes() bool { return p.to.tables && p.to.restarts && p.seed&2 == 2 }

func matches(pattern, name string) bool {
	found, _ := path.Match(pattern, name) // a malformed one matches nothing
	return found
}

// pairs returns those that the settings pick, in the order of their visits.
func (s settings) pairs() (pairs []pair, err error) {
	for _, from := range sources() {
		for _, to := range targets() {
			if p := (pair{from, to}); matches(s.pair, p.String()) && len(s.deck(p)) > 0 {
				pairs = append(pairs, p)
			}
		}
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("no pair matches %q and has a fault that matches %q; docs/testing.md has the names", s.pair, s.fault)
	}
	shuffle(rand.New(rand.NewPCG(s.seed, 0)), pairs)
	return pairs, nil
}

// deck has each fault that can strike a pair, as often as it weighs.
func (s settings) deck(p pair) (deck []faultKind) {
	for _, f := range faults() {
		if matches(s.fault, f.name) && f.fits(p) && (!s.fakeKafka || !restartsBroker(p, f)) {
			deck = append(deck, slices.Repeat([]faultKind{f}, f.weight)...)
		}
	}
	return deck
}

func restartsBroker(p pair, f faultKind) bool {
	return f.name == restart(atSource).name && p.from.server == kafka || f.name == restart(atTarget).name && p.to.server == kafka
}

func (s settings) plan(number int, pairs []pair) plan {
	dice := rand.New(rand.NewPCG(s.seed, uint64(number)+1))
	p := plan{pair: pairs[number%len(pairs)], number: number, seed: dice.Uint64()}
	deck := s.deck(p.pair)
	// A broker's restart takes as long as a round, and holds up the others.
	if quick := slices.DeleteFunc(slices.Clone(deck), func(f faultKind) bool { return restartsBroker(p.pair, f) }); dice.IntN(3) > 0 && len(quick) > 0 {
		deck = quick
	}
	for len(p.faults) < s.perRound {
		shuffle(dice, deck)
		p.faults = append(p.faults, deck[:min(len(deck), s.perRound-len(p.faults))]...)
	}
	return p
}

func shuffle[T any](dice *rand.Rand, list []T) {
	dice.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}
