package api

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

func TestServiceSuite(t *testing.T) {
	targettest.Run(t, func(t *testing.T) targettest.Fixture {
		in, plan := newInbox(t, nil)
		return targettest.Fixture{
			New: func() change.Target { return newTarget(t, plan) },
			Table: func(m *change.Map) []targettest.Row {
				var messages [][]byte
				for _, r := range in.received() {
					messages = append(messages, r.messages(t)...)
				}
				return targettest.Replay(t, m, messages, false, true)
			},
			Repeats: true, WriteOnly: true,
		}
	})
}

func TestRequestsHoldWholeTransactions(t *testing.T) {
	loaded := transactions(1, 6)
	for i := range loaded {
		loaded[i].Op = change.Read
	}
	for name, c := range map[string]struct {
		rows           change.List
		size           int64
		perTransaction bool
		want           []int
	}{
		"records":                   {transactions(3, 2), 1, false, []int{2, 2, 2}},
		"up to the size":            {transactions(5, 2), 900, false, []int{4, 4, 2}},
		"transactions":              {transactions(3, 2), 1 << 20, true, []int{3}},
		"one transaction a request": {transactions(2, 3), 1, true, []int{1, 1}},
		"a load is cut anywhere":    {loaded, 500, false, []int{2, 2, 2}},
		"larger than memory":        {transactions(2, 20_000), 1, false, []int{20_000, 20_000}},
	} {
		in, plan := newInbox(t, nil)
		plan.Output.API.RequestSize, plan.Output.Messages.PerTransaction = c.size, c.perTransaction
		must(t, newTarget(t, plan).Write(t.Context(), c.rows))
		var got []int
		changes := 0
		for _, r := range in.received() {
			got, changes = append(got, len(r.messages(t))), changes+bytes.Count(r.body, []byte(`"table":"PART"`))
			if r.ContentLength != int64(len(r.body)) {
				t.Errorf("%s: Content-Length is %d for %d bytes", name, r.ContentLength, len(r.body))
			}
		}
		if !slices.Equal(got, c.want) || changes != len(c.rows) {
			t.Errorf("%s: the requests hold %v messages with %d changes, want %v with %d", name, got, changes, c.want, len(c.rows))
		}
	}
}

func TestOnlyTheFinalPartOfALoadIsLast(t *testing.T) {
	in, plan := newInbox(t, nil)
	plan.Output.API.RequestSize, plan.Output.Messages.PerTransaction = 1, true
	rows := transactions(1, 3)
	for i := range rows {
		rows[i].Op, rows[i].Commit.XID, rows[i].RowID.Slot = change.Read, change.XID{}, uint16(i)
	}
	must(t, newTarget(t, plan).Write(t.Context(), rows))
	var lasts []bool
	for _, r := range in.received() {
		var message struct{ Last bool }
		must(t, json.Unmarshal(r.messages(t)[0], &message))
		lasts = append(lasts, message.Last)
	}
	if !slices.Equal(lasts, []bool{false, false, true}) {
		t.Errorf("got %v", lasts)
	}
}

