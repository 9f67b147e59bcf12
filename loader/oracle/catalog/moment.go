package catalog

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Moment is the selected tables at one SCN.
type Moment struct {
	SCN    uint64
	Tables []*Definition
	// Every transaction that is open then has made its first change at OldestSCN or later. Oldest is the one that did, if any.
	OldestSCN uint64
	Oldest    change.XID
}

// ReadMoment reads the tables with their storage before and after it takes the SCN. That needs no lock: if both agree, they held at it.
func ReadMoment(ctx context.Context, s *session.Session, selection grammar.Selection) (*Moment, error) {
	read := func() ([]*Definition, error) {
		definitions, err := Read(ctx, s, selection)
		if err == nil {
			err = ReadStorage(ctx, s, definitions)
		}
		return definitions, err
	}
	before, err := read()
	if err != nil {
		return nil, err
	}
	// In this order, a transaction that is open at the second SCN is listed, or began after the first.
	m := new(Moment)
	if m.OldestSCN, err = currentSCN(ctx, s); err != nil {
		return nil, err
	}
	m.OldestSCN++
	if err := m.findOldest(ctx, s); err != nil {
		return nil, err
	}
	if m.SCN, err = currentSCN(ctx, s); err != nil {
		return nil, err
	}
	if m.Tables, err = read(); err != nil {
		return nil, err
	}
	if !slices.EqualFunc(before, m.Tables, func(a, b *Definition) bool { return reflect.DeepEqual(a.Form(), b.Form()) }) {
		return nil, change.Errorf(change.Passing, "DDL has changed the selected tables while their definitions were read")
	}
	return m, nil
}

func currentSCN(ctx context.Context, s *session.Session) (scn uint64, err error) {
	if err := s.Query(ctx, "SELECT current_scn FROM v$database", nil, func(row []driver.Value) error {
		scn = session.Uint(row[0])
		return nil
	}); err != nil {
		return 0, fmt.Errorf("read V$DATABASE: %w", err)
	}
	if scn == 0 {
		return 0, change.Errorf(change.Passing, "the database has no current SCN, so it is not open").WithCure("ALTER DATABASE OPEN;")
	}
	return scn, nil
}

func (m *Moment) findOldest(ctx context.Context, s *session.Session) error {
	query, args := "SELECT xidusn, xidslot, xidsqn, start_scn FROM gv$transaction", []any(nil)
	if facts := s.Facts(); facts.CDB {
		query, args = query+" WHERE con_id IN (0, :1)", []any{uint64(facts.Container)}
	}
	if err := s.Query(ctx, query, args, func(row []driver.Value) error {
		if scn := session.Uint(row[3]); scn < m.OldestSCN {
			m.OldestSCN = scn
			m.Oldest = change.XID{Segment: uint16(session.Uint(row[0])), Slot: uint16(session.Uint(row[1])), Sequence: uint32(session.Uint(row[2]))}
		}
		return nil
	}); err != nil {
		return fmt.Errorf("read GV$TRANSACTION: %w", err)
	}
	if m.OldestSCN == 0 {
		return change.Errorf(change.Passing, "GV$TRANSACTION has no START_SCN for transaction %s yet", m.Oldest)
	}
	return nil
}
