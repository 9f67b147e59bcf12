package sqldb

import (
	"bytes"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

func TestSuite(t *testing.T) {
	targettest.Run(t, func(t *testing.T) targettest.Fixture {
		r := newRig(t)
		return targettest.Fixture{
			New:    func() change.Target { return r.target() },
			Kill:   func(target change.Target) { r.must(target.Close()) },
			Fences: true,
			Table: func(m *change.Map) (rows []targettest.Row) {
				for _, values := range r.query(`SELECT * FROM "` + m.Target + `"`) {
					row := targettest.Row{}
					for i, value := range values {
						if value.Valid {
							row[m.Columns[i].Name] = value.String
						}
					}
					rows = append(rows, row)
				}
				return rows
			},
		}
	})
}

// rig is one database file, and the means to look at it from another connection.
type rig struct {
	t      testing.TB
	plan   grammar.Plan
	serial uint64
}

func newRig(t testing.TB) *rig {
	return &rig{t: t, plan: grammar.Plan{Name: targettest.Loader, Output: grammar.Output{SQL: grammar.SQL{
		Dialect: "sqlite", Address: filepath.Join(t.TempDir(), "copy.db"), Create: true, Highwater: "redoload_highwater",
	}}}}
}

func (r *rig) path() string { return r.plan.Output.SQL.Address }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) target() *Target {
	target, err := New(&r.plan)
	r.must(err)
	target.dialect.(*sqlite).patience = 20 * time.Millisecond
	r.t.Cleanup(func() { _ = target.Close() })
	return target
}

func (r *rig) opened(mode change.OpenMode) *Target {
	r.t.Helper()
	target := r.target()
	_, err := target.Open(r.t.Context(), mode)
	r.must(err)
	return target
}

func (r *rig) prepared(maps ...*change.Map) *Target {
	r.t.Helper()
	target := r.opened(change.Resume)
	r.must(target.Prepare(r.t.Context(), maps))
	return target
}

// load writes and commits a checkpoint. Its rows have the SCNs 101, 102 and so on.
func (r *rig) load(target *Target, rows ...change.Row) error {
	for i := range rows {
		rows[i].SCN = uint64(101 + i)
	}
	if len(rows) > 0 {
		rows[len(rows)-1].Last = true
		if err := target.Write(r.t.Context(), pairs(rows)); err != nil {
			return err
		}
	}
	return r.commit(target)
}

func (r *rig) commit(target *Target, records ...change.Record) error {
	err := target.Commit(r.t.Context(), change.Position{Loader: r.plan.Name, Serial: r.serial + 1}, records)
	if err == nil {
		r.serial++
	}
	return err
}

// pairs is Rows in batches of two, which are wiped after each visit.
type pairs []change.Row

func (p pairs) Scan(visit func([]change.Row) error) error {
	for batch := range slices.Chunk(p, 2) {
		batch = slices.Clone(batch)
		if err := visit(batch); err != nil {
			return err
		}
		clear(batch)
	}
	return nil
}

func (r *rig) outside() *sql.DB {
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(r.path()))
	r.must(err)
	return db
}

func (r *rig) exec(statements string) {
	r.t.Helper()
	db := r.outside()
	defer db.Close()
	_, err := db.Exec(statements)
	r.must(err)
}

func (r *rig) query(query string) (result [][]sql.NullString) {
	r.t.Helper()
	db := r.outside()
	defer db.Close()
	rows, err := db.Query(query)
	r.must(err)
	defer rows.Close()
	columns, err := rows.Columns()
	r.must(err)
	for rows.Next() {
		values, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			into[i] = &values[i]
		}
		r.must(rows.Scan(into...))
		result = append(result, values)
	}
	r.must(rows.Err())
	return result
}

