package mined_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/script"
)

const staff = "CREATE TABLE hr.staff (id NUMBER PRIMARY KEY, name VARCHAR2(9));"

func events(t *testing.T, text string) []model.Event {
	t.Helper()
	result, err := script.Events(text)
	if err != nil {
		t.Fatal(err)
	}
	return result.Events[0]
}

// lastTransaction returns the rows after the last START.
func lastTransaction(t *testing.T, o mined.Options, text string) []mined.Row {
	t.Helper()
	var rows []mined.Row
	for _, row := range mined.All(o, slices.Values(events(t, text))) {
		if rows = append(rows, row); row.Code == mined.CodeStart {
			rows = nil
		}
	}
	return rows
}

func sqlOf(rows []mined.Row) (texts []string) {
	for _, row := range rows {
		texts = append(texts, row.SQL)
	}
	return texts
}

func TestLiterals(t *testing.T) {
	for _, c := range []struct{ declared, written, want string }{
		{"NUMBER", "0.5", "'.5'"},
		{"NUMBER", "-0.05", "'-.05'"},
		{"NUMBER", "9.9e125", "'9.9E+125'"},
		{"NUMBER", "-1e-130", "'-1.0E-130'"},
		{"BINARY_FLOAT", "1.5e10", "'1.50000005E+010'"},
		{"BINARY_DOUBLE", "-0.1", "'-1.0000000000000001E-001'"},
		{"BINARY_DOUBLE", "-Infinity", "'-Inf'"},
		{"BINARY_FLOAT", "NaN", "'Nan'"},
		{"NVARCHAR2(9)", `'\é😀`, `UNISTR('''\\\00E9\D83D\DE00')`},
		{"DATE", "0099-06-01", "TO_DATE(' 0099-06-01 00:00:00', 'SYYYY-MM-DD HH24:MI:SS')"},
		{"TIMESTAMP", "-0001-06-01", "TO_TIMESTAMP('-0001-06-01 00:00:00.000000000')"},
		{"TIMESTAMP WITH TIME ZONE", "2026-07-07 01:44:39 Europe/Berlin", "TO_TIMESTAMP_TZ(' 2026-07-07 01:44:39.000000000 +02:00')"},
		{"TIMESTAMP WITH LOCAL TIME ZONE", "2026-03-07 01:44:39.25 +03:00", "TO_TIMESTAMP_TZ(' 2026-03-06 22:44:39.250000000')"},
		{"INTERVAL YEAR TO MONTH", "-0-3", "TO_YMINTERVAL('-00-03')"},
		{"INTERVAL DAY TO SECOND(0)", "-2 3:04:05", "TO_DSINTERVAL('-02 03:04:05')"},
		{"RAW(2)", "00FF", "HEXTORAW('00ff')"},
	} {
		kind := model.ParseType(c.declared)
		value, err := script.Value(kind, c.written)
		if got := mined.Literal(kind, value); err != nil || got != c.want {
			t.Errorf("%s in %s is %s, want %s (%v)", c.written, c.declared, got, c.want, err)
		}
	}
}

func TestChangesAndTheirUndo(t *testing.T) {
	rows := lastTransaction(t, mined.Options{}, staff+`INSERT INTO staff VALUES (1, NULL);
		UPDATE staff SET name = 'b'; DELETE FROM staff; ROLLBACK;`)
	want := []string{
		`insert into "HR"."STAFF"("ID","NAME") values ('1',NULL)`,
		`update "HR"."STAFF" set "NAME" = 'b' where "ID" = '1' and "NAME" IS NULL`,
		`delete from "HR"."STAFF" where "ID" = '1' and "NAME" = 'b'`,
		`insert into "HR"."STAFF"("ID","NAME") values ('1','b')`,
		`update "HR"."STAFF" set "NAME" = NULL`,
		`delete from "HR"."STAFF" where ROWID = '` + rows[0].RowID + `'`,
		"rollback",
	}
	if diff := cmp.Diff(want, sqlOf(rows)); diff != "" {
		t.Fatal(diff)
	}
	for i, row := range rows[:6] {
		if row.Rollback != (i >= 3) || row.RowID != rows[0].RowID {
			t.Errorf("row %d is %+v", i, row)
		}
	}
	const raw = `update "HR"."STAFF" set "COL 2" = HEXTORAW('62') where "COL 1" = HEXTORAW('c102') and "COL 2" IS NULL`
	if got := rows[1].Raw; got.SQL != raw || got.Status != 2 || got.RSID() != rows[1].RSID() {
		t.Errorf("the raw form is %+v", got)
	}
}

func TestTruncateHasTheDictionarysRowsAroundIt(t *testing.T) {
	var codes string
	for _, row := range lastTransaction(t, mined.Options{}, staff+"TRUNCATE TABLE staff;") {
		codes += fmt.Sprint(row.Code)
	}
	if codes != "00000000000053333337" {
		t.Errorf("the codes are %s", codes)
	}
}

func TestABooleanMakesATableUnsupported(t *testing.T) {
	rows := lastTransaction(t, mined.Options{}, "CREATE TABLE a.t (b BOOLEAN); INSERT INTO t VALUES (TRUE);")
	if row := rows[0]; row.Code != mined.CodeUnsupported || row.Status != 2 || row.Table != "T" {
		t.Errorf("the row is %+v", row)
	}
}

func TestTheSelectCanBeOnTheLocatorRow(t *testing.T) {
	rows := lastTransaction(t, mined.Options{LocatorSelect: true},
		"CREATE TABLE a.t (id NUMBER, c CLOB); INSERT INTO t VALUES (1, REPEAT('😀', 1023));")
	if len(rows) != 4 || !strings.HasSuffix(rows[1].SQL, `select "C" into loc_c from "A"."T" where "ID" = '1' for update;`) ||
		rows[3].SQL != "\n buf_c := '😀'; \n  dbms_lob.write(loc_c, 1, 1023, buf_c);\n" {
		t.Errorf("the texts are %q", sqlOf(rows))
	}
}

