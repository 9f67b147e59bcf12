package loader

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

// discardingBench has a target that rejects the row of SCN 2 until it is cured.
func discardingBench(t *testing.T) (b *bench, cure func()) {
	b = newBench(t)
	b.source.table.Columns, b.source.table.Key = []change.Column{{Name: "ID", Type: change.Raw}}, []int{0}
	b.plan.Discards = grammar.Discards{On: true, Limit: 10, Path: filepath.Join(t.TempDir(), "discards")}
	b.target.fault = func(step string, scn uint64) error {
		if step == "write" && scn == 2 {
			return &change.Error{Kind: change.Rejected, Cause: errors.New("no"), Row: 1}
		}
		return nil
	}
	return b, func() { b.target.fault = func(string, uint64) error { return nil } }
}

func (b *bench) resolve(ctx context.Context, wish Wish) (Outcome, error) {
	return (&Loader{Plan: b.plan, Source: b.source, Target: b.target}).Resolve(ctx, wish)
}

// crashAt ends the loader at one step of the target, with no chance to tidy up.
func (b *bench) crashAt(step string, scn uint64) {
	before := b.target.fault
	b.target.fault = func(s string, n uint64) error {
		if s == step && n == scn {
			b.target.pending = nil
			return errors.New("crash")
		}
		return before(s, n)
	}
}

func TestDiscardAndRetryAcrossCrashes(t *testing.T) {
	for step, want := range map[string][]uint64{"commit": {1, 2, 3}, "committed": {1, 3, 2}} {
		b, cure := discardingBench(t)
		b.crashAt(step, 2)
		if _, err := b.run(t.Context()); err == nil {
			t.Fatal("no crash")
		}
		cure()
		if _, err := b.run(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, step := range []string{"commit", "committed"} {
			b.crashAt(step, 3)
			_, _ = b.resolve(t.Context(), Wish{Retry: true})
			cure()
		}
		outcome, err := b.resolve(t.Context(), Wish{Retry: true})
		if err != nil || outcome != (Outcome{}) || !slices.Equal(b.target.rows, want) {
			t.Errorf("after a crash at %s: %+v, %v; the target has %v", step, outcome, err, b.target.rows)
		}
	}
}

func TestRetryBesideARunningLoader(t *testing.T) {
	b, _ := discardingBench(t)
	rejecting, cured := b.target.fault, make(chan struct{})
	b.target.fault = func(step string, scn uint64) error {
		select {
		case <-cured:
			return nil
		default:
			return rejecting(step, scn)
		}
	}
	ctx, stop := context.WithCancel(t.Context())
	caughtUp, ended := make(chan struct{}), make(chan error)
	b.source.atEnd = func(context.Context) error {
		select {
		case caughtUp <- struct{}{}:
		default:
		}
		return io.EOF
	}
	go func() {
		_, err := (&Loader{Plan: b.plan, Source: b.source, Target: b.target, Follow: true}).Run(ctx, idle{})
		ended <- err
	}()
	<-caughtUp
	asker := &Loader{Plan: b.plan} // it must touch neither source nor target
	if _, err := asker.Resolve(ctx, Wish{Drop: []string{"none"}}); change.KindOf(err) != change.Misconfigured {
		t.Errorf("an unknown id gave %v", err)
	}
	for _, want := range []Outcome{{Unresolved: 1}, {Applied: 1}} {
		if want.Applied > 0 {
			close(cured)
		}
		if got, err := asker.Resolve(ctx, Wish{Retry: true}); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	stop()
	if err := <-ended; err != nil || !slices.Equal(b.target.rows, []uint64{1, 3, 2}) {
		t.Errorf("the loader ended with %v, and the target has %v", err, b.target.rows)
	}
	if left, err := state.Letters(b.plan.State); len(left) > 0 || err != nil {
		t.Errorf("requests are left: %v, %v", left, err)
	}
}

type idle struct{}

func (idle) Start(int64)           {}
func (idle) Advance(int64, uint64) {}
