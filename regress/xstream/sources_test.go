package xstream

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/xstreamrig"
)

// bodies leaves out each message's id, which starts with the change's place in its source.
func bodies(messages string) (list []string) {
	for line := range strings.Lines(messages) {
		_, body, _ := strings.Cut(line, `","op":`)
		list = append(list, body)
	}
	return list
}

func TestAllSourcesGiveTheSameMessages(t *testing.T) {
	work := model.Minable(9, require.Size(400, 10_000))
	l := site{downstream: &oraclerig.Options{}}.workload(t, work, toFile, fromNow)
	mining := program.NewFolder(t)
	local := slices.DeleteFunc(l.source.ControlLines(), func(line string) bool { return strings.HasPrefix(line, "downstream~") })
	mining.Write("load.ini", slices.Concat(local, tableLines(l.workload), []string{toFile, fromNow})...)
	for range 2 {
		l.run(0)
		mining.Succeed("run", "load.ini")
		l.playAll()
	}
	native := program.NewFolder(t)
	_, err := redolog.Generate(native.Dir, l.workload, redolog.Awkward(9), toFile)
	l.Must(err)
	native.Succeed("run", "load.ini")

	l.Must(expect.Lines(strings.NewReader(l.Read("changes.jsonl")), l.workload.Changes()))
	got := bodies(l.Read("changes.jsonl"))
	for name, other := range map[string]*program.Folder{"LogMiner": mining, "the redo reader": native} {
		want := bodies(other.Read("changes.jsonl"))
		if len(want) != work.Rows {
			t.Fatalf("%d messages through %s", len(want), name)
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("message %d through XStream:\n%s\nthrough %s:\n%s", i+1, got[i], name, want[i])
			}
		}
	}
}

// Each run ends with transactions open, and the SCNs cross a power of two on the way.
func TestEveryTypeAndLOBAcrossRestarts(t *testing.T) {
	for i, test := range []struct{ version, power int }{{1, 32}, {2, 48}, {1, 31}}[:require.Size(2, 3)] {
		t.Run(fmt.Sprintf("version %d at 2^%d", test.version, test.power), func(t *testing.T) {
			work := model.Minable(uint64(i), require.Size(150, 5000))
			work.LOBs, work.Longs, work.SharedSCNs, work.StartSCN = true, true, 0.5, 1<<test.power-100
			s := site{database: oraclerig.Options{StartSCN: work.StartSCN}, outbound: xstreamrig.Options{Version: test.version, Seed: work.Seed}}
			l := s.workload(t, work, toFile, fromNow, "Checkpoint~20")
			share := len(l.events)/require.Size(2, 10) + 1
			for l.run(0); len(l.events) > 0; l.run(0) {
				l.play(share)
			}
			l.Must(expect.LinesOf(strings.NewReader(l.Read("changes.jsonl")), l.workload.Changes(), expect.OfLogged))
		})
	}
}

func TestTheLoadHandsOverToTheStream(t *testing.T) {
	work := model.Minable(3, require.Size(150, 6000))
	work.LOBs = true
	l := withDownstream().orReal(t, work, toSQLite)
	l.play(len(l.events) / 2)
	l.run(0, "loaded")
	l.playAll()
	l.run(0)
	l.wantSQLite()
}

// The server delivers the commits at the snapshot's own SCN, which the load has already copied.
func TestACommitAtTheSnapshotsSCNComesOnce(t *testing.T) {
	l := site{}.script(t, shopPart+nut+bolt, toFile)
	l.playCommit()
	l.run(0)
	l.playAll()
	l.run(0)
	if got := bodies(l.Read("changes.jsonl")); len(got) != 2 || !strings.HasPrefix(got[0], `"read"`) || !strings.Contains(got[1], "bolt") {
		t.Fatal(got)
	}
}

