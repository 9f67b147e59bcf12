package sqldb

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/require"
)

// world is source tables in which, as in Oracle, keys hold only between statements.
type world struct {
	random        *rand.Rand
	tables        []*modelTable
	parent, child *modelTable
	addresses     int
}

type modelTable struct {
	m *change.Map
	// rows is keyed by ROWID. The first distinct columns are each unique.
	rows     map[int][]any
	distinct int
}

const modelKeys = 24

func newWorld(seed uint64) (w *world, statements []string) {
	w = &world{random: rand.New(rand.NewPCG(seed, 2))}
	add := func(name string, key []int, distinct int, columns ...change.Column) *modelTable {
		w.tables = append(w.tables, &modelTable{m: newMap(name, key, columns...), rows: map[int][]any{}, distinct: distinct})
		return w.tables[len(w.tables)-1]
	}
	add("item", []int{0}, 1, whole("id"), whole("qty"), short("note"), typed("body", change.CLOB))
	add("word", []int{0}, 1, short("id"), whole("qty"))
	add("tick", nil, 0, whole("qty"), short("note"))
	add("heap", nil, 0, whole("qty"), short("note")).m.ByRowID = true
	add("loose", []int{0, 1}, 1, whole("id"), short("note"), whole("qty")).m.Source.Key = nil
	w.parent = add("parent", []int{0}, 3, whole("id"), short("code"), whole("place"), whole("qty"))
	w.child = add("child", []int{0}, 1, whole("id"), whole("parent"), short("note"))
	return w, []string{
		"CREATE TABLE parent (id INTEGER PRIMARY KEY, code VARCHAR(8) NOT NULL UNIQUE, place INTEGER UNIQUE, qty INTEGER)",
		"CREATE TABLE child (id INTEGER PRIMARY KEY, parent INTEGER, note VARCHAR(8), FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE)",
	}
}

// children returns the ROWIDs of the rows that refer to one.
func (w *world) children(t *modelTable, row []any) (addresses []int) {
	for _, address := range slices.Sorted(maps.Keys(w.child.rows)) {
		if t == w.parent && row != nil && w.child.rows[address][1] == row[0] {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (w *world) value(t *modelTable, i int) any {
	parents := slices.Sorted(maps.Keys(w.parent.rows))
	switch isReference := t == w.child && i == 1; {
	case w.random.IntN(4) == 0 || isReference && len(parents) == 0:
		return nil
	case isReference:
		return w.parent.rows[parents[w.random.IntN(len(parents))]][0]
	}
	return w.random.IntN(3)
}

// statement inserts, updates and deletes rows of a table. If wild, it shuffles their unique values.
func (w *world) statement(t *modelTable, wild bool) (log []change.Row) {
	random, most := w.random, 1+w.random.IntN(3)
	if wild = wild && t.m.Name != "loose"; wild { // the target cannot see that keys with NULL overlap
		most = modelKeys
	} else if t.m.Name == "loose" {
		most = 1
	}
	chosen := slices.Sorted(maps.Keys(t.rows))
	for range min(3, modelKeys-len(t.rows)) {
		w.addresses++
		chosen = append(chosen, w.addresses)
	}
	random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	chosen = chosen[:min(most, len(chosen))]
	old := maps.Clone(t.rows)
	for _, address := range chosen {
		if old[address] != nil && random.IntN(6) == 0 {
			delete(t.rows, address)
			continue
		}
		row := make([]any, len(t.m.Columns))
		copy(row, old[address])
		for i := range row {
			switch isNew := old[address] == nil; {
			case i >= t.distinct && (isNew || random.IntN(2) == 0):
				row[i] = w.value(t, i)
			case i < t.distinct && (wild || random.IntN(10) == 0) && (i > 0 || w.children(t, old[address]) == nil):
				row[i] = nil // to be drawn below
			}
		}
		t.rows[address] = row
	}
	for i := range t.distinct {
		free := slices.DeleteFunc(random.Perm(modelKeys), func(n int) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(t.rows)), func(row []any) bool { return row[i] == n })
		})
		for _, address := range chosen {
			if row := t.rows[address]; row != nil && row[i] == nil {
				row[i], free = free[0], free[1:]
			}
		}
	}
	for _, address := range chosen {
		log = append(log, w.logged(t, address, old[address], t.rows[address])...)
	}
	return log
}

