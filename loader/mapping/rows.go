package mapping

import (
	"errors"
	"fmt"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// A batch of mapped rows ends with the source's, or at one of these sizes.
const (
	batchRows  = 512
	batchBytes = 1 << 20
)

// Counts is what one map has made of a checkpoint.
type Counts struct {
	// Ops counts the rows that the target gets.
	Ops [change.Ops]uint64
	// Filtered counts the source's changes of which it gets nothing.
	Filtered uint64

	used bool
}

// Rows is a checkpoint's rows after mapping. It implements change.Rows.
type Rows struct {
	mapper *Mapper
	source change.Rows
	// loaded is the same for every Scan.
	loaded           time.Time
	reshapes, staged bool
	// Counts has those of each of the Mapper's Lines, once a Scan has seen all rows.
	Counts []Counts
}

// Apply returns the rows as the target gets them. They are mapped as they are scanned.
func (m *Mapper) Apply(rows change.Rows) *Rows {
	return &Rows{mapper: m, source: rows, loaded: time.Now(), reshapes: m.reshapes || m.staged, staged: m.staged}
}

// Release gives the Counts back. With thousands of tables they are most of a checkpoint's garbage.
func (r *Rows) Release() {
	if r.Counts != nil {
		r.mapper.spareCounts.Put(new(r.Counts))
		r.Counts = nil
	}
}

func (m *Mapper) newCounts() []Counts {
	if spare, ok := m.spareCounts.Get().(*[]Counts); ok && len(*spare) == len(m.Lines) {
		clear(*spare)
		return *spare
	}
	return make([]Counts, len(m.Lines))
}

// Any reports whether the target gets a row at all.
func (r *Rows) Any() (bool, error) {
	if !r.reshapes {
		return true, nil
	}
	found := errors.New("there is a row")
	err := r.scan(1, func([]change.Row) error { return found })
	if errors.Is(err, found) {
		return true, nil
	}
	return false, err
}

// Scan implements change.Rows.
func (r *Rows) Scan(visit func([]change.Row) error) error { return r.scan(batchRows, visit) }

// ScanEarly is Scan for a caller that wants only the first rows: it maps no further ahead than it must.
func (r *Rows) ScanEarly(visit func([]change.Row) error) error { return r.scan(0, visit) }

func (r *Rows) scan(size int, visit func([]change.Row) error) error {
	err := r.scanWith(&r.mapper.own, r.source, size, visit)
	if err == nil {
		r.Counts = r.mapper.newCounts()
		r.mapper.own.addTo(r.Counts)
	}
	return err
}

func (r *Rows) scanWith(w *worker, source change.Rows, size int, visit func([]change.Row) error) error {
	visit, stop := r.mapper.stopwatch.start(visit)
	defer stop()
	s := scan{mapper: r.mapper, worker: w, size: size, visit: visit, facts: facts{loaded: r.loaded}}
	if w.begin(len(r.mapper.Lines)); !r.reshapes {
		return source.Scan(s.label)
	}
	if err := source.Scan(s.reshape); err != nil {
		return err
	}
	return change.List(s.rows).Scan(visit) // one is left only if the rows end without Last
}

// batch is the mapped rows that the target is yet to see.
type batch struct {
	rows []change.Row
	store
}

// scan is one pass over a checkpoint, or a part of one.
type scan struct {
	mapper *Mapper
	*worker
	size    int
	visit   func([]change.Row) error
	ordinal uint64
	facts   facts
	// tableRoutes are those of table.
	table *change.Table
	tableRoutes
}

func (s *scan) use(table *change.Table) error {
	if s.table, s.tableRoutes = table, s.routesOf(s.mapper, table); s.routes == nil {
		return fmt.Errorf("the source gave a row of %s, which it did not list as selected", table.FullName())
	}
	return nil
}

// label gives each row its map, in the source's own batch.
func (s *scan) label(rows []change.Row) error {
	for i := range rows {
		row := &rows[i]
		if row.Table != s.table {
			if err := s.use(row.Table); err != nil {
				return err
			}
		}
		if row.Moves {
			if err := s.routes[0].requireRowIDs(row); err != nil {
				return err
			}
		}
		row.Map = s.first
		s.count(row, s.line)
	}
	return s.visit(rows)
}

func (s *scan) count(row *change.Row, line int) {
	s.ordinal++
	row.Ordinal = s.ordinal
	s.countsOf(line).Ops[row.Op]++
}

// reshape leaves the source's rows as they are, since they may be scanned again.
func (s *scan) reshape(rows []change.Row) error {
	for i := range rows {
		row := &rows[i]
		if row.Table != s.table {
			if err := s.use(row.Table); err != nil {
				return err
			}
		}
		s.facts.sequence++
		for _, r := range s.routes {
			n := len(s.rows)
			s.rows = append(s.rows, *row)
			out := &s.rows[n]
			out.Last = false
			var passes bool
			var err error
			if row.Stage == nil {
				passes, err = s.pass(r, out, row)
			} else {
				passes, err = s.passStaged(r, out, row)
			}
			if err != nil {
				return err
			} else if passes {
				s.count(out, r.line)
			} else {
				s.rows = s.rows[:n]
			}
		}
		if row.Last {
			if s.facts.sequence = 0; len(s.rows) > 0 {
				s.rows[len(s.rows)-1].Last = true
			}
		}
		if len(s.rows) > s.size || s.store.size() > batchBytes {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return s.flush()
}

// pass counts the changes of which a map gets nothing.
func (s *scan) pass(r *route, out, row *change.Row) (bool, error) {
	passes, err := r.pass(out, row, &s.store, &s.facts)
	if !passes && err == nil && !row.Own {
		s.countsOf(r.line).Filtered++
	}
	return passes, err
}

// flush holds back a row that may yet turn out to be the last of its transaction.
func (s *scan) flush() error {
	ready := s.rows
	var held change.Row
	if n := len(ready); n > 0 && !ready[n-1].Last {
		ready, held = ready[:n-1], ready[n-1].Clone()
	}
	err := change.List(ready).Scan(s.visit)
	s.reset()
	if s.rows = s.rows[:0]; held.Map != nil {
		s.rows = append(s.rows, held)
	}
	return err
}
