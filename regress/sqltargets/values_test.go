package sqltargets

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

// group is the samples of one column type, and the table that they go to.
type group struct {
	table    string
	column   change.Column
	accepted []cell
	rejected []cell
	reasons  []string
}

func groupsOf(samples []cell, reason func(cell) string) (groups []*group) {
	for _, s := range samples {
		at := slices.IndexFunc(groups, func(g *group) bool { return g.column == s.Column })
		if at < 0 {
			at, groups = len(groups), append(groups, &group{table: fmt.Sprint("T", len(groups)), column: s.Column})
		}
		if g, words := groups[at], reason(s); words == "" {
			g.accepted = append(g.accepted, s)
		} else {
			g.rejected, g.reasons = append(g.rejected, s), append(g.reasons, words)
		}
	}
	return groups
}

func noReason(cell) string { return "" }

func (f fixture) eachType(t *testing.T, test func(*rig, *group)) {
	r := newRig(t, f.fresh(t)).open()
	for _, g := range groupsOf(targettest.Samples(), f.reason) {
		r.run(g.column.Declared, func() { test(r, g) })
	}
}

func isMoment(s cell) bool {
	return slices.Contains([]change.Type{change.Date, change.Timestamp, change.TimestampZoned, change.TimestampLocal}, s.Column.Type)
}

func (f fixture) rejectedTimes() []cell {
	return slices.DeleteFunc(targettest.Samples(), func(s cell) bool { return !isMoment(s) || f.reason(s) == "" })
}

func (f fixture) timesAsText(t *testing.T) {
	r := newRig(t, f.fresh(t), textTimes).open()
	for _, g := range groupsOf(slices.DeleteFunc(targettest.Samples(), func(s cell) bool { return !isMoment(s) }), noReason) {
		r.run(g.column.Declared, func() { r.asValues(g) })
	}
}

// asValues sends enough copies of each sample for the bulk paths, and then each alone.
func (r *rig) asValues(g *group) {
	m := newMap(g.table, []int{0}, counter("ID"), g.column)
	r.must(r.prepare(m))
	values := append(slices.Clone(g.accepted), null())
	if !g.column.IsLong() {
		values = slices.Repeat(values, 40/len(values))
	}
	var rows [][]cell
	for _, op := range []change.Op{change.Read, change.Insert} {
		for _, value := range values {
			rows = append(rows, []cell{number(len(rows)), value})
		}
		r.must(r.apply(m, adding(op, rows[len(rows)-len(values):]...)...))
	}
	r.want("a load and inserts", m, rows...)

	set := func(i int, value cell) edit {
		e := edit{change.Update, rows[i], []cell{rows[i][0], value}}
		rows[i] = e.after
		return e
	}
	var edits []edit
	for i := range values {
		edits = append(edits, set(i, values[(i+1)%len(values)]))
	}
	r.must(r.apply(m, edits...))
	for i, value := range g.accepted {
		rows = append(rows, []cell{number(len(rows)), value})
		r.must(r.apply(m, set(i, value), edit{op: change.Insert, after: rows[len(rows)-1]}))
	}
	r.want("updates", m, rows...)

	for i, value := range g.rejected {
		good, bad := []cell{number(-1), null()}, []cell{number(-2), value}
		if isMoment(value) {
			r.wantRejected(m, textTimes, adding(change.Insert, bad)...)
		}
		r.wantRejected(m, g.reasons[i], adding(change.Read, good, bad)...)
		r.wantRejected(m, g.reasons[i], adding(change.Insert, good, bad)...)
		r.wantRejected(m, g.reasons[i], edit{change.Update, rows[0], []cell{rows[0][0], value}})
		r.want("a rejection", m, rows...)
	}
}

func (r *rig) asKeys(g *group) {
	if g.column.IsLong() || g.column.Type == change.TimestampZoned {
		return // Oracle has no such key
	}
	r.findsEach(newMap(g.table, []int{0}, g.column, counter("N")), g, g.accepted)
}

// withoutKey has each row twice, and NULL too.
func (r *rig) withoutKey(g *group) {
	m := newMap(g.table, nil, g.column, counter("N"))
	if !g.column.IsLong() {
		r.findsEach(m, g, slices.Concat(g.accepted, []cell{null()}, g.accepted, []cell{null()}, []cell{null()}))
		return
	}
	// The log leaves such a column out of a row's old image, so N must tell the rows apart.
	r.must(r.prepare(m))
	var rows [][]cell
	var inserts, updates []edit
	for i, value := range g.accepted {
		inserts = append(inserts, adding(change.Insert, []cell{value, number(i)}, []cell{null(), number(100 + i)})...)
		rows = append(rows, []cell{value, number(200 + i)}, []cell{value, number(100 + i)})
		updates = append(updates, edit{change.Update, []cell{{}, number(i)}, []cell{{}, number(200 + i)}},
			edit{change.Update, []cell{{}, number(100 + i)}, rows[len(rows)-1]})
	}
	r.must(r.apply(m, inserts...))
	r.must(r.apply(m, updates...))
	r.want("updates", m, rows...)
}

