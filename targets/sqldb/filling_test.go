package sqldb

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/require"
)

func TestRollupThatLacksRowsMovesNoneInTheirPlace(t *testing.T) {
	r, m := newRig(t), partMap()
	m.Action, m.Filling = change.Rollup, true
	keyOnly := func(row change.Row) change.Row {
		row.Before[1], row.After[1] = change.Value{}, change.Value{}
		return row
	}
	r.must(r.load(r.prepared(m), insert(m, 1, 1, "a"), insert(m, 4, 4, "stale"), insert(m, 6, 6, "f"), insert(m, 8, 8, "h")))
	r.must(r.load(r.prepared(m),
		update(m, 1, 1, "a", 2, "a"), update(m, 2, 2, "b", 3, "b"), update(m, 4, 4, "d", 5, "d"),
		keyOnly(update(m, 6, 6, "f", 7, "f")), keyOnly(update(m, 7, 7, "g", 6, "g")),
		update(m, 8, 8, "h", 9, "h"), keyOnly(update(m, 10, 10, "j", 8, "j")), update(m, 10, 8, "j", 8, "j!")))
	r.want("SELECT * FROM part", "2|a", "3|b", "5|d", "7|f", "8|j!", "9|h")

	shift := []change.Row{update(m, 1, 9, "h", 10, "h"), update(m, 1, 10, "k", 11, "k")}
	shift[0].RowID, shift[1].RowID = change.RowID{}, change.RowID{}
	wantError(t, r.load(r.prepared(m), shift...), change.Rejected, "cannot tell living rows")

	// Neither row is loaded yet, and only the first change has its ROWID.
	shift = []change.Row{update(m, 20, 20, "t", 21, "t"), update(m, 21, 21, "u", 22, "u")}
	shift[1].RowID = change.RowID{}
	wantError(t, r.load(r.prepared(m), shift...), change.Rejected, "cannot tell living rows")
}

// The rows at even places are loaded before the changes, and the others after them.
func TestRollupIsLoadedBesideRandomShifts(t *testing.T) {
	r, m := newRig(t), newMap("PART", nil, numberColumn("ID", 9, 0), numberColumn("V", 9, 0))
	m.Key, m.Action, m.Filling = []int{0}, change.Rollup, true
	c := &crowd{Rand: rand.New(rand.NewPCG(6, 7)), m: m, living: map[int]member{}}
	read := func(parity int) (rows []change.Row) {
		for key, row := range c.living {
			if row.place%2 == parity {
				rows = append(rows, insert(m, row.place, key, row.value))
				rows[len(rows)-1].Op = change.Read
			}
		}
		return rows
	}
	target := r.prepared(m)
	for round := range require.Size(40, 2000) {
		for range 20 { // a gap, which leaves stale rows
			c.statement(true)
		}
		r.must(r.load(target, read(0)...))
		var rows []change.Row
		for range 1 + c.IntN(10) {
			for _, row := range c.statement(true) {
				if row.ChangesKey() && round%2 == 0 {
					row.Before[1], row.After[1] = change.Value{}, change.Value{}
				}
				if row.Op != change.Delete {
					rows = append(rows, row)
				}
			}
		}
		r.must(r.load(target, rows...))
		r.must(r.load(target, read(1)...))
		for key, row := range c.living {
			r.want(fmt.Sprint("SELECT v FROM part WHERE id = ", key), fmt.Sprint(row.value))
		}
	}
}
