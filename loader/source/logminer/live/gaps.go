package live

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// gap is redo of one thread that is not at hand. LogMiner would pass over it without a word.
type gap struct {
	thread uint16
	// first and last are sequences, each 0 where it is not known.
	first, last uint32
	// The gap holds the SCNs from from up to, but not including, until, which is 0 where no log follows.
	from, until uint64
	absence     absence
}

// firstGap returns the gap that mining from an SCN meets first, or nil. previous gives, by thread,
// the last sequence that ends before the listed logs.
func (all logs) firstGap(threads []thread, start uint64, previous map[uint16]uint32) *gap {
	var first *gap
	for _, t := range threads {
		if g := all.of(t.number).gap(t, start, previous[t.number]); g != nil && (first == nil || g.from < first.from) {
			first = g
		}
	}
	return first
}

// gap checks the logs of one thread.
func (all logs) gap(t thread, start uint64, previous uint32) *gap {
	g := gap{thread: t.number, from: start}
	for i, l := range all {
		if l.next <= start {
			previous = l.sequence
			continue
		}
		// A thread that was closed for a while leaves out SCNs, but no sequence.
		follows := l.sequence == previous+1 || g.from == start && l.first <= start || previous == 0 && l.first <= t.enabledAt
		if follows && len(l.copies) > 0 {
			previous, g.from = l.sequence, l.next
			continue
		}
		if follows {
			g.first, g.from = l.sequence, max(g.from, l.first)
		} else if previous != 0 {
			g.first = previous + 1
		}
		if j := slices.IndexFunc(all[i:], func(l *log) bool { return len(l.copies) > 0 }); j >= 0 {
			g.last, g.until = all[i+j].sequence-1, all[i+j].first
		}
		return &g
	}
	if g.from == endless || !t.open && g.from >= t.until {
		return nil
	}
	if previous != 0 {
		g.first = previous + 1
	}
	return &g
}

// readPrevious returns each thread's last sequence that ends at or before an SCN. It spares
// the query where the listed logs show that nothing is missing before them.
func (s *Source) readPrevious(ctx context.Context, db *session.Session, listed logs, threads []thread, scn uint64) (map[uint16]uint32, error) {
	previous := map[uint16]uint32{}
	if !slices.ContainsFunc(threads, func(t thread) bool {
		own := listed.of(t.number)
		return len(own) > 0 && own[0].first > scn || len(own) == 0 && (t.open || t.until > scn)
	}) {
		return previous, nil
	}
	for thread, sequence := range s.cursor.Needs {
		previous[thread] = sequence - 1
	}
	const query = "SELECT thread#, MAX(sequence#) FROM v$archived_log " +
		"WHERE resetlogs_change# = :1 AND resetlogs_id = :2 AND next_change# <= :3 GROUP BY thread#"
	err := db.Query(ctx, query, []any{s.progress.Source.ResetlogsSCN, uint64(s.progress.Source.Resetlogs), scn}, func(row []driver.Value) error {
		thread := uint16(session.Uint(row[0]))
		previous[thread] = max(previous[thread], uint32(session.Uint(row[1])))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the redo logs: %w", err)
	}
	return previous, nil
}

func (g *gap) String() string {
	switch {
	case g.first == 0 && g.last == 0:
		return fmt.Sprintf("the redo of thread %d from SCN %d", g.thread, g.from)
	case g.first == 0:
		return fmt.Sprintf("the redo of thread %d from SCN %d to the end of sequence %d", g.thread, g.from, g.last)
	case g.last > g.first:
		return fmt.Sprintf("the redo of thread %d, sequence %d to %d, from SCN %d", g.thread, g.first, g.last, g.from)
	}
	return fmt.Sprintf("the redo of thread %d, sequence %d, from SCN %d", g.thread, g.first, g.from)
}

// restore is the RMAN command that brings the logs back.
func (g *gap) restore() string {
	switch {
	case g.first != 0 && g.last != 0:
		return fmt.Sprintf("RESTORE ARCHIVELOG FROM SEQUENCE %d UNTIL SEQUENCE %d THREAD %d;", g.first, g.last, g.thread)
	case g.first != 0:
		return fmt.Sprintf("RESTORE ARCHIVELOG FROM SEQUENCE %d THREAD %d;", g.first, g.thread)
	case g.until != 0:
		return fmt.Sprintf("RESTORE ARCHIVELOG FROM SCN %d UNTIL SCN %d;", g.from, g.until)
	}
	return fmt.Sprintf("RESTORE ARCHIVELOG FROM SCN %d;", g.from)
}

func (g *gap) stop() error {
	return change.Stopf("%s is needed, but no log that can be read holds it", g).
		WithCure("restore it with RMAN: CROSSCHECK ARCHIVELOG ALL; %s\n  if it is lost for good, %s", g.restore(), skipCure)
}

// earliest returns the lowest SCN from which every thread's logs are at hand, without a gap, up to the one that holds scn.
func (all logs) earliest(threads []thread, scn uint64) uint64 {
	lowest, limit := uint64(endless), uint64(0)
	for _, t := range threads {
		listed := all.of(t.number)
		own := listed.where(func(l *log) bool { return len(l.copies) > 0 })
		if len(own) == 0 {
			limit = max(limit, min(t.until, scn))
			continue
		}
		i := slices.IndexFunc(own, func(l *log) bool { return l.next > scn })
		if i < 0 {
			i = len(own) - 1
		}
		for i > 0 && own[i-1].sequence+1 == own[i].sequence {
			i--
		}
		lowest = min(lowest, own[i].first)
		if isFirst := own[i].sequence == 1 || own[i] == listed[0] && own[i].first <= t.enabledAt; !isFirst {
			limit = max(limit, own[i].first)
		}
	}
	return max(lowest, limit, 1)
}
