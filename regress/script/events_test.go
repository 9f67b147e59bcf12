package script_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/script"
)

func events(t *testing.T, text string) script.Result {
	t.Helper()
	result, err := script.Events(text)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestEventsAreThoseOfTheLogs(t *testing.T) {
	const text = staff + "INSERT INTO staff VALUES (1, 'a'); ALTER SYSTEM SWITCH LOGFILE; COMMIT; TRUNCATE TABLE staff;"
	want := run(t, text)
	want.Logs = nil
	if diff := cmp.Diff(want, events(t, text)); diff != "" || !slices.Equal(want.Switches, []uint64{1_000_001}) {
		t.Error(diff, want.Switches)
	}
}

func TestDDLChangesDefinitionsAndRows(t *testing.T) {
	result := events(t, staff+`INSERT INTO staff VALUES (1, 'a');
		ALTER TABLE staff ADD (age NUMBER(3,-1) DEFAULT -10 NOT NULL, code CHAR(1) DEFAULT 'x');
		ALTER TABLE staff ADD note CLOB;
		ALTER TABLE staff DROP COLUMN name;
		ALTER TABLE staff MODIFY code CHAR(2);
		ALTER TABLE staff MODIFY (age NULL);
		ALTER TABLE staff RENAME COLUMN age TO "years";
		ALTER TABLE staff DROP PRIMARY KEY;
		ALTER TABLE staff ADD CONSTRAINT k PRIMARY KEY (code);
		ALTER TABLE staff DROP (id);
		ALTER TABLE staff RENAME TO crew; RENAME crew TO people;
		ALTER TABLE people ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS; DDL ON people 'GRANT SELECT ON people TO b';
		INSERT INTO people VALUES (NULL, 'y', 'n');
		CREATE TABLE hr.staff (id NUMBER); INSERT INTO staff VALUES (5); DROP TABLE staff PURGE;`)
	var got []string
	for _, e := range result.Events[0] {
		if next := e.NewTable; next != nil {
			line := fmt.Sprint(e.Op, " ", next.Object, " ", next.Name, next.Key)
			for _, column := range next.Columns {
				line += " " + column.Name
			}
			got = append(got, line)
		} else if e.Op.IsDDL() {
			got = append(got, e.SQL)
		}
	}
	want := []string{
		"alter 70001 STAFF[0] ID NAME AGE CODE", "alter 70001 STAFF[0] ID NAME AGE CODE NOTE",
		"alter 70001 STAFF[0] ID AGE CODE NOTE", "alter 70001 STAFF[0] ID AGE CODE NOTE", "alter 70001 STAFF[0] ID AGE CODE NOTE",
		"alter 70001 STAFF[0] ID years CODE NOTE", "alter 70001 STAFF[] ID years CODE NOTE", "alter 70001 STAFF[2] ID years CODE NOTE",
		"alter 70001 STAFF[1] years CODE NOTE", "alter 70001 CREW[1] years CODE NOTE", "alter 70001 PEOPLE[1] years CODE NOTE",
		"ALTER TABLE people ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS", "GRANT SELECT ON people TO b",
		"create 70002 STAFF[] ID", "DROP TABLE staff PURGE",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	got = nil
	for name, rows := range model.Final(model.Committed(slices.Values(result.Events[0]))) {
		for _, row := range rows {
			got = append(got, fmt.Sprintf("%s %s|%s|%s", name, row[0].Text, row[1].Text, row[2].Text))
		}
	}
	slices.Sort(got)
	if diff := cmp.Diff([]string{"HR.PEOPLE -10|x |", "HR.PEOPLE |y |n"}, got); diff != "" {
		t.Error(diff)
	}
	if result.Dictionary != staff || len(result.Tables) != 1 || len(result.Tables[0].Columns) != 2 {
		t.Errorf("the tables at the start are %+v", result.Tables)
	}
}

func TestTheFirstCreateCanBeLogged(t *testing.T) {
	result := events(t, "CREATE /*+ LOGGED */ TABLE a.t (id NUMBER);")
	if e := result.Events[0][1]; e.Op != model.Create || e.SQL != "CREATE TABLE a.t (id NUMBER)" || result.Dictionary != "" {
		t.Errorf("the event is %+v, and the dictionary %q", e, result.Dictionary)
	}
}

func TestLOBCalls(t *testing.T) {
	result := events(t, `CREATE TABLE a.t (c CLOB, b BLOB); INSERT INTO t VALUES ('😀' || REPEAT('ab', 2), EMPTY_BLOB());
		DBMS_LOB.APPEND(c, 'c') ON t; DBMS_LOB.WRITE(c, 2, 'é') ON t; DBMS_LOB.ERASE(c, 2, 3) ON t;
		DBMS_LOB.WRITE(b, 3, 'c3a9') ON t; DBMS_LOB.TRIM(b, 3) ON t; DBMS_LOB.TRIM(c, 0) ON t;`)
	var got []string
	for _, e := range result.Events[0][1:] {
		if got = append(got, fmt.Sprintf("%s|%x", e.After[0].Text, e.After[1].Stored)); slices.ContainsFunc(e.After, model.Value.IsNull) {
			t.Errorf("%v has a NULL", e.After)
		}
	}
	want := []string{"😀abab|", "😀ababc|", "😀ébabc|", "😀é  bc|", "😀é  bc|0000c3a9", "😀é  bc|0000c3", "|0000c3"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestImpossibleDDLAndCallsAreRefused(t *testing.T) {
	const start = "CREATE TABLE a.t (id NUMBER, name VARCHAR2(5), c CLOB); INSERT INTO t VALUES (1, 'abc', 'c'), (1, NULL, 'c');"
	for text, want := range map[string]string{
		"ALTER TABLE t ADD name DATE;":           "already has a column NAME",
		"ALTER TABLE t ADD born DATE NOT NULL;":  "BORN cannot be NULL",
		"ALTER TABLE t ADD PRIMARY KEY (id);":    "would not be unique",
		"ALTER TABLE t MODIFY name VARCHAR2(2);": "holds 'abc'",
		"ALTER TABLE t MODIFY name DATE;":        "holds 'abc'",
		"ALTER TABLE t ADD d DATE DEFAULT now;":  "without applying it",
		"B: ALTER TABLE t DROP COLUMN c;":        "T is busy",
		"DROP TABLE t; DELETE FROM t;":           "0 tables are named T",
		"DBMS_LOB.TRIM(c, 2) ON t;":              "out of range",
		"DBMS_LOB.APPEND(name, 'a') ON t;":       "needs a CLOB",
		"UPDATE t SET name = EMPTY_CLOB();":      "can be empty",
	} {
		if _, err := script.Events(start + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
	if _, err := script.Run(staff+"DROP TABLE staff; DELETE FROM staff;", t.TempDir()); err == nil || !strings.Contains(err.Error(), "STAFF") {
		t.Errorf("a change after a DROP gave %v", err)
	}
}
