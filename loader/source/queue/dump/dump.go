// Package dump lists what a queue holds, and checks every frame on the way.
package dump

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue"
	"github.com/redoload/redoload/loader/queue/native"
	"github.com/redoload/redoload/loader/queue/sqltext"
)

// memory is the budget for one checkpoint's rows. The rest spills to the folder for temporary files.
const memory = 64 << 20

// Options says what to list.
type Options struct{ Summary, Transactions, Records bool }

// Queue lists a folder, or one segment. Each item prints as text, and encodes as one JSON object.
// The summary comes also before an error, and then counts what precedes that.
func Queue(ctx context.Context, path string, options Options, emit func(fmt.Stringer) error) error {
	if _, err := os.Stat(path); err != nil {
		return change.Stopf("read the queue: %w", err)
	}
	feed := queue.NewFeed(path, "")
	defer feed.Close()
	l := lister{Options: options, emit: emit, summary: Summary{Kind: "queue", Path: path, Tables: []*Table{}}, tables: map[string]*Table{}}
	err := native.Walk(ctx, feed, os.TempDir(), memory, l.unit)
	if l.summary.Format = feed.Format(); err == nil {
		err = whole(feed)
	}
	if options.Summary && (err == nil || l.summary.Checkpoints > 0) {
		if failed := emit(&l.summary); err == nil {
			err = failed
		}
	}
	return err
}

// Script prints the statements of a queue in the format SQL, for another program to run.
func Script(ctx context.Context, path string, out io.Writer) error {
	if _, err := os.Stat(path); err != nil {
		return change.Stopf("read the queue: %w", err)
	}
	feed := queue.NewFeed(path, native.SQLFormat)
	defer feed.Close()
	if _, err := io.WriteString(out, sqltext.Head); err != nil {
		return err
	} else if err := native.Script(ctx, feed, os.TempDir(), out); err != nil {
		return err
	}
	return whole(feed)
}

func whole(feed *queue.Feed) error {
	if short, _ := feed.Short(); short != "" {
		return change.Stopf("%s is cut short", short).WithCure("unless it is still being copied, copy it again")
	}
	return nil
}

type lister struct {
	Options
	emit        func(fmt.Stringer) error
	summary     Summary
	tables      map[string]*Table
	digest      string
	transaction Transaction
}

func (l *lister) unit(mark native.Mark, tables []*change.Table, rows change.Rows) error {
	s := &l.summary
	if s.Checkpoints++; s.Checkpoints == 1 {
		s.First, s.AfterSCN = mark.Unit, mark.From
	}
	s.Queue, s.Writer, s.Database, s.DBID = mark.Stream, mark.Writer, mark.Source.Name, mark.Source.DBID
	s.ThroughSCN, s.LastCommit, s.Written = mark.SCN, mark.LastCommitTime, mark.Written
	for i := 0; l.digest != mark.Tables && i < len(tables); i++ {
		l.countsOf(tables[i])
	}
	if l.digest = mark.Tables; rows == nil {
		return nil
	}
	var table *change.Table
	var counts *Table
	return rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			row := &batch[i]
			if row.Table != table {
				table, counts = row.Table, l.countsOf(row.Table)
			}
			counts.count(row.Op)
			if err := l.row(row, mark.Unit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *lister) countsOf(table *change.Table) *Table {
	name := table.FullName()
	if l.tables[name] == nil {
		l.tables[name] = &Table{Name: name}
		l.summary.Tables = append(l.summary.Tables, l.tables[name])
	}
	l.tables[name].Columns = len(table.Columns)
	return l.tables[name]
}

func (l *lister) row(row *change.Row, unit uint64) error {
	if l.transaction.count(row.Op); l.Records {
		if err := l.emit(recordOf(row)); err != nil {
			return err
		}
	}
	if !row.Last {
		return nil
	}
	t, c := l.transaction, row.Commit
	l.transaction = Transaction{}
	if l.summary.Transactions++; !l.Transactions {
		return nil
	}
	t.Kind, t.XID, t.SCN, t.Time, t.User, t.Checkpoint = "transaction", c.XID, c.SCN, c.Time, c.User, unit
	return l.emit(&t)
}
