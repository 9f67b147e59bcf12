package formats

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/regress/kafkarig"
)

var programs = flag.String("programs", "", "a folder of released programs, named after their commits") //nolint:gochecknoglobals // a test flag

// TestRecord makes the samples that are missing.
func TestRecord(t *testing.T) {
	if *programs == "" {
		t.Skip("needs -programs")
	}
	for _, of := range stories() {
		for _, commit := range of.commits {
			if _, err := os.Stat(sampleDir(of, commit)); err == nil {
				continue
			}
			t.Run(of.name+"."+commit, func(t *testing.T) {
				s := newSite(t, of)
				s.released = filepath.Join(*programs, commit)
				of.begin(s)
				all := s.stored()
				for path, content := range all {
					if bytes.Contains(plain(t, path, content), []byte(s.Dir)) {
						t.Fatalf("%s names the folder that it was written in", path)
					}
				}
				for path, content := range all {
					path = filepath.Join(sampleDir(of, commit), path)
					s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
					s.Must(os.WriteFile(path, content, 0o644))
				}
			})
		}
	}
}

// plain returns a file as it is, and the values of a topic.
func plain(t *testing.T, path string, content []byte) (values []byte) {
	if !strings.HasPrefix(path, "topics/") {
		return content
	}
	for _, record := range messagesOf(t, content) {
		values = append(append(values, record.Value...), '\n')
	}
	return values
}

// dieAfterAPiece slows the broker until the loader commits a part of a checkpoint, and kills it there.
func dieAfterAPiece(s *site) {
	s.arrive(firstHalf)
	cmd, started := s.command("run load.ini"), make(chan struct{})
	var marked atomic.Bool
	var first sync.Once
	slow := kafkarig.Relay(s.t, s.kafka.Address, func(request kafkarig.Request) (bool, func() bool) {
		if request.Key == kmsg.Produce {
			marked.Store(marked.Load() || bytes.Contains(request.Bytes, []byte(`"split":`)))
		}
		if request.Key == kmsg.Produce && bytes.Contains(request.Bytes, []byte(`"op":`)) {
			first.Do(func() { time.Sleep(6 * time.Second) }) // over a quarter of the timeout
		}
		return true, func() bool {
			<-started
			return request.Key != kmsg.EndTxn || !marked.Load() || cmd.Process.Kill() != nil
		}
	})
	s.control(strings.Replace(s.Read("load.ini"), s.kafka.Address, slow, 1),
		"kafka~property~transaction.timeout.ms~20000", "kafka~property~queue.buffering.max.messages~1", "kafka~property~compression.type~none")
	s.Must(cmd.Start())
	close(started)
	if err := cmd.Wait(); !marked.Load() {
		s.t.Fatalf("the loader committed no piece: %v", err)
	}
}
