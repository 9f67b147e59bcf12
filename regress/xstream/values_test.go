package xstream

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/xstreamrig"
)

const shopDoc = "CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, title VARCHAR2(40), body CLOB);"

func TestNullEmptyAndUnchangedLOBsDiffer(t *testing.T) {
	l := site{}.streamed(t, shopDoc+`INSERT INTO shop.doc VALUES (1, 'a', 'text'), (2, 'b', EMPTY_CLOB()), (3, 'c', NULL);
		UPDATE shop.doc SET title = 'kept' WHERE id = 1; UPDATE shop.doc SET body = NULL WHERE id = 2;
		UPDATE shop.doc SET body = EMPTY_CLOB() WHERE id = 3; COMMIT;`, toFile)
	l.run(0)
	l.wantMessages(`"after":{"ID":2,"TITLE":"b","BODY":""}`, `"after":{"ID":3,"TITLE":"c","BODY":null}`, `"after":{"ID":1,"TITLE":"kept"}`,
		`"after":{"ID":2,"TITLE":"b","BODY":null}`, `"after":{"ID":3,"TITLE":"c","BODY":""}`)
}

func TestAPiecewiseChangeGivesTheWholeValue(t *testing.T) {
	l := site{}.script(t, shopDoc+`INSERT INTO shop.doc VALUES (1, 'a', 'ab😀de'); COMMIT;
		DBMS_LOB.APPEND(body, 'fgh') ON shop.doc; COMMIT;
		DBMS_LOB.WRITE(body, 2, 'X') ON shop.doc; DBMS_LOB.TRIM(body, 7) ON shop.doc; COMMIT;
		DBMS_LOB.ERASE(body, 2, 4) ON shop.doc; COMMIT;
		INSERT INTO shop.doc VALUES (2, 'b', EMPTY_CLOB()); DBMS_LOB.APPEND(body, 'new') ON shop.doc WHERE id = 2; COMMIT;`, toSQLite)
	l.run(0)
	l.playCommit()
	for _, want := range []string{"'ab😀defgh'", "'aX😀defg'", "'aX😀  fg'", "'aX😀  fg'\n2|'b'|'new'"} {
		l.playCommit()
		l.run(0)
		l.wantRows("DOC", "1|'a'|"+want)
	}
}

// Twelve rows meet each of XML's three character sets, both orders of the columns, and a chunk of over 65,535 bytes.
func TestLargeValuesArriveWhole(t *testing.T) {
	sql := "CREATE TABLE shop.doc (id NUMBER(5) PRIMARY KEY, body CLOB, image BLOB, outline XMLTYPE, note VARCHAR2(32767));"
	for i := range 12 {
		sql += fmt.Sprintf(`INSERT INTO shop.doc VALUES (%d, REPEAT('é😀', 20000), REPEAT('00FF01', 30000), '<a>' || REPEAT('ü😀', 50) || '</a>',
			REPEAT('€', 9000)); COMMIT;`, i)
	}
	met := map[string]bool{}
	l := site{outbound: xstreamrig.Options{Edit: func(r *xstreamrig.Record) {
		for i, chunk := range r.Chunks {
			met[fmt.Sprint("set ", chunk.Charset)], met[fmt.Sprint("large ", len(chunk.Value) > 65_535)], met[fmt.Sprint(chunk.Name, i)] = true, true, true
		}
	}}}.streamed(t, sql, toFile)
	for _, want := range []string{"set 873", "set 2000", "set 2002", "large true", "BODY0", "IMAGE0"} {
		if !met[want] {
			t.Fatalf("the records lack %q", want)
		}
	}
	l.run(0)
	want := fmt.Sprintf(`"BODY":"%s","IMAGE":"%s","OUTLINE":"<a>%s</a>","NOTE":"%s"}`, strings.Repeat("é😀", 20000),
		base64.StdEncoding.EncodeToString(slices.Repeat([]byte{0, 0xFF, 1}, 30000)), strings.Repeat("ü😀", 50), strings.Repeat("€", 9000))
	if got := strings.Count(l.Read("changes.jsonl"), want); got != 12 {
		t.Fatalf("%d of 12 rows are whole", got)
	}
}

