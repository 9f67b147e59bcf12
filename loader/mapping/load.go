package mapping

import (
	"encoding/json"
	"errors"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Due returns the tables to Follow before a checkpoint's rows, or nil if the maps still serve.
// They change with DDL, and with the phase of a load. It must see every checkpoint.
func (m *Mapper) Due(checkpoint change.Checkpoint) []*change.Table {
	m.staged = len(m.loads)+len(checkpoint.Progress.Loads) > 0
	if !m.staged {
		return checkpoint.Tables
	}
	m.loads, _ = checkpoint.Progress.ReadLoads() // the source has just encoded them
	if checkpoint.Tables != nil || !slices.ContainsFunc(m.Maps, m.outOfPhase) {
		return checkpoint.Tables
	}
	return m.tables
}

// fills returns the load that a map is getting its rows from, or nil.
func (m *Mapper) fills(of *change.Map) *change.Load {
	if len(m.loads) == 0 {
		return nil
	}
	if l, loading := m.loads[of.Source.FullName()]; loading && l.Fills(of.Name) {
		return &l
	}
	return nil
}

// Whole returns the first map of each destination that no load has yet to fill.
func (m *Mapper) Whole() (first []*change.Map) {
	passed := map[string]bool{}
	for i, each := range m.Maps {
		passed[m.Destinations[i]] = passed[m.Destinations[i]] || m.fills(each) != nil
	}
	for i, each := range m.Maps {
		if !passed[m.Destinations[i]] {
			passed[m.Destinations[i]], first = true, append(first, each)
		}
	}
	return first
}

// phase returns what a map's Waits and Filling must be.
func (m *Mapper) phase(of *change.Map) (waits, filling bool) {
	l := m.fills(of)
	return l != nil && of.Action == change.Replicate && l.Refills(of.Name), l != nil && of.Action == change.Rollup
}

func (m *Mapper) outOfPhase(of *change.Map) bool {
	waits, filling := m.phase(of)
	return waits != of.Waits || filling != of.Filling
}

// waits reports whether no map of a table takes a row until a load has emptied it.
func (m *Mapper) waits(table *change.Table) bool {
	return !slices.ContainsFunc(mapTablesOf(m.plan, table.Owner, table.Name), func(line grammar.MapTable) bool {
		return !m.newRoute(table, line).m.Waits
	})
}

// Loading sorts the tables that are to be loaded into those whose maps all are, and the paths of the others' maps that are.
func (m *Mapper) Loading(tables []*change.Table) (whole, alone []string) {
	for _, table := range tables {
		var paths []string
		for _, r := range m.routes[table] {
			if m.fills(r.m) != nil {
				paths = append(paths, r.m.Path())
			}
		}
		if len(paths) == len(m.routes[table]) {
			whole = append(whole, table.FullName())
		} else {
			alone = append(alone, paths...)
		}
	}
	return whole, alone
}

// Landing is a map whose load is about to begin, and would go wrong on top of other rows.
type Landing struct {
	Map *change.Map
	// Again says that this loader has given it rows before.
	Again bool
	// Refusal is the error for a destination that holds rows.
	Refusal func(destination string) error
}

// Landings lists the maps whose destinations must be empty at the start of a run.
func (m *Mapper) Landings(stored map[string]json.RawMessage) (landings []Landing) {
	// A map that takes every change may have rows before its first chunk.
	unused := func(r *route) bool {
		l := m.fills(r.m)
		return l != nil && l.Through == nil && !l.Refills(r.m.Name) && (!r.takesAll() || stored[recordKey(r.m)] == nil)
	}
	for i, each := range m.Maps {
		r, l := m.routeOf(each), m.fills(each)
		switch {
		case l == nil || l.Through != nil:
		case r.loadsOnce() && l.Refills(each.Name):
			landings = append(landings, Landing{each, true, r.holdsRows})
		case each.Filling && fingerprintOf(r, m.Destinations[i]).rekeys(stored[recordKey(each)]):
			landings = append(landings, Landing{each, false, r.holdsOtherKeys})
		case unused(r) && !slices.ContainsFunc(r.mixed, func(other *route) bool { return !unused(other) }):
			landings = append(landings, Landing{each, false, r.holdsRows})
		}
	}
	return landings
}

// loadsOnce reports whether a map is never emptied, and has no key by which a row that is loaded again would replace itself.
func (r *route) loadsOnce() bool {
	return r.m.Action == change.Rollup && (len(r.m.Key) == 0 || r.needsRowIDs)
}

// takesAll reports whether a map gets the changes to rows that are not loaded yet: their chunk would not show a deleted one.
func (r *route) takesAll() bool { return r.m.Action != change.Replicate && !r.loadsOnce() }

// passStaged is pass for a row of a table that is being loaded.
func (s *scan) passStaged(r *route, out, row *change.Row) (bool, error) {
	stage := row.Stage
	switch {
	case !stage.Fills(r.m.Name):
		if row.Own || row.Op == change.Read {
			return false, nil
		}
	case row.Own:
		if out.Map = r.m; r.m.Action != change.Replicate || !stage.Refills(r.m.Name) {
			return false, nil
		}
		// A later stage cannot ask for its mixed maps to be loaded together, so there the operator's word must do.
		if err := s.mapper.requireOwnRows(r, row); err == nil || !r.inherits || r.onTruncate != grammar.TruncateIgnore {
			return true, err
		}
		if r.unemptied != row.SCN {
			r.unemptied = row.SCN
			slog.Warn(r.onTop(row))
		}
		return false, nil
	case row.Op == change.Read:
		if r.m.Action == change.Audit && !row.RowID.Known() && len(r.m.Natural) < len(row.Table.Key) {
			return false, r.namelessRows()
		}
	case row.Op == change.DDL:
		out.Moves = false // the load starts again, so the target keeps no old ROWID
	case row.Op == change.Truncate:
		if r.isMixed() && r.m.Action == change.Replicate && r.onTruncate == grammar.TruncateApply {
			return false, nil // the load starts again, with a truncate of its own if there are rows
		}
	case r.takesAll():
		return s.passOrSkip(r, out, row)
	case !stage.Before || !stage.After:
		return s.passUnloaded(r, out, row)
	}
	return s.pass(r, out, row)
}

// passUnloaded gives a copy the part of a change that lies in the loaded rows. The filters come after that.
func (s *scan) passUnloaded(r *route, out, row *change.Row) (bool, error) {
	stage := row.Stage
	if !stage.Before && stage.Strays && !r.m.Waits && row.Op != change.Insert {
		// Reading the chunk again would neither remove a row nor take it from under its old key.
		passes, err := r.pass(out, row, &s.store, &s.facts)
		if err != nil || passes && (out.Op == change.Delete || out.ChangesKey()) {
			return passes, err
		}
	}
	if !stage.Before && !stage.After {
		return false, nil
	}
	half := *row
	if half.Last = false; stage.Before {
		half.Op, half.After = change.Delete, nil
	} else {
		half.Op, half.Before = change.Insert, nil
	}
	*out = half
	passes, err := s.pass(r, out, &half)
	out.Rekeyed = r.mayChangeKey(row)
	return passes, err
}

// passOrSkip lets a load lead past the logs that lack a column, and says what that costs.
func (s *scan) passOrSkip(r *route, out, row *change.Row) (bool, error) {
	passes, err := s.pass(r, out, row)
	if row.Stage.Through != nil || !errors.Is(err, errNotLogged) {
		return passes, err
	}
	if s.countsOf(r.line).Filtered++; !r.hasGap {
		r.hasGap = true
		slog.Warn(r.gap(row))
	}
	return false, nil
}

// requireOwnRows lets a load empty a mixed target only while all that share it are to be loaded from their first row.
func (m *Mapper) requireOwnRows(r *route, row *change.Row) error {
	if r.isMixed() && slices.ContainsFunc(r.mixed, func(other *route) bool {
		l := m.fills(other.m)
		return l == nil || l.Through != nil || other.m.Action != change.Replicate
	}) {
		return r.cannotEmpty(row)
	}
	return nil
}
