package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// heapBeside is what Go may take beside the budget. The rest of 256 MiB is for the
	// program's own pages and for the memory of SQLite or Kafka's client.
	heapBeside = 112 << 20
	// runtimeOwn is about what Go counts against its limit beside the heap.
	runtimeOwn = 12 << 20
)

// ceilingFor leaves room above what is in use, however much that is, or the collector would run without pause.
func ceilingFor(budget, inUse int64) int64 {
	return max(budget+heapBeside, inUse+inUse/3+runtimeOwn)
}

// holdCeiling has garbage collected earlier as memory nears its ceiling, until release is called.
// Left alone, Go lets the heap grow to twice what is in use. GOMEMLIMIT overrules it.
func holdCeiling(budget int64) (release func()) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	ctx, release := context.WithCancel(context.Background())
	ceiling := ceilingFor(budget, 0)
	before := debug.SetMemoryLimit(ceiling)
	go func() {
		defer debug.SetMemoryLimit(before)
		inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			metrics.Read(inUse)
			if next := ceilingFor(budget, int64(inUse[0].Value.Uint64())); next != ceiling {
				ceiling = next
				debug.SetMemoryLimit(ceiling)
			}
		}
	}()
	return release
}
