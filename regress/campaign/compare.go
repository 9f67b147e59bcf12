package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/redoload/redoload/regress/expect"
)

// promise is what a target may repeat. A repeat always has the id of the first message.
type promise int

const (
	never promise = iota
	// onlyWhole is the last checkpoint, with whole transactions, and anyPart any part of it.
	onlyWhole
	anyPart
	// withTheSameID is anything, since a service may get a late request, or all of them again after the state folder is lost.
	// The service itself bounds the other repeats.
	withTheSameID
)

// everything is the SCN for a comparison at the end of a round.
const everything = math.MaxUint64

var errLost = errors.New("lost")

// identity names a change without the loader's id.
type identity struct {
	commit uint64
	xid    string
	seq    int
}

func identify(m expect.Message) identity { return identity{m.CommitSCN, m.XID, m.Seq} }

func isStatement(m expect.Message) bool { return m.Op == "ddl" || m.Op == "truncate" }

// comparison has a slot for each wanted message.
type comparison struct {
	want    []expect.Message
	repeats promise
	through uint64
	places  map[identity]int
	// transaction numbers them, copies counts them in all streams, and ids are those that they came with.
	transaction, copies []int
	ids                 []string
	// byID has the place of each id, and homes the stream of each key.
	byID, homes map[string]int
}

// compare checks that the streams have every wanted message and no other, each key in one
// stream, each stream in commit order with every statement, and no repeat beyond the promise.
// Commits after the SCN through may be missing. Unless that is everything, a repeat may be under way.
func compare(streams [][]expect.Message, want []expect.Message, repeats promise, through uint64) error {
	n := len(want)
	c := comparison{want, repeats, through, map[identity]int{}, make([]int, n), make([]int, n), make([]string, n), map[string]int{}, map[string]int{}}
	for i, m := range want {
		if c.places[identify(m)] = i; i > 0 {
			if c.transaction[i] = c.transaction[i-1]; m.XID != want[i-1].XID {
				c.transaction[i]++
			}
		}
	}
	for i, stream := range streams {
		if err := c.follow(i, stream); err != nil {
			return fmt.Errorf("stream %d: %w", i, err)
		}
	}
	for i, m := range want {
		if c.copies[i] == 0 && m.CommitSCN <= through {
			return fmt.Errorf("%w: %+v", errLost, m)
		}
		if through == everything && repeats == onlyWhole && i > 0 && c.transaction[i] == c.transaction[i-1] && c.copies[i] != c.copies[i-1] {
			return fmt.Errorf("repeated in part: transaction %s has %d of message %d, and %d of the one before", m.XID, c.copies[i], m.Seq, c.copies[i-1])
		}
	}
	return nil
}

func (c *comparison) follow(number int, stream []expect.Message) error {
	// firsts has the places of the stream's messages without repeats, rank each one's index there, and at that of the last message.
	var firsts []int
	rank, at := map[int]int{}, -1
	for n, m := range stream {
		place, err := c.place(number, m)
		if err != nil {
			return fmt.Errorf("message %d is %w", n+1, err)
		}
		was, again := rank[place]
		switch {
		case !again && len(firsts) > 0 && place < firsts[len(firsts)-1]:
			return fmt.Errorf("message %d is out of order: %+v", n+1, m)
		case !again:
			was, rank[place], firsts = len(firsts), len(firsts), append(firsts, place)
		case c.repeats == never:
			return fmt.Errorf("message %d is repeated: %+v", n+1, m)
		case c.repeats != withTheSameID && c.transaction[firsts[len(firsts)-1]]-c.transaction[place] >= checkpoint:
			return fmt.Errorf("message %d is repeated from before the last checkpoint: %+v", n+1, m)
		}
		// A repeat that breaks off would leave a key with an old value as its last.
		if c.repeats != withTheSameID && (was > at+1 || c.through == everything && n == len(stream)-1 && was < len(firsts)-1) {
			return fmt.Errorf("message %d is out of order, as a repeat breaks off: %+v", n+1, m)
		}
		at = was
	}
	for place, m := range c.want {
		if _, present := rank[place]; isStatement(m) && !present && m.CommitSCN <= c.through {
			return fmt.Errorf("%w: %+v", errLost, m)
		}
	}
	return nil
}

// place returns the index of the wanted message that this one is.
func (c *comparison) place(stream int, m expect.Message) (int, error) {
	place, known := c.places[identify(m)]
	if !known {
		return 0, fmt.Errorf("not a committed change: %+v", m)
	}
	want := c.want[place]
	if same := m.Is(want) || isStatement(want) && m.Op == want.Op && m.Table == want.Table; !same {
		return 0, fmt.Errorf("wrong:\n got %+v\nwant %+v", m, want)
	}
	if other, used := c.byID[m.ID]; used && other != place || c.copies[place] > 0 && c.ids[place] != m.ID {
		return 0, fmt.Errorf("under the id of another, or repeated under a new id: %+v", m)
	}
	c.copies[place], c.ids[place], c.byID[m.ID] = c.copies[place]+1, m.ID, place
	if key := fmt.Sprint(m.Table, m.Key); !isStatement(m) {
		if home, met := c.homes[key]; met && home != stream {
			return 0, fmt.Errorf("out of order, as its key is in stream %d too: %+v", home, m)
		}
		c.homes[key] = stream
	}
	return place, nil
}
