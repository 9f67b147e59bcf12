// Package errand lets a main program use the rigs that are made for tests.
package errand

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"testing"
)

// Errand is as much of a test as it takes to start a server.
type Errand struct {
	testing.TB
	ctx    context.Context
	parent string
	out    io.Writer

	mu       sync.Mutex
	cleanups []func()
	failed   error
}

type (
	failure struct{ error }
	skipped string
)

// New returns an errand with its folders in parent, unless that is empty. out is told of a server that is missing;
// without it, that is a failure.
func New(ctx context.Context, parent string, out io.Writer) *Errand {
	return &Errand{ctx: ctx, parent: parent, out: out}
}

// Helper does nothing.
func (*Errand) Helper() {}

// Context returns that of New.
func (e *Errand) Context() context.Context { return e.ctx }

// Fatal unwinds to the nearest End of its goroutine.
func (e *Errand) Fatal(args ...any) { e.Fatalf("%s", fmt.Sprint(args...)) }

// Fatalf is Fatal with a format.
func (*Errand) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Skip unwinds as Fatal does.
func (*Errand) Skip(args ...any) { panic(skipped(fmt.Sprint(args...))) }

// Errorf keeps an error for End.
func (e *Errand) Errorf(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.failed = errors.Join(e.failed, fmt.Errorf(format, args...))
}

// Cleanup adds a step for End, which takes the last first.
func (e *Errand) Cleanup(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cleanups = append(e.cleanups, f)
}

// TempDir returns a folder that lasts until End.
func (e *Errand) TempDir() string {
	dir, err := os.MkdirTemp(e.parent, "redoload-errand-")
	if err != nil {
		e.Fatal(err)
	}
	e.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// End must be deferred. It turns Fatal and Errorf into an error, and Skip into a line of the output.
func (e *Errand) End(err *error) {
	cause := recover()
	for _, cleanup := range slices.Backward(e.cleanups) {
		cleanup()
	}
	switch cause := cause.(type) {
	case nil:
	case failure:
		*err = cause
	case skipped:
		if e.out == nil {
			*err = errors.New(string(cause))
		} else {
			fmt.Fprintln(e.out, "not measured:", cause)
		}
	default:
		panic(cause)
	}
	if e.failed != nil {
		*err = errors.Join(*err, e.failed)
	}
}
