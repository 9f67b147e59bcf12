// Package expressions compares the expression engine with a real PostgreSQL, on random expressions and rows.
package expressions

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping/eval"
	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/require"
)

const (
	maskKey  = "pepper"
	rowCount = 24
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEngineAgreesWithPostgres(t *testing.T) {
	db := dbrig.Postgres(t).NewDatabase(t).DB
	rules, err := os.ReadFile("testdata/rules.sql")
	must(t, err)
	_, err = db.Exec("CREATE EXTENSION pgcrypto;" + string(rules))
	must(t, err)

	// Each seed has its own rows, and every form at the root of one expression.
	all := fallible()
	for _, kind := range slices.Sorted(maps.Keys(forms())) {
		all = append(all, forms()[kind]...)
	}
	seeds, ran := require.Size(6, 300), 0
	valued, failed := map[form]int{}, map[form]int{}
	for seed := 1; seed <= seeds && !t.Failed(); seed++ {
		t.Run("seed="+strconv.Itoa(seed), func(t *testing.T) {
			ran++
			d := dice{rand.New(rand.NewPCG(uint64(seed), 0))}
			s, g := newSample(t, db, d), newGenerator(d, seed%2 == 1)
			for _, f := range all {
				e := g.root(f, 1+(seed-1)%4)
				values, failures, err := s.compare(e)
				if err == nil && failures > 0 && !slices.Contains(fallible(), f) {
					err = errors.New("both sides fail, which this form never should")
				}
				if err != nil {
					t.Errorf("seed %d: %v\n  ours:       %s\n  PostgreSQL: %s", seed, err, e.ours, e.postgres)
				}
				valued[f] += values
				failed[f] += failures
			}
		})
	}
	if ran < seeds || t.Failed() {
		return
	}
	for _, f := range all {
		if valued[f] == 0 || failed[f] == 0 && slices.Contains(fallible(), f) {
			t.Errorf("%s gave %d values and %d errors, which does not test it", f.ours, valued[f], failed[f])
		}
	}
	_, functions := expression.Words()
	for _, name := range functions {
		if !slices.ContainsFunc(all, func(f form) bool { return strings.HasPrefix(f.ours, name+"(") }) {
			t.Errorf("no form has the function %s", name)
		}
	}
	t.Logf("%d expressions of %d forms, each on %d rows", seeds*len(all), len(all), rowCount)
}

// sample is the same rows in PostgreSQL's table and as Oracle's bytes.
type sample struct {
	dice
	db    *sql.DB
	scope eval.Scope
	rows  []row
}

type row struct {
	old, now []change.Value
	// texts are those of now, then those of old.
	texts []string
}

func newSample(t *testing.T, db *sql.DB, d dice) *sample {
	t.Helper()
	s := &sample{dice: d, db: db, scope: eval.Scope{MaskKey: []byte(maskKey)}}
	columns := d.columns()
	var now, old, tuples []string
	for _, c := range columns {
		s.scope.Columns = append(s.scope.Columns, c.Column)
		now, old = append(now, c.Name+" "+c.postgres), append(old, "OLD_"+c.Name+" "+c.postgres)
	}
	for n := range rowCount {
		var r row
		var values []change.Value
		tuple, isInsert := strconv.Itoa(n), n%8 == 0
		for i, c := range slices.Concat(columns, columns) {
			text := c.random()
			if isOld := i >= len(columns); d.IntN(8) == 0 || isOld && isInsert {
				text = ""
			} else if isOld && d.IntN(3) == 0 {
				text = r.texts[i-len(columns)]
			}
			if n >= rowCount-4 {
				text = cmp.Or(fullest(&c.Column, d.pick("", "-")), text)
			}
			data, err := stored(&c.Column, text)
			must(t, err)
			r.texts, values = append(r.texts, text), append(values, change.Bytes([]byte(data)))
			if text == "" {
				tuple += ", NULL"
			} else {
				tuple += ", " + quote(text)
			}
		}
		if r.now = values[:len(columns)]; !isInsert {
			r.old = values[len(columns):]
		}
		s.rows, tuples = append(s.rows, r), append(tuples, "("+tuple+")")
	}
	_, err := db.Exec(fmt.Sprintf("DROP TABLE IF EXISTS sample; CREATE TABLE sample (n int, %s); INSERT INTO sample VALUES %s; ANALYZE sample",
		strings.Join(slices.Concat(now, old), ", "), strings.Join(tuples, ", ")))
	must(t, err)
	return s
}

// answer is PostgreSQL's text for one row, or its complaint about the row's values.
type answer struct {
	sql.NullString
	failure error
}

// ask evaluates an expression on the rows from first to last, one by one if some fail.
func (s *sample) ask(text string, first, last int) (answers []answer, err error) {
	rows, err := s.db.Query(fmt.Sprintf("SELECT (%s)::text FROM sample WHERE n BETWEEN %d AND %d ORDER BY n", text, first, last), pgx.QueryExecModeExec)
	if err == nil {
		defer rows.Close()
		for err == nil && rows.Next() {
			var a answer
			err = rows.Scan(&a.NullString)
			answers = append(answers, a)
		}
		err = cmp.Or(err, rows.Err())
	}
	const dataException = "22"
	if cause, ok := errors.AsType[*pgconn.PgError](err); !ok || !strings.HasPrefix(cause.Code, dataException) {
		return answers, err
	} else if first == last {
		return []answer{{failure: err}}, nil
	}
	answers = nil
	for n := first; n <= last; n++ {
		one, err := s.ask(text, n, n)
		if err != nil {
			return nil, err
		}
		answers = append(answers, one...)
	}
	return answers, nil
}

// compare counts the rows on which both sides give the same value other than NULL, and those on which both fail.
func (s *sample) compare(e form) (values, failures int, err error) {
	answers, err := s.ask(e.postgres, 0, rowCount-1)
	if err != nil {
		return 0, 0, fmt.Errorf("PostgreSQL: %w", err)
	}
	node, err := expression.NewParser().Parse(e.ours)
	if err != nil {
		return 0, 0, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	p, err := eval.Value(node, s.scope)
	if err == nil && p.Result.Type == change.Boolean {
		p, err = eval.Condition(node, s.scope)
	}
	if err != nil {
		// A constant fails as soon as it is compiled.
		if !slices.ContainsFunc(answers, func(a answer) bool { return a.failure == nil }) {
			return 0, len(answers), nil
		}
		return 0, 0, err
	}
	for i, r := range s.rows {
		if err := s.compareRow(p, r, answers[i]); err != nil {
			for _, c := range p.Inputs {
				err = fmt.Errorf("%w\n  %s = %q, was %q", err, s.scope.Columns[c].Name, r.texts[c], r.texts[len(r.now)+c])
			}
			return 0, 0, err
		}
		if answers[i].failure != nil {
			failures++
		} else if answers[i].Valid {
			values++
		}
	}
	return values, failures, nil
}

func (s *sample) compareRow(p *eval.Program, r row, a answer) error {
	got, err := p.Append(nil, r.old, r.now)
	if (err == nil) != (a.failure == nil) {
		return fmt.Errorf("we give %s; PostgreSQL gives %s", outcome(got, err), outcome(a.String, a.failure))
	}
	want, bad := stored(&p.Result, a.String)
	switch {
	case err != nil:
		return nil //nolint:nilerr // both sides fail
	case bad != nil || string(got) != want || a.Valid != (len(got) > 0):
		return fmt.Errorf("we give the %s %q; PostgreSQL gives %q, which is %q", p.Result.Declared, got, a.String, want)
	case !fits(&p.Result, a.String):
		return fmt.Errorf("%q does not fit the result's type %s", a.String, p.Result.Declared)
	case p.Result.Type == change.Boolean:
		if holds, err := p.Holds(r.old, r.now); err != nil || holds != (a.String == "true") {
			return fmt.Errorf("as a filter it gives %s; PostgreSQL gives %q", outcome(strconv.FormatBool(holds), err), a.String)
		}
	}
	// Without one of its columns, the result is the same or is refused.
	missing, partial := s.IntN(len(r.now)), slices.Clone(r.now)
	if len(p.Inputs) > 0 {
		missing = p.Inputs[s.IntN(len(p.Inputs))]
	}
	partial[missing] = change.Value{}
	if got, err = p.Append(nil, r.old, partial); !errors.Is(err, eval.Absent{Column: missing}) && (err != nil || string(got) != want) {
		return fmt.Errorf("without %s we give %s, and with it %q", s.scope.Columns[missing].Name, outcome(got, err), want)
	}
	return nil
}

func outcome[T string | []byte](value T, err error) string {
	if err != nil {
		return "the error " + strconv.Quote(err.Error())
	}
	return strconv.Quote(string(value))
}

// fits reports whether a column of a type could hold a value as it is.
func fits(c *change.Column, text string) bool {
	whole, fraction, _ := strings.Cut(text, ".")
	whole, fraction = strings.TrimLeft(whole, "-0"), strings.TrimRight(fraction, "0")
	switch {
	case text == "":
		return !c.NotNull
	case c.Type == change.Number:
		return c.Scale == change.NoScale || len(fraction) <= c.Scale && len(whole) <= c.Precision-c.Scale
	case c.Type == change.Date, c.Type == change.Timestamp:
		return len(fraction) <= c.Scale
	case c.Type.IsText() && (c.Charset == change.AL16UTF16 || strings.HasSuffix(c.Declared, " CHAR)")):
		return utf8.RuneCountInString(text) <= c.Length
	case c.Type.IsText():
		return len(text) <= c.Length
	}
	return c.Type == change.Boolean
}
