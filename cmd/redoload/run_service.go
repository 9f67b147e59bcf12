package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// supervised puts a run under its log and, where there is one, under systemd. end takes the finished report.
func (a *app) supervised(ctx context.Context, console *monitor.Console) (_ context.Context, end func(*monitor.Report)) {
	ctx, release := a.log.onHangUp(ctx)
	stop := func(string) {}
	if service := monitor.NewService(os.Getenv); service != nil {
		a.log.install(console, service)
		ctx, stop = change.WithPulse(ctx, service), service.Start(ctx)
	} else {
		a.log.install(console)
	}
	return ctx, func(report *monitor.Report) {
		a.log.report(ctx, report)
		stop(cmp.Or(report.Error, fmt.Sprintf("ended at SCN %d, after %s", report.SCN, monitor.Count(report.Total.Rows(), "row"))))
		release()
	}
}
