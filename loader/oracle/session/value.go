package session

import (
	"database/sql/driver"
	"fmt"
	"strconv"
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