func TestRetryRepeatsOnlyTheFailedRequestUnderItsKey(t *testing.T) {
	in, plan := newInbox(t, func(w http.ResponseWriter, number int) {
		if number == 2 || number == 3 {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	plan.Output.API.RequestSize = 1
	target, rows := newTarget(t, plan), transactions(3, 1)
	for _, progress := range []bool{true, false} {
		fault, _ := errors.AsType[*change.Error](target.Write(t.Context(), rows))
		if fault == nil || fault.Kind != change.Passing || fault.Wait != 7*time.Second || fault.Progress != progress {
			t.Fatalf("got %#v, want a passing error that waits 7s, with progress %v", fault, progress)
		}
		_, err := target.Abort(t.Context())
		must(t, err)
	}
	must(t, target.Write(t.Context(), rows))
	var scns []uint64
	bodies := map[string]string{}
	for _, r := range in.received() {
		var message struct {
			SCN uint64 `json:"commit_scn"`
		}
		must(t, json.Unmarshal(r.messages(t)[0], &message))
		scns, bodies[r.Header.Get("Idempotency-Key")] = append(scns, message.SCN), string(r.body)
	}
	if !slices.Equal(scns, []uint64{4713, 4714, 4714, 4714, 4715}) || len(bodies) != 3 {
		t.Errorf("got the commits %v under %d keys", scns, len(bodies))
	}
}

func TestAnswers(t *testing.T) {
	for status, kind := range map[int]change.Kind{
		207: change.Stop, 302: change.Stop, 307: change.Stop, 400: change.Stop, 401: change.Stop, 404: change.Stop, 413: change.Stop,
		501: change.Stop, 408: change.Passing, 409: change.Passing, 429: change.Passing, 500: change.Passing, 503: change.Passing,
	} {
		in, plan := newInbox(t, func(w http.ResponseWriter, _ int) {
			w.Header().Set("Location", "/login")
			http.Error(w, "no thanks", status)
		})
		wantError(t, newTarget(t, plan).Write(t.Context(), transactions(2, 1)), kind,
			fmt.Sprint(status), "no thanks", "commit SCNs 4713 to 4714", "cure:")
		if n := len(in.received()); n != 1 {
			t.Errorf("%d led to %d requests", status, n)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 3, 7, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		after, date string
		want        time.Duration
	}{
		{"120", "", 2 * time.Minute}, {"", "", 0}, {"soon", "", 0}, {"-1", "", 0},
		{"99999999999999999999999", "", (1<<31 - 1) * time.Second},
		{"Sat, 07 Mar 2026 12:00:30 GMT", "", 30 * time.Second},
		{"Sat, 07 Mar 2026 11:00:30 GMT", "", 0},
		{"Sat, 07 Mar 2026 11:00:30 GMT", "Sat, 07 Mar 2026 11:00:00 GMT", 30 * time.Second},
	} {
		if got := retryAfter(http.Header{"Retry-After": {c.after}, "Date": {c.date}}, now); got != c.want {
			t.Errorf("%q at %q gives %s, want %s", c.after, c.date, got, c.want)
		}
	}
}

func TestLoginAndHeadersArriveAndAreNeverShown(t *testing.T) {
	var in *inbox
	in, plan := newInbox(t, func(w http.ResponseWriter, number int) {
		r := in.received()[number-1]
		_, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprint(r.URL, r.Header["Authorization"], r.Header["X-Key"], password), http.StatusUnauthorized)
	})
	plan.Output.API.URL = strings.Replace(plan.Output.API.URL, "//", "//scott:hunter1@", 1) + "?token=hunter2"
	plan.Output.API.Headers = []grammar.Property{{Name: "X-Key", Value: "hunter3"}, {Name: "Host", Value: "inbox.test"}}
	target := newTarget(t, plan)
	refused, probed := target.Write(t.Context(), transactions(1, 1)), target.Probe(t.Context(), nil)
	wantError(t, probed, change.Stop, "401")
	r := in.received()[0]
	if user, password, _ := r.BasicAuth(); user != "scott" || password != "hunter1" || r.Header.Get("X-Key") != "hunter3" ||
		r.URL.RawQuery != "token=hunter2" || r.Host != "inbox.test" || r.Header.Get("Content-Type") != "application/json" {
		t.Errorf("got %v %v", r.URL, r.Header)
	}
	in.Close()
	unreachable := target.Write(t.Context(), transactions(1, 1))
	wantError(t, unreachable, change.Passing, "/changes")
	if shown := fmt.Sprint(refused, probed, unreachable, Describe(plan.Output)); strings.Contains(shown, "hunter") || strings.Contains(shown, "c2NvdHQ") {
		t.Error(shown)
	}
}

func TestSecretThatComesBackEscapedIsNotShown(t *testing.T) {
	_, plan := newInbox(t, func(w http.ResponseWriter, _ int) {
		http.Error(w, `{"bad key":"hunter1\/hunter2\u003d","bad cookie":"hunter3"}`, http.StatusBadRequest)
	})
	plan.Output.API.Headers = []grammar.Property{{Name: "X-Key", Value: "hunter1/hunter2="}, {Name: "Cookie", Value: "a=hunter3; b=c"}}
	err := newTarget(t, plan).Write(t.Context(), transactions(1, 1))
	if wantError(t, err, change.Stop, "bad key"); strings.Contains(err.Error(), "hunter") {
		t.Error(err)
	}
}

func TestSilentService(t *testing.T) {
	ended := make(chan struct{})
	defer close(ended)
	_, plan := newInbox(t, func(http.ResponseWriter, int) { <-ended })
	plan.Output.API.Timeout = 20 * time.Millisecond
	wantError(t, newTarget(t, plan).Write(t.Context(), transactions(1, 1)), change.Passing, "no answer in time", "api~timeout")
}

func TestAnswerBeforeTheRequestWasReadIsNoReceipt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	// More than the system's buffers take. The service's close may overtake its answer.
	if newTarget(t, newPlan(t, grammar.API{URL: server.URL})).Write(t.Context(), transactions(1, 150_000)) == nil {
		t.Fatal("the rows count as delivered")
	}
}

func TestTLS(t *testing.T) {
	in := &inbox{}
	in.Server = httptest.NewUnstartedServer(in)
	in.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	in.Config.ErrorLog = log.New(io.Discard, "", 0)
	in.StartTLS()
	defer in.Close()
	key, err := x509.MarshalPKCS8PrivateKey(in.TLS.Certificates[0].PrivateKey)
	must(t, err)
	both := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(both, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: in.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	write := func(settings grammar.API) error {
		return newTarget(t, newPlan(t, settings)).Write(t.Context(), transactions(1, 1))
	}
	wantError(t, write(grammar.API{URL: in.URL}), change.Stop, "unknown authority", "api~ca")
	// A reset may overtake the news that a certificate is missing.
	if err := write(grammar.API{URL: in.URL, CA: both}); err == nil || change.KindOf(err) == change.Stop && !strings.Contains(err.Error(), "api~certificate") {
		t.Errorf("without a certificate: %v", err)
	}
	plain, _ := newInbox(t, nil)
	wantError(t, write(grammar.API{URL: strings.Replace(plain.URL, "http", "https", 1)}), change.Stop, "write http://")
	must(t, write(grammar.API{URL: in.URL, CA: both, Certificate: both}))
	if n := len(in.received()); n != 1 {
		t.Errorf("%d requests arrived", n)
	}
	for _, settings := range []grammar.API{{URL: in.URL, CA: os.DevNull}, {URL: in.URL, Certificate: both, Key: both + "x"}} {
		_, err := New(newPlan(t, settings), nil)
		wantError(t, err, change.Misconfigured, "PEM")
	}
}
