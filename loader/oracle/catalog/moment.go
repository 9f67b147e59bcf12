package catalog

import (
	"context"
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
	first, err := s.Status(ctx)
	if err != nil {
		return nil, err
	}
	m := &Moment{OldestSCN: first.SCN + 1}
	if err := m.findOldest(ctx, s); err != nil {
		return nil, err
	}
	now, err := s.Status(ctx)
	if err != nil {
		return nil, err
	}
	m.SCN = now.SCN
	if m.Tables, err = read(); err != nil {
		return nil, err
	}
	if !slices.EqualFunc(before, m.Tables, func(a, b *Definition) bool { return reflect.DeepEqual(a.Form(), b.Form()) }) {
		return nil, change.Errorf(change.Passing, "DDL has changed the selected tables while their definitions were read")
	}
	return m, nil
}

func (m *Moment) findOldest(ctx context.Context, s *session.Session) error {
	open, err := s.Transactions(ctx)
	for xid, scn := range open {
		if scn == 0 {
			return change.Errorf(change.Passing, "GV$TRANSACTION has no START_SCN for transaction %s yet", xid)
		} else if scn < m.OldestSCN {
			m.OldestSCN, m.Oldest = scn, xid
		}
	}
	return err
}
