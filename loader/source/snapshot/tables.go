package snapshot

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

// tableState is what the target has of a table. It is empty for one that the position has not seen.
type tableState string

const (
	// loading outlives an entry in Progress.Loads that an edit of the position removed.
	loading tableState = "loading"
	// following is a table all of whose changes pass.
	following tableState = "following"
	// away is a table that was selected once, so that the target may have stale rows of it.
	away tableState = "away"
)

func (s *Source) mark(name string, to tableState) {
	s.stored[name], s.unsaved[name] = to, json.RawMessage(strconv.Quote(string(to)))
}

func (s *Source) records() []change.Record {
	var records []change.Record
	for _, name := range slices.Sorted(maps.Keys(s.unsaved)) {
		records = append(records, change.Record{Key: change.LoadRecord + name, Value: s.unsaved[name]})
	}
	return records
}

func (s *Source) restore(from change.Stored) error {
	for key, value := range from.Records {
		if name, ours := strings.CutPrefix(key, change.LoadRecord); ours {
			var stored tableState
			if err := json.Unmarshal(value, &stored); err != nil {
				return change.DamagedPosition("the record "+key, err)
			}
			s.stored[name] = stored
		}
	}
	if from.Position == nil {
		return nil
	}
	for name, value := range from.Position.Loads {
		l := new(load)
		if err := json.Unmarshal(value, l); err != nil {
			return change.DamagedPosition("the load of "+name, err)
		}
		s.unseal(name, l)
		l.Strays = l.Strays || s.repeats
		s.loads[name] = l
	}
	return nil
}

// choose settles at the start which tables are loaded.
func (s *Source) choose(tables []*change.Table, first bool) {
	// A position that has seen no table was set by hand or by another kind of source, and vouches for them all.
	vouched := len(s.stored) == 0
	if first {
		vouched = s.plan.Start.Kind != grammar.StartSnapshot
	} else if vouched && s.plan.Start.Kind == grammar.StartSnapshot {
		slog.Warn("the position does not say which tables were loaded, so the target is taken to have all their rows; " +
			`if a load was unfinished, run "redoload resync FILE TABLE..."`)
	}
	s.selectTables(tables)
	for name := range s.tables {
		switch {
		case s.loads[name] != nil:
		case vouched:
			s.mark(name, following)
		case first || s.stored[name] != following:
			s.begin(name)
		}
	}
}

// selectTables notes the selected tables, and gives up those that are not among them.
func (s *Source) selectTables(tables []*change.Table) {
	s.tables = make(map[string]*change.Table, len(tables))
	for _, table := range tables {
		s.tables[table.FullName()] = table
	}
	maps.DeleteFunc(s.loads, func(name string, _ *load) bool { return s.tables[name] == nil })
	for name, stored := range s.stored {
		if s.tables[name] == nil && stored != away {
			s.mark(name, away)
		}
	}
}

// begin has a table loaded from its first row.
func (s *Source) begin(name string) {
	s.loads[name] = &load{Truncate: s.stored[name] != ""}
	s.mark(name, loading)
}

// follow takes the tables after a DDL. A new one may bring rows, unless the DDL created it.
func (s *Source) follow(tables []*change.Table, created bool) {
	before := s.tables
	s.selectTables(tables)
	for name := range s.tables {
		if before[name] == nil && created {
			s.mark(name, following)
		} else if before[name] == nil {
			s.begin(name)
		}
	}
}

// takeRequests begins the loads that "redoload resync" asks for. A request is
// removed when the checkpoint that records its load has committed. One for an
// unknown table is awaited until the stream has caught up, as a DDL may bring the table.
func (s *Source) takeRequests(caughtUp bool) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	requests, err := state.Requests(s.plan.State)
	// Those for one table are all served by one load.
	requests = slices.DeleteFunc(requests, func(r state.Request) bool { return s.taken[r.Table] })
	s.awaited = map[string]bool{}
	for _, request := range requests {
		name := request.Table
		if s.tables[name] == nil && !caughtUp {
			s.awaited[name] = true
			continue
		}
		s.taken[name], s.atEnd = true, false // the stream must hear of it first
		if s.tables[name] == nil {
			slog.Warn(fmt.Sprintf("the request to load %s again is dropped, because that table is not selected", name))
		} else {
			s.begin(name)
		}
		s.after = append(s.after, func() {
			if err := request.Done(); err != nil {
				// It stays taken, or the table would be loaded over and over.
				slog.Warn(fmt.Sprintf("the next run will load %s once more: %s", name, err))
				return
			}
			delete(s.taken, name)
		})
	}
	return err
}
