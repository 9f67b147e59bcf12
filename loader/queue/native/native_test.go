package native

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func large(text string) change.Value {
	return change.Spilled(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))))
}

// everything returns a map and rows that use every field and every form of value.
func everything(w *writer) (*change.Map, change.List) {
	m := mapOf("T", "A", "B", "C")
	paris, err := time.LoadLocation("Europe/Paris")
	must(w.t, err)
	m.Columns = append(m.Columns,
		change.Column{Name: "d é", Type: change.TimestampLocal, Declared: "X", Precision: 2, Scale: change.NoScale, NotNull: true, Zone: paris},
		change.Column{Name: "E", Type: change.CLOB, Recoded: true, OfChange: true, Zone: time.FixedZone("-03:30", -12600)})
	m.Source.Columns = m.Columns
	w.follow(m)
	lob, text := large(strings.Repeat("lob ", 700)), change.Bytes(bytes.Repeat([]byte("x"), 0xFC))
	old := []change.Value{change.Bytes([]byte{0xFF}), change.Null(), {}, text, lob}
	rows := slices.Concat(w.transaction(
		change.Row{Op: change.Insert, After: old, Rekeyed: true, RowID: change.RowID{Object: 1 << 31, Block: 5, Slot: 6}},
		change.Row{Op: change.Update, Before: old, After: []change.Value{old[0], large(""), change.Null(), change.Bytes([]byte("y")), lob}},
		change.Row{Op: change.Delete, Before: old},
	), w.transaction(
		change.Row{Op: change.Truncate, Own: true}, change.Row{Op: change.Read, After: old},
		change.Row{Op: change.DDL, SQL: "create table t", Creates: true, Moves: true},
	))
	*rows[3].Commit = change.Commit{SCN: w.scn, Inferred: true, Retried: true}
	for i := range rows {
		rows[i].Table, rows[i].Map = m.Source, m
	}
	return m, rows
}

func wantEverything(t *testing.T, feed *tape, m *change.Map, want change.List) {
	t.Helper()
	describe := cmp.Transformer("value", func(v change.Value) string {
		content, err := io.ReadAll(v.Open())
		return fmt.Sprintf("%v %v %v %q %v", v.IsAbsent(), v.IsNull(), v.IsSpilled(), content, err)
	})
	zones := cmp.Transformer("zone", func(zone *time.Location) string {
		if zone == nil {
			return ""
		}
		return fmt.Sprint(timeOf(0).In(zone), timeOf(1e7).In(zone))
	})
	seen := 0
	must(t, Walk(t.Context(), feed, t.TempDir(), 0, func(_ Mark, _ []*change.Table, rows change.Rows) error {
		if rows == nil {
			return nil
		}
		return rows.Scan(func(batch []change.Row) error {
			for _, got := range batch {
				got.Map = m
				if diff := cmp.Diff(want[seen], got, describe, zones); diff != "" {
					t.Errorf("row %d (-want +got):\n%s", seen, diff)
				}
				if seen++; got.Op == change.Update && !got.Before[4].Equal(got.After[4]) {
					t.Error("an unchanged LOB has become another")
				}
			}
			return nil
		})
	}))
	if seen != len(want) {
		t.Fatalf("%d rows of %d", seen, len(want))
	}
}

func TestEverythingComesBack(t *testing.T) {
	w := newWriter(t)
	m, rows := everything(w)
	w.commit(rows)
	wantEverything(t, &w.tape, m, rows)
}

// The sample was written by the first version of the format, and must never be made anew.
func TestSampleOpens(t *testing.T) {
	data, err := os.ReadFile("../../../regress/formats/samples/every-type.frames")
	must(t, err)
	var feed tape
	for len(data) > 0 {
		size, err := FrameSize(data)
		must(t, err)
		feed.frames, data = append(feed.frames, data[:size]), data[size:]
	}
	m, rows := everything(newWriter(t))
	wantEverything(t, &feed, m, rows)
}

// Only Commit.Client is not carried: no control file that reads a stream may ask for it.
func TestNoFieldIsForgotten(t *testing.T) {
	for kind, known := range map[reflect.Type]int{reflect.TypeFor[change.Column](): 11, reflect.TypeFor[change.Commit](): 7} {
		if kind.NumField() != known {
			t.Errorf("%s has a new field: let the format carry it, then count it here", kind)
		}
	}
}

