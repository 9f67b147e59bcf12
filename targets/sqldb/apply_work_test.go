package sqldb

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/require"
)

// counting counts what reaches the database.
type counting struct {
	dialect
	batches, failures *int
}

func (c counting) updateAll(ctx context.Context, s *session, b *batch) (int64, error) {
	*c.batches++
	return c.dialect.updateAll(ctx, s, b)
}

func (c counting) diagnose(err error) (fault, string) {
	*c.failures++
	return c.dialect.diagnose(err)
}

func TestTwoMapsOfOneTableKeepTheirOrder(t *testing.T) {
	r, one, other := newRig(t), partMap(), partMap()
	r.must(r.load(r.prepared(one, other), insert(one, 1, 1, "a"), update(other, 1, 1, "a", 1, "b"), update(one, 1, 1, "b", 1, "c")))
	r.want("SELECT * FROM part", "1|c")
}

func TestLargeValuesWaitAndSegmentsEnd(t *testing.T) {
	r, m, no := newRig(t), newMap("DOC", []int{0}, whole("ID"), typed("BODY", change.CLOB)), absent{}
	const count, size = 40, segmentBytes / 32
	var rows []change.Row
	for id := range count {
		rows = append(rows, insert(m, id, id, strings.Repeat("x", size+id)))
	}
	r.must(r.load(r.prepared(m), append(rows,
		update(m, 0, 0, no, 1, spilled(strings.Repeat("y", 4*size))), update(m, 1, 1, no, 0, no), update(m, 0, 1, no, 1, no))...))
	r.want(fmt.Sprintf("SELECT id, length(body) - %[1]d FROM doc WHERE length(body) <> %[1]d + id", size), "0|1", fmt.Sprint("1|", 3*size))
	r.want("SELECT count(*) FROM doc", fmt.Sprint(count))
}

func TestLongLoadBlamesItsRow(t *testing.T) {
	s, m := sqliteSite(t), newMap("part", []int{0}, whole("id"), whole("a"), whole("b"), whole("c"), whole("d"))
	s.start(nil, m)
	var rows []change.Row
	for id := range runValues/2 + 7 {
		rows = append(rows, rowOf(m, change.Read, id, nil, []any{id, id, nil, nil, nil}))
	}
	bad := slices.Clone(rows)
	bad[5].After, bad[5].Last = bad[4].After, true
	s.fails(bad, change.Rejected, "SCN 106", "duplicate key")
	s.must(s.load(s.target, rows...))
	s.want("SELECT count(*) FROM part WHERE id = a", fmt.Sprint(len(rows)))
}

func TestDeferredForeignKeyLetsParentsSwap(t *testing.T) {
	s, no := sqliteSite(t), absent{}
	parent, child := newMap("parent", []int{0}, whole("id"), short("name")), newMap("child", []int{0}, whole("id"))
	s.start([]string{"CREATE TABLE parent (id INT PRIMARY KEY, name TEXT)",
		"CREATE TABLE child (id INT PRIMARY KEY REFERENCES parent ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED)"}, parent, child)
	s.must(s.load(s.target, insert(parent, 1, 1, "a"), insert(parent, 2, 2, "b"), insert(child, 3, 1), insert(child, 4, 2),
		update(parent, 1, 1, no, 2, no), update(parent, 2, 2, no, 1, no)))
	s.holds(parent, "1 b", "2 a")
	s.holds(child, "1", "2")
}

func TestWorkGrowsWithTheRows(t *testing.T) {
	size, no := require.Size(1000, 30_000), absent{}
	s, m := sqliteSite(t), newMap("part", []int{0}, whole("id"), whole("a"), whole("b"), whole("c"))
	s.start(nil, m)
	var batches, failures int
	s.target.applier.dialect = counting{s.target.dialect, &batches, &failures}
	var inserts, updates, shift, rotation []change.Row
	var want []string
	for _, id := range rand.New(rand.NewPCG(1, 1)).Perm(size) {
		inserts = append(inserts, insert(m, id, id, 0, 0, 0))
		if id < 1000 {
			updates = append(updates, update(m, id, id, 0, 0, 0, id, id&1, id&2, id&4), update(m, id, id, id&1, id&2, id&4, id, 0, 0, 0))
		}
		shift = append(shift, update(m, id, id, no, no, no, id+1, id, no, no))
		rotation = append(rotation, update(m, id, id+1, no, no, no, (id+1)%size+1, no, no, no))
		want = append(want, fmt.Sprint((id+1)%size+1, id, 0, 0))
	}
	s.must(s.load(s.target, inserts...))
	if s.must(s.load(s.target, updates...)); batches != 1 {
		t.Errorf("updates of different columns took %d batches", batches)
	}
	s.must(s.load(s.target, shift...))
	s.must(s.load(s.target, rotation...))
	if s.holds(m, want...); failures > 40*size {
		t.Errorf("%d failures were looked at for %d rows", failures, size)
	}
}