// findsEach shows that a value in the first column finds its own row, and no other.
func (r *rig) findsEach(m *change.Map, g *group, values []cell) {
	r.must(r.prepare(m))
	var rows [][]cell
	for _, value := range values {
		rows = append(rows, []cell{value, number(0)})
	}
	half := len(rows) / 2
	r.must(r.apply(m, slices.Concat(adding(change.Read, rows[:half]...), adding(change.Insert, rows[half:]...))...))
	for i, value := range g.rejected {
		r.wantRejected(m, g.reasons[i], adding(change.Insert, []cell{value, number(0)})...)
	}
	// Every second row first, so that a change to a neighbour shows.
	for first := range min(2, len(rows)) {
		var updates []edit
		for i := first; i < len(rows); i += 2 {
			updates = append(updates, edit{change.Update, rows[i], []cell{rows[i][0], number(1)}})
			rows[i] = updates[len(updates)-1].after
		}
		r.must(r.apply(m, updates...))
		r.want("updates", m, rows...)
	}
	for len(rows) > 0 {
		var deletes []edit
		var kept [][]cell
		for i, row := range rows {
			if i%2 == 0 {
				deletes = append(deletes, edit{op: change.Delete, before: row})
			} else {
				kept = append(kept, row)
			}
		}
		r.must(r.apply(m, deletes...))
		rows = kept
		r.want("deletes", m, rows...)
	}
}

// closeKeys has distinct keys that a collation, or a comparison as floats, takes for one.
func (f fixture) closeKeys(t *testing.T) {
	text, raw := varchar("V", 40), change.Column{Name: "V", Type: change.Raw, Declared: "RAW(4)", Length: 4}
	var samples []cell
	for _, key := range []string{"\ufeffa", "a", "A", "e", "é", "e\u0301", "😀", "😁", "ss", "ß", "a\u200b", "ａ", "1", "01", "1.0", " a"} {
		samples = append(samples, sample(text, key))
	}
	if !f.padsKeys {
		samples = append(samples, sample(text, "a "), sample(text, "a  "))
	}
	for stored, encoded := range map[string]string{"a": "YQ==", "A": "QQ==", "\xfe": "/g==", "\xff": "/w==", "a ": "YSA="} {
		samples = append(samples, cell{Column: raw, Value: change.Bytes([]byte(stored)), Text: encoded})
	}
	for i := range 40 {
		digits := fmt.Sprint("123456789012345678901234", 10+i)
		samples = append(samples,
			sample(change.Column{Name: "V", Type: change.Number, Declared: "NUMBER(26,0)", Precision: 26}, digits),
			sample(change.Column{Name: "V", Type: change.Number, Declared: "NUMBER(18,0)", Precision: 18}, digits[8:]),
			sample(change.Column{Name: "V", Type: change.Number, Declared: "NUMBER", Scale: change.NoScale}, digits))
	}
	r := newRig(t, f.fresh(t)).open()
	for _, g := range groupsOf(samples, noReason) {
		r.run(g.column.Declared, func() {
			r.asKeys(g)
			r.findsEach(newMap(g.table+"_NO_KEY", nil, g.column, counter("N")), g, g.accepted)
		})
	}
	if f.padsKeys {
		m, short := newMap("PADDED", []int{0}, text, counter("N")), []cell{sample(text, "a"), number(0)}
		r.must(r.prepare(m))
		r.must(r.apply(m, adding(change.Insert, short)...))
		r.wantRejected(m, "", adding(change.Insert, []cell{sample(text, "a "), number(1)})...)
		r.want("a clash", m, short)
	}
}

// names uses each text as the name of a table and of its key, and all of them as values.
func (f fixture) names(t *testing.T) {
	texts := []string{
		`it's; DROP TABLE x; --`, `a"b""; /* c`, "*/ `d`` # e", `[f]] g]`, `back\slash\' \`, `what? ?1 ??`,
		`$1 $$ :1 @p1 :name`, `%s %d {fn x} &y`, `select`, `a.b é謝`,
	}
	r := newRig(t, f.fresh(t)).open()
	for i, name := range texts {
		r.run(fmt.Sprint(i), func() {
			g := &group{}
			for _, text := range append(slices.Clone(texts), `\N`, "NULL", "a\tb\nc\\\n", `\.`) {
				g.accepted = append(g.accepted, sample(varchar(name, 40), text))
			}
			m := newMap(name, []int{0}, varchar(name, 40), counter("n "+name))
			if strings.ContainsAny(name, f.notInNames) {
				if r.prepare(m) == nil {
					r.t.Fatalf("the name %s was taken", name)
				}
				return
			}
			r.findsEach(m, g, g.accepted)
			slices.Reverse(g.accepted) // the other half is now loaded
			r.findsEach(newMap("no key "+name, nil, m.Columns...), g, g.accepted)
		})
	}
}
