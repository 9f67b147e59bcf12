package ddl

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/redoload/redoload/regress/recorded"
)

type recordedColumn struct {
	Name, Type                   string
	NotNull                      bool `json:"not_null"`
	Identity, Virtual, Invisible bool
}

type recordedResult struct {
	Effect, Owner, Table string
	Columns              []recordedColumn
	PrimaryKey           []string `json:"primary_key"`
	Names                []string
	NewName              string `json:"new_name"`
}

func asRecorded(columns ...Column) []recordedColumn {
	var got []recordedColumn
	for _, c := range columns {
		got = append(got, recordedColumn{c.Name, c.Type.Written, c.NotNull, c.Identity, c.Virtual, c.Invisible})
	}
	return got
}

// result puts a statement in the recorded cases' terms.
func result(t *testing.T, s Statement) recordedResult {
	t.Helper()
	if s.Err != nil && !s.AsSelect {
		t.Fatal(s.Err)
	}
	r := recordedResult{Owner: s.Owner, Table: s.Name, Effect: map[Kind]string{
		CreateTable: "create_as_select", DropTable: "drop_table", TruncateTable: "truncate_table", FlashbackTable: "flashback_table",
	}[s.Kind]}
	switch s.Kind {
	case Other:
		return recordedResult{Effect: "ignore"}
	case DropUser, DropTablespace, DropSnapshot, EmptyCluster:
		return recordedResult{Effect: "indirect"}
	case AlterTable:
		r.Effect = "no_column_change"
	}
	if s.Table != nil {
		r.Effect, r.Columns, r.PrimaryKey = "create_table", asRecorded(s.Table.Columns...), s.Table.Key.Columns
	}
	for _, c := range s.Changes {
		effect := map[Action]string{
			AddColumn: "add_columns", ModifyColumn: "modify_columns", DropColumn: "drop_columns", SetUnused: "set_unused",
			RenameColumn: "rename_column", RenameTable: "rename_table", AddKey: "add_primary_key",
			DropConstraint: "drop_constraint", ReplaceRows: "partition_rows",
		}[c.Action]
		switch {
		case effect == "", c.Key.Unique:
			continue
		case c.Action == AddColumn, c.Action == ModifyColumn:
			r.Columns = append(r.Columns, asRecorded(c.Column)...)
		case c.Action == AddKey:
			r.PrimaryKey = c.Key.Columns
		case c.Name != "":
			r.Names = append(r.Names, c.Name)
		case c.Action == DropConstraint:
			effect = "drop_primary_key"
		}
		if r.NewName = c.To; r.Effect == "no_column_change" {
			r.Effect = effect
		}
	}
	return r
}

func TestRecordedStatements(t *testing.T) {
	for _, c := range recorded.Lines[struct {
		ID, SQL string
		Expect  recordedResult
	}](t, "ddl", "statements.jsonl") {
		t.Run(c.ID, func(t *testing.T) {
			for _, s := range []Statement{parseOne(t, c.SQL), ParseOne(c.SQL)} {
				if diff := cmp.Diff(c.Expect, result(t, s), cmpopts.EquateEmpty()); diff != "" {
					t.Error(c.SQL, diff)
				}
			}
		})
	}
}

func TestRecordedSequences(t *testing.T) {
	for _, c := range recorded.Lines[struct {
		ID     string
		Before []recordedColumn `json:"columns_before"`
		Steps  []struct {
			SQL string
			recordedResult
		}
	}](t, "ddl", "sequences.jsonl") {
		t.Run(c.ID, func(t *testing.T) {
			table := &Table{}
			for _, c := range c.Before {
				table.Columns = append(table.Columns, Column{Name: c.Name, Type: Type{Written: c.Type}, NotNull: c.NotNull})
			}
			for _, step := range c.Steps {
				s := ParseOne(step.SQL)
				effect := result(t, s).Effect
				switch s.Kind {
				case CreateTable:
					table = s.Table
				case DropTable:
					table = &Table{}
				}
				for _, change := range s.Changes {
					if err := table.Follow(change); err != nil {
						t.Fatal(step.SQL, err)
					}
				}
				got := recordedResult{Effect: effect, Columns: asRecorded(table.Columns...), PrimaryKey: table.Key.Columns}
				if diff := cmp.Diff(step.recordedResult, got, cmpopts.EquateEmpty()); diff != "" {
					t.Error(step.SQL, diff)
				}
			}
		})
	}
}

func TestRecordedSetup(t *testing.T) {
	script, err := os.ReadFile(recorded.Path(t, "redo-logs", "oracle-23-free", "setup.sql"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := outline(t, string(script)), "1 other; 4 TEST_CDC(ID NUMBER, NAME VARCHAR2(100)) key[ID]; 9 alter TEST_CDC"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
