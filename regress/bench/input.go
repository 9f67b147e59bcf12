package main

import (
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// input is a folder of logs, and what any target must make of them.
type input struct {
	dir      string
	workload *model.Workload
	outcome
	// logs counts the files, and open the most transactions that are open at once.
	logs, open int
}

// shape describes an input.
type shape struct {
	model.Options
	// logSize is 0 for the usual one.
	logSize int64
	// whole makes one transaction of all changes, which must not be interleaved.
	whole bool
}

// newInput writes logs into a new folder in parent. It plays the workload once, and keeps only open transactions.
func newInput(parent string, s shape) (in *input, err error) {
	in = &input{}
	if in.workload, err = model.New(s.Options); err != nil {
		return nil, err
	}
	if in.dir, err = os.MkdirTemp(parent, "redoload-bench-"); err != nil {
		return nil, err
	}
	var dictionary strings.Builder
	for _, table := range in.workload.Tables {
		dictionary.WriteString(table.CreateSQL())
	}
	events := in.asTheyAre()
	if s.whole {
		events = in.asOne(s.Rows)
	}
	options := redolog.Benchmark()
	options.NoRollbacks = true
	if options.LogSize = s.logSize; s.logSize > 0 {
		options.GroupSize = 4 << 10
	}
	logs, err := redolog.WriteAll(filepath.Join(in.dir, "logs"), options, events)
	if in.logs = len(logs); err != nil {
		return in, err
	}
	return in, os.WriteFile(filepath.Join(in.dir, "dictionary.sql"), []byte(dictionary.String()), 0o600)
}

// asTheyAre yields the workload's events, and notes their outcome on the way.
func (in *input) asTheyAre() iter.Seq[model.Event] {
	return func(yield func(model.Event) bool) {
		open := 0
		for c := range model.Committed(func(commit func(model.Event) bool) {
			for e := range in.workload.Events() {
				switch e.Op {
				case model.Begin:
					open++
				case model.Commit:
					open--
				default:
				}
				if in.open = max(in.open, open); !yield(e) || !commit(e) {
					return
				}
			}
		}) {
			in.add(c)
		}
	}
}

// asOne joins the transactions, since the model would keep all rows of a large one.
// The commit is chosen first, beyond all changes, as each message names it.
func (in *input) asOne(rows int) iter.Seq[model.Event] {
	return func(yield func(model.Event) bool) {
		var commit model.Event
		for c := range in.workload.Changes() {
			if in.open == 0 {
				commit = model.Event{Op: model.Commit, XID: c.XID, SCN: c.SCN + 2*uint64(rows), Time: c.Time.AddDate(0, 0, 1)}
				if in.open = 1; !yield(model.Event{Op: model.Begin, XID: c.XID, SCN: c.SCN, Time: c.Time}) {
					return
				}
			}
			c.XID, c.CommitSCN, c.CommitTime, c.Seq = commit.XID, commit.SCN, commit.Time, in.messages.count+1
			c.Last = c.Seq == rows
			if in.add(c); !yield(c.Event) {
				return
			}
		}
		yield(commit)
	}
}

// remove may be called on nil.
func (in *input) remove() error {
	if in == nil {
		return nil
	}
	return os.RemoveAll(in.dir)
}
