package maps

import (
	"database/sql"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

// truth is ordered, so that AND is the least and OR the greatest.
type truth int

const (
	no truth = iota - 1
	unknown
	yes
)

// condition is SQL, with what it means in terms of the model's rows.
type condition struct {
	sql  string
	test func(row []model.Value) truth
}

func verdict(value model.Value, holds func() bool) truth {
	switch {
	case value.IsNull():
		return unknown
	case holds():
		return yes
	}
	return no
}

func rational(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

// randomCondition compares with values of the samples, so that rows fall on both sides.
func randomCondition(dice *rand.Rand, table *model.Table, samples [][]model.Value, depth int) condition {
	if depth > 0 {
		a, b := randomCondition(dice, table, samples, depth-1), randomCondition(dice, table, samples, dice.IntN(depth))
		return []condition{
			{"(" + a.sql + " AND " + b.sql + ")", func(row []model.Value) truth { return min(a.test(row), b.test(row)) }},
			{"(" + a.sql + " OR " + b.sql + ")", func(row []model.Value) truth { return max(a.test(row), b.test(row)) }},
			{"NOT (" + a.sql + ")", func(row []model.Value) truth { return -a.test(row) }},
		}[dice.IntN(3)]
	}
	i := dice.IntN(len(table.Columns))
	if dice.IntN(3) == 0 {
		i = 0 // a changed key then moves its row in or out
	}
	column, sample := table.Columns[i], samples[dice.IntN(len(samples))][i]
	on := func(sql string, holds func(text string) bool) condition {
		return condition{sql, func(row []model.Value) truth { return verdict(row[i], func() bool { return holds(row[i].Text) }) }}
	}
	switch kind := column.Type.Kind; {
	case sample.IsNull():
		return condition{column.Name + " IS NOT NULL", func(row []model.Value) truth { return map[bool]truth{true: no, false: yes}[row[i].IsNull()] }}
	case i == 0 && dice.IntN(2) == 0:
		return on("MOD(ID, 2) = 0", func(text string) bool { return rational(text).Num().Bit(0) == 0 })
	case kind == model.KindNumber:
		return on(column.Name+" * 2 >= "+sample.Text+" + "+sample.Text, func(text string) bool { return rational(text).Cmp(rational(sample.Text)) >= 0 })
	case kind == model.KindVarchar:
		n := len([]rune(sample.Text))
		return on(fmt.Sprintf("LENGTH(%s) BETWEEN 1 AND %d", column.Name, n), func(text string) bool { return len([]rune(text)) <= n })
	}
	day := sample.Text[:len("2026-01-01")]
	return on(column.Name+" < DATE '"+day+"'", func(text string) bool { return text < day })
}

// filtered is a workload in which each table has two maps, with a filter in common and one of their own.
type filtered struct {
	*model.Workload
	lines []string
	// want has the rows of each target table.
	want map[string]map[model.RowID][]model.Value
}

func newFiltered(t *testing.T, seed uint64) filtered {
	options := model.Minable(seed, 1200)
	options.AllTypes, options.Unselected, options.Tables, options.Columns, options.KeyChanges = false, false, 2, 10, 0.3
	workload, err := model.New(options)
	if err != nil {
		t.Fatal(err)
	}
	f := filtered{Workload: workload, lines: []string{"Checkpoint~25"}, want: map[string]map[model.RowID][]model.Value{}}
	dice, final := rand.New(rand.NewPCG(seed, 6)), workload.Final()
	for _, table := range workload.Tables {
		var samples [][]model.Value
		for c := range workload.Changes() {
			if c.Table == table && c.After != nil {
				samples = append(samples, c.After)
			}
		}
		common := randomCondition(dice, table, samples, dice.IntN(2))
		f.lines = append(f.lines, "Filter~"+table.FullName()+"~"+common.sql)
		for _, name := range []string{table.Name + "_A", table.Name + "_B"} {
			own := randomCondition(dice, table, samples, dice.IntN(4))
			f.lines = append(f.lines, "MapTable~"+table.FullName()+"~"+name, "MapFilter~"+name+"~"+own.sql)
			f.want[name] = maps.Clone(final[table.FullName()])
			maps.DeleteFunc(f.want[name], func(_ model.RowID, row []model.Value) bool { return min(common.test(row), own.test(row)) != yes })
		}
	}
	return f
}

func (f filtered) check(t *testing.T, db *sql.DB, quote string) {
	t.Helper()
	for name, want := range f.want {
		table := f.Tables[slices.IndexFunc(f.Tables, func(t *model.Table) bool { return strings.HasPrefix(name, t.Name+"_") })]
		stored, err := expect.Query(t.Context(), db, "SELECT * FROM "+quote+name+quote)
		if err == nil {
			err = expect.Table(table, want, stored)
		}
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, strings.Join(f.lines, "\n"))
		}
	}
}

func (f filtered) fromRedo(t *testing.T, seed uint64, output string) *load {
	l := &load{Folder: program.NewFolder(t), t: t}
	_, err := redolog.Generate(l.Dir, f.Workload, redolog.Awkward(seed), append(f.lines, output)...)
	l.Must(err)
	l.run(0)
	return l
}

func TestRandomFiltersKeepTheCopyRight(t *testing.T) {
	postgres, mariaDB := dbrig.Postgres(t), dbrig.MariaDB(t)
	kept, dropped := 0, 0
	for seed := range uint64(require.Size(8, 200)) {
		f := newFiltered(t, seed)
		for _, rows := range f.Final() {
			dropped += 2 * len(rows)
		}
		for _, rows := range f.want {
			kept, dropped = kept+len(rows), dropped-len(rows)
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			switch seed % 4 {
			case 0:
				f.check(t, f.fromRedo(t, seed, toSQLite).sqlite(), `"`)
			case 1:
				l := fromEvents(t, f.Tables, slices.Collect(f.Events()), append(f.lines, toSQLite)...)
				for range 3 { // the first run loads what is there
					l.play(len(l.events) / 2)
					l.run(0)
				}
				l.playAll()
				l.run(0)
				f.check(t, l.sqlite(), `"`)
			case 2:
				database := postgres.NewDatabase(t)
				f.fromRedo(t, seed, "output~sql~synch~"+database.URL)
				f.check(t, database.DB, `"`)
			default:
				database := mariaDB.NewDatabase(t)
				f.fromRedo(t, seed, "output~sql~synch~"+database.URL)
				f.check(t, database.DB, "`")
			}
		})
	}
	if kept < dropped/20 || dropped < kept/20 {
		t.Fatalf("the filters kept %d rows and dropped %d, which shows little", kept, dropped)
	}
}
