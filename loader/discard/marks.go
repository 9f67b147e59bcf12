package discard

import (
	"encoding/binary"
	"hash/fnv"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// mark names a row of a table. It is a hash: two rows that share one by chance only wait for each other.
type mark uint64

// The ways to name a row.
const (
	byValues byte = iota
	// byRowID is left by a change that has no key, and besideKey by one that has. Oracle uses
	// a ROWID again after a delete, so two changes with keys are not matched by it.
	byRowID
	besideKey
)

// marker makes marks, with one buffer.
type marker struct{ buffer []byte }

func (m *marker) sum() mark {
	hash := fnv.New64a()
	_, _ = hash.Write(m.buffer) // a hash takes any bytes
	return mark(hash.Sum64())
}

// values names a row by its key, or without one by its content. It goes by the columns'
// names and leaves NULLs out, as a column may be added.
func (m *marker) values(of *change.Map, image []change.Value) (_ mark, known bool) {
	m.buffer = append(m.buffer[:0], byValues)
	for i, value := range image {
		c := &of.Columns[i]
		if len(of.Key) > 0 && !slices.Contains(of.Key, i) || len(of.Key) == 0 && c.OfChange || c.IsLong() || value.IsNull() {
			continue
		}
		if value.IsAbsent() {
			return 0, false
		}
		m.buffer = binary.AppendUvarint(append(append(m.buffer, c.Name...), 0), uint64(len(value.Data())))
		m.buffer = append(m.buffer, value.Data()...)
	}
	return m.sum(), len(image) > 0
}

func (m *marker) rowID(kind byte, id change.RowID) mark {
	m.buffer = id.Append(append(m.buffer[:0], kind))
	return m.sum()
}

// marks appends those that a waiting change leaves, or with seeking, those that a later change must wait for.
func (m *marker) marks(dst []mark, row *change.Row, seeking bool) []mark {
	keyed := len(row.Map.Key) > 0
	for _, image := range [...][]change.Value{row.Before, row.After} {
		if name, known := m.values(row.Map, image); known {
			dst = append(dst, name)
		} else if len(image) > 0 {
			keyed = false
		}
	}
	if !row.RowID.Known() {
		return dst
	}
	if seeking || !keyed {
		dst = append(dst, m.rowID(byRowID, row.RowID))
	}
	if seeking != keyed {
		dst = append(dst, m.rowID(besideKey, row.RowID))
	}
	return dst
}
