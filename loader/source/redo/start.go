package redo

import (
	"errors"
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
	// logs are those to read, the first of them from the place from.
	logs []archive
	from place
}

// findStart decides where to read from: by the cursor, else by the position's
// SCN, else by the control file's Start line.
func findStart(plan *grammar.Plan, files Files, h *history, progress change.Progress, mode change.OpenMode) (start, error) {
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
		return resume(h, progress, c)
	}
	// An unreadable file may be the very log to start in.
	if len(files.Unreadable) > 0 {
		return start{}, errors.Join(files.Unreadable...)
	}
	if len(h.logs) == 0 {
		return start{}, change.Stopf("no log at hand is of the position's incarnation, which began at SCN %d", h.identity.ResetlogsSCN).
			WithCure("put that incarnation's logs beside the others")
	}
	c = cursor{Found: c.Found}
	first, err := firstLog(plan, h, progress.SCN, &c)
	if err != nil {
		return start{}, err
	}
	log := h.logs[first].Header
	from := placeIn(log, logfile.FirstBlock)
	c.Threads = []threadCursor{{Thread: log.Thread, Next: from, Reread: from}}
	progress.Complete(max(c.After, log.FirstSCN-1))
	return start{progress: progress, cursor: c, logs: h.logs[first:], from: from}, nil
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
		progress.Cursor, progress.Delivered, progress.SCN = nil, nil, branch-1
		if progress.LastCommit >= branch {
			progress.LastCommit, progress.LastCommitTime = 0, time.Time{}
		}
	}
	return nil
}

func resume(h *history, progress change.Progress, c cursor) (start, error) {
	thread := c.Threads[0]
	s := start{progress: progress, cursor: c, from: thread.Reread}
	first := h.find(s.from)
	if first == len(h.logs) {
		return s, nil
	}
	log := h.logs[first].Header
	if log.Thread != thread.Thread {
		return s, change.Stopf("%s is of redo thread %d, and the position of thread %d: RAC is not supported by this version",
			log.Path, log.Thread, thread.Thread)
	}
	if thread.Earlier && checkNext(s.from, log) == nil {
		first = h.earliest(first)
		s.from = placeIn(h.logs[first].Header, logfile.FirstBlock)
	}
	s.logs = h.logs[first:]
	return s, nil
}

// firstLog sets the cursor's start point, and returns the log to read from. That
// is as early as can be, to see the begin of transactions that are open at the start point.
func firstLog(plan *grammar.Plan, h *history, scn uint64, c *cursor) (int, error) {
	wish, line := plan.Start, plan.Start.At.String()+": "
	if scn != 0 {
		wish, line = grammar.Start{Kind: grammar.StartSCN, SCN: scn}, ""
	}
	oldest := h.logs[0]
	var beyond func(log archive) bool
	switch wish.Kind {
	case grammar.StartEarliest:
		return 0, nil
	case grammar.StartNow:
		c.After = h.logs[len(h.logs)-1].NextSCN - 1
		return h.earliest(len(h.logs) - 1), nil
	case grammar.StartSCN:
		c.After, beyond = wish.SCN, func(log archive) bool { return log.FirstSCN-1 > wish.SCN }
		if beyond(oldest) {
			return 0, change.Stopf("%sthe start is after SCN %d, but the first log at hand, %s, begins at SCN %d",
				line, wish.SCN, oldest.Path, oldest.FirstSCN).
				WithCure("add the logs before sequence %d, or start at SCN %d or later", oldest.Sequence, oldest.FirstSCN-1)
		}
	case grammar.StartTime:
		zone := hostZone(plan.Input.Oracle)
		c.NotBefore, beyond = wish.Time.UTC(), func(log archive) bool { return log.FirstTime.In(zone).After(wish.Time) }
		if beyond(oldest) {
			return 0, change.Stopf("%sthe start is %s, but the first log at hand, %s, begins at %s",
				line, wish.Time.Format(time.RFC3339), oldest.Path, oldest.FirstTime.In(zone).Format(time.RFC3339)).
				WithCure("add the logs before sequence %d, or start later", oldest.Sequence)
		}
	}
	next := slices.IndexFunc(h.logs, beyond)
	if next < 0 {
		next = len(h.logs)
	}
	return h.earliest(next - 1), nil
}
