package mapping

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// Through returns the way of loaded rows through one map alone. Its result is nil
// for a row that is filtered out, and valid until the next call.
func (m *Mapper) Through(of *change.Map) func(*change.Row) (*change.Row, error) {
	r, f := m.routeOf(of), facts{loaded: time.Now(), sequence: 1}
	var b batch
	var out change.Row
	return func(row *change.Row) (*change.Row, error) {
		b.reset()
		out = *row
		if passes, err := r.pass(&out, row, &b.store, &f); !passes || err != nil {
			return nil, err
		}
		return &out, nil
	}
}

// PicksChanges reports whether a map has a filter that goes by the change, and not by the row.
func (m *Mapper) PicksChanges(of *change.Map) bool { return len(m.routeOf(of).changeFilters) > 0 }

// Dropped returns, by destination, the Path of a map that the records have and the mapper lacks.
func (m *Mapper) Dropped(records map[string]json.RawMessage) map[string]string {
	dropped := map[string]string{}
	for key, value := range records {
		paths := Paths(map[string]json.RawMessage{key: value})
		var then fingerprint
		if len(paths) > 0 && !slices.ContainsFunc(m.Maps, func(each *change.Map) bool { return recordKey(each) == key }) && json.Unmarshal(value, &then) == nil {
			dropped[then.Destination] = paths[0]
		}
	}
	return dropped
}
