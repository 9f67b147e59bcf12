package redo

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// kind names this source in a position.
const kind = "redo"

// history is the logs at hand that lead to the database's newest incarnation, in
// order. There may be gaps between them.
type history struct {
	identity change.Identity
	logs     []archive
	threads  map[uint16]thread
	files    Files
	// online says that some of the files are online logs, so what is missing may be a moment away.
	online bool
	// ends gives, for each incarnation on the way, the SCN at which the next branched off.
	ends map[uint32]uint64
	// stray is a log of an incarnation that is not on the way, if there is one.
	stray *logfile.Header
}

// archive is a log with its copies, and the SCN from which a later incarnation has undone its redo.
type archive struct {
	*logfile.Header
	copies []*logfile.Header
	until  uint64
}

// newHistory checks that the logs are those of one database: the known one, if there is a position.
func newHistory(files Files, known change.Identity) (*history, error) {
	logs := files.Logs
	if err := checkOneSource(logs, known); err != nil {
		return nil, err
	}
	h := &history{identity: known, files: files, threads: map[uint16]thread{}, ends: map[uint32]uint64{}}
	incarnations := map[uint32]*logfile.Header{}
	for _, log := range logs {
		incarnations[log.Resetlogs] = log
		// An incarnation's id is the time of its RESETLOGS, so the highest is the newest.
		if log.Resetlogs >= h.identity.Resetlogs {
			h.identity = change.Identity{
				Kind: kind, DBID: log.DBID, Name: log.Database, Resetlogs: log.Resetlogs, ResetlogsSCN: log.ResetlogsSCN,
			}
		}
	}
	h.ends[h.identity.Resetlogs] = math.MaxUint64
	for child := incarnations[h.identity.Resetlogs]; child != nil && child.ParentResetlogs < child.Resetlogs; {
		h.ends[child.ParentResetlogs] = child.ResetlogsSCN
		child = incarnations[child.ParentResetlogs]
	}
	for _, log := range logs {
		switch until, onTheWay := h.ends[log.Resetlogs]; {
		case !onTheWay && log.ParentResetlogs == h.identity.Resetlogs:
			return nil, change.Stopf("%s is of an incarnation that branched off at SCN %d, but its resetlogs id %d is below its parent's, %d",
				log.Path, log.ResetlogsSCN, log.Resetlogs, log.ParentResetlogs).
				WithCure(`move the parent's logs away, and run "redoload position FILE --reset" with Start~earliest`)
		case !onTheWay:
			h.stray = log
		case log.FirstSCN < until:
			found := archive{log, files.copies[log], until}
			h.logs, h.threads[log.Thread] = append(h.logs, found), append(h.threads[log.Thread], found)
		}
	}
	return h, nil
}

// warn points out logs that are not read, and a start point that no log reaches.
func (h *history) warn(c cursor, zone *time.Location) {
	if h.stray != nil {
		slog.Warn(fmt.Sprintf("%s and the other logs of resetlogs id %d are not read: no log at hand leads from them to the newest "+
			"incarnation, %d", h.stray.Path, h.stray.Resetlogs, h.identity.Resetlogs))
	}
	if len(h.logs) == 0 {
		return
	}
	if slices.ContainsFunc(h.logs, func(log archive) bool { return log.Current }) {
		return
	}
	last := slices.MaxFunc(h.logs, func(a, b archive) int { return cmp.Compare(a.NextSCN, b.NextSCN) })
	if c.After >= last.NextSCN || c.NotBefore.After(last.NextTime.In(zone)) {
		slog.Warn(fmt.Sprintf("the start point lies beyond the newest log, which ends at SCN %d, %s; nothing is delivered until the logs reach it",
			last.NextSCN, last.NextTime))
	}
}

