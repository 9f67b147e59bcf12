package live

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// selectionKey is the record of the Table and Exclude lines that the stored catalog was made for.
const selectionKey = "logminer/selection"

// Open implements change.Source.
func (s *Source) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	var records []change.Record
	err := s.retry(ctx, func() (err error) {
		records, err = s.open(ctx, from, mode)
		return err
	})
	s.tables.Drop()
	if err != nil {
		return change.Opened{}, err
	}
	records = append(records, catalog.SelectionRecords(selectionKey, s.plan.Selection, from.Records)...)
	return change.Opened{Progress: s.snapshot(), Tables: s.catalog.Tables(), Records: records}, nil
}

func (s *Source) open(ctx context.Context, from change.Stored, mode change.OpenMode) ([]change.Record, error) {
	s.progress, s.cursor = change.Progress{}, cursor{}
	if from.Position != nil {
		s.progress = from.Position.Snapshot()
	}
	if len(s.progress.Cursor) > 0 {
		var err error
		if s.cursor, err = decodeCursor(s.progress); err != nil {
			return nil, err
		}
	}
	db, err := s.home.connect(ctx, s.tuning.sessionAge)
	if err != nil {
		return nil, err
	}
	now, err := db.Status(ctx)
	if err != nil {
		return nil, err
	}
	line, err := s.checkPosition(ctx, db, now, mode)
	if err != nil {
		return nil, err
	}
	session.WarnOfOffset(s.plan.Input.Oracle, db.Facts().HostZone)
	records, err := s.openFolds(from, now.SCN)
	if err != nil {
		return nil, err
	}
	if len(s.progress.Cursor) == 0 {
		begun, err := s.begin(ctx, db, now, line, from.Records)
		return append(records, begun...), err
	}
	if s.catalog, err = catalog.NewConnected(s.plan, db.Facts(), from.Records); err != nil {
		return nil, err
	}
	read := func() ([]*catalog.Definition, uint64, error) { return s.readDefinitions(ctx) }
	if err := s.catalog.AddNewlySelected(selectionKey, from.Records, read); err != nil {
		return nil, err
	}
	s.rewind()
	s.home.known = false
	if err := s.follow(ctx, db, now); err != nil {
		return nil, err
	}
	return append(records, s.catalog.Records(s.cursor.Reread)...), nil
}

// checkPosition refuses a position that does not fit the database. One whose loss the mode accepts is cut back.
func (s *Source) checkPosition(ctx context.Context, db *session.Session, now session.Status, mode change.OpenMode) (lineage, error) {
	facts, hasCursor := db.Facts(), len(s.progress.Cursor) > 0
	if err := checkDatabase(s.progress.Source, now, facts.Name); err != nil {
		return nil, err
	}
	if err := facts.RequirePDB(s.cursor.PDB, s.progress.SCN); hasCursor && err != nil {
		return nil, err
	}
	line, err := readLineage(ctx, db, now)
	if err != nil || s.progress.Source.Resetlogs == 0 || !s.progress.Started() {
		return line, err
	}
	delivered := s.progress.SCN
	if hasCursor {
		delivered = max(s.progress.LastCommit, s.cursor.After)
	}
	after, err := checkBranch(line, s.progress.Source, delivered, mode)
	switch {
	case after != 0:
		s.progress.CutBack(after)
	case err == nil && hasCursor && !now.Standby && line.find(s.progress.Source) == 0 && s.progress.SCN > now.SCN:
		err = change.Stopf("the position is at SCN %d, but the database is only at SCN %d, so it is an older copy", s.progress.SCN, now.SCN).
			WithCure("connect to the right database; or %s", skipCure)
	}
	return line, err
}

// readDefinitions returns the selected tables, and an SCN at which their definitions hold.
func (s *Source) readDefinitions(ctx context.Context) ([]*catalog.Definition, uint64, error) {
	db, err := s.tables.Get(ctx)
	if err != nil {
		return nil, 0, err
	}
	now, err := db.Status(ctx)
	if err != nil {
		return nil, 0, err
	}
	definitions, err := catalog.Read(ctx, db, s.plan.Selection)
	return definitions, now.SCN, err
}

// withoutCreatedAfter leaves out the tables whose CREATE is certain to be mined.
func (s *Source) withoutCreatedAfter(ctx context.Context, definitions []*catalog.Definition, t time.Time) ([]*catalog.Definition, error) {
	db, err := s.tables.Get(ctx)
	if err != nil || t.IsZero() {
		return definitions, err
	}
	const query = "SELECT owner, object_name FROM dba_objects WHERE object_type = 'TABLE' AND created > TO_DATE(:1, 'YYYY-MM-DD HH24:MI:SS')"
	later := map[[2]string]bool{}
	err = db.Query(ctx, query, []any{t.In(db.Facts().HostZone).Format(time.DateTime)}, func(row []driver.Value) error {
		later[[2]string{session.Text(row[0]), session.Text(row[1])}] = true
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read DBA_OBJECTS: %w", err)
	}
	return slices.DeleteFunc(definitions, func(d *catalog.Definition) bool { return later[[2]string{d.Owner, d.Name}] }), nil
}
