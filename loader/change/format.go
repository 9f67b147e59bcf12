package change

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// PartVersion is the format of each cursor and each record, which states it as "format" or
// "version". One that states none has format 1. They share the number so that a command which
// opens no source can tell that it must leave them alone.
const PartVersion = 1

// ErrNewer is in the chain of each error that Newer makes.
var ErrNewer = errors.New("a newer redoload wrote it")

type newer string

func (n newer) Error() string      { return string(n) }
func (n newer) Is(kind error) bool { return kind == ErrNewer }

// Newer returns the stop for something whose format is above the known one. It is
// not of the kind Damaged, so that not even a reset overwrites it.
func Newer(what string, found, known int) *Error {
	return Stopf("%w", newer(fmt.Sprintf("%s has format %d, and this program reads up to %d", what, found, known))).
		WithCure("run the newer redoload that wrote it")
}

// CheckPart refuses a cursor or a record of a newer format, whatever its shape. Damage is left to its reader.
func CheckPart(what string, part json.RawMessage) error {
	var stated struct{ Format, Version int }
	_ = json.Unmarshal(part, &stated)
	if found := max(stated.Format, stated.Version); found > PartVersion {
		return Newer(what, found, PartVersion)
	}
	return nil
}

// CheckRecords is CheckPart for all of a position's records. A target calls it before it changes anything.
func CheckRecords(records map[string]json.RawMessage) error {
	for _, key := range slices.Sorted(maps.Keys(records)) {
		if err := CheckPart("the stored record "+key, records[key]); err != nil {
			return err
		}
	}
	return nil
}
