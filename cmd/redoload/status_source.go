package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/health"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/queue"
	fromkafka "github.com/redoload/redoload/loader/source/kafka"
	"github.com/redoload/redoload/loader/source/logminer/live"
	"github.com/redoload/redoload/loader/source/redo"
)

// lookPatience bounds the queries for the lag.
const lookPatience = 20 * time.Second

// sourceStatus is the part of a status that a look at the source gives.
type sourceStatus struct {
	Lag        lagStatus         `json:"lag"`
	Logs       []backlog.Needed  `json:"logs_needed,omitempty"`
	Input      *queue.Status     `json:"input_queue,omitempty"`
	InputTopic *fromkafka.Status `json:"input_topic,omitempty"`
	Capture    *health.Report    `json:"capture,omitempty"`
}

// lagStatus has null, and never 0, for what is not known.
type lagStatus struct {
	Seconds *float64 `json:"seconds"`
	SCNs    *uint64  `json:"scns"`
	// Unattended says that Seconds is the time for which no loader has been at work.
	Unattended bool   `json:"unattended,omitempty"`
	Unknown    string `json:"unknown,omitempty"`
}

// lookAtSource takes nil for no position. The error is that of a queue, a topic or a capture; any other only leaves the lag unknown.
func lookAtSource(ctx context.Context, plan *grammar.Plan, position *change.Position) (seen sourceStatus, err error) {
	progress := progressOf(position)
	source := sourceOf(plan)
	if source.look != nil {
		err = source.look(ctx, &seen, position)
	}
	view, unknown := backlog.View{}, err
	if !progress.Started() {
		unknown = errors.New("there is no position to measure from")
	} else if err == nil {
		ctx, cancel := context.WithTimeoutCause(ctx, lookPatience, errors.New("no answer within "+lookPatience.String()))
		defer cancel()
		view, unknown = source.backlog(ctx, &seen, progress)
	}
	if seen.Logs = view.Logs; unknown != nil {
		seen.Lag.Unknown = change.Headline(unknown)
		return seen, err
	}
	if seen.Lag.Seconds = new(view.Age.Round(time.Millisecond).Seconds()); view.SCN != 0 {
		seen.Lag.SCNs = new(view.SCN - min(progress.SCN, view.SCN))
	}
	return seen, nil
}

func progressOf(position *change.Position) change.Progress {
	return cmp.Or(position, new(change.Position)).Progress
}

// lookAtCapture is nil for a source with no capture or second database to look at.
func lookAtCapture(input grammar.Input) func(context.Context, *sourceStatus, *change.Position) error {
	if !health.Applies(input) {
		return nil
	}
	return func(ctx context.Context, seen *sourceStatus, at *change.Position) (err error) {
		seen.Capture, err = health.Read(ctx, input, live.NeedsFrom(progressOf(at)))
		return err
	}
}

func topicBacklog(topic *fromkafka.Status) (backlog.View, error) {
	if topic.Reader == nil || topic.Reader.Lost {
		return backlog.View{}, errors.New("the topic does not hold this loader's place")
	}
	return backlog.View{SCN: topic.SCN, Age: duration(topic.Reader.Lag)}, nil
}

func redoBacklog(ctx context.Context, input grammar.Input, progress change.Progress) (backlog.View, error) {
	kept, err := redo.Backlog(input, progress, time.Now())
	if !input.Live() {
		return kept, err
	}
	// The folder shows what is kept, and the database also what has not reached the folder.
	view, err := databaseBacklog(ctx, input, progress, backlog.Needs{})
	view.Logs = kept.Logs
	return view, err
}

func databaseBacklog(ctx context.Context, input grammar.Input, progress change.Progress, needs backlog.Needs) (backlog.View, error) {
	database, err := session.New(input.Oracle)
	if err != nil {
		return backlog.View{}, err
	}
	needs.Elsewhere = input.Oracle.Downstream != nil || slices.ContainsFunc(input.Oracle.Archives, func(a grammar.Archive) bool { return a.Dir != "" })
	return backlog.OfDatabase(ctx, database, progress, needs)
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
