package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// load returns the next rows of a table, as of the stream's SCN. They are good beside an error too.
func (s *Source) load(ctx context.Context) (change.Rows, error) {
	name := s.due()
	l, commit := s.loads[name], change.Commit{SCN: s.last.Progress.SCN, Time: time.Now().UTC().Truncate(time.Second)}
	version := s.stream.Catalog().Named(s.tables[name].Owner, s.tables[name].Name, 0)
	if version == nil {
		return nil, change.Stopf("%s is to be loaded, but the dictionary has no definition of it", name)
	}
	if !s.filled(name, anyMap) {
		delete(s.loads, name)
		s.mark(name)
		return nil, nil
	}
	if !l.announced {
		l.announced = true
		slog.Info(fmt.Sprintf("loading %s at SCN %d, from chunk %d", name, commit.SCN, l.Chunks+1))
	}
	if l.Truncate {
		row := change.Row{
			Table: version.Table, Op: change.Truncate, SCN: commit.SCN, Commit: &commit, Stage: &change.Stage{Load: l.Load}, Last: true, Own: true,
		}
		l.Truncate, l.New, l.Strays, s.lastRead = false, nil, false, commit
		return change.List{row}, nil
	}
	s.reader.suit(version)
	spans, err := s.nextSpans(ctx, version, l, commit.SCN)
	if err != nil || len(spans) == 0 {
		return nil, s.survive(ctx, name, l, err)
	}
	batch, counts, err := s.reader.read(ctx, newQuery(version, l.Key, s.texts), spans, commit)
	for i, rows := range counts {
		l.Through, l.Rows, l.Chunks = spans[i].through, l.Rows+rows, l.Chunks+1
		s.setbacks = setbacks{}
	}
	if len(counts) > 0 && l.Through == nil {
		delete(s.loads, name)
		s.mark(name)
		s.after = append(s.after, func() {
			slog.Info(fmt.Sprintf("loaded %s at SCN %d: %s rows", name, commit.SCN, humanize.Comma(int64(l.Rows))))
		})
	} else if len(counts) > 0 && len(l.Key) == 0 {
		l.ahead, l.Segments = l.ahead[len(counts):], checksum(l.objects, l.Through)
	}
	if err = s.survive(ctx, name, l, err); batch == nil {
		return nil, err
	}
	s.lastRead, s.after = commit, append(s.after, batch.Release)
	stage := &change.Stage{Load: l.Load}
	return change.Filter(batch, func(row *change.Row) bool {
		row.Stage = stage
		return true
	}), err
}

// due returns the table to go on with: one that is begun, or else the first by name. But a
// target in which the rows of several tables are mixed is emptied for all before any is read.
func (s *Source) due() string {
	var first, begun string
	for name, l := range s.loads {
		if l.Truncate && s.filled(name, func(m mapping.Outline) bool { return len(m.Mixed) > 0 }) {
			return name
		}
		if l.Through != nil {
			begun = name
		}
		if first == "" || name < first {
			first = name
		}
	}
	return cmp.Or(begun, first)
}

// nextSpans returns a chunk for each session. It returns none if the load has had to start again.
func (s *Source) nextSpans(ctx context.Context, version *catalog.Version, l *load, scn uint64) ([]span, error) {
	if l.Through == nil {
		var splits bool
		once := s.filled(version.Table.FullName(), func(m mapping.Outline) bool { return m.Once })
		if l.Key, splits = chooseOrder(version, s.plan.KeyOf(version.Table.Owner, version.Table.Name)); !splits || once || l.Restarts >= mostRestarts {
			l.Key = nil
			return []span{{}}, nil
		}
	}
	conn, err := s.reader.session(ctx, 0)
	if err != nil {
		return nil, err
	}
	if len(l.Key) > 0 {
		return newQuery(version, l.Key, s.texts).keySpans(ctx, conn, scn, l.Through, s.reader.rows(version, l.shrunk))
	}
	if l.checked != scn {
		if l.objects, err = dataObjects(ctx, conn, version.Table); err != nil {
			return nil, err
		}
		if l.Through != nil && checksum(l.objects, l.Through) != l.Segments {
			l.restart(version.Table.FullName(), "its rows have been moved")
			return nil, nil
		}
		l.checked = scn
	}
	if !l.planned {
		if l.ahead, err = rowIDEnds(ctx, conn, version.Table, l.Through, max(s.reader.blocks>>l.shrunk, 1)); err != nil {
			return nil, err
		}
		l.planned, l.Total = true, l.Chunks+len(l.ahead)+1
	}
	return spansTo(l.Through, l.ahead), nil
}

// mostStale is how many SCNs in a row may fail to give a chunk.
const mostStale = 10

// setbacks counts the failures since the last chunk.
type setbacks struct {
	stale, passing int
	pause          time.Duration
}

func (b *setbacks) wait(ctx context.Context) {
	if b.pause > 0 {
		b.pause, _ = 0, change.Pause(ctx, b.pause) // the stream meets the context's end
	}
}

// survive returns nil for a failure that a newer SCN or another try may cure, and gives the stream its turn.
func (s *Source) survive(ctx context.Context, name string, l *load, err error) error {
	if err == nil {
		return nil
	}
	s.atEnd = false
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, errOrder) {
		l.restart(name, err.Error())
		l.Restarts = mostRestarts
		return nil
	}
	cause := change.Headline(err)
	switch code, b := session.Code(err), &s.setbacks; {
	case isTooOld(code):
		s.tooOld = s.last.Progress.SCN
		if b.stale++; b.stale > 1 {
			l.shrunk, l.planned = l.shrunk+1, false
		}
		if b.stale >= mostStale {
			return change.Stopf("no chunk of %s could be read at %d SCNs in a row: %w", name, b.stale, err).
				WithCure("keep undo for longer than a chunk takes, as with ALTER SYSTEM SET UNDO_RETENTION = 3600; and run again")
		}
	case isRedefined(code):
		// The stream has yet to reach a DDL, or Oracle refuses an SCN that is within seconds of one.
		b.pause, s.tooOld = time.Duration(b.stale)*s.patience, s.last.Progress.SCN
		if b.stale++; b.stale >= mostStale {
			return change.Stopf("no chunk of %s could be read at %d SCNs in a row: %w", name, b.stale, err).
				WithCure(`run again when no DDL is being run on the table; "redoload check FILE --connect" tests the grants`)
		}
	case change.KindOf(err) == change.Passing:
		const longestWait, mostDoublings = time.Minute, 16
		policy := s.plan.InputFailure
		b.pause = min(policy.Wait<<min(b.passing, mostDoublings), max(longestWait, policy.Wait))
		if b.passing++; b.passing >= policy.Tries {
			return fmt.Errorf("load %s: giving up after try %d: %w", name, b.passing, err)
		}
	default:
		return fmt.Errorf("load %s: %w", name, err)
	}
	slog.Warn(fmt.Sprintf("load %s: %s; it goes on at a newer SCN", name, cause))
	return nil
}
