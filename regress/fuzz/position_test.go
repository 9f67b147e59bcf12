package fuzz

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/kafka"
	"github.com/redoload/redoload/loader/source/logminer/live"
	"github.com/redoload/redoload/loader/source/logminer/saved"
	"github.com/redoload/redoload/loader/source/queue"
	"github.com/redoload/redoload/loader/source/redo"
	"github.com/redoload/redoload/loader/source/snapshot"
	"github.com/redoload/redoload/loader/source/xstream"
	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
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

// withRecords is the body of a position, with the keyed records that are stored beside it.
type withRecords struct {
	*change.Position
	Records map[string]json.RawMessage `json:"keyed"`
}

// offline returns, by their kind, the sources that need no server. Each has more than one transaction to give.
func offline(f *testing.F) map[string]func(testing.TB) change.Source {
	work := model.Benchmark(1, 6)
	work.Columns, work.RowsPerTransaction, work.Open = 3, 2, 2
	var rows bytes.Buffer
	must(f, mined.WriteCSV(&rows, mined.All(mined.Options{}, workload(f, work).Events()), mined.Export{}))
	d, dir := newDatabase(f, 5), f.TempDir()
	plan := &grammar.Plan{State: dir, Memory: 1 << 24}
	plan.Input.Queue.Path, plan.Selection.Tables = "../formats/samples/queue.ada63cf/q", []grammar.Pattern{{Owner: "*", Table: "*"}}
	return map[string]func(testing.TB) change.Source{
		"redo":  func(t testing.TB) change.Source { return d.source(t, d.log) },
		"saved": func(t testing.TB) change.Source { return savedSource(t, dir, rows.Bytes()) },
		"queue": func(testing.TB) change.Source { return queue.New(plan) }, // without Serve, it writes nothing
	}
}

// FuzzPosition reads a position and each source's cursor, and lets the sources that need no server go on from there.
// What is read must be stored and read again as the same.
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
	sources := offline(f)
	for _, kind := range slices.Sorted(maps.Keys(sources)) {
		_, midway, err := drain(f, sources[kind](f), change.Stored{}, 1)
		must(f, err)
		if rows, _, err := drain(f, sources[kind](f), midway, math.MaxInt); rows == 0 || !errors.Is(err, io.EOF) {
			f.Fatalf("%s goes on with %d rows, %v", kind, rows, err)
		}
		body, err := json.Marshal(withRecords{midway.Position, midway.Records})
		must(f, err)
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
		var beside withRecords
		if source := sources[p.Source.Kind]; source != nil && json.Unmarshal(body, &beside) == nil {
			_, _, _ = drain(t, source(t), change.Stored{Position: p, Records: beside.Records}, math.MaxInt)
		}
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

func TestAPositionThatLeavesNoThreadToReadIsDamage(t *testing.T) {
	d := newDatabase(t, 5)
	_, at, err := drain(t, d.source(t, d.log), change.Stored{}, 1)
	must(t, err)
	at.Position.Source.Resetlogs++
	at.Position.Cursor = []byte(`{"threads":[{"thread":1}]}`)
	_, after, err := drain(t, d.source(t, d.log), at, math.MaxInt)
	if err == nil || !strings.Contains(err.Error(), "no place in any redo thread") || after.Position.SCN != at.Position.SCN {
		t.Errorf("got %v, at SCN %d", err, after.Position.SCN)
	}
}
