package format

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/literal"
	"github.com/redoload/redoload/regress/targettest"
)

// replay runs the statements for the rows in SQLite, between two scripts.
func replay(t *testing.T, setup string, rows []change.Row, query string) (string, error) {
	t.Helper()
	script := mustTextDocument(t, grammar.Messages{Format: grammar.SQLText, PerTransaction: true}, rows...)
	return textProgram(t, setup+"\n"+strings.ReplaceAll(script, "START TRANSACTION;", "BEGIN;")+query, "sqlite3", "-bail", "-nullvalue", "NULL")
}

func TestSQLStatements(t *testing.T) {
	const want = `START TRANSACTION;
INSERT INTO "a""b" ("K", "a""b", "DOC") VALUES ('k', NULL, '');
UPDATE "a""b" SET "a""b" = 'new' WHERE "K" = 'k';
DELETE FROM "a""b" WHERE "K" = 'k';
DELETE FROM "a""b";

COMMIT;
START TRANSACTION;
INSERT INTO "a""b" ("K", "a""b", "DOC") VALUES ('r', 'read', 'text');
COMMIT;
`
	var got strings.Builder
	document := mustTextDocument(t, grammar.Messages{Format: grammar.SQLText, PerTransaction: true}, everyOp(`a"b`)...)
	for line := range strings.Lines(strings.TrimPrefix(document, literal.Head)) {
		statement, _, _ := strings.Cut(line, "-- {")
		got.WriteString(strings.TrimSpace(statement) + "\n")
	}
	if got.String() != want {
		t.Errorf("got\n%s", document)
	}
}

func TestSQLRollsUpRowsThatAreNotLoadedYet(t *testing.T) {
	rows := moves([3]int{1, 1, 1}, [3]int{2, 2, 3}, [3]int{3, 3, 4})
	rows[0].Map.Action, rows[0].Map.Filling, rows[0].Map.Columns[1].Name = change.Rollup, true, "N"
	got, err := replay(t, "CREATE TABLE staff (k PRIMARY KEY, n); INSERT INTO staff VALUES ('3', '3');", rows, "SELECT * FROM staff ORDER BY k;")
	if err != nil || got != "1|1\n3|2\n4|3\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSQLCommentsHaveTheFactsOfJSON(t *testing.T) {
	for _, name := range awkwardNames() {
		var got []textFacts
		rows := everyOp(name)
		for line := range strings.Lines(strings.TrimPrefix(mustTextDocument(t, grammar.Messages{Format: grammar.SQLText}, rows...), literal.Head)) {
			_, comment, _ := strings.Cut(line, "-- {")
			got = append(got, flattenJSON(t, "{"+comment))
		}
		wantJSONFacts(t, got, rows, "key.", "before.", "after.")
	}
}

