package main

import (
	"context"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/xstream"
)

// setup is a control file with its source and target, of which none is open yet.
type setup struct {
	loader.Loader
	// lane is the one that the control file names, or 0.
	lane int
	// database is set for a live source. For files, tables lists the selected
	// tables, and assumed the defaults that their definitions rest on.
	database *session.Database
	tables   func() ([]*change.Table, error)
	assumed  []string
	// minedAt is set where LogMiner runs on a downstream database.
	minedAt *session.Database
	// outbound is set for input~xstream.
	outbound *xstream.Source
	// checking says that the command is "check --connect".
	checking bool
	// excludable lists at least the tables that the Exclude lines leave out.
	excludable func(context.Context) ([]*change.Table, error)
}

func (a *app) load(path string) (*grammar.Plan, error) {
	a.file = path
	plan, err := grammar.Load(path)
	if err == nil && a.loaded != nil {
		err = a.loaded(plan)
	}
	return plan, err
}

// withTarget reads a control file and makes its target. That is enough to show or reset the position.
func (a *app) withTarget(path string) (*setup, error) {
	plan, err := a.load(path)
	if err != nil {
		return nil, err
	}
	s := &setup{Loader: loader.Loader{Plan: asLeader(plan), Ends: a.ends()}, lane: plan.Parallel.Lane}
	s.Target, err = a.newTarget(s.Plan)
	return s, err
}

// withBoth also makes the source.
func (a *app) withBoth(path string) (*setup, error) {
	s, err := a.withTarget(path)
	if err != nil {
		return nil, err
	}
	return s, s.addSource()
}
