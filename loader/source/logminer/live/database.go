package live

import (
	"context"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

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

// instant reads a DATE of the host's clock. In the hour that a zone has twice, it may be either.
func instant(value driver.Value, zone *time.Location) time.Time {
	t, ok := value.(time.Time)
	if !ok || zone == nil {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone).UTC()
}
