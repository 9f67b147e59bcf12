package sqldb

import (
	"iter"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// ground is what the maps of one SQL table have in common while their rows are applied.
type ground struct {
	// folders has, for the keys of mixed maps, the one that holds a net change.
	folders map[string]*table
	// rollup says that the table keeps deleted rows, and moves that the rows being written change a key in it.
	rollup, moves bool
	// filling says that such a table is being loaded.
	filling bool
}

// claim reports whether a net change to a key can be held for this map, since no other of the table holds one.
func (t *table) claim(key []byte) bool {
	if !t.mixed {
		return true
	}
	if t.ground.folders == nil {
		t.ground.folders = map[string]*table{}
	}
	if t.ground.folders[string(key)] != nil {
		return false
	}
	t.ground.folders[string(key)] = t
	return true
}

// inLanes yields the edits table by table, where that is the same to the database. The maps of
// one source table take turns, and each turn would otherwise end a run of inserts.
func inLanes(edits []edit) iter.Seq[*edit] {
	type lane struct {
		ground *ground
		t      *table
	}
	var lanes []lane
	members := map[lane][]*edit{}
	tied := func(e edit) bool { l := e.t.rows.layout; return l.triggers || l.references || l.referenced }
	runs := func(e edit) bool { return e.t != edits[0].t && (e.op == change.Read || e.t.ordered) }
	if slices.ContainsFunc(edits, runs) && !slices.ContainsFunc(edits, tied) {
		for i := range edits {
			t := edits[i].t
			own := lane{t: t}
			if t.mixed || t.ordered {
				own = lane{ground: t.ground}
			}
			if members[own] == nil {
				lanes = append(lanes, own)
			}
			members[own] = append(members[own], &edits[i])
		}
	}
	return func(yield func(*edit) bool) {
		for i := 0; lanes == nil && i < len(edits); i++ {
			if !yield(&edits[i]) {
				return
			}
		}
		for _, own := range lanes {
			for _, e := range members[own] {
				if !yield(e) {
					return
				}
			}
		}
	}
}
