package main

import (
	"context"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/preflight"
	"github.com/redoload/redoload/loader/source/snapshot"
	"github.com/redoload/redoload/loader/source/xstream"
)

func (s *setup) useXStream() (err error) {
	if err := s.useDatabase(); err != nil {
		return err
	}
	if s.outbound, err = xstream.New(s.Plan, s.database, s.retry); err != nil {
		return err
	}
	var stream snapshot.Stream = s.outbound
	if s.Plan.Input.Oracle.Downstream != nil {
		stream = xstream.Lagging{Source: s.outbound}
	}
	s.Source = checkedOutbound{s.withLoads(stream), s}
	return nil
}

// checkedOutbound checks the client library, the databases and the outbound server before its source opens.
type checkedOutbound struct {
	change.Source
	setup *setup
}

func (c checkedOutbound) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	s, resume := c.setup, preflight.Resume{}
	if p := from.Position; p != nil {
		resume = preflight.Resume{Begun: p.Started(), Position: xstream.Position(p.Progress), SCN: p.SCN}
	}
	err := s.outbound.LoadLibrary()
	if err == nil {
		err = s.retry(ctx, func() error { return preflight.CheckXStream(ctx, s.Plan, s.database, resume) })
	}
	if err != nil {
		return change.Opened{}, err
	}
	return c.Source.Open(ctx, from, mode)
}
