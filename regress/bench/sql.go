package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/errand"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/targets/sqldb"
)

// sqlBench compares our SQL target with a yardstick, on rows that are in memory.
type sqlBench struct {
	// checkpoint is the rows in one transaction, for both.
	rows, checkpoint, runs int
	// only names one server or one workload, or both with a slash between them.
	only string
}

// feed is a workload of one table, cut into transactions.
type feed struct {
	table   *model.Table
	m       *change.Map
	changes [][]model.Change
	rows    []change.List
	final   map[model.RowID][]model.Value
}

// contender makes its input ready, and returns what is timed.
type contender func(context.Context, dbrig.Database, *feed) (run func() error, err error)

func (b bench) sql(ctx context.Context, out io.Writer) error {
	return sqlBench{rows: b.rows / 10, checkpoint: b.checkpoint, runs: b.runs, only: b.only}.run(ctx, out)
}

func (b sqlBench) run(ctx context.Context, out io.Writer) (err error) {
	mixed, load := model.Benchmark(1, b.rows), model.Benchmark(1, b.rows)
	load.Updates, load.Deletes = 0, 0
	fmt.Fprintln(out, "server\tworkload\trows\trows/s\tyardstick\tits rows/s\tratio")
	t := errand.New(ctx, "", out)
	defer t.End(&err)
	for _, d := range []sqlDialect{mariaDB(), postgres()} {
		server := sync.OnceValue(func() *dbrig.Server { return d.start(t) })
		fresh := func() dbrig.Database { return server().NewDatabase(t) }
		for _, each := range []struct {
			name, against string
			work          model.Options
			insert        change.Op
			yardstick     contender
		}{{"mixed", "a statement per row", mixed, change.Insert, d.rowByRow}, {"load", d.bulkName, load, change.Read, d.inBulk}} {
			if !strings.Contains(strings.ToLower(d.name)+"/"+each.name, b.only) {
				continue
			}
			f, err := newFeed(each.work, each.insert, b.checkpoint)
			if err != nil {
				return err
			}
			ours, theirs, err := b.compare(ctx, d, fresh, f, each.yardstick)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", d.name, each.name, err)
			}
			fmt.Fprintf(out, "%s\t%s\t%d\t%.0f\t%s\t%.0f\t%.2f\n", d.name, each.name, b.rows,
				float64(b.rows)/ours.Seconds(), each.against, float64(b.rows)/theirs.Seconds(), theirs.Seconds()/ours.Seconds())
		}
	}
	return nil
}

func newFeed(work model.Options, insert change.Op, checkpoint int) (*feed, error) {
	workload, err := model.New(work)
	if err != nil {
		return nil, err
	}
	table := workload.Tables[0]
	defined, err := dictionary.Define(table.Owner, table.Name, table.CreateSQL(), grammar.Oracle{})
	if err != nil {
		return nil, err
	}
	source := &defined.Table
	f := &feed{
		table: table, final: workload.Final()[table.FullName()],
		m:       &change.Map{Name: table.Name, Source: source, Target: table.Name, Columns: source.Columns, Key: source.Key},
		changes: slices.Collect(slices.Chunk(slices.Collect(workload.Changes()), checkpoint)),
	}
	image := func(row []model.Value) (values []change.Value) {
		for _, value := range row {
			values = append(values, change.Bytes([]byte(value.Stored)))
		}
		return values
	}
	ops := map[model.Op]change.Op{model.Insert: insert, model.Update: change.Update, model.Delete: change.Delete}
	for _, changes := range f.changes {
		rows := make(change.List, len(changes))
		for i, c := range changes {
			rows[i] = change.Row{
				Table: source, Map: f.m, Op: ops[c.Op], Before: image(c.Before), After: image(c.After), SCN: c.SCN,
				Commit: &change.Commit{SCN: c.CommitSCN}, Ordinal: uint64(i + 1), Last: c.Last || i == len(rows)-1,
				RowID: change.RowID{Object: c.RowID.Object, Block: c.RowID.Block, Slot: c.RowID.Slot},
			}
		}
		f.rows = append(f.rows, rows)
	}
	return f, nil
}

// compare lets the two take turns, so that a change in the machine's load touches both.
func (b sqlBench) compare(ctx context.Context, d sqlDialect, fresh func() dbrig.Database, f *feed, yardstick contender) (ours, theirs time.Duration, err error) {
	var times [2][]time.Duration
	for range b.runs {
		for i, c := range []contender{nil, yardstick} {
			elapsed, err := d.measure(ctx, fresh(), f, c)
			if err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], elapsed)
		}
	}
	return median(times[0]), median(times[1]), nil
}

// measure times a contender, or with nil our target, on a table that the target has created. Then it checks that table.
func (d sqlDialect) measure(ctx context.Context, db dbrig.Database, f *feed, c contender) (elapsed time.Duration, err error) {
	target, err := sqldb.New(&grammar.Plan{Name: "bench", Output: grammar.Output{
		SQL: grammar.SQL{Dialect: d.scheme, Address: db.URL, Create: true, Highwater: "redoload_highwater"},
	}})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if _, err := target.Open(ctx, change.Resume); err != nil {
		return 0, err
	}
	if err := target.Prepare(ctx, []*change.Map{f.m}); err != nil {
		return 0, err
	}
	run := func() error { return f.through(ctx, target) }
	if c != nil {
		if run, err = c(ctx, db, f); err != nil {
			return 0, err
		}
	}
	began := time.Now()
	if err := run(); err != nil {
		return 0, err
	}
	elapsed = time.Since(began)
	stored, err := expect.Query(ctx, db.DB, "SELECT * FROM "+d.quote(f.table.Name))
	if err != nil {
		return 0, err
	}
	// The server must not tidy this table up during the next run.
	_, err = db.DB.ExecContext(ctx, "DROP TABLE "+d.quote(f.table.Name))
	return elapsed, errors.Join(err, expect.Table(f.table, f.final, stored))
}

func (f *feed) through(ctx context.Context, target change.Target) error {
	for i, rows := range f.rows {
		if err := target.Write(ctx, rows); err != nil {
			return err
		}
		if err := target.Commit(ctx, change.Position{Loader: "bench", Serial: uint64(i + 1)}, nil); err != nil {
			return err
		}
	}
	return nil
}
