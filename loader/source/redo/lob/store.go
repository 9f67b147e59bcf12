package lob

import (
	"io"
	"os"
	"sort"
	"sync/atomic"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

// fileSize is where a new spill file starts. A file's space comes back when the last LOB in it is gone.
const fileSize = 64 << 20

// store appends pages to one file after another.
type store struct {
	dir  string
	file *file
	end  int64
}

// file counts those who hold it. A delivered transaction lets go on another goroutine.
type file struct {
	*os.File
	users atomic.Int64
}

// files is the files that somebody holds.
type files []*file

func (held *files) hold(f *file) {
	if n := len(*held); f != nil && (n == 0 || (*held)[n-1] != f) {
		f.users.Add(1)
		*held = append(*held, f)
	}
}

// Close implements io.Closer.
func (held files) Close() error {
	for _, f := range held {
		if f.users.Add(-1) == 0 {
			_ = f.Close() // nothing in it is needed any more
		}
	}
	return nil
}

// piece is bytes in a file.
type piece struct {
	file         *file
	offset, size int64
}

func (p piece) cut(from, to int64) piece { return piece{p.file, p.offset + from, to - from} }

func (s *store) put(data []byte, holder *files) (piece, error) {
	if s.file == nil || s.end >= fileSize {
		created, err := state.SpillFile(s.dir)
		if err != nil {
			return piece{}, err
		}
		s.close()
		s.file, s.end = &file{File: created}, 0
		s.file.users.Add(1)
	}
	if _, err := s.file.WriteAt(data, s.end); err != nil {
		return piece{}, state.SpillError(s.dir, err)
	}
	holder.hold(s.file)
	p := piece{s.file, s.end, int64(len(data))}
	s.end += p.size
	return p, nil
}

func (s *store) close() {
	if s.file != nil {
		_ = files{s.file}.Close()
		s.file = nil
	}
}

// content is a value as the pieces that make it up.
type content struct {
	pieces []piece
	// ends has the offset in the value at which each piece ends.
	ends []int64
}

func (c *content) size() int64 {
	if len(c.ends) == 0 {
		return 0
	}
	return c.ends[len(c.ends)-1]
}

func (c *content) add(p piece) {
	if n := len(c.pieces) - 1; n >= 0 && c.pieces[n].file == p.file && c.pieces[n].offset+c.pieces[n].size == p.offset {
		c.pieces[n].size += p.size
		c.ends[n] += p.size
	} else if p.size > 0 {
		c.pieces, c.ends = append(c.pieces, p), append(c.ends, c.size()+p.size)
	}
}

// ReadAt implements io.ReaderAt.
func (c *content) ReadAt(into []byte, at int64) (n int, err error) {
	for i := sort.Search(len(c.ends), func(i int) bool { return c.ends[i] > at }); n < len(into); i++ {
		if i == len(c.pieces) {
			return n, io.EOF
		}
		p, left := c.pieces[i], c.ends[i]-at-int64(n)
		part := into[n:][:min(left, int64(len(into)-n))]
		if _, err := p.file.ReadAt(part, p.offset+p.size-left); err != nil {
			// Not wrapped: an EOF here must not pass for the end of the value.
			return n, change.Stopf("read back a LOB from %s: %s", p.file.Name(), err.Error()).
				WithCure("check the state folder's disk, and run again")
		}
		n += len(part)
	}
	return n, nil
}