// want compares a query's rows, in any order, with values joined by "|".
func (r *rig) want(query string, want ...string) {
	r.t.Helper()
	var got []string
	for _, values := range r.query(query) {
		texts := make([]string, len(values))
		for i, value := range values {
			if texts[i] = value.String; !value.Valid {
				texts[i] = "NULL"
			}
		}
		got = append(got, strings.Join(texts, "|"))
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		r.t.Fatalf("%s (-want +got):\n%s", query, diff)
	}
}

func wantError(t testing.TB, err error, kind change.Kind, facts ...string) {
	t.Helper()
	if err == nil || change.KindOf(err) != kind {
		t.Fatalf("got %v (kind %d), want an error of kind %d", err, change.KindOf(err), kind)
	}
	for _, fact := range facts {
		if !strings.Contains(err.Error(), fact) {
			t.Errorf("the error lacks %q: %v", fact, err)
		}
	}
}

func numberColumn(name string, precision, scale int) change.Column {
	return change.Column{Name: name, Type: change.Number, Precision: precision, Scale: scale, Declared: fmt.Sprintf("NUMBER(%d,%d)", precision, scale)}
}

func typed(name string, t change.Type) change.Column {
	return change.Column{Name: name, Type: t, Charset: change.AL32UTF8, Scale: 9, Declared: "its source type"}
}

func newMap(name string, key []int, columns ...change.Column) *change.Map {
	source := &change.Table{Owner: "SHOP", Name: name, Columns: columns, Key: key}
	return &change.Map{Name: name, Source: source, Target: name, Columns: columns, Key: key}
}

func partMap() *change.Map {
	return newMap("PART", []int{0}, numberColumn("ID", 10, 0), typed("NAME", change.Varchar))
}

// number stores a decimal as Oracle does.
func number(text string) []byte {
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	whole = strings.Repeat("0", len(whole)%2) + whole
	var digits []byte
	for pair := range slices.Chunk([]byte(whole+fraction+strings.Repeat("0", len(fraction)%2)), 2) {
		digits = append(digits, (pair[0]-'0')*10+pair[1]-'0'+1)
	}
	significant := bytes.TrimLeft(digits, "\x01")
	if len(significant) == 0 {
		return []byte{0x80}
	}
	exponent := 192 + len(whole)/2 - (len(digits) - len(significant))
	stored := append([]byte{byte(exponent)}, bytes.TrimRight(significant, "\x01")...)
	if negative {
		stored[0] = ^stored[0]
		for i := 1; i < len(stored); i++ {
			stored[i] = 102 - stored[i]
		}
		if len(stored) < 21 {
			stored = append(stored, 102)
		}
	}
	return stored
}

// absent stands for a column that the log does not hold.
type absent struct{}

// image takes nil for NULL, and other values in the form that they print in.
func image(m *change.Map, items []any) (values []change.Value) {
	for i, item := range items {
		var value change.Value
		switch item := item.(type) {
		case absent:
		case nil:
			value = change.Null()
		case change.Value:
			value = item
		default:
			value = change.Bytes(fmt.Append(nil, item))
			if m.Columns[i].Type == change.Number {
				value = change.Bytes(number(fmt.Sprint(item)))
			}
		}
		values = append(values, value)
	}
	return values
}

func rowOf(m *change.Map, op change.Op, address int, before, after []any) change.Row {
	return change.Row{Table: m.Source, Map: m, Op: op, Commit: &change.Commit{}, Before: image(m, before), After: image(m, after),
		RowID: change.RowID{Object: 7, Block: uint32(address), Slot: 1}}
}

func insert(m *change.Map, address int, after ...any) change.Row {
	return rowOf(m, change.Insert, address, nil, after)
}

func remove(m *change.Map, address int, before ...any) change.Row {
	return rowOf(m, change.Delete, address, before, nil)
}

// update takes the before image, then the after image.
func update(m *change.Map, address int, both ...any) change.Row {
	return rowOf(m, change.Update, address, both[:len(m.Columns)], both[len(m.Columns):])
}
