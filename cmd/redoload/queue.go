package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue"
	fromqueue "github.com/redoload/redoload/loader/source/queue"
	"github.com/redoload/redoload/loader/source/queue/dump"
)

// errTablesUnknown says that a plan must be shown without its tables.
var errTablesUnknown = errors.New("the queue has not been begun")

func (s *setup) useQueue() error {
	dir, selection := s.Plan.Input.Queue.Path, s.Plan.Selection
	s.Source = fromqueue.New(s.Plan)
	s.excludable = func(ctx context.Context) ([]*change.Table, error) { return fromqueue.Tables(ctx, dir) }
	s.tables = func() ([]*change.Table, error) {
		all, err := fromqueue.Tables(context.Background(), dir)
		if all == nil && err == nil {
			return nil, errTablesUnknown
		}
		return slices.DeleteFunc(all, func(t *change.Table) bool { return !selection.Selects(t.Owner, t.Name) }), err
	}
	return nil
}

// readQueue makes a run one of its queue's readers. until is 0 for a run that reads all there is.
func (s *setup) readQueue(until uint64) {
	// Any lane but the first goes as far as that one, which also acknowledges for all.
	if source, ok := s.Source.(*fromqueue.Source); ok {
		source.Serve(fromqueue.Run{Reader: s.Plan.Name, Follow: s.Follow, Until: until})
		s.Follow = s.Follow && until == 0 // the source then does the waiting, and says when it is over
	}
}

func (a *app) dumpQueues(ctx context.Context, paths []string, summary, transactions, records, asJSON bool) error {
	if i := slices.IndexFunc(paths, func(path string) bool { return !queue.Is(path) }); i >= 0 {
		return change.Errorf(change.Misconfigured, "%s is no queue, and another path is", paths[i]).WithCure("dump redo logs and queues apart")
	}
	out := bufio.NewWriter(a.stdout)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	options := dump.Options{Summary: summary, Transactions: transactions, Records: records}
	var faults []error
	for _, path := range paths {
		faults = append(faults, dump.Queue(ctx, path, options, func(item fmt.Stringer) error {
			if asJSON {
				return encoder.Encode(item)
			}
			_, err := fmt.Fprintln(out, item)
			return err
		}))
	}
	return errors.Join(append(faults, out.Flush())...)
}
