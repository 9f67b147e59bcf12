// Package lanes shares a checkpoint's rows between lanes. It decides which lane a row
// belongs to, and keeps each lane's rows apart; the loader commits them.
package lanes

import (
	"bytes"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// Spreads has, by the map's Path, what a target allows where that is less than ByKey. It is stored.
type Spreads map[string]change.Spread

// SpreadsOf asks the target about its prepared maps.
func SpreadsOf(target change.Sharer, maps []*change.Map) Spreads {
	spreads := Spreads{}
	for _, m := range maps {
		if spread := target.Spread(m); spread != change.ByKey {
			spreads[m.Path()] = spread
		}
	}
	return spreads
}

// Joined returns the maps whose rows any lane but the first may get.
func (s Spreads) Joined(maps []*change.Map) []*change.Map {
	return slices.DeleteFunc(slices.Clone(maps), func(m *change.Map) bool { return s[m.Path()] == change.Tied || s[m.Path()] == change.Alone })
}

// Unspread says why a map's rows stay in one lane whatever the target allows, or returns "".
func Unspread(m *change.Map) string {
	switch key := keyOf(m); {
	case m.Shared:
		return "it shares its destination with another map"
	case len(key) == 0 && !m.ByRowID:
		return "it has no key"
	case slices.ContainsFunc(key, func(i int) bool { return m.Columns[i].OfChange }):
		return "its key tells of the change"
	case slices.ContainsFunc(key, func(i int) bool { return !hasOneSpelling(m.Columns[i].Type) }):
		return "its key has a type whose equal values may differ in their bytes"
	}
	return ""
}

// WholeLane returns the lane of a map whose rows stay together, from 1.
func WholeLane(m *change.Map, lanes int) int {
	return laneOf(mix(fold(basis, []byte(strings.ToUpper(m.Target)))), lanes)
}

// keyOf returns the columns that are hashed. No two rows of an Audit map with an id meet, so it keeps a source row's history together.
func keyOf(m *change.Map) []int {
	if m.Action == change.Audit && !m.Repeats {
		return m.Natural
	}
	return m.Key
}

func hasOneSpelling(t change.Type) bool {
	return slices.Contains([]change.Type{
		change.Number, change.Float, change.Boolean, change.Char, change.Varchar, change.Date, change.Timestamp, change.Raw, change.RowIDType,
	}, t)
}

// route is the way of one map's rows. Its lane is 0 where each row's key decides.
type route struct {
	lane    int
	key     []int
	barrier bool
}

func routeOf(m *change.Map, spread change.Spread, lanes int) route {
	switch {
	case spread == change.Alone:
		return route{barrier: true}
	case spread == change.Tied:
		return route{lane: 1}
	case spread != "" || Unspread(m) != "":
		return route{lane: WholeLane(m, lanes)}
	}
	return route{key: keyOf(m)}
}

// hasher holds the buffer for a key's text.
type hasher struct{ text []byte }

// lane returns the lane of a row, or 0 for a barrier.
func (h *hasher) lane(r *route, row *change.Row, lanes int) int {
	switch {
	case r.barrier || row.Stage != nil || row.SQL != "" || row.Op != change.Insert && row.Op != change.Update && row.Op != change.Delete:
		return 0
	case r.lane != 0:
		return r.lane
	case len(r.key) == 0 && !row.RowID.Known():
		return 0
	case len(r.key) == 0:
		h.text = row.RowID.Append(h.text[:0])
		return laneOf(mix(fold(basis, h.text)), lanes)
	}
	lane := h.keyLane(row.Map, r.key, row.Old(), lanes)
	if row.ChangesKey() && h.keyLane(row.Map, r.key, row.After, lanes) != lane {
		return 0
	}
	return lane
}

// keyLane is fixed for good: stored positions depend on it. A value counts as the text that a message has for it,
// without trailing blanks, so neither the source nor its character set matters. A key that is missing or
// unreadable gives 0, and the target's own error follows.
func (h *hasher) keyLane(m *change.Map, key []int, image []change.Value, lanes int) int {
	hash := basis
	for _, i := range key {
		if h.text = h.text[:0]; image[i].IsAbsent() || image[i].IsSpilled() {
			return 0
		}
		if !image[i].IsNull() {
			text, err := decode.Append(h.text, &m.Columns[i], image[i].Data())
			if err != nil {
				return 0
			}
			h.text = bytes.TrimRight(text, " ")
		}
		h.text = append(h.text, 0)
		hash = fold(hash, h.text)
	}
	return laneOf(mix(hash), lanes)
}

// basis and fold are FNV-1a with 64 bits.
const basis uint64 = 14695981039346656037

func fold(hash uint64, data []byte) uint64 {
	for _, b := range data {
		hash = (hash ^ uint64(b)) * 1099511628211
	}
	return hash
}

// mix is the last step of SplitMix64. Without it the low bits of the keys would pick the lane.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func laneOf(hash uint64, lanes int) int { return int(hash%uint64(lanes)) + 1 }

// mark is what a row adds to a Tally's sum: its place in the source, and its lane.
func mark(row *change.Row, lane int) uint32 {
	at := &row.Address
	hash := mix(row.Commit.SCN ^ uint64(at.Thread)<<48)
	hash = mix(hash ^ uint64(at.Sequence)<<32 ^ uint64(at.Block))
	hash = mix(hash ^ uint64(at.Index)<<32 ^ uint64(at.Offset)<<16 ^ uint64(lane)<<8 ^ uint64(row.Op))
	return uint32(hash)
}
