package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/regress/errand"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/registryrig"
)

const partitions = 3

// kafkaBench is a real broker, and what the lines that share it need.
type kafkaBench struct {
	bench
	t        *errand.Errand
	admin    *kafkarig.Admin
	registry *registryrig.Registry
}

// kafka measures the rate to a broker, and then the delay, which a broker that is warm by then does not distort.
func (b bench) kafka(ctx context.Context, out io.Writer) (err error) {
	t := errand.New(ctx, b.parent, out)
	defer t.End(&err)
	server := kafkarig.Start(t, "log.segment.delete.delay.ms=0")
	k := kafkaBench{bench: b, t: t, admin: kafkarig.NewAdmin(t, server.Address), registry: registryrig.Start(t, nil)}
	if err := k.rates(ctx, out); err != nil || !strings.Contains("delay", b.only) {
		return err
	}
	return k.delay(ctx, out)
}

func (k kafkaBench) rates(ctx context.Context, out io.Writer) (err error) {
	var formats []string
	for _, format := range []string{"JSON", "Avro"} {
		if strings.Contains(strings.ToLower(format), k.only) {
			formats = append(formats, format)
		}
	}
	if formats == nil {
		return nil
	}
	work := model.Benchmark(1, k.rows/2)
	dir, workload, _, err := k.generate(work)
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "ExactlyOnce\tchanges\tmessage\tchanges/s\tthe client alone\tof that\tFlush\tof that\tpeak memory")
	for _, format := range formats {
		r, err := k.rate(ctx, dir, workload, format)
		if err != nil {
			return fmt.Errorf("%s: %w", format, err)
		}
		rows, ours := float64(work.Rows), r.exactlyOnce.Seconds()
		fmt.Fprintf(out, "%s\t%d\t%d B\t%.0f\t%.0f\t%.0f%%\t%.0f\t%.0f%%\t%d MiB\n", format, work.Rows, r.bytes/work.Rows, rows/ours,
			rows/r.alone.Seconds(), 100*r.alone.Seconds()/ours, rows/r.flush.Seconds(), 100*r.flush.Seconds()/ours, r.peakMemory>>20)
	}
	fmt.Fprintln(out)
	return nil
}

type kafkaRate struct {
	exactlyOnce, flush, alone time.Duration
	bytes                     int
	peakMemory                int64
}

// trial is a loader that has not run yet, and its empty topic.
type trial struct{ topic, controlFile string }

func (k kafkaBench) newTrial(dir string, workload *model.Workload, name, format, kafkaModel string, more ...string) (trial, error) {
	t := trial{topic: name, controlFile: filepath.Join(dir, name+".ini")}
	k.admin.Create(t.topic, partitions)
	lines := append(more, "output~kafka~synch~"+k.admin.Address+"~record~"+format, "kafka~Topic~'"+t.topic+"'", "kafka~Model~"+kafkaModel)
	if format == "Avro" {
		lines = append(lines, "kafka~avro~SchemaRegistry~"+k.registry.URL)
	}
	return t, os.WriteFile(t.controlFile, []byte(redolog.ControlFile(workload, redolog.Benchmark(), lines...)), 0o600)
}

// rate checks a first run against the model, and every later one against the first. The first is not timed.
func (k kafkaBench) rate(ctx context.Context, dir string, workload *model.Workload, format string) (r kafkaRate, err error) {
	first, err := k.newTrial(dir, workload, format, format, "ExactlyOnce")
	if err == nil {
		_, _, err = measure(ctx, []string{k.binary, "run", "--quiet", first.controlFile})
	}
	if err != nil {
		return r, err
	}
	messages, err := k.takeAll(ctx, first.topic)
	if err == nil {
		err = k.checkMessages(workload, format, messages)
	}
	if err != nil {
		return r, err
	}
	for _, m := range messages {
		r.bytes += len(m.Key) + len(m.Value)
	}
	// The three take turns, so that a change in the machine's load touches them all.
	var times [3][]time.Duration
	for round := range k.runs {
		for i, kafkaModel := range []string{"ExactlyOnce", "Flush", "ExactlyOnce"} {
			t, err := k.newTrial(dir, workload, fmt.Sprint(format, "-", round, "-", i), format, kafkaModel)
			if err != nil {
				return r, err
			}
			var elapsed time.Duration
			var memory int64
			if i < 2 {
				elapsed, memory, err = measure(ctx, []string{k.binary, "run", "--quiet", t.controlFile})
			} else {
				elapsed, err = sendAlone(ctx, t, messages)
			}
			if err == nil {
				err = k.checkSame(ctx, t.topic, messages)
			}
			if err != nil {
				return r, err
			}
			times[i], r.peakMemory = append(times[i], elapsed), max(r.peakMemory, memory)
		}
	}
	r.exactlyOnce, r.flush, r.alone = median(times[0]), median(times[1]), median(times[2])
	return r, nil
}

// sendAlone sends ready-made messages with the loader's settings, in transactions of its largest checkpoint.
// Like the loader's, its time runs from before it connects until it has closed.
func sendAlone(ctx context.Context, t trial, records []*kgo.Record) (elapsed time.Duration, err error) {
	plan, err := grammar.Load(t.controlFile)
	if err != nil {
		return 0, err
	}
	settings, err := broker.New(plan.Name, plan.Output)
	if err != nil {
		return 0, err
	}
	messages := make([]rdkafka.Message, len(records))
	for i, record := range inTurns(records) {
		messages[i] = rdkafka.Message{TopicPartition: rdkafka.TopicPartition{Topic: &t.topic, Partition: record.Partition}, Key: record.Key, Value: record.Value}
	}
	config, began := settings.Producer(plan.Output.Kafka.TransactionalID), time.Now()
	producer, err := rdkafka.NewProducer(&config)
	if err != nil {
		return 0, err
	}
	defer func() {
		producer.Close()
		elapsed = time.Since(began)
	}()
	// Left alone, the client takes up to a second to look for the topic.
	if _, err := producer.GetMetadata(&t.topic, false, 60_000); err != nil {
		return 0, err
	}
	if err := producer.InitTransactions(ctx); err != nil {
		return 0, err
	}
	for some := range slices.Chunk(messages, plan.Checkpoint.Transactions*model.Benchmark(1, 0).RowsPerTransaction) {
		if err := transact(ctx, producer, some); err != nil {
			return 0, err
		}
	}
	return elapsed, nil
}

func transact(ctx context.Context, producer *rdkafka.Producer, messages []rdkafka.Message) error {
	if err := producer.BeginTransaction(); err != nil {
		return err
	}
	for i := range messages {
		err := producer.Produce(&messages[i], nil)
		for ; broker.CodeOf(err) == rdkafka.ErrQueueFull; err = producer.Produce(&messages[i], nil) {
			time.Sleep(time.Millisecond)
		}
		if err != nil {
			return err
		}
	}
	return producer.CommitTransaction(ctx)
}

// inTurns mixes the partitions as the loader does. A consumer gives long runs of each.
func inTurns(records []*kgo.Record) []*kgo.Record {
	return slices.SortedStableFunc(slices.Values(records), func(a, b *kgo.Record) int { return cmp.Compare(a.Offset, b.Offset) })
}
