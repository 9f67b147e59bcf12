package regress

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/oracle/health"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/script"
)

func (m *mining) wantStatus(exit int, parts ...string) health.Report {
	m.t.Helper()
	text, asJSON := m.Run("status", "load.ini"), m.Run("status", "--json", "load.ini")
	text.Want(m.t, exit)
	asJSON.Want(m.t, exit)
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text.Stdout+text.Stderr), " "), part) {
			m.t.Errorf("%q is not in:\n%s%s", part, text.Stdout, text.Stderr)
		}
	}
	var status struct{ Capture health.Report }
	m.Must(json.Unmarshal([]byte(asJSON.Stdout), &status))
	return status.Capture
}

func TestStatusOfDownstreamMining(t *testing.T) {
	m, second := minedDownstream(t, oraclerig.Options{}, model.Minable(3, 60), toFile, "Start~now")
	m.run().Want(t, 0)
	for range 3 {
		m.play(10)
		m.server.Switch(1)
	}
	shipped := m.events[0].Time
	m.play(1)
	m.server.Switch(1)
	for i := range m.events {
		m.events[i].Time = shipped.Add(90 * time.Second)
	}
	m.playAll()
	r := m.wantStatus(0, "mode archived-log", "downstream "+second.Address(), "the source writes log 5, arrived up to log 4, transport lag 1m30s, no gap")
	if !r.Healthy || *r.Threads[0].Lag != 90 {
		t.Errorf("%+v", r)
	}
	m.Must(second.Exec(`DELETE FROM V$FOREIGN_ARCHIVED_LOG WHERE "SEQUENCE#" = 2`))
	if r = m.wantStatus(0, "gap: 2 problem: the downstream has a gap in thread 1", "cure: "); r.Healthy || !slices.Equal(r.Threads[0].Gaps, [][2]uint64{{2, 2}}) {
		t.Errorf("%+v", r)
	}
	second.Fail(oraclerig.Fault{Code: 1034, Times: -1})
	if r = m.wantStatus(75, "complete through SCN", "the source writes log 5", "downstream database: "); r.Healthy {
		t.Errorf("%+v", r)
	}
}

func TestStatusOfAnOutboundServer(t *testing.T) {
	m, second := minedDownstream(t, oraclerig.Options{PDB: "PDB1"}, model.Minable(3, 10))
	second.ServeXStream()
	m.Write("load.ini", slices.Concat(m.server.XStreamLines(), m.tableLines(), []string{toFile})...)
	r := m.wantStatus(0, "capture CAP$_XOUT_1, ENABLED, WAITING FOR TRANSACTION, lag 0s", "after every restart", "outbound server XOUT, DETACHED")
	if !r.Healthy || r.StartByHand || !r.StartAfterRestart {
		t.Errorf("%+v", r)
	}
	m.Must(second.Exec("UPDATE DBA_CAPTURE SET STATUS = 'ABORTED', ERROR_MESSAGE = 'ORA-01291: missing logfile'; DELETE FROM GV$XSTREAM_CAPTURE"))
	r = m.wantStatus(0, "ORA-01291: missing logfile", "must be called by hand", "EXEC DBMS_CAPTURE_ADM.START_CAPTURE('CAP$_XOUT_1');")
	if r.Healthy || !r.StartByHand || r.Process.Status != "ABORTED" {
		t.Errorf("%+v", r)
	}
	if found := m.status(3, "--max-lag", "1h").Findings; !slices.Contains(found, "the capture is not healthy") {
		t.Errorf("%q", found)
	}
}

func TestStatusMissesALogThatOnlyAnOpenTransactionNeeds(t *testing.T) {
	made, err := script.Events("CREATE TABLE hr.staff (id NUMBER(9) PRIMARY KEY); INSERT INTO hr.staff VALUES (7); COMMIT;")
	if err != nil {
		t.Fatal(err)
	}
	m := newMining(t, oraclerig.Options{}, made.Tables, made.Events[0])
	second, err := m.server.StartDownstream(oraclerig.Options{}, false)
	m.Must(err)
	t.Cleanup(second.Close)
	m.control(toFile, "Table~HR.STAFF", "Start~now")
	m.run().Want(t, 0)
	m.play(len(m.events) - 1)
	for range 3 {
		m.server.Advance(10)
		m.server.Switch(1)
	}
	m.run().Want(t, 0)
	m.Must(second.Exec(`UPDATE V$FOREIGN_ARCHIVED_LOG SET DELETED = 'YES', STATUS = 'D' WHERE "SEQUENCE#" = 1`))
	m.wantStatus(0, "gap: 1 ")
}
