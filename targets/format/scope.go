package format

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// scoped reports whether the message is a truncate of only the rows that have some constants in their key.
func (m *Message) scoped() bool { return m.Op == change.Truncate && len(m.Row.Map.Scope) > 0 }

// scopeImage returns an image with the constants of a map's key, in which the other columns are NULL.
func scopeImage(m *change.Map) []change.Value {
	image := slices.Repeat([]change.Value{change.Null()}, len(m.Columns))
	for _, c := range m.Scope {
		image[c.Column] = c.Value
	}
	return image
}

func scopeColumns(m *change.Map) (columns []int) {
	for _, c := range m.Scope {
		columns = append(columns, c.Column)
	}
	return columns
}

// eventName stands for a map in the key of its truncates and DDL. Were it another map's
// too, or another loader's, compaction would keep only the later of their truncates.
func eventName(m *change.Map) string {
	if m.IsPlain() {
		return m.Name
	}
	if len(m.Scope) == 0 {
		return m.Path()
	}
	return m.Path() + "/" + scopeDigest(m)
}

func scopeDigest(m *change.Map) string {
	hash := sha256.New()
	for _, c := range m.Scope {
		_, _ = fmt.Fprintf(hash, "%q", c.Value.Data()) // a hash takes any bytes
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
