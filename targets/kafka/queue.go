package kafka

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

// Retention takes a topic's beginning, and a new reader can start only at definitions. So they
// come again once the rest has so many times their size, or after so long.
const (
	restateShare = 16
	restateAfter = time.Minute
)

// Queue is the target of the format Native: one stream of frames, each a message, for other
// loaders to read. A checkpoint's last frame is committed with its position, so the model is ExactlyOnce.
type Queue struct {
	*Target
	name    string
	encoder *native.Encoder
	// topic is nil until Prepare.
	topic *topic
	// keeps says how long the topic keeps a message, once a Probe has seen that.
	keeps string

	// sending is the context of the call that the encoder emits for.
	sending context.Context
	// begun says that a frame of this checkpoint has been sent.
	begun bool
	// defined is the size of the last definitions, stated when they were sent, and since the size of what followed.
	defined, since int
	stated         time.Time
	// The client copies a message, so this is used again.
	message rdkafka.Message
}

// queueMemory is a Queue's share of the position.
type queueMemory struct {
	// Topic and ID name the topic that holds the stream. Both are empty until it is found, and after the operator's word.
	Topic  string       `json:"topic,omitempty"`
	ID     string       `json:"id,omitempty"`
	Stream native.State `json:"stream"`
}

// NewQueue is New for the format Native.
func NewQueue(plan *grammar.Plan) (*Queue, error) {
	target, err := New(plan)
	if err != nil {
		return nil, err
	}
	q := &Queue{Target: target, name: target.config.FixedTopic(plan.Name)}
	q.encoder = native.NewEncoder(native.DefaultFrame, q.send)
	return q, nil
}

// Destinations implements change.Layout.
func (q *Queue) Destinations(maps []*change.Map) ([]string, error) {
	names, err := q.encoder.Destinations(maps)
	for i := range names {
		names[i] += " in topic " + q.name
	}
	return names, err
}

// Open implements change.Keeper.
func (q *Queue) Open(ctx context.Context, mode change.OpenMode) (change.Stored, error) {
	stored, err := q.Target.Open(ctx, mode)
	if mode != change.Resume {
		q.memory.Queue.Topic, q.memory.Queue.ID = "", ""
	}
	q.resume()
	return stored, err
}

func (q *Queue) resume() {
	stream := &q.memory.Queue.Stream
	if stream.Stream == "" {
		stream.Stream = rand.Text()
	}
	q.encoder.Resume(*stream)
	q.begun = false
}

// Prepare implements change.Writer.
func (q *Queue) Prepare(ctx context.Context, maps []*change.Map) error {
	if q.client == nil {
		return errNotOpen()
	}
	if q.topic == nil {
		if err := q.openTopic(ctx); err != nil {
			return err
		}
	}
	q.encoder.Prepare(maps)
	return nil
}

// begin comes before each call that may emit.
func (q *Queue) begin(ctx context.Context) error {
	if q.client == nil {
		return errNotOpen()
	}
	if q.sending = ctx; q.begun || q.topic == nil {
		return q.client.ended
	}
	q.client.firsts.expire()
	if q.since >= restateShare*q.defined || time.Since(q.stated) >= restateAfter {
		q.encoder.Restate()
	}
	return q.watchTopic(ctx)
}

// Write implements change.Writer.
func (q *Queue) Write(ctx context.Context, rows change.Rows) error {
	err := q.begin(ctx)
	if err == nil {
		err = q.encoder.Write(rows)
	}
	return q.excuse(err)
}

func (q *Queue) send(data []byte) error {
	frame, err := native.ParseFrame(data)
	if err != nil {
		return err
	}
	if q.since += len(data); frame.Kind == native.KindTables {
		if frame.Index == 0 {
			q.defined = 0
		}
		q.defined, q.since, q.stated = q.defined+len(data), 0, time.Now()
	}
	if frame.Kind != native.KindMark {
		if err := q.renew(q.sending); err != nil {
			return err
		}
	}
	m := &q.message
	m.Key, m.Value = broker.AppendFrameKey(m.Key[:0], q.memory.Queue.Stream.Stream, frame.Unit, frame.Index), data
	m.TopicPartition.Partition, q.begun = broker.QueuePartition, true
	return q.topic.put(q.sending, q.client, m, 0, false)
}

// renew commits a Kafka transaction that is getting old, with the position as it is. That may
// happen anywhere: readers deliver nothing before the mark, and drop a checkpoint that begins again.
func (q *Queue) renew(ctx context.Context) error {
	if q.client.began.IsZero() || q.stored == nil || time.Since(q.client.began) < q.longest/2 {
		return nil
	}
	if err := q.commit(ctx, checkpoint{position: *q.stored, midway: true}); !errors.Is(err, tooLarge{}) {
		return err
	}
	return nil // the rest may still make it in time
}

// Commit implements change.Writer.
func (q *Queue) Commit(ctx context.Context, position change.Position, records []change.Record) error {
	if err := q.begin(ctx); err != nil {
		return q.excuse(err)
	}
	stream, err := q.encoder.Mark(position, records...)
	if err != nil {
		return q.excuse(err)
	}
	if q.memory.Queue.Stream.Moved {
		q.encoder.Restate() // so that a reader can begin at the SCN that the position was moved to
	}
	q.memory.Queue.Stream, q.begun = stream, false
	position.Progress, position.Split = position.Snapshot(), nil
	return q.excuse(q.commit(ctx, checkpoint{position: position, records: records}))
}

// Abort implements change.Writer.
func (q *Queue) Abort(ctx context.Context) (uint64, error) {
	serial, err := q.Target.Abort(ctx)
	if err != nil {
		return 0, err
	}
	kept, err := q.kept(q.stored)
	q.memory.Queue.Stream = kept.Stream
	q.resume()
	return serial, err
}

// kept reads a position, which may be nil. A damaged one counts as none where the operator is replacing it.
func (q *Queue) kept(position *change.Position) (queueMemory, error) {
	var kept memory
	if position != nil && len(position.Target) > 0 {
		if err := json.Unmarshal(position.Target, &kept); err != nil && q.mode == change.Resume {
			return queueMemory{}, change.DamagedPosition(q.Home(), err)
		}
	}
	return kept.Queue, nil
}

// Finish implements change.Finisher.
func (q *Queue) Finish(change.Moment) (bool, error) { return q.encoder.Due(), nil }

// Screen implements change.Screener. No value is decoded here, so none is rejected.
func (*Queue) Screen(context.Context, change.Rows, func(error) bool) error { return nil }

// Explain implements change.Explainer.
func (q *Queue) Explain([]*change.Map) change.Explanation {
	explanation := q.Target.Explain(nil)
	explanation.Remarks = append(explanation.Remarks, change.Remark{Text: q.retention()})
	return explanation
}
