package xstream

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/xstream/oci"
	"github.com/redoload/redoload/regress/xstreamrig"
)

// A server may take the position of an attach for processed, and forget what its real client has yet to read.
func TestATrialWithoutAPositionNamesNoneToTheServer(t *testing.T) {
	r := newRig(t, local, part+nut+bolt, nil)
	r.play(1)
	r.start()
	r.source.serving = false
	r.playAll()
	r.want("insert 2 bolt")
	if at := r.outbound.Attaches(); len(at) != 1 || len(at[0]) != 0 {
		t.Fatal(at)
	}
}

func TestAStartAtTheSCNOfALowPositionThatTheViewsDoNotShowYet(t *testing.T) {
	r := newRig(t, local, part+nut+bolt, nil)
	r.start()
	r.play(1)
	r.want("insert 1 nut")
	r.stop()
	scn := r.outbound.Low().CommitSCN()
	r.stored.Position = &change.Position{Progress: change.Progress{SCN: scn - 1}}
	r.start()
	wantError(t, r.round(), "changes in between are gone")
	r.stored.Position = &change.Position{Progress: change.Progress{SCN: scn}}
	r.start()
	r.playAll()
	r.want("insert 2 bolt")
	if refused := r.outbound.Violations(); len(refused) != 3 {
		t.Fatalf("want two refused attaches for the first start, and one for the second: %q", refused)
	}
}

// A capture that has started again may be behind what its server has been told.
func TestAFetchLowPositionBelowTheProcessedOneIsNotKept(t *testing.T) {
	r := newRig(t, realTime, part+nut+bolt, nil)
	r.play(1)
	r.outbound.Lag()
	r.outbound.Advance(10)
	r.outbound.SetLow(r.database.SCN())
	r.outbound.Capture().Acknowledge(r.outbound.Low(), r.database.SCN())
	r.lines = []string{"Start~earliest"}
	r.start()
	r.source.follow = true
	r.want()
	r.start()
}

func TestPiecesThatDoNotSayTheirSize(t *testing.T) {
	r := newRig(t, local, doc+`INSERT INTO shop.doc VALUES (3, EMPTY_CLOB());
		DBMS_LOB.APPEND(body, 'new') ON shop.doc WHERE id = 3; DBMS_LOB.APPEND(body, 'er') ON shop.doc WHERE id = 3; COMMIT;
		DBMS_LOB.APPEND(body, 'XX') ON shop.doc WHERE id = 1; DBMS_LOB.APPEND(body, 'YY') ON shop.doc WHERE id = 1; COMMIT;`,
		func(c *xstreamrig.Record) { c.Amount = 0 })
	r.play(1)
	r.start()
	r.playAll()
	r.want("insert 3 newer", "update 1 abXXYY")
}

func TestADiffInTheRowIsNotTheDocument(t *testing.T) {
	r := newRig(t, local, `CREATE TABLE shop.doc (id NUMBER(5) PRIMARY KEY, outline XMLTYPE); INSERT INTO shop.doc VALUES (1, '<a/>'); COMMIT;
		UPDATE shop.doc SET outline = '<b/>'; COMMIT;`, func(c *xstreamrig.Record) {
		if c.Command == "UPDATE" {
			c.Chunks, c.New = nil, []xstreamrig.Column{{Name: "OUTLINE", Type: oci.Varchar, Flags: oci.XML | oci.XMLDiff | oci.Updated, Value: "<xdiff/>"}}
		}
	})
	r.start()
	r.playAll()
	wantError(t, r.round(), "OUTLINE")
	r.has("insert 1 <a/>")
}

func TestAROWIDColumnThatComesInMidStreamStops(t *testing.T) {
	const bin = "CREATE TABLE shop.bin (id NUMBER(5) PRIMARY KEY, place ROWID);"
	for name, sql := range map[string]string{
		"ALTER": "ALTER TABLE shop.part ADD (place ROWID); UPDATE shop.part SET place = 'AAARwWAAYAAAAAOAAA'; COMMIT;", "CREATE": bin + bolt,
		"no DDL": bin + "INSERT INTO shop.bin VALUES (1, NULL); COMMIT;",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, local, part+nut+sql, func(c *xstreamrig.Record) {
				if name == "no DDL" && c.Type == xstreamrig.DDLRecord {
					c.SQL = "GRANT SELECT ON shop.bin TO PUBLIC"
				}
			})
			r.start()
			r.playAll()
			for range 2 {
				wantError(t, r.round(), "has the type ROWID")
				r.start()
			}
			r.has("insert 1 nut")
			r.lines = append(r.lines, "Exclude~SHOP.BIN", "MapExclude~PART~PLACE*")
			r.start()
			must(t, r.round())
		})
	}
}

func TestATransactionOlderThanTheServerIsWarnedOf(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	inserts := 0
	r := newRig(t, local, part+nut+bolt, func(c *xstreamrig.Record) {
		if c.Command == "INSERT" {
			if inserts++; inserts == 1 {
				c.Flags = 0x20
			}
		}
	})
	r.start()
	r.playAll()
	if r.want("insert 1 nut", "insert 2 bolt"); strings.Count(log.String(), "began before") != 1 || !strings.Contains(log.String(), "SHOP.PART") {
		t.Fatal(log.String())
	}
}

func TestALostTLSConnectionIsTriedAgain(t *testing.T) {
	for _, code := range []int{28864, 28865, 12535} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			r := newRig(t, local, part+nut, nil)
			r.start()
			r.playAll()
			r.outbound.Fail(xstreamrig.Fault{Call: xstreamrig.Receive, Code: code, After: 1})
			r.want("insert 1 nut")
		})
	}
}

func TestARecordThatComesWithAWarningIsKept(t *testing.T) {
	r := newRig(t, local, part+nut+bolt, nil)
	r.start()
	r.outbound.Fail(xstreamrig.Fault{Call: xstreamrig.Receive, Code: xstreamrig.Warning, Times: -1})
	r.playAll()
	r.want("insert 1 nut", "insert 2 bolt")
}
