package live

import (
	"context"
	"database/sql/driver"
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// lineage is the database's current incarnation, and then its ancestors.
type lineage []change.Identity

// history is the rest of an incarnation that has ended: its redo counts up to where next begins.
type history struct{ next change.Identity }

func readLineage(ctx context.Context, db *session.Session, now session.Status) (lineage, error) {
	type incarnation struct {
		change.Identity
		prior uint64
	}
	const query = "SELECT incarnation#, prior_incarnation#, resetlogs_id, resetlogs_change#, status FROM v$database_incarnation"
	all, current := map[uint64]incarnation{}, uint64(0)
	err := db.Query(ctx, query, nil, func(row []driver.Value) error {
		all[session.Uint(row[0])] = incarnation{prior: session.Uint(row[1]), Identity: change.Identity{
			Kind: kind, DBID: now.DBID, Name: db.Facts().Name, Resetlogs: uint32(session.Uint(row[2])), ResetlogsSCN: session.Uint(row[3]),
		}}
		if session.Text(row[4]) == "CURRENT" {
			current = session.Uint(row[0])
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read V$DATABASE_INCARNATION: %w", err)
	}
	var line lineage
	for one, ok := all[current]; ok && len(line) < len(all); one, ok = all[one.prior] {
		line = append(line, one.Identity)
	}
	if len(line) == 0 || line[0].ResetlogsSCN != now.ResetlogsSCN {
		return nil, change.Errorf(change.Passing, "V$DATABASE_INCARNATION lacks the current incarnation, which began at SCN %d", now.ResetlogsSCN)
	}
	return line, nil
}

// find returns the place of an incarnation, or -1.
func (l lineage) find(id change.Identity) int {
	return slices.IndexFunc(l, func(one change.Identity) bool {
		return one.Resetlogs == id.Resetlogs && (id.ResetlogsSCN == 0 || one.ResetlogsSCN == id.ResetlogsSCN)
	})
}

// at returns the place of the incarnation that wrote an SCN.
func (l lineage) at(scn uint64) int {
	if i := slices.IndexFunc(l, func(one change.Identity) bool { return one.ResetlogsSCN <= scn }); i >= 0 {
		return i
	}
	return len(l) - 1
}

// enter makes an incarnation the one that is mined.
func (s *Source) enter(line lineage, i int) {
	if s.progress.Source, s.history = line[i], nil; i > 0 {
		s.history = &history{next: line[i-1]}
	}
}

func checkDatabase(position change.Identity, now session.Status, name string) error {
	if position.DBID == 0 || position.DBID == now.DBID {
		return nil
	}
	return change.Stopf("the position is of database %s with DBID %d, but the connection is to %s with DBID %d",
		position.Name, position.DBID, name, now.DBID).
		WithCure(`correct oracle~connect; or start again on this database with "redoload position FILE --reset"`)
}

// checkBranch refuses a database that has lost what the target has. delivered is
// the last commit or the start point. Where the mode allows the loss, it returns
// the SCN to go on after, and otherwise 0.
func checkBranch(line lineage, position change.Identity, delivered uint64, mode change.OpenMode) (uint64, error) {
	const cure = `mend the target if need be, then run "redoload position FILE --accept" to go on where the new incarnation begins, ` +
		`or add "--set-scn N" to go on after one of its SCNs`
	switch i := line.find(position); {
	case i == 0 || i > 0 && delivered < line[i-1].ResetlogsSCN:
		return 0, nil
	case mode != change.Resume:
		return max(line[max(i-1, 0)].ResetlogsSCN, 2) - 1, nil
	case i > 0:
		return 0, change.Stopf("the position belongs to an earlier incarnation: the database was opened with RESETLOGS at SCN %d, "+
			"but the target has commits up to SCN %d, which the database has lost", line[i-1].ResetlogsSCN, delivered).WithCure(cure)
	}
	return 0, change.Stopf("the database is in an incarnation that began at SCN %d and does not descend from the position's, "+
		"which has commits up to SCN %d", line[0].ResetlogsSCN, delivered).WithCure(cure)
}

// follow checks that the database is still the position's, and goes on in the
// next incarnation once all before its branch is delivered.
func (s *Source) follow(ctx context.Context, db *session.Session, now session.Status) error {
	if err := checkDatabase(s.progress.Source, now, db.Facts().Name); err != nil {
		return err
	}
	if s.history == nil && now.ResetlogsSCN == s.progress.Source.ResetlogsSCN && s.home.known {
		return nil
	}
	line, err := readLineage(ctx, db, now)
	if err != nil {
		return err
	}
	if _, err := checkBranch(line, s.progress.Source, max(s.progress.LastCommit, s.cursor.After), change.Resume); err != nil {
		return err
	}
	i := line.find(s.progress.Source)
	for ; i > 0; i-- {
		branch := line[i-1].ResetlogsSCN
		if s.progress.SCN+1 < branch || s.progress.SCN+1 == branch && len(s.progress.Delivered) > 0 {
			break
		}
		// What was open at the branch has been rolled back, and the marks may lie in redo that no longer counts.
		slog.Info(fmt.Sprintf("following the database into the incarnation that began at SCN %d", branch))
		s.progress.SCN, s.progress.Delivered = branch-1, nil
		s.cursor = cursor{PDB: s.cursor.PDB, Reread: branch, After: s.cursor.After, NotBefore: s.cursor.NotBefore}
		s.rewind()
	}
	s.enter(line, i)
	s.home.known = true
	return nil
}
