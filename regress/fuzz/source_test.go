package fuzz

import (
	"encoding/json"
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// mostCheckpoints is far more than any input here can fill.
const mostCheckpoints = 100_000

// drain opens a source where a target stands, and decodes what it gives. It goes on until an error, which is
// io.EOF at the end, or until it has enough rows. It returns where the target then stands.
func drain(t testing.TB, source change.Source, from change.Stored, enough int) (rows int, to change.Stored, err error) {
	defer source.Close()
	to.Records = map[string]json.RawMessage{}
	maps.Copy(to.Records, from.Records)
	commit := func(progress change.Progress, records []change.Record) {
		to.Position = &change.Position{Progress: progress}
		for _, r := range records {
			if to.Records[r.Key] = r.Value; r.Value == nil {
				delete(to.Records, r.Key)
			}
		}
	}
	opened, err := source.Open(t.Context(), from, change.Resume)
	commit(opened.Progress, opened.Records)
	for steps := 0; err == nil && rows < enough; steps++ {
		if steps > mostCheckpoints {
			t.Fatal("the source does not advance")
		}
		var checkpoint change.Checkpoint
		if checkpoint, err = source.Next(t.Context(), change.Limit{Transactions: 1, Interval: time.Hour}); checkpoint.Rows != nil {
			err = errors.Join(err, checkpoint.Rows.Scan(func(batch []change.Row) error {
				rows += len(batch)
				decodeAll(batch)
				return nil
			}))
		}
		commit(checkpoint.Progress, checkpoint.Records)
		source.Done(checkpoint)
	}
	return rows, to, err
}

// decodeAll does what an encoder would, which trusts a row to fit its table.
func decodeAll(rows []change.Row) {
	for _, row := range rows {
		for _, image := range [][]change.Value{row.Before, row.After} {
			for i, value := range image {
				if data := value.Data(); len(data) > 0 {
					_, _ = decode.Append(nil, &row.Table.Columns[i], data)
				}
			}
		}
	}
}
