package backlog

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Needs says from where a position needs the logs.
type Needs struct {
	// Sequences has the first for each thread. That of any other thread is found by SCN, unless that is 0.
	Sequences map[uint16]uint32
	SCN       uint64
	// Earliest says that a run will go back from that SCN as far as the logs have no gap, to find what was open then.
	Earliest bool
	// Elsewhere says that other copies are read than the database lists, so that its deleting one means nothing.
	Elsewhere bool
}

// listed is a log in the database's views. next is 0 while it is written.
type listed struct {
	Log
	first, next uint64
	began       time.Time
}

// OfDatabase goes by the database's own clock, so that this host's does not matter.
func OfDatabase(ctx context.Context, database *session.Database, progress change.Progress, needs Needs) (View, error) {
	db, err := database.Connect(ctx, session.Mining)
	if err != nil {
		return View{}, err
	}
	defer db.Close()
	var view View
	var now time.Time
	var resetlogs uint64
	err = db.Query(ctx, "SELECT current_scn, resetlogs_change#, SYSDATE FROM v$database", nil, func(row []driver.Value) error {
		view.SCN, resetlogs, now = session.Uint(row[0]), session.Uint(row[1]), clock(db, row[2])
		return nil
	})
	if err != nil {
		return View{}, fmt.Errorf("read V$DATABASE: %w", err)
	} else if view.SCN < progress.SCN {
		return View{}, fmt.Errorf("the database is at SCN %d, before the position: it is not open, was set back, or is another one", view.SCN)
	}
	incarnation := cmp.Or(progress.Source.ResetlogsSCN, resetlogs)
	// A user of XStream need not be allowed to see the logs, and still gets its lag.
	threads, err := listLogs(ctx, db, incarnation, incarnation == resetlogs)
	if code := session.Code(err); err != nil && code != 942 && code != 1031 {
		return View{}, fmt.Errorf("list the redo logs: %w", err)
	}
	view.Logs = needs.among(threads, now)
	for i := range view.Logs {
		view.Logs[i].LaterIncarnations = incarnation != resetlogs
	}
	if view.SCN > progress.SCN {
		written, err := timeOf(ctx, db, progress.SCN+1, threads)
		if err != nil {
			return View{Logs: view.Logs}, err
		}
		view.Age = Since(written, now)
	}
	return view, nil
}

func listLogs(ctx context.Context, db *session.Session, incarnation uint64, online bool) (map[uint16][]listed, error) {
	query := "SELECT thread#, sequence#, first_change#, next_change#, first_time, next_time, status FROM v$archived_log " +
		"WHERE resetlogs_change# = :1 AND standby_dest = 'NO'"
	if online {
		query += " UNION ALL SELECT thread#, sequence#, first_change#, next_change#, first_time, next_time, status FROM v$log " +
			"WHERE status IN ('CURRENT', 'ACTIVE', 'INACTIVE')"
	}
	threads := map[uint16][]listed{}
	err := db.Query(ctx, query, []any{incarnation}, func(row []driver.Value) error {
		thread, status := uint16(session.Uint(row[0])), session.Text(row[6])
		l := listed{first: session.Uint(row[2]), began: clock(db, row[4])}
		l.Sequence, l.Deleted = uint32(session.Uint(row[1])), slices.Contains([]string{"D", "U", "X"}, status)
		if status != "CURRENT" {
			l.next, l.Ended = session.Uint(row[3]), clock(db, row[5])
		}
		threads[thread] = append(threads[thread], l)
		return nil
	})
	for _, logs := range threads {
		slices.SortFunc(logs, func(a, b listed) int { return cmp.Compare(a.Sequence, b.Sequence) })
	}
	return threads, err
}

func (l listed) endsAfter(scn uint64) bool { return l.next == 0 || l.next > scn }

func (n Needs) among(threads map[uint16][]listed, now time.Time) (all []Needed) {
	numbers := slices.AppendSeq(slices.Collect(maps.Keys(threads)), maps.Keys(n.Sequences))
	slices.Sort(numbers)
	for _, thread := range slices.Compact(numbers) {
		sequence, removes := n.Sequences[thread], false
		var logs []Log
		for _, l := range threads[thread] {
			if sequence == 0 && n.SCN != 0 && l.endsAfter(n.SCN) {
				sequence = l.Sequence
			}
			logs, removes = append(logs, l.Log), removes || l.Deleted
		}
		for i := len(logs) - 1; n.Earliest && i >= 0; i-- {
			if l := logs[i]; l.Sequence+1 == sequence && (!l.Deleted || n.Elsewhere) {
				sequence--
			}
		}
		if n.Elsewhere {
			logs = nil
		}
		if sequence != 0 {
			all = append(all, Judge(thread, sequence, logs, removes, now))
		}
	}
	return all
}

// timeOf returns when an SCN was reached. Oracle forgets that after some days; the start of its log then errs on the early side.
func timeOf(ctx context.Context, db *session.Session, scn uint64, threads map[uint16][]listed) (at time.Time, err error) {
	err = db.Query(ctx, "SELECT SCN_TO_TIMESTAMP(:1) FROM dual", []any{scn}, func(row []driver.Value) error {
		at = clock(db, row[0])
		return nil
	})
	if err == nil {
		return at, nil
	}
	for _, logs := range threads {
		for _, l := range logs {
			if l.first <= scn && l.began.After(at) {
				at = l.began
			}
		}
	}
	if at.IsZero() {
		return at, fmt.Errorf("the database no longer knows the time of SCN %d: %w", scn, err)
	}
	return at, nil
}

// clock reads a time of the host's clock, or gives the zero time for NULL.
func clock(db *session.Session, value driver.Value) time.Time {
	t, ok := value.(time.Time)
	if !ok {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, cmp.Or(db.Facts().HostZone, time.UTC))
}
