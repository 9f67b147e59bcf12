package redo

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// start is where a run begins.
type start struct {
	progress change.Progress
	cursor   cursor
	// from has the place to read from for each of the cursor's threads.
	from []place
}

// lowestSCN returns one that no record to be read lies below.
func (s start) lowestSCN() (scn uint64) {
	for i, from := range s.from {
		if i == 0 || from.FirstSCN < scn {
			scn = from.FirstSCN
		}
	}
	return scn
}

// findStart decides where to read from: by the cursor, else by the position's
// SCN, else by the control file's Start line.
func findStart(plan *grammar.Plan, h *history, progress change.Progress, mode change.OpenMode) (start, error) {
	var c cursor
	if len(progress.Cursor) > 0 {
		var err error
		if c, err = decodeCursor(progress); err != nil {
			return start{}, err
		}
	}
	if progress.Source.Resetlogs != 0 && progress.Source.Resetlogs != h.identity.Resetlogs {
		if err := followFailover(h, &progress, c.After, mode); err != nil {
			return start{}, err
		}
	}
	progress.Source = h.identity
	if len(progress.Cursor) > 0 {
		return resume(h, progress, c), nil
	}
	// An unreadable file may be the very log to start in, unless that is a current one.
	now := h.online && progress.SCN == 0 && plan.Start.Kind == grammar.StartNow
	if len(h.files.Unreadable) > 0 && (!now || len(h.logs) == 0) {
		return start{}, errors.Join(h.files.Unreadable...)
	}
	if len(h.logs) == 0 {
		return start{}, change.Stopf("no log at hand is of the position's incarnation, which began at SCN %d", h.identity.ResetlogsSCN).
			WithCure("put that incarnation's logs beside the others")
	}
	return begin(plan, h, progress, cursor{Found: c.Found})
}

// followFailover moves the progress into the newest incarnation. after is the
// start point, up to which the target was given the database's rows by other means.
func followFailover(h *history, progress *change.Progress, after uint64, mode change.OpenMode) error {
	branch, descends := h.ends[progress.Source.Resetlogs]
	delivered := max(progress.LastCommit, after)
	if len(progress.Cursor) == 0 {
		delivered = progress.SCN
	}
	const cure = `mend the target if need be, then run "redoload position FILE --accept" to go on where the new incarnation begins, ` +
		`or add "--set-scn N" to go on after one of its SCNs`
	switch {
	case descends && delivered < branch:
	case mode == change.Resume && descends:
		return change.Stopf("the database was opened with RESETLOGS at SCN %d, but the target has commits up to SCN %d, "+
			"which the database has lost", branch, delivered).WithCure(cure)
	case mode == change.Resume:
		return change.Stopf("the newest logs are of an incarnation that began at SCN %d, and no log at hand shows that it "+
			"descends from the position's, which has commits up to SCN %d", h.identity.ResetlogsSCN, delivered).WithCure(cure)
	case !descends:
		branch, progress.SCN = h.identity.ResetlogsSCN, h.identity.ResetlogsSCN
	}
	// Once all before the branch is delivered, the cursor may lie in redo that no longer counts.
	if progress.SCN >= branch || progress.SCN == branch-1 && len(progress.Delivered) == 0 {
		progress.CutBack(branch - 1)
	}
	return nil
}

func resume(h *history, progress change.Progress, c cursor) start {
	s := start{progress: progress, cursor: c}
	for _, t := range c.Threads {
		s.from = append(s.from, h.threads[t.Thread].reread(t))
	}
	return s
}

// reread returns where a run begins to read the thread.
func (t thread) reread(c threadCursor) place {
	if first := t.find(c.Reread); c.Earlier && c.Reread.known() && first < len(t) && checkNext(c.Reread, t[first].Header) == nil {
		return placeIn(t[t.earliest(first)].Header, logfile.FirstBlock)
	}
	return c.Reread
}

