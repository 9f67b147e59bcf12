package ddl

import (
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/regress/recorded"
)

type recordedColumn struct {
	Name, Type                   string
	NotNull                      bool `json:"not_null"`
	Identity, Virtual, Invisible bool
}

type recordedStatement struct {
	ID, SQL string
	Expect  struct {
		Effect, Owner, Table string
		Columns              []recordedColumn
		PrimaryKey           []string `json:"primary_key"`
	}
}

func TestRecordedStatements(t *testing.T) {
	for _, c := range recorded.Lines[recordedStatement](t, "ddl", "statements.jsonl") {
		t.Run(c.ID, func(t *testing.T) {
			s, want := parseOne(t, c.SQL), c.Expect
			if (s.Err != nil) != (want.Effect == "create_as_select") {
				t.Fatalf("%s gave the error %v", want.Effect, s.Err)
			}
			if s.Kind != Other && (s.Owner != want.Owner || s.Name != want.Table) {
				t.Errorf("got the table %s.%s, want %s.%s", s.Owner, s.Name, want.Owner, want.Table)
			}
			has := func(action Action) bool {
				return slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Action == action })
			}
			var ok bool
			switch want.Effect {
			case "create_table":
				var got []recordedColumn
				for _, c := range s.Table.Columns {
					got = append(got, recordedColumn{c.Name, c.Type.Written, c.NotNull, c.Identity, c.Virtual, c.Invisible})
				}
				if diff := cmp.Diff(want.Columns, got); diff != "" {
					t.Error(diff)
				}
				ok = slices.Equal(s.Table.Key.Columns, want.PrimaryKey)
			case "create_as_select":
				ok = s.Kind == CreateTable
			case "add_primary_key":
				ok = len(s.Changes) == 1 && slices.Equal(s.Changes[0].Key.Columns, want.PrimaryKey)
			case "add_columns", "drop_columns", "set_unused", "rename_column":
				ok = has(AlterColumns)
			case "modify_columns":
				// A new default alone changes nothing in a stored row.
				ok = has(AlterColumns) || !slices.ContainsFunc(want.Columns, func(c recordedColumn) bool { return c.Type != "" })
			case "drop_primary_key", "drop_constraint":
				ok = has(AlterConstraint)
			case "rename_table":
				ok = has(RenameTable)
			case "drop_table":
				ok = s.Kind == DropTable
			default:
				ok = s.Kind != CreateTable && s.Kind != DropTable && !has(AlterColumns) && !has(AddKey) && !has(RenameTable)
			}
			if !ok {
				t.Errorf("want %s, got %+v %+v", want.Effect, s, s.Table)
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
