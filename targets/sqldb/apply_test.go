package sqldb

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestRejectedRowLeavesNothing(t *testing.T) {
	m, no := partMap(), absent{}
	last := func(row change.Row) change.Row { row.Last = true; return row }
	nowhere := func(row change.Row) change.Row { row.RowID = change.RowID{}; return row }
	for name, c := range map[string]struct {
		rows  []change.Row
		facts []string
	}{
		"update of no row":       {[]change.Row{update(m, 5, 5, "a", 5, "b")}, []string{"ID=5", "SCN 102", "finds no row"}},
		"idle update of no row":  {[]change.Row{update(m, 5, 5, "a", 5, "a")}, []string{"ID=5", "finds no row"}},
		"delete of no row":       {[]change.Row{remove(m, 5, 5, no)}, []string{"ID=5", "finds no row"}},
		"update without its key": {[]change.Row{update(m, 1, no, "nut", no, "b")}, []string{"column ID", "ADD SUPPLEMENTAL LOG DATA"}},
		"delete without its key": {[]change.Row{remove(m, 1, no, "nut")}, []string{"column ID", "ADD SUPPLEMENTAL LOG DATA"}},
		"insert of a NULL key":   {[]change.Row{insert(m, 5, nil, "a")}, []string{"column ID", "NULL"}},
		"update to a NULL key":   {[]change.Row{update(m, 1, 1, no, nil, no)}, []string{"column ID", "NULL"}},
		"insert lacks a column":  {[]change.Row{insert(m, 5, 5, no)}, []string{"ID=5", "column NAME"}},
		"duplicate insert": {[]change.Row{insert(m, 5, 2, "a"), insert(m, 6, 6, "b"), insert(m, 7, 7, "c")},
			[]string{"ID=2", "SCN 102", "duplicate key"}},
		"duplicate after two moves": {[]change.Row{update(m, 1, 1, no, 2, no), update(m, 1, 2, no, 9, no), update(m, 1, 9, no, 9, "x")},
			[]string{"ID=2", "SCN 103", "new key ID=9"}},
		"key freed by the next transaction": {[]change.Row{last(insert(m, 5, 2, "a")), remove(m, 2, 2, no)},
			[]string{"ID=2", "SCN 102", "duplicate key"}},
		"shift without ROWIDs": {[]change.Row{nowhere(update(m, 0, 1, no, 2, no)), nowhere(update(m, 0, 2, no, 3, no))},
			[]string{"ID=1", "duplicate key"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			target := r.prepared(m)
			r.must(r.load(target, insert(m, 1, 1, "nut"), insert(m, 2, 2, "bolt")))
			err := r.load(target, append([]change.Row{insert(m, 9, 9, "good")}, c.rows...)...)
			wantError(t, err, change.Rejected, append(c.facts, "SHOP.PART")...)
			wantError(t, r.commit(target), change.Stop, "not open")
			if serial, err := target.Abort(t.Context()); serial != 1 || err != nil {
				t.Fatalf("Abort gave %d, %v", serial, err)
			}
			r.must(r.load(target, update(m, 1, 1, no, 2, no), update(m, 2, 2, no, 1, no)))
			r.want("SELECT * FROM part", "2|nut", "1|bolt")
		})
	}
}

func TestUpdateSetsOnlyWhatChanged(t *testing.T) {
	r, m := newRig(t), newMap("DOC", []int{0}, numberColumn("ID", 10, 0), typed("TITLE", change.Varchar), typed("BODY", change.CLOB))
	target := r.prepared(m)
	r.must(r.load(target, insert(m, 1, 1, "draft", spilled("long text"))))
	r.exec(`CREATE TRIGGER guard BEFORE UPDATE OF body ON doc BEGIN SELECT RAISE(ABORT, 'BODY was set'); END`)
	r.must(r.load(target,
		update(m, 1, 1, "draft", absent{}, 1, "next", absent{}),
		update(m, 1, 1, "next", "long text", 1, "final", "long text"),
		update(m, 1, 1, "final", absent{}, 1, "final", absent{})))
	r.want("SELECT * FROM doc", "1|final|long text")
	wantError(t, r.load(target, update(m, 1, 1, absent{}, absent{}, 1, absent{}, nil)), change.Rejected, "BODY was set")
}

