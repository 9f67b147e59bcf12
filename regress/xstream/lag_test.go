package xstream

import (
	"encoding/json"
	"testing"
	"time"
)

func TestLag(t *testing.T) {
	l := site{}.script(t, shopPart+nut+bolt+"DELETE FROM shop.part; COMMIT;", toFile, fromNow)
	l.run(0)
	began := l.events[0].Time
	for hour := range 3 { // the loader stops after the first, and lacks what was written an hour before the last
		for i := range l.events {
			l.events[i].Time = began.Add(time.Duration(hour) * time.Hour)
		}
		if l.playCommit(); hour == 0 {
			l.run(0)
		}
	}
	var status struct {
		Lag struct{ Seconds, SCNs uint64 }
	}
	result := l.Run("status", "--json", "--max-lag", "59m", "load.ini")
	result.Want(t, 3)
	l.Must(json.Unmarshal([]byte(result.Stdout), &status))
	if status.Lag.Seconds != 3600 || status.Lag.SCNs != l.source.SCN()-l.position().SCN {
		t.Error(result.Stdout)
	}
}
