package snapshot

import (
	"context"
	"database/sql/driver"
	"encoding/json"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/redo"
)

// requireOrigin refuses a database in which the position's SCN means something else.
func requireOrigin(ctx context.Context, conn *session.Session, at change.Stored) error {
	const cure = "name that database in oracle~connect"
	facts, of := conn.Facts(), at.Position.Source
	if of.DBID != 0 && of.DBID != facts.DBID {
		return change.Stopf("the target was loaded from the database %s with DBID %d, and this is %s with DBID %d", of.Name, of.DBID, facts.Name, facts.DBID).
			WithCure(cure)
	}
	// The pluggable databases of one container share its DBID and its SCNs.
	if pdb := pluggableOf(at); pdb != "" && pdb != facts.PDB {
		return change.Stopf("the target was loaded from the database %s, which is a pluggable one, and the tables are now looked for in %q", pdb, facts.PDB).
			WithCure(cure + " or oracle~pdb")
	}
	query := "SELECT resetlogs_change#, resetlogs_id FROM v$database_incarnation WHERE status = 'CURRENT'"
	if of.Kind == "redo" { // its login need not see that view
		query, of.Resetlogs = "SELECT resetlogs_change#, 0 FROM v$database", 0
	}
	return conn.Query(ctx, query, nil, func(row []driver.Value) error {
		// Two recoveries to one SCN differ only in the id.
		if scn := session.Uint(row[0]); of.ResetlogsSCN != 0 && of.ResetlogsSCN != scn || of.Resetlogs != 0 && uint64(of.Resetlogs) != session.Uint(row[1]) {
			return change.Stopf("the database has had a new incarnation since SCN %d, which the target has not reached", scn).
				WithCure(`run "redoload run FILE" first`)
		}
		return nil
	})
}

// pluggableOf returns the pluggable database of a position, or "" if it names none.
func pluggableOf(at change.Stored) string {
	// LogMiner and XStream both have it in their cursors.
	var cursor struct {
		PDB string `json:"pdb"`
	}
	if json.Unmarshal(at.Position.Cursor, &cursor) == nil && cursor.PDB != "" {
		return cursor.PDB
	}
	return redo.Pluggable(at)
}
