package main

import (
	"context"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/preflight"
	"github.com/redoload/redoload/loader/oracle/session"
	fromkafka "github.com/redoload/redoload/loader/source/kafka"
	"github.com/redoload/redoload/loader/source/logminer/live"
	"github.com/redoload/redoload/loader/source/logminer/saved"
	fromqueue "github.com/redoload/redoload/loader/source/queue"
	"github.com/redoload/redoload/loader/source/redo"
	"github.com/redoload/redoload/loader/source/snapshot"
	"github.com/redoload/redoload/loader/source/xstream"
)

// addSource picks the source that the plan names.
func (s *setup) addSource() error {
	if s.Plan.Input.Live() {
		return s.useDatabase()
	}
	if s.Plan.Input.Kind == grammar.InputQueue {
		s.useQueue()
		return nil
	}
	if s.Plan.Input.Kind == grammar.InputKafka {
		return s.useTopic()
	}
	return s.useFiles()
}

func (s *setup) useDatabase() (err error) {
	plan := s.Plan
	if s.database, err = session.New(plan.Input.Oracle); err != nil {
		return err
	}
	s.excludable = s.excludedInDatabase
	repeats := targetOf(plan).repeats
	if plan.Input.Kind == grammar.InputXStream {
		return s.useXStream(repeats)
	}
	var stream snapshot.Stream
	if plan.Input.Kind == grammar.InputRedo {
		stream = redo.NewConnected(plan, s.database, s.retry)
	} else if stream, err = s.newMining(); err != nil {
		return err
	}
	s.Source = preflighted{snapshot.New(plan, s.database, stream, repeats), s}
	return nil
}

func (s *setup) newMining() (snapshot.Stream, error) {
	if s.Plan.Input.Oracle.Downstream == nil {
		return live.New(s.Plan, s.database), nil
	}
	capture, err := session.NewCapture(s.Plan.Input.Oracle)
	if err != nil {
		return nil, err
	}
	s.minedAt = capture
	return live.NewDownstream(s.Plan, s.database, capture), nil
}

func (s *setup) retry(ctx context.Context, step func() error) error {
	return loader.Retry(ctx, s.Plan.InputFailure, step)
}

// preflighted checks the database's set-up before its source opens.
type preflighted struct {
	change.Source
	setup *setup
}

func (p preflighted) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	resuming := from.Position != nil && len(from.Position.Cursor) > 0
	// The redo reader goes on without the database.
	if s := p.setup; !resuming || s.checking || s.Plan.Input.Kind != grammar.InputRedo {
		if err := s.retry(ctx, func() error { return preflight.Check(ctx, s.Plan, s.database, resuming) }); err != nil {
			return change.Opened{}, err
		}
	}
	return p.Source.Open(ctx, from, mode)
}

func (s *setup) useFiles() error {
	dict, err := dictionary.Load(s.Plan.Input)
	if err != nil {
		return err
	}
	if s.assumed = dict.Assumed; s.Plan.Input.Kind == grammar.InputSavedRows {
		source, err := saved.New(s.Plan, dict)
		s.Source, s.tables = source, source.Tables
		s.excludable = func(context.Context) ([]*change.Table, error) {
			plan := *s.Plan
			plan.Selection.Excludes = nil
			all, err := saved.New(&plan, dict)
			if err != nil {
				return nil, err
			}
			return all.Tables()
		}
		return err
	}
	selected, err := dict.Select(s.Plan.Selection, &s.Plan.Mapping)
	if err != nil {
		return err
	}
	s.tables = func() ([]*change.Table, error) { return tablesOf(selected), nil }
	s.excludable = func(context.Context) ([]*change.Table, error) { return tablesOf(dict.Tables), nil }
	s.Source, err = redo.New(s.Plan, dict, selected)
	return err
}

func tablesOf(definitions []*dictionary.Table) (tables []*change.Table) {
	for _, definition := range definitions {
		tables = append(tables, &definition.Table)
	}
	return tables
}

func (s *setup) excludedInDatabase(ctx context.Context) ([]*change.Table, error) {
	conn, err := s.database.Connect(ctx, session.Tables)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	definitions, err := catalog.Read(ctx, conn, grammar.Selection{Tables: s.Plan.Selection.Excludes})
	return tablesOf(definitions), err
}

// describeSource says where the rows come from.
func (s *setup) describeSource() []string {
	switch input := s.Plan.Input; input.Kind {
	case grammar.InputLogMiner:
		if s.minedAt != nil {
			return []string{"LogMiner at " + s.minedAt.String() + ", on archived logs", "definitions and loads from " + s.database.String()}
		}
		return []string{"LogMiner at " + s.database.String()}
	case grammar.InputXStream:
		return s.outbound.Places()
	case grammar.InputQueue:
		return []string{"the queue " + display(input.Queue.Path)}
	case grammar.InputKafka:
		return []string{describeTopic(input.Kafka)}
	case grammar.InputSavedRows:
		return []string{"saved LogMiner rows in " + display(input.Saved.Path.Path)}
	default:
		var paths []string
		for _, path := range input.Redo.Paths {
			paths = append(paths, "redo logs in "+display(path.Path))
		}
		if s.database != nil {
			paths = append(paths, "definitions and loads from "+s.database.String())
		}
		return paths
	}
}

// describeCursor says where in its logs the source is.
func describeCursor(progress change.Progress) [][2]string {
	return slices.Concat(redo.Describe(progress), live.Describe(progress), saved.Describe(progress), fromqueue.Describe(progress),
		fromkafka.Describe(progress), xstream.Describe(progress), snapshot.Describe(progress))
}
