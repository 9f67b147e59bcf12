package xstream

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/xstreamrig"
)

// The library fails the test if an attach is tried again on the same connection, or if handles pile up.
func TestPassingFaultsLoseAndRepeatNothing(t *testing.T) {
	var faults []xstreamrig.Fault
	for call, codes := range map[xstreamrig.Call][]int{
		xstreamrig.Connect:   {12514, 12541, 12543},
		xstreamrig.Logon:     {1089, 12537},
		xstreamrig.Attach:    {26812, 26653, 23656, 26928, 26914, 26804, 26913},
		xstreamrig.Receive:   {25303, 26913, 26914, 26877, 1013, 3113, 3114, 3135, 1012, 1092, 28, 12547, 12570},
		xstreamrig.Chunk:     {3113},
		xstreamrig.Watermark: {3113},
	} {
		for _, code := range codes {
			faults = append(faults, xstreamrig.Fault{Call: call, Code: code})
		}
	}
	sql := "CREATE TABLE shop.doc (id NUMBER(5) PRIMARY KEY, body CLOB);"
	for i := range faults {
		sql += fmt.Sprintf("INSERT INTO shop.doc VALUES (%d, 'first'), (%d, 'second'); COMMIT;", 2*i, 2*i+1)
	}
	l := withDownstream().script(t, sql)
	l.patient(toFile, "Checkpoint~1~20ms")
	run := l.follow()
	for i, fault := range faults {
		run.idles()
		errors := len(l.outbound.Errors())
		if fault.Call == xstreamrig.Receive {
			l.outbound.Lag()
			l.playCommit()
			fault.After = 1
		}
		if l.outbound.Fail(fault); fault.Call <= xstreamrig.Attach {
			l.outbound.Fail(xstreamrig.Fault{Call: xstreamrig.Receive, Code: 3135})
		}
		if l.outbound.CatchUp(); fault.Call != xstreamrig.Receive {
			l.playCommit()
		}
		run.until(fmt.Sprintf("the rows after %+v", fault), func() bool {
			return slices.Contains(l.outbound.Errors()[errors:], fmt.Sprint(fault.Code)) && strings.Count(l.Read("changes.jsonl"), "\n") >= 2*i+2
		})
	}
	run.stop()
	got := bodies(l.Read("changes.jsonl"))
	for i, body := range got {
		if len(got) != 2*len(faults) || !strings.Contains(body, fmt.Sprintf(`"after":{"ID":%d,`, i)) {
			t.Fatalf("message %d of %d: %s", i+1, len(got), body)
		}
	}
}

func TestLastingFaultsStopWithTheirCure(t *testing.T) {
	l := withDownstream().streamed(t, shopPart+nut+bolt, toSQLite)
	l.Must(l.outbound.Capture().Exec("INSERT INTO GV$SESSION (INST_ID, SID, PROGRAM, MACHINE, MODULE) VALUES (1, 77, 'rival', 'rival-host', 'XStream')"))
	const connect, logon, attach, receive = xstreamrig.Connect, xstreamrig.Logon, xstreamrig.Attach, xstreamrig.Receive
	for i, test := range []struct {
		call       xstreamrig.Call
		code, exit int
		cure       string
	}{
		{logon, 1017, 1, "password"}, {connect, 28759, 1, "downstream~wallet"}, {connect, 29024, 1, "downstream~wallet"},
		{attach, 26701, 1, "root"}, {attach, 26825, 1, "root"}, {attach, 26827, 1, "connect_user"}, {attach, 26922, 1, "LOGMINING"},
		{attach, 26947, 1, "enable_goldengate_replication"}, {attach, 26908, 1, "DEDICATED"}, {attach, 26957, 1, "position"}, {attach, 26958, 1, "position"},
		{receive, 26926, 1, "REGISTER"}, {receive, 1291, 1, "REGISTER"}, {receive, 26744, 1, "table"}, {receive, 4031, 1, "streams_pool_size"},
		{attach, 26812, 75, "rival-host"}, {attach, 26653, 75, "streams_pool_size"}, {attach, 26914, 75, "START_CAPTURE"},
		{attach, 26804, 75, "START_OUTBOUND"}, {attach, 26913, 75, oraclerig.QueueService},
	} {
		if i%require.Size(3, 1) != 0 {
			continue
		}
		t.Run(fmt.Sprint(test.code), func(t *testing.T) {
			before := len(l.outbound.Descriptors())
			l.outbound.Fail(xstreamrig.Fault{Call: test.call, Code: test.code, Times: -1})
			result := l.Run("run", "load.ini")
			l.outbound.Fail(xstreamrig.Fault{Call: test.call})
			result.Want(t, test.exit, fmt.Sprintf("ORA-%05d", test.code), test.cure)
			if test.exit == 75 {
				result.Want(t, 75, "try 2 follows in 10ms", "try 5 follows in 80ms")
			}
			if tries := len(l.outbound.Descriptors()) - before; (tries > 1) != (test.exit == 75) || l.outbound.Leaked() != 0 {
				t.Errorf("%d tries, and %d handles were not freed", tries, l.outbound.Leaked())
			}
		})
	}
	l.run(0)
	l.wantRows("PART", both)
}

