package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/api"
	"github.com/redoload/redoload/targets/file"
	"github.com/redoload/redoload/targets/kafka"
	toqueue "github.com/redoload/redoload/targets/queue"
	"github.com/redoload/redoload/targets/sqldb"
)

// targetKind is all that the commands know of one kind of target.
type targetKind struct {
	// make does no I/O.
	make func(*app) (change.Target, error)
	// describe says where the rows go, and what a crash may repeat there.
	describe func(change.Target) (place, promise string)
	// repeats says that it may keep rows of a checkpoint that has not committed, which a load must allow for.
	repeats bool
}

// targetOf is the one place that knows every target.
func targetOf(plan *grammar.Plan) targetKind {
	const exactlyOnce = "nothing repeats after a crash"
	says := func(place, promise string) func(change.Target) (string, string) {
		return func(change.Target) (string, string) { return place, promise }
	}
	switch output := plan.Output; {
	case writesTopic(plan):
		return targetKind{
			make:     func(*app) (change.Target, error) { return kafka.NewQueue(plan) },
			describe: says(describeTopic(writtenTopic(plan))+", Native", exactlyOnce+", for the loaders that read it"),
		}
	case output.Kind == grammar.OutputKafka:
		return targetKind{
			make:     func(*app) (change.Target, error) { return kafka.New(plan) },
			describe: says(describeKafka(output.Kafka, output.Messages)),
			repeats:  output.Kafka.Model != grammar.ExactlyOnce,
		}
	case output.Kind == grammar.OutputSQL:
		return targetKind{
			make: func(*app) (change.Target, error) { return sqldb.New(plan) },
			describe: func(target change.Target) (string, string) {
				// Only an address that is a file's path is part of the name, and display leaves any other as it is.
				name := strings.Replace(fmt.Sprint(target), output.SQL.Address, display(output.SQL.Address), 1)
				return strings.TrimPrefix(name, "the "), exactlyOnce
			},
		}
	case output.Kind == grammar.OutputAPI:
		return targetKind{
			make:     func(a *app) (change.Target, error) { return api.New(plan, a.stderr) },
			describe: says(api.Describe(output), "after a crash the last checkpoint may repeat, whole or in part, with the same ids"),
			repeats:  true,
		}
	case output.Kind == grammar.OutputQueue:
		return targetKind{
			make:     func(*app) (change.Target, error) { return toqueue.New(plan), nil },
			describe: says(describeQueue(output), exactlyOnce),
		}
	case writesStdout(plan):
		return targetKind{
			make:     func(a *app) (change.Target, error) { return file.NewStream(plan, a.stdout), nil },
			describe: says("standard output, "+file.Describe(output), "after a crash the last checkpoint may repeat, with the same ids"),
			repeats:  true,
		}
	default:
		return targetKind{
			make:     func(*app) (change.Target, error) { return file.New(plan), nil },
			describe: says("file "+display(output.File.Path)+", "+file.Describe(output), exactlyOnce),
		}
	}
}

func (a *app) newTarget(plan *grammar.Plan) (change.Target, error) { return targetOf(plan).make(a) }

func (s *setup) describeTarget() (place, promise string) { return targetOf(s.Plan).describe(s.Target) }

func writesStdout(plan *grammar.Plan) bool {
	return plan.Output.Kind == grammar.OutputFile && plan.Output.File.Path == "-"
}

func writesTopic(plan *grammar.Plan) bool {
	return plan.Output.Kind == grammar.OutputKafka && plan.Output.Messages.Format == grammar.Native
}

func describeKafka(settings grammar.Kafka, messages grammar.Messages) (target, promise string) {
	promise = map[grammar.Model]string{
		grammar.Flush:       "after a crash the last checkpoint may repeat, whole or in part",
		grammar.Transaction: "after a crash the last checkpoint may repeat, only whole (for read_committed consumers)",
		grammar.ExactlyOnce: "nothing repeats after a crash (for read_committed consumers)",
	}[settings.Model]
	if settings.Split {
		promise += "; a transaction that is too large goes in parts"
	}
	target = fmt.Sprintf("Kafka at %s, %s, model %s", strings.Join(settings.Brokers, ","), messages.Format, settings.Model)
	switch {
	case messages.PerTransaction && settings.TopicPerTable():
		target += "; the topic depends on the table, so each topic gets one message with its share of a transaction"
	case messages.PerTransaction:
		target += "; one message for each transaction"
	case settings.Tombstones:
		target += "; a tombstone follows each delete"
	}
	return target, promise
}

func describeQueue(output grammar.Output) string {
	q := output.Queue
	text := fmt.Sprintf("queue %s, %s, in segments of %s", display(q.Dir), output.Messages.Format, humanize.IBytes(uint64(q.RotateSize)))
	if q.RotateAge > 0 {
		text += " or " + q.RotateAge.String()
	}
	if len(q.Readers) > 0 {
		text += "; kept for " + strings.Join(q.Readers, ", ")
	}
	if q.Retain > 0 {
		text += "; kept at least " + q.Retain.String()
	}
	if q.Limit > 0 {
		text += "; the writer waits at " + humanize.IBytes(uint64(q.Limit))
	}
	return text
}
