package sqldb

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/require"
)

// crowd is a source table with few keys, so that rows keep coming to those of others.
type crowd struct {
	*rand.Rand
	m      *change.Map
	living map[int]member
	// rollups has the rows that a Rollup must have, by the least key that its filter passes.
	rollups map[int]map[int]int
	serial  int
}

type member struct{ place, value int }

const crowdKeys = 12

// statement returns the rows of an insert, a delete, an update or a move of several keys, in any order.
func (c *crowd) statement(moves bool) (rows []change.Row) {
	key := c.IntN(crowdKeys)
	row, lives := c.living[key]
	// leaving has each changed row's old key, by its new one.
	leaving, next := map[int]int{}, maps.Clone(c.living)
	switch c.serial++; {
	case moves && c.IntN(2) == 0:
		order, shift := c.Perm(crowdKeys), c.IntN(3)-1
		clear(next)
		for old, row := range c.living {
			now := order[old]
			if shift != 0 {
				now = (old + shift + crowdKeys) % crowdKeys
			}
			if next[now] = row; now != old {
				leaving[now] = old
			}
		}
		for _, now := range c.Perm(crowdKeys) {
			if old, moved := leaving[now]; moved {
				rows = append(rows, update(c.m, next[now].place, old, next[now].value, now, next[now].value))
			}
		}
	case !lives:
		row = member{1, c.serial}
		for slices.ContainsFunc(slices.Collect(maps.Values(c.living)), func(other member) bool { return other.place == row.place }) {
			row.place++
		}
		next[key], leaving[key], rows = row, -1, append(rows, insert(c.m, row.place, key, row.value))
	case c.IntN(3) > 0:
		delete(next, key)
		rows = append(rows, remove(c.m, row.place, key, row.value))
	default:
		next[key], leaving[key] = member{row.place, c.serial}, key
		rows = append(rows, update(c.m, row.place, key, row.value, key, c.serial))
	}
	for least, rollup := range c.rollups {
		for now, old := range leaving {
			if now >= least {
				delete(rollup, old)
			}
		}
		for now := range leaving {
			if now >= least {
				rollup[now] = next[now].value
			}
		}
	}
	c.living = next
	return rows
}

func rollsUpAtRandom(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY, v NUMBER(9))")
	lines := []string{
		"MapTable~T~whole,kept~Rollup", "MapTable~T~part,kept~Rollup", "MapFilter~part~ID >= 4",
		"MapResult~whole~K~0", "MapResult~part~K~4", "MapKey~whole~K,ID", "MapKey~part~ID,K",
		"MapTable~T~odd,halves", "MapTable~T~even,halves", "MapFilter~odd~MOD(V, 2) = 1", "MapFilter~even~MOD(V, 2) = 0",
	}
	c := &crowd{Rand: rand.New(rand.NewPCG(6, 6)), m: s.on("T"), living: map[int]member{}, rollups: map[int]map[int]int{0: {}, 4: {}}}
	for round := range require.Size(18, 1000) {
		var rows change.List
		for range 1 + c.IntN(20) {
			if rows = append(rows, c.statement(round%3 == 2)...); len(rows) > 0 && c.IntN(5) == 0 {
				rows[len(rows)-1].Last = true
			}
		}
		if len(rows) == 0 {
			continue
		}
		rows[len(rows)-1].Last = true
		s.steps = append(s.steps, change.Checkpoint{Rows: rows, Transactions: 1})
		s.must(s.run(lines...))
		var kept, living []string
		for least, rollup := range c.rollups {
			for key, value := range rollup {
				kept = append(kept, fmt.Sprint(least, "|", key, "|", value))
			}
		}
		for key, row := range c.living {
			living = append(living, fmt.Sprint(key, "|", row.value))
		}
		s.want(`SELECT "K", "ID", "V" FROM kept`, slices.Sorted(slices.Values(kept))...)
		s.want(`SELECT * FROM halves`, slices.Sorted(slices.Values(living))...)
	}
}

func TestRollupKeepsAWaitingDeletedRowFromTheNextWithItsROWID(t *testing.T) {
	r, m := newRig(t), partMap()
	m.Action = change.Rollup
	r.must(r.load(r.prepared(m), insert(m, 1, 1, "a"), insert(m, 2, 2, "b"), insert(m, 3, 3, "dead")))
	r.must(r.load(r.prepared(m), update(m, 1, 1, "a", 2, "a"), update(m, 2, 2, "b", 3, "b"),
		insert(m, 2, 7, "c"), update(m, 1, 2, "a", 4, "a"), update(m, 2, 7, "c", 7, "d")))
	r.want("SELECT * FROM part", "3|b", "4|a", "7|d")
}

func TestRollupRowsThatCannotWait(t *testing.T) {
	r, m := newRig(t), newMap("PART", nil, numberColumn("ID", 9, 0), typed("NAME", change.Varchar))
	m.Key, m.Action = []int{0}, change.Rollup
	nowhere := func(row change.Row) change.Row {
		row.RowID = change.RowID{}
		return row
	}
	r.must(r.load(r.prepared(m), insert(m, 1, 1, "a"), insert(m, 2, 2, "b"), insert(m, 3, 3, "dead"), insert(m, 4, nil, "dead"), insert(m, 4, nil, "c")))
	shift := []change.Row{nowhere(update(m, 1, 1, "a", 2, "a")), nowhere(update(m, 2, 2, "b", 3, "b"))}
	wantError(t, r.load(r.prepared(m), shift...), change.Rejected, "ID=2", "cannot tell living rows")
	r.must(r.load(r.prepared(m), shift[1], shift[0]))
	r.want("SELECT * FROM part", "2|a", "3|b", "NULL|c")
}
