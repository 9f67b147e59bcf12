package diskrig_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/redoload/redoload/regress/diskrig"
	"github.com/redoload/redoload/regress/require"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// mount makes a new disk the working folder.
func mount(t *testing.T) *diskrig.Disk {
	dir := t.TempDir()
	disk := diskrig.New(t, dir)
	t.Chdir(dir)
	return disk
}

func write(name, text string) error { return os.WriteFile(name, []byte(text), 0o600) }

func sync(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func listing(t *testing.T) string {
	var all []string
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all = append(all, path+"="+strings.ReplaceAll(string(data), "\x00", "0"))
		return err
	}))
	return strings.Join(all, " ")
}

func TestAPowerLossLeavesAllThatItMayAndNothingElse(t *testing.T) {
	for name, c := range map[string]struct {
		work func() []error
		want []string
	}{
		"nothing synced":  {func() []error { return []error{write("b", "xy")} }, []string{"a=old", "a=old b=", "a=old b=00", "a=old b=x", "a=old b=xy"}},
		"only the file":   {func() []error { return []error{write("b", "xy"), sync("b")} }, []string{"a=old", "a=old b=xy"}},
		"only the folder": {func() []error { return []error{write("b", "x"), sync(".")} }, []string{"a=old b=", "a=old b=0", "a=old b=x"}},
		"both":            {func() []error { return []error{write("b", "xy"), sync("b"), sync(".")} }, []string{"a=old b=xy"}},
		"a removal":       {func() []error { return []error{os.Remove("a")} }, []string{"", "a=old"}},
		"a cut":           {func() []error { return []error{os.Truncate("a", 1)} }, []string{"a=o", "a=old"}},
		"a rename":        {func() []error { return []error{write("b", "x"), sync("b"), os.Rename("b", "a")} }, []string{"a=old", "a=old b=x", "a=x"}},
		"two names":       {func() []error { return []error{write("b", ""), os.Remove("a")} }, []string{"", "a=old", "a=old b=", "b="}},
		"a new folder": {
			func() []error { return []error{os.Mkdir("d", 0o700), write("d/b", "x"), sync("d/b"), sync("d")} },
			[]string{"a=old", "a=old d/b=x"},
		},
		"a move of a new file": {
			func() []error {
				return []error{os.Mkdir("d", 0o700), sync("."), write("b", ""), os.Rename("b", "d/b"), sync("d")}
			},
			[]string{"a=old d/b="},
		},
	} {
		t.Run(name, func(t *testing.T) {
			disk, seen, dice := mount(t), map[string]bool{}, rand.New(rand.NewPCG(1, 1))
			for range 60 {
				must(t, os.RemoveAll("b"), os.RemoveAll("d"), write("a", "old"), disk.Sync())
				must(t, c.work()...)
				must(t, disk.PowerLoss(dice))
				seen[listing(t)] = true
			}
			if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWithoutDiceOnlyWhatWasSyncedIsLeft(t *testing.T) {
	disk := mount(t)
	must(t, write("a", "old"), sync("a"), write("b", "x"), sync("."), write("a", "new"), write("c", "x"), sync("c"), disk.PowerLoss(nil))
	if got := listing(t); got != "a=old b=" {
		t.Error(got)
	}
}

func TestALaterSectorCanOutliveAnEarlierOne(t *testing.T) {
	disk, dice := mount(t), rand.New(rand.NewPCG(1, 1))
	for range 100 {
		must(t, write("a", ""), disk.Sync(), write("a", strings.Repeat("x", 2048)), disk.PowerLoss(dice))
		if strings.Contains(listing(t), strings.Repeat("0", 512)+"x") {
			return
		}
	}
	t.Error("no loss left a hole")
}

func TestAFullDisk(t *testing.T) {
	disk := mount(t)
	disk.Limit(5)
	must(t, write("a", "abc"))
	for _, err := range []error{write("b", "defg"), write("c", "h"), os.Mkdir("d", 0o700)} {
		if !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("got %v, want ENOSPC", err)
		}
	}
	disk.Limit(-1)
	must(t, write("e", "ijklmn"))
	if got := listing(t); got != "a=abc b=de c= e=ijklmn" {
		t.Error(got)
	}
}

func TestEachChangeHasTwoSteps(t *testing.T) {
	disk, steps := mount(t), make(chan diskrig.Step, 100)
	disk.OnStep(func(step diskrig.Step) { steps <- step })
	must(t, os.Mkdir("d", 0o700), write("d/a", "xy"), sync("d/a"), os.Rename("d/a", "b"), sync("."), os.Truncate("b", 1), os.Remove("b"))
	disk.OnStep(nil)
	must(t, write("c", "x"))
	var got, want []string
	for len(steps) > 0 {
		got = append(got, (<-steps).String())
	}
	for _, change := range []string{"create d", "create d/a", "write d/a", "fsync d/a", "rename b", "fsync .", "truncate b", "remove b"} {
		want = append(want, "before "+change, "after "+change)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAKillBeforeAChangePreventsIt(t *testing.T) {
	for after, want := range map[bool]string{false: "a=", true: "a=x"} {
		mount(t).OnStep(func(step diskrig.Step) {
			if step.Kind == diskrig.Write && step.After == after && step.Process > 0 {
				_ = syscall.Kill(step.Process, syscall.SIGKILL)
			}
		})
		if err := exec.Command("sh", "-c", "printf x >a; printf y >b").Run(); err == nil || listing(t) != want {
			t.Errorf("ended with %v and left %q, want a kill and %q", err, listing(t), want)
		}
	}
}

func TestItCarriesLocks(t *testing.T) {
	mount(t)
	first, second := flock.New("lock"), flock.New("lock")
	must(t, first.Lock())
	if got, err := second.TryLock(); got || err != nil {
		t.Fatalf("a second lock: %v, %v", got, err)
	}
	must(t, first.Close(), second.Lock(), second.Close())
}

func TestItCarriesSQLite(t *testing.T) {
	sqlite, disk := require.Program(t, "sqlite3", "apt-get install sqlite3"), mount(t)
	writer := exec.CommandContext(t.Context(), sqlite, "db")
	in, inErr := writer.StdinPipe()
	out, outErr := writer.StdoutPipe()
	must(t, inErr, outErr, writer.Start())
	fmt.Fprintln(in, "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t(n); INSERT INTO t VALUES (1); BEGIN; INSERT INTO t VALUES (2); SELECT 'open';")
	for lines := bufio.NewScanner(out); lines.Text() != "open"; {
		if !lines.Scan() {
			t.Fatal("the writer has ended")
		}
	}
	if got, _ := exec.Command(sqlite, "db", "SELECT sum(n) FROM t", "DELETE FROM t").CombinedOutput(); !bytes.Contains(got, []byte("1\n")) || !bytes.Contains(got, []byte("locked")) {
		t.Errorf("beside the writer: %s", got)
	}
	must(t, writer.Process.Kill())
	_ = writer.Wait() // it was killed
	must(t, disk.PowerLoss(rand.New(rand.NewPCG(1, 1))))
	if got, _ := exec.Command(sqlite, "db", "PRAGMA integrity_check", "SELECT sum(n) FROM t").CombinedOutput(); string(got) != "ok\n1\n" {
		t.Errorf("after the loss: %s", got)
	}
}

// The worst death: the process waits for the disk, which waits for the process.
func TestADeadTestLeavesNoMount(t *testing.T) {
	const variable = "REDOLOAD_TEST_DIE_AT"
	if dir := os.Getenv(variable); dir != "" {
		diskrig.New(t, dir).OnStep(func(diskrig.Step) { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) })
		t.Fatal(write(filepath.Join(dir, "a"), "x"))
	}
	dir := t.TempDir()
	must(t, diskrig.New(t, dir).Close())
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), variable+"="+dir)
	if output, err := victim.CombinedOutput(); victim.ProcessState.ExitCode() != -1 {
		t.Fatalf("it was not killed: %v\n%s", err, output)
	}
	// The server had the same output, so it has ended too.
	mounts, err := os.ReadFile("/proc/self/mounts")
	if must(t, err); strings.Contains(string(mounts), dir) {
		t.Errorf("%s is still mounted", dir)
	}
}
