package kafkarig

import (
	"bufio"
	_ "embed"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"
)

//go:embed Reader.java
var readerSource string

// Message is one message as Kafka's Java consumer gave it.
type Message struct {
	Topic     string
	Partition int32
	// JavaPartition is where Java's producer would put this key, or -1 without a key.
	JavaPartition int32
	Offset        int64
	// Key and Value are nil where they are null.
	Key, Value []byte
	Headers    map[string][]byte
}

// Consume returns all that Scan visits.
func (b *Broker) Consume(t testing.TB, topics ...string) []Message {
	t.Helper()
	var messages []Message
	b.Scan(t, func(m Message) { messages = append(messages, m) }, topics...)
	return messages
}

// Scan visits what a read_committed consumer can see of the topics now, each
// partition in order. That ends before the first transaction that is still open.
// A missing topic is empty, and no topics mean all. visit may keep the message.
func (b *Broker) Scan(t testing.TB, visit func(Message), topics ...string) {
	t.Helper()
	b.reading.Lock()
	defer b.reading.Unlock()
	// The reader stays for the next call, since Java takes seconds to start it.
	if b.reader == nil {
		b.reader = b.launch(t, "reader", "Reader.java", b.Address)
	}
	whole := false
	defer func() {
		if !whole { // the rest of this answer must not reach the next call
			b.reader.kill()
			b.reader = nil
		}
	}()
	answer := decoder{in: b.reader.out}
	_, answer.err = fmt.Fprintln(b.reader.in, strings.Join(topics, " "))
	for topic := answer.bytes(); topic != nil; topic = answer.bytes() {
		m := Message{
			Topic: string(topic), Partition: answer.int32(), JavaPartition: answer.int32(),
			Offset: answer.int64(), Key: answer.bytes(), Value: answer.bytes(),
		}
		for name := answer.bytes(); name != nil; name = answer.bytes() {
			if m.Headers == nil {
				m.Headers = map[string][]byte{}
			}
			m.Headers[string(name)] = answer.bytes()
		}
		if answer.err == nil {
			visit(m)
		}
	}
	if answer.err != nil {
		t.Fatalf("read %v with Kafka's consumer: %v\n%s", topics, answer.err, b.reader.log())
	}
	whole = true
}

// decoder reads what Java's DataOutputStream wrote, and keeps the first error.
type decoder struct {
	in   *bufio.Reader
	word [8]byte
	err  error
}

func (d *decoder) fill(p []byte) []byte {
	if d.err == nil {
		_, d.err = io.ReadFull(d.in, p)
	}
	return p
}

func (d *decoder) int32() int32 { return int32(binary.BigEndian.Uint32(d.fill(d.word[:4]))) }
func (d *decoder) int64() int64 { return int64(binary.BigEndian.Uint64(d.fill(d.word[:]))) }

func (d *decoder) bytes() []byte {
	if size := d.int32(); size >= 0 && d.err == nil {
		return d.fill(make([]byte, size))
	}
	return nil
}
