// Package format turns rows into messages and encodes them. It has one encoder
// per format; targets decide where the bytes go.
package format

import (
	"github.com/redoload/redoload/loader/change"
)

// Message is one row change as a consumer sees it.
type Message struct {
	Row *change.Row
	// Op is Row.Op, or Delete or Insert for one half of a key change.
	Op change.Op
	// Seq counts the messages of a transaction from 1, and Last marks the last one.
	Seq  uint64
	Last bool

	// encoded is set where Ahead has done the encoder's work.
	encoded *encoded
}

// Encoder writes messages in one format. It is not safe for concurrent use. A
// value that it cannot write exactly is an error of kind Rejected.
type Encoder interface {
	// Key appends the message's Kafka key, or nothing for a null one. One row always gives the same bytes.
	Key(dst []byte, m *Message) ([]byte, error)
	// Encode adds the message to out, or nothing where the format has no such message.
	Encode(out *Buffer, m *Message) error
}

// Buffer collects encoded bytes.
type Buffer struct {
	Bytes []byte
	// Drain is called in the middle of a value that may be larger than memory,
	// after each piece. It may write Bytes out and empty it, or return an error
	// to refuse a message that has grown too large. It may be nil.
	Drain func(*Buffer) error
	// drained counts the bytes that Drain has taken from within values.
	drained int64
}

func (b *Buffer) drain() error {
	if b.Drain == nil {
		return nil
	}
	before := len(b.Bytes)
	err := b.Drain(b)
	b.drained += int64(before - len(b.Bytes))
	return err
}

// size only grows while one message is encoded.
func (b *Buffer) size() int64 { return b.drained + int64(len(b.Bytes)) }

// Scan visits one message for each row. A key change stays one update.
func Scan(rows change.Rows, visit func(*Message) error) error {
	var m Message
	return rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			if m.Last {
				m.Seq = 0
			}
			row := &batch[i]
			m = Message{Row: row, Op: row.Op, Seq: m.Seq + 1, Last: row.Last}
			if err := visit(&m); err != nil {
				return err
			}
		}
		return nil
	})
}

// keyImage returns the image that the message's key comes from. That of a truncate has only the map's Scope.
func (m *Message) keyImage() []change.Value {
	switch {
	case m.Op == change.Truncate:
		return scopeImage(m.Row.Map)
	case m.Op.HasBefore():
		return m.Row.Before
	}
	return m.Row.After
}

// appendID appends the message's id, unescaped.
func (m *Message) appendID(dst []byte) []byte { return m.Row.AppendID(dst, m.Op) }

// AboutTable reports whether the message is about no single row, and so has no key.
func (m *Message) AboutTable() bool {
	return m.Op == change.Truncate || m.Op == change.DDL || m.Op == change.Heartbeat
}
