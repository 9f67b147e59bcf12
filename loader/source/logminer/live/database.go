package live

import (
	"context"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// link is a session that is opened on demand, and again after it has broken.
type link struct {
	database *session.Database
	where    session.Where
	session  *session.Session
	opened   time.Time
}

func (l *link) get(ctx context.Context) (*session.Session, error) {
	if l.session != nil && !l.session.Broken() {
		return l.session, nil
	}
	l.drop()
	opened, err := l.database.Connect(ctx, l.where)
	if err != nil {
		return nil, err
	}
	l.session, l.opened = opened, time.Now()
	return opened, nil
}

func (l *link) drop() {
	if l.session != nil {
		_ = l.session.Close() // it has written nothing
		l.session = nil
	}
}

// status is what V$DATABASE says at one moment.
type status struct {
	dbid         uint32
	resetlogsSCN uint64
	scn          uint64
	standby      bool
}

func readStatus(ctx context.Context, db *session.Session) (status, error) {
	var now status
	err := db.Query(ctx, "SELECT dbid, resetlogs_change#, current_scn, database_role FROM v$database", nil, func(row []driver.Value) error {
		now = status{
			dbid: uint32(session.Uint(row[0])), resetlogsSCN: session.Uint(row[1]), scn: session.Uint(row[2]),
			standby: session.Text(row[3]) == "PHYSICAL STANDBY",
		}
		return nil
	})
	if err != nil {
		return now, fmt.Errorf("read V$DATABASE: %w", err)
	}
	if now.scn == 0 {
		return now, change.Errorf(change.Passing, "the database has no current SCN, so it is not open").WithCure("ALTER DATABASE OPEN;")
	}
	return now, nil
}

// thread is a redo thread.
type thread struct {
	number uint16
	// open threads go on writing, and have written up to written.
	open    bool
	written uint64
	// until is the SCN that the logs of a thread that is not open must reach.
	until     uint64
	enabledAt uint64
}

func readThreads(ctx context.Context, db *session.Session) ([]thread, error) {
	const query = "SELECT thread#, status, enabled, last_redo_change#, checkpoint_change#, enable_change#, disable_change# " +
		"FROM v$thread ORDER BY thread#"
	var threads []thread
	err := db.Query(ctx, query, nil, func(row []driver.Value) error {
		t := thread{number: uint16(session.Uint(row[0])), written: session.Uint(row[3]), enabledAt: session.Uint(row[5])}
		switch enabled := session.Text(row[2]); {
		case session.Text(row[1]) == "OPEN":
			t.open = true
		case enabled == "DISABLED":
			t.until = session.Uint(row[6])
		case enabled != "PRIVATE":
			t.until = session.Uint(row[4])
		}
		threads = append(threads, t)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read V$THREAD: %w", err)
	}
	if len(threads) == 0 {
		return nil, change.Stopf("V$THREAD shows no redo thread").WithCure(`give the user the grants that "redoload script FILE source" prints`)
	}
	return threads, nil
}

// readTransactions returns the START_SCN of each open transaction in the session's container.
func readTransactions(ctx context.Context, db *session.Session) (map[change.XID]uint64, error) {
	query, args := "SELECT xidusn, xidslot, xidsqn, start_scn FROM gv$transaction", []any(nil)
	if facts := db.Facts(); facts.CDB {
		query, args = query+" WHERE con_id IN (0, :1)", []any{uint64(facts.Container)}
	}
	open := map[change.XID]uint64{}
	err := db.Query(ctx, query, args, func(row []driver.Value) error {
		open[xidOf(row)] = session.Uint(row[3])
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read GV$TRANSACTION: %w", err)
	}
	return open, nil
}

func xidOf(parts []driver.Value) change.XID {
	return change.XID{Segment: uint16(session.Uint(parts[0])), Slot: uint16(session.Uint(parts[1])), Sequence: uint32(session.Uint(parts[2]))}
}

// instant reads a DATE of the host's clock. In the hour that a zone has twice, it may be either.
func instant(value driver.Value, zone *time.Location) time.Time {
	t, ok := value.(time.Time)
	if !ok || zone == nil {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone).UTC()
}