func TestASecondClientWaitsForTheFirstToGo(t *testing.T) {
	l := site{}.streamed(t, shopPart+nut+bolt, toSQLite)
	l.patient(toSQLite)
	leave, run := l.outbound.Occupy(), l.follow()
	run.says("ORA-26812")
	leave()
	run.holdsParts(both)
	run.stop()
}

func TestASignalEndsABlockedReceive(t *testing.T) {
	l := site{}.script(t, shopPart+nut+bolt, toSQLite)
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT}[:require.Size(1, 2)] {
		run := l.follow()
		run.idles()
		l.outbound.Block()
		run.until("the blocked receive", l.outbound.Blocked)
		l.playCommit()
		run.signal(signal, 0)
		l.wantNoLeak()
		l.outbound.Unblock()
	}
	if !slices.Contains(l.outbound.Errors(), "1013") {
		t.Fatalf("OCIBreak did not end the receive: %v", l.outbound.Errors())
	}
	l.playAll()
	l.run(0)
	l.wantRows("PART", both)
}

func TestAMissingRightToLockHasItsCure(t *testing.T) {
	l := withDownstream().script(t, shopPart+nut, toSQLite)
	l.playAll()
	l.source.Fail(oraclerig.Fault{Match: "LOCK TABLE", Code: 1031, Times: -1})
	l.run(1, "LOCK", "GRANT")
}

func TestASilentServerIsWarnedOf(t *testing.T) {
	l := withDownstream().script(t, shopPart+nut, toSQLite, "Checkpoint~1~20ms")
	run := l.follow()
	run.idles()
	l.outbound.Lag()
	l.playAll()
	run.says("is silent")
	l.outbound.CatchUp()
	run.holdsParts("1|'nut'")
	run.stop()
}

func TestATableWithoutARuleIsRefused(t *testing.T) {
	l := withDownstream().script(t, shopPart+nut, toSQLite)
	l.run(0)
	l.Must(l.outbound.Capture().Exec("DELETE FROM DBA_XSTREAM_RULES WHERE RULE_TYPE = 'DML'"))
	l.run(1, "SHOP.PART", "ALTER_OUTBOUND")
}

func TestAServerThatWasMadeAgainIsRefused(t *testing.T) {
	l := withDownstream().streamed(t, shopPart+nut+"ALTER SYSTEM SWITCH LOGFILE;"+bolt, toSQLite)
	l.Must(l.outbound.Capture().Exec(fmt.Sprint("UPDATE DBA_XSTREAM_OUTBOUND SET START_SCN = ", l.source.SCN())))
	l.run(1, "XOUT", "--reset")
	l.Must(l.outbound.Capture().Exec("UPDATE DBA_XSTREAM_OUTBOUND SET START_SCN = 1, CREATE_DATE = NULL"))
	l.run(1, "XOUT", "was created on", "--set-scn")
	l.wantRows("PART", "")
}
