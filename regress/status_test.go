package regress

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
)

type shownStatus struct {
	Running bool
	Run     monitor.Record
	Lag     struct {
		Seconds    *float64
		SCNs       *uint64
		Unattended bool
		Unknown    string
	}
	Logs     []backlog.Needed `json:"logs_needed"`
	Findings []string
}

func (l *load) status(exit int, flags ...string) (s shownStatus) {
	l.t.Helper()
	result := l.Run(append([]string{"status", "--json", "load.ini"}, flags...)...)
	if l.Must(json.Unmarshal([]byte(result.Stdout), &s)); result.Exit != exit {
		l.t.Fatalf("exit %d, want %d: %s%s", result.Exit, exit, result.Stdout, result.Stderr)
	}
	return s
}

func (l *load) await(what string, reached func(shownStatus) bool) {
	l.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if reached(l.status(0)) {
			return
		}
	}
	l.t.Fatalf("waited in vain for %s", what)
}

func TestStatusOfAFolderOfLogs(t *testing.T) {
	l := smallLoad(t, toFile)
	if s := l.status(3, "--max-lag", "1h"); s.Lag.Seconds != nil || s.Running {
		t.Errorf("before a run: %+v", s)
	}
	l.hide(l.logs[3:]...)
	l.run().Want(t, 0)
	if s := l.status(0); !s.Lag.Unattended || *s.Lag.Seconds <= 0 || *s.Lag.SCNs != 0 || s.Run.End.Outcome != monitor.Done || s.Run.Oldest == nil {
		t.Errorf("caught up: %+v", s)
	}
	l.status(0, "--max-lag", "1h")

	l.show(l.logs[4:]...)
	if s := l.status(3, "--max-lag", "1h"); s.Lag.Unattended || *s.Lag.Seconds < 3600 || *s.Lag.SCNs == 0 || s.Logs[0].Missing != l.logs[3].Sequence {
		t.Errorf("behind a gap: %+v", s)
	}
	stop := l.run()
	if end := l.status(0).Run.End; end.Outcome != monitor.Failed || end.Error == "" ||
		!strings.HasSuffix(stop.Stderr, "redoload: "+strings.NewReplacer(" FILE", " load.ini", l.Dir+"/", "").Replace(end.Error)+"\n") {
		t.Errorf("%+v after %s", end, stop.Stderr)
	}
	l.show(l.logs[3])
	l.Must(os.Mkdir(l.Path("load.state/status.json.new"), 0o700))
	l.run().Want(t, 0, "the run goes on")
	l.wantFile(all)
}

func TestStatusBesideALoaderAndAfterItsDeath(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	l := smallLoad(t, toFile, "Metrics~:"+port)
	l.run().Want(t, 1, "cannot serve the metrics", "address already in use", "cure: name a free port")
	l.Must(taken.Close())
	run := l.Command("run", "--follow", "load.ini")
	l.Must(run.Start())
	l.await("the loader to catch up", func(s shownStatus) bool { return s.Running && !s.Run.CaughtUp.IsZero() })
	s := l.status(0) // that one may have read the position earlier
	if s.Run.Process != run.Process.Pid || *s.Lag.Seconds != 0 || s.Run.Seconds.Mapping <= 0 || s.Run.Previous.Outcome != monitor.Failed {
		t.Errorf("%+v", s)
	}
	l.status(0, "--max-lag", "1s")
	l.run().Want(t, 75)
	for path, want := range map[string]string{"/health": "ok", "/metrics": `redoload_transactions_total{loader="load"} ` + decimal(s.Run.Transactions)} {
		answer, err := http.Get("http://127.0.0.1:" + port + path)
		l.Must(err)
		if body, _ := io.ReadAll(answer.Body); answer.Body.Close() != nil || !strings.Contains(string(body), want+"\n") {
			t.Errorf("%s lacks %q:\n%s", path, want, body)
		}
	}
	if frame := watchOnce(l.Folder, s.Run.Tables[0].Table); !strings.Contains(frame, "mapping") || hasControlCodes(frame) {
		t.Errorf("%q", frame)
	}
	l.Must(run.Process.Kill())
	_ = run.Wait() // it was killed
	if s = l.status(3, "--max-lag", "1h"); s.Running || s.Run.End.Outcome != monitor.Killed || *s.Lag.Seconds == 0 {
		t.Errorf("%+v", s)
	}
}