func checkOneSource(logs []*logfile.Header, known change.Identity) error {
	if len(logs) == 0 {
		return nil
	}
	// Without a position, the database with the most logs counts as the one that was meant.
	counts, usual := map[uint32]int{}, logs[0]
	for _, log := range logs {
		if counts[log.DBID]++; counts[log.DBID] > counts[usual.DBID] {
			usual = log
		}
	}
	for i, log := range logs {
		switch {
		case known.Kind != "" && log.DBID != known.DBID:
			return change.Stopf("%s is a log of another database: %s (DBID %d), where the position is in %s (DBID %d)",
				log.Path, log.Database, log.DBID, known.Name, known.DBID).
				WithCure(`move that log away; or, to load that database instead, run "redoload position FILE --reset"`)
		case known.Kind == "" && log.DBID != usual.DBID:
			return change.Stopf("%s is a log of another database: %s (DBID %d), where %s is of %s (DBID %d)",
				log.Path, log.Database, log.DBID, usual.Path, usual.Database, usual.DBID).
				WithCure("move one database's logs away, or narrow input~redo with a pattern")
		case i > 0 && log.DBID == logs[i-1].DBID && log.Resetlogs == logs[i-1].Resetlogs &&
			log.Thread == logs[i-1].Thread && log.Sequence == logs[i-1].Sequence:
			return change.Stopf("%s and %s are both sequence %d, but cover different SCNs", logs[i-1].Path, log.Path, log.Sequence).
				WithCure("move away the one that comes from a copy of the database")
		}
	}
	return nil
}

// thread is one thread's logs, in order.
type thread []archive

// find returns the index of a place's log, or of the first log after it.
func (t thread) find(p place) int {
	i, _ := slices.BinarySearchFunc(t, p, func(log archive, p place) int { return placeIn(log.Header, 0).compareLog(p) })
	return i
}

// earliest goes back from a log as far as there is no gap.
func (t thread) earliest(i int) int {
	for i > 0 && !t[i-1].Current && checkNext(after(t[i-1].Header), t[i].Header) == nil {
		i--
	}
	return i
}

// checkNext checks that log is the one that holds a place, or the first of an
// incarnation that branched off by then.
func checkNext(want place, log *logfile.Header) error {
	switch {
	case log.Resetlogs == want.Resetlogs && log.Sequence > want.Sequence:
		return gap(log, want.Sequence, want.FirstSCN)
	case log.Resetlogs == want.Resetlogs && log.FirstSCN > want.FirstSCN && want.atStart() && (want.Closed || enabled(log)):
		return nil // a thread has no redo for the time that it was down
	case log.Resetlogs == want.Resetlogs && log.FirstSCN != want.FirstSCN:
		return change.Stopf("%s (sequence %d) starts at SCN %d, but the redo read so far leads to SCN %d: "+
			"it is a log of another copy of the database", log.Path, log.Sequence, log.FirstSCN, want.FirstSCN).
			WithCure(`replace it with the right log; or, to load that database instead, run "redoload position FILE --reset"`)
	case log.Resetlogs == want.Resetlogs:
		return nil
	case want.Block != logfile.FirstBlock || want.FirstSCN+1 < log.ResetlogsSCN:
		return change.Stopf("gap in the logs: sequence %d of incarnation %d is missing, from SCN %d; "+
			"the next at hand is %s, of the incarnation that began at SCN %d",
			want.Sequence, want.Resetlogs, want.FirstSCN, log.Path, log.ResetlogsSCN).
			WithCure("restore the earlier incarnation's logs up to that SCN")
	case log.Sequence > 1:
		return gap(log, 1, log.ResetlogsSCN)
	}
	return nil
}

// enabled reports whether a log is the first since its thread was enabled.
func enabled(log *logfile.Header) bool { return log.EnabledSCN == log.FirstSCN }

func gap(next *logfile.Header, first uint32, scn uint64) error {
	last := next.Sequence - 1
	err := change.Stopf("gap in the logs: thread %d, sequence %d is missing (SCN %d to %d); the next at hand is %s",
		next.Thread, first, scn, next.FirstSCN, next.Path)
	if first < last {
		err = change.Stopf("gap in the logs: thread %d, sequence %d to %d are missing (SCN %d to %d); the next at hand is %s",
			next.Thread, first, last, scn, next.FirstSCN, next.Path)
	}
	return err.WithCure("put what is missing beside the other logs, if need be with RMAN: "+
		"RESTORE ARCHIVELOG FROM SEQUENCE %d UNTIL SEQUENCE %d THREAD %d;", first, last, next.Thread)
}
