package xstream

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
)

const samplePosition = "000000000038527a00000001000000010000000000385276000000010000000102"

func stored(cursor string) change.Progress {
	return change.Progress{Source: change.Identity{Kind: "xstream"}, Cursor: json.RawMessage(cursor), SCN: 7}
}

// Every later release must read this sample.
func TestCursorOfFormat1(t *testing.T) {
	const sample = `{"format":1,"server":"XOUT","created":"2026-01-20 08:00:00","pdb":"HRPDB","position":"` + samplePosition +
		`","after":281474976710657,"not_before":"2026-01-20T09:00:00Z"}`
	c, err := decodeCursor(stored(sample))
	must(t, err)
	if c.Server != "XOUT" || c.Created != "2026-01-20 08:00:00" || c.PDB != "HRPDB" || len(c.Position) != 33 || c.Position[7] != 0x7a ||
		c.After != 1<<48+1 || !c.NotBefore.Equal(time.Date(2026, 1, 20, 9, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v", c)
	}
	if got := string(c.encode()); got != sample {
		t.Errorf("it is written as %s", got)
	}
	if got := Describe(stored(sample)); len(got) != 1 || !strings.Contains(got[0][1], samplePosition) {
		t.Errorf("it is shown as %q", got)
	}
}

func TestUnfitCursorsAreRefused(t *testing.T) {
	for text, want := range map[string]change.Kind{
		`{"format":2,"position":{}}`:                   change.Stop,
		`{"server":"XOUT"}`:                            change.Damaged,
		`{"format":1}`:                                 change.Damaged,
		`{"format":1,"server":"XOUT","position":"0g"}`: change.Damaged,
		`{"format":1,"server":"XOUT","position":"` + samplePosition + samplePosition + `"}`: change.Damaged,
	} {
		if _, err := decodeCursor(stored(text)); err == nil || change.KindOf(err) != want {
			t.Errorf("%s gives %v", text, err)
		}
	}
	other := stored(`{"format":1,"server":"XOUT"}`)
	other.Source.Kind = "logminer"
	_, err := decodeCursor(other)
	wantError(t, err, "--set-scn 7")
}
