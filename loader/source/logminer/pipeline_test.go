package logminer

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

const (
	rowA, rowB, noRow = "AAAS01AAEAAAAFbAAA", "AAAS01AAEAAAAFbAAB", "AAAAAAAAAAAAAAAAAA"

	insert1 = `insert into "SHOP"."PART"("ID","NAME","QTY") values ('1','nut','5')`
	insert2 = `insert into "SHOP"."PART"("ID","NAME","QTY") values ('2','bolt',NULL)`
	newDoc  = `insert into "SHOP"."DOC"("ID","TITLE","BODY") values ('1','draft',EMPTY_CLOB())`
	locator = `DECLARE loc_c CLOB; BEGIN select "BODY" into loc_c from "SHOP"."DOC" where "ID" = '1' for update; `
)

func write(text string, offset int) string {
	return fmt.Sprintf(`%sbuf_c := '%s'; dbms_lob.write(loc_c, %d, %d, buf_c); END;`, locator, text, len([]rune(text)), offset)
}

func trim(length int) string { return fmt.Sprintf(`%sdbms_lob.trim(loc_c, %d); END;`, locator, length) }

func row(code contents.Code, rowID, sql string, edits ...func(*contents.Row)) contents.Row {
	r := contents.Row{Code: code, RowID: rowID, SQL: []byte(sql), XID: change.XID{Segment: 10, Slot: 18, Sequence: 4660}}
	if code != contents.Start && code != contents.Commit && code != contents.Rollback {
		if r.Owner, r.Table = "SHOP", "PART"; code > contents.Update && code != contents.Unsupported || strings.Contains(sql, `"DOC"`) {
			r.Table = "DOC"
		}
	}
	for _, edit := range edits {
		edit(&r)
	}
	return r
}

func undo(r *contents.Row)      { r.Undo = true }
func partial(r *contents.Row)   { r.XID.Sequence = partialSequence }
func continues(r *contents.Row) { r.Continues = true }

const partObject = 77

func definePart(t *testing.T, columns string) *catalog.Definition {
	definition := define(t, "PART", columns)
	definition.Objects = []uint32{partObject}
	return definition
}

func define(t *testing.T, name, columns string) *catalog.Definition {
	sql := "CREATE TABLE " + name + " (ID NUMBER(10) PRIMARY KEY, " + columns + ")"
	definition, err := dictionary.Define("SHOP", name, sql, grammar.Oracle{Charset: "WE8MSWIN1252"})
	if err != nil {
		t.Fatal(err)
	}
	return definition
}

func newPipeline(t *testing.T) *Pipeline {
	tables, err := catalog.New(grammar.Selection{Tables: []grammar.Pattern{{Owner: "SHOP", Table: "*"}}}, nil, "DB", nil)
	if err != nil {
		t.Fatal(err)
	}
	tables.Add(definePart(t, "NAME VARCHAR2(40), QTY NUMBER(10)"), 0)
	tables.Add(define(t, "DOC", "TITLE VARCHAR2(40), BODY CLOB"), 0)
	p := New(Options{Catalog: tables, Converter: new(sqlredo.Converter), Memory: 1 << 20, SpillDir: t.TempDir()}, new(change.Progress))
	t.Cleanup(p.Close)
	return p
}

// mine feeds a START and then the rows, and describes what is delivered. Drafts must make no difference to that.
func mine(t *testing.T, rows ...contents.Row) (string, *Pipeline, error) {
	rows = append([]contents.Row{row(contents.Start, noRow, "")}, rows...)
	for i := range rows {
		rows[i].SCN, rows[i].Address.Block = uint64(100+i), uint32(i)
	}
	p, drafting := newPipeline(t), newPipeline(t)
	got, err := feed(t, p, rows)
	if again, againErr := feed(t, drafting, drafted(drafting, rows)); again != got || fmt.Sprint(againErr) != fmt.Sprint(err) {
		t.Errorf("with drafts: %s, %v\nwithout:     %s, %v", again, againErr, got, err)
	}
	return got, p, err
}

func drafted(p *Pipeline, rows []contents.Row) []contents.Row {
	rows = slices.Clone(rows)
	for i := range rows {
		if rows[i].Table == "PART" && rows[i].Object == 0 {
			rows[i].Object = partObject
		}
		p.Draft(&rows[i])
	}
	return rows
}