func TestTableWithoutKey(t *testing.T) {
	m, no := newMap("TICK", nil, typed("CODE", change.Varchar), typed("NOTE", change.Varchar), typed("BODY", change.CLOB)), absent{}
	r := newRig(t)
	r.exec("CREATE TABLE tick (code TEXT COLLATE NOCASE, note TEXT, body TEXT)")
	r.must(r.load(r.prepared(m), insert(m, 9, "A", nil, "x"),
		insert(m, 1, "a", nil, "x"), insert(m, 2, "a", nil, "x"), insert(m, 3, "a", nil, "x"),
		remove(m, 1, "a", nil, no), update(m, 2, "a", nil, no, "a", nil, "y")))
	r.want("SELECT * FROM tick", "A|NULL|x", "a|NULL|x", "a|NULL|y")

	wantError(t, r.load(r.prepared(m), remove(m, 2, "a", nil, no)), change.Rejected, "SHOP.TICK", "differ only in LOB")
	wantError(t, r.load(r.prepared(m), remove(m, 9, "A", no, no)), change.Rejected, "NOTE", "(ALL) COLUMNS")
	wantError(t, r.load(r.prepared(m), remove(m, 9, "b", nil, no)), change.Rejected, "finds no row")
}

func TestExistingTableKeepsItsOwnColumnsAndRows(t *testing.T) {
	r, m, no := newRig(t), partMap(), absent{}
	r.exec(`CREATE TABLE part (mine DEFAULT 'new', name TEXT UNIQUE, id INT PRIMARY KEY ON CONFLICT REPLACE, twice AS (id * 2));
		INSERT INTO part VALUES ('one', 'nut', 1), ('two', 'bolt', 2);
		CREATE TRIGGER drops BEFORE INSERT ON part WHEN new.id = 13 BEGIN SELECT RAISE(IGNORE); END`)
	r.must(r.load(r.prepared(m),
		update(m, 1, 1, "nut", 1, "bolt"), update(m, 2, 2, "bolt", 2, "nut"),
		insert(m, 3, 2, "pin"), update(m, 2, 2, no, 3, no)))
	r.want("SELECT * FROM part", "one|bolt|1|2", "new|pin|2|4", "two|nut|3|6")
	wantError(t, r.load(r.prepared(m), insert(m, 4, 1, "x")), change.Rejected, "duplicate key")
	wantError(t, r.load(r.prepared(m), insert(m, 4, 13, "x")), change.Rejected, "trigger")
}

func TestKeysUseTheirIndex(t *testing.T) {
	r := newRig(t)
	target := r.prepared(partMap(), newMap("PAIR", []int{1, 0}, numberColumn("A", 0, change.NoScale), typed("B", change.Raw)))
	for m, table := range target.applier.tables {
		plan := r.query("EXPLAIN QUERY PLAN " + strings.ReplaceAll(table.statement(deleteRow, nil, make([]change.Value, 2)).text, "?", "'1'"))
		if step := plan[0][3].String; !strings.HasPrefix(step, "SEARCH") || strings.Count(step, "=?") != len(m.Key) {
			t.Errorf("%s: %s", m.Name, step)
		}
	}
}

