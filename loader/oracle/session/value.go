package session

import (
	"database/sql/driver"
	"fmt"
	"strconv"

	"github.com/redoload/redoload/loader/change"
)

// Uint returns a NUMBER that is a count, an id or an SCN. It is 0 for NULL, and
// for anything else that is not a whole number within uint64.
func Uint(v driver.Value) uint64 {
	n, err := strconv.ParseUint(Text(v), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// XID reads the first three values as an undo segment, a slot and a sequence.
func XID(parts []driver.Value) change.XID {
	return change.XID{Segment: uint16(Uint(parts[0])), Slot: uint16(Uint(parts[1])), Sequence: uint32(Uint(parts[2]))}
}

// Text returns a value as text, which is empty for NULL.
func Text(v driver.Value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case []byte:
		return string(v)
	}
	return fmt.Sprint(v)
}

// Quote returns a name from the catalog as an identifier. Oracle allows no double quote in one.
func Quote(name string) string { return `"` + name + `"` }
