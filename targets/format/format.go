// Package format turns rows into messages and encodes them. It has one encoder
// per format; targets decide where the bytes go.
package format

import "github.com/redoload/redoload/loader/change"

// Message is one row change as a consumer sees it.
type Message struct {
	Row *change.Row
	// Op is Row.Op, or Delete or Insert for one half of a key change.
	Op change.Op
	// Seq counts the messages of a transaction from 1, and Last marks the last one.
	Seq  uint64
	Last bool
}

// Encoder writes messages in one format. It is not safe for concurrent use. A
// value that it cannot write exactly is an error of kind Rejected.
type Encoder interface {
	// Key appends the message's key. One row always gives the same bytes.
	Key(dst []byte, m *Message) ([]byte, error)
	// Encode adds the message to out.
	Encode(out *Buffer, m *Message) error
}

// Buffer collects encoded bytes.
type Buffer struct {
	Bytes []byte
	// Drain is called in the middle of a value that may be larger than memory,
	// after each piece. It may write Bytes out and empty it, or return an error
	// to refuse a message that has grown too large. It may be nil.
	Drain func(*Buffer) error
}
