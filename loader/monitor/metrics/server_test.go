package metrics

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

func (s *Server) get(path string) (int, string) {
	answer := httptest.NewRecorder()
	s.routes().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	return answer.Code, answer.Body.String()
}

func busy() *Server {
	s := &Server{loader: "orders", live: monitor.NewLive(time.Now, time.Second), began: time.Now()}
	s.live.Checkpoint(&monitor.Report{
		Tables: []monitor.TableCounts{{Table: "A.T", Counts: monitor.Counts{Updates: 3}}}, OldestOpen: &change.OpenTransaction{Began: time.Now()},
	}, monitor.Step{Progress: change.Progress{SCN: 9, LastCommitTime: time.Now()}})
	s.Show(Sight{Seconds: new(2.5), SCNs: new(uint64(4)), Capture: new(true), Logs: []backlog.Needed{{Thread: 1, Sequence: 8}}})
	return s
}

func TestDocsUseOnlyMetricsThatExist(t *testing.T) {
	_, served := busy().get("/metrics")
	names := regexp.MustCompile(`\b(redoload|process)_\w+`)
	for _, file := range []string{"monitoring/alerts.yml", "monitoring/dashboard.json", "monitoring.md"} {
		text, err := os.ReadFile("../../../docs/" + file)
		used := names.FindAllString(string(text), -1)
		if err != nil || len(used) < 5 || strings.HasSuffix(file, ".json") && !json.Valid(text) {
			t.Fatalf("%s is not valid, or names too few metrics: %v", file, err)
		}
		for _, name := range used {
			if !strings.Contains(served, "# TYPE "+name+" ") {
				t.Errorf("%s names %s, which is not served", file, name)
			}
		}
		for _, name := range regexp.MustCompile(`redoload_\w+`).FindAllString(served, -1) {
			if file == "monitoring.md" && !strings.Contains(string(text), "`"+name+"`") {
				t.Errorf("%s lacks %s", file, name)
			}
		}
	}
}

func TestAnUnknownLagIsNotServed(t *testing.T) {
	s := busy()
	if _, text := s.get("/metrics"); !strings.Contains(text, `redoload_lag_seconds{loader="orders"} 2.5`) ||
		!strings.Contains(text, `redoload_rows_total{loader="orders",op="update",table="A.T"} 3`) {
		t.Error(text)
	}
	for name, blind := range map[string]func(*Server){
		"a look that failed": func(s *Server) { s.Show(Sight{}) },
		"a look that hangs":  func(s *Server) { s.sight.Load().at = time.Now().Add(-time.Hour) },
		"no start yet": func(s *Server) {
			s.live = monitor.NewLive(time.Now, time.Second)
			s.sight.Store(nil)
		},
	} {
		s = busy()
		blind(s)
		if _, text := s.get("/metrics"); strings.Contains(text, "redoload_lag_s") || !strings.Contains(text, `redoload_lag_known{loader="orders"} 0`) {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestHealth(t *testing.T) {
	s := busy()
	want := func(code int, text string) {
		t.Helper()
		if got, body := s.get("/health"); got != code || !strings.Contains(body, text) {
			t.Errorf("%d %s", got, body)
		}
	}
	want(200, "ok")
	s.Show(Sight{Capture: new(false)})
	want(503, "the capture")
	s.Show(Sight{})
	monitor.CountRetry(monitor.WithLive(t.Context(), s.live))
	want(503, "the source has failed")
	s.live, s.began = monitor.NewLive(time.Now, time.Second), time.Now().Add(-time.Hour)
	want(503, "no checkpoint for 1h00m")
}
