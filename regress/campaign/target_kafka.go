package main

import (
	"errors"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/expect"
)

const partitions = 3

// longTransactions keeps a checkpoint from being committed in pieces, however long an outage lasts on a busy machine.
const longTransactions = "kafka~property~transaction.timeout.ms~900000"

// topic takes the messages of all tables.
type topic struct {
	broker
	r      *round
	output []string
}

func kafkaTarget(model string, repeats promise) targetKind {
	kind := targetKind{end: end{name: "kafka-" + strings.ToLower(model), linked: true, restarts: true, server: kafka},
		keyed: true, keepsPosition: repeats == never, fences: repeats != anyPart}
	kind.open = func(r *round) target {
		b := r.broker()
		b.Create("changes-"+r.name, partitions)
		output := append(quickClient(), "output~kafka~synch~"+r.through(atTarget, b.Address), "kafka~Topic~'changes-',LoaderName", "kafka~Model~"+model)
		if kind.fences {
			output = append(output, longTransactions)
		}
		return onBroker{&messages{r: r, holder: topic{b, r, output}, repeats: repeats}, b}
	}
	return kind
}

type onBroker struct {
	*messages
	restarter
}

// checkThrough waits for a commit's markers, which the broker writes after its answer.
func (b onBroker) checkThrough(scn uint64) error {
	for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if err := b.messages.checkThrough(scn); !errors.Is(err, errLost) || time.Now().After(end) {
			return err
		}
	}
}

func (t topic) lines() []string { return t.output }

func (t topic) streams() [][]expect.Message {
	patience := time.Second // a killed loader may have left a transaction open
	if t.r.over {
		patience = time.Minute
	}
	streams := make([][]expect.Message, partitions)
	for i, records := range t.Partitions("changes-"+t.r.name, partitions, patience) {
		for _, record := range records {
			streams[i] = append(streams[i], t.r.parse(record.Value))
		}
	}
	return streams
}

// topicTarget is a topic in the format Native.
func topicTarget() targetKind {
	kind := targetKind{end: end{name: "topic", linked: true, restarts: true, server: kafka}, keepsPosition: true, fences: true}
	kind.open = func(r *round) target {
		b := r.broker()
		output := append(quickClient(), "output~kafka~synch~"+r.through(atTarget, b.Address)+"~record~Native", "kafka~Topic~'changes-',LoaderName", longTransactions)
		return struct {
			relayed
			restarter
		}{relay(r, []string{"input~kafka~changes-" + r.name, "kafka~connect~" + b.Address}, output...), b}
	}
	return kind
}
