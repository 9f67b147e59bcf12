package dictionary

import (
	"fmt"
	"maps"
	"slices"
)

// lobRows are a checkpoint's rows of LOB$, LOBCOMPPART$ and LOBFRAG$.
type lobRows struct {
	LOBs []struct {
		Obj     uint32
		Segment uint32 `json:"l-obj"`
	} `json:"sys-lob"`
	LOBComposites []struct {
		Obj    uint32 `json:"part-obj"`
		Parent uint32 `json:"l-obj"`
	} `json:"sys-lob-comp-part"`
	LOBFragments []struct {
		Obj    uint32 `json:"frag-obj"`
		Parent uint32 `json:"parent-obj"`
	} `json:"sys-lob-frag"`
}

// LOBOwner reads the name that Oracle gives a LOB segment or a LOB index, which holds the
// object id of the table. It returns 0 for any other name.
func LOBOwner(name string) (table uint32, index bool) {
	var column int
	if _, err := fmt.Sscanf(name, "SYS_LOB%10dC%5d$$", &table, &column); err == nil {
		return table, false
	}
	if _, err := fmt.Sscanf(name, "SYS_IL%10dC%5d$$", &table, &column); err == nil {
		return table, true
	}
	return 0, false
}

// lobsByTable finds the indexes by their names, as a checkpoint leaves out LOB$.IND#.
func (c *lobRows) lobsByTable(objects map[uint32]objectRow) map[uint32][]LOBSegment {
	segments, tableOf := map[uint32][]LOBSegment{}, map[uint32]uint32{}
	add := func(table, id uint32, index bool) {
		segments[table], tableOf[id] = append(segments[table], LOBSegment{id, objects[id].Data, index}), table
	}
	for _, row := range c.LOBs {
		add(row.Obj, row.Segment, false)
	}
	for _, row := range c.LOBComposites {
		add(tableOf[row.Parent], row.Obj, false)
	}
	for _, row := range c.LOBFragments {
		add(tableOf[row.Parent], row.Obj, false)
	}
	for _, id := range slices.Sorted(maps.Keys(objects)) {
		if table, index := LOBOwner(objects[id].Name); index {
			add(table, id, true)
		}
	}
	return segments
}
