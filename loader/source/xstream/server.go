package xstream

import (
	"bytes"
	"context"
	"database/sql/driver"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

// server is the outbound server. It is asked about on an ordinary session, as an attached one cannot run SQL.
type server struct {
	name            string
	source, capture *session.Database
	downstream      *grammar.Downstream
	// login is that of the database that captures.
	login      grammar.Connection
	descriptor string

	facts
	// stale says that the facts were read before the last try to attach.
	stale, announced bool
	// told has the errors whose cure the log has.
	told map[int]bool
}

// facts are what the dictionary says of the server.
type facts struct {
	created, captureName string
	// byLogs says that the capture gets the redo only in archived logs.
	byLogs   bool
	version  uint8
	startSCN uint64
	// low is the processed low position, below which no client can attach.
	low    position
	lowSCN uint64
	// oldest is the time, by the host's clock, from which it has all commits. It is zero if that is not known.
	oldest time.Time
}

func newServer(plan *grammar.Plan, source *session.Database) (s *server, err error) {
	oracle := plan.Input.Oracle
	s = &server{name: plan.Input.XStream.Server, source: source, downstream: oracle.Downstream, login: oracle.Connection, told: map[int]bool{}}
	if s.downstream != nil {
		s.login = s.downstream.Connection
	}
	if s.capture, err = session.NewCapture(oracle); err == nil {
		s.descriptor, err = s.capture.ClientDescriptor()
	}
	return s, err
}

func (s *server) places() []string {
	if s.downstream == nil {
		return []string{fmt.Sprintf("the XStream outbound server %s at %s", s.name, s.source)}
	}
	return []string{fmt.Sprintf("the XStream outbound server %s at the downstream database %s", s.name, s.capture), "definitions and loads from " + s.source.String()}
}

func (s *server) mode() string {
	switch {
	case s.downstream == nil:
		return "local"
	case s.byLogs:
		return "archived-log downstream"
	}
	return "real-time downstream"
}

// side is the first word of the lines that reach the server.
func (s *server) side() string {
	if s.downstream != nil {
		return "downstream"
	}
	return "oracle"
}

func (s *server) describe(ctx context.Context) error {
	db, err := s.capture.Connect(ctx, session.Mining)
	if err != nil {
		return err
	}
	defer db.Close()
	row, err := first(ctx, db, "SELECT create_date, capture_name, lcrid_version, start_scn, start_time FROM dba_xstream_outbound WHERE server_name = :1", s.name)
	if err != nil {
		return fmt.Errorf("read DBA_XSTREAM_OUTBOUND: %w", err)
	} else if row == nil {
		return change.Stopf("%s has no outbound server %s", s.capture, s.name).WithCure(createCure)
	}
	created, _ := row[0].(time.Time)
	f := facts{created: created.Format(time.DateTime), captureName: session.Text(row[1]), version: uint8(session.Uint(row[2])), startSCN: session.Uint(row[3])}
	if f.oldest, _ = row[4].(time.Time); f.oldest.IsZero() {
		f.oldest = created
	}
	const progress = "SELECT processed_low_position, processed_low_scn, processed_low_time FROM dba_xstream_outbound_progress WHERE server_name = :1"
	if row, err = first(ctx, db, progress, s.name); err != nil {
		return fmt.Errorf("read DBA_XSTREAM_OUTBOUND_PROGRESS: %w", err)
	} else if row != nil {
		f.low, _ = row[0].([]byte)
		if f.lowSCN = session.Uint(row[1]); f.lowSCN > f.startSCN {
			f.oldest, _ = row[2].(time.Time)
		}
	}
	if s.downstream != nil {
		const mining = "SELECT value FROM dba_capture_parameters WHERE capture_name = :1 AND UPPER(parameter) = 'DOWNSTREAM_REAL_TIME_MINE'"
		if row, err = first(ctx, db, mining, f.captureName); err != nil {
			return fmt.Errorf("read DBA_CAPTURE_PARAMETERS: %w", err)
		}
		f.byLogs = row == nil || !strings.EqualFold(session.Text(row[0]), "Y")
	}
	s.facts, s.stale = f, false
	return nil
}

// shipped returns the SCNs at which the newest archived log begins and ends, of the thread that is most behind. Both are 0 without a log.
func (s *server) shipped(ctx context.Context, source session.Status) (begin, end uint64, err error) {
	db, err := s.capture.Connect(ctx, session.Mining)
	if err != nil {
		return 0, 0, err
	}
	defer db.Close()
	// A downstream may serve several sources, and those made from one template share the SCN of their RESETLOGS.
	const ends = "SELECT MAX(first_change#), MAX(next_change#) FROM v$foreign_archived_log " +
		"WHERE source_dbid = :1 AND resetlogs_change# = :2 GROUP BY thread#"
	if err = db.Query(ctx, ends, []any{uint64(source.DBID), source.ResetlogsSCN}, func(row []driver.Value) error {
		if next := session.Uint(row[1]); end == 0 || next < end {
			begin, end = session.Uint(row[0]), next
		}
		return nil
	}); err != nil {
		return 0, 0, fmt.Errorf("read V$FOREIGN_ARCHIVED_LOG: %w", err)
	}
	return begin, end, nil
}

func (f *facts) oldestSCN() uint64 { return max(f.startSCN, f.lowSCN) }

// checkCursor refuses to go on where the server cannot give all that follows. scn is what the target is complete through.
func (s *server) checkCursor(c cursor, scn uint64) error {
	switch {
	case c.Server != s.name || c.Created != s.created:
		return change.Stopf("the position is of the outbound server %s that was created on %s, but this is %s of %s", c.Server, c.Created, s.name, s.created).
			WithCure(`if this one has all commits after SCN %d, run "redoload position FILE --set-scn %[1]d"; otherwise %s`, scn, skipCure("--set-scn"))
	case len(c.Position) > 0 && len(c.Position) == len(s.low) && bytes.Compare(c.Position, s.low) < 0,
		len(c.Position) == 0 && c.After != 0 && c.After+1 < s.oldestSCN():
		return s.passed(c)
	}
	return nil
}

// passed is the error for changes that the server no longer has.
func (s *server) passed(c cursor) *change.Error {
	return change.Stopf("the outbound server %s cannot go on %s: it starts at SCN %d, and its processed low position is %q (SCN %d), so changes in between are gone",
		s.name, c.String(), s.startSCN, s.low.String(), s.lowSCN).WithCure("let no other client read this server; then %s", skipCure("--set-scn"))
}

func (s *server) checkTime(start time.Time, host *time.Location) error {
	o := s.oldest
	if oldest := time.Date(o.Year(), o.Month(), o.Day(), o.Hour(), o.Minute(), o.Second(), 0, host); o.IsZero() {
		return change.Stopf("the outbound server %s does not say from which time it has all changes", s.name).WithCure("use Start~scn or Start~earliest")
	} else if start.Before(oldest) {
		return change.Stopf("the start is %s, but the outbound server %s has only the changes from %s on",
			start.Format(time.RFC3339), s.name, oldest.Format(time.RFC3339)).WithCure("start later, or with Start~snapshot")
	}
	return nil
}

// attach makes a new connection. It never falls back on the server's own position, which would skip changes.
func (s *server) attach(ctx context.Context, library *oci.Library, from cursor, processed func() []byte) (*oci.Attachment, error) {
	if s.stale {
		if err := s.describe(ctx); err != nil {
			return nil, err
		}
		if from.Created != s.created {
			return nil, change.Stopf("the outbound server %s has been created anew, on %s", s.name, s.created).
				WithCure("run again, to be told from which SCN it would have to go on")
		}
	}
	if s.stale = true; !s.announced {
		s.announced = true
		slog.Info(fmt.Sprintf("attaching to %s; %s capture %s; client library %s; going on %s",
			strings.Join(s.places(), ", with "), s.mode(), s.captureName, library.Version(), from.String()))
	}
	request := oci.Request{
		Descriptor: s.descriptor, User: s.login.User, Password: s.login.Password, Server: s.name,
		Position: from.Position, SCN: from.After, Version: s.version, Processed: processed,
	}
	// The commits at After are not needed, and the server may have been told so, or lack them.
	switch {
	case len(from.Position) > 0 || from.After == 0:
	case from.After == s.lowSCN && len(s.low) > 0:
		request.Position = s.low
	case from.After < s.oldestSCN():
		request.SCN++
	}
	attachment, err := library.Attach(ctx, request)
	if isBelowLow(err) && len(from.Position) == 0 && from.After != 0 && request.SCN == from.After { // the views may lag
		request.Position, request.SCN = nil, from.After+1
		attachment, err = library.Attach(ctx, request)
	}
	if err != nil {
		return nil, s.explain(ctx, err, from)
	}
	return attachment, nil
}
