package session

import (
	"context"
	"database/sql/driver"
	"fmt"

	"github.com/redoload/redoload/loader/change"
)

// Status is what V$DATABASE says at one moment.
type Status struct {
	DBID              uint32
	ResetlogsSCN, SCN uint64
	Standby           bool
}

// Status fails for a database that is not open.
func (s *Session) Status(ctx context.Context) (now Status, err error) {
	err = s.Query(ctx, "SELECT dbid, resetlogs_change#, current_scn, database_role FROM v$database", nil, func(row []driver.Value) error {
		now = Status{DBID: uint32(Uint(row[0])), ResetlogsSCN: Uint(row[1]), SCN: Uint(row[2]), Standby: Text(row[3]) == "PHYSICAL STANDBY"}
		return nil
	})
	if err != nil {
		return now, fmt.Errorf("read V$DATABASE: %w", err)
	}
	if now.SCN == 0 {
		return now, change.Errorf(change.Passing, "the database has no current SCN, so it is not open").WithCure("ALTER DATABASE OPEN;")
	}
	return now, nil
}

// Transactions returns the START_SCN of each open transaction in the session's container. A new one may still have 0.
func (s *Session) Transactions(ctx context.Context) (map[change.XID]uint64, error) {
	query, args := "SELECT xidusn, xidslot, xidsqn, start_scn FROM gv$transaction", []any(nil)
	if s.facts.CDB {
		query, args = query+" WHERE con_id IN (0, :1)", []any{uint64(s.facts.Container)}
	}
	open := map[change.XID]uint64{}
	err := s.Query(ctx, query, args, func(row []driver.Value) error {
		open[XID(row)] = Uint(row[3])
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read GV$TRANSACTION: %w", err)
	}
	return open, nil
}

// RequirePDB refuses a position, at an SCN, that is of another pluggable database than the tables are in.
func (f Facts) RequirePDB(name string, scn uint64) error {
	if name == f.PDB {
		return nil
	}
	return change.Stopf("the position is of the pluggable database %q, but the tables are now looked for in %q", name, f.PDB).
		WithCure(`correct oracle~pdb; or, if it was only renamed, run "redoload position FILE --set-scn %d"`, scn)
}
