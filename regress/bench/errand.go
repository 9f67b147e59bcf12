package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
)

// errand is as much of a test as it takes to start a server.
type errand struct {
	testing.TB
	ctx context.Context
	// parent takes the server's folder, unless it is empty, and out is told of a server that is missing.
	parent   string
	out      io.Writer
	cleanups []func()
}

type (
	failure struct{ error }
	skipped string
)

func (*errand) Helper()                           {}
func (e *errand) Context() context.Context        { return e.ctx }
func (e *errand) Cleanup(f func())                { e.cleanups = append(e.cleanups, f) }
func (e *errand) Fatal(args ...any)               { e.Fatalf("%s", fmt.Sprint(args...)) }
func (*errand) Skip(args ...any)                  { panic(skipped(fmt.Sprint(args...))) }
func (*errand) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func (e *errand) TempDir() string {
	dir, err := os.MkdirTemp(e.parent, "redoload-bench-")
	if err != nil {
		e.Fatal(err)
	}
	e.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// end must be deferred. It turns Fatal into an error, and Skip into a line of the output.
func (e *errand) end(err *error) {
	cause := recover()
	for _, cleanup := range slices.Backward(e.cleanups) {
		cleanup()
	}
	switch cause := cause.(type) {
	case nil:
	case failure:
		*err = cause
	case skipped:
		fmt.Fprintln(e.out, "not measured:", cause)
	default:
		panic(cause)
	}
}
