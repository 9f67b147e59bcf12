package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
	"github.com/redoload/redoload/regress/jars"
	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
)

const (
	// sampleSize is few enough statements to stay in the cache, as a row does that has just been fetched.
	sampleSize = 500
	// warmUps are the untimed runs at each width, in which Java compiles.
	warmUps = 3
)

// sample is the statements of a workload on one table.
type sample struct {
	table      *model.Table
	columns    []change.Column
	statements []sampled
}

type sampled struct {
	model.Event
	code contents.Code
	text []byte
}

// parse measures the SQL_REDO parser beside Debezium's, one thread each.
func (b bench) parse(ctx context.Context, out io.Writer) (err error) {
	java, classPath, err := jars.Locate("debezium")
	if err != nil && os.Getenv("REDOLOAD_TEST_REQUIRE") != "all" {
		fmt.Fprintln(out, "left out:", err)
		return nil
	} else if err != nil {
		return err
	}
	peer, err := startDebezium(ctx, java, classPath)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, peer.close()) }()
	fmt.Fprintln(out, "columns\tstatement\tstatements/s\tDebezium's\tratio\talso converted, a second")
	for _, columns := range []int{5, 10, 20, 50} {
		s, err := newSample(columns)
		if err == nil {
			err = errors.Join(s.check(), peer.load(s))
		}
		if err == nil {
			err = b.parseSample(s, peer, out)
		}
		if err != nil {
			return fmt.Errorf("%d columns: %w", columns, err)
		}
	}
	return nil
}

func (b bench) parseSample(s *sample, peer *debezium, out io.Writer) error {
	passes := max(b.rows/len(s.columns)/sampleSize, 1)
	var times [3][]time.Duration
	for range warmUps + b.runs {
		for i, run := range []func(int) (time.Duration, error){s.parse, peer.parse, s.convert} {
			elapsed, err := run(passes)
			if err != nil {
				return err
			}
			times[i] = append(times[i], elapsed)
		}
	}
	size := 0
	for _, statement := range s.statements {
		size += len(statement.text)
	}
	rate := func(i int) float64 { return float64(passes*sampleSize) / median(times[i][warmUps:]).Seconds() }
	fmt.Fprintf(out, "%d\t%d B\t%.0f\t%.0f\t%.2f\t%.0f\n", len(s.columns), size/sampleSize, rate(0), rate(1), rate(0)/rate(1), rate(2))
	return nil
}

func newSample(columns int) (*sample, error) {
	work := model.Benchmark(1, 2*sampleSize)
	work.Columns = columns
	workload, err := model.New(work)
	if err != nil {
		return nil, err
	}
	table, renderer := workload.Tables[0], mined.NewRenderer(mined.Options{})
	defined, err := dictionary.Define(table.Owner, table.Name, table.CreateSQL(), grammar.Oracle{})
	if err != nil {
		return nil, err
	}
	var all []sampled
	for e := range workload.Events() {
		for _, row := range renderer.Rows(e) {
			if row.Code >= mined.CodeInsert && row.Code <= mined.CodeUpdate {
				e.Set = slices.Sorted(slices.Values(e.Set)) // as in the text
				// Debezium mines with the delimiter, and its parser counts on it.
				all = append(all, sampled{e, contents.Code(row.Code), []byte(row.SQL + ";")})
			}
		}
	}
	// A workload begins with inserts only.
	return &sample{table, defined.Columns, all[len(all)-sampleSize:]}, nil
}

func (s *sample) parse(passes int) (time.Duration, error) {
	return s.each(passes, func(*sampled, *sqlredo.Statement) error { return nil })
}

// convert goes on to Oracle's bytes. Debezium's parser leaves that step to its converters, which are not timed.
func (s *sample) convert(passes int) (time.Duration, error) {
	var converter sqlredo.Converter
	var row []byte
	return s.each(passes, func(given *sampled, parsed *sqlredo.Statement) (err error) {
		row, err = s.appendValues(row[:0], &converter, given, parsed)
		return err
	})
}

func (s *sample) each(passes int, use func(*sampled, *sqlredo.Statement) error) (time.Duration, error) {
	var parser sqlredo.Parser
	began := time.Now()
	for range passes {
		for i := range s.statements {
			given := &s.statements[i]
			parsed, err := parser.Parse(given.code, given.text)
			if err == nil {
				err = use(given, parsed)
			}
			if err != nil {
				return 0, fmt.Errorf("%s: %w", given.text, err)
			}
		}
	}
	return time.Since(began), nil
}

// assigned returns the column of a statement's nth new value.
func (s *sampled) assigned(n int) int {
	if s.Op == model.Update {
		return s.Set[n]
	}
	return n
}

// appendValues appends the old values and then the new ones. The workload has no NULLs.
func (s *sample) appendValues(row []byte, c *sqlredo.Converter, given *sampled, parsed *sqlredo.Statement) (_ []byte, err error) {
	for i := 0; i < len(parsed.Where) && err == nil; i++ {
		row, err = c.Append(row, &s.columns[i], parsed.Where[i].Value)
	}
	for i := 0; i < len(parsed.Set) && err == nil; i++ {
		row, err = c.Append(row, &s.columns[given.assigned(i)], parsed.Set[i].Value)
	}
	return row, err
}

// check compares the names and the converted values with the model.
func (s *sample) check() error {
	_, err := s.each(1, func(given *sampled, parsed *sqlredo.Statement) error {
		var got, want strings.Builder
		var stored []byte
		for i, value := range given.Before {
			fmt.Fprintln(&want, s.columns[i].Name)
			stored = append(stored, value.Stored...)
		}
		for i, value := range given.After {
			if given.Op == model.Insert || slices.Contains(given.Set, i) {
				fmt.Fprintln(&want, s.columns[i].Name)
				stored = append(stored, value.Stored...)
			}
		}
		for _, column := range slices.Concat(parsed.Where, parsed.Set) {
			fmt.Fprintln(&got, string(column.Name))
		}
		if got.String() != want.String() {
			return errors.New("the columns differ from the model's")
		}
		row, err := s.appendValues(nil, new(sqlredo.Converter), given, parsed)
		if err == nil && !slices.Equal(row, stored) {
			err = errors.New("the values differ from the model's")
		}
		return err
	})
	return err
}
