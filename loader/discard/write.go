package discard

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

const pieceSize = 48 << 10

func encode(v any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return text.Bytes(), err
}

// write adds a line to the open step, and returns its bytes. Sync reports a failure.
func (f *File) write(l line) []byte {
	if f.rehearsal {
		return nil
	}
	if f.fault == nil && f.size == 0 {
		if info, err := os.Stat(f.path); err == nil && info.Size() > 0 {
			f.fault = errors.New("something else has made it")
		} else {
			f.fault = f.rewrite()
		}
	}
	if f.fault == nil && f.file == nil {
		if f.file, f.fault = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0); f.fault == nil {
			f.out = bufio.NewWriter(f.file)
			if info, err := f.file.Stat(); err != nil || info.Size() != f.size {
				f.fault = cmp.Or(err, errors.New("something else has changed it"))
			}
		}
	}
	text, err := encode(l)
	if f.fault = cmp.Or(f.fault, err); f.fault == nil {
		_, f.fault = f.out.Write(text)
	}
	f.size, f.open = f.size+int64(len(text)), true
	return text
}

func (f *File) add(row *change.Row, order uint64, verdict Verdict) error {
	r, large := recordOf(row)
	r.Order, r.Verdict = order, verdict
	// One that this step resolves still has its id.
	for n, id := 2, r.ID; f.next[r.ID].ID != "" || f.committed[r.ID].ID != ""; n++ {
		r.ID = fmt.Sprint(id, "#", n)
	}
	var size int64
	var sum uint32
	put := func(l line) {
		text := f.write(l)
		size, sum = size+int64(len(text)), crc32.Update(sum, crc32.IEEETable, text)
	}
	for _, value := range large {
		in := value.Open()
		for left, piece := in.Size(), make([]byte, pieceSize); left > 0 && f.fault == nil; left -= pieceSize {
			n, err := io.ReadFull(in, piece[:min(left, pieceSize)])
			if err != nil {
				return fmt.Errorf("read a large value of %s: %w", r.ID, err)
			}
			put(line{Piece: piece[:n]})
		}
	}
	put(line{Change: r})
	e, err := entryOf(r, f.size-size, size, sum)
	f.next[e.ID] = e
	return cmp.Or(err, f.failed(f.fault))
}

func (f *File) resolve(id string) {
	if _, waits := f.next[id]; waits {
		f.write(line{Resolved: id})
		delete(f.next, id)
		f.untidy = true
	}
}

func (f *File) judge(id string, verdict Verdict) {
	if e, waits := f.next[id]; waits && e.Verdict != verdict {
		f.write(line{Of: id, Verdict: &verdict})
		e.Verdict = verdict
		f.next[id] = e
	}
}

// restore takes back a resolve of the open step.
func (f *File) restore(id string, verdict Verdict) {
	e := f.committed[id]
	f.write(line{Of: id, Verdict: &verdict})
	e.Verdict = verdict
	f.next[id] = e
}

// Changed reports whether there is a step to commit.
func (f *File) Changed() bool { return f.open }

// Sync makes the open step durable, and puts its outcome into the position that is to be committed.
func (f *File) Sync(next *change.Position) error {
	if f.open {
		next.Discards = f.next.digest()
	}
	if f.file != nil {
		f.fault = cmp.Or(f.fault, f.out.Flush(), f.file.Sync(), f.file.Close())
		f.file = nil
	}
	return f.failed(f.fault)
}

// Committed closes the step, once the position that Sync has filled in is stored.
func (f *File) Committed() error {
	if !f.open {
		return nil
	}
	if f.committed = maps.Clone(f.next); f.untidy {
		return f.tidy()
	}
	f.write(line{Committed: true})
	f.open = false
	return f.Sync(nil)
}

// Close frees the file after a failure. The next Open settles the open step.
func (f *File) Close() {
	if f != nil && f.file != nil {
		_ = f.file.Close()
	}
}

// tidy leaves only what is committed, and no file where that is nothing.
func (f *File) tidy() error {
	f.open, f.untidy = false, false
	if len(f.committed)+len(f.ahead) > 0 {
		err := f.rewrite()
		f.next = maps.Clone(f.committed)
		return f.failed(err)
	}
	f.size, f.next = 0, entries{}
	return f.failed(state.Remove(f.path))
}

// rewrite replaces the file with one closed step, so that a crash leaves the old or the new.
func (f *File) rewrite() error {
	return state.Replace(f.path, func(to io.Writer) (fault error) {
		out := bufio.NewWriter(to)
		f.size = 0
		put := func(v any) {
			text, err := encode(v)
			_, _ = out.Write(text) // Flush reports it
			f.size, fault = f.size+int64(len(text)), cmp.Or(fault, err)
		}
		put(header{Format: f.committed.format(), Loader: f.loader})
		if len(f.committed) > 0 {
			old, err := os.Open(f.path)
			if err != nil {
				return err
			}
			defer old.Close()
			for _, e := range f.committed.sorted() {
				if _, err := io.CopyN(out, io.NewSectionReader(old, e.at, e.size), e.size); err != nil {
					return err
				}
				e.at, f.size = f.size, f.size+e.size
				f.committed[e.ID] = e
				put(line{Of: e.ID, Verdict: &e.Verdict})
			}
		}
		for id, verdict := range f.ahead {
			put(line{Ahead: id, Verdict: &verdict})
		}
		put(line{Committed: true})
		return cmp.Or(fault, out.Flush())
	})
}