// watchOnce returns what --watch writes into a pipe until a line has last, and on its way out.
func watchOnce(f *program.Folder, last string) (text string) {
	watch := f.Command("status", "--watch", "load.ini")
	watch.Env = append(os.Environ(), "TERM=xterm")
	pipe, err := watch.StdoutPipe()
	f.Must(err)
	f.Must(watch.Start())
	for lines := bufio.NewReader(pipe); err == nil && !strings.Contains(text, last); {
		var line string
		line, err = lines.ReadString('\n')
		text += line
	}
	f.Must(watch.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(pipe) // Wait tells how it ended
	f.Must(watch.Wait())
	return text + string(rest)
}

func hasControlCodes(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' })
}

func TestNoControlCodesInAPipe(t *testing.T) {
	t.Setenv("TERM", "xterm")
	l := smallLoad(t, toFile)
	if text := l.Succeed("run", "load.ini").Stderr + l.Succeed("status", "load.ini").Stdout; !strings.Contains(text, "total") || hasControlCodes(text) {
		t.Errorf("%q", text)
	}
}

func TestStatusOfALiveDatabase(t *testing.T) {
	m := minedScript(t, "CREATE TABLE shop.part (id NUMBER(9) PRIMARY KEY); INSERT INTO shop.part VALUES (1); COMMIT;"+
		strings.Repeat("DELETE FROM shop.part WHERE id = 1; INSERT INTO shop.part VALUES (1); COMMIT;", 10), toFile)
	began := m.events[0].Time
	for hour := range 11 { // the loader stops after hour 2, so it lacks what was written from hour 3 to 10
		for i := range m.events {
			m.events[i].Time = began.Add(time.Duration(hour) * time.Hour)
		}
		m.playCommits(1)
		if m.server.Switch(1); hour == 2 {
			m.run().Want(t, 0)
		}
	}
	s := m.status(3, "--max-lag", "5h")
	if s.Lag.Seconds == nil || *s.Lag.Seconds != 7*3600 || *s.Lag.SCNs != m.server.SCN()-m.position().SCN || s.Logs[0].Warning != "" {
		t.Fatalf("%+v", s)
	}
	m.status(0, "--max-lag", "8h")
	for sequence := range int(s.Logs[0].Sequence) - 1 {
		m.server.PurgeLog(1, sequence+1)
	}
	if s = m.status(3, "--max-lag", "8h"); !strings.Contains(s.Logs[0].Warning, "may soon be removed") {
		t.Errorf("%+v", s)
	}
	m.server.PurgeLog(1, int(s.Logs[0].Sequence))
	if s = m.status(0); s.Logs[0].Missing != s.Logs[0].Sequence {
		t.Errorf("%+v", s)
	}
	m.server.Fail(oraclerig.Fault{Code: 1034, Times: -1})
	if s = m.status(3, "--max-lag", "8h"); s.Lag.Seconds != nil || s.Lag.SCNs != nil || !strings.Contains(s.Lag.Unknown, "Oracle") {
		t.Errorf("%+v", s)
	}
}

func TestQuietTablesAreNoLag(t *testing.T) {
	m := minedWorkload(t, oraclerig.Options{}, model.Minable(3, 10), toFile, "Start~now")
	m.run().Want(t, 0)
	m.server.Advance(500)
	if s := m.status(0); *s.Lag.SCNs != 500 {
		t.Errorf("%+v", s)
	}
	run := m.Command("run", "--follow", "load.ini")
	m.Must(run.Start())
	m.await("no lag", func(s shownStatus) bool {
		return s.Running && s.Lag.Seconds != nil && *s.Lag.Seconds == 0 && *s.Lag.SCNs == 0
	})
	m.Must(run.Process.Signal(os.Interrupt))
	m.Must(run.Wait())
	if s := m.status(0, "--max-lag", "1h"); s.Run.End.Outcome != monitor.Interrupted {
		t.Errorf("%+v", s)
	}
}
