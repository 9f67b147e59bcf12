package main

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/oracle/health"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

func TestOnlyALoaderAtWorkHasNoLag(t *testing.T) {
	now := time.Now()
	quiet := status{Position: &lanedPosition{Position: &change.Position{Saved: now.Add(-9 * time.Hour)}}}
	quiet.Lag.Seconds = new(0.0)
	record := func(age time.Duration) *monitor.Record {
		return &monitor.Record{Updated: now.Add(-age), Figures: monitor.Figures{CaughtUp: now.Add(-age), Checkpointed: now.Add(-age)}}
	}
	for want, run := range map[float64]runStatus{
		0: {Running: true, Run: record(time.Second)}, 60: {Running: true, Run: record(time.Minute)}, 3600: {Run: record(time.Hour)}, 9 * 3600: {},
	} {
		if got := quiet.join(run, now); *got.Lag.Seconds != want || len(got.probe(time.Second)) != min(int(want), 1) {
			t.Errorf("%s, want %v", got.Lag, want)
		}
	}
	if quiet.Capture = new(health.Report); len(quiet.probe(time.Hour)) != 1 {
		t.Error("an unhealthy capture passes")
	}
}

func TestTheProbeFailsOnAQuietSourceToo(t *testing.T) {
	now := time.Now()
	earlier := now.Add(-time.Hour)
	failed := &monitor.End{Outcome: monitor.Failed}
	for name, c := range map[string]struct {
		ail  func(*status, *monitor.Record)
		want string
	}{
		"well":       {func(*status, *monitor.Record) {}, ""},
		"hung":       {func(_ *status, r *monitor.Record) { r.Checkpointed, r.CaughtUp = earlier, earlier }, "the lag is 1h00m"},
		"never open": {func(_ *status, r *monitor.Record) { r.Figures = monitor.Figures{} }, "the lag is 1h00m"},
		"retrying":   {func(_ *status, r *monitor.Record) { r.Retrying, r.CaughtUp = "source", earlier }, "the lag is 1h00m"},
		"no figures": {func(s *status, _ *monitor.Record) { s.Run = nil }, "the lag is 1h00m"},
		"unreadable": {func(s *status, _ *monitor.Record) {
			s.Position.Saved, s.runStatus = now, runStatus{RunUnknown: "denied"}
		}, "denied"},
		"restarted": {func(_ *status, r *monitor.Record) { r.Previous, r.Began, r.CaughtUp = failed, now, earlier }, "the last run failed"},
		"recovered": {func(_ *status, r *monitor.Record) { r.Previous = failed }, ""},
		"discards":  {func(s *status, _ *monitor.Record) { s.Position.Discards.Count = 2 }, "2 changes"},
	} {
		s := status{Position: &lanedPosition{Position: &change.Position{Saved: earlier}}}
		s.Lag.Seconds, s.Running = new(0.0), true
		s.Run = &monitor.Record{Began: earlier, Updated: now, Figures: monitor.Figures{CaughtUp: now, Checkpointed: now}}
		c.ail(&s, s.Run)
		s = s.join(s.runStatus, now)
		if got := strings.Join(s.probe(time.Minute), "; "); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestARunWarnsOfALogAtRiskOnce(t *testing.T) {
	workload, err := model.New(model.Awkward(1, 600))
	if err != nil {
		t.Fatal(err)
	}
	options := redolog.Awkward(1)
	options.LogSize = 64 << 10
	load, err := redolog.Generate(t.TempDir(), workload, options)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := grammar.Load(load.ControlFile)
	if err != nil {
		t.Fatal(err)
	}
	plan.Input.Redo.Paths = []grammar.Path{{Path: load.Logs[1].Path}, {Path: load.Logs[3].Path}}
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(monitor.NewConsole(&log, slog.LevelWarn, false)))
	o := &observer{plan: plan, warned: map[uint16]time.Time{}}
	o.look(t.Context(), change.Progress{SCN: 1})
	o.look(t.Context(), change.Progress{SCN: 1})
	if strings.Count(log.String(), "is needed, and is not at hand") != 1 {
		t.Errorf("%q", &log)
	}
}

func TestFold(t *testing.T) {
	const want = "lag   one two\n      three\n      a-word-too-long\n      end\n"
	if got := fold("lag   one two three a-word-too-long end\n", 14); got != want {
		t.Errorf("%q", got)
	}
}
