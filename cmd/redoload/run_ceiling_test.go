package main

import "testing"

func TestTheCeilingFollowsTheBudgetAndStaysAboveWhatIsInUse(t *testing.T) {
	for _, c := range []struct{ budget, inUse, want int64 }{{32, 0, 144}, {32, 90, 144}, {1024, 600, 1136}, {32, 900, 1212}} {
		if got := ceilingFor(c.budget<<20, c.inUse<<20) >> 20; got != c.want {
			t.Errorf("with a budget of %d MiB and %d MiB in use, the ceiling is %d MiB, want %d", c.budget, c.inUse, got, c.want)
		}
	}
}
