package sqldb

import (
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// testSegments lets a segment's outcome come in after the next has been folded.
func testSegments(t *testing.T, s *site) {
	m, no := newMap("part", []int{0}, whole("id"), short("name")), absent{}
	pad, parent, child := newMap("pad", []int{0}, whole("id"), typed("body", change.CLOB)),
		newMap("parent", []int{0}, whole("id")), newMap("child", []int{0}, whole("id"))
	s.start([]string{"CREATE TABLE parent (id INT PRIMARY KEY)",
		"CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE)"}, m, pad, parent, child)
	s.must(s.load(s.target, insert(pad, 1, 1, "a"), insert(m, 1, 1, "a"), insert(m, 2, 2, "b"), insert(parent, 1, 1)))
	// These fill a segment, and send only their key.
	body := strings.Repeat("x", segmentBytes/64)
	filler := slices.Repeat([]change.Row{update(pad, 1, 1, body, 1, body)}, 32)
	apart := func(rows ...change.Row) (all []change.Row) {
		for _, row := range rows {
			all = append(append(all, row), filler...)
		}
		return all
	}
	last := func(row change.Row) change.Row {
		row.Last = true
		return row
	}

	// The first fault is the one that is told, though a later one is met sooner.
	unfit := insert(m, 4, 4, change.Bytes([]byte{0xFF}))
	s.fails(apart(remove(m, 3, 3, no), unfit), change.Rejected, "SCN 101", "finds no row")
	s.fails(apart(insert(m, 3, 3, "c"), unfit), change.Rejected, "SCN 134", "column name")
	s.fails(apart(update(m, 1, 1, "a", 1, "a"), update(m, 3, 3, "c", 3, "c")), change.Rejected, "SCN 134", "finds no row")
	// A parent's delete excuses no missing child of a later transaction.
	s.fails(apart(remove(parent, 1, 1), last(insert(m, 3, 3, "c")), remove(child, 1, 1)), change.Rejected, "SCN 167", "finds no row")

	// The insert waits for its key, so the update that follows is of the row that waits.
	s.must(s.load(s.target, apart(insert(m, 9, 1, "new"), update(m, 9, 1, "new", 1, "newer"), remove(m, 1, 1, no))...))
	s.holds(m, "1 newer", "2 b")

	s.target.applier.onMissing = grammar.MissingIgnore
	s.must(s.load(s.target, apart(remove(m, 3, 3, no), insert(m, 3, 3, "c"), update(m, 3, 3, no, 3, "d"), remove(m, 4, 4, no))...))
	if s.holds(m, "1 newer", "2 b", "3 d"); s.target.Missing()[m] != 2 {
		t.Errorf("counted %v, want 2 missing rows", s.target.Missing())
	}
}

// testWholeRows has updates that set every column, which MySQL's bulk path sends as inserts.
func testWholeRows(t *testing.T, s *site) {
	m := newMap("part", []int{0}, whole("id"), short("name"))
	s.start(nil, m)
	rename := func(from, to string, ids ...int) (rows []change.Row) {
		for _, id := range ids {
			rows = append(rows, update(m, id, id, from, id, to))
		}
		return rows
	}
	s.must(s.load(s.target, insert(m, 1, 1, "a"), insert(m, 2, 2, "a"), insert(m, 3, 3, "b")))
	s.fails(rename("a", "b", 1, 2, 4), change.Rejected, "finds no row")
	// The copy has the third one's value already.
	s.must(s.load(s.target, rename("a", "b", 1, 2, 3)...))
	s.must(s.load(s.target, slices.Concat(rename("b", "c", 1, 2, 3), rename("c", "b", 2))...))
	s.holds(m, "1 c", "2 b", "3 c")

	s.target.applier.onMissing = grammar.MissingIgnore
	s.must(s.load(s.target, rename("c", "d", 1, 3, 4, 5)...))
	if s.holds(m, "1 d", "2 b", "3 d"); s.target.Missing()[m] != 2 {
		t.Errorf("counted %v, want 2 missing rows", s.target.Missing())
	}
}

// testLoadAhead has a load of two tables, whose next segment is converted while the server has one.
func testLoadAhead(s *site) {
	m, pad := newMap("part", []int{0}, whole("id"), short("name")), newMap("pad", []int{0}, whole("id"), typed("body", change.CLOB))
	s.start(nil, m, pad)
	body := strings.Repeat("x", firstBytes/8)
	load := func(first, second change.Row) (rows []change.Row) {
		rows = append(rows, insert(m, 1, 1, "a"), first)
		for id := range 10 {
			rows = append(rows, insert(pad, id+1, id, body))
		}
		rows = append(rows, second)
		for i := range rows {
			rows[i].Op = change.Read
		}
		return rows
	}
	unfit := insert(m, 3, 3, change.Bytes([]byte{0xFF}))
	s.fails(load(insert(m, 2, 1, "twice"), insert(m, 3, 3, "c")), change.Rejected, "duplicate key")
	s.fails(load(insert(m, 2, 2, "b"), unfit), change.Rejected, "column name")
	s.must(s.load(s.target, load(insert(m, 2, 2, "b"), insert(m, 3, 3, "c"))...))
	s.holds(m, "1 a", "2 b", "3 c")
}
