package redo

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func TestStoredCursorsStillOpen(t *testing.T) {
	for stored, want := range map[string][][2]string{
		`{"threads":[{"thread":1,"next":{"resetlogs":1100000000,"sequence":3,"first_scn":1000591,"block":2},` +
			`"reread":{"resetlogs":1100000000,"sequence":2,"first_scn":1000305,"block":421}}],"found":{"container":3}}`: {
			{"read up to", "thread 1, sequence 3, block 2"}, {"logs needed", "thread 1, from sequence 2"},
		},
		`{"threads":[{"thread":1,"next":{"resetlogs":7,"sequence":9,"first_scn":900,"block":40,"record":3},` +
			`"reread":{"resetlogs":7,"sequence":8,"first_scn":800,"block":12,"record":1}},` +
			`{"thread":2,"next":{"resetlogs":7,"sequence":4,"first_scn":700,"block":2,"closed":true},` +
			`"reread":{"resetlogs":7,"sequence":4,"first_scn":700,"block":2,"closed":true}},` +
			`{"thread":3,"next":{"resetlogs":0,"sequence":0,"first_scn":0,"block":0},` +
			`"reread":{"resetlogs":0,"sequence":0,"first_scn":0,"block":0}}],"after":500}`: {
			{"read up to", "thread 1, sequence 9, block 40"}, {"read up to", "thread 2, sequence 4, block 2"}, {"read up to", "thread 3, no log yet"},
			{"logs needed", "thread 1, from sequence 8"}, {"logs needed", "thread 2, from sequence 4"}, {"logs needed", "thread 3, from the start point"},
		},
	} {
		progress := change.Progress{Source: change.Identity{Kind: kind}, Cursor: []byte(stored)}
		c, err := decodeCursor(progress)
		if again, _ := json.Marshal(c); err != nil || string(again) != stored {
			t.Errorf("%s\ncomes back as\n%s, %v", stored, again, err)
		}
		if got := Describe(progress); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachThreadHasItsOwnSessions(t *testing.T) {
	u := newUsers(&grammar.Mapping{Lines: []grammar.MapLine{{Virtual: grammar.VirtualUserName}}}, change.AL32UTF8)
	u.of(sessionID{1, 50}, 7, []byte("ANN"))
	u.of(sessionID{2, 50}, 7, []byte("BOB"))
	if got := u.of(sessionID{1, 50}, 7, nil); got != "ANN" {
		t.Errorf("the session of thread 1 is %q's", got)
	}
}
