// Package snapshot loads whole tables into a stream of changes.
//
// A chunk of a table is read as of the very SCN that the stream has been
// delivered through. From then on the stream's changes to the rows of that chunk
// are marked as loaded, and the mapper keeps the others from a copy. So at every
// checkpoint a copy holds a part of each table exactly as it was at the
// position's SCN, and each chunk may have an SCN of its own.
package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Stream is the source of changes. At io.EOF its Progress.SCN is complete and
// recent, and another Next goes on from there.
type Stream interface {
	change.Source
	// Catalog has the tables as they are at the last checkpoint. It is good after Open.
	Catalog() *catalog.Catalog
	// Reloading names the tables, as OWNER.TABLE, that will be loaded from their first row, so
	// that none of their changes is needed. A history would still like those of the second set.
	Reloading(names, histories map[string]bool)
}

// A lagging Stream reads logs as they arrive, so its SCN at io.EOF may be an old one, and stay so.
type lagging interface {
	// Needs returns the SCN that the stream must have reached before a table, as OWNER.TABLE, is read as of its SCN.
	Needs(table string) uint64
}

// slice is how long chunks are read at one SCN before the stream has its turn.
const slice = 5 * time.Second

// Source is a Stream with the initial loads of its tables. It implements change.Source.
type Source struct {
	plan    *grammar.Plan
	stream  Stream
	repeats bool
	reader  *reader
	slice   time.Duration
	// patience is what the pause grows by while a table is too newly changed to be read.
	patience time.Duration

	// tables are the selected ones, and loads those of them that are not whole in the target.
	tables map[string]*change.Table
	loads  map[string]*load
	// maps are those of each table.
	maps map[string][]mapping.Outline
	// awaited are the tables that a request names, and the stream does not know.
	awaited map[string]bool
	// stored is the state of each table that the position has seen, and mapStates those of its maps.
	stored    map[string]tableState
	mapStates map[string]map[string]mapState
	// unsaved has the records that have changed.
	unsaved map[string]json.RawMessage

	// last is the stream's last checkpoint. While atEnd, chunks are read at its SCN.
	last     change.Checkpoint
	atEnd    bool
	sliceEnd time.Time
	lastRead change.Commit
	setbacks setbacks
	// tooOld is the last SCN of a lagging stream as of which the database could not show a table, and told what the log has said of a wait.
	tooOld uint64
	told   string
	texts  texts

	mutex sync.Mutex
	// pending has what to do when each checkpoint that Next returned is done, oldest first.
	pending [][]func()
	// taken marks what has been asked for in a checkpoint that is not done.
	taken map[string]bool
	// after collects the entry of pending for the checkpoint that is being made.
	after []func()
}

// New wraps a stream. With repeats, the rows of a checkpoint that did not commit
// may stay visible in the target.
func New(plan *grammar.Plan, db *session.Database, stream Stream, repeats bool) *Source {
	return &Source{
		plan: plan, stream: stream, repeats: repeats, reader: newReader(plan, db), slice: slice, patience: time.Second / 2,
		loads: map[string]*load{}, stored: map[string]tableState{}, unsaved: map[string]json.RawMessage{}, taken: map[string]bool{},
		mapStates: map[string]map[string]mapState{}, texts: texts{},
	}
}

// Open opens the stream, and settles which tables are to be loaded.
func (s *Source) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	if err := s.restore(from); err != nil {
		return change.Opened{}, err
	}
	opened, err := s.stream.Open(ctx, from, mode)
	if err != nil {
		return opened, err
	}
	s.choose(opened.Tables, from.Position == nil || !from.Position.Started())
	if err := s.takeRequests(false); err != nil {
		return opened, err
	}
	for _, table := range opened.Tables {
		// A load that goes on from the middle cannot make up for an edited map.
		if l := s.loads[table.FullName()]; l != nil && l.Through == nil {
			opened.Loading = append(opened.Loading, table)
		}
	}
	// The records stay unsaved, as a start that changes nothing else is not committed.
	opened.Records = append(opened.Records, s.records()...)
	opened.Progress = s.progress(opened.Progress)
	s.last.Progress = opened.Progress
	return opened, nil
}

