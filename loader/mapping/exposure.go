package mapping

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// shown reports whether any of a table's routes gives the target a column as it is.
func shown(routes []*route, column int) bool {
	return slices.ContainsFunc(routes, func(r *route) bool { return r.shows(column) })
}

// suspect notes a table whose hidden column may have come back under another name, by DDL that the loader has not followed.
func (m *Mapper) suspect(names *finder, routes []*route) {
	var fresh []string
	for i, c := range names.table.Columns {
		if names.lost != "" && !slices.Contains(names.seen, c.Name) && shown(routes, i) {
			fresh = append(fresh, c.Name)
		}
	}
	if fresh != nil {
		m.suspects = append(m.suspects, fmt.Sprintf("%s had the hidden column %s, and now has %s, which the target would get",
			names.table.FullName(), names.lost, strings.Join(fresh, " and ")))
	}
}

// Exposes refuses maps that may give a hidden column away.
func (m *Mapper) Exposes() error {
	if m.suspects == nil {
		return nil
	}
	return change.Stopf("%s", strings.Join(m.suspects, "; ")).
		WithCure(`hide it there with a Mask or MapExclude line; or, if the target may have it, run "redoload position FILE --accept"`)
}

// Trust takes the operator's word against Exposes, also for a dropped table that is about to be created again. It returns for what.
func (m *Mapper) Trust() (accepted []string) {
	for _, name := range slices.Sorted(maps.Keys(m.pasts)) {
		if p := m.pasts[name]; p.Gone && p.Seen != nil {
			p.Seen, p.Hidden, accepted = nil, nil, append(accepted, name+" may be created again without the columns that were hidden")
		}
	}
	return append(accepted, m.suspects...)
}

// twins describes the new maps that show a hidden column in what may be a copy of its table, or that table under another name.
func twins(routes []*route, pasts map[string]*past, isNew func(*change.Map) bool) (found []string) {
	names := slices.Sorted(maps.Keys(pasts))
	for _, r := range routes {
		if !isNew(r.m) {
			continue
		}
		table := r.m.Source
		for _, name := range names {
			p := pasts[name]
			if p.Owner != table.Owner || p.Table == table.Name ||
				!slices.EqualFunc(p.Seen, table.Columns, func(seen string, c change.Column) bool { return seen == c.Name }) {
				continue
			}
			if i := slices.IndexFunc(p.Hidden, func(hidden string) bool { return r.shows(slices.Index(p.Seen, hidden)) }); i >= 0 {
				found = append(found, fmt.Sprintf("%s has the columns of %s, and the target would get %s, which is hidden there", r.m.Label(), name, p.Hidden[i]))
				break
			}
		}
	}
	return found
}
