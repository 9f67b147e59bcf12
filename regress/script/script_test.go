package script_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/script"
)

const staff = "CREATE TABLE hr.staff (id NUMBER(4) PRIMARY KEY, name VARCHAR2(5));\n"

func run(t *testing.T, text string) script.Result {
	t.Helper()
	result, err := script.Run(text, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func committed(events []model.Event) []string {
	var lines []string
	for c := range model.Committed(slices.Values(events)) {
		line := fmt.Sprint(c.CommitSCN-1_000_000, " ", c.XID, " ", c.Op)
		for _, value := range slices.Concat(c.Before, c.After) {
			line += " " + value.Text
		}
		lines = append(lines, strings.TrimSpace(line+" "+c.SQL))
	}
	return lines
}

func TestSessionsSavepointsAndDDL(t *testing.T) {
	result := run(t, staff+`
		insert into staff values (1, 'a'), (2, 'b');
		B: INSERT INTO hr.staff (name, id) VALUES ('it''s', 9); -- commits first
		SAVEPOINT s; DELETE FROM staff WHERE id = 2 AND name = 'b'; ROLLBACK TO SAVEPOINT s;
		UPDATE staff SET id = id + 1;
		B: COMMIT; COMMIT /*+ SAME_SCN */;
		UPDATE staff SET name = NULL WHERE id = 9; ROLLBACK;
		SELECT * FROM staff WHERE id = 9 FOR UPDATE;
		ALTER TABLE staff ADD (age NUMBER DEFAULT 1);
		B: TRUNCATE TABLE hr.staff;
		INSERT INTO staff VALUES (9, 'open', 1);`)
	want := []string{
		"8 2.0.100 insert 9 it's", "8 1.0.100 insert 1 a", "8 1.0.100 insert 2 b",
		"8 1.0.100 update 1 a 2 a", "8 1.0.100 update 2 b 3 b",
		"14 5.0.100 alter ALTER TABLE staff ADD (age NUMBER DEFAULT 1)", "16 6.0.100 truncate TRUNCATE TABLE hr.staff",
	}
	if diff := cmp.Diff(want, committed(result.Events[0])); diff != "" {
		t.Error(diff)
	}
	if result.Dictionary != staff || result.Tables[0].Object != 70001 {
		t.Errorf("dictionary %q, object %d", result.Dictionary, result.Tables[0].Object)
	}
}

func TestContainersShareIDsAndNothingElse(t *testing.T) {
	result := run(t, staff+`SET container = 3; INSERT INTO staff VALUES (1, 'three');
		SET container = 4; INSERT INTO staff VALUES (1, 'four'); COMMIT;
		SET container = 3; COMMIT;`)
	got := slices.Concat(committed(result.Events[3]), committed(result.Events[4]))
	if diff := cmp.Diff([]string{"4 1.0.100 insert 1 three", "3 1.0.100 insert 1 four"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestLiterals(t *testing.T) {
	for _, c := range []struct{ declared, literal, text string }{
		{"NUMBER", "-.50", "-0.5"},
		{"NUMBER(5,-2)", "12e2", "1200"},
		{"NUMBER(*,1)", "12.5", "12.5"},
		{"BINARY_FLOAT", "'-Infinity'", "-Infinity"},
		{"BINARY_DOUBLE", "1e21", "1e+21"},
		{"BOOLEAN", "true", "true"},
		{"CHAR(3 CHAR) NOT NULL", "'é'", "é  "},
		{"NVARCHAR2(9)", `UNISTR('a\0009\\\D83D\DE00')`, "a\t\\😀"},
		{"NCHAR(2)", "N'x'", "x "},
		{"LONG", "'NULL'", "NULL"},
		{"DATE", "DATE '-0300-06-01'", "-0299-06-01T00:00:00"},
		{"TIMESTAMP(3)", "TIMESTAMP '2026-03-07 01:44:39.50'", "2026-03-07T01:44:39.5"},
		{"TIMESTAMP WITH TIME ZONE", "'2026-07-07 01:44:39 Europe/Berlin'", "2026-07-07T01:44:39+02:00"},
		{"TIMESTAMP(0) WITH LOCAL TIME ZONE", "'2026-03-07 01:44:39 +03:00'", "2026-03-06T22:44:39+00:00"},
		{"INTERVAL YEAR(2) TO MONTH", "INTERVAL '-0-3' YEAR TO MONTH", "-P0Y3M"},
		{"INTERVAL DAY TO SECOND", "INTERVAL '2 12:23:34.456' DAY TO SECOND", "P2DT12H23M34.456S"},
		{"RAW(2)", "HEXTORAW('00ff')", "AP8="},
		{"UROWID", "'AAARwWAAYAAAAAOAAA'", "AAARwWAAYAAAAAOAAA"},
	} {
		result := run(t, fmt.Sprintf("CREATE TABLE t (v %s); INSERT INTO t VALUES (%s);", c.declared, c.literal))
		if got := result.Events[0][1].After[0].Text; got != c.text {
			t.Errorf("%s in %s is %q, want %q", c.literal, c.declared, got, c.text)
		}
	}
	result := run(t, `CREATE TABLE t (a DATE, "b" CLOB, CONSTRAINT k PRIMARY KEY (a)); INSERT INTO t (a) VALUES (BYTES('C1FF'));`)
	if got := result.Events[0][1].Key()[0].Stored; got != "\xc1\xff" {
		t.Errorf("the planted bytes are %x", got)
	}
}

func TestLogsFollowSwitchesAndOptions(t *testing.T) {
	result := run(t, staff+`SET scn = 500; INSERT INTO staff VALUES (1, 'a');
		ALTER SYSTEM SWITCH LOGFILE; ALTER SYSTEM SWITCH LOGFILE; COMMIT;
		SET resetlogs_id = 7; SET resetlogs_scn = 504; SET sequence = 1; SET version = 12.1; SET timezone = 'Asia/Tokyo';
		DELETE FROM staff; COMMIT; ALTER SYSTEM SWITCH LOGFILE;`)
	var got []string
	for _, log := range result.Logs {
		got = append(got, fmt.Sprint(log.Path[strings.LastIndex(log.Path, "arch"):], " ", log.FirstSCN, " ", log.NextSCN))
	}
	want := []string{"arch1_1_1100000000.dbf 500 501", "arch1_2_1100000000.dbf 501 502", "arch1_3_1100000000.dbf 502 504", "arch1_1_7.dbf 504 506"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLaterStatementsLeaveEarlierLogsAlone(t *testing.T) {
	first := staff + "SET strands = 3; SET extras = 0.5; INSERT INTO staff VALUES (1, 'a'), (2, 'b'); ALTER SYSTEM SWITCH LOGFILE;"
	if !bytes.Equal(firstLog(t, first), firstLog(t, first+"DELETE FROM staff; COMMIT;")) {
		t.Error("the first log differs")
	}
}

func firstLog(t *testing.T, text string) []byte {
	t.Helper()
	data, err := os.ReadFile(run(t, text).Logs[0].Path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEachHintChangesTheLog(t *testing.T) {
	seen := map[string]string{}
	for _, hint := range []string{"", "ARRAY", "TWO_PIECES", "MULTI_BLOCK_UNDO", "COMPRESSED", "DIRECT", "ENCRYPTED"} {
		log := string(firstLog(t, staff+"INSERT /*+ "+hint+" */ INTO staff VALUES (1, 'a'), (2, 'b'); COMMIT;"))
		if other, same := seen[log]; same {
			t.Errorf("%q and %q give the same log", hint, other)
		}
		seen[log] = hint
	}
}

func TestMistakesNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"INSERT INTO staff VALUES (1, 'b');":                   "3:1: the primary key would not be unique",
		"B: INSERT INTO staff VALUES (1, 'b');":                "3:1: another transaction holds the lock",
		"B: DELETE FROM staff;":                                "3:1: no row matches",
		"B: TRUNCATE TABLE staff;":                             "3:1: STAFF is busy",
		"INSERT INTO staff VALUES (NULL, 'b');":                "ID cannot be NULL",
		"INSERT INTO staff VALUES (2.5, 'b');":                 "'2.5' in ID NUMBER(4): it does not fit",
		"UPDATE staff SET name = 'too long';":                  "it does not fit",
		"UPDATE staff SET age = 1;":                            "STAFF has no column AGE",
		"UPDATE /*+ DIRECT */ staff SET id = 2;":               "for inserts only",
		"DELETE /*+ FAST */ FROM staff;":                       "is not one of ARRAY",
		"DELETE FROM other;":                                   "0 tables are named OTHER",
		"SAVEPOINT s; COMMIT; ROLLBACK TO s;":                  "3:22: the transaction has no savepoint S",
		"SET dbid = 5;":                                        "a transaction is still open",
		"SET colour = red;":                                    "set colour: there is no such option",
		"SET scn = 5; COMMIT;":                                 "already reached SCN 1000001",
		"COMMIT; SET block_size = 100; DELETE FROM staff;":     "the block size is 512",
		"INSERT INTO staff VALUES (2, 'b'); INSERT staff (1);": "3:43: unexpected token",
	} {
		_, err := script.Render(staff+"INSERT INTO staff VALUES (1, 'a');\n"+text, t.TempDir())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}
