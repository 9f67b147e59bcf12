package discard

import (
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

func (s *Sieve) each(visit func(*change.Row, share) error) error {
	var of *change.Map
	var in share
	return s.rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			row := &batch[i]
			if row.Map != of {
				of, in.table = row.Map, row.Map.Label()
			}
			if err := visit(row, in); err != nil {
				return err
			}
			if row.Last {
				in.transaction++
			}
		}
		return nil
	})
}

// queue is a table's waiting changes: their number, and the id of the first that has left each mark.
type queue struct {
	count int
	first map[mark]string
}

type queues map[string]*queue

func (qs queues) join(table, id string, marks []mark) {
	if qs[table] == nil {
		qs[table] = &queue{first: map[mark]string{}}
	}
	q := qs[table]
	q.count++
	for _, m := range marks {
		if q.first[m] == "" {
			q.first[m] = id
		}
	}
}

// ahead returns the id of a change that has left one of the marks, or "".
func (q *queue) ahead(marks []mark) (id string) {
	for i := 0; q != nil && i < len(marks) && id == ""; i++ {
		id = q.first[marks[i]]
	}
	return id
}

// aheadInTarget is ahead for all maps that have the same target, as a key can pass from one of them to another.
func (s *Sieve) aheadInTarget(waiting queues, of *change.Map, marks []mark) (id string) {
	for table, q := range waiting {
		if m := s.file.selected[table]; m != nil && m.Shared && m.Target == of.Target && m.Schema == of.Schema {
			id = max(id, q.ahead(marks))
		}
	}
	return id
}

// decide holds each barred row, and each that follows a waiting change to its row.
func (s *Sieve) decide() error {
	p := plan{held: map[uint64]held{}, emptied: map[string]uint64{}, moved: map[string]bool{}, occupied: map[place]occupant{}}
	waiting, total := queues{}, 0
	if s.ids == nil {
		for _, e := range s.file.committed.sorted() {
			if s.file.next[e.ID].Outdated != "" {
				e.marks = nil
			}
			waiting.join(e.Table, e.ID, e.marks)
			total++
		}
	}
	var marks []mark
	err := s.each(func(row *change.Row, in share) error {
		q := waiting[in.table]
		if row.Op == change.Truncate || row.Creates {
			if p.emptied[in.table] = row.Ordinal; q != nil {
				total -= q.count
				delete(waiting, in.table)
			}
		} else if row.Moves && len(row.Map.Key) == 0 && row.Map.Action != change.Audit {
			p.moved[in.table] = true
		}
		verdict, first := s.own(row, in), ""
		if (q != nil || row.Map.Shared) && row.Old() != nil {
			marks = s.marker.marks(marks[:0], row, true)
			if first = q.ahead(marks); first == "" && row.Map.Shared {
				first = s.aheadInTarget(waiting, row.Map, marks)
			}
		}
		switch {
		case first != "" && verdict.Cure == "":
			verdict = Verdict{Reason: "it waits behind " + first}
		case first != "":
			verdict.Reason = "it waits behind " + first + "; and " + verdict.Reason
		case verdict.Reason == "":
			p.kept++
			return nil
		case s.ids != nil:
			first = s.ids[row.Ordinal-1]
		default:
			first = row.ID()
		}
		if total++; total > s.limit {
			return s.full(row, verdict)
		}
		p.held[row.Ordinal] = held{verdict, row.Map, row.Op}
		waiting.join(in.table, first, s.marker.marks(marks[:0], row, false))
		if key, known := s.marker.values(row.Map, row.Before); known && len(row.Map.Key) > 0 {
			p.occupied[place{in, key}] = occupant{row.Ordinal, row.RowID}
		}
		return nil
	})
	s.plan = p
	return err
}

// own returns the reason that a row has of its own to be left out, if any.
func (s *Sieve) own(row *change.Row, in share) Verdict {
	switch verdict, barred := s.barred[row.Ordinal]; {
	case barred || row.Old() == nil:
		return verdict
	case len(s.shifting) > 0 && row.ChangesKey() && s.shifting[in]:
		return Verdict{Reason: "its transaction shifts keys, and one of those changes waits"}
	case len(s.file.ahead) > 0 && s.ids == nil:
		return s.file.ahead[row.ID()]
	}
	return Verdict{}
}

// barNewcomers holds back the rows that arrive at a key before a held change makes its row leave it, as
// in "SET id = id + 1". They would take that row's place, and a retry would then change the wrong one.
func (s *Sieve) barNewcomers() (found bool, err error) {
	if len(s.plan.occupied) == 0 {
		return false, nil
	}
	err = s.each(func(row *change.Row, in share) error {
		if row.Op != change.Insert && !row.ChangesKey() || s.plan.held[row.Ordinal].Reason != "" {
			return nil
		}
		key, _ := s.marker.values(row.Map, row.After)
		there := s.plan.occupied[place{in, key}]
		known := there.rowID.Known() && row.RowID.Known()
		switch {
		case there.ordinal < row.Ordinal || known && there.rowID == row.RowID:
		case row.Op == change.Update:
			// All at once, or each link of the chain would cost a pass.
			s.shifting[in], found = true, true
		case known:
			s.barred[row.Ordinal], found = Verdict{Reason: "its key is still that of a row whose change waits"}, true
		}
		return nil
	})
	return found, err
}

func (s *Sieve) full(row *change.Row, verdict Verdict) error {
	cure := `resolve them with "redoload discards FILE", or raise LIMIT in On_Error~discard~LIMIT`
	if verdict.Cure != "" {
		cure = verdict.Cure + "; or " + cure
	}
	return change.Stopf("%s: %s of %s at SCN %d would be one more than the %s that may wait in %s: %s", row.Map.Label(), row.Op, keyOf(row),
		row.SCN, monitor.Count(s.limit, "discarded change"), s.file.path, verdict.Reason).WithCure("%s", cure)
}
