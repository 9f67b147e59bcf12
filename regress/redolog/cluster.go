package redolog

import (
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/redoload/redoload/regress/model"
)

// Cluster writes the archived logs of a RAC database: one stream of events, dealt out to threads 1 to n
// by undo segment. Whatever a Writer can log, it can.
type Cluster struct {
	writer  *Writer
	threads []*clusterThread
	// homes gives the thread of each open transaction.
	homes map[model.XID]uint16
	scn   uint64
	now   time.Time
}

type clusterThread struct {
	stream stream
	// open is how it is, and wanted how it will be from the next SCN on.
	open, wanted bool
}

// NewCluster returns a writer of several threads' logs in dir. All are open unless they are stopped before the first event.
func NewCluster(dir string, options Options, threads int) (*Cluster, error) {
	w, err := NewWriter(dir, options)
	if err != nil {
		return nil, err
	}
	c := &Cluster{writer: w, homes: map[model.XID]uint16{}}
	for i := range threads {
		own := w.Options
		own.Thread, own.Seed, own.LogSize = uint16(i+1), own.Seed+uint64(i)<<32, own.LogSize*int64(3+i)/3
		c.threads = append(c.threads, &clusterThread{stream: stream{layout: newLayout(own), dir: dir}, wanted: true})
	}
	return c, nil
}

// Stop closes a thread before the next event that has a higher SCN. Its transactions go on in another, and at least one must stay open.
func (c *Cluster) Stop(thread uint16) { c.threads[thread-1].wanted = false }

// Start opens it again, in a log that does not begin where its last one ended.
func (c *Cluster) Start(thread uint16) { c.threads[thread-1].wanted = true }

// WriteAll logs events in the ordinary form, and returns the thread in which each transaction ends.
// before may stop and start threads ahead of the nth statement.
func (c *Cluster) WriteAll(events iter.Seq[model.Event], before func(n int)) (map[model.XID]uint16, error) {
	threads, n := map[model.XID]uint16{}, 0
	var statement []model.Event
	write := func() (err error) {
		before(n)
		threads[statement[0].XID], err = c.write(statement)
		statement, n = nil, n+1
		return err
	}
	for e := range events {
		if len(statement) > 0 && (!e.Follows || e.XID != statement[0].XID) {
			if err := write(); err != nil {
				return nil, err
			}
		}
		statement = append(statement, e)
	}
	if len(statement) == 0 {
		return threads, nil
	}
	return threads, write()
}

// write logs the events of one statement, and returns their thread.
func (c *Cluster) write(events []model.Event) (uint16, error) {
	first, last := &events[0], &events[len(events)-1]
	fresh := first.SCN > c.scn
	if fresh {
		c.tick(first.SCN, first.Time)
	}
	c.scn, c.now = last.SCN, last.Time
	home, known := c.homes[first.XID]
	if !known {
		home = first.XID.Segment%uint16(len(c.threads)) + 1
	} else if first.Op == model.Rollback && fresh && c.writer.chance(0.5) {
		home = home%uint16(len(c.threads)) + 1 // as after the crash of an instance
	}
	for tries := 0; !c.threads[home-1].open; tries++ {
		if home = home%uint16(len(c.threads)) + 1; tries == len(c.threads) {
			return 0, errors.New("no thread is open")
		}
	}
	if c.homes[first.XID] = home; last.Op == model.Commit || last.Op == model.Rollback {
		delete(c.homes, first.XID)
	}
	thread := c.threads[home-1]
	c.writer.stream = thread.stream
	err := c.writer.WriteAs(Ordinary, events...)
	thread.stream = c.writer.stream
	return home, err
}

// tick opens and closes threads just before an SCN, and now and then lets one show that it is alive.
func (c *Cluster) tick(scn uint64, now time.Time) {
	for _, t := range c.threads {
		switch s := &t.stream; {
		case t.open && !t.wanted && s.err == nil:
			s.log.Closed = true
			s.Sequence = s.log.Sequence + 1
			s.finishLog()
		case t.wanted && !t.open:
			s.FirstSCN = scn
			s.advance(scn, now)
		case t.open && c.writer.chance(0.01):
			s.advance(scn, now)
			s.emptyRecord()
		}
		t.open = t.wanted
	}
}

// Close ends the open threads at one SCN, beyond all events, and returns the logs by thread and sequence.
func (c *Cluster) Close() (logs []Log, err error) {
	for i, t := range c.threads {
		if t.open {
			t.stream.advance(c.scn+1, c.now)
			t.stream.emptyRecord()
		}
		if t.stream.close(); t.stream.err != nil {
			err = errors.Join(err, fmt.Errorf("thread %d: %w", i+1, t.stream.err))
		}
		logs = append(logs, t.stream.logs...)
	}
	return logs, err
}
