package sqltargets

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/targettest"
	"github.com/redoload/redoload/targets/sqldb"
)

// rig drives a target in one database, as the loader would.
type rig struct {
	database
	t      *testing.T
	plan   *grammar.Plan
	target change.Target
	serial uint64
	// inspector is made for the first table that is read back, and readBack is the last.
	inspector compare.Inspector
	readBack  *change.Map
}

// newRig takes further lines for the control file. It opens nothing.
func newRig(t *testing.T, db database, lines ...string) *rig {
	t.Helper()
	folder := program.NewFolder(t)
	folder.Write("load.ini", slices.Concat([]string{"LoaderName~" + targettest.Loader, "input~redo~.", "Dictionary~tables.sql", "Table~SHOP.*"}, db.lines, lines)...)
	folder.Write("tables.sql")
	plan, err := grammar.Load(folder.Path("load.ini"))
	folder.Must(err)
	r := &rig{database: db, t: t, plan: plan}
	t.Cleanup(func() {
		if r.inspector != nil {
			r.inspector.Close()
		}
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) newTarget() change.Target {
	r.t.Helper()
	target, err := sqldb.New(r.plan)
	r.must(err)
	r.t.Cleanup(func() { _ = target.Close() })
	return target
}

func (r *rig) open() *rig {
	r.t.Helper()
	r.target = r.newTarget()
	_, err := r.target.Open(r.t.Context(), change.Resume)
	r.must(err)
	return r
}

// run is t.Run for subtests that take turns with the target.
func (r *rig) run(name string, test func()) {
	outer := r.t
	defer func() { r.t = outer }()
	outer.Run(name, func(t *testing.T) {
		r.t = t
		test()
	})
}

func newMap(name string, key []int, columns ...change.Column) *change.Map {
	table := &change.Table{Database: "DB", Owner: "SHOP", Name: name, Columns: columns, Key: key}
	return &change.Map{Name: name, Source: table, Target: name, Columns: columns, Key: key}
}

func (r *rig) prepare(m *change.Map) error {
	if _, err := r.target.Destinations([]*change.Map{m}); err != nil {
		return err
	}
	return r.target.Prepare(r.t.Context(), []*change.Map{m})
}

// cell is a value and the text that it must read back as.
type cell = targettest.Sample

func null() cell { return cell{Value: change.Null()} }

func counter(name string) change.Column {
	return change.Column{Name: name, Type: change.Number, Declared: "NUMBER(9,0)", Precision: 9}
}

func number(n int) cell { return sample(counter("V"), strconv.Itoa(n)) }

// sample makes a value of a NUMBER or text column.
func sample(column change.Column, text string) cell {
	if column.Type == change.Number {
		return cell{Column: column, Value: change.Bytes(targettest.Number(text)), Text: text}
	}
	return cell{Column: column, Value: change.Bytes([]byte(text)), Text: text}
}

func varchar(name string, length int) change.Column {
	return change.Column{Name: name, Type: change.Varchar, Declared: fmt.Sprintf("VARCHAR2(%d)", length), Length: length, Charset: change.AL32UTF8}
}

// edit is a change of one row.
type edit struct {
	op            change.Op
	before, after []cell
}

func adding(op change.Op, rows ...[]cell) (edits []edit) {
	for _, row := range rows {
		edits = append(edits, edit{op: op, after: row})
	}
	return edits
}

// apply commits the edits as one checkpoint. After an error, the target is ready for the next.
func (r *rig) apply(m *change.Map, edits ...edit) error {
	r.t.Helper()
	image := func(cells []cell) (values []change.Value) {
		for _, c := range cells {
			values = append(values, c.Value)
		}
		return values
	}
	ctx, scn := r.t.Context(), (r.serial+1)*100_000
	rows, commit := make(change.List, len(edits)), &change.Commit{SCN: scn + 99_999}
	for i, e := range edits {
		rows[i] = change.Row{
			Table: m.Source, Map: m, Commit: commit, Op: e.op, Before: image(e.before), After: image(e.after), Last: i == len(rows)-1,
			SCN: scn + uint64(i), Ordinal: uint64(i + 1), RowID: change.RowID{Object: 70001, Block: uint32(scn) + uint32(i)},
		}
	}
	err := r.target.Write(ctx, rows)
	if err == nil {
		err = r.target.Commit(ctx, change.Position{Loader: targettest.Loader, Serial: r.serial + 1}, nil)
	}
	if err == nil {
		r.serial++
	} else if _, failed := r.target.Abort(ctx); failed != nil {
		r.t.Fatalf("after %v: %v", err, failed)
	}
	return err
}

// table reads a map's rows back.
func (r *rig) table(m *change.Map) (rows []targettest.Row) {
	r.t.Helper()
	stored, err := r.read(m.Target)
	r.must(err)
	kinds := make([]model.Kind, len(m.Columns))
	for i, c := range m.Columns {
		kinds[i] = model.ParseType(c.Declared).Kind
	}
	for _, values := range stored {
		row := targettest.Row{}
		for i, c := range m.Columns {
			if value, found := values[c.Name]; !found {
				r.t.Fatalf("table %s has no column %s", m.Target, c.Name)
			} else if value != nil {
				row[c.Name] = expect.Text(kinds[i], value)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// want checks that the table holds exactly these rows, after a step.
func (r *rig) want(step string, m *change.Map, rows ...[]cell) {
	r.t.Helper()
	var got, want []string
	for _, row := range r.table(m) {
		got = append(got, fmt.Sprintf("%q", row))
	}
	for _, cells := range rows {
		row := targettest.Row{}
		for i, c := range cells {
			if !c.Value.IsNull() {
				row[m.Columns[i].Name] = c.Text
			}
		}
		want = append(want, fmt.Sprintf("%q", row))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		r.t.Fatalf("after %s, table %s (-want +got):\n%.3000s", step, m.Target, cmp.Diff(want, got))
	}
	r.wantReadBack(step, m, rows)
}

// wantRejected checks that a checkpoint is refused for one of its rows, with these words.
func (r *rig) wantRejected(m *change.Map, words string, edits ...edit) {
	r.t.Helper()
	err := r.apply(m, edits...)
	if change.KindOf(err) != change.Rejected || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), m.Source.FullName()) {
		r.t.Fatalf("got %v, want a row of %s rejected with %q", err, m.Name, words)
	}
}

// contract runs the suite of all targets.
func (f fixture) contract(t *testing.T) {
	targettest.Run(t, func(t *testing.T) targettest.Fixture {
		r := newRig(t, f.fresh(t))
		return targettest.Fixture{New: r.newTarget, Kill: func(target change.Target) { r.must(target.Close()) }, Table: r.table, Fences: true}
	})
}
