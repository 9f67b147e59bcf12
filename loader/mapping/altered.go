package mapping

import (
	"slices"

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
