// Package backlog says how far a position is behind its source, and which logs
// it still needs. It only reads, on sessions of its own, so it never disturbs a loader.
package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// View is a source at one moment, as seen from a position.
type View struct {
	// SCN is the newest that the source holds, or 0 if it cannot say.
	SCN uint64
	// Age is that of the oldest change which the position lacks, and 0 if it lacks none.
	Age  time.Duration
	Logs []Needed
}

// Since returns an Age for a change that waits. It is never 0, whatever the clocks say.
func Since(written, now time.Time) time.Duration { return max(now.Sub(written), time.Millisecond) }

// Log is one that a source lists.
type Log struct {
	Sequence uint32
	// Ended is zero while it is written.
	Ended time.Time
	// Deleted says that only its record is left.
	Deleted bool
}

// Needed is the oldest log of a thread that must be kept.
type Needed struct {
	Thread   uint16 `json:"thread"`
	Sequence uint32 `json:"sequence"`
	// LaterIncarnations says that Sequence is from before a RESETLOGS, after which sequences begin anew.
	LaterIncarnations bool `json:"later_incarnations,omitempty"`
	// Age is how many seconds ago it ended; 0 if it has not.
	Age float64 `json:"age_seconds,omitempty"`
	// OldestKept is the first sequence at hand. Retention is its age, where older ones have been removed.
	OldestKept uint32  `json:"oldest_kept,omitempty"`
	Retention  float64 `json:"retention_seconds,omitempty"`
	// Missing is the first needed sequence that is not at hand, although it has been written.
	Missing uint32 `json:"missing,omitempty"`
	Warning string `json:"warning,omitempty"`
}

const (
	// A log is at risk from this share of the retention on.
	riskyShare = 0.75
	// A younger log never is: where logs are removed as soon as they are read, the needed one is always the oldest.
	riskyAge = 30 * time.Minute
)

// Judge compares a needed sequence with the logs of its thread. removes says that there are signs of older logs being removed.
func Judge(thread uint16, sequence uint32, logs []Log, removes bool, now time.Time) Needed {
	n := Needed{Thread: thread, Sequence: sequence}
	kept := slices.DeleteFunc(slices.Clone(logs), func(l Log) bool { return l.Deleted })
	if len(kept) == 0 {
		return n
	}
	slices.SortFunc(kept, func(a, b Log) int { return cmp.Compare(a.Sequence, b.Sequence) })
	age := func(l Log) float64 {
		if l.Ended.IsZero() {
			return 0
		}
		return max(now.Sub(l.Ended), 0).Round(time.Second).Seconds()
	}
	if n.OldestKept = kept[0].Sequence; removes {
		n.Retention = age(kept[0])
	}
	next := sequence
	for _, l := range kept {
		if l.Sequence == sequence {
			n.Age = age(l)
		}
		if l.Sequence > next {
			n.Missing = next
			break
		}
		next = max(next, l.Sequence+1)
	}
	switch {
	case n.Missing != 0:
		n.Miss(n.Missing)
	case n.Retention > 0 && n.Age >= riskyAge.Seconds() && n.Age >= riskyShare*n.Retention:
		n.Warning = fmt.Sprintf("log %d of thread %d is still needed and may soon be removed: it is %s old, and the oldest that is kept %s; "+
			"keep logs longer, let the loader catch up, or end the oldest open transaction", sequence, thread, Span(n.Age), Span(n.Retention))
	}
	return n
}

// Miss notes a needed log that is not at hand.
func (n *Needed) Miss(sequence uint32) {
	n.Missing, n.Warning = sequence, fmt.Sprintf("log %d of thread %d is needed, and is not at hand; restore it", sequence, n.Thread)
}

// Span writes seconds for a person, with two units at most.
func Span(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	switch s := int64(seconds); {
	case seconds > 0 && s == 0:
		return "<1s"
	case s < minute:
		return fmt.Sprintf("%ds", s)
	case s < hour:
		return fmt.Sprintf("%dm%02ds", s/minute, s%minute)
	case s < 2*day:
		return fmt.Sprintf("%dh%02dm", s/hour, s%hour/minute)
	default:
		return fmt.Sprintf("%dd%02dh", s/day, s%day/hour)
	}
}
