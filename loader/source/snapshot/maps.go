package snapshot

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
)

// mapState is what the target has of one map. A table's are stored by their names, unless
// it has only ever had the map and the target of its own name, whose state is the table's.
type mapState struct {
	State  tableState `json:"state"`
	Target string     `json:"target"`
}

func targetOf(m mapping.Outline) string {
	if m.Schema == "" {
		return m.Target
	}
	return m.Schema + "." + m.Target
}

// statesOf returns those of a selected table's maps.
func (s *Source) statesOf(table *change.Table) map[string]mapState {
	name := table.FullName()
	if states, recorded := s.mapStates[name]; recorded || s.stored[name] == "" {
		return states
	}
	return map[string]mapState{table.Name: {s.stored[name], s.plan.Output.SQL.Case.Spell(table.Name)}}
}

// stateOf is empty for a map that the position has not seen.
func (s *Source) stateOf(m mapping.Outline) tableState {
	state := s.statesOf(m.Source)[m.Name]
	if state.State == away && state.Target != targetOf(m) {
		return "" // what is there is another's
	}
	return state.State
}

// mark notes what the target has of a table and of each of its maps, by its load.
func (s *Source) mark(name string) {
	table, l, before := s.tables[name], s.loads[name], s.mapStates[name]
	states, needed := map[string]mapState{}, before != nil
	if table != nil {
		before = s.statesOf(table)
	}
	for each, state := range before {
		states[each] = mapState{away, state.Target}
	}
	for _, m := range s.maps[name] {
		needed = needed || m.Name != table.Name || targetOf(m) != s.plan.Output.SQL.Case.Spell(table.Name)
		if states[m.Name] = (mapState{following, targetOf(m)}); l != nil && l.Fills(m.Name) {
			states[m.Name] = mapState{loading, targetOf(m)}
		}
	}
	if needed && !maps.Equal(states, s.mapStates[name]) {
		s.mapStates[name] = states
		s.unsaved[change.MapsLoadRecord+name], _ = json.Marshal(states) // only strings
	}
	to := following
	if table == nil {
		to = away
	} else if l != nil {
		to = loading
	}
	if s.stored[name] != to {
		s.stored[name] = to
		s.unsaved[change.LoadRecord+name], _ = json.Marshal(to) // a string
	}
}

// begin has some maps of a table loaded from its first row. Those that are being loaded already start again with them.
func (s *Source) begin(name string, wanted func(mapping.Outline) bool) {
	old, l := s.loads[name], new(load)
	for _, m := range s.maps[name] {
		state := s.stateOf(m)
		carried := old != nil && old.Fills(m.Name) && state == loading
		switch {
		case wanted(m) && state != "", carried && (old.Refills(m.Name) || old.Through != nil || old.Strays):
			l.Truncate = true
		case wanted(m) || carried:
			l.New = append(l.New, m.Name)
		default:
			l.Spared = append(l.Spared, m.Name)
		}
	}
	if !l.Truncate {
		l.New = nil
	}
	l.Whole = old != nil && old.Whole && len(l.Spared) > 0
	s.loads[name] = l
	s.mark(name)
}

// filled reports whether a map that a table's load fills passes a test.
func (s *Source) filled(name string, test func(mapping.Outline) bool) bool {
	return slices.ContainsFunc(s.maps[name], func(m mapping.Outline) bool { return s.loads[name].Fills(m.Name) && test(m) })
}

func anyMap(mapping.Outline) bool { return true }
