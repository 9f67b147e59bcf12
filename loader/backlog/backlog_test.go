package backlog

import (
	"strings"
	"testing"
	"time"
)

func TestJudge(t *testing.T) {
	now := time.Unix(1e9, 0)
	hourly := func(step time.Duration, deleted uint32) (logs []Log) { // 11 to 20 have ended, and 21 is being written
		for n := uint32(11); n <= 20; n++ {
			logs = append(logs, Log{Sequence: n, Ended: now.Add(-time.Duration(21-n) * step), Deleted: n == deleted})
		}
		return append(logs, Log{Sequence: 21})
	}
	for name, c := range map[string]struct {
		sequence uint32
		logs     []Log
		removes  bool
		want     string
	}{
		"near the oldest":     {13, hourly(time.Hour, 0), true, "it is 8h00m old, and the oldest that is kept 10h00m"},
		"well within":         {14, hourly(time.Hour, 0), true, ""},
		"nothing is removed":  {11, hourly(time.Hour, 0), false, ""},
		"young":               {11, hourly(time.Minute, 0), true, ""},
		"being written":       {21, hourly(time.Hour, 0), true, ""},
		"still to come":       {22, hourly(time.Hour, 0), true, ""},
		"aged out":            {9, hourly(time.Hour, 0), true, "log 9 of thread 2 is needed, and is not at hand"},
		"a later one is gone": {17, hourly(time.Hour, 19), true, "log 19 of thread 2 is needed"},
		"a copy is left":      {17, append(hourly(time.Hour, 19), Log{Sequence: 19}, Log{Sequence: 18}), true, ""},
	} {
		if got := Judge(2, c.sequence, c.logs, c.removes, now).Warning; !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
