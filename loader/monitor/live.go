package monitor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// Stage is what a run waits for.
type Stage int

// The stages. Mapping is never entered: it is a part of the time that the target takes.
const (
	Source Stage = iota
	Mapping
	Target
	Idle
)

// Times are seconds for each stage, or shares of 1.
type Times struct {
	Source  float64 `json:"source"`
	Mapping float64 `json:"mapping"`
	Target  float64 `json:"target"`
	Idle    float64 `json:"idle"`
}

// The first mostTables to have changes are counted by name, and all others as OtherTables.
const (
	mostTables  = 200
	OtherTables = "(other)"
)

// Figures are a run's counters as of its last checkpoint. They hold no value of a row.
type Figures struct {
	SCN            uint64    `json:"scn"`
	LastCommitTime time.Time `json:"last_commit_time,omitzero"`
	// Checkpointed is when the source last answered and the target had all of that, with or without rows.
	Checkpointed time.Time `json:"last_checkpoint,omitzero"`
	// CaughtUp is when the source last had no more. It outlives a run.
	CaughtUp     time.Time               `json:"caught_up,omitzero"`
	Total        Counts                  `json:"total"`
	Tables       []TableFigures          `json:"tables,omitempty"`
	Transactions uint64                  `json:"transactions"`
	Open         int                     `json:"open_transactions"`
	Oldest       *change.OpenTransaction `json:"oldest_open,omitempty"`
	Spilled      int64                   `json:"spilled_bytes"`
	Unresolved   int                     `json:"unresolved_discards"`
	Seconds      Times                   `json:"seconds"`

	SourceRetries uint64 `json:"source_retries"`
	TargetRetries uint64 `json:"target_retries"`
	// Retrying names the side that has failed since the last checkpoint.
	Retrying string `json:"retrying,omitempty"`
}

// TableFigures are those of all maps of one table.
type TableFigures struct {
	Table  string  `json:"table"`
	Counts Counts  `json:"-"`
	Rows   uint64  `json:"rows"`
	Rate   float64 `json:"rows_per_second"`
}

// Step is what a checkpoint adds to its Report.
type Step struct {
	// Progress is that of the slowest lane.
	Progress   change.Progress
	Spilled    int64
	Unresolved int
	// Mapping is the part of the time since Enter(Target) that went into mapping.
	Mapping  time.Duration
	CaughtUp bool
}

// Live is the counters of a running loader. Any goroutine may read them. A nil Live takes what it is fed, and keeps nothing.
type Live struct {
	now func() time.Time
	// lull is the longest that a source which has caught up takes to say so again. A longer wait is not idle.
	lull time.Duration

	mu       sync.Mutex
	figures  Figures
	progress change.Progress
	// places gives 1 + the index in figures.Tables for each line of the report that has had changes.
	places []int

	stage            Stage
	entered, counted time.Time
	// owed is mapping that has been counted for the target. Counters never go back, so it is taken from the target's next seconds.
	owed time.Duration
}

// NewLive returns the counters of a run whose checkpoints take at most interval.
func NewLive(now func() time.Time, interval time.Duration) *Live {
	began := now()
	return &Live{now: now, lull: interval + 2*time.Second, entered: began, counted: began}
}

// Enter says what the run waits for from now on.
func (l *Live) Enter(stage Stage) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count()
	l.stage, l.entered = stage, l.counted
}

func (l *Live) count() {
	now, seconds := l.now(), &l.figures.Seconds
	passed := now.Sub(l.counted)
	switch l.stage {
	case Target:
		paid := min(passed, l.owed)
		l.owed -= paid
		seconds.Mapping += paid.Seconds()
		seconds.Target += (passed - paid).Seconds()
	case Idle:
		idle := min(passed, max(l.entered.Add(l.lull).Sub(l.counted), 0))
		seconds.Idle += idle.Seconds()
		seconds.Source += (passed - idle).Seconds()
	default:
		seconds.Source += passed.Seconds()
	}
	l.counted = now
}

// Checkpoint takes the counts of a run that has just delivered one, or found its start.
func (l *Live) Checkpoint(report *Report, step Step) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.owed += step.Mapping
	l.count()
	f := &l.figures
	l.progress, f.SCN, f.LastCommitTime = step.Progress, step.Progress.SCN, step.Progress.LastCommitTime
	f.Total, f.Transactions, f.Open, f.Oldest = report.Total, report.Transactions, report.OpenTransactions, report.OldestOpen
	f.Spilled, f.Unresolved, f.Retrying = step.Spilled, step.Unresolved, ""
	if f.Checkpointed = l.counted.UTC(); step.CaughtUp {
		f.CaughtUp = f.Checkpointed
	}
	for i := range f.Tables {
		f.Tables[i].Counts = Counts{}
	}
	l.places = append(l.places, make([]int, len(report.Tables)-len(l.places))...)
	for i := range report.Tables {
		if line := &report.Tables[i]; line.Counts != (Counts{}) {
			if l.places[i] == 0 {
				l.places[i] = 1 + l.place(line.Table)
			}
			table := &f.Tables[l.places[i]-1]
			table.Counts.Add(line.Counts)
			table.Rows = table.Counts.Rows()
		}
	}
}

func (l *Live) place(table string) int {
	tables := &l.figures.Tables
	if i := slices.IndexFunc(*tables, func(t TableFigures) bool { return t.Table == table }); i >= 0 {
		return i
	}
	if len(*tables) < mostTables {
		*tables = append(*tables, TableFigures{Table: table})
	} else if len(*tables) == mostTables {
		*tables = append(*tables, TableFigures{Table: OtherTables})
	}
	return len(*tables) - 1
}

// Figures returns a copy, with the time up to now.
func (l *Live) Figures() Figures {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count()
	figures := l.figures
	figures.Tables = slices.Clone(figures.Tables)
	return figures
}

// Progress returns how far the run has come.
func (l *Live) Progress() change.Progress {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.progress
}

type (
	liveKey   struct{}
	targetKey struct{}
)

// WithLive returns the context of a run that feeds l.
func WithLive(ctx context.Context, l *Live) context.Context {
	return context.WithValue(ctx, liveKey{}, l)
}

// LiveOf returns nil outside a run.
func LiveOf(ctx context.Context) *Live {
	l, _ := ctx.Value(liveKey{}).(*Live)
	return l
}

// AtTarget returns a context whose retries are the target's. All others are the source's.
func AtTarget(ctx context.Context) context.Context { return context.WithValue(ctx, targetKey{}, true) }

// CountRetry notes a failure that will be tried again.
func CountRetry(ctx context.Context) {
	l := LiveOf(ctx)
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := &l.figures; ctx.Value(targetKey{}) != nil {
		f.TargetRetries, f.Retrying = f.TargetRetries+1, "target"
	} else {
		f.SourceRetries, f.Retrying = f.SourceRetries+1, "source"
	}
}