func feed(t *testing.T, p *Pipeline, rows []contents.Row) (_ string, err error) {
	for _, r := range rows {
		if _, err = p.Row(t.Context(), &r, assemble.Origin{SCN: r.SCN}, true); err != nil {
			break
		}
	}
	var got []string
	if checkpoint := p.Take(0); checkpoint.Rows != nil {
		defer assemble.Release(checkpoint.Rows)
		if err := checkpoint.Rows.Scan(func(batch []change.Row) error {
			for _, r := range batch {
				got = append(got, r.Op.String()+show(r.Table, r.Before)+show(r.Table, r.After))
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
	return strings.Join(got, "; "), err
}

func show(table *change.Table, image []change.Value) string {
	var cells []string
	for i, value := range image {
		data, _ := io.ReadAll(value.Open())
		if len(data) > 0 {
			data, _ = decode.Append(nil, &table.Columns[i], data)
		}
		cells = append(cells, map[bool]string{true: "?"}[value.IsAbsent()]+map[bool]string{true: "NULL"}[value.IsNull()]+string(data))
	}
	if image == nil {
		return ""
	}
	return "(" + strings.Join(cells, ",") + ")"
}

func TestTransactions(t *testing.T) {
	commit := row(contents.Commit, noRow, "")
	undo2 := `delete from "SHOP"."PART" where ROWID = '` + rowB + `'`
	long := strings.Repeat("é", lobMemory)
	for name, test := range map[string]struct {
		rows []contents.Row
		want string
	}{
		"a START without an id": {[]contents.Row{
			row(contents.Start, noRow, "", func(r *contents.Row) { r.XID = change.XID{} }), row(contents.Insert, rowA, insert1), commit,
		}, "insert(1,nut,5)"},
		"ids with only the slot": {[]contents.Row{
			row(contents.Insert, rowA, insert1), row(contents.Insert, rowB, insert2), row(contents.Delete, rowB, undo2, undo, partial),
			row(contents.Rollback, noRow, "", partial), row(contents.Commit, noRow, "", partial),
		}, "insert(1,nut,5)"},
		"an undone insert that is not the newest change": {[]contents.Row{
			row(contents.Insert, rowB, insert2), row(contents.Insert, rowA, insert1), row(contents.Delete, rowB, undo2, undo), commit,
		}, "insert(1,nut,5)"},
		"a rollback, also of what cannot be decoded": {[]contents.Row{
			row(contents.Insert, rowA, insert1), row(contents.Unsupported, rowA, "Unsupported"), row(contents.Rollback, noRow, ""),
		}, ""},
		"an alias and a ROWID condition": {[]contents.Row{
			row(contents.Update, rowA, `update "SHOP"."PART" a set a."QTY" = '6' where a."ID" = '4' and a."NAME" = 'nut' and a."QTY" = '5';`),
			row(contents.Update, rowA, `update "SHOP"."PART" set "QTY" = '7' where "ID" = '4' and "QTY" = '6' and ROWID = '`+rowA+`';`), commit,
		}, "update(4,nut,5)(4,nut,6); update(4,?,6)(4,?,7)"},
		"an update without its key": {[]contents.Row{
			row(contents.Update, rowA, `update "SHOP"."PART" set "QTY" = '0';`), commit,
		}, "update(?,?,?)(?,?,0)"},
		"columns by their place": {[]contents.Row{row(contents.Insert, rowA,
			`insert into "SHOP"."PART"("COL 1","COL 2","COL 3") values (HEXTORAW('c12b'),HEXTORAW('62f66c74'),HEXTORAW('c106'));`), commit,
		}, "insert(42,bölt,5)"},
		"a text in three rows": {[]contents.Row{
			row(contents.Insert, rowA, insert1[:20], continues), row(contents.Insert, rowA, insert1[20:], continues), row(contents.Insert, rowA, ""), commit,
		}, "insert(1,nut,5)"},
		"an unchanged LOB": {[]contents.Row{
			row(contents.Update, rowA, `update "SHOP"."DOC" set "TITLE" = 'final' where "ID" = '1' and "TITLE" = 'draft';`), commit,
		}, "update(1,draft,?)(1,final,?)"},
		"a LOB in pieces": {[]contents.Row{
			row(contents.Insert, noRow, newDoc), row(contents.LOBWrite, noRow, write("abcde", 1)), row(contents.LOBWrite, noRow, write("fgh", 6)), commit,
		}, "insert(1,draft,abcdefgh)"},
		"written, then trimmed": {[]contents.Row{
			row(contents.LOBWrite, noRow, write("xyz", 1)), row(contents.LOBTrim, noRow, trim(3)), commit,
		}, "update(1,?,?)(1,?,xyz)"},
		"trimmed, then written": {[]contents.Row{
			row(contents.LOBTrim, noRow, trim(0)), row(contents.LOBWrite, noRow, write("xyz", 1)), commit,
		}, "update(1,?,?)(1,?,xyz)"},
		"a long LOB stays and a second is undone": {[]contents.Row{
			row(contents.LOBWrite, noRow, write(long, 1)), row(contents.LOBWrite, noRow, write("!", lobMemory+1)),
			row(contents.LOBTrim, noRow, trim(lobMemory+1)), row(contents.LOBWrite, noRow, write("undone", 1)), row(contents.LOBTrim, noRow, trim(6)),
			row(contents.Update, rowA, `update "SHOP"."DOC" set "BODY" = NULL`, undo), commit,
		}, "update(1,?,?)(1,?," + long + "!)"},
	} {
		t.Run(name, func(t *testing.T) {
			got, p, err := mine(t, test.rows...)
			if _, xid, open := p.Oldest(); err != nil || got != test.want || open {
				t.Fatalf("got %.200s, %v; still open: %t %s", got, err, open, xid)
			}
		})
	}
}

func TestUndoDoesNotGuessAmongChangesWithoutROWID(t *testing.T) {
	got, _, err := mine(t, row(contents.LOBWrite, noRow, write("xyz", 1)), row(contents.LOBTrim, noRow, trim(3)),
		row(contents.Insert, noRow, strings.Replace(newDoc, "'1'", "'2'", 1)),
		row(contents.Update, rowB, `update "SHOP"."DOC" set "BODY" = NULL`, undo), row(contents.Commit, noRow, ""))
	if got != "" || err == nil || !strings.Contains(err.Error(), "does not show which change") {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestWhatStopsTheRun(t *testing.T) {
	for want, r := range map[string]contents.Row{
		"LogMiner cannot show a change":     row(contents.Unsupported, rowA, "Unsupported"),
		"cannot be read":                    row(contents.Insert, rowA, `insert into "SHOP"."PART"("NAME") values ('it's')`),
		`has "COL 4"`:                       row(contents.Insert, rowA, `insert into "SHOP"."PART"("COL 4") values (HEXTORAW('c102'))`),
		"do not fit the table's definition": row(contents.Insert, rowA, `insert into "SHOP"."PART"("COL 1") values (HEXTORAW('c1ff'))`),
		"the column COLOUR":                 row(contents.Insert, rowA, `insert into "SHOP"."PART"("COLOUR") values ('red')`),
		"not show the value of column QTY":  row(contents.Update, rowA, `update "SHOP"."PART" set "QTY" = Unsupported Type where "ID" = '1'`),
		"has no such change":                row(contents.Delete, rowB, `delete from "SHOP"."PART" where ROWID = '`+rowB+`'`, undo),
		"only part of the new value":        row(contents.LOBWrite, rowA, write("tail", 9)),
		"missing or corrupt redo":           row(contents.MissingSCN, noRow, ""),
		"no definition of it":               row(contents.Insert, rowA, insert1, func(r *contents.Row) { r.Table = "NEW" }),
	} {
		got, _, err := mine(t, row(contents.Insert, rowA, insert1), r, row(contents.Commit, noRow, ""))
		if got != "" || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "SCN 102") || !strings.Contains(err.Error(), "cure:") {
			t.Errorf("%s: got %q, %v", want, got, err)
		}
	}
	other := func(r *contents.Row) { r.XID.Slot++ }
	if _, _, err := mine(t, row(contents.Insert, rowA, insert1, other), row(contents.Commit, noRow, "", other)); err == nil ||
		!strings.Contains(err.Error(), "began before the first row") {
		t.Errorf("a transaction without its START: got %v", err)
	}
}