// logged returns a change as the log has it: with all columns, or with the key and those that change.
func (w *world) logged(t *modelTable, address int, before, after []any) []change.Row {
	if before == nil {
		return []change.Row{insert(t.m, address, after...)}
	}
	children, all := w.children(t, before), t.m.Name == "tick" || w.random.IntN(2) == 0
	before, after = slices.Clone(before), slices.Clone(after)
	for i := range before {
		if same := after == nil || before[i] == after[i]; same && (t.m.Columns[i].IsLong() || !all && !slices.Contains(t.m.Key, i)) {
			if before[i] = (absent{}); after != nil {
				after[i] = absent{}
			}
		}
	}
	if after != nil {
		return []change.Row{update(t.m, address, append(before, after...)...)}
	}
	var log []change.Row
	for _, child := range children {
		log = append(log, w.logged(w.child, child, w.child.rows[child], nil)...)
		delete(w.child.rows, child)
	}
	return slices.Insert(log, w.random.IntN(len(log)+1), remove(t.m, address, before...))
}

func testModel(t *testing.T, s *site, seed uint64, checkpoints int) {
	w, statements := newWorld(seed)
	var all []*change.Map
	for _, table := range w.tables {
		all = append(all, table.m)
	}
	s.start(statements, all...)
	for n := range checkpoints {
		var rows []change.Row
		for range 5 + w.random.IntN(100) {
			rows = append(rows, w.statement(w.tables[w.random.IntN(len(w.tables))], n%2 == 1 && w.random.IntN(5) == 0)...)
			if w.random.IntN(3) == 0 {
				rows[len(rows)-1].Last = true
			}
		}
		s.must(s.load(s.target, rows...))
		for m := range s.target.Missing() {
			if m != w.child.m {
				t.Errorf("rows of %s were missing", m.Name)
			}
		}
		for _, table := range w.tables {
			var want []string
			for _, row := range table.rows {
				want = append(want, strings.TrimSpace(fmt.Sprintln(row...)))
			}
			s.holds(table.m, want...)
		}
	}
}

func testApplier(t *testing.T, seeds, checkpoints int, newSite func(*testing.T) *site) {
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { testModel(t, newSite(t), seed, checkpoints) })
	}
	t.Run("missing rows", func(t *testing.T) { testMissing(t, newSite(t)) })
	t.Run("foreign keys", func(t *testing.T) { testForeignKeys(t, newSite(t)) })
	t.Run("NULL keys", func(t *testing.T) { testNullKeys(t, newSite(t)) })
	t.Run("segments", func(t *testing.T) { testSegments(t, newSite(t)) })
	t.Run("whole rows", func(t *testing.T) { testWholeRows(t, newSite(t)) })
	t.Run("a load", func(t *testing.T) { testLoadAhead(newSite(t)) })
}

func TestApplierOnSQLite(t *testing.T) { testApplier(t, require.Size(2, 60), 12, sqliteSite) }

func TestApplierOnServers(t *testing.T) {
	for dialect, start := range map[string]func(testing.TB) *dbrig.Server{
		"postgres": dbrig.Postgres, "mysql": func(t testing.TB) *dbrig.Server { return dbrig.MariaDB(t) },
	} {
		t.Run(dialect, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			testApplier(t, require.Size(1, 5), require.Size(4, 12), func(t *testing.T) *site {
				r, database := newRig(t), server.NewDatabase(t)
				r.plan.Output.SQL.Dialect, r.plan.Output.SQL.Address = dialect, database.URL
				target, err := New(&r.plan)
				r.must(err)
				t.Cleanup(func() { _ = target.Close() })
				return &site{rig: r, db: database.DB, target: target}
			})
		})
	}
}

