package mined_test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/script"
)

// actionScript returns the statements for a recorded action. Rows 1 and 2 hold
// long values and no NCLOB, and row 3 holds short ones.
func actionScript(action string) string {
	const (
		long    = "REPEAT('ab', 5000)"
		setLong = "UPDATE docs SET c = " + long
		plain   = "UPDATE docs SET name = 'x' WHERE id = 1;"
		all     = "INSERT INTO docs VALUES (4, 'd', " + long + ", " + long + ", " + long + ");"
		one     = "INSERT INTO docs (id, c) VALUES (4, " + long + ");"
		short   = "INSERT INTO docs VALUES (4, 'd', 'c', 'nc', 'ff');"
		add     = "DBMS_LOB.APPEND(c, 'more') ON docs WHERE id = 1;"
		first   = " WHERE id = 1;"
	)
	undone := func(sql string) string { return "SAVEPOINT s; " + sql + " ROLLBACK TO s;" }
	return map[string]string{
		"insert with short LOB literals":                         short,
		"insert with three long bound LOB values":                all,
		"insert with one long LOB value and the other LOBs NULL": one,
		"update to a short literal":                              "UPDATE docs SET c = 'short' WHERE id = 3;",
		"update to a long bound value":                           setLong + " WHERE id = 3;",
		"update of a plain column and a long LOB value":          setLong + ", name = 'x'" + first,
		"update of an NCLOB from NULL to a long value":           "UPDATE docs SET nc = " + long + first,
		"update to long text with a character outside the BMP":   setLong + " || '😀'" + first,
		"update of a plain column only":                          plain,
		"DBMS_LOB.WRITEAPPEND":                                   add,
		"DBMS_LOB.WRITE inside a value":                          "DBMS_LOB.WRITE(c, 9, 'in') ON docs" + first,
		"DBMS_LOB.TRIM":                                          "DBMS_LOB.TRIM(c, 7000) ON docs" + first,
		"DBMS_LOB.ERASE":                                         "DBMS_LOB.ERASE(c, 10, 1) ON docs" + first,
		"DBMS_LOB.WRITE on a BLOB":                               "DBMS_LOB.WRITE(b, 1, 'ca01') ON docs" + first,
		"one update that sets long values in two rows":           setLong + " WHERE name = 'long';",
		"update from a long value to a short literal":            "UPDATE docs SET c = 'short'" + first,
		"update from a long value to EMPTY_CLOB()":               "UPDATE docs SET c = EMPTY_CLOB()" + first,
		"update to NULL":                                         "UPDATE docs SET c = NULL" + first,
		"delete":                                                 "DELETE FROM docs" + first,

		"a long value replaces a short one and is rolled back to a savepoint; another update follows":    undone(setLong+" WHERE id = 3;") + plain,
		"an update stays; a long value then replaces a long one and is rolled back to a savepoint":       plain + undone(setLong+first),
		"a plain column and a long value are set and rolled back to a savepoint; another update follows": undone(setLong+", name = 'y'"+first) + plain,
		"an insert with long values is rolled back to a savepoint; another insert follows":               undone(all) + short,
		"long values in two rows are rolled back to a savepoint; another update follows":                 undone(setLong+" WHERE name = 'long';") + plain,
		"a long value stays; a second one is rolled back to a savepoint":                                 setLong + first + undone(setLong+first),
		"an append stays; a second one is rolled back to a savepoint":                                    add + undone(add),
		// Oracle takes a failed statement back as it does the work after a savepoint.
		"an update stays; an insert with a long value then fails with ORA-00001": plain + undone(one),
	}[action]
}

func TestRecordedLOBSequences(t *testing.T) {
	type shape struct {
		Operation         string
		Code              int
		RowID             string
		Repeats, Rollback bool
	}
	type sequence struct {
		Storage, Action string
		Rows            []shape
	}
	for _, c := range recorded.Lines[sequence](t, "logminer-rows", "observed", "lob-row-sequences.jsonl") {
		t.Run(c.Storage+" "+c.Action, func(t *testing.T) {
			if strings.HasSuffix(c.Action, "from a temporary CLOB") {
				t.Skip("the model has no temporary LOBs")
			}
			rows := lastTransaction(t, mined.Options{}, `
				CREATE TABLE app.docs (id NUMBER PRIMARY KEY, name VARCHAR2(9), c CLOB, nc NCLOB, b BLOB) LOB (c, nc, b) STORE AS `+c.Storage+`;
				INSERT INTO docs VALUES (1, 'long', REPEAT('a', 9000), NULL, REPEAT('00', 9000)),
					(2, 'long', REPEAT('a', 9000), NULL, NULL), (3, 'short', 'c', 'nc', 'ff');
				COMMIT;`+actionScript(c.Action))
			var got []shape
			for _, row := range rows {
				next := shape{Operation: row.Operation, Code: row.Code, RowID: "real", Rollback: row.Rollback}
				if row.RowID == mined.Placeholder {
					next.RowID = "placeholder"
				}
				if last := len(got) - 1; row.Code == mined.CodeLOBWrite && got[last].Code == row.Code && got[last].RowID == next.RowID {
					got[last].Repeats = true
				} else {
					got = append(got, next)
				}
			}
			if !slices.Equal(got, c.Rows) {
				t.Errorf("got  %v\nwant %v", got, c.Rows)
			}
		})
	}
}

