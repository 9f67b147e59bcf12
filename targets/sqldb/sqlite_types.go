package sqldb

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

func (s *sqlite) columnType(m *change.Map, column int) string { return s.typeOf(&m.Columns[column]) }

func (*sqlite) typeOf(source *change.Column) string {
	switch {
	case source.Type == change.Boolean || fitsInt64(source):
		return "INTEGER"
	case source.Type == change.BinaryFloat || source.Type == change.BinaryDouble:
		return "REAL"
	case source.Type.IsBinary():
		return "BLOB"
	}
	return "TEXT"
}

// affinity is what SQLite converts a column's values to. NUMERIC stores values
// as INTEGER does, and BLOB converts nothing.
func (s *sqlite) affinity(declared string) string {
	declared = s.fold(declared)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(declared, w) })
	}
	switch {
	case has("int"):
		return "INTEGER"
	case has("char", "clob", "text"):
		return "TEXT"
	case has("blob") || declared == "":
		return "BLOB"
	case has("real", "floa", "doub"): //nolint:misspell // SQLite looks for these four letters
		return "REAL"
	}
	return "INTEGER"
}

func (s *sqlite) converter(source *change.Column, target layoutColumn) (converter, error) {
	wanted, affinity := s.typeOf(source), s.affinity(target.declared)
	switch {
	case wanted == "BLOB":
		return toBytes, nil
	case wanted == "REAL":
		if affinity == "REAL" || affinity == "BLOB" {
			return toSQLiteReal, nil
		}
	case wanted == "INTEGER" && affinity != "REAL":
		if source.Type == change.Boolean {
			return toBit(source), nil
		}
		return toInteger(source), nil
	case affinity == "TEXT" || affinity == "BLOB" || isTime(source.Type):
		// No date or interval looks like a number, so no affinity touches it.
		return toText(source), nil
	case affinity == "INTEGER" && source.Type == change.Number && source.Scale <= 0:
		return toInteger(source), nil
	}
	return nil, fmt.Errorf("its type %s would round or alter values of %s; it needs %s", target.declared, source.Declared, wanted)
}

// toSQLiteReal keeps NaN as text, because SQLite stores a NaN as NULL.
func toSQLiteReal(data []byte) (any, error) {
	f, err := decode.Float(data)
	if math.IsNaN(f) {
		return "NaN", err
	}
	return f, err
}

func (*sqlite) ownTypes() (name, integer, text string) { return "TEXT", "INTEGER", "TEXT" }