func shop(t *testing.T) (w *writer, a, b *change.Map) {
	a, b = mapOf("A", "ID"), mapOf("B", "ID")
	w = newWriter(t, a, b)
	w.commit(w.transaction(insert(a, "a1"), insert(b, "b1")), w.transaction(insert(b, "b2")), w.transaction(insert(b, "b3"), insert(a, "a2")))
	w.commit()
	w.commit(w.transaction(insert(a, "a3")))
	return w, a, b
}

func TestSelectionAndLimits(t *testing.T) {
	w, _, _ := shop(t)
	for _, restarts := range []bool{false, true} {
		newConsumer(t, &w.tape, "*").want(100, restarts, "a1 b1. b2. b3 a2. a3.")
		newConsumer(t, &w.tape, "*").want(2, restarts, "a1 b1. b2. | b3 a2. a3.")
		newConsumer(t, &w.tape, "A").want(1, restarts, "a1. | a2. | a3.")
		newConsumer(t, &w.tape, "B").want(100, restarts, "b1. b2. b3.")
	}
	newConsumer(t, &w.tape, "A", "C").wantStop("", `has no table SHOP.C; it has "SHOP"."A", "SHOP"."B"`)
}

func TestStartAndUntil(t *testing.T) {
	w, a, _ := shop(t)
	starting := func(start grammar.Start) *consumer {
		c := newConsumer(t, &w.tape, "*")
		c.plan.Start = start
		return c
	}
	starting(grammar.Start{Kind: grammar.StartSCN, SCN: 110}).want(1, true, "b2. | b3 a2. | a3.")
	starting(grammar.Start{Kind: grammar.StartTime, Time: timeOf(130)}).want(9, true, "b3 a2. a3.")
	starting(grammar.Start{Kind: grammar.StartSCN, SCN: 99}).wantStop("", "begins after SCN 100")
	now, later := starting(grammar.Start{Kind: grammar.StartNow}), starting(grammar.Start{Kind: grammar.StartSCN, SCN: 150})
	now.want(9, true, "")
	later.want(9, true, "")
	w.commit(w.transaction(insert(a, "a4")), w.transaction(insert(a, "a5")))
	now.want(9, true, "a4. a5.")
	later.want(9, true, "a5.")

	c := starting(grammar.Start{})
	c.until = 125
	if c.want(9, false, "a1 b1. b2."); c.stored.Position.SCN != 125 {
		t.Errorf("complete through %d", c.stored.Position.SCN)
	}
	c.until = 0
	c.want(9, false, "b3 a2. a3. a4. a5.")
	c.stored.Position = &change.Position{Progress: change.Progress{SCN: 140}}
	c.want(9, false, "a4. a5.")
	c.stored.Position = &change.Position{Progress: change.Progress{SCN: 140, Source: change.Identity{DBID: 8}}}
	c.wantStop("", "is of the database DB, DBID 7")
}

func TestDDLHasItsOwnCheckpoint(t *testing.T) {
	w, a, b := shop(t)
	wider := mapOf("A", "ID", "NAME")
	w.follow(wider, b)
	w.commit(w.transaction(change.Row{Op: change.DDL, Map: wider}))
	w.commit(w.transaction(insert(wider, "a4", "x"), insert(b, "b4")))
	w.commit(w.transaction(change.Row{Op: change.DDL, Map: b, Moves: true}))
	w.follow(b)
	w.commit(w.transaction(change.Row{Op: change.DDL, Map: wider}))
	w.commit(w.transaction(insert(b, "b5")))
	for _, restarts := range []bool{false, true} {
		newConsumer(t, &w.tape, "*").want(9, restarts, "a1 b1. b2. b3 a2. a3. | [A2 B1] ddl. | a4 b4. | [A2 B1] ddl. | [B1] ddl. | b5.")
		newConsumer(t, &w.tape, "B").want(9, restarts, "b1. b2. b3. | b4. | [B1] ddl. | b5.")
	}
	if err := w.Write(w.transaction(insert(a, "old"))); err == nil {
		t.Error("a row of a map that is gone was taken")
	}
}

