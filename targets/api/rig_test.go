package api

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPlan(t *testing.T, settings grammar.API) *grammar.Plan {
	plan := &grammar.Plan{Name: targettest.Loader, Dir: t.TempDir()}
	settings.Timeout, settings.RequestSize = time.Minute, 512<<10
	plan.State, plan.Output.API = filepath.Join(plan.Dir, "state"), settings
	return plan
}

func newTarget(t *testing.T, plan *grammar.Plan) *Target {
	target, err := New(plan, t.Output())
	must(t, err)
	t.Cleanup(func() { _ = target.Close() })
	return target
}

// transactions returns n transactions of size rows each.
func transactions(n, size int) (rows change.List) {
	first := targettest.Samples()[0].Row("PART")
	for i := range n * size {
		row := first.Clone()
		row.Address.Block, row.Last = uint32(i), (i+1)%size == 0
		row.Commit.SCN += uint64(i / size)
		rows = append(rows, row)
	}
	return rows
}

// inbox is a service that keeps each request.
type inbox struct {
	*httptest.Server
	mu       sync.Mutex
	requests []request
	// answer is given the request's number, from 1. Where it is nil or writes nothing, the answer is 200.
	answer func(w http.ResponseWriter, number int)
}

type request struct {
	*http.Request
	body []byte
}

func newInbox(t *testing.T, answer func(http.ResponseWriter, int)) (*inbox, *grammar.Plan) {
	in := &inbox{answer: answer}
	in.Server = httptest.NewServer(in)
	t.Cleanup(in.Close)
	return in, newPlan(t, grammar.API{URL: in.URL + "/changes"})
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	in.mu.Lock()
	in.requests = append(in.requests, request{r, body})
	number := len(in.requests)
	in.mu.Unlock()
	if in.answer != nil {
		in.answer(w, number)
	}
}

func (in *inbox) received() []request {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.requests
}

func (r request) messages(t *testing.T) (messages [][]byte) {
	t.Helper()
	var array []json.RawMessage
	must(t, json.Unmarshal(r.body, &array))
	for _, message := range array {
		messages = append(messages, bytes.Clone(message))
	}
	return messages
}

func wantError(t *testing.T, err error, kind change.Kind, facts ...string) {
	t.Helper()
	if err == nil || change.KindOf(err) != kind {
		t.Fatalf("got %v, want an error of kind %d", err, kind)
	}
	for _, fact := range facts {
		if !strings.Contains(err.Error(), fact) {
			t.Errorf("the error does not say %q: %v", fact, err)
		}
	}
}
