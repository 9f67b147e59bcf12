package regress

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/require"
)

// flakyService stores messages as the manual says to, and fails now and then, before or after it has.
type flakyService struct {
	t  *testing.T
	mu sync.Mutex
	// lines has each message once, in the order of first arrival.
	lines             bytes.Buffer
	messages, bodies  map[string]string
	requests, repeats int
}

func (s *flakyService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the loader was killed
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests++; s.requests%7 == 0 {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	s.remember(s.bodies, r.Header.Get("Idempotency-Key"), body)
	var messages []json.RawMessage
	if err := json.Unmarshal(body, &messages); err != nil {
		s.t.Error(err)
	}
	for _, message := range messages {
		id, _, _ := bytes.Cut(message, []byte(`,"op"`))
		if s.remember(s.messages, string(id), message) {
			s.lines.Write(append(message, '\n'))
		} else {
			s.repeats++
		}
	}
	if s.requests%11 == 0 {
		panic(http.ErrAbortHandler) // cuts the connection
	}
}

func (s *flakyService) remember(seen map[string]string, name string, content []byte) (isNew bool) {
	before, known := seen[name]
	if seen[name] = string(content); known && before != string(content) {
		s.t.Errorf("%s came again with other content", name)
	}
	return !known
}

func TestKillsAndFaultsLeaveEachChangeWithTheService(t *testing.T) {
	t.Parallel()
	service := &flakyService{t: t, messages: map[string]string{}, bodies: map[string]string{}}
	server := httptest.NewServer(service)
	defer server.Close()
	l := killLoad(t, "output~api~synch~"+server.URL+"~record~JSON", "api~request~128KiB", "Output_Failure~1ms")
	l.runWithKills(require.Size(8, 20))
	server.Close()
	l.Must(expect.Lines(&service.lines, l.workload.Changes()))
	if service.repeats == 0 {
		t.Error("no fault led to a repeat")
	}
}

func TestExampleReceiver(t *testing.T) {
	xmllint := require.Program(t, "xmllint", "install the libxml2-utils package")
	f, _ := examples(t)
	if out, err := exec.Command("go", "build", "-o", f.Path("receiver"), "../controlfiles/receiver").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	receiver := exec.CommandContext(t.Context(), f.Path("receiver"), "-listen", "127.0.0.1:0", "-dir", f.Path("received"))
	out, err := receiver.StdoutPipe()
	f.Must(err)
	f.Must(receiver.Start())
	t.Cleanup(func() { _ = receiver.Wait() })
	greeting, err := bufio.NewReader(out).ReadString('\n')
	f.Must(err)
	t.Setenv("RECEIVER_URL", strings.Fields(greeting)[2])

	f.Succeed("check", "--connect", "controlfiles/service.ini")
	f.Run("run", "controlfiles/service.ini").Want(t, 0, "9 rows in 5 transactions")
	// The same request again is known by its key.
	f.Succeed("position", "--reset", "controlfiles/service.ini")
	f.Run("run", "controlfiles/service.ini").Want(t, 0, "9 rows in 5 transactions")
	files, _ := filepath.Glob(f.Path("received/*.xml"))
	if len(files) != 1 {
		t.Fatalf("the receiver has stored %v", files)
	}
	count, err := exec.Command(xmllint, "--schema", "../docs/messages.xsd", "--xpath", `count(//*[@commit_scn])`, files[0]).Output()
	if got := strings.TrimSpace(string(count)); err != nil || got != "14" {
		t.Errorf("xmllint counts %s transactions and changes, want 14: %v", got, err)
	}
}