func TestTheWritersEditsHoldTheReader(t *testing.T) {
	w, a, b := shop(t)
	all, onlyB := newConsumer(t, &w.tape, "*"), newConsumer(t, &w.tape, "B")
	all.want(9, false, "a1 b1. b2. b3 a2. a3.")
	w.restart(nil, a, b)
	wider := mapOf("A", "ID", "NAME")
	w.restart(nil, wider, b)
	w.commit(w.transaction(insert(wider, "a4", "x")))
	onlyB.want(9, false, "b1. b2. b3.")
	for range 2 {
		all.wantStop("", "added or changed SHOP.A without a DDL or a load")
	}
	if opened, err := all.open(change.Accept); err != nil || len(opened.Tables[0].Columns) != 2 {
		t.Fatal(opened, err)
	}
	all.want(9, false, "a4.")
	w.restart(&change.Position{Progress: change.Progress{SCN: 120}}, wider, b)
	onlyB.wantStop("", "moved from SCN 150 to 120, so the commits between those may come again")
}

func TestLoadsPassWithoutTheirKeys(t *testing.T) {
	w, a, b := shop(t)
	c, fresh := newConsumer(t, &w.tape, "*"), mapOf("C", "ID")
	c.want(9, false, "a1 b1. b2. b3 a2. a3.")
	w.loads = map[string]json.RawMessage{"SHOP.C": new(change.Load).Encode()}
	w.restart(nil, a, b, fresh)
	c.want(9, false, "[A1 B1 C1]")
	if opened, err := c.open(change.Resume); err != nil || len(opened.Loading) != 1 {
		t.Fatal(opened, err)
	}
	load := change.Load{Through: &change.Place{Key: [][]byte{[]byte("secret")}}, Key: []string{"SSN"}, Rows: 1}
	w.loads["SHOP.C"] = load.Encode()
	row := insert(fresh, "c1")
	row.Op, row.Stage = change.Read, &change.Stage{Load: load}
	w.commit(w.transaction(row))
	c.want(9, true, "c1.")
	if loads, _ := c.stored.Position.ReadLoads(); loads["SHOP.C"].Rows != 1 || loads["SHOP.C"].Through == nil {
		t.Errorf("the loads are %+v", loads)
	}
	if all := bytes.Join(w.frames, nil); bytes.Contains(all, []byte("c2VjcmV0")) || bytes.Contains(all, []byte("SSN")) {
		t.Error("the stream has the load's key")
	}
	w.loads = nil
	w.commit()
	if c.want(9, true, ""); len(c.stored.Position.Loads) > 0 {
		t.Error("the load has not ended")
	}
}

func TestATransactionLargerThanMemory(t *testing.T) {
	a := mapOf("A", "ID", "TEXT")
	w, rows := newWriter(t, a), make([]change.Row, 9000)
	for i := range rows {
		rows[i] = insert(a, "a", strings.Repeat("x", 500))
	}
	w.commit(w.transaction(rows...), w.transaction(insert(a, "z", "")))
	c := newConsumer(t, &w.tape, "A")
	_, err := c.open(change.Resume)
	must(t, err)
	if held := c.space.held.Load(); held > c.plan.Memory || c.pending.rows.size == 0 {
		t.Errorf("%d bytes in memory, %d spilled", held, c.pending.rows.size)
	}
	c.want(1, false, strings.Repeat("a ", 8999)+"a. | z.")
	if held := c.space.held.Load(); held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}

func TestNothingIsDeliveredBeforeItsMark(t *testing.T) {
	w, a, _ := shop(t)
	c := newConsumer(t, &w.tape, "A")
	must(t, w.Write(w.transaction(insert(a, "lost"))))
	c.want(9, false, "a1. a2. a3.")
	w.Resume(w.stored)
	w.commit(w.transaction(insert(a, "a4")))
	if got, err := c.step(9); got != "a4." || !errors.Is(err, io.EOF) {
		t.Fatal(got, err)
	}
}

