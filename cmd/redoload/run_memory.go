package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

const (
	// heapBeside is what Go may take beside the budget. The rest of 256 MiB is for the
	// program's own pages and for the memory of SQLite or Kafka's client.
	heapBeside = 112 << 20
	// runtimeOwn is about what Go counts against its limit beside the heap.
	runtimeOwn = 12 << 20
	// leanGrowth and usualGrowth are percentages by which the heap may grow between two collections.
	leanGrowth, usualGrowth = 20, 100
	// leanHeap is a size that is not worth keeping a heap below.
	leanHeap = 15 << 20
	// cheapToScan is the most memory with pointers that frequent collections may have to go through.
	cheapToScan = 8 << 20
)

// ceilingFor leaves room above what is in use, however much that is, or the collector would run without pause.
func ceilingFor(budget, inUse int64) int64 {
	return max(budget+heapBeside, inUse+inUse/3+runtimeOwn)
}

// growthFor keeps the heap near what is in use, where that costs little: rows that go from files to files leave
// little garbage, and their buffers hold no pointers. The definitions of thousands of tables do.
func growthFor(plan *grammar.Plan, inUse, toScan int64) int {
	in, out := plan.Input.Kind, plan.Output.Kind
	if (in == grammar.InputRedo || in == grammar.InputQueue) && (out == grammar.OutputFile || out == grammar.OutputQueue) && toScan <= cheapToScan {
		return int(min(max(100*leanHeap/max(inUse, 1)-100, leanGrowth), usualGrowth))
	}
	return usualGrowth
}

// steerCollector gives the garbage collector a pace and a ceiling that follow the heap, until release
// is called. GOGC overrules the first, and GOMEMLIMIT the second.
func steerCollector(plan *grammar.Plan) (release func()) {
	growth := setting[int]{set: debug.SetGCPercent, fixed: os.Getenv("GOGC") != ""}
	ceiling := setting[int64]{set: debug.SetMemoryLimit, fixed: os.Getenv("GOMEMLIMIT") != ""}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	steer := func() {
		metrics.Read(heap)
		inUse, toScan := int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64())
		growth.change(growthFor(plan, inUse, toScan))
		ceiling.change(ceilingFor(plan.Memory, inUse))
	}
	steer()
	ctx, release := context.WithCancel(context.Background())
	go func() {
		for change.Pause(ctx, 100*time.Millisecond) == nil {
			steer()
		}
		growth.restore()
		ceiling.restore()
	}()
	return release
}

// setting is one of the collector's. Setting it stops all goroutines, so that is done only for a new value.
type setting[T int | int64] struct {
	set   func(T) (old T)
	fixed bool
	// now is 0 until the first change, and original is what that has replaced.
	now, original T
}

func (s *setting[T]) change(to T) {
	if s.fixed || to == s.now {
		return
	}
	if old := s.set(to); s.now == 0 {
		s.original = old
	}
	s.now = to
}

func (s *setting[T]) restore() {
	if s.now != 0 {
		s.set(s.original)
	}
}
