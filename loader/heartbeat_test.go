package loader

import (
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
)

func TestBeatNeedsItsTimeAndASignOfLife(t *testing.T) {
	start := time.Unix(1000, 0)
	h := &heart{every: 10 * time.Second}
	for _, step := range []struct {
		why          string
		second, asOf int
		progress     change.Progress
		ending       bool
		want         uint64
	}{
		{why: "the first", progress: change.Progress{SCN: 5}, want: 5},
		{why: "too early", second: 9, progress: change.Progress{SCN: 6}},
		{why: "due", second: 10, progress: change.Progress{SCN: 6}, want: 6},
		{why: "a silent source", second: 30, progress: change.Progress{SCN: 6}},
		{why: "a silent source at the end", second: 31, progress: change.Progress{SCN: 6}, ending: true},
		{why: "a quiet one", second: 32, asOf: 32, progress: change.Progress{SCN: 6}, want: 6},
		{why: "no burst after the silence", second: 33, asOf: 33, progress: change.Progress{SCN: 6}},
		{why: "the end, within an SCN", second: 34, progress: change.Progress{SCN: 9, Delivered: []change.XID{{}}}, ending: true, want: 8},
	} {
		c := change.Checkpoint{Progress: step.progress}
		if step.asOf > 0 {
			c.AsOf = start.Add(time.Duration(step.asOf) * time.Second)
		}
		due := h.hear(c, step.ending, start.Add(time.Duration(step.second)*time.Second))
		if due != (step.want != 0) || due && h.now.SCN != step.want {
			t.Errorf("%s: got %t at %+v", step.why, due, h.now)
		}
	}
}
