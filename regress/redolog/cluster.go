package redolog

import (
	"errors"
	"fmt"
	"time"

	"github.com/redoload/redoload/regress/model"
)

// Cluster writes the archived logs of a RAC database: one stream of events, dealt out to threads 1 to n
// by undo segment. Whatever a Writer can log, it can.
type Cluster struct {
	*Writer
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
	c := &Cluster{Writer: w, homes: map[model.XID]uint16{}}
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

// Write logs an event in the ordinary form, and returns its thread.
func (c *Cluster) Write(e model.Event) (uint16, error) { return c.WriteAs(Ordinary, e) }

// WriteAs logs the events of one statement, and returns their thread.
func (c *Cluster) WriteAs(form Form, events ...model.Event) (uint16, error) {
	first, last := &events[0], &events[len(events)-1]
	fresh := first.SCN > c.scn
	if fresh {
		c.tick(first.SCN, first.Time)
	}
	c.scn, c.now = last.SCN, last.Time
	home, known := c.homes[first.XID]
	if !known {
		home = first.XID.Segment%uint16(len(c.threads)) + 1
	} else if first.Op == model.Rollback && fresh && c.chance(0.5) {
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
	c.stream = thread.stream
	err := c.Writer.WriteAs(form, events...)
	thread.stream = c.stream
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
		case t.open && c.chance(0.01):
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
