package fuzz

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/kafka"
	"github.com/redoload/redoload/loader/source/logminer/live"
	"github.com/redoload/redoload/loader/source/logminer/saved"
	"github.com/redoload/redoload/loader/source/queue"
	"github.com/redoload/redoload/loader/source/redo"
	"github.com/redoload/redoload/loader/source/snapshot"
	"github.com/redoload/redoload/loader/source/xstream"
)

// sealed returns the stored form of a position, with the right checksum.
func sealed(body []byte) []byte {
	body = bytes.TrimSpace(body)
	return fmt.Appendf(nil, `{"version":1,"crc32":%d,"position":%s}`, crc32.ChecksumIEEE(body), body)
}

func describe(p change.Progress) (lines int) {
	for _, source := range []func(change.Progress) [][2]string{redo.Describe, live.Describe, saved.Describe, xstream.Describe, queue.Describe, kafka.Describe} {
		lines += len(source(p))
	}
	return lines
}

// FuzzPosition reads a position and each source's cursor. What is read must be stored and read again as the same.
func FuzzPosition(f *testing.F) {
	const place = `{"resetlogs":1,"sequence":5,"first_scn":90,"block":2,"record":1}`
	var seeds [][]byte
	for _, c := range [][2]string{
		{"redo", `{"threads":[{"thread":1,"next":` + place + `,"reread":` + place + `}],"found":{"segments":{"7":8}}}`},
		{"logminer", `{"reread":90,"needs":{"1":5},"after":3,"done":{"scn":99,"addresses":{"1":[5,2,16]}}}`},
		{"saved", `{"read":4,"sum":"77","reread":2,"not_before":"2024-01-01T00:00:00Z"}`},
		{"xstream", `{"format":1,"server":"OUT","created":"x","position":"00ff"}`},
		{"queue", `{"version":1,"stream":"s","unit":3,"place":{"segment":1,"offset":99}}`},
		{"kafka", `{"version":1,"stream":"s","unit":3,"place":{"offset":99}}`},
	} {
		xid := change.XID{Segment: 1, Slot: 2, Sequence: 3}
		load := change.Load{Through: &change.Place{Key: [][]byte{{1}}}, Key: []string{"ID"}, Rows: 1}
		p := change.Position{Loader: "a", Serial: 7, Lane: &change.Lane{Number: 1, Of: 2}, Progress: change.Progress{
			Source: change.Identity{Kind: c[0], DBID: 1}, Cursor: json.RawMessage(c[1]), SCN: 100, Delivered: []change.XID{xid},
			Loads: map[string]json.RawMessage{"S.T": load.Encode()}, Skips: change.Skips{{XID: xid}},
		}}
		body, err := json.Marshal(p)
		if must(f, err); describe(p.Progress) == 0 {
			f.Fatalf("no source reads the cursor of %s", c[0])
		}
		seeds = append(seeds, body)
	}
	Run(f, 400, seeds, func(t *testing.T, body []byte) {
		_, _ = change.DecodePosition(body, "here")
		p, err := change.DecodePosition(sealed(body), "here")
		if err != nil {
			return
		}
		describe(p.Progress)
		snapshot.Describe(p.Progress)
		_, _ = p.ReadLoads()
		stored, err := p.Encode()
		if err != nil { // a time that Go reads and does not write
			return
		}
		p, err = change.DecodePosition(stored, "here")
		must(t, err)
		if again, err := p.Encode(); err != nil || !bytes.Equal(again, stored) {
			t.Fatalf("stored as %s\nand then as %s, %v", stored, again, err)
		}
	})
}

func TestImpossibleCountsInAPositionAreDamage(t *testing.T) {
	for lanes, sound := range map[int]bool{-1: false, 0: false, 1: true, 64: true, 1 << 40: false} {
		if _, err := change.DecodePosition(sealed(fmt.Appendf(nil, `{"lane":{"number":1,"of":%d}}`, lanes)), "here"); (err == nil) != sound {
			t.Errorf("%d lanes: %v", lanes, err)
		}
	}
	for _, name := range []string{"next", "reread"} {
		cursor := fmt.Appendf(nil, `{"threads":[{"thread":1,%q:{"sequence":5,"block":2,"record":-1}}]}`, name)
		if lines := redo.Describe(change.Progress{Source: change.Identity{Kind: "redo"}, Cursor: cursor}); lines != nil {
			t.Errorf("%s was read as %v", cursor, lines)
		}
	}
}
