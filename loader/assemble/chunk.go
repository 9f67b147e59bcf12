package assemble

import (
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"sync/atomic"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

const (
	// chunkSize is the most that a chunk holds, unless one row is larger.
	chunkSize = 128 << 10
	// spillFileSize is where a new spill file starts. A file's space comes back
	// when the last transaction with rows in it is gone.
	spillFileSize = 64 << 20
)

// chunk is whole packed rows, in memory or in a spill file.
type chunk struct {
	data []byte

	file   *spillFile
	offset int64
	size   uint32
	crc    uint32
}

// read returns a spilled chunk's bytes, in buffer if they fit.
func (c *chunk) read(buffer []byte) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], int(c.size))[:c.size]
	_, err := c.file.ReadAt(buffer, c.offset)
	if err == nil && crc32.ChecksumIEEE(buffer) != c.crc {
		err = fmt.Errorf("the checksum at byte %d does not match", c.offset)
	}
	if err != nil {
		return nil, change.Stopf("read back the spilled rows in %s: %w", c.file.Name(), err).
			WithCure("check the state folder's disk, and run again")
	}
	return buffer, nil
}

// buffer returns an empty buffer of at least chunkSize and size.
func (a *Assembler) buffer(size int) []byte {
	if size > chunkSize {
		return make([]byte, 0, size)
	}
	if pooled, ok := a.buffers.Get().(*[chunkSize]byte); ok {
		return pooled[:0]
	}
	return make([]byte, 0, chunkSize)
}

func (a *Assembler) recycle(buffer []byte) {
	if cap(buffer) == chunkSize {
		a.buffers.Put((*[chunkSize]byte)(buffer[:chunkSize]))
	}
}

func (a *Assembler) release(c chunk) {
	if c.file != nil {
		c.file.release()
	} else {
		a.recycle(c.data)
	}
}

// spiller appends chunks to one file after another.
type spiller struct {
	dir    string
	file   *spillFile
	offset int64
	// bytes is the size of all files that are still open.
	bytes atomic.Int64
}

// spillFile counts its chunks, and the spiller while that writes to it.
type spillFile struct {
	*os.File
	users atomic.Int64
	size  int64
	from  *spiller
}

func (f *spillFile) release() {
	if f.users.Add(-1) == 0 {
		f.from.bytes.Add(-f.size)
		_ = f.Close() // nothing in it is needed any more
	}
}

func (s *spiller) write(data []byte) (chunk, error) {
	if s.file == nil || s.offset >= spillFileSize {
		file, err := state.SpillFile(s.dir)
		if err != nil {
			return chunk{}, err
		}
		s.close()
		s.file, s.offset = &spillFile{File: file, from: s}, 0
		s.file.users.Add(1)
	}
	if _, err := s.file.WriteAt(data, s.offset); err != nil {
		return chunk{}, state.SpillError(s.dir, err)
	}
	c := chunk{file: s.file, offset: s.offset, size: uint32(len(data)), crc: crc32.ChecksumIEEE(data)}
	s.file.users.Add(1)
	s.offset += int64(len(data))
	s.file.size = s.offset
	s.bytes.Add(int64(len(data)))
	return c, nil
}

func (s *spiller) close() {
	if s.file != nil {
		s.file.release()
		s.file = nil
	}
}
