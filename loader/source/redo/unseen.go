package redo

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// unseen watches the Object lines whose ids the redo has not shown yet. A mistyped id looks
// just like a quiet table, except that the table's changes pass by under an id that nobody has named.
type unseen struct {
	// lines are by their first id.
	lines map[uint32]grammar.Object
	// recent counts the changes that were passed over without the cost of a map, and evicted has what has made way there.
	recent  [1024]tally
	evicted map[uint32]uint64
}

type tally struct {
	object  uint32
	changes uint64
}

// watchObjects returns nil if there is no line to watch. It drops what the ledger has of lines that are gone.
func watchObjects(s *schema, lines []grammar.Object) *unseen {
	u, vetted := &unseen{lines: map[uint32]grammar.Object{}, evicted: map[uint32]uint64{}}, map[uint32]bool{}
	for _, id := range s.Vetted {
		vetted[id] = true
	}
	s.Vetted = nil
	for _, line := range lines {
		if id := line.IDs[0]; vetted[id] {
			s.Vetted = append(s.Vetted, id)
		} else if s.Selects(line.Owner, line.Table) {
			u.lines[id] = line
		}
	}
	if len(u.lines) == 0 {
		return nil
	}
	return u
}

// passOver counts a change to a table that is not selected.
func (f *follower) passOver(e *opcode.Event) {
	ts := f.tables
	if ts.unseen == nil || e.Kind != opcode.Change || !f.pastStart() || !ts.inContainer(e) {
		return
	}
	slot := &ts.unseen.recent[e.Object%uint32(len(ts.unseen.recent))]
	if slot.object != e.Object {
		ts.unseen.evict(slot)
		slot.object = e.Object
	}
	slot.changes++
}

func (u *unseen) evict(slot *tally) {
	const mostObjects = 1 << 16
	if slot.changes > 0 && (len(u.evicted) < mostObjects || u.evicted[slot.object] > 0) {
		u.evicted[slot.object] += slot.changes
	}
	slot.changes = 0
}

// vet ends the watch on the lines that have one of these ids.
func (ts *tables) vet(ids []uint32) {
	for _, id := range ids {
		if ts.unseen == nil {
			return
		}
		if _, watched := ts.unseen.lines[id]; watched {
			ts.Vetted = append(ts.Vetted, id)
			if delete(ts.unseen.lines, id); len(ts.unseen.lines) == 0 {
				ts.unseen = nil
			}
		}
	}
}

// warnOfUnseen names each line once in a loader's life, since looking its id up settles the matter.
func (ts *tables) warnOfUnseen() {
	u := ts.unseen
	if u == nil {
		return
	}
	for i := range u.recent {
		u.evict(&u.recent[i])
	}
	if maps.DeleteFunc(u.evicted, func(object uint32, _ uint64) bool { return ts.known[object] }); len(u.evicted) == 0 {
		return
	}
	busiest := slices.SortedFunc(maps.Keys(u.evicted), func(a, b uint32) int {
		return cmp.Or(cmp.Compare(u.evicted[b], u.evicted[a]), cmp.Compare(a, b))
	})
	var strays, quiet []string
	for _, object := range busiest[:min(len(busiest), 5)] {
		strays = append(strays, fmt.Sprintf("%d under %d", u.evicted[object], object))
	}
	ids := slices.Sorted(maps.Keys(u.lines))
	for _, id := range ids {
		// DDL may have ended the table, which shows that its id was right.
		if line := u.lines[id]; ts.byObject[id] != nil {
			quiet = append(quiet, fmt.Sprintf("%s.%s (%s)", line.Owner, line.Table, line.At))
		}
	}
	if ts.vet(ids); len(quiet) > 0 {
		slog.Warn(fmt.Sprintf("no change has been seen yet under the object ids of %s, while changes under ids that the dictionary lacks "+
			"were passed over: %s. Compare each Object line with DBA_OBJECTS, since a table with a wrong id gets no rows; this is said only once",
			strings.Join(quiet, ", "), strings.Join(strays, ", ")))
	}
}
