package grammar

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

const (
	parallel  = "Parallel"
	mostLanes = 64
)

// Parallel says how the rows are split between lanes.
type Parallel struct {
	// Lanes is 0 without a Parallel line. Lane is the one that this process runs, from 1, or 0 for all.
	Lanes, Lane int
	// Wait is how long a batch run waits for another lane.
	Wait time.Duration
}

// ForLane returns the plan of one lane.
func (p *Plan) ForLane(lane int) *Plan {
	own := *p
	if p.Parallel.Lane > 1 {
		own.State = filepath.Dir(p.State)
	}
	own.Parallel.Lane, own.State = lane, laneState(own.State, lane)
	return &own
}

// laneState returns a lane's state folder. Lane 1's holds the others'.
func laneState(first string, lane int) string {
	if lane <= 1 {
		return first
	}
	return filepath.Join(first, fmt.Sprint("lane", lane))
}

func parallelDirectives() []directive {
	return []directive{{
		keywords: parallel, fields: []field{number("LANES", 1, mostLanes), number("LANE", 1, mostLanes).orNothing()},
		meaning:   "Splits the rows by the hash of their key between up to 64 [lanes](parallel.md), each with its own connection and position. With `LANE`, this process runs only that one.",
		otherwise: "one lane",
		set:       func(d *draft, l *line) { d.Parallel.Lanes, d.Parallel.Lane = arg[int](l, 0), arg[int](l, 1) },
	}, {
		keywords: "Lane_Wait", fields: []field{duration("WAIT", time.Millisecond).or("1m")}, needs: parallel,
		meaning: "How long a lane in a process of its own waits for another, before it exits 75. Under `--follow` it waits without end.",
		set:     func(d *draft, l *line) { d.Parallel.Wait = arg[time.Duration](l, 0) },
	}}
}

// finishParallel refuses what lanes cannot do safely.
func (d *draft) finishParallel() {
	p, l, output := &d.Parallel, d.line(parallel), d.Output
	if d.State = laneState(d.State, p.Lane); l == nil || len(l.mistakes) > 0 {
		*p = Parallel{}
		return
	}
	kafka := output.Kind == OutputKafka
	switch lanes, lane := l.field(0), l.field(1); {
	case p.Lane > p.Lanes:
		l.fail(lane.mistakef("LANE must be from 1 to LANES, which is %d", p.Lanes))
	case p.Lane > 0 && p.Lanes > 1 && d.Input.Kind == InputXStream:
		l.fail(lane.mistakef("an outbound server takes one client, so a lane cannot have a process of its own; " +
			"leave LANE out to run all lanes in one process, or capture into a queue with output~queue"))
	case p.Lanes == 1 || output.Kind == 0:
	case output.Kind == OutputSQL && (output.SQL.Dialect == "sqlite" || output.SQL.Behind == "sqlite"):
		l.fail(lanes.mistakef("SQLite takes one writer at a time, so lanes would only wait for each other; remove this line"))
	case kafka && output.Messages.Format == Native:
		l.fail(lanes.mistakef("Native is one stream in commit order; move this line to the loader that reads the topic"))
	case kafka && output.Kafka.Model != ExactlyOnce:
		l.fail(lanes.mistakef("lanes need their positions in Kafka, committed with their messages; add kafka~Model~ExactlyOnce, or remove this line"))
	case kafka && (output.Messages.PerTransaction || !slices.Contains([]Format{JSON, XML, Avro, Debezium}, output.Messages.Format)):
		l.fail(lanes.mistakef("lanes would tear apart the transactions that this output keeps whole; send a message for each record, or remove this line"))
	case kafka && output.Kafka.Split:
		l.fail(lanes.mistakef("lanes cannot commit a checkpoint in pieces; remove kafka~large_transaction~split and raise transaction.timeout.ms, or remove this line"))
	case !kafka && output.Kind != OutputSQL:
		l.fail(lanes.mistakef("lanes need a target that takes back a failed checkpoint and keeps each lane's position with its rows, "+
			"and %s does not; remove this line, or give each of several loaders some of the tables", output.Kind))
	case p.Lane > 0 && d.Discards.On:
		l.fail(lane.mistakef("a lane in a process of its own cannot discard a row, which lane 1 has passed by then; " +
			"leave LANE out to run all lanes in one process, or write On_Error~stop"))
	}
}
