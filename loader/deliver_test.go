package loader

import (
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
)

func TestAnOpenTransactionIsOldByTheClockOfItsSource(t *testing.T) {
	yesterday := time.Now().Add(-24 * time.Hour)
	for name, test := range map[string]struct {
		asOf  time.Time
		named bool
	}{
		"a short one in old logs":    {yesterday.Add(time.Minute), false},
		"a long one in old logs":     {yesterday.Add(time.Hour), true},
		"a source that has no clock": {time.Time{}, true},
	} {
		var l Loader
		oldest := &change.OpenTransaction{XID: change.XID{Sequence: 7}, Began: yesterday}
		if l.warnOfAge(change.Checkpoint{Oldest: oldest, AsOf: test.asOf}); (l.warnedOf == oldest.XID) != test.named {
			t.Errorf("%s: named is %v", name, !test.named)
		}
	}
}
