package xstream

import (
	"cmp"
	"context"
	"fmt"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// selectionKey is the record of the Table and Exclude lines that the stored catalog was made for.
const selectionKey = "xstream/selection"

// Open implements change.Source. It does not attach, which would keep out a loader that runs.
func (s *Source) Open(ctx context.Context, from change.Stored, _ change.OpenMode) (change.Opened, error) {
	if err := s.LoadLibrary(); err != nil {
		return change.Opened{}, err
	}
	var records []change.Record
	if err := s.retry(ctx, func() (err error) {
		records, err = s.open(ctx, from)
		return err
	}); err != nil {
		return change.Opened{}, err
	}
	s.safe, s.fresh = s.reader.cursor, from.Position == nil || !from.Position.Started()
	records = append(records, catalog.SelectionRecords(selectionKey, s.plan.Selection, from.Records)...)
	return change.Opened{Progress: s.reader.snapshot(), Tables: s.Catalog().Tables(), Records: records}, nil
}

func (s *Source) open(ctx context.Context, from change.Stored) (records []change.Record, err error) {
	var progress change.Progress
	var c cursor
	if from.Position != nil {
		progress = from.Position.Snapshot()
	}
	resuming := len(progress.Cursor) > 0
	if resuming {
		if c, err = decodeCursor(progress); err != nil {
			return nil, err
		}
	}
	now, err := s.tables.status(ctx)
	if err != nil {
		return nil, err
	}
	db := s.tables.Session
	if progress.Source, err = identify(ctx, db, now, progress); err != nil {
		return nil, err
	}
	if err := s.server.describe(ctx); err != nil {
		return nil, err
	}
	facts, stored := db.Facts(), from.Records
	if !resuming {
		stored, c = nil, cursor{Format: change.PartVersion, Server: s.server.name, Created: s.server.created, PDB: facts.PDB}
	} else if err := facts.RequirePDB(c.PDB, progress.SCN); err != nil {
		return nil, err
	}
	known, err := catalog.NewConnected(s.plan, facts, stored)
	if err != nil {
		return nil, err
	}
	session.WarnOfOffset(s.plan.Input.Oracle, facts.HostZone)
	s.reader = newReader(s.plan, known, s.tables, facts)
	s.reader.progress, s.reader.cursor = progress, c
	if resuming {
		err = known.AddNewlySelected(selectionKey, stored, func() ([]*catalog.Definition, uint64, error) {
			definitions, err := catalog.Read(ctx, db, s.plan.Selection)
			s.reader.lookedUp = now.SCN
			return definitions, now.SCN, err
		})
	} else {
		err = s.begin(ctx, db, now)
	}
	if err = cmp.Or(err, s.server.checkCursor(s.reader.cursor, s.reader.progress.SCN), s.reader.checkCatalog()); err != nil {
		return nil, err
	}
	if records = known.Records(s.reader.progress.SCN); resuming {
		return records, nil
	}
	return catalog.Replacing(from.Records, records)
}

// identify refuses a position of another database, or of a history that this one has lost.
func identify(ctx context.Context, db *session.Session, now session.Status, progress change.Progress) (change.Identity, error) {
	facts, was := db.Facts(), progress.Source
	is := change.Identity{Kind: kind, DBID: facts.DBID, Name: facts.Name, ResetlogsSCN: now.ResetlogsSCN}
	row, err := first(ctx, db, "SELECT resetlogs_id FROM v$database_incarnation WHERE status = 'CURRENT'")
	if err != nil {
		return is, fmt.Errorf("read V$DATABASE_INCARNATION: %w", err)
	} else if row != nil {
		is.Resetlogs = uint32(session.Uint(row[0]))
	}
	switch {
	case was.DBID != 0 && was.DBID != is.DBID:
		return is, change.Stopf("the position is of the database %s (DBID %d), but this is %s (DBID %d)", was.Name, was.DBID, is.Name, is.DBID).
			WithCure(`connect to the right database; or start again with "redoload position FILE --reset"`)
	case was.ResetlogsSCN != 0 && was.ResetlogsSCN != is.ResetlogsSCN && progress.SCN >= min(is.ResetlogsSCN, now.SCN):
		return is, change.Stopf("the position is at SCN %d, but the database was opened with RESETLOGS at SCN %d, so the target may have commits that it has lost",
			progress.SCN, is.ResetlogsSCN).WithCure("%s", skipCure("--accept --set-scn"))
	}
	return is, nil
}

func skipCure(flags string) string {
	return `load the tables again after "redoload position FILE --reset"; or bring them up to date by other means as of a later SCN N, ` +
		`and run "redoload position FILE ` + flags + ` N"`
}

// begin finds the start, by the position's SCN or else by the control file, and reads today's definitions.
func (s *Source) begin(ctx context.Context, db *session.Session, now session.Status) (err error) {
	r, wish := s.reader, s.plan.Start
	if r.progress.SCN != 0 {
		wish = grammar.Start{Kind: grammar.StartSCN, SCN: r.progress.SCN}
	}
	definitions, err := s.readChecked(ctx, db)
	if err != nil {
		return err
	}
	switch c := &r.cursor; {
	case wish.Kind == grammar.StartNow || wish.Kind == grammar.StartSnapshot:
		definitions, now, err = s.freeze(ctx, db, definitions)
		c.After, s.rounds.frozen = now.SCN, now.SCN
	case wish.Kind == grammar.StartSCN && wish.SCN > now.SCN:
		err = change.Stopf("the start is after SCN %d, but the database is only at SCN %d", wish.SCN, now.SCN).WithCure("correct the SCN, or the connection")
	case wish.Kind == grammar.StartSCN:
		c.After = max(wish.SCN, 1)
	case wish.Kind == grammar.StartTime:
		c.NotBefore, err = wish.Time.UTC(), s.server.checkTime(wish.Time, db.Facts().HostZone)
	}
	if r.progress.SCN, r.progress.Delivered = r.cursor.After, nil; r.cursor.After == 0 {
		r.progress.SCN = max(s.server.oldestSCN(), 1) - 1
	}
	for _, d := range definitions {
		r.catalog.Add(d, now.SCN)
	}
	return err
}

func (s *Source) readChecked(ctx context.Context, db *session.Session) ([]*catalog.Definition, error) {
	definitions, err := catalog.Read(ctx, db, s.plan.Selection)
	if err != nil {
		return nil, err
	}
	return definitions, catalog.Check(definitions, s.plan.Selection, &s.plan.Mapping)
}

// freeze holds off DDL while it takes an SCN and the definitions. It does not hold up DML.
func (s *Source) freeze(ctx context.Context, db *session.Session, tables []*catalog.Definition) (_ []*catalog.Definition, now session.Status, err error) {
	if err := db.Begin(ctx); err != nil {
		return nil, now, err
	}
	defer func() { err = cmp.Or(err, db.Rollback()) }()
	for _, d := range tables {
		const noRight, noTable = 1031, 942
		name := session.Quote(d.Owner) + "." + session.Quote(d.Name)
		err := db.Exec(ctx, "LOCK TABLE "+name+" IN ROW SHARE MODE")
		if code := session.Code(err); code == noRight || code == noTable {
			user := s.plan.Input.Oracle.Connection.User
			return nil, now, change.Stopf("%s may not lock %s on the source database (ORA-%05d), which keeps DDL off while the start is taken", user, d.FullName(), code).
				WithCure("GRANT SELECT ON %s TO %s; or GRANT LOCK ANY TABLE TO %[2]s;", name, user)
		} else if err != nil {
			return nil, now, fmt.Errorf("lock %s: %w", d.FullName(), err)
		}
	}
	if now, err = s.tables.status(ctx); err != nil {
		return nil, now, err
	}
	tables, err = s.readChecked(ctx, db)
	return tables, now, err
}
