package main

import (
	"context"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/preflight"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/logminer/live"
	"github.com/redoload/redoload/loader/source/logminer/saved"
	"github.com/redoload/redoload/loader/source/redo"
	"github.com/redoload/redoload/loader/source/snapshot"
)

func (s *setup) useRedo() error {
	if s.Plan.Input.Live() {
		if err := s.useDatabase(); err != nil {
			return err
		}
		s.Source = preflighted{s.withLoads(redo.NewConnected(s.Plan, s.database, s.retry)), s}
		return nil
	}
	dict, err := s.useDictionary()
	if err != nil {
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

func (s *setup) describeRedo() (places []string) {
	for _, path := range s.Plan.Input.Redo.Paths {
		places = append(places, "redo logs in "+display(path.Path))
	}
	if s.database != nil {
		places = append(places, "definitions and loads from "+s.database.String())
	}
	return places
}

func (s *setup) useLogMiner() (err error) {
	if err := s.useDatabase(); err != nil {
		return err
	}
	var stream snapshot.Stream
	if s.Plan.Input.Oracle.Downstream == nil {
		stream = live.New(s.Plan, s.database)
	} else {
		if s.minedAt, err = session.NewCapture(s.Plan.Input.Oracle); err != nil {
			return err
		}
		stream = live.NewDownstream(s.Plan, s.database, s.minedAt)
	}
	s.Source = preflighted{s.withLoads(stream), s}
	return nil
}

func (s *setup) describeLogMiner() []string {
	if s.minedAt != nil {
		return []string{"LogMiner at " + s.minedAt.String() + ", on archived logs", "definitions and loads from " + s.database.String()}
	}
	return []string{"LogMiner at " + s.database.String()}
}

func (s *setup) useSavedRows() error {
	dict, err := s.useDictionary()
	if err != nil {
		return err
	}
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

func (s *setup) useDictionary() (*dictionary.Dictionary, error) {
	dict, err := dictionary.Load(s.Plan.Input)
	if err == nil {
		s.assumed = dict.Assumed
	}
	return dict, err
}

func (s *setup) useDatabase() (err error) {
	s.database, err = session.New(s.Plan.Input.Oracle)
	s.excludable = s.excludedInDatabase
	return err
}

// withLoads adds the initial load and resyncs to a stream of the database's changes.
func (s *setup) withLoads(stream snapshot.Stream) change.Source {
	return snapshot.New(s.Plan, s.database, stream, targetOf(s.Plan).repeats)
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
