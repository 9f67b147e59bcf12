// Package file is the target that writes messages as lines, to a file or to
// standard output. The position is kept in the state folder.
package file

import (
	"context"
	"io"
	"slices"

	"github.com/redoload/redoload/grammar"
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
	spec        format.Spec
	document    format.Document
	buffer      format.Buffer
}

func newLines(plan *grammar.Plan, destination string) lines {
	spec := format.Spec{Messages: plan.Output.Messages, Loader: plan.Name, SpillDir: plan.State}
	return lines{store: state.NewStore(plan.State), destination: destination + format.Describe(spec.Messages), spec: spec}
}

// Destinations implements change.Layout.
func (l *lines) Destinations(maps []*change.Map) ([]string, error) {
	spec := l.spec
	spec.Maps = maps
	_, err := format.NewDocument(spec)
	return slices.Repeat([]string{l.destination}, len(maps)), err
}

// Peek implements change.Keeper.
func (l *lines) Peek(context.Context) (change.Stored, error) { return l.store.Peek() }

// Prepare implements change.Writer.
func (l *lines) Prepare(_ context.Context, maps []*change.Map) (err error) {
	for _, m := range maps {
		if i := slices.IndexFunc(l.spec.Maps, func(old *change.Map) bool { return old.Source.FullName() == m.Source.FullName() }); i >= 0 {
			l.spec.Maps[i] = m
		} else {
			l.spec.Maps = append(l.spec.Maps, m)
		}
	}
	l.document, err = format.NewDocument(l.spec)
	return err
}

// write ends each write with a whole line, except within a value that is larger than memory.
func (l *lines) write(out io.Writer, rows change.Rows, first bool) error {
	drain := func(b *format.Buffer) error {
		_, err := out.Write(b.Bytes)
		b.Bytes = b.Bytes[:0]
		return err
	}
	l.buffer = format.Buffer{Bytes: l.buffer.Bytes[:0], Drain: drain}
	if first {
		l.buffer.Bytes = append(l.buffer.Bytes, l.document.Head()...)
	}
	err := format.Scan(rows, func(m *format.Message) error {
		if err := l.document.Add(&l.buffer, m); err != nil {
			return err
		}
		if m.Last {
			if err := l.document.End(&l.buffer); err != nil {
				return err
			}
		}
		if len(l.buffer.Bytes) >= writeSize {
			return drain(&l.buffer)
		}
		return nil
	})
	if err == nil {
		err = l.document.Flush(&l.buffer)
	}
	if err != nil {
		return err
	}
	return drain(&l.buffer)
}
