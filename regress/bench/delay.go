package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

const changesASecond = 10_000

// delay measures the time from a commit in an online log to a read_committed consumer.
func (k kafkaBench) delay(ctx context.Context, out io.Writer) (err error) {
	dir, workload, load, err := k.generate(model.Benchmark(1, max(k.rows/5, 1000)))
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err != nil {
		return err
	}
	// The control file names the folder logs, which the archiver is to fill.
	if err := os.Rename(filepath.Join(dir, "logs"), filepath.Join(dir, "finished")); err != nil {
		return err
	}
	for i := range load.Logs {
		load.Logs[i].Path = filepath.Join(dir, "finished", filepath.Base(load.Logs[i].Path))
	}
	t, err := k.newTrial(dir, workload, "delay", "JSON", "ExactlyOnce", "input~redo~online")
	if err != nil {
		return err
	}
	p := &play{logs: load.Logs, ring: redolog.Ring{Online: filepath.Join(dir, "online"), Archive: filepath.Join(dir, "logs"), Options: redolog.Benchmark()}}
	for c := range workload.Changes() {
		p.commits = append(p.commits, c.CommitSCN)
	}
	if err := k.follow(ctx, t, p); err != nil {
		return err
	}
	if err := k.checkMessages(workload, "JSON", p.messages); err != nil {
		return err
	}
	delays, err := p.delays()
	if err != nil {
		return err
	}
	at := func(percent int) int64 { return delays[(len(delays)-1)*percent/100].Milliseconds() }
	seconds := p.writes[len(p.writes)-1].began.Sub(p.writes[0].began).Seconds()
	fmt.Fprintln(out, "delay\tchanges\tchanges/s\tcommits/s\tmedian\t99th percentile\tlongest")
	fmt.Fprintf(out, "JSON, ExactlyOnce\t%d\t%.0f\t%.0f\t%d ms\t%d ms\t%d ms\n", len(delays), float64(len(delays))/seconds,
		float64(p.checkpoints)/seconds, at(50), at(99), at(100))
	return nil
}

// play is a database that writes its logs at a steady rate, and what a consumer sees of that.
type play struct {
	ring redolog.Ring
	logs []redolog.Log
	// commits has each change's commit SCN, in order.
	commits []uint64
	// writes are those since the loader has been up.
	writes []write

	messages []*kgo.Record
	arrivals []time.Time
	// checkpoints counts the Kafka transactions that wrote to the first partition.
	checkpoints int
}

// write puts into the log what lies from an SCN up to that of the next write.
type write struct {
	from  uint64
	began time.Time
}

// follow runs the loader beside the play, until the consumer has as many messages as there are changes.
func (k kafkaBench) follow(ctx context.Context, t trial, p *play) error {
	consumer, err := k.newConsumer(t.topic)
	if err != nil {
		return err
	}
	defer consumer.Close()
	ctx, limit := context.WithTimeout(ctx, 2*time.Minute+time.Duration(len(p.commits))*time.Second/changesASecond)
	defer limit()
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop(nil)
	up := make(chan struct{})
	startLoader := sync.OnceFunc(func() {
		running.Go(func() {
			said, err := exec.CommandContext(ctx, k.binary, "run", "--quiet", "--follow", t.controlFile).CombinedOutput()
			stop(fmt.Errorf("the loader has ended (%w): %s", err, bytes.TrimSpace(said)))
		})
		select {
		case <-up:
		case <-ctx.Done():
		}
	})
	running.Go(func() {
		if err := p.write(ctx, startLoader); err != nil {
			stop(err)
		}
	})
	for isUp := sync.OnceFunc(func() { close(up) }); len(p.messages) < len(p.commits); isUp() {
		fetches := consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("after %d of %d messages: %w", len(p.messages), len(p.commits), errors.Join(err, context.Cause(ctx)))
		}
		now := time.Now()
		for record := range fetches.RecordsAll() {
			if !record.Attrs.IsControl() {
				p.messages, p.arrivals = append(p.messages, record), append(p.arrivals, now)
			} else if record.Partition == 0 {
				p.checkpoints++
			}
		}
	}
	return nil
}

// write plays the logs. After the first commit it calls start, which waits for that to arrive.
func (p *play) write(ctx context.Context, start func()) error {
	var origin time.Time
	return p.ring.Play(p.logs, func(s redolog.Step) {
		committed, _ := slices.BinarySearch(p.commits, s.SCN)
		if s.Action != redolog.Wrote || committed == 0 || ctx.Err() != nil {
			return
		}
		due := time.Duration(committed) * time.Second / changesASecond
		if origin.IsZero() {
			start()
			origin = time.Now().Add(-due)
		}
		time.Sleep(time.Until(origin.Add(due)))
		p.writes = append(p.writes, write{s.SCN, time.Now()})
	})
}

// delays returns those of the changes that were committed while the loader was up, in rising order.
func (p *play) delays() (delays []time.Duration, err error) {
	for i, record := range p.messages {
		m, err := expect.Parse(record.Value)
		if err != nil {
			return nil, err
		}
		if next := sort.Search(len(p.writes), func(i int) bool { return p.writes[i].from > m.CommitSCN }); next > 0 {
			delays = append(delays, p.arrivals[i].Sub(p.writes[next-1].began))
		}
	}
	slices.Sort(delays)
	return delays, nil
}