func TestALoadAheadOfALaggingDownstream(t *testing.T) {
	l := withDownstream().script(t, shopPart+nut+"UPDATE shop.part SET name = 'old'; COMMIT; UPDATE shop.part SET name = 'nut'; COMMIT;"+bolt, toSQLite)
	l.outbound.Lag()
	for range 3 {
		l.playCommit()
	}
	run := l.follow()
	run.until("the attach", func() bool { return len(l.outbound.Attaches()) > 0 })
	l.outbound.Ship(2)
	run.idles()
	if rows := l.rows("PART"); strings.Contains(rows, "old") {
		t.Fatalf("a change from before the snapshot was applied: %s", rows)
	}
	l.playAll()
	l.outbound.CatchUp()
	run.holdsParts(both)
	run.stop()
}

func TestDDLInMidStream(t *testing.T) {
	work := model.Minable(4, require.Size(200, 6000))
	work.DDL = 0.03
	l := withDownstream().workload(t, work, toSQLite, "Table~APP.*", "Exclude~APP.UNSELECTED")
	share := len(l.events)/require.Size(2, 10) + 1
	for l.run(0); len(l.events) > 0; l.run(0) {
		l.play(share)
	}
	l.wantSQLite()
}

// The source has run all of the DDL before the first row arrives.
func TestOldRowsKeepTheirDefinitionAndNewTablesAreLookedUpOnTheSource(t *testing.T) {
	l := withDownstream().script(t, shopPart+"CREATE TABLE shop.bin (id NUMBER(5) PRIMARY KEY); INSERT INTO shop.bin VALUES (7); COMMIT;"+nut+`
		ALTER TABLE shop.part ADD (qty NUMBER(10)); ALTER TABLE shop.part RENAME COLUMN name TO title;
		INSERT INTO shop.part VALUES (2, 'bolt', 5); COMMIT;
		CREATE TABLE shop.fresh (id NUMBER(10) PRIMARY KEY); INSERT INTO shop.fresh VALUES (3); COMMIT; TRUNCATE TABLE shop.fresh;`,
		toFile, "Exclude~SHOP.BIN")
	l.run(0)
	l.playAll()
	l.run(0)
	l.control(toFile)
	l.run(0)
	l.wantMessages(`"after":{"ID":1,"NAME":"nut"}`, `"after":{"ID":2,"TITLE":"bolt","QTY":5}`, `"after":{"ID":3}`, `"op":"truncate"`,
		`"sql":"ALTER TABLE shop.part ADD (qty NUMBER(10))"`, `"after":{"ID":7}`)
	for _, statement := range l.outbound.Capture().Statements() {
		if text := strings.ToUpper(statement); strings.Contains(text, "TAB_COLS") || strings.Contains(text, "AS OF") || strings.Contains(text, "LOCK TABLE") {
			t.Errorf("the downstream was asked %s", statement)
		}
	}
}

// The first run reads the definitions after the DDL, and then the rows from before it.
func TestAnEarlierStartStopsAtDDLThatChangesRows(t *testing.T) {
	for name, test := range map[string]struct {
		ddl, rows string
		exit      int
	}{
		"a plain column":    {"ADD (qty NUMBER(5))", "1|'nut'|NULL", 0},
		"a default":         {"ADD (qty NUMBER(5) DEFAULT 3 NOT NULL)", "1|'nut'|3", 1},
		"a name used again": {"DROP COLUMN name; ALTER TABLE shop.part ADD (name VARCHAR2(9))", "1|NULL", 1},
		"a name passed on":  {"RENAME COLUMN name TO title; ALTER TABLE shop.part ADD (name VARCHAR2(9))", "1|'nut'|NULL", 1},
	} {
		t.Run(name, func(t *testing.T) {
			l := site{}.script(t, shopPart+nut+"ALTER TABLE shop.part "+test.ddl+";", toSQLite, "Start~earliest")
			l.playAll()
			if result := l.run(test.exit); test.exit != 0 {
				result.Want(t, 1, "what earlier rows hold", "redoload resync load.ini SHOP.PART")
				l.Succeed("resync", "load.ini", "SHOP.PART")
			}
			l.wantRows("PART", test.rows)
		})
	}
}
