package file

import (
	"cmp"
	"maps"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// writeSize is how much is encoded before it is written.
const writeSize = 128 << 10

func newSpec(plan *grammar.Plan) format.Spec {
	return format.Spec{Messages: plan.Output.Messages, Loader: plan.Name, SpillDir: plan.State}
}

func newDocument(plan *grammar.Plan, maps []*change.Map, share string) (format.Document, error) {
	spec := newSpec(plan)
	spec.Maps, spec.Share = slices.Clone(maps), share
	// A table that waits for its load stays in the head, which would otherwise change
	// twice for each load. It is left out only where this version of it does not fit.
	for i, m := range maps {
		if m.Waits {
			loaded := *m
			loaded.Waits, spec.Maps[i] = false, &loaded
		}
	}
	document, err := format.NewDocument(spec)
	if err != nil && !slices.Equal(spec.Maps, maps) {
		spec.Maps = maps
		return format.NewDocument(spec)
	}
	return document, err
}

// roster holds the newest version of each map. After DDL, Prepare gets only those that have changed.
type roster map[[3]string]*change.Map

// with takes fresh maps in, and returns all. Their order is the same in every run, as a document's head must be.
func (r roster) with(fresh []*change.Map) []*change.Map {
	for _, m := range fresh {
		r[[3]string{m.Source.Owner, m.Source.Name, m.Name}] = m
	}
	return slices.SortedFunc(maps.Values(r), func(a, b *change.Map) int {
		return cmp.Or(cmp.Compare(a.Source.Owner, b.Source.Owner), cmp.Compare(a.Source.Name, b.Source.Name), cmp.Compare(a.Name, b.Name))
	})
}
