package kafka

import (
	"context"
	"encoding/json"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

const (
	// nearby is the number of offsets that are read rather than searched.
	nearby = 16
	// hopeless is the number of offsets without one frame after which a topic is taken for another format's.
	hopeless = 4096
	// mostMark bounds what is put together for a mark.
	mostMark = 64 << 20
)

// entry is a whole checkpoint that defines the tables, so that a new reader can begin at its offset.
type entry struct {
	offset int64
	mark   native.Mark
}

// survey notes what a run of messages holds. It passes over what it cannot read: reading in earnest reports that.
type survey struct {
	// entry and mark are the last of their kind, or nil.
	entry *entry
	mark  *native.Mark
	// frames and strays count the messages with a frame's key, and the others.
	frames, strays int
	// newer is the error for a format that this program does not know.
	newer error

	// defining says that the checkpoint at begun defines the tables, and has not ended.
	defining bool
	begun    int64
	payload  []byte
}

func (s *survey) add(m *rdkafka.Message) {
	if broker.StreamOf(m.Key) == "" {
		s.strays++
		return
	}
	s.frames++
	frame, err := native.ParseFrame(m.Value)
	if isNewer(err) {
		s.newer = err
	}
	if err == nil && frame.Index == 0 {
		s.defining, s.begun, s.payload = frame.Kind == native.KindTables, int64(m.TopicPartition.Offset), s.payload[:0]
	}
	if err != nil || frame.Kind != native.KindMark || len(s.payload) > mostMark {
		return
	}
	if s.payload = append(s.payload, frame.Payload...); frame.More {
		return
	}
	if mark := new(native.Mark); json.Unmarshal(s.payload, mark) == nil {
		if s.mark = mark; s.defining {
			s.entry = &entry{s.begun, *mark}
		}
	}
	s.defining, s.payload = false, s.payload[:0]
}

// tail reads ever more of the topic's end, until enough says that it has what it needs.
func (c *conn) tail(ctx context.Context, e extent, enough func(*survey) bool) (*survey, error) {
	for span := int64(nearby); ; span *= 4 {
		s, from := new(survey), max(e.start, e.end-span)
		if err := c.scan(ctx, from, e.end, func(m *rdkafka.Message) bool { s.add(m); return true }); err != nil {
			return nil, err
		}
		switch whole := from == e.start; {
		case enough(s):
			return s, nil
		case s.newer != nil:
			return nil, s.newer
		case s.frames == 0 && s.strays > 0 && (whole || span >= hopeless):
			return nil, c.otherFormat("holds messages of another format than Native")
		case whole:
			return s, c.checkOtherPartitions(ctx, e)
		}
	}
}

// checkOtherPartitions tells an empty topic from one whose messages are all elsewhere.
func (c *conn) checkOtherPartitions(ctx context.Context, e extent) error {
	for partition := 1; partition < e.partitions && e.written == 0; partition++ {
		if end, err := c.offset(ctx, partition, rdkafka.LatestOffsetSpec, rdkafka.IsolationLevelReadUncommitted); err != nil {
			return err
		} else if end > 0 {
			return c.otherFormat("has no message in its first partition, where the format Native has all")
		}
	}
	return nil
}

func (c *conn) otherFormat(finding string) error {
	return change.Stopf("topic %s %s", c.topic, finding).WithCure("name a topic that a loader writes with output~kafka~synch~connect~record~Native")
}

// precedes returns what tells whether a reader with this start may begin at a checkpoint, or nil for only the oldest.
func precedes(start grammar.Start) func(*native.Mark) bool {
	switch start.Kind {
	case grammar.StartNow:
		return func(*native.Mark) bool { return true }
	case grammar.StartSCN:
		return func(mark *native.Mark) bool { return mark.From <= start.SCN }
	case grammar.StartTime:
		// A writer whose position was moved does not know the time of its last commit.
		return func(mark *native.Mark) bool {
			return mark.Unit == 1 || !mark.Before.IsZero() && mark.Before.Before(start.Time)
		}
	}
	return nil
}

// search returns the newest stream, or "" if there is none. The offset is near its last entry that will do, and never after that.
func (c *conn) search(ctx context.Context, e extent, willDo func(*native.Mark) bool) (stream string, offset int64, err error) {
	s, err := c.tail(ctx, e, func(s *survey) bool { return s.entry != nil })
	if err != nil || s.entry == nil {
		return "", 0, err
	}
	if stream = s.entry.mark.Stream; willDo == nil {
		return stream, e.start, nil
	} else if willDo(&s.entry.mark) {
		return stream, s.entry.offset, nil
	}
	low, high, sure := e.start, s.entry.offset, false
	for high-low > nearby {
		middle := low + (high-low)/2
		found, err := c.firstEntry(ctx, e, middle, high, func(*native.Mark) bool { return true })
		if err != nil {
			return "", 0, err
		}
		if found != nil && (found.mark.Stream != stream || willDo(&found.mark)) {
			low, sure = found.offset, found.mark.Stream == stream
		} else {
			high = middle
		}
	}
	if sure {
		return stream, low, nil
	}
	// Mostly it is the very first. But after a writer was set back, it can be anywhere.
	found, err := c.firstEntry(ctx, e, low, s.entry.offset, func(mark *native.Mark) bool { return mark.Stream == stream && willDo(mark) })
	if found != nil {
		low = found.offset
	}
	return stream, low, err
}

// firstEntry returns the first that will do, of those that begin between two offsets; or nil.
func (c *conn) firstEntry(ctx context.Context, e extent, from, to int64, willDo func(*native.Mark) bool) (*entry, error) {
	var s survey
	err := c.scan(ctx, from, e.end, func(m *rdkafka.Message) bool {
		if s.add(m); s.entry != nil && (s.entry.offset >= to || !willDo(&s.entry.mark)) {
			s.entry = nil
		}
		return s.entry == nil && (int64(m.TopicPartition.Offset) < to || s.defining && s.begun < to)
	})
	return s.entry, err
}