func TestSQLNamesAndDDLCannotBreakOut(t *testing.T) {
	for _, name := range awkwardNames() {
		if strings.Contains(name, "\n") {
			if got := literal.Name(name + `"\`); got != `U&"a\0009b\000d\000ac ""\005c"` {
				t.Errorf("got %s", got)
			}
			continue
		}
		setup := fmt.Sprintf("CREATE TABLE x (a); CREATE TABLE `%[1]s` (K, `%[1]s`, DOC); INSERT INTO `%[1]s` (K) VALUES ('old');", name)
		if got, err := replay(t, setup, everyOp(name), "SELECT * FROM x; SELECT * FROM `"+name+"`;"); err != nil || got != "r|read|text\n" {
			t.Errorf("%q: got %q, %v", name, got, err)
		}
	}
}

// The samples that SQLite can read come back from it. The others have their literal here.
func TestSQLHoldsEverySample(t *testing.T) {
	long := strings.Repeat(`é😀<''"\000d\000a`, 20_000)
	literals := map[string]string{
		"true": "TRUE", "false": "FALSE", "NaN": "'NaN'", "Infinity": "'Infinity'", "-Infinity": "'-Infinity'",
		"3.4028235e+38": "CAST(3.4028235e+38 AS REAL)", "1e-45": "CAST(1e-45 AS REAL)", "0.1": "CAST(0.1 AS REAL)",
		"-0299-06-01T00:00:00":                "TIMESTAMP '0300-06-01 00:00:00 BC'",
		"2026-03-07T06:45:00.123456789+05:45": "CAST('2026-03-07 06:45:00.123456789+05:45' AS TIMESTAMP(9) WITH TIME ZONE)",
		"2026-03-07T01:00:00.123456+00:00":    "CAST('2026-03-07 01:00:00.123456+00:00' AS TIMESTAMP(6) WITH TIME ZONE)",
		"2026-03-07T01:00:00.123456789+00:00": "CAST('2026-03-07 01:00:00.123456789+00:00' AS TIMESTAMP(9) WITH TIME ZONE)",
		"P999999999Y11M":                      "INTERVAL '999999999-11' YEAR(9) TO MONTH",
		"-P0Y3M":                              "-INTERVAL '0-3' YEAR TO MONTH",
		"P2DT12H23M34.456S":                   "INTERVAL '2 12:23:34.456' DAY TO SECOND",
		"P999999999DT23H59M59.999999999S":     "INTERVAL '999999999 23:59:59.999999999' DAY(9) TO SECOND(9)",
		"\x00a\x00":                           `U&'\0000a\0000'`,

		strings.Repeat("é😀<'\"\r\n", 20_000):          "U&'" + long + "'",
		strings.Repeat("é😀<'\"\r\n", 20_000) + "\x02": "U&'" + long + `\0002'`,
	}
	samples := targettest.Samples()
	for _, text := range []string{"a\\", "\n.quit\ngo\n/\n", strings.Repeat("'\r\n", literal.MostJoins), strings.Repeat("a", pieceSize-2) + "\r\n'"} {
		samples = append(samples, targettest.Sample{Column: varchar("V"), Value: spill([]byte(text)), Text: text})
	}
	var rows []change.Row
	var want strings.Builder
	for _, sample := range samples {
		literal := literals[sample.Text]
		switch kind := sample.Column.Type; {
		case literal != "":
		case kind == change.Date || kind == change.Timestamp:
			literal = "TIMESTAMP '" + strings.Replace(sample.Text, "T", " ", 1) + "'"
		case kind == change.Number || kind == change.Float || kind == change.BinaryDouble:
			literal = sample.Text
		case kind.IsBinary():
			rows = append(rows, sample.Row("T"))
			want.WriteString("blob|" + hex.EncodeToString([]byte(fromBase64(t, sample.Text))) + "\n")
			continue
		default:
			rows = append(rows, sample.Row("T"))
			want.WriteString("text|" + hex.EncodeToString([]byte(sample.Text)) + "\n")
			continue
		}
		if got := mustTextDocument(t, grammar.Messages{Format: grammar.SQLText}, sample.Row("T")); !strings.Contains(got, "(1, "+literal+"); --") {
			t.Errorf("got %.300s, want %.100s", got, literal)
		}
	}
	if got, err := replay(t, "CREATE TABLE T (ID, V);", rows, "SELECT typeof(V), lower(hex(V)) FROM T;"); err != nil || got != want.String() {
		t.Errorf("the values did not come back: %v", err)
	}
	if got := string(literal.Append(nil, &change.Column{Type: change.Date}, []byte("0000-12-31T00:00:00"))); got != "TIMESTAMP '0001-12-31 00:00:00 BC'" {
		t.Errorf("the year 0 is %s", got)
	}
}

func TestSQLChangesOneRowOrFails(t *testing.T) {
	columns := []change.Column{varchar("A"), varchar("B"), {Name: "C", Type: change.CLOB, Charset: change.AL32UTF8}}
	keyed, keyless, byRowID := testMap([]int{0}, columns...), testMap(nil, columns...), testMap(nil, columns...)
	byRowID.ByRowID = true
	extended := testMap(nil, varchar("A"), varchar("B"), change.Column{Name: "C", Type: change.Varchar, Length: 32767})
	waiting := *keyed
	waiting.Waits = true
	row := func(m *change.Map, op change.Op, slot uint16, before, after string) change.Row {
		r := testRow(m, op, textValues(strings.Fields(before)...), textValues(strings.Fields(after)...))
		r.RowID.Slot = slot
		return r
	}
	created := row(keyed, change.DDL, 0, "", "")
	created.Creates = true
	const setup = `CREATE TABLE staff (A, B, C DEFAULT 'default', DBKEY); INSERT INTO staff VALUES
		('1', NULL, 'x', 'AAARwWAAYAAAAAOAAA'), ('2', 'b', 'y', 'AAARwWAAYAAAAAOAAB'), ('2', 'b', 'z', 'AAARwWAAYAAAAAOAAC');`
	const failure = "ESCAPE expression must be a single character"
	for name, test := range map[string]struct {
		rows []change.Row
		want string
	}{
		"NULL is matched":     {[]change.Row{row(keyless, change.Update, 0, "1 NULL ?", "1 n ?")}, "1|n|x 2|b|y 2|b|z"},
		"a LOB is not":        {[]change.Row{row(keyless, change.Delete, 0, "1 NULL other", "")}, "2|b|y 2|b|z"},
		"nor is a 32K string": {[]change.Row{row(extended, change.Delete, 0, "1 NULL ?", "")}, "2|b|y 2|b|z"},
		"equal rows, deleted": {[]change.Row{row(keyless, change.Delete, 1, "2 b ?", "")}, failure},
		"equal rows, updated": {[]change.Row{row(keyless, change.Update, 1, "2 b ?", "2 b n")}, failure},
		"a free key":          {[]change.Row{row(keyed, change.Update, 0, "1 ? ?", "3 ? ?")}, "3|NULL|x 2|b|y 2|b|z"},
		"shifted keys":        {[]change.Row{row(keyed, change.Update, 0, "1 ? ?", "2 ? ?")}, failure},
		"nothing changes":     {[]change.Row{row(keyed, change.Update, 0, "1 ? ?", "1 ? ?")}, "1|NULL|x 2|b|y 2|b|z"},
		"absent in an insert": {[]change.Row{created, row(keyed, change.Insert, 0, "", "4 NULL ?"), row(keyless, change.Insert, 0, "", "? ? ?")},
			"4|NULL|default NULL|NULL|default"},
		"a table that waits": {[]change.Row{row(&waiting, change.Delete, 0, "? ? ?", "")}, "1|NULL|x 2|b|y 2|b|z"},
		"by ROWID": {[]change.Row{
			row(byRowID, change.Update, 0, "1 ? ?", "2 ? ?"), row(byRowID, change.Delete, 1, "? ? ?", ""), row(byRowID, change.Update, 2, "? ? ?", "? ? ?"),
			row(byRowID, change.Insert, 3, "", "2 b z"), row(byRowID, change.Update, 3, "? ? ?", "? n ?"),
		}, "2|NULL|x 2|b|z 2|n|z"},
	} {
		got, err := replay(t, setup, test.rows, "SELECT A, B, C FROM staff;")
		if got = strings.Join(strings.Fields(got), " "); err != nil && strings.Contains(err.Error(), failure) {
			got = failure
		}
		if got != test.want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestSQLRejectsRowsThatCannotBeFound(t *testing.T) {
	keyed, keyless, byRowID := testMap([]int{0}, varchar("A"), varchar("B")), testMap(nil, varchar("A"), varchar("B")), testMap(nil, varchar("A"))
	byRowID.ByRowID = true
	lost := testRow(byRowID, change.Insert, nil, textValues("a"))
	lost.RowID = change.RowID{}
	for want, row := range map[string]change.Row{
		"LOG DATA (PRIMARY KEY) COLUMNS": testRow(keyed, change.Update, textValues("?", "2"), textValues("?", "3")),
		"LOG DATA (ALL) COLUMNS":         testRow(keyless, change.Update, textValues("?", "2"), textValues("?", "3")),
		"key column A is NULL":           testRow(keyed, change.Delete, textValues("NULL", "2"), nil),
		"only LOB or LONG columns":       testRow(testMap(nil, change.Column{Type: change.Long}), change.Delete, textValues("a"), nil),
		"the ROWID is its key":           lost,
	} {
		_, err := textDocument(grammar.Messages{Format: grammar.SQLText}, row)
		if change.KindOf(err) != change.Rejected || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	byRowID.Columns[0].Name = "DBKEY"
	if _, err := textDocument(grammar.Messages{Format: grammar.SQLText}, lost); change.KindOf(err) != change.Misconfigured {
		t.Errorf("a column DBKEY: got %v", err)
	}
}