func testMissing(t *testing.T, s *site) {
	m, no := newMap("part", []int{0}, whole("id"), short("name")), absent{}
	s.start(nil, m)
	s.must(s.load(s.target, insert(m, 4, 4, "a")))
	// Folding would hide both: what follows makes up for each.
	s.fails([]change.Row{update(m, 4, 4, "a", 4, "b"), remove(m, 5, 5, no), insert(m, 5, 5, "c")}, change.Rejected, "id=5", "SCN 102", "finds no row")
	twice := []change.Row{insert(m, 6, 6, "a"), insert(m, 9, 4, "b"), remove(m, 9, 4, no)}
	twice[1].Last = true
	s.fails(twice, change.Rejected, "id=4", "SCN 102", "duplicate key")
	s.fails([]change.Row{insert(m, 6, 6, "a"), update(m, 6, 6, no, 6, change.Bytes([]byte{0xFF})), remove(m, 6, 6, no)}, change.Rejected, "SCN 102", "column name")

	rows := []change.Row{update(m, 4, 4, no, 4, "b"), update(m, 5, 5, no, 5, "c"), update(m, 5, 5, no, 5, "d"), remove(m, 7, 7, no)}
	for _, c := range []struct {
		policy  grammar.OnMissing
		missing uint64
		want    []string
	}{{grammar.MissingIgnore, 3, []string{"4 b"}}, {grammar.MissingInsert, 2, []string{"4 b", "5 d"}}} {
		s.target.applier.onMissing = c.policy
		s.must(s.target.Write(t.Context(), pairs(rows)))
		_, err := s.target.Abort(t.Context())
		s.must(err)
		s.must(s.load(s.target, rows...))
		if s.holds(m, c.want...); s.target.Missing()[m] != c.missing {
			t.Errorf("policy %d counted %v", c.policy, s.target.Missing())
		}
	}
	s.fails([]change.Row{update(m, 8, 8, no, 9, no)}, change.Rejected, "id=8", "lacks column name", "(ALL) COLUMNS")
}

func testForeignKeys(_ *testing.T, s *site) {
	w, statements := newWorld(0)
	parent, child, no := w.parent.m, w.child.m, absent{}
	s.start(statements, parent, child)
	s.must(s.load(s.target, insert(child, 3, 7, 1, "x"), insert(parent, 1, 1, "a", 1, 0), insert(parent, 2, 2, "b", 2, 0)))
	s.fails([]change.Row{insert(child, 4, 8, 3, "y")}, change.Rejected, "id=8", "foreign key")
	s.fails([]change.Row{remove(child, 4, 8, no, no)}, change.Rejected, "finds no row")
	s.fails([]change.Row{update(parent, 1, 1, no, no, no, 2, no, no, no), update(parent, 2, 2, no, no, no, 1, no, no, no)}, change.Rejected, "id=1")
	s.must(s.load(s.target, update(parent, 1, 1, "a", no, no, 1, "b", no, no), update(parent, 2, 2, "b", no, no, 2, "a", no, no)))
	s.holds(parent, "1 b 1 0", "2 a 2 0")
	s.fails([]change.Row{rowOf(parent, change.Truncate, 0, nil, nil)}, change.Stop, "table parent", "child", "ON DELETE CASCADE")
	s.holds(child, "7 1 x")
	s.must(s.load(s.target, rowOf(parent, change.Truncate, 0, nil, nil), rowOf(child, change.Truncate, 0, nil, nil)))
	s.holds(parent)
}

func testNullKeys(t *testing.T, s *site) {
	m := newMap("loose", []int{0}, whole("id"), short("name"))
	m.Source.Key = nil
	s.start(nil, m)
	s.must(s.load(s.target, insert(m, 1, nil, "a"), update(m, 1, nil, "a", nil, "b"), insert(m, 2, 2, "c"), update(m, 2, 2, "c", nil, "c")))
	s.fails([]change.Row{remove(m, 1, nil, "b")}, change.Rejected, "id=NULL", "matches 2 rows")
	s.holds(m, "<nil> b", "<nil> c")
	if s.target.applier.tables[m].rows.layout.customized {
		t.Error("the loader's own key counts as the operator's")
	}
}
