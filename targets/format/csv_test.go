package format

import (
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

// readCSV returns the records, header first. encoding/csv would drop a CR before an LF even within a cell, so those are hidden from it.
func readCSV(t *testing.T, document string) [][]string {
	t.Helper()
	parts := strings.Split(document, `"`)
	for i := 1; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "\r", "\ue000")
	}
	records, err := csv.NewReader(strings.NewReader(strings.Join(parts, `"`))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records {
		for i := range record {
			record[i] = strings.ReplaceAll(record[i], "\ue000", "\r")
		}
	}
	return records
}

// csvFacts reads a record by the rules of the manual.
func csvFacts(t *testing.T, header, record []string) textFacts {
	lists, facts := map[string][]string{}, textFacts{}
	for _, name := range []string{"absent", "empty"} {
		var list []string
		if cell := record[slices.Index(header, name)]; cell != "" && json.Unmarshal([]byte(cell), &list) != nil {
			t.Fatalf("%s is %s", name, cell)
		}
		lists[name] = list
	}
	images := map[string]string{"insert": "after", "read": "after", "update": "before after", "delete": "before"}[record[1]]
	for i, name := range header {
		cell := strings.TrimPrefix(record[i], "'")
		image, column, _ := strings.Cut(name, "_")
		switch {
		case name == "absent" || name == "empty" || slices.Contains(lists["absent"], name):
		case strings.Contains(images, image):
			if facts[image+"."+column] = cell; cell == "" && !slices.Contains(lists["empty"], name) {
				facts[image+"."+column] = "NULL"
			}
		case cell == "":
		case name == "key" || name == "columns":
			maps.Copy(facts, flattenJSON(t, `{"`+name+`":`+cell+`}`))
		default:
			facts[name] = cell
		}
	}
	return facts
}

func TestCSVHasTheFactsOfJSON(t *testing.T) {
	var tables [][]change.Row
	for _, name := range awkwardNames() {
		tables = append(tables, everyOp(name))
	}
	for _, sample := range targettest.Samples() {
		tables = append(tables, []change.Row{sample.Row("T")})
	}
	for _, rows := range tables {
		records := readCSV(t, mustTextDocument(t, grammar.Messages{Format: grammar.CSV}, rows...))
		var got []textFacts
		for _, record := range records[1:] {
			got = append(got, csvFacts(t, records[0], record))
		}
		wantJSONFacts(t, got, rows)
	}
}

func TestCSVText(t *testing.T) {
	const want = "id,op,database,schema,table,map,key,scn,commit_scn,commit_time,xid,seq,last,rowid," +
		"after_K,after_id,after_DOC,before_K,before_id,before_DOC,absent,empty,sql,columns\r\n" +
		`4713-1.15.580.360.0-id,insert,Did,Oid,id,id,"{""K"":""k""}",4711,4713,2026-03-07T01:44:40Z,10.12.572,1,false,AAARwWAAYAAAAAOAAA,` +
		`k,,"",,,,,"[""after_DOC""]",,` + "\r\n" +
		`4713-1.15.580.361.0-id,update,Did,Oid,id,id,"{""K"":""k""}",4711,4713,2026-03-07T01:44:40Z,10.12.572,2,false,AAARwWAAYAAAAAOAAA,` +
		`k,new,,k,,,"[""after_DOC"",""before_DOC""]",,,` + "\r\n"
	if got := mustTextDocument(t, grammar.Messages{Format: grammar.CSV}, everyOp("id")[:2]...); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCSVLoadsIntoSQLite(t *testing.T) {
	var script, want strings.Builder
	dir := t.TempDir()
	for i, sample := range targettest.Samples() {
		if strings.Contains(sample.Text, "\x00") {
			continue // the shell ends a cell there
		}
		path := filepath.Join(dir, fmt.Sprint(i))
		document := mustTextDocument(t, grammar.Messages{Format: grammar.CSV, Formulas: true}, sample.Row("T"))
		if err := os.WriteFile(path, []byte(document), 0o600); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&script, ".import --csv --skip %d '%s' t\n", min(i, 1), path)
		fmt.Fprintf(&want, "insert|1|%s\n", hex.EncodeToString([]byte(sample.Text)))
	}
	got, err := textProgram(t, script.String()+"SELECT op, after_ID, lower(hex(after_V)) FROM t;", "sqlite3", "-bail")
	if err != nil || got != want.String() {
		t.Errorf("the values did not come back: %v", err)
	}
}

func TestCSVGuardsFormulas(t *testing.T) {
	cell := func(sample targettest.Sample, keep bool) string {
		records := readCSV(t, mustTextDocument(t, grammar.Messages{Format: grammar.CSV, Formulas: keep}, sample.Row("T")))
		return records[1][slices.Index(records[0], "after_V")]
	}
	check := func(sample targettest.Sample, mark string) {
		if guarded, kept := cell(sample, false), cell(sample, true); guarded != mark+sample.Text || kept != sample.Text {
			t.Errorf("%s %.20q: got %.20q, and %.20q with keep", sample.Column.Declared, sample.Text, guarded, kept)
		}
	}
	for mark, texts := range map[string][]string{
		"'": {"=A1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", "\nx", "'", "''x", "  =A1", "\u00a0=A1", "＝A1", `=A1,"x"`, strings.Repeat(" ", 2*pieceSize) + "=A1"},
		"":  {"a=1", "1-1", "  ", " a", " 'a", "é", `"=A1"`, "a;=A1"},
	} {
		for _, text := range texts {
			check(targettest.Sample{Column: varchar("V"), Value: change.Bytes([]byte(text)), Text: text}, mark)
			check(targettest.Sample{Column: varchar("V"), Value: spill([]byte(text)), Text: text}, mark)
		}
	}
	check(targettest.Sample{Column: change.Column{Name: "V", Type: change.BLOB}, Value: spill([]byte{0xfb, 0xff, 0}), Text: "+/8A"}, "'")
	for _, sample := range targettest.Samples() {
		if slices.Contains([]string{"-Infinity", "-0299-06-01T00:00:00", "-P0Y3M", "+/8A"}, sample.Text) {
			check(sample, "'")
		} else if !sample.Column.Type.IsText() {
			check(sample, "")
		}
	}
	for _, record := range readCSV(t, mustTextDocument(t, grammar.Messages{Format: grammar.CSV}, everyOp("=A1")...)) {
		if i := slices.IndexFunc(record, func(cell string) bool { return strings.IndexAny(cell, "=+-@") == 0 }); i >= 0 {
			t.Errorf("a name or DDL is not guarded: %q", record[i])
		}
	}
}

func TestCSVHasOneHeader(t *testing.T) {
	a, b, like := everyOp("A"), everyOp("B"), everyOp("A")
	like[0].Map.Name = "LIKE_A"
	messages := grammar.Messages{Format: grammar.CSV}
	_, err := NewDocument(Spec{Messages: messages, Maps: []*change.Map{a[0].Map, like[0].Map, b[0].Map}})
	if change.KindOf(err) != change.Misconfigured || !strings.Contains(err.Error(), "OA.A and OB.B") || !strings.Contains(err.Error(), "{table}") {
		t.Errorf("two headers: got %v", err)
	}
	if _, err := textDocument(messages, a[0], like[0]); err != nil {
		t.Errorf("one header: got %v", err)
	}
	if text, err := textDocument(messages, a[0], b[0]); err == nil || strings.Contains(text, "OB") {
		t.Errorf("a row went under another table's header: %s", text)
	}
}
