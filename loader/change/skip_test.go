package change

import (
	"strings"
	"testing"
)

// storedV5 is a position with a pending skip, as format 5 stores it. It must open in every later version.
const storedV5 = `{"version":5,"crc32":3218398867,"position":{"loader":"hr","serial":7,"saved":"2026-03-07T01:45:00Z","scn":90,` +
	`"skips":[{"xid":"1.2.3","state":"met"},{"xid":"4.5.6","state":"committed","scn":80}]}}`

func TestStoredSkips(t *testing.T) {
	p, err := DecodePosition([]byte(storedV5), "the sample")
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := p.Encode(); string(again) != storedV5 {
		t.Errorf("got %s", again)
	}
	if p.Meet(XID{4, 5, 6}, 80) == nil || p.Meet(XID{4, 5, 6}, 81) != nil {
		t.Error("a skip that has ended must hold up to its end, and no further")
	}
	if p.Meet(XID{1, 2, 4}, 95); p.Skips[0] != (Skip{XID: XID{1, 2, 3}, State: SkipVanished, SCN: 95}) {
		t.Errorf("after its slot was taken, got %+v", p.Skips[0])
	}
	if ended, _ := p.Encode(); !strings.HasPrefix(string(ended), `{"version":1,`) {
		t.Errorf("got %s", ended)
	}
}
