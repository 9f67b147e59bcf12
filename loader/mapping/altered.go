package mapping

import (
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Altered names the tables whose columns or key differ between the earlier maps and the
// fresh ones. It leaves out those that are new, or are going to be loaded anyway.
func Altered(earlier, fresh []*change.Map) (names []string) {
	same := func(a, b change.Column) bool { return a.Name == b.Name && a.Declared == b.Declared }
	for _, now := range fresh {
		name := now.Source.FullName()
		i := slices.IndexFunc(earlier, now.Is)
		if i >= 0 && !slices.Contains(names, name) && !now.Waits && !now.Anew &&
			(!slices.EqualFunc(earlier[i].Columns, now.Columns, same) || !slices.Equal(earlier[i].Key, now.Key)) {
			names = append(names, name)
		}
	}
	return names
}

// Outgoing marks the maps of tables that a DDL is about to alter. No row may have been mapped yet.
func (m *Mapper) Outgoing(names []string) {
	for _, each := range m.Maps {
		each.Outgoing = slices.Contains(names, each.Source.FullName())
	}
}

// checkMeanings refuses a DDL after which an expression may give something else for rows that the target has: a filter
// would then keep back their deletes, and a hashed key miss them. Where no load can mend that, it warns.
func (m *Mapper) checkMeanings(routes []*route) error {
	for _, r := range routes {
		if r.adopted || r.m.Waits || r.m.Anew || r.m.Action == change.Audit {
			continue
		}
		i := slices.IndexFunc(m.Maps, r.m.Is)
		if i < 0 {
			continue
		}
		switch how := r.retyped(m.Maps[i].Source); {
		case how == "":
		case r.live && r.m.Action == change.Replicate:
			return change.Stopf("%s", how).WithCure("%s", r.outline().loadTogether())
		default:
			m.warn(grammar.Place{}, "%s; check them, or load them again", how)
		}
	}
	return nil
}

// retyped describes an input of an expression that compares or prints otherwise than in an earlier version.
func (r *route) retyped(earlier *change.Table) string {
	formulas := slices.Clone(r.rowFilters)
	for _, c := range slices.Concat(r.masks.computed, r.shape.computed) {
		formulas = append(formulas, c.formula)
	}
	for _, f := range formulas {
		for _, input := range f.Inputs {
			now := r.m.Source.Columns[input]
			for _, was := range earlier.Columns {
				if was.Name == now.Name && (was.Type != now.Type || now.Type != change.Number && was.Scale != now.Scale) {
					return fmt.Sprintf("the column %s of %s goes from %s to %s, so the expression at %s may give something else for the rows that the target has",
						now.Name, r.m.Label(), was.Declared, now.Declared, f.written.Spot().At)
				}
			}
		}
	}
	return ""
}
