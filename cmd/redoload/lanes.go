package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/lanes"
	"github.com/redoload/redoload/loader/monitor"
)

// ends lets a loader make the targets and sources of its other lanes.
func (a *app) ends() loader.Ends {
	return loader.Ends{Target: a.newTarget, Source: func(plan *grammar.Plan) (change.Source, error) {
		s := &setup{Loader: loader.Loader{Plan: plan}}
		err := s.addSource()
		return s.Source, err
	}}
}

// asLeader returns the plan of lane 1, to which every command but "run" speaks.
func asLeader(plan *grammar.Plan) *grammar.Plan {
	if plan.Parallel.Lane > 1 {
		return plan.ForLane(1)
	}
	return plan
}

// describeLanes says what Parallel gives up, or returns nil without lanes.
func (s *setup) describeLanes() []string {
	count := s.Plan.Parallel.Lanes
	if count <= 1 {
		return nil
	}
	where := "all in this process"
	if s.lane > 0 {
		where = fmt.Sprintf("of which this process runs lane %d; all must run at the same time", s.lane)
	}
	lines := []string{
		fmt.Sprintf("%d by the hash of the key, %s", count, where),
		"given up: atomicity across lanes, so a reader may see a part of a transaction; and the order between rows of different lanes",
		"kept: the order of the changes to each key",
		"barriers, which lane 1 takes alone: DDL, a truncate, a key that moves to another lane, a load, discards",
	}
	if s.Plan.Output.Kind == grammar.OutputKafka {
		return append(lines, "seq and last count within one lane's share of a transaction, so a consumer cannot put that together by them")
	}
	return append(lines, "not split: a table with a trigger, a foreign key or a second unique index; --connect names these")
}

// laneRemarks names the maps that get nothing from the lanes.
func laneRemarks(plan *grammar.Plan, maps []*change.Map) (remarks []change.Remark) {
	for _, m := range maps {
		if reason := lanes.Unspread(m); reason != "" && plan.Parallel.Lanes > 1 {
			remarks = append(remarks, change.Remark{Text: fmt.Sprintf("all rows of %s go through one lane, as %s", m.Label(), reason)})
		}
	}
	return remarks
}

// lanedPosition is what "position --json" prints. Its progress is that of the slowest lane, which needs the oldest logs.
type lanedPosition struct {
	*change.Position
	Lanes []loader.Standing `json:"lanes,omitempty"`
}

// withLanes returns nil for no position.
func (s *setup) withLanes(ctx context.Context, position *change.Position) (laned *lanedPosition, err error) {
	if position == nil {
		return nil, nil
	}
	if laned = (&lanedPosition{Position: new(*position)}); position.Lane != nil {
		laned.Lanes, err = s.Standings(ctx)
	}
	if len(laned.Lanes) > 0 {
		laned.Progress = slices.MaxFunc(laned.Lanes, func(a, b loader.Standing) int { return cmp.Compare(a.Behind, b.Behind) }).Progress()
	}
	return laned, err
}

func (p *lanedPosition) addLanes(out *sheet) {
	for _, lane := range p.Lanes {
		text := fmt.Sprintf("SCN %d", lane.SCN)
		if lane.Behind > 0 {
			text += ", behind lane 1 by its share of " + monitor.Count(lane.Behind, "row")
		}
		out.line(fmt.Sprint("lane ", lane.Lane), text)
	}
}

// explainLanes says what a move means for the lanes that were behind.
func (a *app) explainLanes(moved loader.Moved) {
	for _, lane := range moved.Behind {
		fmt.Fprintf(a.stderr, "Lane %d was behind: the target lacks its rows of the commits after SCN %d, up to %d, unless they are read again.\n",
			lane.Lane, lane.SCN, moved.From.SCN)
	}
}

// takeLane makes a setup that of the lane which its control file names. Under Follow, lanes wait for each other without end.
func (a *app) takeLane(s *setup) (err error) {
	if s.Follow {
		s.Plan.Parallel.Wait = math.MaxInt64
	}
	if s.lane > 1 {
		s.Plan, s.Source = s.Plan.ForLane(s.lane), nil
		s.Target, err = a.newTarget(s.Plan)
	}
	return err
}
