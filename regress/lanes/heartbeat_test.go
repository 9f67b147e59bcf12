package lanes

import (
	"encoding/json"
	"testing"
)

// heartbeat wants a beat that holds for all lanes, also where each has a process.
func (s server) heartbeat(t *testing.T) {
	r := s.newRig(t)
	r.mine(`CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY);
		INSERT INTO shop.part VALUES (1), (2), (3), (4), (5), (6); COMMIT;`, "Start~now", "Heartbeat~1ms")
	r.together(processes())
	r.play(len(r.events))
	r.together(processes())
	var position struct {
		SCN  uint64
		Beat struct{ SCN uint64 }
	}
	r.Must(json.Unmarshal([]byte(r.Succeed("position", "--json", "load.ini").Stdout), &position))
	if r.wantModel(); position.Beat.SCN != position.SCN || r.behind() != 0 {
		t.Errorf("got %+v", position)
	}
}
