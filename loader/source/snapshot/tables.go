package snapshot

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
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

func (s *Source) records() []change.Record {
	var records []change.Record
	for _, key := range slices.Sorted(maps.Keys(s.unsaved)) {
		records = append(records, change.Record{Key: key, Value: s.unsaved[key]})
	}
	return records
}

func (s *Source) restore(from change.Stored) (err error) {
	for key, value := range from.Records {
		if name, ours := strings.CutPrefix(key, change.LoadRecord); ours {
			var stored tableState
			err = json.Unmarshal(value, &stored)
			s.stored[name] = stored
		} else if name, ours := strings.CutPrefix(key, change.MapsLoadRecord); ours {
			var stored map[string]mapState
			err = json.Unmarshal(value, &stored)
			s.mapStates[name] = stored
		}
		if err != nil {
			return change.DamagedPosition("the record "+key, err)
		}
	}
	if from.Position == nil {
		return nil
	}
	loads, err := from.Position.ReadLoads()
	for name, stored := range loads {
		l := &load{Load: stored}
		if l.Strays = l.Strays || s.repeats && !l.Truncate; !mapping.Unseal(s.plan, &l.Load) {
			l.restart(name, "it goes by a masked or excluded key, which the position keeps only under an unchanged Mask_Key")
			l.Restarts = stored.Restarts // no change to the table has disturbed it
		}
		s.loads[name] = l
	}
	return err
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
	if first {
		s.selectTables(nil) // after a reset, every map returns
	}
	s.selectTables(tables)
	for name := range s.tables {
		l := s.loads[name]
		lacks := func(m mapping.Outline) bool {
			state := s.stateOf(m)
			return state != following && (state != loading || l == nil)
		}
		if vouched || !slices.ContainsFunc(s.maps[name], lacks) {
			s.mark(name)
		} else {
			s.begin(name, lacks)
		}
	}
}

// selectTables notes the selected tables, and gives up those that are not among them.
func (s *Source) selectTables(tables []*change.Table) {
	s.tables = make(map[string]*change.Table, len(tables))
	for _, table := range tables {
		s.tables[table.FullName()] = table
	}
	s.maps = make(map[string][]mapping.Outline, len(tables))
	for _, m := range mapping.Outlines(s.plan, tables) {
		s.maps[m.Source.FullName()] = append(s.maps[m.Source.FullName()], m)
	}
	maps.DeleteFunc(s.loads, func(name string, _ *load) bool { return s.tables[name] == nil })
	for name, stored := range s.stored {
		if s.tables[name] == nil && stored != away {
			s.mark(name)
		}
	}
}

// follow takes the tables after a DDL. A new one may bring rows, unless the DDL created it.
func (s *Source) follow(tables []*change.Table, created bool) {
	before := s.tables
	s.selectTables(tables)
	for name := range s.tables {
		if before[name] == nil && created {
			s.mark(name)
		} else if before[name] == nil {
			s.begin(name, anyMap)
		}
	}
}

func (s *Source) serve(request state.Request) {
	name := request.Table
	wanted := func(m mapping.Outline) bool { return request.Covers(m.Map) }
	if s.tables[name] == nil || request.Map != "" && !slices.ContainsFunc(s.maps[name], wanted) {
		slog.Warn(fmt.Sprintf("the request to load %s again is dropped, because that table is not selected, or has no such map", request))
		return
	}
	s.begin(name, wanted)
	l := s.loads[name]
	l.Whole = len(l.Spared) > 0 && (l.Whole || request.Map == "")
}

// takeRequests begins the loads that "redoload resync" asks for. A request is
// removed when the checkpoint that records its load has committed. One for an
// unknown table is awaited until the stream has caught up, as a DDL may bring the table.
func (s *Source) takeRequests(caughtUp bool) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	requests, err := state.Requests(s.plan.State)
	// Those for one table are all served by one load.
	requests = slices.DeleteFunc(requests, func(r state.Request) bool { return s.taken[r.String()] })
	s.awaited = map[string]bool{}
	for _, request := range requests {
		name := request.Table
		if s.tables[name] == nil && !caughtUp {
			s.awaited[name] = true
			continue
		}
		s.taken[request.String()], s.atEnd = true, false // the stream must hear of it first
		s.serve(request)
		s.after = append(s.after, func() {
			if err := request.Done(); err != nil {
				// It stays taken, or the table would be loaded over and over.
				slog.Warn(fmt.Sprintf("the next run will load %s once more: %s", request, err))
				return
			}
			delete(s.taken, request.String())
		})
	}
	return err
}
