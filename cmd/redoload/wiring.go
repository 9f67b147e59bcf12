package main

import (
	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/redo"
	"github.com/redoload/redoload/targets/file"
	"github.com/redoload/redoload/targets/kafka"
	"github.com/redoload/redoload/targets/sqldb"
)

// This file is the one place that knows every source and target.

// setup is a control file with its source and target, of which none is open yet.
type setup struct {
	loader.Loader
	dictionary *dictionary.Dictionary
	selected   []*dictionary.Table
}

// withTarget reads a control file and makes its target. That is enough to show or reset the position.
func (a *app) withTarget(path string) (*setup, error) {
	a.file = path
	plan, err := grammar.Load(path)
	if err != nil {
		return nil, err
	}
	target, err := a.newTarget(plan)
	return &setup{Loader: loader.Loader{Plan: plan, Target: target}}, err
}

// withBoth also makes the source.
func (a *app) withBoth(path string) (*setup, error) {
	s, err := a.withTarget(path)
	if err != nil {
		return nil, err
	}
	if s.dictionary, err = dictionary.Load(s.Plan.Input); err != nil {
		return nil, err
	}
	if s.selected, err = s.dictionary.Select(s.Plan.Selection); err != nil {
		return nil, err
	}
	s.Source, err = redo.New(s.Plan, s.dictionary, s.selected)
	return s, err
}

func (a *app) newTarget(plan *grammar.Plan) (change.Target, error) {
	switch {
	case plan.Output.Kind == grammar.OutputKafka:
		return kafka.New(plan)
	case plan.Output.Kind == grammar.OutputSQL:
		return sqldb.New(plan)
	case writesStdout(plan):
		return file.NewStream(plan, a.stdout), nil
	default:
		return file.New(plan), nil
	}
}

func writesStdout(plan *grammar.Plan) bool {
	return plan.Output.Kind == grammar.OutputFile && plan.Output.File.Path == "-"
}

// describeTarget says where the rows go, and what a crash may repeat there.
func describeTarget(plan *grammar.Plan) (target, promise string) {
	const exactlyOnce = "nothing repeats after a crash"
	switch output := plan.Output; {
	case output.Kind == grammar.OutputKafka:
		return describeKafka(output.Kafka)
	case output.Kind == grammar.OutputSQL:
		return "SQLite database " + display(output.SQL.Address), exactlyOnce
	case writesStdout(plan):
		return "standard output, JSON Lines", "after a crash the last checkpoint may repeat, with the same ids"
	default:
		return "file " + display(output.File.Path) + ", JSON Lines", exactlyOnce
	}
}

// describeCursor says where in its logs the source is.
func describeCursor(progress change.Progress) [][2]string { return redo.Describe(progress) }
