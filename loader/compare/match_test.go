package compare

import (
	"slices"
	"strconv"
	"testing"
)

// With so small a budget, the parts go to files and are split again.
func TestMatcherFindsTheSameUnderAnyBudget(t *testing.T) {
	for _, budget := range []int64{1 << 30, 4 << 10} {
		m, d := &matcher{budget: budget, extras: true}, digester{}
		add := func(of side, id int, value string) {
			key := Cell{Text, strconv.Itoa(id) + string(make([]byte, 200))}
			if err := m.add(d.record(of, []Cell{key, {Text, value}}, 1)); err != nil {
				t.Fatal(err)
			}
		}
		for id := 10; id < 12_000; id++ {
			add(inSource, id, "same")
			add(inTarget, id, "same")
		}
		add(inSource, 1, "missing")
		add(inTarget, 2, "extra")
		add(inSource, 3, "one")
		add(inTarget, 3, "other")
		add(inTarget, 4, "another map's")
		add(claimed, 4, "")
		add(inTarget, 10, "same")
		var got []string
		err := m.suspects(func(identity string) error {
			text := cellsOf(identity)[0].Text
			got = append(got, text[:len(text)-200])
			return nil
		})
		if slices.Sort(got); err != nil || !slices.Equal(got, []string{"1", "10", "2", "3"}) {
			t.Errorf("with %d bytes: got %q, %v", budget, got, err)
		}
	}
}
