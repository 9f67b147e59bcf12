package loader

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
)

// deliver commits one checkpoint, unless it changes nothing, and adds it to the report.
func (l *Loader) deliver(ctx context.Context, checkpoint change.Checkpoint, mapper *mapping.Mapper, report *monitor.Report) error {
	report.OpenTransactions, report.OldestOpen = checkpoint.Open, checkpoint.Oldest
	l.warnOfAge(checkpoint)
	next, records, skips := l.position, checkpoint.Records, l.position.Skips
	next.Progress = checkpoint.Progress
	if tables := mapper.Due(checkpoint); tables != nil {
		earlier := mapper.Maps
		fresh, err := mapper.Follow(tables)
		if err == nil {
			err = l.beforePrepare(ctx)
		}
		if err == nil {
			err = l.meetDDL(ctx, checkpoint, earlier, fresh)
		}
		if err == nil {
			err = l.retry(ctx, func() error { return l.Target.Prepare(context.WithoutCancel(ctx), fresh) })
		}
		if err != nil && checkpoint.Tables == nil {
			return err
		} else if err != nil {
			return fmt.Errorf("follow the DDL at SCN %d: %w", next.SCN, err)
		}
		difference := mapper.Compare(l.records, nil)
		next.Maps, records = difference.Digest, slices.Concat(records, difference.Records)
		list(report, mapper)
		l.discards.Review(mapper.Maps)
	}
	if err := l.meetLoads(ctx, next.Progress, mapper); err != nil {
		return err
	}
	gaps, err := l.tendGaps(next.Progress, checkpoint.Gaps, mapper.Maps, false)
	if err != nil {
		return err
	}
	records = slices.Concat(records, gaps)
	if next.Progress = mapper.Conceal(next.Progress); checkpoint.Tables != nil {
		rows, passed, err := l.passDDL(checkpoint.Rows, mapper)
		if err != nil {
			return err
		}
		checkpoint.Rows, records = rows, slices.Concat(records, passed)
	}
	rows, some := mapper.Apply(change.Pulsing(ctx, checkpoint.Rows)), false
	if checkpoint.Rows != nil {
		some, err = rows.Any()
	}
	switch {
	case err != nil:
	case some:
		err = l.deliverRows(ctx, rows, next, records, mapper, report)
	case len(records) > 0 || next.SCN != l.position.SCN || !bytes.Equal(next.Cursor, l.position.Cursor) ||
		!reflect.DeepEqual(next.Loads, l.position.Loads) || !slices.Equal(next.Skips, l.position.Skips) || l.discards.Changed():
		var shared bool
		if shared, err = l.share(ctx, nil, next, records, mapper.Maps); !shared && err == nil {
			err = l.commitStep(ctx, next, records)
		}
	default:
		return nil
	}
	if err != nil {
		return err
	}
	report.Skipped = append(report.Skipped, next.Skips.LostSince(skips)...)
	for i, n := range rows.Counts {
		counts := monitor.Counts{
			Inserts: n.Ops[change.Insert], Updates: n.Ops[change.Update], Deletes: n.Ops[change.Delete],
			Loaded: n.Ops[change.Read], Truncates: n.Ops[change.Truncate], DDL: n.Ops[change.DDL], Filtered: n.Filtered,
		}
		report.Tables[i].Add(counts)
		report.Total.Add(counts)
	}
	if rows.Release(); checkpoint.Rows != nil {
		report.Transactions += uint64(checkpoint.Transactions)
	}
	if report.Reach(next.Progress); !some {
		return nil
	}
	return l.discards.Committed()
}

// meetLoads makes a start's checks for the loads that an earlier stage begins in mid-run, with no regard for this one's maps.
func (l *Loader) meetLoads(ctx context.Context, next change.Progress, mapper *mapping.Mapper) error {
	if !l.Plan.Input.Kind.Staged() || len(next.Loads) == 0 {
		return nil
	}
	landings := mapper.Arrivals(l.records, l.position.Progress, next)
	if len(landings) == 0 {
		return nil
	} else if err := l.beforePrepare(ctx); err != nil {
		return err
	}
	return l.checkEmpty(ctx, landings, true)
}

// deliverRows commits a checkpoint that has rows for the target, and takes those that are discarded out of their counts.
func (l *Loader) deliverRows(
	ctx context.Context, rows *mapping.Rows, next change.Position, records []change.Record, mapper *mapping.Mapper, report *monitor.Report,
) error {
	if shared, err := l.share(ctx, rows, next, records, mapper.Maps); err != nil {
		return err
	} else if shared {
		l.countMissing(mapper, report)
		return nil
	}
	sieve := l.discards.Sift(rows, l.Plan.Discards.Limit)
	if err := l.commitSifted(ctx, sieve, l.Plan.Discards.On, next, records); err != nil {
		return err
	}
	sieve.Warn()
	sieve.Left(func(m *change.Map, op change.Op) {
		i := mapper.Place(m)
		rows.Counts[i].Ops[op]--
		report.Tables[i].Discarded++
		report.Total.Discarded++
	})
	if !sieve.LeftAll() {
		l.countMissing(mapper, report)
	}
	return nil
}

// list gives the report a line for each map that has none yet.
func list(report *monitor.Report, mapper *mapping.Mapper) {
	for _, line := range mapper.Lines[len(report.Tables):] {
		report.Tables = append(report.Tables, monitor.TableCounts{Table: line.Table, Map: line.Map, Destination: line.Destination})
	}
}

// countMissing reports the changes of a committed checkpoint that found no row, and warns once for each table.
func (l *Loader) countMissing(mapper *mapping.Mapper, report *monitor.Report) {
	for m, n := range l.missing() {
		line := &report.Tables[mapper.Place(m)]
		if line.Missing == 0 {
			slog.Warn(fmt.Sprintf("%s: %s found no row in %s; the report counts these and any more as missing",
				m.Label(), monitor.Count(n, "change"), line.Destination))
		}
		line.Missing += n
		report.Total.Missing += n
	}
}

// warnOfAge names, once, a transaction that has been open for long: its logs must be kept.
// Its age is that at the checkpoint, or else a run that catches up would name every one.
func (l *Loader) warnOfAge(checkpoint change.Checkpoint) {
	const long = 10 * time.Minute
	oldest, then := checkpoint.Oldest, checkpoint.AsOf
	if then.IsZero() {
		then = time.Now()
	}
	if oldest != nil && oldest.XID != l.warnedOf && !oldest.Began.IsZero() && then.Sub(oldest.Began) > long {
		l.warnedOf = oldest.XID
		slog.Info("the oldest open transaction is " + monitor.DescribeOpen(oldest) + "; its logs are still needed")
	}
}
