package format

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"os"

	"github.com/redoload/redoload/loader/state"
)

const (
	// avroBlockSize ends a block, at the end of a message.
	avroBlockSize = 64 << 10
	// avroBlockMemory is how much of an unfinished block stays in memory.
	avroBlockMemory = 4 * avroBlockSize
)

// Holder is a Document that holds messages back in memory.
type Holder interface {
	// Held is the size of that memory.
	Held() int
	// Release gives it up. It may be called between any two changes.
	Release(out *Buffer) error
}

// avroContainer is an object container file. A block starts with its size, so it is held back until it ends.
type avroContainer struct {
	encoder *twinned
	// bundler is nil where each row is a message.
	bundler    *Bundler
	head, sync []byte

	// The open block is what is in spill, and then what is in block.
	block    Buffer
	messages int64
	spill    *os.File
}

func newContainer(spec Spec) (Document, error) {
	e, err := newAvroEncoder(spec)
	if err != nil {
		return nil, err
	}
	c := &avroContainer{encoder: &twinned{own: e, spec: spec}}
	c.block.Drain = c.spillIfFull
	var schema any = avroUnion(e.tables)
	if spec.PerTransaction {
		schema = avroTransactionRecord(spec.Messages, avroUnion(e.tables))
		c.bundler = syntax{encoder: c.encoder, bundle: e}.bundler(spec)
	} else if !e.inUnion() {
		schema = e.tables[0].value
	}
	c.head = []byte("Obj\x01\x04") // the magic, and a map of two entries
	for _, text := range []string{"avro.schema", avroText(schema), "avro.codec", "null"} {
		c.head = appendAvroString(c.head, text)
	}
	sum := sha256.Sum256(c.head)
	c.sync = sum[:16]
	c.head = append(append(c.head, avroEnd), c.sync...)
	return c, nil
}

func (c *avroContainer) Head() []byte { return c.head }
func (c *avroContainer) Tail() []byte { return nil }

func (c *avroContainer) Encoder() Encoder { return c.encoder }

func (c *avroContainer) Add(out *Buffer, m *Message) (err error) {
	if c.bundler == nil {
		if err = c.encoder.Encode(&c.block, m); err == nil {
			return c.endMessage(out)
		}
	} else if err = c.bundler.Add(&c.block, m); err == nil {
		err = c.block.drain()
	}
	if err != nil {
		return errors.Join(err, c.dropSpill())
	}
	return nil
}

func (c *avroContainer) End(out *Buffer) error {
	if c.bundler == nil || !c.bundler.Open() {
		return nil
	}
	c.bundler.End(&c.block, true)
	return c.endMessage(out)
}

func (c *avroContainer) endMessage(out *Buffer) error {
	if c.messages++; c.block.size() < avroBlockSize {
		return nil
	}
	return c.Flush(out)
}

func (c *avroContainer) Flush(out *Buffer) error {
	if c.messages == 0 {
		return nil
	}
	out.Bytes = binary.AppendVarint(binary.AppendVarint(out.Bytes, c.messages), c.block.size())
	if err := errors.Join(c.copySpill(out), c.dropSpill()); err != nil {
		return err
	}
	out.Bytes = append(append(out.Bytes, c.block.Bytes...), c.sync...)
	c.block.Bytes, c.block.drained, c.messages = c.block.Bytes[:0], 0, 0
	return nil
}

func (c *avroContainer) Held() int { return cap(c.block.Bytes) }

// Release ends the block early, or spills it where a message is open.
func (c *avroContainer) Release(out *Buffer) (err error) {
	if c.bundler != nil && c.bundler.Open() {
		c.block.drained += int64(len(c.block.Bytes))
		err = c.spillBlock(&c.block)
	} else {
		err = c.Flush(out)
	}
	c.block.Bytes = nil
	return err
}

func (c *avroContainer) spillIfFull(block *Buffer) error {
	if len(block.Bytes) < avroBlockMemory {
		return nil
	}
	return c.spillBlock(block)
}

func (c *avroContainer) spillBlock(block *Buffer) (err error) {
	if c.spill == nil {
		if c.spill, err = state.SpillFile(c.encoder.spec.SpillDir); err != nil {
			return err
		}
	}
	if _, err := c.spill.Write(block.Bytes); err != nil {
		return state.SpillError(c.encoder.spec.SpillDir, err)
	}
	block.Bytes = block.Bytes[:0]
	return nil
}

func (c *avroContainer) copySpill(out *Buffer) error {
	for at := int64(0); at < c.block.drained; at += pieceSize {
		from, size := len(out.Bytes), int(min(pieceSize, c.block.drained-at))
		out.Bytes = append(out.Bytes, make([]byte, size)...)
		if _, err := c.spill.ReadAt(out.Bytes[from:], at); err != nil {
			return state.SpillError(c.encoder.spec.SpillDir, err)
		}
		if err := out.drain(); err != nil {
			return err
		}
	}
	return nil
}

func (c *avroContainer) dropSpill() (err error) {
	if c.spill != nil {
		err, c.spill = c.spill.Close(), nil
	}
	return err
}
