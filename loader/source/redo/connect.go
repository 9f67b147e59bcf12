package redo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Connected is a Source whose definitions come from the database. It connects only where the
// stored ones do not do: at the first start, for a newly selected table, and to load a table
// that the redo cannot keep right. It is a stream for the source of initial loads.
type Connected struct {
	plan  *grammar.Plan
	db    *session.Database
	retry func(context.Context, func() error) error

	source *Source
	// stored is what the target has once it has committed the last checkpoint.
	stored change.Stored
	// reloading and histories are as the last call of Reloading has named them.
	reloading, histories map[string]bool
	// renewing are the tables to be defined anew before reading goes on.
	renewing [][2]string
	// tried has the faults and the names for which this run has done so.
	tried map[string]bool

	mutex sync.Mutex
	// pending are the checkpoints that are not done, oldest first.
	pending []pendingCheckpoint
}

type pendingCheckpoint struct {
	change.Checkpoint
	source *Source
	// last says that its source has been replaced, and only lives for it.
	last bool
}

// NewConnected returns the source of a plan that has a connection. retry repeats a step after a passing fault.
func NewConnected(plan *grammar.Plan, db *session.Database, retry func(context.Context, func() error) error) *Connected {
	return &Connected{plan: plan, db: db, retry: retry, tried: map[string]bool{}}
}

// Open implements change.Source.
func (c *Connected) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	l, err := readLedger(from)
	if err != nil {
		return change.Opened{}, err
	}
	plan, asked := *c.plan, &inquiry{Connected: c, known: l.Database}
	if asked.known == nil || from.Position == nil || len(from.Position.Cursor) == 0 {
		today, err := asked.today(ctx)
		if err != nil {
			return change.Opened{}, err
		}
		first := from.Position == nil || !from.Position.Started()
		if asked.startsNow = first && (plan.Start.Kind == grammar.StartSnapshot || plan.Start.Kind == grammar.StartNow); asked.startsNow {
			plan.Start.Kind, plan.Start.SCN = grammar.StartSCN, today.SCN
		}
	}
	if plan.Input.Oracle.HostZone == nil {
		session.WarnOfOffset(plan.Input.Oracle, asked.known.hostZone())
		plan.Input.Oracle.HostZone = asked.known.hostZone()
	}
	c.source = &Source{plan: &plan, define: asked.define}
	opened, err := c.source.Open(ctx, from, mode)
	c.stored.Records = map[string]json.RawMessage{}
	maps.Copy(c.stored.Records, from.Records)
	c.remember(opened.Progress, opened.Records)
	return opened, err
}

func (c *Connected) remember(progress change.Progress, records []change.Record) {
	c.stored.Position = &change.Position{Progress: progress}
	for _, record := range records {
		if c.stored.Records[record.Key] = record.Value; record.Value == nil {
			delete(c.stored.Records, record.Key)
		}
	}
}

// Next implements change.Source.
func (c *Connected) Next(ctx context.Context, limit change.Limit) (checkpoint change.Checkpoint, err error) {
	if len(c.renewing) > 0 {
		checkpoint, err = c.renew(ctx)
		c.await(pendingCheckpoint{source: c.source})
		return checkpoint, err
	}
	ts := c.source.follower.tables
	ts.reloading = c.reloading
	joins := maps.Clone(ts.Joins)
	checkpoint, err = c.source.Next(ctx, limit)
	c.remember(checkpoint.Progress, checkpoint.Records)
	err = c.excuse(err)
	c.await(pendingCheckpoint{checkpoint, c.source, len(c.renewing) > 0})
	if checkpoint.Rows != nil && len(joins) > 0 {
		// Earlier rows may have been written under another definition.
		checkpoint.Rows = change.Filter(checkpoint.Rows, func(row *change.Row) bool { return row.Commit.SCN > joins[row.Table.FullName()].Since })
	}
	return checkpoint, err
}

