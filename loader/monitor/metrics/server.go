// Package metrics serves a run's counters to Prometheus, and its health to any probe.
package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

const (
	// stalled is how long a healthy run may go without a checkpoint.
	stalled = 10 * time.Minute
	// stale is the age at which a sight no longer counts, as the next look must be hanging.
	stale = 2 * time.Minute
)

// Sight is what a look at the source has shown. What is nil is not known, or does not apply.
type Sight struct {
	Seconds *float64
	SCNs    *uint64
	Logs    []backlog.Needed
	Capture *bool

	at time.Time
}

// Server answers /metrics and /health.
type Server struct {
	loader string
	live   *monitor.Live
	began  time.Time
	sight  atomic.Pointer[Sight]
	http   *http.Server
}

// Serve listens until Close is called.
func Serve(at grammar.Metrics, loader string, live *monitor.Live) (*Server, error) {
	listener, err := net.Listen("tcp", at.Address)
	if err != nil {
		return nil, change.Stopf("%s: cannot serve the metrics: %w", at.At, err).
			WithCure("name a free port and an address of this host in the Metrics line; each loader, and each lane's process, needs its own")
	}
	s := &Server{loader: loader, live: live, began: time.Now()}
	s.http = &http.Server{Handler: s.routes(), ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Warn(fmt.Sprintf("the metrics are no longer served: %v; the run goes on", err))
		}
	}()
	return s, nil
}

func (s *Server) routes() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8, ErrorHandling: promhttp.ContinueOnError}))
	routes.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		if ailment := s.ailment(s.live.Figures()); ailment != "" {
			http.Error(w, ailment, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return routes
}

// ailment returns why the run does not get on, or "".
func (s *Server) ailment(f monitor.Figures) string {
	if f.Retrying != "" {
		return "the " + f.Retrying + " has failed, and is being tried again"
	} else if silence := time.Since(cmp.Or(f.Checkpointed, s.began)); silence > stalled {
		return "no checkpoint for " + backlog.Span(silence.Seconds())
	} else if healthy := s.seen().Capture; healthy != nil && !*healthy {
		return "the capture is not healthy"
	}
	return ""
}

// Show replaces what is served of the source.
func (s *Server) Show(sight Sight) {
	sight.at = time.Now()
	s.sight.Store(&sight)
}

// seen returns the last sight. An old one loses its lag, and keeps its warnings.
func (s *Server) seen() (sight Sight) {
	if last := s.sight.Load(); last != nil {
		sight = *last
	}
	if time.Since(sight.at) > stale {
		sight.Seconds, sight.SCNs = nil, nil
	}
	return sight
}

// Close frees the port.
func (s *Server) Close() { _ = s.http.Close() } // a scrape that is cut off is just repeated