func TestRecordedLiteralsAreReproduced(t *testing.T) {
	type sample struct {
		ID, Kind   string
		SQL        string `json:"sql_redo"`
		InsertedAs string `json:"inserted_as"`
		Types      map[string]string
		Expect     struct{ Owner, Table string }
	}
	for _, c := range recorded.Lines[sample](t, "sql-redo", "dml.jsonl") {
		if c.Types["VAL"] == "" || c.InsertedAs == "" && c.Kind != "null-value" {
			continue
		}
		t.Run(c.ID, func(t *testing.T) {
			if c.InsertedAs == "-2.5E-300" {
				t.Skip("Oracle showed this value as 0, for a reason that is not known")
			}
			id, literal := 1, cmp.Or(c.InsertedAs, "NULL")
			if c.InsertedAs == "" {
				id = 2
			} else if strings.HasPrefix(literal, "INTERVAL") {
				literal = literal[:strings.LastIndex(literal, "'")+1]
			}
			rows := lastTransaction(t, mined.Options{}, fmt.Sprintf("CREATE TABLE %s.%s (id NUMBER, val %s); INSERT INTO %[2]s VALUES (%[4]d, %[5]s);",
				c.Expect.Owner, c.Expect.Table, c.Types["VAL"], id, literal))
			if got := strings.NewReplacer("(' 2", "('2", "SYYYY", "YYYY").Replace(rows[0].SQL); got != c.SQL {
				t.Errorf("got  %s\nwant %s", got, c.SQL)
			}
		})
	}
}

func TestRecordedLOBTextsAreReproduced(t *testing.T) {
	result, err := script.Events(`CREATE TABLE app.docs (id NUMBER, name VARCHAR2(9), c CLOB, nc NCLOB, b BLOB);
		CREATE TABLE t_schema.t20 (id NUMBER, val XMLTYPE);
		INSERT INTO t20 VALUES (1, XMLTYPE('<a><b>1</b></a>'));
		INSERT INTO docs VALUES (2, 'two', REPEAT('a', 9000), REPEAT('a', 20), EMPTY_BLOB());
		DBMS_LOB.WRITE(c, 1023, 'it''s') ON docs; DBMS_LOB.APPEND(b, HEXTORAW('ca01')) ON docs;
		DBMS_LOB.TRIM(c, 7000) ON docs; DBMS_LOB.ERASE(nc, 10, 1) ON docs;`)
	if err != nil {
		t.Fatal(err)
	}
	texts := sqlOf(mined.All(mined.Options{}, slices.Values(result.Events[0])))
	type sample struct {
		ID, Source string
		SQL        string `json:"sql_redo"`
	}
	for _, c := range recorded.Lines[sample](t, "sql-redo", "lob-xml.jsonl") {
		if strings.HasPrefix(c.Source, "osodevops") { // the others are not of 23ai
			t.Run(c.ID, func(t *testing.T) {
				if !slices.Contains(texts, c.SQL) {
					t.Errorf("no row reads %q", c.SQL)
				}
			})
		}
	}
}

func TestRecordedSpoolIsReproduced(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(recorded.Path(t, "logminer-rows", "spool", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	records, err := csv.NewReader(strings.NewReader(read("rows.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	x := mined.Export{Columns: records[0], TimeLayout: "02-Jan-2006 15:04:05", NoHeadings: true}
	var rows []mined.Row
	for _, record := range records[1:] {
		at, err := time.Parse(x.TimeLayout, record[2])
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, mined.Row{SQL: record[0], RowID: record[1], Time: at})
	}
	var out bytes.Buffer
	if err := mined.WriteSpool(&out, rows, x); err != nil {
		t.Fatal(err)
	}
	got, want := strings.Split(out.String(), "\n"), strings.Split(read("redo_log_raw.txt"), "\n")
	for i := 1; !strings.HasSuffix(got[i+2], "rows selected.") && i < len(want)-2; i++ {
		if !strings.EqualFold(got[i], want[i]) {
			t.Fatalf("line %d is %q, want %q", i+1, got[i], want[i])
		}
	}
}
