package dump

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/regress/recorded"
)

type object = map[string]any

// plain returns a value as generic JSON.
func plain(t *testing.T, value any) (o object) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &o)
	}
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// agree compares the named members of two lists of objects.
func agree(t *testing.T, what string, want, got []object, names ...string) {
	t.Helper()
	pick := func(list []object) (picked []object) {
		for _, o := range list {
			picked = append(picked, object{})
			for _, name := range names {
				picked[len(picked)-1][name] = o[name]
			}
		}
		return picked
	}
	for _, o := range want {
		for _, name := range names {
			if _, found := o[name]; !found {
				t.Fatalf("%s: the recording has no %s", what, name)
			}
		}
	}
	if diff := cmp.Diff(pick(want), pick(got)); diff != "" {
		t.Errorf("%s (-recorded +read):\n%s", what, diff)
	}
}

// view is what the reader sees, in the recording's terms.
type view struct {
	Totals       object   `json:"totals"`
	Files        []object `json:"files"`
	Transactions []object `json:"transactions"`
	Rows         []object `json:"row_changes"`
	ClusterKeys  []object `json:"cluster_key_changes"`
}

func read(t *testing.T, headers []*logfile.Header) view {
	var got view
	pending := map[string][]object{}
	all := Options{Summary: true, Transactions: true, Records: true, Checksums: true}
	err := Logs(t.Context(), headers, all, func(item Item) error {
		o := plain(t, item)
		switch item := item.(type) {
		case *Log:
			o["db_name"], o["next_available_block"], o["lwn_groups"] = o["database"], o["blocks"], o["groups"]
			got.Files = append(got.Files, o)
		case *Totals:
			o["row_changes_by_op"] = object{"insert": o["inserts"], "update": o["updates"], "delete": o["deletes"]}
			got.Totals = o
		case *Record:
			for _, event := range item.Events {
				if event.RowID == "" {
					continue
				}
				row := object{"before": object{}, "after": object{}, "supplemental": object{}, "op": event.What}
				for _, source := range []object{o, plain(t, event)} {
					for name, value := range source {
						row[name] = value
					}
				}
				key := fmt.Sprint(event.Container, event.XID)
				pending[key] = append(pending[key], row)
			}
		case *Transaction:
			got.Transactions = append(got.Transactions, o)
			for _, row := range pending[fmt.Sprint(item.Container, item.XID)] {
				if row["commit_scn"] = o["commit_scn"]; row["cluster_key"] == true {
					got.ClusterKeys = append(got.ClusterKeys, row)
				} else {
					got.Rows = append(got.Rows, row)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestRecordedLogs(t *testing.T) {
	sets, _ := filepath.Glob(recorded.Path(t, "redo-logs", "*", "expected.json"))
	if len(sets) == 0 {
		t.Fatal("the recorded data has no set of logs")
	}
	for _, path := range sets {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var want view
			data, err := os.ReadFile(path)
			if err == nil {
				err = json.Unmarshal(data, &want)
			}
			if err != nil {
				t.Fatal(err)
			}
			var headers []*logfile.Header
			for _, file := range want.Files {
				header, err := logfile.ReadHeader(filepath.Join(dir, file["name"].(string)), true)
				if err != nil {
					t.Fatal(err)
				}
				headers = append(headers, header)
			}
			got := read(t, headers)

			agree(t, "totals", []object{want.Totals}, []object{got.Totals},
				"records", "vectors", "committed", "rolled_back", "open_at_end", "row_changes_by_op", "cluster_key_changes")
			agree(t, "files", want.Files, got.Files, "byte_order", "block_size", "dbid", "db_name", "activation", "resetlogs_id",
				"resetlogs_scn", "thread", "sequence", "next_available_block", "first_scn", "first_time", "next_scn", "next_time",
				"lwn_groups", "records", "records_with_vectors", "vectors", "vectors_by_opcode")
			agree(t, "transactions", want.Transactions, got.Transactions, "xid", "con_id", "begin_scn", "begin_rba",
				"commit_scn", "commit_rba", "commit_time", "outcome", "row_changes", "cluster_key_changes")
			sessions := func(transactions []object) (list []object) {
				for _, transaction := range transactions {
					if session, ok := transaction["session"].(object); ok {
						list = append(list, session)
					}
				}
				return list
			}
			agree(t, "sessions", sessions(want.Transactions), sessions(got.Transactions), "sid", "serial", "login_user")
			change := []string{"xid", "con_id", "scn", "sub_scn", "commit_scn", "rba", "time", "op", "obj", "data_obj", "rowid",
				"before", "after", "supplemental"}
			agree(t, "row changes", want.Rows, got.Rows, change...)
			// Where the log gives no first column, the recording numbers a deleted cluster key from 0.
			for _, key := range want.ClusterKeys {
				if before := key["before"].(object); before["0"] != nil {
					renumbered := object{}
					for i := range len(before) {
						renumbered[fmt.Sprint(i+1)] = before[fmt.Sprint(i)]
					}
					key["before"] = renumbered
				}
			}
			agree(t, "cluster keys", want.ClusterKeys, got.ClusterKeys, change...)
		})
	}
}
