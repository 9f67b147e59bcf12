package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/monitor/metrics"
)

// How often a run looks at its source: for the metrics, or else only to warn of its logs.
const (
	metricsLook = 30 * time.Second
	warningLook = 5 * time.Minute
)

// observer keeps a run's status file and metrics. It is a loader.Observer.
type observer struct {
	plan *grammar.Plan
	live *monitor.Live

	recorder *monitor.Recorder
	server   *metrics.Server
	stop     context.CancelFunc
	// warned is when the log last named a thread's needed log.
	warned map[uint16]time.Time
}

// observe returns the context in which s must run.
func (s *setup) observe(ctx context.Context) context.Context {
	o := &observer{plan: s.Plan, live: monitor.NewLive(time.Now, s.Plan.Checkpoint.Interval), warned: map[uint16]time.Time{}}
	s.Observer = o
	return monitor.WithLive(ctx, o.live)
}

func (o *observer) Begin() (err error) {
	ctx, stop := context.WithCancel(context.Background())
	o.recorder, o.stop = monitor.StartRecorder(o.plan.State, o.live), stop
	wait, every := time.Minute, warningLook
	if o.plan.Metrics.Address != "" {
		if o.server, err = metrics.Serve(o.plan.Metrics, o.plan.Name, o.live); err != nil {
			return err
		}
		wait, every = time.Second, metricsLook
	} else if !o.plan.Input.Live() && o.plan.Input.Kind != grammar.InputRedo {
		return nil
	}
	go func() {
		for change.Pause(ctx, wait) == nil {
			if progress := o.live.Progress(); progress.Started() {
				o.look(ctx, progress)
				wait = every
			}
		}
	}()
	return nil
}

// look does not report a source that is down: the run does.
func (o *observer) look(ctx context.Context, progress change.Progress) {
	seen, _ := lookAtSource(ctx, o.plan, &change.Position{Progress: progress})
	if ctx.Err() != nil {
		return
	}
	for _, log := range seen.Logs {
		if log.Warning != "" && time.Since(o.warned[log.Thread]) > time.Hour {
			o.warned[log.Thread] = time.Now()
			slog.Warn(log.Warning)
		}
	}
	if o.server != nil {
		sight := metrics.Sight{Seconds: seen.Lag.Seconds, SCNs: seen.Lag.SCNs, Logs: seen.Logs}
		if seen.Capture != nil {
			sight.Capture = &seen.Capture.Healthy
		}
		o.server.Show(sight)
	}
}

// End does not wait for a look, which may hang on the source.
func (o *observer) End(report *monitor.Report, err error) {
	if o.stop(); o.server != nil {
		o.server.Close()
	}
	switch {
	case err != nil:
		o.recorder.End(monitor.Failed, err.Error())
	case report.Interrupted:
		o.recorder.End(monitor.Interrupted, "")
	default:
		o.recorder.End(monitor.Done, "")
	}
}
