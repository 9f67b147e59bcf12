package regress

import (
	"encoding/json"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

func TestLogIsRotatedUnderARun(t *testing.T) {
	l := smallLoad(t, toFile, inContainer, "Logging~info~text~load.log")
	run := l.follow("--quiet")
	run.reaches(l.middle().CommitSCN)
	l.run().Want(t, 75, "another loader holds")
	l.Must(os.Rename(l.Path("load.log"), l.Path("load.log.1")))
	l.Must(run.cmd.Process.Signal(syscall.SIGHUP))
	l.run().Want(t, 75, "another loader holds")
	run.stop()
	before, after := l.Read("load.log.1"), l.Read("load.log")
	if !strings.Contains(before, "Z ERROR load[") || !strings.Contains(before, "cure: try again") || strings.Contains(before, "Committed") ||
		!strings.Contains(after, "Committed through SCN") || l.Read("stderr") != "" {
		t.Fatalf("before:\n%safter:\n%sstandard error:\n%s", before, after, l.Read("stderr"))
	}
	l.edit(toFile, "Logging~~~changes.jsonl")
	l.run().Want(t, 2, "give the log a file of its own")
	l.edit(toFile, "Logging~~~no/such.log")
	l.run().Want(t, 1, "open the log", "create its folder")
}

func TestHangUpWithoutALogFileEndsAtACheckpoint(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // or the program would inherit that
	}
	l := smallLoad(t, toFile)
	run := l.follow()
	run.reaches(l.middle().CommitSCN)
	l.Must(run.cmd.Process.Signal(syscall.SIGHUP))
	run.exits(0, "Stopped by a signal")
}

func TestJSONLogHasTheReportAndTheErrorButNoSecret(t *testing.T) {
	const secret = "canary-7391"
	m := minedWorkload(t, oraclerig.Options{}, model.Minable(3, 20), toFile, "Logging~debug~json")
	text := m.Succeed("run", "load.ini").Stderr
	m.Write("load.ini", regexp.MustCompile(`(?m)^oracle~password~.*`).ReplaceAllString(m.Read("load.ini"), "oracle~password~"+secret))
	text += m.run().Stderr
	var outline []string
	for line := range strings.Lines(text) {
		var record struct {
			Time               time.Time
			Level, Msg, Loader string
			Exit               int
			Report             *struct{ Loader string }
		}
		if err := json.Unmarshal([]byte(line), &record); err != nil || record.Loader != "load" || record.Time.IsZero() {
			t.Fatalf("%v: %s", err, line)
		}
		if record.Report != nil {
			outline = append(outline, record.Level+" report")
		} else if record.Exit != 0 && strings.Contains(record.Msg, "ORA-01017") {
			outline = append(outline, record.Level+" login")
		}
	}
	if got := strings.Join(outline, ", "); got != "INFO report, ERROR report, ERROR login" || strings.Contains(text, secret) {
		t.Fatalf("%s:\n%s", got, text)
	}
}

func TestSystemdHearsOfAnIdleRun(t *testing.T) {
	dir, err := os.MkdirTemp("", "notify") // a socket's path must be short
	l := smallLoad(t, toFile, "Checkpoint~100~20ms")
	l.Must(err)
	defer os.RemoveAll(dir)
	socket, err := net.ListenPacket("unixgram", filepath.Join(dir, "s"))
	l.Must(err)
	defer socket.Close()
	l.Must(socket.SetReadDeadline(time.Now().Add(5 * time.Minute)))
	hear := func(fact string) {
		for message := make([]byte, 4096); ; {
			n, _, err := socket.ReadFrom(message)
			if l.Must(err); strings.Contains(string(message[:n]), fact) {
				return
			}
		}
	}
	t.Setenv("NOTIFY_SOCKET", socket.LocalAddr().String())
	t.Setenv("WATCHDOG_USEC", "40000")
	run := l.follow()
	hear("READY=1")
	hear("1500 rows in this run")
	for range 5 {
		hear("WATCHDOG=1")
	}
	l.Must(run.cmd.Process.Signal(syscall.SIGTERM))
	hear("STOPPING=1")
	run.exits(0)
	l.wantFile(all)
}
