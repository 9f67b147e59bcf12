package diskrig

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// mountVariable tells a copy of the program to serve a disk at this folder, and do nothing else.
const mountVariable = "REDOLOAD_TEST_DISK"

func init() { //nolint:gochecknoinits // so that no program or test that mounts a disk needs a hook in its main
	dir := os.Getenv(mountVariable)
	if dir == "" {
		return
	}
	if err := serve(dir, lineOn(os.NewFile(3, "orders")), lineOn(os.NewFile(4, "steps"))); err != nil {
		fmt.Fprintln(os.Stderr, "diskrig:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(dir string, orders, steps *line) error {
	end := make(chan os.Signal, 1)
	signal.Notify(end, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	files := newFiles(steps)
	server, err := fuse.NewServer(files, dir, &fuse.MountOptions{
		Name: "diskrig", DirectMount: true, DisableXAttrs: true, DisableReadDirPlus: true, ExplicitDataCacheControl: true,
	})
	if err != nil {
		return orders.send(err.Error())
	}
	go server.Serve()
	if err := server.WaitMount(); err != nil {
		_ = unmount(dir) // err is the one to report
		return err
	}
	go func() {
		for orders.send("") == nil {
			var o order
			if orders.receive(&o) != nil {
				break
			}
			files.obey(o)
		}
		end <- syscall.SIGHUP
	}()
	<-end
	return unmount(dir)
}

// unmount does not wait for the disk's users. Their calls fail once this process has ended.
func unmount(dir string) error {
	if syscall.Unmount(dir, detach) == nil {
		return nil
	}
	if output, err := exec.Command("fusermount3", "-u", "-z", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("unmount %s: %w: %s", dir, err, output)
	}
	return nil
}

func (f *files) obey(o order) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch {
	case o.Watch != nil:
		f.watched = *o.Watch
	case o.Limit != nil:
		f.room = *o.Limit
	case o.Sync:
		f.tree.syncAll()
	case o.LoseAll:
		f.tree = &tree{root: f.tree.root.survivor(nil)}
	case o.PowerLoss != nil:
		f.tree = f.tree.afterPowerLoss(rand.New(rand.NewPCG(*o.PowerLoss, 0)))
	}
	// In a new tree all else gets new numbers, so nothing that the kernel has cached is used again.
	f.tree.root.id, f.known[fuse.FUSE_ROOT_ID] = fuse.FUSE_ROOT_ID, f.tree.root
}

// change makes a change between its two steps. The path is that of a node, or of a name in it.
func (f *files) change(in *fuse.InHeader, kind Kind, id uint64, name string, work func() fuse.Status) fuse.Status {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !f.watched {
		return work()
	}
	step := Step{Kind: kind, Path: f.known[id].path(name)}
	tell := func() (killed bool) {
		f.mutex.Unlock()
		defer f.mutex.Lock()
		if step.Process, killed = inspect(in.Pid); killed {
			return true
		}
		_ = f.steps.ask(step) // without the other end, this process is about to end
		_, killed = inspect(in.Pid)
		return killed
	}
	if tell() {
		return fuse.EIO
	}
	status := work()
	if step.After = true; status.Ok() {
		tell()
	}
	return status
}

// inspect returns the process of a thread, and whether it has been sent SIGKILL.
func inspect(thread uint32) (process int, killed bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread)) // the kernel's own requests have no thread
	for line := range strings.Lines(string(status)) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); name {
		case "Tgid":
			process, _ = strconv.Atoi(value)
		case "SigPnd", "ShdPnd":
			pending, _ := strconv.ParseUint(value, 16, 64)
			killed = killed || pending&(1<<(syscall.SIGKILL-1)) != 0
		}
	}
	return process, killed
}
