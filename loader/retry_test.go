package loader

import (
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func TestRetryWaits(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		tries  int
		faults []change.Error
		waits  []time.Duration
		gaveUp bool
	}{
		"doubling":                 {3, make([]change.Error, 5), []time.Duration{s, 2 * s}, true},
		"as the server asks":       {4, []change.Error{{Wait: 90 * s}, {Wait: s}}, []time.Duration{90 * s, 2 * s}, false},
		"progress counts anew":     {3, []change.Error{{}, {}, {Progress: true}, {}}, []time.Duration{s, 2 * s, s, 2 * s}, false},
		"too long for a batch run": {4, []change.Error{{Wait: time.Hour}}, nil, true},
		"not for an endless one":   {math.MaxInt, []change.Error{{Wait: time.Hour}}, []time.Duration{time.Hour}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			var waits []time.Duration
			last, tries := time.Now(), 0
			err := Retry(t.Context(), grammar.Retry{Wait: s, Tries: c.tries}, func() error {
				if tries++; tries > 1 {
					waits, last = append(waits, time.Since(last)), time.Now()
				}
				if tries > len(c.faults) {
					return nil
				}
				fault := change.Errorf(change.Passing, "busy")
				fault.Wait, fault.Progress = c.faults[tries-1].Wait, c.faults[tries-1].Progress
				return fault
			})
			if !slices.Equal(waits, c.waits) || (err != nil) != c.gaveUp {
				t.Errorf("%s: waited %v, then %v; want %v", name, waits, err, c.waits)
			}
		})
	}
}

func TestARetrySaysAReasonThatFollowsOnTheNextLine(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	fault := change.Errorf(change.Passing, "failed to connect:\n\trefused\n\trefused again")
	_, err := new(BackOff).After(t.Context(), grammar.Retry{Wait: time.Second, Tries: 2}, fault)
	if want := "failed to connect: refused; try 2 follows"; err != nil || !strings.Contains(log.String(), want) {
		t.Fatalf("%v: logged %s, want %s", err, &log, want)
	}
}
