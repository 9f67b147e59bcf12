package kafka

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	fromkafka "github.com/redoload/redoload/loader/source/kafka"
	"github.com/redoload/redoload/regress/kafkarig"
)

const queueTopic = "parts"

// queueRig has a topic whose frames hold about one row of padded.
func queueRig(t *testing.T) *rig {
	t.Parallel()
	r := fakeRig(t, grammar.ExactlyOnce)
	r.plan.Output.Messages.Format, r.plan.Output.Kafka.Topic = grammar.Native, []grammar.TopicPart{{Kind: grammar.TopicLoaderName}}
	r.admin().Create(queueTopic, 1, "max.message.bytes", "2000")
	return r
}

func padded(name string) string { return name + strings.Repeat(" ", 2000) }

func (r *rig) admin() *kafkarig.Admin { return kafkarig.NewAdmin(r.t, r.plan.Output.Kafka.Brokers[0]) }

// openQueue is open for the format Native.
func (r *rig) openQueue() *Queue {
	r.t.Helper()
	q, err := NewQueue(r.plan)
	must(r.t, err)
	q.patience = time.Minute
	r.t.Cleanup(func() { must(r.t, q.Close()) })
	stored, err := q.Open(r.t.Context(), change.Resume)
	if must(r.t, err); stored.Position == nil {
		must(r.t, r.enqueue(q, 1, nil))
	}
	must(r.t, q.Prepare(r.t.Context(), r.maps()))
	return q
}

func (r *rig) enqueue(q *Queue, serial uint64, rows change.List) error {
	position := change.Position{Loader: r.plan.Name, Serial: serial}
	if len(rows) > 0 {
		if err := q.Write(r.t.Context(), rows); err != nil {
			return err
		}
		position.SCN = rows[len(rows)-1].Commit.SCN
	}
	return q.Commit(r.t.Context(), position, nil)
}

// wantQueued reads the topic as another loader does.
func (r *rig) wantQueued(want ...string) {
	r.t.Helper()
	dir := r.t.TempDir()
	must(r.t, os.WriteFile(dir+"/read.ini", []byte("input~kafka~"+queueTopic+"\nkafka~connect~"+r.plan.Output.Kafka.Brokers[0]+
		"\nTable~*\noutput~file~synch~-\n"), 0o600))
	plan, err := grammar.Load(dir + "/read.ini")
	must(r.t, err)
	source, err := fromkafka.New(plan)
	must(r.t, err)
	defer source.Close()
	var got []string
	for _, err = source.Open(r.t.Context(), change.Stored{}, change.Resume); err == nil; {
		var checkpoint change.Checkpoint
		if checkpoint, err = source.Next(r.t.Context(), change.Limit{Transactions: 100, Interval: time.Hour}); checkpoint.Rows != nil {
			must(r.t, checkpoint.Rows.Scan(func(rows []change.Row) error {
				for _, row := range rows {
					got = append(got, strings.TrimSpace(string(row.After[1].Data())))
				}
				return nil
			}))
		}
	}
	if !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
		r.t.Fatalf("got %q and %v, want %q", got, err, want)
	}
}

func TestACheckpointInPiecesIsReadWholeOrNotAtAll(t *testing.T) {
	r := queueRig(t)
	q := r.openQueue()
	must(t, r.enqueue(q, 2, r.inserts("nut")))
	rows, before := r.inserts(padded("bolt"), padded("pin"), padded("cog")), len(r.admin().Messages(queueTopic))
	q.longest = 0
	must(t, q.Write(t.Context(), rows))
	must(t, q.client.settle(t.Context()))
	kill(q.Target)

	q = r.openQueue()
	if pieces := len(r.admin().Messages(queueTopic)) - before; pieces < 2 {
		t.Fatalf("only %d frames were committed ahead", pieces)
	}
	r.wantSerial(2)
	r.wantQueued("nut")
	q.longest = 0
	must(t, r.enqueue(q, 3, rows[:1])) // the next run cuts its checkpoints in other places
	must(t, r.enqueue(q, 4, rows[1:]))
	r.wantQueued("nut", "bolt", "pin", "cog")
}

func TestAFailedCheckpointIsQueuedOnce(t *testing.T) {
	r := queueRig(t)
	q := r.openQueue()
	must(t, r.enqueue(q, 2, r.inserts("nut")))
	wantAbort := func(want uint64) {
		t.Helper()
		q.client.patience = time.Minute
		if serial, err := q.Abort(t.Context()); err != nil || serial != want {
			t.Fatalf("Abort gave Serial %d and %v, want %d", serial, err, want)
		}
	}

	// Its mark has been sent when the position is refused.
	rows := r.inserts(padded("bolt"), padded("pin"))
	fault := r.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: posTopic, Err: kerr.UnknownServerError, Count: -1})
	wantError(t, r.enqueue(q, 3, rows), change.Passing)
	fault.Remove()
	wantAbort(2)
	must(t, r.enqueue(q, 3, rows))

	// A commit gets no answer, and has happened.
	rows, release := r.inserts("cog"), r.hold(kmsg.EndTxn)
	must(t, q.Write(t.Context(), rows))
	must(t, q.client.await(t.Context()))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	q.topic.room, q.client.firsts.since = 0, time.Now() // so that only the commit waits
	if err := q.Commit(cancelled, change.Position{Serial: 4, Progress: change.Progress{SCN: rows[0].SCN}}, nil); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	release()
	wantAbort(4)
	must(t, r.enqueue(q, 5, r.inserts("nail")))
	r.wantQueued("nut", "bolt", "pin", "cog", "nail")
}

func TestDefinitionsComeAgainForLateReaders(t *testing.T) {
	r := queueRig(t)
	q := r.openQueue()
	must(t, r.enqueue(q, 2, r.inserts("nut")))
	r.admin().Trim(queueTopic, 1)
	q.stated = q.stated.Add(-restateAfter)
	must(t, r.enqueue(q, 3, r.inserts("bolt", padded("pin"), padded("cog"), padded("nail"))))
	r.wantQueued("bolt", "pin", "cog", "nail")
	r.admin().Trim(queueTopic, r.admin().End(queueTopic))
	must(t, r.enqueue(q, 4, r.inserts("rivet")))
	r.wantQueued("rivet")
}

func TestATopicThatIsReplacedDuringARun(t *testing.T) {
	r := queueRig(t)
	q := r.openQueue()
	must(t, r.enqueue(q, 2, r.inserts("nut")))
	r.admin().Delete(queueTopic)
	r.admin().Create(queueTopic, 1)
	q.counted = q.counted.Add(-recountEvery)
	wantError(t, r.enqueue(q, 3, r.inserts("bolt")), change.Stop, "topic parts has been deleted and created anew", "--accept")
}
