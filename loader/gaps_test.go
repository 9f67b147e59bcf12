package loader

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func (b *bench) loader() *Loader { return &Loader{Plan: b.plan, Source: b.source, Target: b.target} }

func (b *bench) mustRun(t *testing.T) {
	t.Helper()
	if _, err := b.run(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func (b *bench) setSCN(t *testing.T, scn uint64) {
	t.Helper()
	if _, err := (Mover{Loader: b.loader()}).SetSCN(t.Context(), scn, false); err != nil {
		t.Fatal(err)
	}
	b.source.last = max(b.source.last, scn)
}

func (b *bench) wantGaps(t *testing.T, ends ...uint64) change.Gaps {
	t.Helper()
	gaps, err := b.loader().Gaps(b.target.stored)
	if err != nil || !slices.EqualFunc(gaps, ends, func(g change.Gap, end uint64) bool { return g.Through == end }) {
		t.Fatalf("got the gaps %+v, %v; want them to end at %v", gaps, err, ends)
	}
	return gaps
}

func (b *bench) maps() []*change.Map { return []*change.Map{{Source: b.source.table, Name: "T"}} }

func TestOnlyAMovePastCommitsLeavesAGap(t *testing.T) {
	b := newBench(t)
	b.mustRun(t)
	b.setSCN(t, 2)
	b.wantGaps(t)
	b.mustRun(t)
	b.setSCN(t, 9)
	b.mustRun(t)
	if g := b.wantGaps(t, 9)[0]; g.After != 3 || !slices.Equal(g.Maps, []string{b.maps()[0].Path()}) {
		t.Errorf("got %+v", g)
	}
	b.setSCN(t, 4)
	b.wantGaps(t, 9)
	b.setSCN(t, 3)
	b.wantGaps(t)
}

func TestGapWithoutAPositionGetsTheMapsOfTheNextRun(t *testing.T) {
	b := newBench(t)
	b.setSCN(t, 2)
	if !b.wantGaps(t, 2)[0].All {
		t.Error("the gap is not over all maps")
	}
	b.mustRun(t)
	if g := b.wantGaps(t, 2)[0]; g.All || len(g.Maps) != 1 {
		t.Errorf("got %+v", g)
	}
}

// late is a source that starts at an SCN of its own after a reset.
type late struct {
	*counter
	at uint64
}

func (s late) Open(ctx context.Context, _ change.Stored, mode change.OpenMode) (change.Opened, error) {
	return s.counter.Open(ctx, change.Stored{Position: &change.Position{Progress: change.Progress{SCN: s.at}}}, mode)
}

func TestResetLeavesAGapIfTheRunStartsLater(t *testing.T) {
	for at, want := range map[uint64][]uint64{1: nil, 3: nil, 5: {5}} {
		b := newBench(t)
		b.mustRun(t)
		if _, err := (Mover{Loader: b.loader()}).Reset(t.Context()); err != nil {
			t.Fatal(err)
		}
		b.wantGaps(t, 0)
		b.plan.Start.Kind = grammar.StartSnapshot
		b.wantGaps(t)
		b.plan.Start.Kind, b.source.last = grammar.StartNow, 6
		l := b.loader()
		l.Source = late{b.source, at}
		if _, err := l.Run(t.Context(), noMeter{}); err != nil {
			t.Fatal(err)
		}
		b.wantGaps(t, want...)
	}
}

type noMeter struct{}

func (noMeter) Start(int64)           {}
func (noMeter) Advance(int64, uint64) {}

// loading is a source whose checkpoints have these loads of its table, and then none.
type loading struct {
	*counter
	steps []change.Load
}

func (s *loading) Next(context.Context, change.Limit) (change.Checkpoint, error) {
	c := change.Checkpoint{Progress: s.progress()}
	if len(s.steps) == 0 {
		return c, io.EOF
	}
	c.Progress.Loads, s.steps = map[string]json.RawMessage{s.table.FullName(): s.steps[0].Encode()}, s.steps[1:]
	return c, nil
}

func TestOnlyAWholeLoadFillsAGap(t *testing.T) {
	begun := change.Load{Through: &change.Place{}}
	for name, c := range map[string]struct {
		steps []change.Load
		want  []uint64
	}{
		"whole":           {steps: []change.Load{{Truncate: true}, begun}},
		"from the middle": {[]change.Load{begun}, []uint64{9}},
		"of another map":  {[]change.Load{{Spared: []string{"T"}}}, []uint64{9}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.mustRun(t)
			b.setSCN(t, 9)
			l := b.loader()
			l.Source = &loading{b.source, c.steps}
			if _, err := l.Run(t.Context(), noMeter{}); err != nil {
				t.Fatal(err)
			}
			b.wantGaps(t, c.want...)
		})
	}
}

func TestComparisonCountsOnlyAfterTheGap(t *testing.T) {
	b := newBench(t)
	b.mustRun(t)
	early := *b.target.stored.Position
	b.setSCN(t, 9)
	b.setSCN(t, 5)
	inside := *b.target.stored.Position
	b.mustRun(t)
	early.SCN = 9
	for _, at := range []change.Position{early, inside} {
		if n, err := b.loader().Verified(t.Context(), at, b.maps()); n != 0 || err != nil {
			t.Fatalf("at %+v: %d, %v", at, n, err)
		}
	}
	if n, err := b.loader().Verified(t.Context(), *b.target.stored.Position, b.maps()); n != 1 || err != nil {
		t.Fatalf("%d, %v", n, err)
	}
	b.wantGaps(t)
}

func TestStoredGaps(t *testing.T) {
	const sample = `{"version":1,"gaps":[{"cause":"skip-xid","made":"2026-01-02T03:04:05Z","serial":7,"after":3,"through":9,` +
		`"xid":"1.2.3","maps":["HR.EMP/EMP"],"all":true,"loading":["HR.EMP/EMP"]}]}`
	gaps, err := change.ReadGaps(map[string]json.RawMessage{change.GapsRecord: []byte(sample)})
	if got := gaps.Record().Value; err != nil || string(got) != sample {
		t.Errorf("got %s, %v", got, err)
	}
	_, err = change.ReadGaps(map[string]json.RawMessage{change.GapsRecord: []byte(`{"version":2}`)})
	if err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}
