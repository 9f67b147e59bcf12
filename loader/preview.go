package loader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
)

// Preview is what a dry run has found. It is good beside an error too.
type Preview struct {
	// Opened says that the source was opened, at SCN. Resumed says that this was the target's position, and not Start.
	Opened, Resumed bool
	SCN             uint64
	// Unreached is why the target could not be asked, and Obstacles are what would stop a real run.
	Unreached error
	Obstacles []error
	// Shown counts the rows of each of Lines.
	Lines []mapping.Line
	Shown []int
	// Ended says that the source ran out of rows.
	Ended bool
}

// skipper is a Source that can give up a table's load, and go on with the next.
type skipper interface{ Skip(table string) }

// DryRun hands the first mapped rows to show, as a run would find them. It only reads the target, and takes no lock.
// The source must have been made with a state folder of its own, since it spills there and uses up the requests that it finds.
func (l *Loader) DryRun(ctx context.Context, rows int, show func(change.Rows) error) (preview Preview, err error) {
	defer func() { err = errors.Join(err, l.close()) }()
	stored, known := l.peek(ctx, &preview)
	opened, mapper, err := l.openSource(ctx, stored)
	if err != nil {
		return preview, err
	}
	mapper.Warn()
	preview.Opened, preview.Resumed, preview.SCN = true, stored.Position != nil && stored.Position.Started(), opened.Progress.SCN
	if known {
		preview.meet(l.checkLanes(stored.Position))
		_, err := l.checkStart(ctx, stored, opened, mapper)
		preview.meet(err)
	}
	l.records = stored.Records
	s := &sample{Preview: &preview, mapper: mapper, left: rows}
	limit := change.Limit{Transactions: min(rows, l.Plan.Checkpoint.Transactions), Interval: l.Plan.Checkpoint.Interval}
	for progress := opened.Progress; s.left > 0 && !preview.Ended; {
		checkpoint, fault := l.Source.Next(ctx, limit)
		s.divide(progress)
		if err := l.showSome(checkpoint, s, show); err != nil {
			return preview, err
		}
		progress = l.skipShown(checkpoint.Progress, s)
		l.Source.Done(checkpoint)
		switch {
		case errors.Is(fault, io.EOF):
			preview.Ended = s.left > 0
		case fault != nil && s.left > 0:
			return preview, fault
		case fault != nil && ctx.Err() == nil:
			preview.Obstacles = append(preview.Obstacles, fault)
		}
	}
	return preview, nil
}

// peek returns nothing where the position cannot be had.
func (l *Loader) peek(ctx context.Context, preview *Preview) (stored change.Stored, known bool) {
	_, err := l.checkHome()
	if err == nil {
		stored, err = l.Target.Peek(ctx)
	}
	if err == nil {
		err = l.checkName(stored)
	}
	if preview.meet(err); err != nil {
		return change.Stored{}, false
	}
	return stored, true
}

func (p *Preview) meet(err error) {
	if change.KindOf(err) == change.Passing {
		p.Unreached = err
	} else if err != nil {
		p.Obstacles = append(p.Obstacles, err)
	}
}

// showSome is deliver without a target.
func (l *Loader) showSome(checkpoint change.Checkpoint, s *sample, show func(change.Rows) error) (err error) {
	if tables := s.mapper.Due(checkpoint); tables != nil {
		earlier := s.mapper.Maps
		fresh, err := s.mapper.Follow(tables)
		if err != nil {
			return err
		}
		altered, met := mapping.Altered(earlier, fresh), metIn(l.records)
		if l.Plan.OnDDL == grammar.DDLStop && len(altered) > 0 && checkpoint.Rows != nil && !met.Accepted {
			s.Obstacles = append(s.Obstacles, fmt.Errorf("On_DDL is stop, and the DDL at SCN %d changes the columns or the key of %s",
				checkpoint.Progress.SCN, strings.Join(altered, " and ")))
		} else if len(altered) > 0 {
			l.records = nil // an acceptance is for one DDL
		}
	}
	if checkpoint.Tables != nil {
		checkpoint.Rows, _, err = l.passDDL(checkpoint.Rows, s.mapper)
	}
	s.Lines = s.mapper.Lines
	s.Shown = append(s.Shown, make([]int, len(s.Lines)-len(s.Shown))...)
	if err != nil || checkpoint.Rows == nil {
		return err
	}
	s.rows = s.mapper.Apply(checkpoint.Rows)
	return show(s)
}

// skipShown gives up the load of each table that has had its turn, and returns the progress without those.
func (l *Loader) skipShown(progress change.Progress, s *sample) change.Progress {
	if source, ok := l.Source.(skipper); ok && s.loaded != "" {
		source.Skip(s.loaded)
		delete(progress.Loads, s.loaded)
	}
	s.loaded = ""
	return progress
}

// sample is the rows of one checkpoint after another that are to be shown. It can be scanned once for each.
type sample struct {
	*Preview
	mapper *mapping.Mapper
	rows   *mapping.Rows
	left   int
	// share is how many rows of a load each map may show, and loaded the table that has just shown some.
	share  int
	loaded string
}

// divide shares the rows that are left among the maps that are still to be loaded.
func (s *sample) divide(progress change.Progress) {
	loading := slices.DeleteFunc(slices.Clone(s.mapper.Maps), func(m *change.Map) bool { return progress.Loads[m.Source.FullName()] == nil })
	s.share = max(s.left/max(len(loading), 1), 1)
}

func (s *sample) Scan(visit func([]change.Row) error) error {
	enough, loaded := errors.New("enough rows"), make([]int, len(s.Lines))
	err := s.rows.ScanEarly(func(batch []change.Row) error {
		for i := range batch {
			line := s.mapper.Place(batch[i].Map)
			if batch[i].Op == change.Read {
				if s.loaded, loaded[line] = s.Lines[line].Table, loaded[line]+1; loaded[line] > s.share {
					continue
				}
			}
			if err := visit(batch[i : i+1]); err != nil {
				return err
			}
			s.Shown[line]++
			if s.left--; s.left == 0 {
				return enough
			}
		}
		return nil
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
