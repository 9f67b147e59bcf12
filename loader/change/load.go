package change

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
)

// Load is one table's entry in Progress.Loads.
type Load struct {
	// Through is the last place that is loaded, or nil before the first chunk.
	Through *Place `json:"through,omitempty"`
	// Key names the columns that order the places. Without any, the ROWID does.
	Key []string `json:"key,omitempty"`
	// Hidden says that Through lacks its values, which the target must not see. Sealed has them, if anything does.
	Hidden bool   `json:"hidden,omitempty"`
	Sealed []byte `json:"sealed,omitempty"`
	// Segments is a checksum of the data object ids up to Through, which change when rows are moved.
	Segments uint32 `json:"segments,omitempty"`

	Rows   uint64 `json:"rows,omitempty"`
	Chunks int    `json:"chunks,omitempty"`
	// Total is the expected number of chunks, or 0 if that is not known.
	Total    int `json:"total,omitempty"`
	Restarts int `json:"restarts,omitempty"`

	// Truncate says that a truncate must come before the first chunk.
	Truncate bool `json:"truncate,omitempty"`
	// Strays says that the target may have rows beyond Through, from a checkpoint that did not commit.
	Strays bool `json:"strays,omitempty"`

	// Spared names the table's maps that have no part in the load, and New those that have, but not in its truncate.
	Spared []string `json:"spared,omitempty"`
	New    []string `json:"new,omitempty"`
	// Whole says that the operator has asked for the table, although some of its maps are spared.
	Whole bool `json:"whole,omitempty"`
}

// ReadLoads decodes the loads, by table.
func (p Progress) ReadLoads() (map[string]Load, error) {
	loads := make(map[string]Load, len(p.Loads))
	for name, stored := range p.Loads {
		var l Load
		if err := json.Unmarshal(stored, &l); err != nil {
			return nil, DamagedPosition("the load of "+name, err)
		}
		loads[name] = l
	}
	return loads, nil
}

// Encode returns the stored form.
func (l *Load) Encode() json.RawMessage {
	data, _ := json.Marshal(l) // numbers, strings and bytes cannot fail
	return data
}

// Fills reports whether a map of the table gets the loaded rows.
func (l *Load) Fills(name string) bool { return !slices.Contains(l.Spared, name) }

// Refills reports whether the load is yet to begin for a map whose target may have rows from before.
func (l *Load) Refills(name string) bool {
	return l.Truncate && l.Fills(name) && !slices.Contains(l.New, name)
}

// Place is a spot in the order of a table's rows: a ROWID, or the storage bytes of key columns.
type Place struct {
	RowID RowID    `json:"rowid,omitzero"`
	Key   [][]byte `json:"key,omitempty"`
}

// Compare agrees with Oracle's order of ROWIDs, and of the keys that sort as their bytes do.
func (p Place) Compare(q Place) int {
	return cmp.Or(slices.CompareFunc(p.Key, q.Key, bytes.Compare),
		cmp.Compare(p.RowID.Object, q.RowID.Object), cmp.Compare(p.RowID.Block, q.RowID.Block), cmp.Compare(p.RowID.Slot, q.RowID.Slot))
}

// Stage is where a row stands in the load of its table. From that the mapper tells what each map gets.
type Stage struct {
	Load
	// Before and After say that the row lies in the loaded part before and after its change.
	// They differ only for an update.
	Before, After bool
}
