package session

import (
	"context"
	"errors"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// NewCapture is New for the database that does the capture: the downstream one, or
// without downstream~ lines the source. A downstream holds no tables, so its sessions
// stay where the login lands, and their Facts are that container's own.
func NewCapture(oracle grammar.Oracle) (*Database, error) {
	down := oracle.Downstream
	if down == nil {
		return New(oracle)
	}
	d, err := New(grammar.Oracle{Connection: down.Connection, DBName: down.DBName})
	if err != nil {
		return nil, ofDownstream(err)
	}
	d.downstream = true
	return d, nil
}

// stay notes whether a downstream's login has landed in a PDB.
func (s *Session) stay(ctx context.Context) error {
	row, err := s.one(ctx, containerQuery)
	if err == nil && Text(row[0]) != rootContainer {
		s.facts.InPDB, s.facts.PDB, s.facts.Container = true, Text(row[0]), uint16(Uint(row[1]))
	}
	return err
}

// ofDownstream makes an error name the downstream database, and the lines that reach it.
func ofDownstream(err error) error {
	lines := strings.NewReplacer("oracle~connect", "downstream~connect", "oracle~dbname", "downstream~dbname",
		"oracle~tls", "downstream~tls", "oracle~wallet", "downstream~wallet")
	failure, ok := errors.AsType[*change.Error](err)
	if !ok {
		return err
	}
	text, _ := strings.CutSuffix(err.Error(), "\n  cure: "+failure.Cure)
	worded := &change.Error{Kind: failure.Kind, Cause: reworded{"downstream database: " + lines.Replace(text), err}, Cure: lines.Replace(failure.Cure)}
	if Code(err) == badLogin {
		worded.Cure = "oracle~user and oracle~password serve both databases; create the user on the downstream with the same password, " +
			"and in a CDB connect to the root's service"
	}
	return worded
}

type reworded struct {
	text  string
	cause error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.cause }
