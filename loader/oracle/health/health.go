// Package health reads how a capture is doing: the outbound server, its capture process, and
// the way of the redo to a downstream database. It sends only queries, on sessions of its
// own, so it never disturbs a loader.
package health

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// patience bounds the whole reading, as a hung database must not hide the rest of a status.
const patience = 2 * time.Minute

// Report is what could be read. A part is missing where its database did not answer.
type Report struct {
	// Mode is local, real-time or archived-log, and empty where that is not known.
	Mode       string `json:"mode"`
	Source     string `json:"source"`
	Downstream string `json:"downstream,omitempty"`
	// Standby says that the source connection leads to a Data Guard standby.
	Standby      bool          `json:"source_is_standby,omitempty"`
	Server       *Server       `json:"server,omitempty"`
	Process      *Process      `json:"process,omitempty"`
	Destinations []Destination `json:"destinations,omitempty"`
	Threads      []Thread      `json:"threads,omitempty"`
	// StartByHand says that nothing is captured until a DBA calls START_CAPTURE.
	StartByHand bool `json:"start_capture_needed"`
	// StartAfterRestart says that a restart of the downstream database leaves the capture in that state.
	StartAfterRestart bool      `json:"start_capture_after_restart"`
	Problems          []Problem `json:"problems"`
	// Healthy says that all was read, and no problem found.
	Healthy bool `json:"healthy"`
}

// Problem is what holds changes up, with the statements or steps that cure it.
type Problem struct {
	What string   `json:"what"`
	Cure []string `json:"cure"`
}

func (r *Report) problem(what string, cure ...string) {
	r.Problems = append(r.Problems, Problem{what, cure})
}

// Applies reports whether a source has a capture or a transport to report on.
func Applies(input grammar.Input) bool {
	return input.Kind == grammar.InputXStream || input.Oracle.Downstream != nil
}

// Read returns a report also beside an error. scn is the loader's position, or 0.
func Read(ctx context.Context, input grammar.Input, scn uint64) (*Report, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, change.Errorf(change.Passing, "no answer within %s", patience))
	defer cancel()
	r := &Report{Problems: []Problem{}}
	var capture *session.Session
	var badCapture error
	// The downstream comes first: it has the most to tell if the other one hangs.
	if input.Oracle.Downstream != nil {
		capture, r.Downstream, badCapture = open(ctx, session.NewCapture, input.Oracle)
	}
	source, name, badSource := open(ctx, session.New, input.Oracle)
	if r.Source = name; badSource != nil {
		badSource = fmt.Errorf("source database: %w", badSource)
	}
	for _, s := range []*session.Session{source, capture} {
		if s != nil {
			defer s.Close()
		}
	}
	if input.Oracle.Downstream == nil {
		r.Mode, capture = "local", source
	}
	var badServer, badTransport error
	if capture != nil && input.Kind == grammar.InputXStream {
		if badServer = r.readCapture(ctx, capture, input); badServer != nil {
			badServer = fmt.Errorf("read the state of the outbound server: %w", badServer)
		}
	}
	if down := input.Oracle.Downstream; down != nil {
		if input.Kind == grammar.InputLogMiner {
			r.Mode = grammar.ModeArchivedLog.String()
		} else if r.Mode == "" && down.Mode != grammar.ModeAsReported {
			r.Mode = down.Mode.String()
		}
		badTransport = r.ReadTransport(ctx, source, capture, scn)
	}
	err := errors.Join(badSource, badCapture, badServer, badTransport)
	r.Healthy = err == nil && len(r.Problems) == 0
	return r, err
}

func open(ctx context.Context, side func(grammar.Oracle) (*session.Database, error), oracle grammar.Oracle) (*session.Session, string, error) {
	db, err := side(oracle)
	if err != nil {
		return nil, "", err
	}
	s, err := db.Connect(ctx, session.Mining)
	return s, db.String(), err
}

// row is one of a small result.
type row []driver.Value

func (r row) text(i int) string   { return session.Text(r[i]) }
func (r row) number(i int) uint64 { return session.Uint(r[i]) }

// clock returns a DATE, or the zero time for NULL.
func (r row) clock(i int) time.Time {
	t, _ := r[i].(time.Time)
	return t
}

func query(ctx context.Context, s *session.Session, sql string, args ...any) (rows []row, err error) {
	err = s.Query(ctx, sql, args, func(values []driver.Value) error {
		rows = append(rows, slices.Clone(values))
		return nil
	})
	return rows, err
}

// seconds returns how far one clock is ahead of another, or nil if either is unknown.
func seconds(ahead, behind time.Time) *float64 {
	if ahead.IsZero() || behind.IsZero() {
		return nil
	}
	return new(max(ahead.Sub(behind).Seconds(), 0))
}
