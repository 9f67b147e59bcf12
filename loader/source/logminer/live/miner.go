package live

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// The arguments of DBMS_LOGMNR.
const (
	addNew  = 1
	addMore = 3
	// mineOptions is DICT_FROM_ONLINE_CATALOG + NO_SQL_DELIMITER + NO_ROWID_IN_STMT.
	mineOptions = 16 + 64 + 2048
	// foreignOptions leaves out the catalog, whose object ids are those of other tables than the source's.
	foreignOptions = 64 + 2048
)

// miner is the session in which LogMiner runs.
type miner struct {
	session.Link
	// foreign says that the logs are another database's.
	foreign bool
	// known says that this session's incarnation has been checked.
	known bool
	// added describes the logs of the running mining session.
	added []string
	// unreadable are the files that LogMiner could not open or read, each with the SCN at which its log ends.
	unreadable map[string]uint64
	// adding is the file whose ADD_LOGFILE has failed.
	adding string
}

// connect returns a session that is younger than age.
func (m *miner) connect(ctx context.Context, age time.Duration) (*session.Session, error) {
	if m.Session != nil && time.Since(m.Opened) >= age {
		m.end(ctx)
		m.Drop()
	}
	before := m.Session
	db, err := m.Get(ctx)
	if db != before {
		m.known, m.added = false, nil
	}
	return db, err
}

// end ends the mining session. Where that fails, ending the connection does it.
func (m *miner) end(ctx context.Context) {
	if m.added != nil && m.Session != nil && !m.Session.Broken() {
		if err := m.Session.Exec(ctx, "BEGIN sys.dbms_logmnr.end_logmnr; END;"); err != nil && session.Code(err) != 1307 {
			m.Drop()
		}
	}
	m.added = nil
}

// start readies the view for a window. A mining session lasts only while its logs stay the same.
func (m *miner) start(ctx context.Context, db *session.Session, w window) error {
	var wanted []string
	for _, l := range w.mined {
		wanted = append(wanted, fmt.Sprint(l.sequence, " ", l.copies[0].name))
	}
	if !slices.Equal(wanted, m.added) {
		if m.end(ctx); m.Session == nil {
			return change.Errorf(change.Passing, "the connection was lost while a mining session was ended")
		}
		m.added = wanted
		// Inside a PDB, Oracle finds the logs itself.
		for i := 0; i < len(w.mined) && !db.Facts().InPDB; i++ {
			name, option := w.mined[i].copies[0].name, addMore
			if i == 0 {
				option = addNew
			}
			if err := db.Exec(ctx, "BEGIN sys.dbms_logmnr.add_logfile(logfilename => :1, options => :2); END;", name, option); err != nil {
				m.adding = name
				return fmt.Errorf("add %s: %w", name, err)
			}
		}
	}
	options := mineOptions
	if m.foreign {
		options = foreignOptions
	}
	return db.Exec(ctx, "BEGIN sys.dbms_logmnr.start_logmnr(startscn => :1, endscn => :2, options => :3); END;", w.start, w.end, options)
}

// forsake ends the mining session after an error. It reports whether the error has ruled out a file.
func (m *miner) forsake(ctx context.Context, err error, w window) bool {
	adding := m.adding
	m.adding = ""
	if m.end(ctx); !unreadable(err) || m.Session == nil || m.Session.Facts().InPDB {
		return false
	}
	suspects := w.mined.where(func(l *log) bool {
		return l.copies[0].name == adding || strings.Contains(err.Error(), l.copies[0].name)
	})
	if len(suspects) == 0 {
		suspects = w.mined.where(func(l *log) bool { return len(l.copies) > 1 })
	}
	if m.unreadable == nil {
		m.unreadable = map[string]uint64{}
	}
	for _, l := range suspects {
		m.unreadable[l.copies[0].name] = l.next
	}
	return len(suspects) > 0
}

// verify checks that no online log of a window has been reused. One that is, while it is read, need not give an error.
func (m *miner) verify(ctx context.Context, db *session.Session, w window) error {
	if db.Facts().InPDB {
		if err := verifyChoice(ctx, db, w); err != nil {
			return err
		}
	}
	online := w.mined.where(func(l *log) bool { return l.copies[0].online })
	if len(online) == 0 {
		return nil
	}
	err := db.Query(ctx, "SELECT thread#, sequence# FROM v$log WHERE status IN ('CURRENT', 'ACTIVE', 'INACTIVE')", nil, func(row []driver.Value) error {
		online = online.without(row[0], row[1])
		return nil
	})
	if err != nil || len(online) == 0 {
		return err
	}
	return change.Errorf(change.Passing, "the online log of thread %d, sequence %d was reused while it was read", online[0].thread, online[0].sequence).
		WithCure("give the database more or larger online logs")
}

// verifyChoice checks the logs that Oracle has picked, as far as it lists them. No ADD_LOGFILE has shown that their files exist.
func verifyChoice(ctx context.Context, db *session.Session, w window) error {
	missing, listed := w.mined, false
	err := db.Query(ctx, "SELECT thread_id, thread_sqn FROM v$logmnr_logs WHERE status <> 4", nil, func(row []driver.Value) error {
		missing, listed = missing.without(row[0], row[1]), true
		return nil
	})
	if err != nil || !listed || len(missing) == 0 {
		return err
	}
	l := missing[0]
	return doubtful{(&gap{thread: l.thread, first: l.sequence, last: l.sequence, from: l.first}).stop()}
}

func (all logs) without(thread, sequence driver.Value) logs {
	return all.where(func(l *log) bool {
		return uint64(l.thread) != session.Uint(thread) || uint64(l.sequence) != session.Uint(sequence)
	})
}