// excuse returns nil where a table that is to be loaded anyway stands in the way, or is not known, and has that defined anew.
func (c *Connected) excuse(err error) error {
	ts := c.source.follower.tables
	if errors.Is(err, io.EOF) {
		for _, name := range slices.Sorted(maps.Keys(c.reloading)) {
			if owner, table, _ := strings.Cut(name, "."); !c.tried[name] && !slices.ContainsFunc(ts.Tables(), func(t *change.Table) bool {
				return t.FullName() == name
			}) && ts.Selects(owner, table) {
				c.renewing, c.tried[name] = append(c.renewing, [2]string{owner, table}), true
			}
		}
		if len(c.renewing) > 0 {
			return nil
		}
		return err
	}
	fault, ofTable := errors.AsType[tableFault](err)
	needed, ofDDL := errors.AsType[*catalog.NeedsLoadError](err)
	if ofDDL {
		fault.owner, fault.name = needed.Owner, needed.Name
	}
	name := fault.owner + "." + fault.name
	switch {
	case !ofTable && !ofDDL:
		return err
	case c.reloading[name] && !c.tried[err.Error()]:
		if c.histories[name] {
			slog.Warn(fmt.Sprintf("the Audit and Rollup maps of %s have a gap: changes after SCN %d cannot be read, and its load leads past them",
				name, c.stored.Position.SCN))
		}
		c.renewing, c.tried[err.Error()] = [][2]string{{fault.owner, fault.name}}, true
		return nil
	case c.reloading[name]:
		return fmt.Errorf("%w\n  its load leads past this once the transactions that were open then have ended: run again", err)
	case strings.Contains(err.Error(), "redoload resync"):
		return err
	}
	return fmt.Errorf("%w\n  or load the table again, with \"redoload resync FILE %s\"", err, dictionary.Spell(fault.owner, fault.name))
}

// renew reads again from the last checkpoint, with new definitions. Its own checkpoint has only these.
func (c *Connected) renew(ctx context.Context) (change.Checkpoint, error) {
	progress := c.stored.Position.Progress
	opened, err := c.Open(ctx, c.stored, change.Resume)
	if c.renewing = nil; err != nil {
		return change.Checkpoint{Progress: progress}, err
	}
	return change.Checkpoint{Progress: opened.Progress, Records: opened.Records, Tables: opened.Tables}, nil
}

func (c *Connected) await(p pendingCheckpoint) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.pending = append(c.pending, p)
}

// Done must be called for the checkpoints in the order in which Next returned them.
func (c *Connected) Done(change.Checkpoint) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.pending) == 0 {
		return
	}
	p := c.pending[0]
	c.pending = c.pending[1:]
	if p.source.Done(p.Checkpoint); p.last {
		_ = p.source.Close() // it has only read
	}
}

// Close implements change.Source.
func (c *Connected) Close() (err error) {
	for _, p := range c.pending {
		if p.last {
			err = errors.Join(err, p.source.Close())
		}
	}
	if c.pending = nil; c.source != nil && len(c.renewing) == 0 {
		err = errors.Join(err, c.source.Close())
	}
	return err
}

// Catalog has the tables as they are at the last checkpoint.
func (c *Connected) Catalog() *catalog.Catalog { return c.source.follower.tables.Catalog }

// Reloading names, as OWNER.TABLE, the tables that will be loaded from their first row. What cannot be
// followed for those does not stop the run. That leaves a gap in the histories among them.
func (c *Connected) Reloading(names, histories map[string]bool) {
	c.reloading, c.histories = names, histories
}

// Needs returns the SCN through which the logs must be complete before a table can be read as of the position.
func (c *Connected) Needs(table string) uint64 {
	f, progress := c.source.follower, c.stored.Position.Progress
	if len(progress.Delivered) > 0 || !f.cursor.NotBefore.IsZero() {
		return progress.SCN + 1
	}
	return f.tables.Joins[table].Since
}
