package change

import "context"

// Target is where committed rows go, and where their position is kept. One
// goroutine calls it: Open, then Holds and Prepare, then Write and Commit for
// each checkpoint. Making one does no I/O.
type Target interface {
	Layout
	Keeper
	Writer
	// Close drops whatever was not committed. It may be called without Open.
	Close() error
}

// Finisher is a Target that ends its files with time, or with the run.
type Finisher interface {
	// Finish is called between checkpoints, also while the source is idle. It reports
	// whether the target needs a Commit now. After an error only Close may be called.
	Finish(moment Moment) (commit bool, err error)
}

// Screener is a Target that can find many rejected rows in one pass.
type Screener interface {
	// Screen tries the rows between checkpoints, delivers none, and tells rejected of each error
	// that it can go on from. It ends when that returns false. It need not find every such row.
	// After an error only Abort and Close may be called.
	Screen(ctx context.Context, rows Rows, rejected func(error) bool) error
	// TakesBack reports whether Abort undoes a Write, so that no reader sees its rows.
	TakesBack() bool
}

// Matcher is a Target that finds the rows which updates and deletes mean.
type Matcher interface {
	// Missing counts the changes of the last Write that found no row, and did not fail for it.
	Missing() map[*Map]uint64
}

// TableKeeper is a Target that keeps a copy of each table, where others pass messages on. So a
// destination holds one table's rows, and its shape matters. It is told of every DDL.
type TableKeeper interface {
	KeepsTables()
}

// Moment says what a run is about to do.
type Moment uint8

const (
	// Busy is a run that may have more rows at once.
	Busy Moment = iota
	// CaughtUp is a run that waits for its source.
	CaughtUp
	// Ending is a run that delivers no more.
	Ending
)

// Layout describes a target without touching it.
type Layout interface {
	// Home says where the position lives, such as "the state folder (Kafka,
	// Flush)". It is stored, and a run stops when it differs, so it leaves out
	// host names and paths, and its wording is fixed. It has " folder" in it if, and only
	// if, the position is in a local one, where a lock keeps other loaders out.
	Home() string
	// Destinations names where each map's rows go, such as "topic HR.EMP". The
	// names are stored too. Maps that would clash there are Misconfigured.
	Destinations(maps []*Map) ([]string, error)
}

// Keeper reads what a target holds.
type Keeper interface {
	// Open fences any earlier loader of this name, finishes or undoes what it
	// left, and returns what it last committed.
	Open(ctx context.Context, mode OpenMode) (Stored, error)
	// Peek returns what was last committed. It needs no Open, fences nothing,
	// creates nothing and does not wait for a running loader.
	Peek(ctx context.Context) (Stored, error)
	// Holds names a destination of these maps that already has data, or returns "".
	// Like Peek, it needs no Open.
	Holds(ctx context.Context, maps []*Map) (string, error)
}

// Prober is a Target that can tell whether a run would get through.
type Prober interface {
	// Probe tests the connection, and the rights that these maps need, and joins
	// all failures. Like Peek, it needs no Open, and writes, creates and fences nothing.
	Probe(ctx context.Context, maps []*Map) error
}

// Explainer is a Target with more to tell an operator than where the rows go.
type Explainer interface {
	// Explain does no I/O. maps is nil where the tables are not known. After a Probe, it adds what that has found.
	Explain(maps []*Map) Explanation
}

// Explanation is what "check" prints of a target.
type Explanation struct {
	// Rights are those that a run needs, and Untested those of them that a Probe could not test.
	Rights, Untested []string
	Remarks          []Remark
}

// Remark is a note. At is FILE:LINE:COLUMN where it is about a line.
type Remark struct{ At, Text string }

// OpenMode says how much a target may take on trust.
type OpenMode uint8

const (
	// Resume refuses a target that does not match its position.
	Resume OpenMode = iota
	// Accept takes the target as it is found, on the operator's word.
	Accept
	// Replace is Accept, and also treats a Damaged position as none. Its records
	// must not come back after the next Commit. It drops the Split of any position.
	Replace
)

// Writer takes checkpoints. After an error from any method but Prepare, only
// Abort and Close may be called.
type Writer interface {
	// Prepare creates or checks the destinations of the maps that Write will meet.
	// It can be repeated.
	Prepare(ctx context.Context, maps []*Map) error
	// Write sends a checkpoint's rows. It is not called for a checkpoint without any.
	Write(ctx context.Context, rows Rows) error
	// Commit makes the written rows, the position and the changed records durable.
	// The target fills in position.Target and position.Split.
	// After an error the outcome is unknown.
	Commit(ctx context.Context, position Position, records []Record) error
	// Abort drops what is not committed, connects again if it must, and returns
	// the Serial of the position that is then stored, or 0 for none. It never
	// fences out a successor: having met one, it fails as Fenced.
	Abort(ctx context.Context) (serial uint64, err error)
}
