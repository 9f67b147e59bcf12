package health

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Destination is a place on another database to which the source ships its redo.
type Destination struct {
	ID     uint64 `json:"id"`
	Name   string `json:"name"`
	Status string `json:"status"`
	Gap    string `json:"gap_status,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Thread is how far one thread of the source's redo has come.
type Thread struct {
	Number uint64 `json:"thread"`
	// Written is the source's current log, and Arrived the downstream's newest. Each is 0 if unknown.
	Written uint64 `json:"source_sequence"`
	Arrived uint64 `json:"arrived_sequence"`
	// Lag is from the newest redo that has arrived to the newest that is written.
	Lag *float64 `json:"lag_seconds"`
	// Gaps are the first and last sequences of logs that are still needed, and are missing before later ones.
	Gaps [][2]uint64 `json:"gaps"`

	open, receiving      bool
	writtenAt, arrivedAt time.Time
	// logs says whether each sequence that the downstream knows is at hand, from needed on.
	logs   map[uint64]bool
	needed uint64
	// oldest is the lowest sequence that the downstream knows, and since the SCN at which it begins.
	oldest, since uint64
}

// transport gathers the threads of one source.
type transport struct {
	// dbid and resetlogs tell this source's present logs from others on the same downstream. 0 is unknown.
	dbid, resetlogs uint64
	threads         map[uint64]*Thread
}

func (t *transport) thread(number uint64) *Thread {
	if t.threads[number] == nil {
		t.threads[number] = &Thread{Number: number, Gaps: [][2]uint64{}, logs: map[uint64]bool{}}
	}
	return t.threads[number]
}

// ReadTransport adds the way of the redo, and its problems. Either session may be nil. Logs are
// needed from scn on, or from where the report's Process needs them. An empty Mode is filled in.
func (r *Report) ReadTransport(ctx context.Context, source, downstream *session.Session, scn uint64) error {
	t := &transport{threads: map[uint64]*Thread{}}
	if r.Process != nil {
		t.dbid, scn = uint64(r.Process.SourceDBID), r.Process.RequiredSCN
	}
	var badSource, badDownstream error
	if source != nil {
		if badSource = r.readShipping(ctx, source, t); badSource != nil {
			badSource = fmt.Errorf("source database: read the state of its redo: %w", badSource)
		}
	}
	if downstream != nil {
		if badDownstream = t.readArrival(ctx, downstream, scn); badDownstream == nil && r.Process != nil {
			badDownstream = t.readRegistered(ctx, downstream, r.Process.Name, scn)
		}
		if badDownstream != nil {
			badDownstream = fmt.Errorf("downstream database: read what redo has arrived: %w", badDownstream)
		}
	}
	arrivalKnown := downstream != nil && badDownstream == nil
	if r.Mode == "" && arrivalKnown {
		r.Mode = grammar.ModeArchivedLog.String()
		if slices.ContainsFunc(slices.Collect(maps.Values(t.threads)), func(t *Thread) bool { return t.receiving }) {
			r.Mode = grammar.ModeRealTime.String()
		}
	}
	for _, number := range slices.Sorted(maps.Keys(t.threads)) {
		thread := t.threads[number]
		if arrivalKnown {
			thread.Lag = seconds(thread.writtenAt, thread.arrivedAt)
			thread.findGaps(scn)
			r.judgeThread(thread)
		}
		r.Threads = append(r.Threads, *thread)
	}
	return errors.Join(badSource, badDownstream)
}

func (r *Report) readShipping(ctx context.Context, s *session.Session, t *transport) error {
	rows, err := query(ctx, s, "SELECT dbid, resetlogs_change#, database_role FROM v$database")
	if err != nil {
		return err
	}
	t.dbid, t.resetlogs, r.Standby = rows[0].number(0), rows[0].number(1), rows[0].text(2) == "PHYSICAL STANDBY"
	written := "SELECT thread#, sequence#, last_redo_time, status FROM v$thread WHERE enabled <> 'DISABLED'"
	if r.Standby {
		written = "SELECT thread#, sequence#, last_time, 'OPEN' FROM v$standby_log WHERE status = 'ACTIVE' ORDER BY sequence#"
	}
	if rows, err = query(ctx, s, written); err != nil {
		return err
	}
	for _, row := range rows {
		thread := t.thread(row.number(0))
		thread.Written, thread.writtenAt, thread.open = row.number(1), row.clock(2), row.text(3) == "OPEN"
	}
	rows, err = query(ctx, s, "SELECT dest_id, destination, status, gap_status, error FROM v$archive_dest_status "+
		"WHERE status <> 'INACTIVE' AND type <> 'LOCAL' ORDER BY dest_id")
	for _, row := range rows {
		d := Destination{ID: row.number(0), Name: row.text(1), Status: row.text(2), Gap: row.text(3), Error: oneLine(row.text(4))}
		if r.Destinations = append(r.Destinations, d); d.Status != "VALID" && d.Status != "ALTERNATE" {
			r.problem(strings.TrimSuffix(fmt.Sprintf("the source's destination %d (%s) is %s: %s", d.ID, d.Name, d.Status, d.Error), ": "), d.cure()...)
		}
	}
	if err == nil && len(rows) == 0 {
		r.problem("the source ships its redo nowhere", `set LOG_ARCHIVE_DEST_n on every instance, as "redoload script FILE source" prints`)
	}
	return err
}

func (d Destination) cure() []string {
	code, _, _ := strings.Cut(d.Error, ":")
	first := cmp.Or(map[string]string{
		"ORA-16191": "copy the source's password file to the receiving database",
		"ORA-16047": "give the destination the DB_UNIQUE_NAME of the receiving database",
		"ORA-16057": "list both databases in DG_CONFIG of LOG_ARCHIVE_CONFIG, on both",
	}[code], "see that the receiving database is up and can be reached")
	return []string{"-- " + first + ", then on the source:", fmt.Sprintf("ALTER SYSTEM SET LOG_ARCHIVE_DEST_STATE_%d = ENABLE;", d.ID), "ALTER SYSTEM ARCHIVE LOG CURRENT;"}
}

func (t *transport) readArrival(ctx context.Context, s *session.Session, scn uint64) error {
	err := s.Query(ctx, "SELECT source_dbid, resetlogs_change#, thread#, sequence#, next_change#, next_time, deleted, first_change#, status "+
		"FROM v$foreign_archived_log ORDER BY resetlogs_change# DESC", nil, func(values []driver.Value) error {
		log := row(values)
		if t.dbid = cmp.Or(t.dbid, log.number(0)); log.number(0) != t.dbid {
			return nil
		}
		if t.resetlogs = cmp.Or(t.resetlogs, log.number(1)); log.number(1) != t.resetlogs {
			return nil
		}
		thread := t.thread(log.number(2))
		thread.note(log.number(3), log.number(7), log.clock(5), log.text(6) != "YES" && log.text(8) == "A")
		thread.pass(log.number(3), log.number(4), scn)
		return nil
	})
	if err != nil {
		return err
	}
	rows, err := query(ctx, s, "SELECT dbid, thread#, sequence#, last_time, first_change# FROM v$standby_log WHERE status = 'ACTIVE'")
	for _, log := range rows {
		if t.dbid == 0 || log.number(0) == t.dbid {
			thread := t.thread(log.number(1))
			thread.receiving = true
			thread.note(log.number(2), log.number(4), log.clock(3), true)
		}
	}
	return err
}

// readRegistered adds the logs that a DBA has copied and registered, which did not come by transport.
func (t *transport) readRegistered(ctx context.Context, s *session.Session, capture string, scn uint64) error {
	rows, err := query(ctx, s, "SELECT resetlogs_change#, thread#, sequence#, first_scn, next_scn, next_time FROM dba_registered_archived_log "+
		"WHERE consumer_name = :1", capture)
	for _, log := range rows {
		if t.resetlogs != 0 && log.number(0) != t.resetlogs {
			continue
		}
		thread := t.thread(log.number(1))
		if _, known := thread.logs[log.number(2)]; !known {
			thread.note(log.number(2), log.number(3), log.clock(5), true)
			thread.pass(log.number(2), log.number(4), scn)
		}
	}
	return err
}

// pass notes that a log which ends by scn is no longer needed, nor is any before it.
func (t *Thread) pass(sequence, next, scn uint64) {
	if next <= scn {
		t.needed = max(t.needed, sequence+1)
	}
}

func (t *Thread) note(sequence, since uint64, until time.Time, atHand bool) {
	if t.oldest == 0 || sequence < t.oldest {
		t.oldest, t.since = sequence, since
	}
	if t.logs[sequence] = t.logs[sequence] || atHand; sequence >= t.Arrived {
		t.Arrived, t.arrivedAt = sequence, until
	}
}

func (t *Thread) findGaps(scn uint64) {
	known := slices.Sorted(maps.Keys(t.logs))
	if len(known) == 0 {
		return
	}
	next := max(t.needed, t.oldest)
	// The downstream cannot tell how many logs before its first are needed, only that one is.
	if scn != 0 && t.oldest > 1 && t.since > scn && t.since-scn > 1 {
		next = t.oldest - 1
	}
	for _, sequence := range known {
		if sequence < next || !t.logs[sequence] {
			continue
		}
		if sequence > next {
			t.Gaps = append(t.Gaps, [2]uint64{next, sequence - 1})
		}
		next = sequence + 1
	}
	if next <= t.Arrived {
		t.Gaps = append(t.Gaps, [2]uint64{next, t.Arrived})
	}
}

// Missing lists the gaps, such as "4, 7 to 9".
func (t *Thread) Missing() string {
	var parts []string
	for _, gap := range t.Gaps {
		part := strconv.FormatUint(gap[0], 10)
		if gap[1] > gap[0] {
			part += fmt.Sprint(" to ", gap[1])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func (r *Report) judgeThread(t *Thread) {
	const shipping = "see that the thread's instance has a valid LOG_ARCHIVE_DEST_n to the downstream, and run ALTER SYSTEM ARCHIVE LOG CURRENT on the source"
	if len(t.Gaps) > 0 {
		cure := []string{"-- a gap closes by itself while the source still has the logs; else restore them there"}
		if r.Process != nil {
			cure = []string{cure[0] + ", or copy each and run:", fmt.Sprintf("ALTER DATABASE REGISTER LOGICAL LOGFILE 'file' FOR '%s';", r.Process.Name)}
		}
		r.problem(fmt.Sprintf("the downstream has a gap in thread %d: it lacks the logs of sequence %s", t.Number, t.Missing()), cure...)
	}
	// One whole log may be on its way, besides the current one.
	switch {
	case t.Written > t.Arrived+2 && t.Arrived == 0:
		r.problem(fmt.Sprintf("no redo of thread %d has arrived", t.Number), shipping)
	case t.Written > t.Arrived+2:
		r.problem(fmt.Sprintf("the redo of thread %d has arrived up to log %d, and the source writes log %d", t.Number, t.Arrived, t.Written), shipping)
	case t.open && !t.receiving && r.Mode == grammar.ModeRealTime.String():
		r.problem(fmt.Sprintf("no standby log receives thread %d, so its changes arrive only at a log switch", t.Number),
			"see that its standby logs are enough and as large as the source's logs; then "+shipping)
	}
}
