package lanes

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/loader/change"
)

func newMap(key []int, columns ...change.Column) *change.Map {
	table := &change.Table{Owner: "SHOP", Name: "PART", Columns: columns, Key: key}
	return &change.Map{Name: "PART", Target: "PART", Source: table, Columns: columns, Key: key}
}

func number(n int) change.Value { return change.Bytes([]byte{0xC1, byte(n + 1)}) }

func text(charset change.Charset) change.Column {
	return change.Column{Type: change.Varchar, Charset: charset}
}

func laneOfRow(m *change.Map, spread change.Spread, row change.Row, lanes int) int {
	row.Map = m
	return new(hasher).lane(new(routeOf(m, spread, lanes)), &row, lanes)
}

// Stored positions depend on these numbers. They were worked out apart from this code, from the rule in the manual.
func TestTheHashIsFixed(t *testing.T) {
	id, latin1 := change.Column{Type: change.Number}, change.Charset(31)
	date := change.Bytes([]byte{120, 126, 3, 7, 2, 45, 41})
	for name, c := range map[string]struct {
		m     *change.Map
		image []change.Value
		want  int
	}{
		"7":              {newMap([]int{0}, id), []change.Value{number(7)}, 52},
		"7 as text":      {newMap([]int{0}, text(change.AL32UTF8)), []change.Value{change.Bytes([]byte("7"))}, 52},
		"UTF-8":          {newMap([]int{0}, text(change.AL32UTF8)), []change.Value{change.Bytes([]byte("nüt"))}, 16},
		"Latin-1 padded": {newMap([]int{0}, text(latin1)), []change.Value{change.Bytes([]byte("n\xfct  "))}, 16},
		"UTF-16":         {newMap([]int{0}, text(change.AL16UTF16)), []change.Value{change.Bytes([]byte("\x00n\x00\xfc\x00t"))}, 16},
		"date and NULL":  {newMap([]int{1, 0}, id, change.Column{Type: change.Date}), []change.Value{change.Null(), date}, 60},
	} {
		if got := laneOfRow(c.m, "", change.Row{Op: change.Insert, After: c.image}, 61); got != c.want {
			t.Errorf("%s goes to lane %d of 61, want %d", name, got, c.want)
		}
	}
	byRowID := newMap(nil, id)
	if got := laneOfRow(byRowID, "", change.Row{Op: change.Insert}, 61); got != 41 {
		t.Errorf("a table without a key goes to lane %d", got)
	}
	byRowID.ByRowID = true
	rowID, _ := change.ParseRowID("AAARwWAAYAAAAAOAAA")
	if got := laneOfRow(byRowID, "", change.Row{Op: change.Insert, RowID: rowID}, 61); got != 31 {
		t.Errorf("a ROWID goes to lane %d", got)
	}
}

func TestBarriers(t *testing.T) {
	m := newMap([]int{0}, change.Column{Type: change.Number})
	key := func(n int) []change.Value { return []change.Value{number(n)} }
	lane := func(n int) int { return laneOfRow(m, "", change.Row{Op: change.Delete, Before: key(n)}, 2) }
	for n := 2; n < 20; n++ {
		move, want := change.Row{Op: change.Update, Before: key(1), After: key(n)}, 0
		if lane(n) == lane(1) {
			want = lane(1)
		}
		if got := laneOfRow(m, "", move, 2); got != want {
			t.Errorf("a move from 1 to %d goes to lane %d, want %d", n, got, want)
		}
		if laneOfRow(m, change.Tied, move, 2) != 1 || laneOfRow(m, change.Whole, move, 2) != WholeLane(m, 2) || laneOfRow(m, change.Alone, move, 2) != 0 {
			t.Errorf("a move from 1 to %d does not go where the target says", n)
		}
	}
	for _, row := range []change.Row{{Op: change.Truncate}, {Op: change.DDL}, {Op: change.Read, After: key(1)}, {Op: change.Delete, Before: []change.Value{{}}}} {
		row.Map = m
		d := NewDealer(2, nil, 0, "")
		if d.Begin(change.Tally{}, nil); !errors.Is(d.Deal([]change.Row{row}), ErrBarrier) {
			t.Errorf("%s is no barrier", row.Op)
		}
	}
}

func TestSharesHoldTheRows(t *testing.T) {
	m := newMap([]int{0}, change.Column{Type: change.Number}, text(change.AL32UTF8), change.Column{Type: change.BLOB})
	lob := change.Spilled(io.NewSectionReader(strings.NewReader("lob"), 0, 3))
	var rows []change.Row
	for n := range 1000 {
		before := []change.Value{number(n%90 + 1), change.Null(), {}}
		row := change.Row{
			Table: m.Source, Map: m, Commit: &change.Commit{SCN: uint64(n / 7), User: "APP"}, Last: n%7 == 6 || n == 999, Op: change.Op(n%3 + 1),
			SCN: uint64(n) << 40, Ordinal: uint64(n + 1), Rekeyed: n%5 == 0, RowID: change.RowID{Object: 1<<31 + 1, Block: uint32(n), Slot: 9},
			Address: change.Address{Sequence: 1<<31 + 2, Block: uint32(n), Index: 3, Offset: 1<<15 + 4, Thread: 5},
		}
		if row.Op.HasBefore() {
			row.Before = before
		}
		if row.Op.HasAfter() {
			row.After = []change.Value{before[0], change.Bytes([]byte(strings.Repeat("x", n))), lob}
		}
		rows = append(rows, row)
	}
	for _, memory := range []int64{1 << 12, 1 << 30} {
		t.Run(fmt.Sprint(memory), func(t *testing.T) {
			d := NewDealer(3, []int{1, 2, 3}, memory, t.TempDir())
			defer d.Release()
			if d.Begin(change.Tally{}, nil); d.Deal(rows) != nil || d.Tally.Rows != 1000 {
				t.Fatalf("%d rows are dealt", d.Tally.Rows)
			}
			for lane := 1; lane <= 3; lane++ {
				want := all(t, change.Filter(change.List(rows), func(row *change.Row) bool { return laneOfRow(m, "", *row, 3) == lane }))
				if diff := cmp.Diff(want, all(t, d.Rows(lane)), cmp.Comparer(func(a, b *change.Map) bool { return a == b })); diff != "" || len(want) < 200 {
					t.Fatalf("lane %d has %d rows:\n%.2000s", lane, len(want), diff)
				}
			}
		})
	}
}

func all(t *testing.T, rows change.Rows) (list []change.Row) {
	t.Helper()
	err := rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			list = append(list, batch[i].Clone())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return list
}