func TestBrokenStreams(t *testing.T) {
	const first = "a1. a2."
	w, _, _ := shop(t)
	other, _, _ := shop(t)
	n := len(w.frames)
	with := func(frames ...[]byte) *consumer {
		return newConsumer(t, &tape{frames: slices.Concat(w.frames[:n-3], frames)}, "A")
	}
	with(w.frames[n-2:]...).wantStop(first, "goes on with its checkpoint 4, and this loader needs 3")
	with(w.frames[n-3], w.frames[n-1]).wantStop(first, "a frame is missing")
	with(other.frames[n-3]).wantStop(first, "is another, or has been created anew")
	with(w.frames[n-3], w.frames[n-3]).wantStop(first, "set back and written again")

	again, err := ParseFrame(w.frames[n-3])
	must(t, err)
	again.Payload = bytes.Replace(again.Payload, []byte("capture"), []byte("another"), 1)
	with(again.Append(nil), w.frames[n-2], w.frames[n-1]).wantStop(first, "set back and written again")

	for i := range w.frames[n-2] {
		frame := bytes.Clone(w.frames[n-2])
		frame[i] ^= 4
		if _, err := ParseFrame(frame); !errors.Is(err, ErrDamaged) {
			t.Fatalf("with byte %d changed: %v", i, err)
		}
	}
	newer := bytes.Clone(w.frames[n-3])
	newer[1]++
	binary.LittleEndian.PutUint32(newer[20:], checksum(newer[:20], newer[HeaderSize:]))
	with(newer).wantStop(first, "run the newer redoload")
}

// Rows that are wrong under a right checksum give an error or other rows, and never a panic.
func TestWrongRowsDoNotPanic(t *testing.T) {
	w := newWriter(t)
	_, rows := everything(w)
	w.commit(rows)
	at := slices.IndexFunc(w.frames, func(frame []byte) bool { return Kind(frame[2]) == KindRows })
	good, refused, dir := w.frames[at], 0, t.TempDir()
	for i := range len(good) - HeaderSize {
		frame, _ := ParseFrame(bytes.Clone(good))
		frame.Payload[i] = [...]byte{0xFC, 0xFD, 0xFE, 0x7F}[i%4]
		w.frames[at] = frame.Append(nil)
		if Walk(t.Context(), &w.tape, dir, 1<<20, func(_ Mark, _ []*change.Table, rows change.Rows) error {
			if rows == nil {
				return nil
			}
			return rows.Scan(func([]change.Row) error { return nil })
		}) != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no change was refused")
	}
}

func TestMapsBecomeTables(t *testing.T) {
	m, audit := mapOf("A", "SITE", "ID"), mapOf("B", "AUDIT_ID")
	m.Target, m.Action, m.Scope = "DW.facts", change.Rollup, []change.Constant{{Value: change.Bytes([]byte("east"))}}
	audit.Action, audit.Repeats, audit.Columns[0].OfChange = change.Audit, true, true
	w := newWriter(t, m, audit)
	must(t, Walk(t.Context(), &w.tape, t.TempDir(), 0, func(_ Mark, tables []*change.Table, _ change.Rows) error {
		if diff := cmp.Diff(&change.Inherited{Rollup: true, Scope: m.Scope}, tables[0].Inherited); diff != "" || tables[0].FullName() != "DW.facts" {
			t.Errorf("%s: %s", tables[0].FullName(), diff)
		}
		if history := tables[1]; len(history.Key) > 0 || history.Columns[0].OfChange {
			t.Errorf("the history is %+v", history)
		}
		return nil
	}))
	audit.Target = m.Target
	if _, err := w.Destinations([]*change.Map{m, audit}); change.KindOf(err) != change.Misconfigured {
		t.Errorf("two maps of one name: %v", err)
	}
}

func TestPartsAreTheRows(t *testing.T) {
	a, b := mapOf("A", "ID", "TEXT"), mapOf("B", "ID")
	w := newWriter(t, a, b)
	var want []string
	for _, size := range []int{300, 1, 1, 100} {
		var unit []change.List
		for range size {
			want = append(want, fmt.Sprint(len(want)))
			unit = append(unit, w.transaction(insert(a, want[len(want)-1], strings.Repeat("x", 400)), insert(b, "b")))
		}
		w.commit(unit...)
	}
	c := newConsumer(t, &w.tape, "A")
	_, err := c.open(change.Resume)
	must(t, err)
	checkpoint, _ := c.Next(t.Context(), change.Limit{Transactions: 1000, Interval: time.Hour})
	var got []string
	parts := change.PartsOf(checkpoint.Rows)
	for _, part := range parts {
		must(t, part.Scan(func(batch []change.Row) error {
			for _, row := range batch {
				if got = append(got, string(row.After[0].Data())); !row.Last || part.Bytes == 0 {
					t.Fatalf("%+v, in a part of %d bytes", row, part.Bytes)
				}
			}
			return nil
		}))
	}
	if !slices.Equal(got, want) || len(parts) < 4 {
		t.Errorf("%d parts have %v", len(parts), got)
	}
}