func TestNumbersTimesAndHiddenColumns(t *testing.T) {
	madrid, err := time.LoadLocation("Europe/Madrid")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TZ", "Asia/Tokyo")
	s := site{database: oraclerig.Options{Zone: madrid}, outbound: xstreamrig.Options{NoAttributes: true, Edit: func(r *xstreamrig.Record) {
		if r.Command == "INSERT" {
			r.New = append(r.New, xstreamrig.Column{Name: "ORA_ARCHIVE_STATE", Type: 1, Form: 1, Value: "0"})
		}
	}}}
	l := s.streamed(t, `SET time = '2026-01-20 08:00:00';
		CREATE TABLE shop.part (id NUMBER(38) PRIMARY KEY, share_of NUMBER, flag NUMBER(1), found DATE, seen TIMESTAMP(3) WITH LOCAL TIME ZONE);
		INSERT INTO shop.part VALUES (99999999999999999999999999999999999999, -0.000000000000000000012345, 1, DATE '-0300-06-01',
			TIMESTAMP '2026-01-01 01:00:00.5'); SET time = '2026-01-20 08:30:00'; COMMIT;`, toFile, "oracle~timezone~Europe/Madrid")
	l.run(0)
	l.wantMessages(`"commit_scn":1000002`, `"commit_time":"2026-01-20T08:30:00Z"`, `"after":{"ID":99999999999999999999999999999999999999,`+
		`"SHARE_OF":-0.000000000000000000012345,"FLAG":1,"FOUND":"-0299-06-01T00:00:00","SEEN":"2026-01-01T01:00:00.5+00:00"}`)
}

func TestAROWIDColumnIsReportedAtTheStart(t *testing.T) {
	l := site{}.script(t, "CREATE TABLE shop.part (id NUMBER(5) PRIMARY KEY, place ROWID);"+
		"INSERT INTO shop.part VALUES (1, 'AAARwWAAYAAAAAOAAA'); COMMIT;", toFile)
	if result := l.Run("run", "load.ini"); result.Exit == 0 || !strings.Contains(result.Stderr, "PLACE") || !strings.Contains(result.Stderr, "ROWID") {
		t.Fatalf("exit %d\n%s", result.Exit, result.Stderr)
	}
}

// Each run stops with the first transaction delivered and the second not acknowledged.
func TestWhatCannotBeDecodedStopsWithItsOwnText(t *testing.T) {
	column := func(c xstreamrig.Column) func(*xstreamrig.Record) {
		return func(r *xstreamrig.Record) {
			r.New = append(slices.DeleteFunc(r.New, func(old xstreamrig.Column) bool { return old.Name == c.Name }), c)
		}
	}
	for name, test := range map[string]struct {
		edit func(*xstreamrig.Record)
		says string
	}{
		"a type code":     {column(xstreamrig.Column{Name: "NAME", Type: 119, Value: "{}"}), "119"},
		"a number":        {column(xstreamrig.Column{Name: "ID", Type: 6, Value: "\x02\xc1\xff"}), "ID"},
		"text":            {column(xstreamrig.Column{Name: "NAME", Type: 1, Form: 1, Value: "\xc1\xff"}), "NAME"},
		"a command":       {func(r *xstreamrig.Record) { r.Command = "MERGE" }, "MERGE"},
		"a record's type": {func(r *xstreamrig.Record) { r.Type = 9 }, "type 9"},
		"only the key":    {func(r *xstreamrig.Record) { r.Flags = 1 }, "SHOP.PART"},
	} {
		t.Run(name, func(t *testing.T) {
			inserts := 0
			l := site{outbound: xstreamrig.Options{Edit: func(r *xstreamrig.Record) {
				if r.Command == "INSERT" {
					if inserts++; inserts == 2 {
						test.edit(r)
					}
				}
			}}}.streamed(t, shopPart+nut+bolt, toSQLite, "Checkpoint~1")
			if result := l.run(1, test.says); strings.Contains(result.Stderr, "ORA-26824") || l.highestWatermark() >= l.source.SCN() {
				t.Fatalf("the watermark is at SCN %d:\n%s", l.highestWatermark(), result.Stderr)
			}
			l.wantRows("PART", "1|'nut'")
		})
	}
}

func TestSequenceRecordsAreSkipped(t *testing.T) {
	l := site{outbound: xstreamrig.Options{Edit: func(r *xstreamrig.Record) {
		if r.Object == "COUNTER" {
			r.Owner, r.Flags = "SHOP", 0x10
		}
	}}}.streamed(t, shopPart+"CREATE TABLE sys.counter (n NUMBER); INSERT INTO sys.counter VALUES (1);"+nut, toSQLite)
	l.run(0)
	l.wantRows("PART", "1|'nut'")
}

func TestMemoryStaysFlatThroughOneHugeTransaction(t *testing.T) {
	rows := require.Size(10_000, 2_000_000)
	l := site{}.script(t, shopPart+nut, toFile, "Memory~8MiB")
	run := l.follow()
	run.idles()
	insert, commit := l.events[1], l.events[2]
	l.source.Advance(2)
	l.outbound.Repeat(insert, rows, commit)
	run.until("the watermark", func() bool { return l.outbound.Low().CommitSCN() >= commit.SCN })
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", run.cmd.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, _ = fmt.Sscan(peak, &kib) // 0 where the system does not say
	run.stop()
	if t.Logf("%d records in %d MiB", rows, kib>>10); kib>>10 > 96 || !strings.Contains(l.Read("stderr"), fmt.Sprint(rows, " rows")) {
		t.Fatal(l.Read("stderr"))
	}
}
