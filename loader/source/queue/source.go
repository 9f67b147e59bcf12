// Package queue is the source that reads a persistent queue. Its position is its own target's;
// the queue is only told afterwards, so that it can remove what all its readers have passed.
package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue"
	"github.com/redoload/redoload/loader/queue/native"
)

// kind names this source in a position.
const kind = "queue"

// stalled is how long a run that follows a copy waits for the rest of a segment before it says so.
const stalled = 30 * time.Second

// Run is what a run asks of its source. A check or a dry run asks nothing.
type Run struct {
	// Reader is the name under which each commit is acknowledged.
	Reader string
	Follow bool
	// Until, unless it is 0, ends the run with the commits at that SCN. With Follow, it waits for them.
	Until uint64
}

// Source implements change.Source.
type Source struct {
	plan   *grammar.Plan
	dir    string
	run    Run
	feed   *queue.Feed
	replay *native.Replay

	// idle says that the last Next reached the end. moved is when one last got further, to bytes.
	idle  bool
	moved time.Time
	bytes int64
	// warnedOf is the unfinished copy that the log has last named.
	warnedOf string
	// wait comes before the next look at a copy that holds up the run.
	backOff loader.BackOff
	wait    time.Duration

	// Only Done and Close use these.
	acknowledged string
	trimmed      time.Time
	warned       bool
}

// New returns the source of a plan whose input is a queue.
func New(plan *grammar.Plan) *Source {
	dir := plan.Input.Queue.Path
	feed := queue.NewFeed(dir, "")
	return &Source{plan: plan, dir: dir, feed: feed, replay: native.NewReplay(plan, kind, feed)}
}

// Serve must come before Open.
func (s *Source) Serve(run Run) { s.run, s.replay.Until = run, run.Until }

// Tables returns all that the queue has now, selected or not. They are nil until its writer has run.
func Tables(ctx context.Context, dir string) ([]*change.Table, error) {
	feed := queue.NewFeed(dir, "")
	defer feed.Close()
	feed.Start.Kind = grammar.StartNow
	return native.Tables(ctx, feed)
}

// Open implements change.Source. Under Follow it waits for the queue's writer to begin.
func (s *Source) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	if s.feed.Start = s.plan.Start; from.Position != nil && from.Position.SCN != 0 {
		s.feed.Start = grammar.Start{Kind: grammar.StartSCN, SCN: from.Position.SCN}
	}
	opened, err := s.replay.Open(ctx, from, mode)
	if s.run.Follow && errors.Is(err, native.ErrEmpty) {
		slog.Info(fmt.Sprintf("%s is empty; waiting for its writer", s.feed))
	}
	for s.run.Follow && errors.Is(err, native.ErrEmpty) {
		s.feed.Wait(ctx, time.Second)
		opened, err = s.replay.Open(ctx, from, mode)
	}
	if err != nil {
		return opened, err
	}
	if named, trimmed := queue.Keeps(s.dir, s.run.Reader); s.run.Reader != "" && trimmed && !named {
		slog.Warn(fmt.Sprintf("%s keeps no segment for this loader; to be safe, add %s to its writer's queue~readers", s.feed, s.run.Reader))
	}
	s.moved = time.Now()
	if cursor, err := native.ReadCursor(opened.Progress, kind); err == nil && !s.run.Follow {
		opened.Bytes = queue.Unread(s.dir, cursor)
	}
	return opened, nil
}

// Next implements change.Source.
func (s *Source) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	if s.idle && s.run.Follow {
		s.feed.Wait(ctx, min(limit.Interval, time.Second))
	}
	if s.wait > 0 {
		s.wait, _ = 0, change.Pause(ctx, s.wait) // the back-off meets the context's end
	}
	checkpoint, err := s.replay.Next(ctx, limit)
	if checkpoint.Bytes != s.bytes {
		s.bytes, s.moved, s.backOff = checkpoint.Bytes, time.Now(), loader.BackOff{}
	}
	if s.idle = errors.Is(err, io.EOF); !s.idle || s.replay.Over() {
		return checkpoint, err
	}
	switch path, followed := s.feed.Short(); {
	case path == "":
	case followed && !s.run.Follow:
		err = change.Errorf(change.Passing, "%s is cut short, and later segments are there", path).
			WithCure("run again when its copy has ended; if it has, copy it again")
		s.wait, err = s.backOff.After(ctx, s.plan.InputFailure, err)
	case path != s.warnedOf && (!s.run.Follow || time.Since(s.moved) > stalled):
		s.warnedOf = path
		slog.Warn(path + " is cut short, and has been read as far as it goes; unless it is still being copied, copy it again")
	}
	if checkpoint.Paced = s.run.Follow; s.run.Follow && s.run.Until != 0 {
		err = nil
	}
	return checkpoint, err
}

// Done implements change.Source. An acknowledgement that fails only makes the queue keep more.
func (s *Source) Done(checkpoint change.Checkpoint) {
	s.replay.Done(checkpoint)
	if s.run.Reader == "" || string(checkpoint.Progress.Cursor) == s.acknowledged {
		return
	}
	cursor, err := native.ReadCursor(checkpoint.Progress, kind)
	if err == nil {
		err = queue.Acknowledge(s.dir, s.run.Reader, cursor, checkpoint.Progress.SCN)
	}
	if err == nil {
		s.acknowledged = string(checkpoint.Progress.Cursor)
	} else if named, _ := queue.Keeps(s.dir, s.run.Reader); named && !s.warned {
		s.warned = true
		slog.Warn(fmt.Sprintf("%s cannot be told how far this loader is, and so keeps all segments: %v; give this user write access there", s.feed, err))
	}
	if time.Since(s.trimmed) > time.Second {
		s.trim()
	}
}

// trim frees space while no writer runs. What fails here is left to the writer, which reports it.
func (s *Source) trim() {
	s.trimmed, _ = time.Now(), queue.Trim(s.dir)
}

// Close implements change.Source.
func (s *Source) Close() error {
	if s.acknowledged != "" {
		s.trim()
	}
	s.feed.Close()
	return s.replay.Close()
}

// Describe says where in its queue a position is.
func Describe(progress change.Progress) [][2]string {
	cursor, err := native.ReadCursor(progress, kind)
	if err != nil {
		return nil
	}
	var where string
	if segment := queue.SegmentOf(cursor); segment != 0 {
		where = fmt.Sprintf("in segment %d", segment)
	}
	return cursor.Describe("in the queue", where)
}
