package xstream

import (
	"testing"
	"time"
)

func TestQuietServerBeats(t *testing.T) {
	l := site{}.streamed(t, shopPart+nut, toSQLite, "Heartbeat~1h")
	began := time.Now().Truncate(time.Millisecond)
	l.run(0)
	at, err := time.Parse("'"+time.RFC3339Nano+"'", l.ask("SELECT content->>'time' FROM redoload_highwater_records WHERE name = 'heartbeat'"))
	if err != nil || at.Before(began) {
		t.Errorf("got %v, %v", at, err)
	}
}
