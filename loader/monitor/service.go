package monitor

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Service tells systemd how a run goes. It is the run's change.Pulse, and a slog.Handler, by which it learns of warnings.
type Service struct {
	socket   string
	watchdog bool
	every    time.Duration

	beaten  atomic.Bool
	resting atomic.Int32
	// begun is set by the first checkpoint or wait: a source that is down must not fail the unit's start.
	begun  atomic.Bool
	status atomic.Pointer[string]
	// wake asks for a look before its time.
	wake chan struct{}

	// What systemd has been told.
	ready, deaf bool
	told        string
}

// NewService returns nil unless the environment is that of a unit of Type=notify.
func NewService(getenv func(string) string) *Service {
	s := &Service{socket: getenv("NOTIFY_SOCKET"), every: time.Second, wake: make(chan struct{}, 1)}
	if s.socket == "" {
		return nil
	}
	micros, err := strconv.ParseInt(getenv("WATCHDOG_USEC"), 10, 64)
	if pid := getenv("WATCHDOG_PID"); err == nil && micros > 0 && (pid == "" || pid == strconv.Itoa(os.Getpid())) {
		s.watchdog, s.every = true, time.Duration(min(micros/4+1, s.every.Microseconds()))*time.Microsecond
	}
	s.status.Store(new("starting"))
	return s
}

// Start reports until stop is called. The end of ctx is the beginning of the run's.
func (s *Service) Start(ctx context.Context) (stop func(outcome string)) {
	ended := make(chan struct{})
	var group sync.WaitGroup
	group.Go(func() {
		ticker := time.NewTicker(s.every)
		defer ticker.Stop()
		for ending := ctx.Done(); ; s.send(s.news()) {
			select {
			case <-ticker.C:
			case <-s.wake:
			case <-ending:
				ending = nil
				s.send(s.stopping(true, "ending at a checkpoint"))
			case <-ended:
				return
			}
		}
	})
	return func(outcome string) {
		close(ended)
		group.Wait()
		s.send(s.stopping(s.begun.Load(), outcome))
	}
}

// stopping may have to say READY first, as systemd takes an exit without that for a failed start.
func (s *Service) stopping(begun bool, status string) (lines []string) {
	if begun && !s.ready {
		s.ready, lines = true, []string{"READY=1"}
	}
	status, _, _ = strings.Cut(status, "\n")
	s.told = fmt.Sprintf("%.500s", status)
	s.status.Store(new(s.told))
	return append(lines, "STOPPING=1", "STATUS="+s.told)
}

// news returns what there is to tell since the last call.
func (s *Service) news() (lines []string) {
	if !s.ready && s.begun.Load() {
		s.ready, lines = true, []string{"READY=1"}
	}
	if status := *s.status.Load(); status != s.told {
		s.told, lines = status, append(lines, "STATUS="+status)
	}
	if alive := s.beaten.Swap(false) || s.resting.Load() > 0; alive && s.watchdog {
		lines = append(lines, "WATCHDOG=1")
	}
	return lines
}

// send dials each time, since systemd makes its socket anew when it is upgraded.
func (s *Service) send(lines []string) {
	if len(lines) == 0 {
		return
	}
	conn, err := net.DialUnix("unixgram", nil, &net.UnixAddr{Net: "unixgram", Name: s.socket})
	if err == nil {
		_ = conn.SetWriteDeadline(time.Now().Add(5 * time.Second)) // it fails only when closed
		_, err = conn.Write([]byte(strings.Join(lines, "\n")))
		_ = conn.Close() // nothing is buffered
	}
	if err != nil && !s.deaf {
		s.deaf = true
		slog.Warn(fmt.Sprintf("systemd cannot be told how the run goes: %v; unset NOTIFY_SOCKET if this is no unit of Type=notify", err))
	}
}

// Beat implements change.Pulse.
func (s *Service) Beat() {
	if !s.beaten.Load() { // a load leaves the cache line shared among cores
		s.beaten.Store(true)
	}
}

// Rest implements change.Pulse.
func (s *Service) Rest() (end func()) {
	s.resting.Add(1)
	s.begin()
	return func() {
		s.Beat()
		s.resting.Add(-1)
	}
}

// Reach implements change.Pulse.
func (s *Service) Reach(scn, rows uint64) {
	s.status.Store(new(fmt.Sprintf("committed through SCN %d; %s in this run", scn, Count(rows, "row"))))
	s.Beat()
	s.begin()
}

func (s *Service) begin() {
	if !s.begun.Swap(true) {
		s.wake <- struct{}{}
	}
}

// Enabled implements slog.Handler.
func (s *Service) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Handle makes a warning the status, until the next checkpoint.
func (s *Service) Handle(_ context.Context, record slog.Record) error {
	line, _, _ := strings.Cut(record.Message, "\n")
	s.status.Store(new(fmt.Sprintf("%.500s", line)))
	return nil
}

// WithAttrs implements slog.Handler.
func (s *Service) WithAttrs([]slog.Attr) slog.Handler { return s }

// WithGroup implements slog.Handler.
func (s *Service) WithGroup(string) slog.Handler { return s }
