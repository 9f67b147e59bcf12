package model_test

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/redoload/redoload/regress/model"
)

func workload(t *testing.T, options model.Options) *model.Workload {
	t.Helper()
	w, err := model.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestASeedDecidesTheEvents(t *testing.T) {
	w := workload(t, model.Awkward(1, 300))
	if !reflect.DeepEqual(slices.Collect(w.Events()), slices.Collect(w.Events())) {
		t.Error("a second reading differs")
	}
	if reflect.DeepEqual(w.Final(), workload(t, model.Awkward(2, 300)).Final()) {
		t.Error("another seed gives the same tables")
	}
	for range w.Changes() {
		break // a stream that went on would panic
	}
}

// Without row locks and unique keys, commit order would not be a history that
// a copy can apply one change after another.
func TestCommitOrderIsASerialHistory(t *testing.T) {
	presets := []model.Options{model.Benchmark(1, 12_345), model.Awkward(1, 5000), model.Awkward(1, 0)}
	for seed := range uint64(40) {
		crowded := model.Awkward(seed, 200+int(seed))
		crowded.Tables, crowded.Inserts, crowded.KeyChanges = 1+int(seed%2), 10, 0.5
		presets = append(presets, crowded)
	}
	for _, options := range presets {
		w := workload(t, options)
		rows, keys := map[model.RowID][]model.Value{}, map[string]int{}
		var count int
		var scn uint64
		var taken []string
		for c := range w.Changes() {
			if count++; !slices.Equal(rows[c.RowID], c.Before) || c.CommitSCN < scn || c.CommitSCN <= c.SCN {
				t.Fatalf("seed %d: %+v does not follow %v at SCN %d", options.Seed, c, rows[c.RowID], scn)
			}
			rows[c.RowID], scn = c.After, c.CommitSCN
			if len(c.Table.Key) > 0 && c.Before != nil {
				keys[fmt.Sprint(c.Table.Name, c.Table.KeyOf(c.Before))]--
			}
			if len(c.Table.Key) > 0 && c.After != nil {
				taken = append(taken, fmt.Sprint(c.Table.Name, c.Key()))
				keys[taken[len(taken)-1]]++
			}
			for ; c.Last && len(taken) > 0; taken = taken[1:] {
				if keys[taken[0]] > 1 {
					t.Fatalf("seed %d: %s is not unique", options.Seed, taken[0])
				}
			}
		}
		final := map[model.RowID][]model.Value{}
		for _, table := range w.Final() {
			maps.Copy(final, table)
		}
		maps.DeleteFunc(rows, func(_ model.RowID, row []model.Value) bool { return row == nil })
		if count != options.Rows || !reflect.DeepEqual(final, rows) {
			t.Errorf("seed %d: %d changes, want %d; %d final rows, want %d", options.Seed, count, options.Rows, len(final), len(rows))
		}
	}
}

func TestTheBenchmarkHasItsMix(t *testing.T) {
	const rows = 20_000
	counts := map[model.Op]float64{}
	for e := range workload(t, model.Benchmark(1, rows)).Events() {
		counts[e.Op]++
	}
	want := map[model.Op]float64{model.Begin: 0.1, model.Insert: 0.6, model.Update: 0.3, model.Delete: 0.1, model.Commit: 0.1}
	for op := model.Begin; op <= model.Rollback; op++ {
		if math.Abs(counts[op]/rows-want[op]) > want[op]/20 {
			t.Errorf("%v of %s, want %v", counts[op], op, want[op]*rows)
		}
	}
}

func TestTheAwkwardPresetHasEverything(t *testing.T) {
	seen := map[string]bool{}
	note := func(what string, found bool) { seen[what] = seen[what] || found }
	var previous model.Event
	for e := range workload(t, model.Awkward(1, 2000)).Events() {
		note("a rollback", e.Op == model.Rollback && len(e.Undone) > 0)
		note("a rollback to a savepoint", e.Op == model.RollbackTo)
		note("commits that share an SCN", e.Op == model.Commit && previous.Op == model.Commit && e.SCN == previous.SCN)
		note("a shift of keys", e.Op == model.Update && previous.Op == model.Update && e.RowID != previous.RowID &&
			len(e.Table.Key) > 0 && e.Table == previous.Table && slices.Equal(previous.Key(), e.Table.KeyOf(e.Before)))
		if e.Op == model.Insert {
			note("a table without a key", len(e.Table.Key) == 0)
			note("a composite key", len(e.Table.Key) == 2)
			note("an unselected table", e.Table.Unselected)
			note("a trailing NULL", e.After[len(e.After)-1].IsNull())
			for kind := model.KindNumber; kind <= model.KindURowID; kind++ {
				has := slices.ContainsFunc(e.Table.Columns, func(c model.Column) bool { return c.Type.Kind == kind })
				note(fmt.Sprint("a column of kind ", kind), has && !e.Table.Unselected || model.Type{Kind: kind}.IsLong())
			}
		}
		previous = e
	}
	for what, found := range seen {
		if !found {
			t.Errorf("it lacks %s", what)
		}
	}
}

func TestImpossibleOptionsAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*model.Options){
		"no tables":       func(o *model.Options) { o.Tables = 0 },
		"negative rows":   func(o *model.Options) { o.Rows = -1 },
		"only a key":      func(o *model.Options) { o.Columns = 1 },
		"nothing commits": func(o *model.Options) { o.Rollbacks = 1 },
	} {
		options := model.Benchmark(1, 10)
		spoil(&options)
		if _, err := model.New(options); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestLOBsRunFromEmptyToLong(t *testing.T) {
	options := model.Minable(1, 400)
	options.LOBs = true
	seen := map[string]bool{}
	for c := range workload(t, options).Changes() {
		for i, value := range c.After {
			if kind := c.Table.Columns[i].Type; kind.IsLOB() {
				seen[fmt.Sprint(kind.Declared, value.IsNull(), value.Empty, len(value.Stored) > 32<<10)] = true
			}
		}
	}
	if len(seen) != 3*4 {
		t.Errorf("not every LOB type is NULL, empty, short and long: %v", seen)
	}
}
