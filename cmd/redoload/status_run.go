package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/monitor"
)

// silence is how long a running loader may go without a checkpoint, or leave its status file as it is, and count as at work.
const silence = 30 * time.Second

// runStatus is the part of a status that the state folder gives.
type runStatus struct {
	Running bool            `json:"running"`
	Run     *monitor.Record `json:"run,omitempty"`
	// RunUnknown says why there is no Run, unless no run has left one.
	RunUnknown string `json:"run_unknown,omitempty"`
}

func (s *setup) lookAtRun() (seen runStatus) {
	plan := s.Plan
	if s.lane > 1 {
		plan = plan.ForLane(s.lane)
	}
	var err error
	if seen.Running, seen.Run, err = monitor.Observe(plan.State); err != nil {
		seen.RunUnknown = err.Error()
	}
	return seen
}

// working reports whether a loader runs and gets on. Its status file stays fresh while it hangs or tries again.
func (r runStatus) working(now time.Time) bool {
	return r.Running && r.Run != nil && r.Run.Retrying == "" && now.Sub(r.Run.Checkpointed) < silence
}

// failure returns the end of the last run if that was bad, until a later one has got somewhere.
// A loader that is started anew each time it fails is not well in between.
func (r runStatus) failure() *monitor.End {
	if r.Run == nil {
		return nil
	}
	end := r.Run.End
	if end == nil && r.Run.Total.Rows() == 0 && r.Run.CaughtUp.Before(r.Run.Began) {
		end = r.Run.Previous
	}
	if !end.Bad() {
		return nil
	}
	return end
}

// join adds a look at the state folder. With no loader at work, a quiet source must not pass for a current copy.
func (s status) join(run runStatus, now time.Time) status {
	if s.runStatus = run; run.working(now) || s.Lag.Seconds == nil {
		return s
	}
	attended := s.Position.Saved
	if run.Run != nil && run.Run.CaughtUp.After(attended) {
		attended = run.Run.CaughtUp
	}
	if idle := backlog.Since(attended, now).Round(time.Millisecond).Seconds(); idle > *s.Lag.Seconds {
		s.Lag.Seconds, s.Lag.Unattended = &idle, true
	}
	return s
}

// probe returns what makes --max-lag fail.
func (s *status) probe(most time.Duration) (findings []string) {
	if lag := s.Lag.Seconds; lag == nil {
		findings = append(findings, "the lag is not known: "+s.Lag.Unknown)
	} else if *lag > most.Seconds() {
		findings = append(findings, fmt.Sprintf("the lag is %s, above %s", backlog.Span(*lag), most))
	}
	if end := s.failure(); end != nil {
		findings = append(findings, "the last run "+describeOutcome(end))
	} else if s.RunUnknown != "" {
		findings = append(findings, "how the last run ended is not known: "+s.RunUnknown)
	}
	if s.Position != nil && s.Position.Discards.Count > 0 {
		findings = append(findings, "the discard file holds "+monitor.Count(s.Position.Discards.Count, "change"))
	}
	if s.Capture != nil && !s.Capture.Healthy {
		findings = append(findings, "the capture is not healthy")
	}
	for _, log := range s.Logs {
		if log.Warning != "" {
			findings = append(findings, fmt.Sprintf("a needed log of thread %d is at risk", log.Thread))
		}
	}
	return findings
}

func describeOutcome(end *monitor.End) string {
	switch end.Outcome {
	case monitor.Done:
		return "ended well"
	case monitor.Interrupted:
		return "was stopped by a signal"
	case monitor.Killed:
		return "was killed, or its host went down"
	}
	return end.Outcome
}

func ago(t, now time.Time) string { return backlog.Span(max(now.Sub(t).Seconds(), 0)) + " ago" }

// addRun says first what an operator asks first: does it run, and how far is it behind.
func (s *status) addRun(out *sheet, now time.Time) {
	r := s.Run
	current := s.Running && r != nil && r.End == nil
	switch {
	case current && now.Sub(r.Updated) >= silence:
		out.line("running", fmt.Sprintf("process %d on %s, but its last sign of life was %s", r.Process, r.Host, ago(r.Updated, now)))
	case current && now.Sub(cmp.Or(r.Checkpointed, r.Began)) >= silence:
		out.line("running", fmt.Sprintf("process %d on %s, but without a checkpoint for %s",
			r.Process, r.Host, backlog.Span(now.Sub(cmp.Or(r.Checkpointed, r.Began)).Seconds())))
	case current:
		out.line("running", fmt.Sprintf("process %d on %s, for %s", r.Process, r.Host, backlog.Span(now.Sub(r.Began).Seconds())))
	case s.Running:
		out.line("running", "yes, but it has written no figures")
	case r == nil && s.RunUnknown == "":
		out.line("running", "no, and no run is on record in the state folder")
	case r != nil:
		out.line("running", "no")
	}
	if s.RunUnknown != "" {
		out.line("last run", "unknown: "+s.RunUnknown)
	}
	if out.line("lag", s.Lag.String()); r == nil {
		return
	}
	if end := cmp.Or(r.End, r.Previous); end != nil {
		out.line("last run", describeOutcome(end)+", "+ago(end.Time, now))
		for line := range strings.Lines(end.Error) {
			out.line("", strings.TrimSpace(line))
		}
	}
	out.line("rows", fmt.Sprintf("%d in %s; %.0f rows/s, %.0f transactions/s",
		r.Total.Rows(), monitor.Count(r.Transactions, "transaction"), r.RowRate, r.TransactionRate))
	out.line("time goes to", fmt.Sprintf("source %.0f%%, mapping %.0f%%, target %.0f%%, idle %.0f%%",
		100*r.Shares.Source, 100*r.Shares.Mapping, 100*r.Shares.Target, 100*r.Shares.Idle))
	if r.Open > 0 {
		out.line("open", monitor.Count(r.Open, "transaction"))
	}
	if r.Oldest != nil {
		out.line("oldest open", monitor.DescribeOpen(r.Oldest))
	}
	if r.Spilled > 0 && current {
		out.line("spilled", humanize.IBytes(uint64(r.Spilled)))
	}
	if r.SourceRetries+r.TargetRetries > 0 {
		failing := ""
		if current && r.Retrying != "" {
			failing = "; the " + r.Retrying + " is failing now"
		}
		out.line("retries", fmt.Sprintf("%d at the source, %d at the target%s", r.SourceRetries, r.TargetRetries, failing))
	}
}

func (l lagStatus) String() string {
	if l.Seconds == nil {
		return "unknown: " + l.Unknown
	}
	text := backlog.Span(*l.Seconds)
	if l.Unattended {
		text += " since a loader last caught up"
	}
	if l.SCNs != nil {
		text += ", " + monitor.Count(*l.SCNs, "SCN")
	}
	return text
}

func addLogs(out *sheet, logs []backlog.Needed) {
	for _, log := range logs {
		text := fmt.Sprintf("thread %d from sequence %d", log.Thread, log.Sequence)
		if log.LaterIncarnations {
			text += ", and all of later incarnations"
		}
		if log.Age > 0 {
			text += ", " + backlog.Span(log.Age) + " old"
		}
		if log.Retention > 0 {
			text += "; " + backlog.Span(log.Retention) + " are kept"
		}
		if out.line("keep logs of", text); log.Warning != "" {
			out.line("warning", log.Warning)
		}
	}
}
