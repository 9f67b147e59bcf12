package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/health"
	"github.com/redoload/redoload/loader/queue"
	fromkafka "github.com/redoload/redoload/loader/source/kafka"
	"github.com/redoload/redoload/loader/source/logminer/live"
	"github.com/redoload/redoload/loader/source/logminer/saved"
	fromqueue "github.com/redoload/redoload/loader/source/queue"
	"github.com/redoload/redoload/loader/source/redo"
	"github.com/redoload/redoload/loader/source/snapshot"
	"github.com/redoload/redoload/loader/source/xstream"
)

// sourceKind is all that the commands know of one kind of source.
type sourceKind struct {
	// add gives a setup its Source, and makes no connection.
	add func(*setup) error
	// describe says where the rows come from.
	describe func(*setup) []string
	// look fills in the source's own part of a status, where it has one. The position may be nil.
	look func(context.Context, *sourceStatus, *change.Position) error
	// backlog says what the source holds beyond a position, after look.
	backlog func(context.Context, *sourceStatus, change.Progress) (backlog.View, error)
}

// sourceOf is the one place that knows every source; describeCursor tells their positions apart.
func sourceOf(plan *grammar.Plan) sourceKind {
	says := func(place string) func(*setup) []string { return func(*setup) []string { return []string{place} } }
	switch input := plan.Input; input.Kind {
	case grammar.InputQueue:
		return sourceKind{
			add: (*setup).useQueue, describe: says("the queue " + display(input.Queue.Path)),
			look: func(_ context.Context, seen *sourceStatus, _ *change.Position) (err error) {
				seen.Input, err = queue.Inspect(input.Queue.Path)
				return err
			},
			backlog: func(_ context.Context, seen *sourceStatus, at change.Progress) (backlog.View, error) {
				return fromqueue.Backlog(seen.Input, at)
			},
		}
	case grammar.InputKafka:
		return sourceKind{
			add: (*setup).useTopic, describe: says(describeTopic(input.Kafka)),
			look: func(ctx context.Context, seen *sourceStatus, at *change.Position) (err error) {
				seen.InputTopic, err = fromkafka.Inspect(ctx, plan.Name, input.Kafka, at)
				return err
			},
			backlog: func(_ context.Context, seen *sourceStatus, _ change.Progress) (backlog.View, error) {
				return topicBacklog(seen.InputTopic)
			},
		}
	case grammar.InputSavedRows:
		return sourceKind{
			add: (*setup).useSavedRows, describe: says("saved LogMiner rows in " + display(input.Saved.Path.Path)),
			backlog: func(ctx context.Context, _ *sourceStatus, at change.Progress) (backlog.View, error) {
				return saved.Backlog(ctx, plan, at, time.Now())
			},
		}
	case grammar.InputRedo:
		return sourceKind{
			add: (*setup).useRedo, describe: (*setup).describeRedo, look: lookAtCapture(input),
			backlog: func(ctx context.Context, _ *sourceStatus, at change.Progress) (backlog.View, error) {
				return redoBacklog(ctx, input, at)
			},
		}
	case grammar.InputXStream:
		return sourceKind{
			add: (*setup).useXStream, describe: func(s *setup) []string { return s.outbound.Places() }, look: lookAtCapture(input),
			backlog: func(ctx context.Context, seen *sourceStatus, at change.Progress) (backlog.View, error) {
				return databaseBacklog(ctx, input, at, backlog.Needs{SCN: cmp.Or(seen.Capture.Process, new(health.Process)).RequiredSCN})
			},
		}
	case grammar.InputLogMiner:
		return sourceKind{
			add: (*setup).useLogMiner, describe: (*setup).describeLogMiner, look: lookAtCapture(input),
			backlog: func(ctx context.Context, _ *sourceStatus, at change.Progress) (backlog.View, error) {
				return databaseBacklog(ctx, input, at, live.Needs(at))
			},
		}
	}
	return sourceKind{add: func(*setup) error { return fmt.Errorf("this program has no source for input %v", plan.Input.Kind) }}
}

func (s *setup) addSource() error { return sourceOf(s.Plan).add(s) }

// describeCursor says where in its logs the source is.
func describeCursor(progress change.Progress) [][2]string {
	return slices.Concat(redo.Describe(progress), live.Describe(progress), saved.Describe(progress), fromqueue.Describe(progress),
		fromkafka.Describe(progress), xstream.Describe(progress), snapshot.Describe(progress))
}