func TestMoreStatementsThanAreKept(t *testing.T) {
	const width = 12
	columns, values := []change.Column{numberColumn("ID", 5, 0)}, []any{1}
	for i := range width {
		columns, values = append(columns, numberColumn(fmt.Sprint("C", i), 5, 0)), append(values, 0)
	}
	r, m := newRig(t), newMap("WIDE", []int{0}, columns...)
	rows := []change.Row{insert(m, 1, values...)}
	for set := range maxStatements + 100 {
		before := slices.Clone(values)
		for i := range width {
			values[1+i] = values[1+i].(int) + set>>i&1
		}
		rows = append(rows, update(m, 1, append(before, values...)...))
	}
	r.must(r.load(r.prepared(m), rows...))
	r.want("SELECT * FROM wide", strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", "|"))
}

// source is a table in which, as in Oracle, keys are unique only between statements.
type source struct {
	m      *change.Map
	random *rand.Rand
	// rows is keyed by ROWID.
	rows map[int]part
	next int
}

type part struct {
	id   int
	name string
}

// statement gives some rows new keys, chosen among their own and the free ones.
func (s *source) statement() (log []change.Row) {
	const keys = 12
	free, no := s.random.Perm(keys), absent{}
	var chosen []int
	for _, address := range slices.Sorted(maps.Keys(s.rows)) {
		if s.random.IntN(4) > 0 {
			chosen = append(chosen, address)
		} else {
			free = slices.DeleteFunc(free, func(id int) bool { return id == s.rows[address].id })
		}
	}
	for range min(s.random.IntN(3), len(free)-len(chosen)) {
		chosen = append(chosen, 0)
	}
	s.random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	for n, address := range chosen {
		s.next++
		old, now := s.rows[address], part{free[n], fmt.Sprint("name", s.next)}
		delete(s.rows, address)
		switch how := s.random.IntN(10); {
		case address == 0:
			log, s.rows[s.next] = append(log, insert(s.m, s.next, now.id, now.name)), now
		case how == 0:
			log = append(log, remove(s.m, address, old.id, no))
		case how <= 2: // row movement, logged in either order
			log = append(log, insert(s.m, s.next, now.id, now.name))
			log, s.rows[s.next] = slices.Insert(log, len(log)-how+1, remove(s.m, address, old.id, old.name)), now
		case how <= 5:
			log, s.rows[address] = append(log, update(s.m, address, old.id, old.name, now.id, now.name)), now
		default:
			log, s.rows[address] = append(log, update(s.m, address, old.id, no, now.id, no)), part{now.id, old.name}
		}
	}
	return log
}

func TestShiftsAndSwaps(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, random := newRig(t), rand.New(rand.NewPCG(seed, 1))
			textKey := newMap("WIDE", []int{0}, numberColumn("ID", 38, 0), typed("NAME", change.Varchar))
			sources := []*source{{m: partMap(), random: random, rows: map[int]part{}}, {m: textKey, random: random, rows: map[int]part{}}}
			target := r.prepared(sources[0].m, sources[1].m)
			for range 15 {
				var rows []change.Row
				for range 12 {
					rows = append(rows, sources[random.IntN(2)].statement()...)
					if len(rows) > 0 && random.IntN(4) == 0 {
						rows[len(rows)-1].Last = true
					}
				}
				if random.IntN(4) == 0 {
					r.must(target.Write(t.Context(), pairs(rows)))
					_, err := target.Abort(t.Context())
					r.must(err)
				}
				r.must(r.load(target, rows...))
				for _, s := range sources {
					var want []string
					for _, p := range s.rows {
						want = append(want, fmt.Sprint(p.id, "|", p.name))
					}
					r.want("SELECT * FROM "+s.m.Target, want...)
				}
			}
		})
	}
}

// BenchmarkApply inserts, updates and deletes rows of five columns, 10,000 to a checkpoint.
func BenchmarkApply(b *testing.B) {
	const size = 10_000
	m := newMap("ITEM", []int{0}, numberColumn("ID", 10, 0), numberColumn("QTY", 5, 0), numberColumn("PRICE", 10, 2),
		typed("SEEN", change.Date), typed("NOTE", change.Varchar))
	date, note, no := "\x78\x7e\x03\x07\x01\x01\x01", strings.Repeat("x", 100), absent{}
	var steps [3]change.List
	for i := range size {
		steps[0] = append(steps[0], insert(m, i, i, 1, "12.5", date, note))
		steps[1] = append(steps[1], update(m, i, i, 1, no, no, no, i, 2, no, no, no))
		steps[2] = append(steps[2], remove(m, i, i, no, no, no, no))
	}
	for timed, name := range []string{"insert", "update", "delete"} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b)
			target := r.prepared(m)
			for range b.N {
				for step, rows := range steps {
					if b.StopTimer(); step == timed {
						b.StartTimer()
					}
					r.must(target.Write(b.Context(), rows))
					r.must(r.commit(target))
				}
			}
			b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

func TestRowsWithoutAKeyAreFoundByAnIndex(t *testing.T) {
	r, m := newRig(t), newMap("TICK", nil, numberColumn("N", 10, 0), typed("NOTE", change.CLOB))
	statement := r.prepared(m).applier.tables[m].statement(deleteRow, nil, make([]change.Value, 2)).text
	plan := fmt.Sprint(r.query("EXPLAIN QUERY PLAN " + strings.ReplaceAll(statement, "?", "1")))
	if !strings.Contains(plan, "INDEX redoload__") || strings.Contains(plan, "SCAN") {
		t.Fatal(plan)
	}
}
