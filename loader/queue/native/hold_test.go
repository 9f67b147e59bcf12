package native

import (
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func TestAStartAmongCommitsThatTheWriterLeftOut(t *testing.T) {
	w, a, b := shop(t)
	w.restart(&change.Position{Progress: change.Progress{SCN: 200}}, a, b)
	w.commit(w.transaction(insert(a, "a4")))
	for _, start := range []grammar.Start{
		{Kind: grammar.StartSCN, SCN: 140}, {Kind: grammar.StartSCN, SCN: 199}, {Kind: grammar.StartTime, Time: timeOf(150)},
	} {
		c := newConsumer(t, &w.tape, "*")
		c.plan.Start = start
		for range 2 {
			c.wantStop("", "moved from SCN 140 to 200, so the commits between those are left out")
		}
		_, err := c.open(change.Accept)
		must(t, err)
		c.want(9, true, "a4.")
	}
	c := newConsumer(t, &w.tape, "*")
	c.plan.Start = grammar.Start{Kind: grammar.StartSCN, SCN: 200}
	c.want(9, true, "a4.")
}

func TestATableThatTheWriterGivesUpHoldsItsReaders(t *testing.T) {
	w, a, _ := shop(t)
	w.restart(nil, a)
	w.commit(w.transaction(insert(a, "a4")))
	newConsumer(t, &w.tape, "A").want(9, false, "a1. a2. a3. | a4.")
	c := newConsumer(t, &w.tape, "*")
	c.wantStop("a1 b1. b2. b3 a2. a3.", "no longer passes on the changes to SHOP.B")
	_, err := c.open(change.Accept)
	must(t, err)
	c.want(9, false, "a4.")
}
