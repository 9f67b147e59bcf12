package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// runOf writes a control file into dir, and returns the command that runs it. Its state is that which afresh removes.
func (b bench) runOf(dir, name, lines string) ([]string, error) {
	file := filepath.Join(dir, name)
	return []string{b.binary, "run", "--quiet", file}, os.WriteFile(file, []byte(lines+"LoaderName~load\n"), 0o600)
}

// unselected measures logs whose changes are all to a table that nobody has asked for.
func (b bench) unselected(ctx context.Context, out io.Writer) (err error) {
	dir, workload, load, err := b.generate(model.Benchmark(1, b.rows))
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err != nil {
		return err
	}
	run, err := b.runOf(dir, "quiet.ini", "input~redo~logs\nDictionary~quiet.sql\nObject~APP.QUIET~60001\nTable~APP.QUIET\noutput~file~synch~"+outputName+"\n")
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "quiet.sql"), []byte("CREATE TABLE APP.QUIET (ID NUMBER PRIMARY KEY);\n"), 0o600)); err != nil {
		return err
	}
	cksum := []string{"cksum"}
	for _, log := range load.Logs {
		cksum = append(cksum, log.Path)
	}
	var lastCommit uint64
	for c := range workload.Changes() {
		lastCommit = c.CommitSCN
	}
	var times [2][]time.Duration
	for range b.runs {
		for i, words := range [][]string{run, cksum} {
			elapsed, _, err := afresh(ctx, dir, words)
			if times[i] = append(times[i], elapsed); err == nil && i == 0 {
				err = b.checkPassed(ctx, run[len(run)-1], lastCommit)
			}
			if err != nil {
				return err
			}
		}
	}
	ours := median(times[0]).Seconds()
	fmt.Fprintln(out, "workload\tchanges/s\tof cksum\tgoal")
	fmt.Fprintf(out, "mixed\t%.0f\t%.0f%%\t25%%\n", float64(b.rows)/ours, 100*median(times[1]).Seconds()/ours)
	return nil
}

// checkPassed sees that a run has come to an SCN, and has written nothing.
func (b bench) checkPassed(ctx context.Context, controlFile string, scn uint64) error {
	text, err := exec.CommandContext(ctx, b.binary, "position", "--json", controlFile).Output()
	var position struct{ SCN uint64 }
	if err := errors.Join(err, json.Unmarshal(text, &position)); err != nil {
		return fmt.Errorf("read the position: %w", err)
	} else if position.SCN < scn {
		return fmt.Errorf("the run ended at SCN %d, before the last commit at %d", position.SCN, scn)
	}
	if info, err := os.Stat(filepath.Join(filepath.Dir(controlFile), outputName)); err == nil && info.Size() > 0 {
		return errors.New("the run has written rows of a table that is not selected")
	}
	return nil
}

// queue measures the two halves of a way through a queue, beside the direct one. Both end in the same messages.
func (b bench) queue(ctx context.Context, out io.Writer) (err error) {
	dir, workload, load, err := b.generate(model.Benchmark(1, b.rows))
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err != nil {
		return err
	}
	write, errWrite := b.runOf(dir, "write.ini", redolog.ControlFile(workload, redolog.Benchmark(), "output~queue~synch~queue"))
	read, errRead := b.runOf(dir, "read.ini", "input~queue~queue\nTable~APP.*\noutput~file~synch~"+outputName+"\n")
	if err := errors.Join(errWrite, errRead); err != nil {
		return err
	}
	var times [3][]time.Duration
	var size int64
	for range b.runs {
		if err := os.RemoveAll(filepath.Join(dir, "queue")); err != nil {
			return err
		}
		for i, words := range [][]string{write, read, {b.binary, "run", "--quiet", load.ControlFile}} {
			elapsed, _, err := afresh(ctx, dir, words)
			switch times[i] = append(times[i], elapsed); {
			case err != nil || i == 0:
			case size == 0:
				size, err = check(dir, workload, expect.Of)
			default:
				err = checkSize(dir, size)
			}
			if err != nil {
				return err
			}
		}
	}
	fmt.Fprintln(out, "mixed\tchanges/s\ttimes redo to JSON")
	for i, name := range []string{"redo to a queue", "a queue to JSON", "redo to JSON"} {
		seconds := median(times[i]).Seconds()
		fmt.Fprintf(out, "%s\t%.0f\t%.2f\n", name, float64(b.rows)/seconds, median(times[2]).Seconds()/seconds)
	}
	return nil
}
