package main

import (
	"slices"
	"testing"

	"github.com/redoload/redoload/grammar"
)

func TestTheCeilingFollowsTheBudgetAndStaysAboveWhatIsInUse(t *testing.T) {
	for _, c := range []struct{ budget, inUse, want int64 }{{32, 0, 144}, {32, 90, 144}, {1024, 600, 1136}, {32, 900, 1212}} {
		if got := ceilingFor(c.budget<<20, c.inUse<<20) >> 20; got != c.want {
			t.Errorf("with a budget of %d MiB and %d MiB in use, the ceiling is %d MiB, want %d", c.budget, c.inUse, got, c.want)
		}
	}
}

func TestTheHeapIsKeptLeanOnlyWhereCollectingIsCheap(t *testing.T) {
	for _, c := range []struct {
		in            grammar.InputKind
		out           grammar.OutputKind
		inUse, toScan int64
		want          int
	}{
		{grammar.InputRedo, grammar.OutputFile, 14, 3, 20}, {grammar.InputQueue, grammar.OutputQueue, 14, 3, 20},
		{grammar.InputRedo, grammar.OutputFile, 0, 0, 100}, {grammar.InputRedo, grammar.OutputFile, 10, 3, 50},
		{grammar.InputRedo, grammar.OutputFile, 100, 90, 100},
		{grammar.InputRedo, grammar.OutputKafka, 14, 3, 100}, {grammar.InputLogMiner, grammar.OutputFile, 14, 3, 100},
	} {
		plan := &grammar.Plan{Input: grammar.Input{Kind: c.in}, Output: grammar.Output{Kind: c.out}}
		if got := growthFor(plan, c.inUse<<20, c.toScan<<20); got != c.want {
			t.Errorf("%+v: the heap may grow by %d%%", c, got)
		}
	}
}

func TestASettingOfTheCollectorIsChangedOnlyWhenItMustAndThenRestored(t *testing.T) {
	for fixed, want := range map[bool][]int{false: {100, 20, 50, 100}, true: {100}} {
		values := []int{100}
		s := setting[int]{fixed: fixed, set: func(to int) int {
			values = append(values, to)
			return values[len(values)-2]
		}}
		for _, to := range []int{20, 20, 50} {
			s.change(to)
		}
		if s.restore(); !slices.Equal(values, want) {
			t.Errorf("fixed by the environment: %t; it was %v, want %v", fixed, values, want)
		}
	}
}
