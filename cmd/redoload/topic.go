package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
	fromkafka "github.com/redoload/redoload/loader/source/kafka"
)

// useTopic leaves the tables unknown until the source is opened.
func (s *setup) useTopic() error {
	source, err := fromkafka.New(s.Plan)
	if err != nil {
		return err
	}
	s.Source = source
	s.excludable = func(context.Context) ([]*change.Table, error) {
		if all := source.Tables(); all != nil {
			return all, nil
		}
		return nil, errTablesUnknown
	}
	return nil
}

// readTopic is readQueue for a topic.
func (s *setup) readTopic(until uint64) {
	if source, ok := s.Source.(*fromkafka.Source); ok {
		source.Serve(s.Follow, until)
		s.Follow = s.Follow && until == 0
	}
}

// explainTopic adds what a topic's reader needs to what the target has said.
func (s *setup) explainTopic(explanation *change.Explanation) {
	source, ok := s.Source.(*fromkafka.Source)
	if !ok {
		return
	}
	explanation.Rights = slices.Insert(explanation.Rights, 0, "on topic "+s.Plan.Input.Kafka.Topic+": Read")
	if s.Plan.Output.Kind == grammar.OutputKafka { // it has the same properties
		return
	}
	for _, n := range source.Notes() {
		explanation.Remarks = append(explanation.Remarks, change.Remark{At: n.At.String(), Text: n.Text})
	}
}

func describeTopic(input grammar.KafkaInput) string {
	return fmt.Sprintf("topic %s of Kafka at %s", input.Topic, strings.Join(input.Brokers, ","))
}

// writtenTopic is the output as its readers name it.
func writtenTopic(plan *grammar.Plan) grammar.KafkaInput {
	out := plan.Output
	return grammar.KafkaInput{
		Topic: out.Kafka.FixedTopic(plan.Name), At: out.At, Brokers: out.Kafka.Brokers,
		Properties: out.Kafka.Properties, JavaProperties: out.Kafka.JavaProperties, Login: out.Login,
	}
}

func addTopic(out *sheet, verb string, t *fromkafka.Status) {
	if t == nil {
		return
	}
	out.line()
	switch name := "topic " + t.Topic; {
	case t.Partitions == 0:
		out.line(verb, name+", which does not exist")
	case t.Writer == "":
		out.line(verb, name+", which holds no checkpoint")
	default:
		out.line(verb, fmt.Sprintf("%s, Native, written by %s", name, t.Writer))
		out.line("complete through", fmt.Sprintf("SCN %d, its checkpoint %d of %s", t.SCN, t.Checkpoint, t.Written.Format(time.RFC3339)))
		out.line("offsets", fmt.Sprintf("%d to %d", t.Start, t.End-1))
	}
	switch r := t.Reader; {
	case r == nil:
	case r.Lost:
		out.line("behind", "the topic lacks the checkpoint that this loader needs next; a run says why")
	case r.Checkpoints == 0:
		out.line("behind", "nothing")
	default:
		out.line("behind", fmt.Sprintf("%s, the oldest written %s ago", monitor.Count(r.Checkpoints, "checkpoint"),
			time.Duration(r.Lag*float64(time.Second)).Round(100*time.Millisecond)))
	}
}
