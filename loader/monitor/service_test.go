package monitor

import (
	"log/slog"
	"strings"
	"testing"
)

func TestWatchdogIsFedOnlyByWorkOrAChosenWait(t *testing.T) {
	env := map[string]string{"NOTIFY_SOCKET": "unused", "WATCHDOG_USEC": "1000000"}
	s := NewService(func(name string) string { return env[name] })
	want := func(when, news string) {
		t.Helper()
		if got := strings.Join(s.news(), "|"); got != news {
			t.Errorf("%s: %q, want %q", when, got, news)
		}
	}
	want("at first", "STATUS=starting")
	slog.New(s).Warn("no answer\n  cure: wait")
	end := s.Rest()
	want("backing off", "READY=1|STATUS=no answer|WATCHDOG=1")
	want("still backing off", "WATCHDOG=1")
	end()
	s.Reach(7, 2)
	want("after a checkpoint", "STATUS=committed through SCN 7; 2 rows in this run|WATCHDOG=1")
	want("stuck", "")
	s.Beat()
	want("within a long checkpoint", "WATCHDOG=1")
	want("stuck again", "")

	env["WATCHDOG_PID"] = "0"
	s = NewService(func(name string) string { return env[name] })
	s.Beat()
	want("with another's watchdog", "STATUS=starting")
}
