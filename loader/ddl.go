package loader

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
)

// ddlRecord is the key of the record that holds a metDDL.
const ddlRecord = "ddl"

// metDDL is a DDL that the loader has reached and not yet passed. It is stored before the loader
// or the operator alters the target, so that the next run does not hold the tables to their earlier shape.
type metDDL struct {
	SCN    uint64   `json:"scn"`
	Tables []string `json:"tables"`
	// Stopped says that On_DDL~stop has stopped a run here, and Accepted that the operator lets the next one pass.
	Stopped  bool `json:"stopped,omitempty"`
	Accepted bool `json:"accepted,omitempty"`
}

// metIn takes a record that cannot be read for none. That only makes the run stricter.
func metIn(records map[string]json.RawMessage) (met metDDL) {
	if json.Unmarshal(records[ddlRecord], &met) != nil {
		return metDDL{}
	}
	return met
}

func (met metDDL) record() change.Record {
	value, _ := json.Marshal(met) // only strings and numbers
	return change.Record{Key: ddlRecord, Value: value}
}

// meetDDL comes before the target is prepared for a DDL's checkpoint. earlier are the maps that it ends.
func (l *Loader) meetDDL(ctx context.Context, checkpoint change.Checkpoint, earlier, fresh []*change.Map) error {
	_, keepsTables := l.Target.(change.TableKeeper)
	met := metDDL{Tables: mapping.Altered(earlier, fresh), Stopped: l.Plan.OnDDL == grammar.DDLStop}
	if len(met.Tables) == 0 || !met.Stopped && !keepsTables || checkpoint.Rows == nil {
		return nil
	}
	var statement string
	err := checkpoint.Rows.Scan(func(batch []change.Row) error {
		met.SCN, statement = batch[0].SCN, batch[0].SQL
		return nil
	})
	if err != nil {
		return err
	}
	if l.Plan.OnDDL == grammar.DDLIgnore {
		slog.Warn(fmt.Sprintf("On_DDL is ignore, so the target is not altered for the DDL at SCN %d: %.500q", met.SCN, statement))
	}
	if stored := metIn(l.records); stored.SCN == met.SCN && stored.Accepted {
		return nil
	} else if stored.SCN != met.SCN || stored.Stopped != met.Stopped || !slices.Equal(stored.Tables, met.Tables) {
		err = l.commit(ctx, nil, l.position, []change.Record{met.record()})
	}
	if err != nil || !met.Stopped {
		return err
	}
	cure := "get the readers of the messages ready for it"
	if keepsTables {
		cure = "make the same change to the target's table"
	}
	return change.Stopf("On_DDL is stop, and this changes the columns or the key of %s: %.500q", strings.Join(met.Tables, " and "), statement).
		WithCure(`%s, run "redoload position FILE --accept", and run again; or run once with On_DDL~follow`, cure)
}

// passDDL returns the rows that the target gets of a DDL's checkpoint, and the records that go with them.
func (l *Loader) passDDL(rows change.Rows, mapper *mapping.Mapper) (change.Rows, []change.Record, error) {
	var records []change.Record
	if l.records[ddlRecord] != nil {
		records = []change.Record{{Key: ddlRecord}}
	}
	if _, keepsTables := l.Target.(change.TableKeeper); keepsTables || l.Plan.OnDDL != grammar.DDLIgnore || rows == nil {
		return rows, records, nil
	}
	// A new table empties one that is left of its name, and new ROWIDs may stop the run: neither can be left out.
	kept := change.Filter(rows, func(row *change.Row) bool {
		if row.Creates {
			row.Op, row.Creates, row.Own = change.Truncate, false, true
		}
		return row.Op != change.DDL || row.Moves && mapper.KeyedByRowID(row.Table)
	})
	rows = nil
	err := kept.Scan(func([]change.Row) error {
		rows = kept
		return nil
	})
	return rows, records, err
}

// acceptDDL lets the next run pass the DDL that the last one stopped at.
func acceptDDL(stored change.Stored, moved *Moved) []change.Record {
	met := metIn(stored.Records)
	if !met.Stopped || met.Accepted {
		return nil
	}
	met.Accepted = true
	moved.Accepted = append(moved.Accepted, fmt.Sprintf("the DDL on %s at SCN %d", strings.Join(met.Tables, " and "), met.SCN))
	return []change.Record{met.record()}
}