// begin makes the cursor of a first run. It reads from as early as can be, to see
// the begin of transactions that are open at the start point.
func begin(plan *grammar.Plan, h *history, progress change.Progress, c cursor) (start, error) {
	wish, line := plan.Start, plan.Start.At.String()+": "
	if progress.SCN != 0 {
		wish, line = grammar.Start{Kind: grammar.StartSCN, SCN: progress.SCN}, ""
	}
	numbers := slices.AppendSeq(slices.Clone(plan.Input.Redo.Threads), maps.Keys(h.threads))
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	// whole is the log from which on the redo of every thread is at hand.
	whole := slices.MinFunc(h.logs, func(a, b archive) int { return cmp.Compare(a.FirstSCN, b.FirstSCN) })
	oldest := whole
	for _, logs := range h.threads {
		// A RESETLOGS starts each thread anew, whatever it did before.
		log := logs[0]
		reset := log.Resetlogs != oldest.Resetlogs && log.FirstSCN <= log.ResetlogsSCN
		if (reset || !opensThread(log)) && log.FirstSCN > whole.FirstSCN {
			whole = log
		}
	}
	zone := hostZone(plan.Input.Oracle)
	switch wish.Kind {
	case grammar.StartEarliest:
		if len(numbers) > 1 && !opensThread(whole) || whole.FirstSCN > oldest.FirstSCN {
			c.After = whole.FirstSCN - 1
		}
		if whole.FirstSCN > oldest.FirstSCN {
			slog.Warn(fmt.Sprintf("the logs of thread %d begin only at SCN %d, with sequence %d, so the other threads' earlier commits "+
				"are not delivered", whole.Thread, whole.FirstSCN, whole.Sequence))
		}
	case grammar.StartNow:
		for _, logs := range h.threads {
			end, err := logs[len(logs)-1].endSCN(plan.Input.Redo.Checksums)
			if err != nil {
				return start{}, err
			}
			c.After = max(c.After, end-1)
		}
	case grammar.StartSCN:
		if c.After = wish.SCN; whole.FirstSCN-1 > wish.SCN {
			return start{}, change.Stopf("%sthe start is after SCN %d, but the first log at hand, %s, begins at SCN %d",
				line, wish.SCN, whole.Path, whole.FirstSCN).
				WithCure("add the logs before sequence %d, or start at SCN %d or later", whole.Sequence, whole.FirstSCN-1)
		}
	case grammar.StartTime:
		if c.NotBefore = wish.Time.UTC(); whole.FirstTime.In(zone).After(wish.Time) {
			return start{}, change.Stopf("%sthe start is %s, but the first log at hand, %s, begins at %s",
				line, wish.Time.Format(time.RFC3339), whole.Path, whole.FirstTime.In(zone).Format(time.RFC3339)).
				WithCure("add the logs before sequence %d, or start later", whole.Sequence)
		}
	}
	s, first := start{}, uint64(math.MaxUint64)
	for _, number := range numbers {
		var from place
		if logs := h.threads[number]; len(logs) > 0 {
			from = placeIn(logs[logs.entry(c, zone)].Header, logfile.FirstBlock)
		}
		c.Threads, s.from = append(c.Threads, threadCursor{Thread: number, Next: from, Reread: from}), append(s.from, from)
		first = min(first, max(from.FirstSCN, 1))
	}
	progress.Complete(max(c.After, first-1))
	s.progress, s.cursor = progress, c
	return s, nil
}

// opensThread reports whether its thread was not at work before a log.
func opensThread(log archive) bool { return log.Sequence == 1 || enabled(log.Header) }

// precedes reports whether a log begins before the start point.
func (c *cursor) precedes(log archive, zone *time.Location) bool {
	return log.FirstSCN-1 <= c.After || !c.NotBefore.IsZero() && !log.FirstTime.In(zone).After(c.NotBefore)
}

// entry returns the earliest log that leads to the start point without a gap, or else the first.
func (t thread) entry(c cursor, zone *time.Location) int {
	next := slices.IndexFunc(t, func(log archive) bool { return !c.precedes(log, zone) })
	if next < 0 {
		next = len(t)
	}
	return t.earliest(max(next-1, 0))
}
