package redo

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// waiting is the state of a thread since it last moved.
type waiting struct {
	// listed and looked say that the stock has been asked since.
	listed, looked bool
	since          time.Time
	// examined is when it was last made sure that a current log ends where it seems to.
	examined time.Time
	// troubled is when the present hitch began.
	troubled time.Time
	warned   bool
	// quiet and horizon are what was last sent.
	quiet   *lull
	horizon uint64
}

// examines reports whether it is time to make sure again.
func (w *waiting) examines() bool {
	if !w.troubled.IsZero() {
		return true
	}
	if w.since.IsZero() || time.Since(w.since) < moment || time.Since(w.examined) < 5*moment {
		return false
	}
	w.examined = time.Now()
	return true
}

// bears reports whether a hitch has lasted less than the patience, and warns of one that takes a while.
func (w *waiting) bears(trouble *hitch, patience time.Duration) bool {
	if w.troubled.IsZero() {
		w.troubled = time.Now()
	}
	lasted := time.Since(w.troubled)
	if lasted >= moment/2 && patience > moment && !w.warned {
		slog.Warn(fmt.Sprintf("%s; waiting up to %s for the log to arrive whole (redo~wait)", change.Headline(trouble.err), patience))
		w.warned = true
	}
	return lasted < patience
}

func (w *waiting) isNews(quiet lull, horizon uint64) bool {
	news := w.quiet == nil || *w.quiet != quiet || horizon > w.horizon
	w.quiet, w.horizon = &quiet, horizon
	return news
}

// pause is short just after a write, when the next is likely, and longer in a quiet database.
func (w *waiting) pause(ctx context.Context) bool {
	const shortest, longest = 5 * time.Millisecond, 50 * time.Millisecond
	if w.since.IsZero() {
		w.since = time.Now()
	}
	return sleep(ctx, min(max(time.Since(w.since)/4, shortest), longest))
}

func sleep(ctx context.Context, wait time.Duration) bool {
	return change.Pause(ctx, wait) == nil
}

// notices tells the operator what a run waits for, once for each wait.
type notices struct {
	about standstill
	since time.Time
	told  bool
}

// standstill is a thread that has no more redo, and is the furthest behind.
type standstill struct {
	thread uint16
	lull
	// scn is how far it has come. holds says that another thread has redo beyond that.
	scn   uint64
	holds bool
}

// note tells of a standstill that has lasted longer than is usual.
func (n *notices) note(s standstill, unreadable []error) {
	if s != n.about {
		*n = notices{about: s, since: time.Now()}
	}
	usual := time.Second
	if s.current {
		usual = 5 * time.Second // an idle instance writes about every three
	}
	if n.told || time.Since(n.since) < usual || s.current && !s.holds {
		return
	}
	n.told = true
	s.tell("waiting for")
	for _, err := range unreadable {
		slog.Warn(change.Headline(err))
	}
}

func (s standstill) tell(verb string) {
	text, level := fmt.Sprintf("%s thread %d, sequence %d to arrive", verb, s.thread, s.sequence), slog.LevelInfo
	switch {
	case s.sequence == 0:
		slog.Warn(fmt.Sprintf("%s the first log of thread %d, which redo~threads names; nothing is delivered without it", verb, s.thread))
		return
	case s.current:
		text = fmt.Sprintf("%s thread %d to write more to sequence %d", verb, s.thread, s.sequence)
	}
	if s.holds {
		text += fmt.Sprintf("; it has come to SCN %d, and the other threads' later commits are held back", s.scn)
	}
	if s.holds && s.closed {
		text, level = text+". It was closed there: add its online logs, or if it stays closed, name only the others in redo~threads", slog.LevelWarn
	}
	slog.Log(context.Background(), level, text)
}
