package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// writeSize is how much is encoded before it is handed on.
const writeSize = 64 << 10

// batch is the messages that one answer covers: whole transactions, or rows of an initial load.
type batch struct {
	digest hash.Hash
	size   int64
	// first and last are the commit SCNs at its ends.
	first, last uint64
	changes     int
}

// key is the same whenever these very bytes are sent again, and differs for any others.
func (b *batch) key() string { return hex.EncodeToString(b.digest.Sum(nil)[:16]) }

func (b *batch) String() string {
	if b.changes == 1 {
		return fmt.Sprintf("the change with commit SCN %d", b.first)
	}
	return fmt.Sprintf("the %d changes with commit SCNs %d to %d", b.changes, b.first, b.last)
}

// batcher cuts a checkpoint into batches, the same ones at every try.
type batcher struct {
	spec format.Spec
	// size ends a batch, at the next boundary between transactions. At 0 a checkpoint is one batch.
	size int64
	// framed makes each batch one document, and not just lines.
	framed bool
	// receipts holds the keys of this checkpoint's batches that the receiver has stored.
	receipts map[string]bool

	document format.Text
	ahead    format.Ahead
	buffer   format.Buffer
	current  batch
}

func (b *batcher) send(ctx context.Context, to receiver, rows change.Rows) (err error) {
	if b.document, err = format.NewText(b.spec); err != nil {
		return err
	}
	b.current = batch{}
	b.buffer = format.Buffer{Bytes: b.buffer.Bytes[:0], Drain: func(*format.Buffer) error { return b.drain(to) }}
	b.ahead.Only = b.document.Encoder()
	err = b.ahead.Scan(rows, func(m *format.Message) error {
		if err := b.add(m); err != nil {
			return err
		}
		full := b.size > 0 && b.current.size+int64(len(b.buffer.Bytes)) >= b.size
		switch {
		case full && m.Last:
			return b.finish(ctx, to)
		case full && m.Op == change.Read:
			b.document.Cut(&b.buffer)
			return b.finish(ctx, to)
		case m.Last:
			if err := b.document.End(&b.buffer); err != nil {
				return err
			}
		}
		if len(b.buffer.Bytes) >= writeSize {
			return b.drain(to)
		}
		return nil
	})
	if err != nil || b.current.changes == 0 {
		return err
	}
	return b.finish(ctx, to)
}

func (b *batcher) isArray() bool { return b.framed && b.spec.Format == grammar.JSON }

func (b *batcher) add(m *format.Message) error {
	out := &b.buffer
	switch first := b.current.changes == 0; {
	case first:
		b.current = batch{digest: sha256.New(), first: m.Row.Commit.SCN}
		_, _ = fmt.Fprintf(b.current.digest, "%q", b.spec.Loader) // a hash takes any bytes
		if b.isArray() {
			out.Bytes = append(out.Bytes, '[')
		} else if b.framed {
			out.Bytes = append(out.Bytes, b.document.Head()...)
		}
	case b.isArray() && !b.document.Open():
		out.Bytes = append(out.Bytes, ',')
	}
	b.current.changes++
	b.current.last = m.Row.Commit.SCN
	return b.document.Add(out, m)
}

func (b *batcher) drain(to io.Writer) error {
	data := b.buffer.Bytes
	b.buffer.Bytes, b.current.size = data[:0], b.current.size+int64(len(data))
	b.current.digest.Write(data)
	_, err := to.Write(data)
	return err
}

func (b *batcher) finish(ctx context.Context, to receiver) error {
	out := &b.buffer
	if err := b.document.End(out); err != nil {
		return err
	}
	if b.isArray() {
		out.Bytes = append(out.Bytes, "]\n"...)
	} else if b.framed {
		out.Bytes = append(out.Bytes, b.document.Tail()...)
	}
	if err := b.drain(to); err != nil {
		return err
	}
	done := b.current
	if b.current = (batch{}); b.size > 0 && b.receipts[done.key()] {
		// To send it again would put old versions of rows after newer ones.
		return to.drop()
	}
	if err := to.finish(ctx, &done); err != nil {
		return err
	}
	b.receipts[done.key()] = true
	return nil
}
