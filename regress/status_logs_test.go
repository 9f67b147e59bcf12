package regress

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

func TestTheLogsToKeepServeAPositionThatWasJustSet(t *testing.T) {
	l := smallLoad(t, toFile)
	scn := l.logs[4].FirstSCN + 1
	l.Succeed("position", "load.ini", "--set-scn", decimal(scn))
	for _, log := range l.logs[:l.status(3).Logs[0].Sequence-l.logs[0].Sequence] {
		l.hide(log)
	}
	l.run().Want(t, 0)
	l.wantFile(func(c model.Change) bool { return c.CommitSCN > scn })
}

func TestTheLogsToKeepServeAMinedPositionThatWasJustSet(t *testing.T) {
	m := minedScript(t, `CREATE TABLE shop.part (id NUMBER(9) PRIMARY KEY);
		INSERT INTO shop.part VALUES (8); COMMIT; INSERT INTO shop.part VALUES (9); COMMIT;
		A: INSERT INTO shop.part VALUES (1); B: INSERT INTO shop.part VALUES (2); B: COMMIT; A: COMMIT;`, toFile)
	for range 2 {
		m.playCommits(1)
		m.server.Switch(1)
	}
	m.server.PurgeLog(1, 1)
	m.playCommits(1)
	m.server.Switch(1)
	m.server.Advance(5)
	m.setSCN(m.server.SCN())
	if logs := m.status(3).Logs; len(logs) != 1 || logs[0].Sequence != 2 {
		t.Errorf("%+v, but a run looks for open transactions from log 2 on", logs)
	}
}

func TestLogsAreNeededAlthoughNoLaterOneIsAtHand(t *testing.T) {
	c := smallCluster(t, 2, nil, toFile)
	c.hide(slices.Concat(c.thread(1)[3:], c.thread(2)[3:])...)
	c.run().Want(t, 0)
	want := c.position().Cursor.Threads[1].Reread.Sequence
	c.hide(c.thread(2)[:3]...)
	if logs := c.status(3, "--max-lag", "1000000h").Logs; len(logs) != 2 || logs[1].Sequence != want || logs[1].Missing != want {
		t.Errorf("%+v, want thread 2 to miss log %d", logs, want)
	}
}

func TestTheLogsOfALaterIncarnationAreNeededToo(t *testing.T) {
	m := minedWorkload(t, oraclerig.Options{}, model.Minable(3, 10), toFile, "Start~now")
	m.server.Switch(1)
	m.run().Want(t, 0)
	const note = "and all of later incarnations"
	before := m.Succeed("status", "load.ini").Stdout
	m.server.Advance(10)
	m.server.Failover(m.server.SCN())
	if after := m.Succeed("status", "load.ini").Stdout; strings.Contains(before, note) || !strings.Contains(after, note) {
		t.Errorf("%s\nand after RESETLOGS\n%s", before, after)
	}
}

func TestTheLastErrorIsWholeAndHasNoSecret(t *testing.T) {
	m := minedWorkload(t, oraclerig.Options{}, model.Minable(3, 10), toFile, "Start~now")
	m.Write("load.ini", strings.ReplaceAll(m.Read("load.ini"), "password~"+m.server.Password(), "password~qzcanary"))
	stop := m.run()
	stop.Want(t, 1, "ORA-01017")
	_, cure, _ := strings.Cut(stop.Stderr, "cure: ")
	shown := m.Succeed("status", "load.ini").Stdout
	if cure == "" || !strings.Contains(shown, cure) || strings.Contains(shown+m.Read("load.state/status.json"), "qzcanary") {
		t.Errorf("%s\nafter %s", shown, stop.Stderr)
	}
}

func TestLagOfSavedRows(t *testing.T) {
	l := &load{Folder: newExports(t).Folder, t: t}
	l.Write("load.ini", "input~logminer~rows.csv", "oracle~timezone~UTC", "Table~APP.T", toFile)
	began, rows := time.Now().UTC().Truncate(time.Second), []string{"TIMESTAMP|SCN|XID|SQL_REDO"}
	for scn := 10; scn <= 30; scn += 10 { // written 3, 2 and 1 hours ago
		for _, row := range exportedInsert(scn, "T") {
			rows = append(rows, fmt.Sprint(began.Add(time.Duration(scn/10-4)*time.Hour).Format(time.DateTime), "|", row))
		}
		if l.Write("rows.csv", rows...); scn == 10 {
			l.run().Want(t, 0)
		}
	}
	lag := l.status(3, "--max-lag", "1h").Lag
	if *lag.Seconds < 7200 || *lag.Seconds > 7201+time.Since(began).Seconds() || *lag.SCNs != 20 {
		t.Errorf("%v seconds and %d SCNs", *lag.Seconds, *lag.SCNs)
	}
}
