package mapping

import (
	"encoding/json"
	"maps"

	"github.com/redoload/redoload/loader/change"
)

// waitingIn names the tables whose load has yet to empty them.
func waitingIn(progress change.Progress) map[string]bool {
	names := map[string]bool{}
	for name, stored := range progress.Loads {
		var load struct {
			Truncate bool `json:"truncate"`
		}
		if json.Unmarshal(stored, &load) == nil && load.Truncate {
			names[name] = true
		}
	}
	return names
}

// Due returns the tables to Follow before a checkpoint's rows, or nil if the maps still serve.
// They change with DDL, and when a table begins or ends its wait for a load.
func (m *Mapper) Due(checkpoint change.Checkpoint) []*change.Table {
	before := m.waiting
	if m.waiting = waitingIn(checkpoint.Progress); checkpoint.Tables != nil || maps.Equal(before, m.waiting) {
		return checkpoint.Tables
	}
	return m.tables
}
