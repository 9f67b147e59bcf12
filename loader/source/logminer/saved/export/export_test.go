package export_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/redoload/redoload/loader/source/logminer/saved/export"
)

// read returns each record as its cells joined by |, and the line of an unfinished one.
func read(text string, columns ...export.Column) (records []string, unfinished int, err error) {
	r, err := export.NewReader("rows", strings.NewReader(text))
	for err == nil {
		var record export.Record
		if err = r.Next(&record); err == nil {
			var cells []string
			for _, c := range columns {
				cells = append(cells, record.Cells[c])
			}
			records = append(records, strings.Join(cells, "|"))
		}
	}
	if errors.Is(err, io.EOF) {
		return records, r.Unfinished(), nil
	}
	return nil, 0, err
}

const (
	insert = `insert into "A"."T"("X") values ('one, two');`
	quoted = `"insert into ""A"".""T""(""X"") values ('one, two');"`
	// narrow is a spool's heading, after SET LINESIZE 31 and COLUMN sql_redo FORMAT a26.
	narrow = "\n SCN SQL_REDO\n---- --------------------------\n"
)

func TestForms(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("SCN\tSQL_REDO\r\n7\t" + insert + "\r\n8\tcommit;\r\n")
	for name, text := range map[string]string{
		"csv":                  "SCN,SQL_REDO\n7," + quoted + "\n8,commit;\n",
		"no last line break":   "SCN,SQL_REDO\n7," + quoted + "\n8,commit;",
		"titles, blanks, bars": "Redo of Monday\n\n\"scn\"|\"x\"|\"Sql Redo\"\n||\n7||" + quoted + "\n\n8||commit;\n",
		"semicolons":           "\uFEFFSCN;SQL_REDO;\r\n7;" + quoted + ";\r\nSCN;SQL_REDO;\r\n8;\"commit;\";\r\n",
		"utf-16, unquoted":     utf16,
		"markup csv": "SQL> select scn,\n  2  sql_redo, 1\n  3  from v$logmnr_contents;\n\n\"SCN\",\"SQL_REDO\"\n7," + quoted +
			"\n8,\"commit;\"\n\n2 rows selected.\n\nSQL> spool off\n",
		"json lines": `{"scn":7,"sql_redo":"insert into \"A\".\"T\"(\"X\") values ('one, two');"}` + "\n\n" + `{"SCN":"8","SqlRedo":"commit;","x":[]}`,
		"spool with a page break in a row": "SQL*Plus: Release 19.0.0.0.0\n\nSQL> select count(*) from dual;\n\n  COUNT(*)\n----------\n         1\n" + narrow +
			"   7 insert into \"A\".\"T\"(\"X\") v\n" + narrow + "     alues ('one, two');\n\n   8 commit;\n\n2 rows selected.\n\nSQL> exit\n",
		"spool in bands": "\n       SCN\n----------\nSQL_REDO\n" + strings.Repeat("-", 30) +
			"\n         7\ninsert into \"A\".\"T\"(\"X\") value\ns ('one, two');\n\n\t 8\ncommit;\n\n",
		"spool without headings": "SQL> set linesize 30\nSQL> select c.scn,\n  2  sql_redo from v$logmnr_contents c;\n\n" +
			"         7\ninsert into \"A\".\"T\"(\"X\") value\n\ns ('one, two');\n\n         8\ncommit;\n",
		"spool with a blank at the wrap": "SCN SQL_REDO\n--- " + strings.Repeat("-", 39) +
			"\n  7 insert into \"A\".\"T\"(\"X\") values ('one, \n    two');\n  8 commit;\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, unfinished, err := read(text, export.SCN, export.SQLRedo)
			if diff := cmp.Diff([]string{"7|" + insert, "8|commit;"}, got); diff != "" || err != nil || unfinished != 0 {
				t.Errorf("error %v, unfinished %d\n%s", err, unfinished, diff)
			}
		})
	}
}

func TestQuotedCellKeepsItsLineBreaks(t *testing.T) {
	got, _, err := read("SQL_REDO\r\n\"a\r\n\nb\"\r\n", export.SQLRedo)
	if err != nil || len(got) != 1 || got[0] != "a\r\n\nb" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnfinishedRecordWaits(t *testing.T) {
	for name, text := range map[string]string{
		"open quote":  "SCN,SQL_REDO\n8,commit;\n9,\"insert\n",
		"few cells":   "SCN,SQL_REDO\n8,commit;\n9",
		"json":        "\n{\"scn\":8}\n{\"scn\":9,\"sql_re",
		"spool value": "SCN SQL_REDO\n--- --------\n  8 commit;\n  9 'abcdefg\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, unfinished, err := read(text, export.SCN)
			if err != nil || len(got) != 1 || unfinished < 3 {
				t.Errorf("got %q, unfinished %d, %v", got, unfinished, err)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	wide := "SCN SQL_REDO\n--- " + strings.Repeat("-", 39) + "\n"
	for want, text := range map[string]string{
		"rows:1: found no heading":                "SCN,SQL_UNDO\n",
		"rows:2: this looks like a row":           "Title\n7," + quoted + "\nSCN,SQL_REDO\n",
		"rows:2: the header has 2 cells":          "SCN,SQL_REDO\n7," + insert + "\n",
		"rows:1: the column SCN is there twice":   "SCN,SQL_REDO,scn\n",
		"rows:2: a quoted cell is followed by":    "SCN,SQL_REDO\n7,\"insert into \"A\"\"\n",
		"rows:2: the line is not one JSON object": "{\"scn\":1}\n{\"scn\":\n2}\n",
		`rows:2: the line has a \u escape`:        `{"info":"\ud83d\ude00 \\ud83d \ufffd"}` + "\n" + `{"info":"\ud83d"}` + "\n",
		`rows:1: the line has a \u escape`:        `{"info":"\"\ude00\ud83d"}` + "\n",
		"rows:4: wrapping has made a quoted":      wide + "  7 insert into \"A\".\"T\"(\"X\") values ('one,\n    two');\n",
		"rows:5: wrapping has made a quoted":      "\n" + wide + "  7 insert into \"A\".\"T\"(\"X\") values ('a    \n    b');\n",
		"rows:5: the query failed":                wide + "  8 commit;\nERROR:\nORA-01291: missing logfile\n",
		"rows:5: SQL*Plus counted 2 rows":         wide + "  8 commit;\n\n2 rows selected.\n",
		"rows:1: the lines end in a carriage":     "SQL_REDO\rcommit;\r",
		"rows:4: the line does not fit":           wide + "  8 commit;\nsomething else\n",
		"the column SEG_OWNER cannot be told":     "SQL> select seg_owner, sql_redo from v$logmnr_contents;\n\nA\n" + insert + "\n",
		"rows:6: this looks like a row":           wide + "  8 commit;\n\n1 row selected.\n  9 " + insert + "\n",
	} {
		t.Run(want, func(t *testing.T) {
			if _, _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
