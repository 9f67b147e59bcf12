package live

import (
	"context"
	"database/sql/driver"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// collect mines a window into a verified step. facts are the source's.
func (s *Source) collect(ctx context.Context, facts session.Facts, w window) (*step, error) {
	db, objects := s.miner.Session, s.catalog.Objects()
	var today *names
	if s.shipping != nil {
		var err error
		if today, err = s.readNames(ctx); err != nil {
			return nil, err
		}
		objects = slices.AppendSeq(objects, maps.Keys(today.objects))
	}
	objects = slices.Compact(slices.Sorted(slices.Values(objects)))
	if s.spoolBuffer == nil {
		s.spoolBuffer = make([]byte, 0, s.tuning.spoolMemory)
	}
	for {
		st := &step{
			window: w, names: today, rows: &spool{dir: s.plan.State, buffer: s.spoolBuffer},
			addresses: s.fed.raised(0, nil).Addresses, rsIDs: map[uint16]string{}, unaddressed: map[unaddressed]bool{},
		}
		if len(w.mined) == 0 || w.start > w.end {
			return st, st.rows.seal()
		}
		found, err := s.fetch(ctx, facts, st, objects)
		if err == nil && len(found) == 0 {
			if err = s.miner.verify(ctx, db, w); err == nil && s.miner.foreign {
				err = verifyOrigin(ctx, db, w, s.progress.Source)
			}
			if err == nil {
				err = st.rows.seal()
			}
			if err == nil {
				return st, nil
			}
		}
		if st.rows.close(); err != nil {
			return nil, err
		}
		// A table that came within the step may have another name by now, so only its id finds its rows.
		objects = slices.Compact(slices.Sorted(slices.Values(append(objects, found...))))
	}
}

// fetch spools a step's rows, with their drafts. It returns the ids, beyond objects, that DDL shows to be of selected tables.
func (s *Source) fetch(ctx context.Context, facts session.Facts, st *step, objects []uint32) (found []uint32, err error) {
	db := s.miner.Session
	if err := s.miner.start(ctx, db, st.window); err != nil {
		return nil, err
	}
	q := s.query(facts, objects, st.names)
	row, pulse := contents.Row{Container: facts.Container}, change.PulseOf(ctx)
	err = aside(func(each visitor) error { return db.Query(ctx, q.String(), q.args, each) }, func(values []driver.Value) error {
		pulse.Beat()
		if err := scan(&row, values, facts.HostZone); err != nil {
			return err
		}
		if st.names != nil {
			if err := st.names.name(&row, values[len(values)-1]); err != nil {
				return err
			}
		}
		if isNew, err := s.admit(st, &row, session.Text(values[3])); !isNew || err != nil {
			return err
		}
		if row.Code == contents.DDL && row.Object != 0 && (s.catalog.Selects(row.Owner, row.Table) || st.names != nil && unnamed(&row)) {
			if _, asked := slices.BinarySearch(objects, row.Object); !asked {
				found = append(found, row.Object)
			}
		}
		s.pipeline.Draft(&row)
		return st.rows.add(&row)
	})
	if err == nil && row.Continues {
		err = doubtful{change.Stopf("the rows of SCN %d to %d end in the middle of a statement, at %s", st.start, st.end, row.Address)}
	}
	return found, err
}

// damage is the stop for redo that LogMiner could not read.
type damage struct {
	error
	scn uint64
}

func (d damage) Unwrap() error { return d.error }

// admit reports whether the pipeline has not had a row, and notes it in the step.
func (s *Source) admit(st *step, row *contents.Row, rsID string) (bool, error) {
	if row.Damaged() {
		stop := change.Stopf("LogMiner reports missing or damaged redo at SCN %d: %s", row.SCN, row.Info).
			WithCure("restore the logs with RMAN: RESTORE ARCHIVELOG FROM SCN %d UNTIL SCN %d;\n  if they are lost for good, %s", st.start, st.end, skipCure)
		return false, damage{doubtful{stop}, row.SCN}
	}
	switch a, thread := addressOf(row), row.Address.Thread; {
	case a != address{}:
		if s.fed.covers(row) {
			return false, nil
		}
		if a.after(st.addresses[thread]) {
			st.addresses[thread], st.rsIDs[thread] = a, rsID
		}
	case row.Code == contents.Start || row.Code == contents.Commit || row.Code == contents.Rollback:
		key := unaddressed{passed{row.SCN, row.XID}, row.Code}
		if s.fed.unaddressed[key] {
			return false, nil
		}
		st.unaddressed[key] = true
	case s.catalog.Selects(row.Owner, row.Table) || s.catalog.Object(row.Object, row.SCN) != nil:
		return false, doubtful{change.Stopf("a change to %s.%s at SCN %d has no RS_ID, so it cannot be told from one that was mined before",
			row.Owner, row.Table, row.SCN).WithCure("have the log archived, with ALTER SYSTEM ARCHIVE LOG CURRENT; and run again")}
	default:
		return false, nil
	}
	if row.Code == contents.Commit {
		st.order.add(row.SCN)
	}
	return true, nil
}
