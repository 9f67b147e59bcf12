package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// redo measures the way to a JSON file, for three workloads.
func (b bench) redo(ctx context.Context, out io.Writer) error {
	mixed, wide, single := model.Benchmark(1, b.rows), model.Benchmark(1, b.rows/10), model.Benchmark(1, b.rows/2)
	wide.Columns, single.RowsPerTransaction = 100, 1
	fmt.Fprintln(out, "workload\tchanges\tredo\tJSON\tchanges/s\tof cksum+dd\ttimes one core\tpeak memory")
	for _, each := range []struct {
		name string
		work model.Options
	}{{"mixed", mixed}, {"100 columns", wide}, {"one-row transactions", single}} {
		if !strings.Contains(each.name, b.only) {
			continue
		}
		r, err := b.redoToJSON(ctx, each.work)
		if err != nil {
			return fmt.Errorf("%s: %w", each.name, err)
		}
		changes := float64(each.work.Rows)
		fmt.Fprintf(out, "%s\t%d\t%.0f B\t%.0f B\t%.0f\t%.0f%%\t%.2f\t%d MiB\n", each.name, each.work.Rows,
			float64(r.redoBytes)/changes, float64(r.jsonBytes)/changes, changes/r.load.Seconds(),
			100*r.yardstick.Seconds()/r.load.Seconds(), r.oneCore.Seconds()/r.load.Seconds(), r.peakMemory>>20)
	}
	return nil
}

type result struct {
	redoBytes, jsonBytes, peakMemory int64
	// yardstick is the time that it takes just to read the logs and to write as much as we do.
	load, oneCore, yardstick time.Duration
}

const outputName = "changes.jsonl"

// generate writes a workload's logs into a new folder, which the caller removes, also after an error.
func (b bench) generate(work model.Options) (dir string, workload *model.Workload, load redolog.Load, err error) {
	if dir, err = os.MkdirTemp(b.parent, "redoload-bench-"); err == nil {
		workload, err = model.New(work)
	}
	if err == nil {
		load, err = redolog.Generate(dir, workload, redolog.Benchmark())
	}
	return dir, workload, load, err
}

// afresh is measure, without what an earlier run has left in the folder.
func afresh(ctx context.Context, dir string, commands ...[]string) (time.Duration, int64, error) {
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, outputName)), os.RemoveAll(filepath.Join(dir, "load.state"))); err != nil {
		return 0, 0, err
	}
	return measure(ctx, commands...)
}

func (b bench) redoToJSON(ctx context.Context, work model.Options) (r result, err error) {
	dir, workload, load, err := b.generate(work)
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err != nil {
		return r, err
	}
	cksum := []string{"cksum"}
	for _, log := range load.Logs {
		cksum, r.redoBytes = append(cksum, log.Path), r.redoBytes+log.Size
	}
	output, run := filepath.Join(dir, outputName), []string{b.binary, "run", "--quiet", load.ControlFile}
	if _, _, err := afresh(ctx, dir, run); err != nil {
		return r, err
	}
	if r.jsonBytes, err = check(dir, workload, expect.Of); err != nil {
		return r, err
	}
	dd := []string{"dd", "if=/dev/zero", "of=" + output, "bs=128K", fmt.Sprint("count=", r.jsonBytes>>17)}

	// The three take turns, so that a change in the machine's load touches them all.
	var times [3][]time.Duration
	for range b.runs {
		for i, commands := range [][][]string{{run}, {slices.Concat([]string{"taskset", "-c", "0"}, run)}, {cksum, dd}} {
			elapsed, memory, err := afresh(ctx, dir, commands...)
			if err != nil {
				return r, err
			}
			if times[i] = append(times[i], elapsed); i == 0 {
				r.peakMemory = max(r.peakMemory, memory)
			}
			if err := checkSize(dir, r.jsonBytes); i < 2 && err != nil {
				return r, err
			}
		}
	}
	r.load, r.oneCore, r.yardstick = median(times[0]), median(times[1]), median(times[2])
	return r, nil
}

func checkSize(dir string, size int64) error {
	if info, err := os.Stat(filepath.Join(dir, outputName)); err != nil || info.Size() != size {
		return errors.New("a run's output differs from the one that was checked")
	}
	return nil
}

func check(dir string, workload *model.Workload, of func(model.Change) expect.Message) (size int64, err error) {
	file, err := os.Open(filepath.Join(dir, outputName))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), expect.LinesOf(file, workload.Changes(), of)
}

// measure runs commands one after another, and returns their time and the last one's peak memory.
func measure(ctx context.Context, commands ...[]string) (elapsed time.Duration, memory int64, err error) {
	return measureEvery(ctx, 20*time.Millisecond, commands...)
}

func measureEvery(ctx context.Context, every time.Duration, commands ...[]string) (elapsed time.Duration, memory int64, err error) {
	for _, words := range commands {
		cmd, began := exec.CommandContext(ctx, words[0], words[1:]...), time.Now()
		if err := cmd.Start(); err != nil {
			return 0, 0, err
		}
		peak := watchMemory(cmd.Process.Pid, every)
		err := cmd.Wait()
		elapsed += time.Since(began)
		if memory = peak(); err != nil {
			return 0, 0, fmt.Errorf("%v: %w", words, err)
		}
	}
	return elapsed, memory, nil
}

// watchMemory reads a process's high-water mark again and again, until peak is called.
// The figure that wait4 gives would include the memory of this process at the fork.
func watchMemory(pid int, every time.Duration) (peak func() int64) {
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		var kib int64
		for {
			select {
			case <-stop:
				result <- kib << 10
				return
			case <-time.After(every):
			}
			if status, err := os.Open(fmt.Sprintf("/proc/%d/status", pid)); err == nil {
				for lines := bufio.NewScanner(status); lines.Scan(); {
					_, _ = fmt.Sscanf(lines.Text(), "VmHWM: %d", &kib) // the other lines do not match
				}
				_ = status.Close()
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-result
	}
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
