// Package diskrig is a file system for tests that knows what has been synced. It can lose
// the rest, fill up, and report each change, so that a test can kill a process there.
//
// It lives in memory and is mounted with FUSE; the kernel keeps its locks. A second copy of the
// running program serves it, since a Go process that uses its own mount can deadlock. That copy
// unmounts it when the first ends, in whatever way.
package diskrig

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/redoload/redoload/regress/require"
)

// ErrUnavailable is the cause of a Mount that the machine does not allow.
var ErrUnavailable = errors.New("no FUSE mount is possible: it needs Linux with /dev/fuse, and root or the package fuse3")

// Kind is what a Step does.
type Kind string

// Create and Remove are of files and folders, and so is Sync.
const (
	Create   Kind = "create"
	Write    Kind = "write"
	Sync     Kind = "fsync"
	Rename   Kind = "rename"
	Truncate Kind = "truncate"
	Remove   Kind = "remove"
)

// Step is a moment just before or after a change to the disk.
type Step struct {
	Kind Kind
	// Path starts at the mount, which is ".". That of a Rename is the new name.
	Path  string
	After bool
	// Process is the id of the one that makes the change.
	Process int
}

func (s Step) String() string {
	if s.After {
		return fmt.Sprintf("after %s %s", s.Kind, s.Path)
	}
	return fmt.Sprintf("before %s %s", s.Kind, s.Path)
}

// Disk is a mounted file system.
type Disk struct {
	orders *line
	watch  atomic.Pointer[func(Step)]
	// ended is closed once the server has, with failure set.
	ended   chan struct{}
	failure error
}

// New mounts a disk at a folder until the test ends. Without the means, it ends the test as require.Missing does.
func New(t testing.TB, dir string) *Disk {
	t.Helper()
	disk, err := Mount(dir)
	if errors.Is(err, ErrUnavailable) {
		require.Missing(t, err.Error())
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := disk.Close(); err != nil {
			t.Error(err)
		}
	})
	return disk
}

// Mount puts an empty disk at a folder, which it makes if need be.
func Mount(dir string) (*Disk, error) {
	if runtime.GOOS != "linux" {
		return nil, ErrUnavailable
	}
	dir, err := filepath.Abs(dir)
	self, selfErr := os.Executable()
	if err = errors.Join(err, selfErr, os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	orders, theirOrders, err := newLine()
	if err != nil {
		return nil, err
	}
	steps, theirSteps, err := newLine()
	if err != nil {
		return nil, errors.Join(err, orders.Close(), theirOrders.Close())
	}
	server := exec.Command(self)
	server.Env, server.Stderr = append(os.Environ(), mountVariable+"="+dir), os.Stderr
	server.ExtraFiles, server.SysProcAttr = []*os.File{theirOrders, theirSteps}, serverAttributes()
	d := &Disk{orders: orders, ended: make(chan struct{})}
	go d.run(server)
	go d.report(steps)
	var refusal string
	if err := orders.receive(&refusal); err != nil {
		return nil, errors.Join(fmt.Errorf("start the disk's server: %w", err), d.Close())
	} else if refusal != "" {
		return nil, errors.Join(fmt.Errorf("%w: %s", ErrUnavailable, refusal), d.Close())
	}
	return d, nil
}

// run keeps its thread, whose end is what sends the server its Pdeathsig.
func (d *Disk) run(server *exec.Cmd) {
	runtime.LockOSThread()
	defer close(d.ended)
	d.failure = server.Start()
	for _, file := range server.ExtraFiles {
		_ = file.Close()
	}
	if d.failure == nil {
		d.failure = server.Wait()
	}
}

func (d *Disk) report(steps *line) {
	defer steps.Close()
	for step := (Step{}); steps.receive(&step) == nil; {
		if watch := d.watch.Load(); watch != nil && *watch != nil {
			(*watch)(step)
		}
		_ = steps.send("") // the next receive fails too
	}
}

// Close unmounts the disk, and its content is gone. It also reports a server that has failed.
func (d *Disk) Close() error {
	_ = d.orders.Close() // it may be closed already
	<-d.ended
	return d.failure
}

// OnStep has watch called before and after each change, one call at a time; nil ends that.
// The change waits meanwhile, and is not made if its process has been sent SIGKILL. So watch
// may signal a process and call Limit, but must neither wait for that process nor use the files.
func (d *Disk) OnStep(watch func(Step)) {
	d.watch.Store(&watch)
	_ = d.orders.ask(order{Watch: new(watch != nil)}) // Close reports a dead server
}

// Limit lets files grow by so many more bytes in all. Then growth and new folders fail
// with ENOSPC, whatever is removed. A negative number lifts the limit.
func (d *Disk) Limit(bytes int64) {
	_ = d.orders.ask(order{Limit: &bytes}) // Close reports a dead server
}

// Sync makes everything durable, such as the files that a test has set up.
func (d *Disk) Sync() error { return d.orders.ask(order{Sync: true}) }

// PowerLoss keeps all that was synced, and of the rest what the dice say: with nil, nothing.
// Call it when the disk's users are dead.
//
// Writes are lost, cut short, or kept sector by sector with zeros between. A new, changed or removed
// name needs a sync of its folder; that of its file does not count. A rename is kept whole or not
// at all, and changes to different names are kept in any combination.
func (d *Disk) PowerLoss(dice *rand.Rand) error {
	if dice == nil {
		return d.orders.ask(order{LoseAll: true})
	}
	return d.orders.ask(order{PowerLoss: new(dice.Uint64())})
}