func TestWhatLogMinerLeavesOut(t *testing.T) {
	var got []string
	for _, e := range events(t, `CREATE TABLE a.t (id NUMBER, c CLOB, x XMLTYPE); INSERT INTO t VALUES (1, 'c', '<a/>');
		UPDATE t SET c = REPEAT('a', 5000); DBMS_LOB.APPEND(c, 'b') ON t; DELETE FROM t;`)[1:] {
		before, after := mined.LeftOut(e)
		got = append(got, fmt.Sprint(before, after, mined.ShowsRowID(e)))
	}
	if diff := cmp.Diff([]string{"[] [] true", "[1 2] [2] false", "[1 2] [1 2] true", "[1 2] [] true"}, got); diff != "" {
		t.Error(diff)
	}
}

func workloadRows(t *testing.T, o mined.Options) []mined.Row {
	t.Helper()
	options := model.Minable(1, 250)
	options.LOBs = true
	w, err := model.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return mined.All(o, w.Events())
}

func TestOnlyAwkwardRowsHaveEachDifficulty(t *testing.T) {
	for _, awkward := range []bool{false, true} {
		seen := map[string]bool{}
		note := func(what string, found bool) { seen[what] = seen[what] || found }
		var ended model.XID
		for _, row := range workloadRows(t, mined.Options{Seed: 1, Awkward: awkward}) {
			partial := row.XID.Sequence == mined.PartialSequence
			note("an alias", strings.Contains(row.SQL, `" a set a."`))
			note("a ROWID condition", strings.Contains(row.SQL, " and ROWID = '"))
			note("a partial id on an undo row", partial && row.Rollback)
			note("a START without an id", row.XID == model.XID{})
			note("XML as bare text", row.Status == 5)
			note("a transaction that goes on after code 36", !partial && ended.Segment > 0 &&
				row.XID.Segment == ended.Segment && row.XID.Slot == ended.Slot && row.Code == mined.CodeCommit)
			if partial && row.Code == mined.CodeRollback {
				ended = row.XID
			}
			pieces := mined.Split(row)
			note("an empty last piece", len(pieces) > 1 && pieces[len(pieces)-1].SQL == "")
			for i, piece := range pieces {
				note("a cut inside a character", !utf8.ValidString(piece.SQL))
				if len(piece.SQL) > 4000 || piece.CSF != (i < len(pieces)-1) {
					t.Fatalf("piece %d of %d has %d bytes and CSF %v", i+1, len(pieces), len(piece.SQL), piece.CSF)
				}
			}
			if strings.Join(sqlOf(pieces), "") != row.SQL || row.Code == mined.CodeUnsupported {
				t.Fatalf("%+v is unsupported, or its pieces do not join up", row)
			}
		}
		for what, found := range seen {
			if found != awkward {
				t.Errorf("Awkward is %v, and %s is %v", awkward, what, found)
			}
		}
	}
}

func TestExportsKeepEveryText(t *testing.T) {
	rows := workloadRows(t, mined.Options{Awkward: true})[:600]
	var asCSV, asJSON bytes.Buffer
	x := mined.Export{Columns: []string{"SCN", "SQL_REDO"}, Separator: ';'}
	if err := mined.WriteCSV(&asCSV, rows, x); err != nil {
		t.Fatal(err)
	}
	if err := mined.WriteJSONLines(&asJSON, rows, mined.Export{}); err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(&asCSV)
	reader.Comma = ';'
	records, err := reader.ReadAll()
	if err != nil || !slices.Equal(records[0], x.Columns) {
		t.Fatalf("the CSV does not read: %v", err)
	}
	decoder := json.NewDecoder(&asJSON)
	var joined strings.Builder
	for _, record := range records[1:] {
		var line struct {
			SCN uint64
			SQL string `json:"SQL_REDO"`
		}
		// The CSV reader turns CR LF into LF.
		if err := decoder.Decode(&line); err != nil || fmt.Sprint(line.SCN) != record[0] || strings.ReplaceAll(line.SQL, "\r\n", "\n") != record[1] {
			t.Fatalf("JSON has %+v where CSV has %q (%v)", line, record, err)
		}
		joined.WriteString(line.SQL)
	}
	if joined.String() != strings.Join(sqlOf(rows), "") {
		t.Error("the texts differ from those of the rows")
	}
	if err := mined.WriteCSV(&asCSV, rows, mined.Export{Columns: []string{"COLOUR"}}); err == nil {
		t.Error("an unknown column was accepted")
	}
}

func TestASpoolRepeatsItsHeadings(t *testing.T) {
	var out strings.Builder
	rows := []mined.Row{{SCN: 7, Operation: "DDL", SQL: "truncate table hr.staff"}, {SCN: 8, Operation: "COMMIT", SQL: "commit"}}
	if err := mined.WriteSpool(&out, rows, mined.Export{Columns: []string{"SCN", "OPERATION", "SQL_REDO"}, LineSize: 20, PageSize: 9}); err != nil {
		t.Fatal(err)
	}
	const top = "\n       SCN OPERATION\n---------- ---------\nSQL_REDO            \n--------------------\n"
	const blank = "                    \n"
	const want = "SQL> select scn, operation, sql_redo from v$logmnr_contents;\n" +
		top + "         7 DDL      \ntruncate table hr.st\naff                 \n" + blank +
		top + "         8 COMMIT   \ncommit              \n" + blank + "\n2 rows selected.\n\nSQL> spool off\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
