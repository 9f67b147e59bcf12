// Package file is the target that writes messages as lines, to a file or to
// standard output. The position is kept in the state folder.
package file

import (
	"context"
	"io"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/targets/format"
)

// writeSize is how much is encoded before it is written.
const writeSize = 128 << 10

// lines is what a file and a stream have in common.
type lines struct {
	store       *state.Store
	destination string
	encoder     format.Encoder
	buffer      format.Buffer
}

func newLines(stateDir, destination string) lines {
	encoder, _ := format.New(format.Spec{})
	return lines{store: state.NewStore(stateDir), destination: destination, encoder: encoder}
}

// Destinations implements change.Layout.
func (l *lines) Destinations(maps []*change.Map) ([]string, error) {
	names := make([]string, len(maps))
	for i := range names {
		names[i] = l.destination
	}
	return names, nil
}

// Peek implements change.Keeper.
func (l *lines) Peek(context.Context) (change.Stored, error) { return l.store.Peek() }

// Prepare implements change.Writer. All maps share the one output, which is ready.
func (l *lines) Prepare(context.Context, []*change.Map) error { return nil }

// write ends each write with a whole line, except within a value that is larger than memory.
func (l *lines) write(out io.Writer, rows change.Rows) error {
	drain := func(b *format.Buffer) error {
		_, err := out.Write(b.Bytes)
		b.Bytes = b.Bytes[:0]
		return err
	}
	l.buffer = format.Buffer{Bytes: l.buffer.Bytes[:0], Drain: drain}
	err := format.Scan(rows, func(m *format.Message) error {
		if err := l.encoder.Encode(&l.buffer, m); err != nil {
			return err
		}
		if l.buffer.Bytes = append(l.buffer.Bytes, '\n'); len(l.buffer.Bytes) >= writeSize {
			return drain(&l.buffer)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return drain(&l.buffer)
}
