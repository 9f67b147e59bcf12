package kafka

import (
	"context"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

// Status is what a topic holds.
type Status struct {
	Topic string `json:"topic"`
	// Partitions is 0 for a topic that is missing.
	Partitions int `json:"partitions"`
	// Start is the oldest offset, and End follows the last that is committed.
	Start int64 `json:"start_offset"`
	End   int64 `json:"end_offset"`
	// These are of the last checkpoint, and empty without one.
	Writer     string    `json:"writer,omitempty"`
	Checkpoint uint64    `json:"checkpoint,omitempty"`
	SCN        uint64    `json:"scn,omitempty"`
	Written    time.Time `json:"written,omitzero"`
	// Reader is nil for a loader that has no place in the topic.
	Reader *ReaderStatus `json:"reader,omitempty"`
}

// ReaderStatus is how far a reader is behind.
type ReaderStatus struct {
	// Checkpoints are those that it has yet to read, and Lag how many seconds ago the oldest of them was written.
	Checkpoints uint64  `json:"behind_checkpoints"`
	Lag         float64 `json:"lag_seconds"`
	// Lost says that the topic lacks what it needs next.
	Lost bool `json:"lost,omitempty"`
}

// Inspect looks at a topic. position is that of a reader, or nil.
func Inspect(ctx context.Context, loader string, input grammar.KafkaInput, position *change.Position) (*Status, error) {
	settings, err := broker.ForInput(loader, input)
	if err != nil {
		return nil, err
	}
	c := newConn(settings, input.Topic)
	defer c.close()
	e, err := c.look(ctx)
	if err != nil {
		return nil, err
	}
	s, err := c.tail(ctx, e, func(s *survey) bool { return s.mark != nil })
	if err != nil {
		return nil, err
	}
	status := &Status{Topic: input.Topic, Partitions: e.partitions, Start: e.start, End: e.end}
	if mark := s.mark; mark != nil {
		status.Writer, status.Checkpoint, status.SCN, status.Written = mark.Writer, mark.Unit, mark.SCN, mark.Written
	}
	if position == nil {
		return status, nil
	}
	if cursor, unread := native.ReadCursor(position.Progress, kind); unread == nil {
		status.Reader, err = c.behind(ctx, e, cursor, s.mark)
	}
	return status, err
}

// behind compares a cursor with the topic's last mark, which may be nil.
func (c *conn) behind(ctx context.Context, e extent, cursor native.Cursor, last *native.Mark) (*ReaderStatus, error) {
	at, placed, err := placeOf(cursor)
	switch {
	case err != nil:
		return nil, err
	case last == nil:
		return &ReaderStatus{Lost: !placed || e.partitions == 0 || at.ID != e.id || e.start > at.Offset+1}, nil
	case last.Stream != cursor.Stream || last.Unit < cursor.Unit:
		return &ReaderStatus{Lost: true}, nil
	case last.Unit == cursor.Unit:
		return new(ReaderStatus), nil
	case at.ID != e.id:
		at.Offset = 0
	}
	status := &ReaderStatus{Checkpoints: last.Unit - cursor.Unit, Lost: true}
	return status, c.scan(ctx, max(at.Offset, e.start), e.end, func(m *rdkafka.Message) bool {
		frame, err := native.ParseFrame(m.Value)
		if err != nil || broker.StreamOf(m.Key) != cursor.Stream || frame.Unit <= cursor.Unit || frame.Index != 0 {
			return true
		}
		status.Lost, status.Lag = frame.Unit > cursor.Unit+1, max(time.Since(m.Timestamp).Seconds(), 0)
		return false
	})
}