// Next returns either changes or chunks. The error is io.EOF once the stream has
// ended and no load is left that can go on.
func (s *Source) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	checkpoint := change.Checkpoint{Progress: s.last.Progress, Bytes: s.last.Bytes, Open: s.last.Open, Oldest: s.last.Oldest, Spilled: s.last.Spilled}
	err := s.takeRequests(false)
	switch {
	case err != nil:
	case len(s.loads) > 0 && s.atEnd:
		checkpoint.Rows, err = s.load(ctx)
		s.atEnd = s.atEnd && time.Now().Before(s.sliceEnd)
	default:
		checkpoint, err = s.changes(ctx, limit)
	}
	checkpoint.Progress = s.progress(checkpoint.Progress)
	checkpoint.Records = append(checkpoint.Records, s.records()...)
	clear(s.unsaved)

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.pending, s.after = append(s.pending, s.after), nil
	return checkpoint, err
}

// changes gives the stream its turn.
func (s *Source) changes(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	s.atEnd = false
	s.setbacks.wait(ctx)
	s.stream.Reloading(s.reloading())
	whole, err := s.stream.Next(ctx, limit)
	checkpoint, siftErr := s.sift(whole)
	if siftErr != nil { // the stream must not hear that this one is done, as it may tell its server
		return change.Checkpoint{Progress: s.last.Progress}, siftErr
	}
	s.after = append(s.after, func() { s.stream.Done(whole) })
	s.last = whole
	if errors.Is(err, io.EOF) && len(s.awaited) > 0 {
		if err := s.takeRequests(true); err != nil {
			return checkpoint, err
		}
	}
	if len(s.loads) == 0 {
		s.reader.disconnect()
		return checkpoint, err
	}
	switch at := &whole.Progress; {
	case !errors.Is(err, io.EOF) || limit.Beyond(at.SCN):
	case limit.Met(at) && (s.tooOld >= at.SCN || s.waits()):
		// The stream may go no further, so no newer SCN will come to the rescue.
		err = change.Stopf("a table that is to be loaded cannot be read as of SCN %d, where --until-scn ends the run", at.SCN).
			WithCure("run with a recent SCN, or without the flag; the load goes on where it is")
	case !s.waits():
		s.atEnd, s.sliceEnd, err = true, time.Now().Add(s.slice), nil
	}
	return checkpoint, err
}

// waits reports whether the loads have to wait for logs that have not arrived.
func (s *Source) waits() bool {
	stream, lags := s.stream.(lagging)
	if !lags {
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(s.loads)) {
		if needed := max(stream.Needs(name), s.tooOld+1); needed > s.last.Progress.SCN {
			if s.reader.disconnect(); s.told != name {
				slog.Warn(fmt.Sprintf("the load of %s waits for the logs to pass SCN %d; ALTER SYSTEM ARCHIVE LOG CURRENT brings them", name, needed))
			}
			s.told = name
			return true
		}
	}
	return false
}

// Skip gives up the rest of a table's load, between two calls of Next. It is for a dry run: no later progress may be stored.
func (s *Source) Skip(table string) { delete(s.loads, table) }

// Done must be called for the checkpoints in the order in which Next returned them.
func (s *Source) Done(change.Checkpoint) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.pending) == 0 {
		return
	}
	for _, step := range s.pending[0] {
		step()
	}
	s.pending = s.pending[1:]
}

// Close closes the stream too.
func (s *Source) Close() error {
	s.reader.close()
	return s.stream.Close()
}

// reloading returns the tables of which no row counts as loaded, and those of them that have a Rollup or Audit map.
func (s *Source) reloading() (names, histories map[string]bool) {
	names, histories = maps.Clone(s.awaited), map[string]bool{}
	for name, l := range s.loads {
		if l.Through == nil && (len(l.Spared) == 0 || l.Whole) {
			names[name] = true
			histories[name] = slices.ContainsFunc(s.maps[name], func(m mapping.Outline) bool { return m.Action != change.Replicate })
		}
	}
	return names, histories
}

// progress adds the loads to the stream's progress.
func (s *Source) progress(p change.Progress) change.Progress {
	if s.lastRead.SCN > p.LastCommit {
		p.LastCommit, p.LastCommitTime = s.lastRead.SCN, s.lastRead.Time
	}
	p.Loads = nil
	if len(s.loads) > 0 {
		p.Loads = make(map[string]json.RawMessage, len(s.loads))
	}
	for name, l := range s.loads {
		p.Loads[name] = l.Encode()
	}
	return p
}
