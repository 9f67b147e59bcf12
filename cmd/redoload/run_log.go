package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/monitor"
)

// runLog is where a run's log goes.
type runLog struct {
	// level is that of standard error.
	level slog.Level
	// stamped is the handler of a log file, or of JSON on standard error. It is nil without either.
	stamped slog.Handler
	asJSON  bool
	file    *monitor.LogFile
}

// replacesConsole reports whether standard error must hold nothing but JSON.
func (l *runLog) replacesConsole() bool { return l.stamped != nil && l.file == nil }

// openLog sends the log where a plan says. From the second call on, it does nothing.
func (a *app) openLog(plan *grammar.Plan, quiet bool) error {
	if a.log.stamped != nil {
		return nil
	}
	settings := plan.Logging
	log := runLog{asJSON: settings.JSON}
	if settings.Path == "" {
		log.level = settings.Level
	}
	if quiet {
		log.level = max(log.level, slog.LevelWarn)
	}
	if settings.Path != "" {
		file, err := monitor.OpenLogFile(settings.Path, a.stderr)
		if err != nil {
			return err
		}
		log.file, log.stamped = file, monitor.NewLog(file, settings.Level, settings.JSON, plan.Name)
	} else if settings.JSON {
		log.stamped = monitor.NewLog(a.stderr, log.level, true, plan.Name)
	}
	a.log = log
	log.install(monitor.NewConsole(a.stderr, log.level, false))
	return nil
}

// install makes the log, with more handlers, the default one.
func (l *runLog) install(console *monitor.Console, more ...slog.Handler) {
	if l.stamped != nil {
		more = append(more, l.stamped)
	}
	if !l.replacesConsole() {
		more = append(more, console)
	}
	slog.SetDefault(slog.New(slog.NewMultiHandler(more...)))
}

// report logs a run's report, at the level of its outcome.
func (l *runLog) report(ctx context.Context, report *monitor.Report) {
	level := slog.LevelInfo
	if report.Error != "" {
		level = slog.LevelError
	} else if report.Total.Discarded > 0 {
		level = slog.LevelWarn
	}
	switch {
	case l.stamped == nil:
	case l.asJSON:
		slog.New(l.stamped).Log(ctx, level, "report", "report", report)
	case len(report.Tables) > 0:
		var text strings.Builder
		_ = report.Print(&text) // a builder takes all
		slog.New(l.stamped).Log(ctx, level, text.String())
	}
}

// fail logs the error that ends the program, and reports whether standard error has had it by that.
func (l *runLog) fail(ctx context.Context, message string, exit int) (shown bool) {
	if l.asJSON && l.stamped != nil {
		slog.New(l.stamped).ErrorContext(ctx, message, "exit", exit)
	} else if l.stamped != nil {
		slog.New(l.stamped).ErrorContext(ctx, message)
	}
	return l.replacesConsole()
}

func (l *runLog) close() {
	if l.file != nil {
		_ = l.file.Close() // nothing is buffered
	}
}

// onHangUp keeps SIGHUP from killing a run. With a log file it is taken for logrotate's, and otherwise for the terminal's end.
func (l *runLog) onHangUp(ctx context.Context) (_ context.Context, release func()) {
	if signal.Ignored(syscall.SIGHUP) { // under nohup
		return ctx, func() {}
	} else if l.file == nil {
		return signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // for good, since the final error is logged after the run
	return ctx, func() {}
}
