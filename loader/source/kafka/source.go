// Package kafka is the source that reads a topic which another loader writes in the format
// Native. Its position is its own target's; Kafka is never told how far it has come.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

// kind names this source in a position.
const kind = "kafka"

// Source implements change.Source.
type Source struct {
	*native.Replay
	plan   *grammar.Plan
	feed   *feed
	follow bool
}

// New returns the source of a plan whose input is a topic, without connecting.
func New(plan *grammar.Plan) (*Source, error) {
	settings, err := broker.ForInput(plan.Name, plan.Input.Kafka)
	if err != nil {
		return nil, err
	}
	feed := &feed{conn: newConn(settings, plan.Input.Kafka.Topic), plan: plan}
	return &Source{Replay: native.NewReplay(plan, kind, feed), plan: plan, feed: feed}, nil
}

// Serve must come before Open. until, unless it is 0, ends the run with the commits at that SCN; with follow, it waits for them.
func (s *Source) Serve(follow bool, until uint64) { s.follow, s.Until = follow, until }

// Notes names the properties that have no effect.
func (s *Source) Notes() []grammar.Note { return s.feed.conn.settings.Notes() }

// Open implements change.Source. A run that follows waits for the topic's writer to begin.
func (s *Source) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	if s.feed.start = s.plan.Start; from.Position != nil && from.Position.SCN != 0 {
		s.feed.start = grammar.Start{Kind: grammar.StartSCN, SCN: from.Position.SCN}
	}
	for wait := turn; ; wait = min(2*wait, 2*time.Second) {
		opened, err := s.Replay.Open(ctx, from, mode)
		if !s.follow || !errors.Is(err, native.ErrEmpty) {
			return opened, err
		} else if wait == turn {
			slog.Info(fmt.Sprintf("%s holds no checkpoint to begin with; waiting for its writer", s.feed))
		}
		if err := change.Pause(ctx, wait); err != nil {
			return opened, err
		}
	}
}

// Next implements change.Source.
func (s *Source) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	if s.follow {
		s.feed.linger = max(min(limit.Interval, time.Second), gather)
	}
	checkpoint, err := s.Replay.Next(ctx, limit)
	if errors.Is(err, io.EOF) && !s.Over() {
		if checkpoint.Paced = s.follow; s.follow && s.Until != 0 {
			err = nil
		}
	}
	return checkpoint, err
}

// Close implements change.Source.
func (s *Source) Close() error {
	s.feed.conn.close()
	return s.Replay.Close()
}

// Describe says where in its topic a position is.
func Describe(progress change.Progress) [][2]string {
	cursor, err := native.ReadCursor(progress, kind)
	if err != nil {
		return nil
	}
	var where string
	if at, known, _ := placeOf(cursor); known {
		where = fmt.Sprintf("at offset %d", at.Offset)
	}
	return cursor.Describe("in the topic", where)
}
