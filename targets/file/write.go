package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/targets/format"
)

const (
	// packSize is writeSize for compressed files, where larger pieces pack better.
	packSize = 1 << 20
	// bufferRoom bounds the buffers of all files together.
	bufferRoom = 16 << 20
)

// Write implements change.Writer.
func (t *Target) Write(_ context.Context, rows change.Rows) error {
	t.dirty = true
	if t.ahead.EncoderOf, t.ahead.Only = t.encoderOf, nil; t.only != nil {
		t.ahead.Only = t.only.document.Encoder()
	}
	if err := t.ahead.Scan(rows, t.add); err != nil {
		return err
	}
	return t.endTransaction()
}

func (t *Target) outputOf(m *change.Map) *output {
	if t.only != nil {
		return t.only
	}
	return t.routes[m]
}

func (t *Target) encoderOf(m *change.Map) format.Encoder {
	if o := t.outputOf(m); o != nil {
		return o.document.Encoder()
	}
	return nil
}

func (t *Target) add(m *format.Message) error {
	o := t.outputOf(m.Row.Map)
	if o == nil {
		return fmt.Errorf("no file was prepared for %s", m.Row.Map.Label())
	}
	if !o.joined {
		if err := t.ready(o, m.Row.Commit.Time); err != nil {
			return err
		}
		o.joined, t.joined = true, append(t.joined, o)
	}
	err := o.document.Add(&o.buffer, m)
	if err == nil {
		err = t.makeRoom(o)
	}
	if err == nil && m.Last {
		err = t.endTransaction()
	}
	return err
}

func (t *Target) endTransaction() error {
	for _, o := range t.joined {
		o.joined = false
		err := o.document.End(&o.buffer)
		if err == nil {
			err = t.makeRoom(o)
		}
		if err == nil && t.plan.Output.File.RotateSize > 0 {
			err = t.rotateIfLarge(o)
		}
		if err != nil {
			return err
		}
	}
	t.joined = t.joined[:0]
	return nil
}

// ready gives an output a file that can take a transaction of this commit time.
func (t *Target) ready(o *output, committed time.Time) error {
	date := o.Date
	if t.Rolls && t.has("{date}") {
		if committed.IsZero() && o.File == nil {
			committed = time.Now()
		}
		// A date that went back would sort a file before those that it follows.
		date = max(date, dateOf(committed))
	}
	if o.File != nil && o.File.Length > 0 && !o.fits {
		if err := t.checkHead(o); err != nil {
			return err
		}
	}
	if o.File != nil && t.Rolls && (date != o.Date || o.File.Length > 0 && !o.fits) {
		if err := t.finish(o); err != nil {
			return err
		}
	}
	if o.File == nil {
		if err := t.create(o, date); err != nil {
			return err
		}
	}
	if o.File.Length == 0 && !o.unsealed {
		if err := t.dropEmptyNote(); err != nil {
			return err
		}
		o.buffer.Bytes = append(o.buffer.Bytes, o.document.Head()...)
	}
	o.fits, o.unsealed = true, true
	return nil
}

func dateOf(moment time.Time) string { return moment.UTC().Format(time.DateOnly) }

// create begins a working file. One that does not roll gets its name with its first
// checkpoint, so that a file which the position does not know is never ours.
func (t *Target) create(o *output, date string) error {
	if t.Rolls {
		o.N, o.Date = o.N+1, date
	}
	final := t.path(t.name(o.key, o.series))
	if _, err := os.Lstat(final); err == nil {
		return change.Stopf("%s is there already, and the position does not know it", final).
			WithCure(`move it away; or, if it is whole and this loader's, go on after it with "redoload position FILE --accept"`)
	}
	path := t.path(t.working(o.key, o.series))
	if err := state.MakeDir(t.path(t.Root), 0o777); err != nil {
		return t.failed(err)
	}
	t.step("create", path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return t.failed(err)
	}
	info, err := file.Stat()
	o.part, o.File, t.created = part{path: path, info: info}, &mark{}, true
	if t.Rolls {
		o.File.Begun = time.Now().UnixMilli()
	}
	return t.failed(errors.Join(err, file.Close()))
}

func (t *Target) drainIfFull(o *output) error {
	if size := len(o.buffer.Bytes); size >= writeSize && (t.packer.kind == "" || size >= packSize) {
		return t.drain(o)
	}
	return nil
}

// makeRoom keeps all buffers within bufferRoom. It is called between changes.
func (t *Target) makeRoom(o *output) error {
	if err := t.drainIfFull(o); err != nil {
		return err
	}
	room := cap(o.buffer.Bytes)
	if o.holder != nil {
		room += o.holder.Held()
	}
	if t.room, o.room = t.room+room-o.room, room; t.room <= bufferRoom {
		return nil
	}
	for _, each := range t.outputs {
		if each.holder != nil {
			if err := each.holder.Release(&each.buffer); err != nil {
				return err
			}
		}
		if err := t.drain(each); err != nil {
			return err
		}
		each.buffer.Bytes, each.room = nil, 0
	}
	t.room = 0
	return nil
}

func (t *Target) drain(o *output) error {
	if len(o.buffer.Bytes) == 0 {
		return nil
	}
	return t.use(&o.part, func(file *os.File) error { return t.append(file, o) })
}

// append writes the buffer over the tail. That frees no space, so a full disk can always take the tail back.
func (t *Target) append(file *os.File, o *output) error {
	if len(o.buffer.Bytes) == 0 && o.File.Length > 0 {
		return nil
	}
	data := t.packer.pack(o.buffer.Bytes)
	err := t.writeAt(file, &o.part, data, o.File.Length)
	o.File.Length, o.buffer.Bytes = o.File.Length+int64(len(data)), o.buffer.Bytes[:0]
	return err
}

// seal makes a file whole and durable.
func (t *Target) seal(o *output) error {
	if !o.unsealed {
		return nil
	}
	if err := o.document.Flush(&o.buffer); err != nil {
		return err
	}
	err := t.use(&o.part, func(file *os.File) error {
		err := t.append(file, o)
		if err == nil {
			err = t.writeAt(file, &o.part, t.end, o.File.Length)
		}
		if err == nil {
			o.File.Sum, err = sumAt(file, o.File.Length)
		}
		if err == nil {
			err = t.sync(file)
		}
		return err
	})
	if err != nil {
		return err
	}
	if o.unsealed = false; !t.Rolls {
		if name := t.name(o.key, o.series); o.path != t.path(name) {
			t.Moves, o.path = append(t.Moves, move{t.working(o.key, o.series), name, o.size}), t.path(name)
		}
	}
	return t.makeRoom(o) // Flush may have grown the buffer
}
