package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/oracle/health"
)

// addCapture shows the redo's way in order, so that the first bad line is where the feed stops.
func addCapture(out *sheet, r *health.Report, file string) {
	if r == nil {
		return
	}
	out.line()
	out.line("mode", cmp.Or(r.Mode, "unknown"))
	if r.Standby {
		out.line("source", r.Source+", a standby that cascades the redo")
	} else {
		out.line("source", r.Source)
	}
	for _, d := range r.Destinations {
		out.line(fmt.Sprint("destination ", d.ID), listed(d.Name, d.Status, d.Gap, d.Error))
	}
	if r.Downstream != "" {
		out.line("downstream", r.Downstream)
	}
	for _, t := range r.Threads {
		gap := ""
		if len(t.Gaps) > 0 {
			gap = "gap: " + t.Missing()
		} else if t.Arrived > 0 {
			gap = "no gap"
		}
		out.line(fmt.Sprint("thread ", t.Number),
			listed(numbered("the source writes log", t.Written), numbered("arrived up to log", t.Arrived), lag("transport lag", t.Lag), gap))
	}
	if p := r.Process; p != nil {
		out.line("capture", listed(p.Name, p.Status, p.State, lag("lag", p.Lag), numbered("needs the redo from SCN", p.RequiredSCN), p.Error))
	}
	if r.StartAfterRestart && !r.StartByHand {
		out.line("", "after every restart of the downstream, START_CAPTURE must be called by hand")
	}
	if s := r.Server; s != nil {
		out.line("outbound server", listed(s.Name, s.Status, s.State, numbered("acknowledged through SCN", s.AcknowledgedSCN), s.Error))
	}
	for _, problem := range r.Problems {
		out.line()
		out.line("problem: " + problem.What + ".")
		out.line("  cure: " + strings.ReplaceAll(strings.Join(problem.Cure, "\n        "), " FILE", " "+shellWord(file)))
	}
}

// listed joins the parts that are not empty.
func listed(parts ...string) (text string) {
	for _, part := range parts {
		if part != "" {
			text += ", " + part
		}
	}
	return strings.TrimPrefix(text, ", ")
}

func numbered(label string, n uint64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(label, " ", n)
}

func lag(label string, seconds *float64) string {
	if seconds == nil {
		return ""
	}
	return label + " " + (time.Duration(*seconds) * time.Second).String()
}
