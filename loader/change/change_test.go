package change

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestHeadlineKeepsTheReasonAndNotTheCure(t *testing.T) {
	err := Stopf("connect: %w", errors.New("failed to connect:\n\tconnection refused\n\tso was the next")).WithCure("start it")
	if got := Headline(err); got != "connect: failed to connect: connection refused" {
		t.Errorf("got %q", got)
	}
}

func TestFilterLosesNoRowWhenTheRowsEndWithoutLast(t *testing.T) {
	var got []uint64
	err := Filter(List{{SCN: 1}, {SCN: 2}, {SCN: 3}}, func(row *Row) bool { return row.SCN != 2 }).Scan(func(batch []Row) error {
		for _, row := range batch {
			got = append(got, row.SCN)
		}
		return nil
	})
	if err != nil || !cmp.Equal(got, []uint64{1, 3}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestValueStates(t *testing.T) {
	empty := Spilled(io.NewSectionReader(strings.NewReader(""), 0, 0))
	for name, test := range map[string]struct {
		value                 Value
		absent, null, spilled bool
	}{
		"zero":      {value: Value{}, absent: true},
		"null":      {value: Null(), null: true},
		"no bytes":  {value: Bytes(nil), null: true},
		"bytes":     {value: Bytes([]byte{0})},
		"empty LOB": {value: empty, spilled: true},
	} {
		row := Row{After: []Value{test.value}}
		for _, v := range []Value{test.value, row.Clone().After[0]} {
			if v.IsAbsent() != test.absent || v.IsNull() != test.null || v.IsSpilled() != test.spilled {
				t.Errorf("%s: absent %t, null %t, spilled %t", name, v.IsAbsent(), v.IsNull(), v.IsSpilled())
			}
		}
	}
	if Null().Equal(Value{}) || Null().Equal(empty) {
		t.Error("NULL equals an absent value or an empty LOB")
	}
}

func TestRowIDText(t *testing.T) {
	for want, id := range map[string]RowID{
		"AAARwWAAYAAAAAOAAA": {Object: 72726, Block: 0x0600000E},
		"D/////AP/AAP///P//": {Object: 1<<32 - 1, Block: 1<<32 - 1, Slot: 1<<16 - 1},
	} {
		if got := id.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// storedV1 is a position as format 1 stores it. It must open in every later version.
const storedV1 = `{"version":1,"crc32":3122484818,"position":{"loader":"hr","serial":7,"saved":"2026-03-07T01:45:00Z",` +
	`"source":{"kind":"redo","dbid":1497016494,"name":"FREE","resetlogs":1224959854,"resetlogs_scn":2061806},` +
	`"cursor":{"threads":[]},"scn":9223372036854775809,"delivered":["10.12.572"],"last_commit":2267708,` +
	`"last_commit_time":"2026-03-07T01:44:40Z","maps":"f00d","target":{"length":5}}}`

func TestPositionFormat(t *testing.T) {
	want := &Position{
		Loader: "hr", Serial: 7, Saved: time.Date(2026, 3, 7, 1, 45, 0, 0, time.UTC), Maps: "f00d", Target: []byte(`{"length":5}`),
		Progress: Progress{
			Source: Identity{Kind: "redo", DBID: 1497016494, Name: "FREE", Resetlogs: 1224959854, ResetlogsSCN: 2061806},
			Cursor: []byte(`{"threads":[]}`), SCN: 1<<63 + 1, Delivered: []XID{{10, 12, 572}},
			LastCommit: 2267708, LastCommitTime: time.Date(2026, 3, 7, 1, 44, 40, 0, time.UTC),
		},
	}
	got, err := DecodePosition([]byte(storedV1), "a test")
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	if encoded, err := want.Encode(); err != nil || string(encoded) != storedV1 {
		t.Fatalf("encoded as %s, %v", encoded, err)
	}
}

func TestDamagedPositionIsRefused(t *testing.T) {
	for name, data := range map[string]string{
		"empty":        "",
		"cut":          storedV1[:100],
		"edited":       strings.Replace(storedV1, "2267708", "2267709", 1),
		"another JSON": `{"scn":5}`,
	} {
		if _, err := DecodePosition([]byte(data), "here"); KindOf(err) != Damaged {
			t.Errorf("%s: got %v", name, err)
		}
	}
	newer := bytes.Replace([]byte(storedV1), []byte(`"version":1`), []byte(`"version":99`), 1)
	if _, err := DecodePosition(newer, "here"); err == nil || KindOf(err) != Stop || !strings.Contains(err.Error(), "format 99") {
		t.Errorf("a newer format: got %v", err)
	}
}

func TestProgressKeepsTheCommitsOfOneSCN(t *testing.T) {
	var p Progress
	p.Deliver(Commit{XID: XID{1, 1, 1}, SCN: 10})
	p.Deliver(Commit{XID: XID{2, 2, 2}, SCN: 10})
	snapshot := p.Snapshot()
	p.Complete(9)
	if len(p.Delivered) != 2 || p.SCN != 10 {
		t.Errorf("an earlier SCN changed the progress: %+v", p)
	}
	p.Deliver(Commit{XID: XID{3, 3, 3}, SCN: 11})
	p.Complete(11)
	if len(p.Delivered) != 0 || p.SCN != 11 || p.LastCommit != 11 {
		t.Errorf("after completing SCN 11: %+v", p)
	}
	if got := fmt.Sprint(snapshot.Delivered); got != "[1.1.1 2.2.2]" {
		t.Errorf("the snapshot has %s", got)
	}
}

func TestErrorKeepsKindAndCure(t *testing.T) {
	err := fmt.Errorf("step: %w", Errorf(Passing, "no answer: %w", io.EOF).WithCure("wait %d s", 5))
	if KindOf(err) != Passing || !errors.Is(err, io.EOF) || err.Error() != "step: no answer: EOF\n  cure: wait 5 s" {
		t.Errorf("got kind %d, %q", KindOf(err), err)
	}
}
