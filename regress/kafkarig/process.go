package kafkarig

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// process is one Java program.
type process struct {
	cmd     *exec.Cmd
	in      io.Writer
	out     *bufio.Reader
	logPath string
	// err is set when ended is closed.
	ended chan struct{}
	err   error
}

func (b *Broker) launch(t testing.TB, name string, args ...string) *process {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("start Kafka's %s: %v", name, err)
		}
	}
	// These flags trade peak speed for a quick start.
	cmd := exec.Command(b.java, append([]string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xshare:auto",
		"-Xlog:disable", "-Dlog4j2.configurationFile=log4j2.properties", "-Dlog4j2.disableJmx=true",
		"-Djava.io.tmpdir=" + b.dir, "-cp", b.jars,
	}, args...)...)
	p := &process{cmd: cmd, logPath: filepath.Join(b.dir, name+".log"), ended: make(chan struct{})}
	log, err := os.Create(p.logPath)
	must(err)
	defer log.Close()
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = b.dir, log, dieWithParent()
	p.in, err = cmd.StdinPipe()
	must(err)
	out, err := cmd.StdoutPipe()
	must(err)
	p.out = bufio.NewReaderSize(out, 1<<16)

	started := make(chan error)
	go func() {
		// The parent that the child dies with is this thread, so it must outlive the child.
		runtime.LockOSThread()
		defer close(p.ended)
		err := cmd.Start()
		if started <- err; err == nil {
			p.err = cmd.Wait()
		}
	}()
	must(<-started)
	return p
}

func (p *process) kill() {
	if p != nil {
		_ = p.cmd.Process.Kill() // it may have ended already
		<-p.ended
	}
}

// log returns the end of what the program wrote to standard error.
func (p *process) log() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text[max(0, len(text)-8000):])
}
