package change

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// storedV4 is lane 1's position as format 4 stores it. It must open in every later version.
const storedV4 = `{"version":4,"crc32":182797446,"position":{"loader":"hr","serial":7,"saved":"2026-03-07T01:45:00Z","scn":90,` +
	`"lane":{"number":1,"of":4,"meeting":"M7","tally":{"rows":30,"sum":4000000000},"starts":[{"tally":{"rows":12,"sum":5},"progress":{"scn":70}}],"ended":true}}}`

func TestLanePositionFormat(t *testing.T) {
	want := &Position{
		Loader: "hr", Serial: 7, Saved: time.Date(2026, 3, 7, 1, 45, 0, 0, time.UTC), Progress: Progress{SCN: 90},
		Lane: &Lane{Number: 1, Of: 4, Meeting: "M7", Tally: Tally{Rows: 30, Sum: 4000000000}, Ended: true,
			Starts: []LaneStart{{Tally: Tally{Rows: 12, Sum: 5}, Progress: Progress{SCN: 70}}}},
	}
	got, err := DecodePosition([]byte(storedV4), "a test")
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	if encoded, err := want.Encode(); err != nil || string(encoded) != storedV4 {
		t.Fatalf("encoded as %s, %v", encoded, err)
	}
}
