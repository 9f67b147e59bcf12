package live

import (
	"encoding/json"

	"github.com/redoload/redoload/loader/change"
)

const foldsKey = "logminer/folds"

// folds says from where on DBMS_LOB calls go into an earlier change. A release without this record gave each call
// a change of its own. Whoever has the first of those leaves it out when it comes again, and with it the calls' value.
type folds struct {
	Format int `json:"format"`
	// After is an SCN beyond which no such release has sent a commit.
	After uint64 `json:"after"`
}

// openFolds returns the record if it is yet to be stored. now is the database's SCN.
func (s *Source) openFolds(from change.Stored, now uint64) ([]change.Record, error) {
	s.folds = folds{Format: change.PartVersion}
	if value := from.Records[foldsKey]; value != nil {
		if err := change.CheckPart("the stored record "+foldsKey, value); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(value, &s.folds); err != nil {
			return nil, change.DamagedPosition("the record "+foldsKey, err)
		}
		return nil, nil
	}
	if len(s.progress.Cursor) > 0 {
		s.folds.After = now
	}
	value, _ := json.Marshal(s.folds) // only numbers
	return []change.Record{{Key: foldsKey, Value: value}}, nil
}
