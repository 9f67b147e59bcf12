package native

import (
	"encoding/json"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/sqltext"
	"github.com/redoload/redoload/loader/state"
)

// bufferSize holds a block of ordinary rows.
const bufferSize = 128 << 10

// space is where units are held until their rows are committed: memory up to a budget, and files beyond it.
type space struct {
	dir               string
	budget            int64
	held              atomic.Int64
	buffers, scanners sync.Pool
	// files has each open *os.File as a key.
	files sync.Map
	// statements is made for the first unit that has any.
	statements *sqltext.Reader
}

func (s *space) buffer() []byte {
	if pooled, ok := s.buffers.Get().(*[bufferSize]byte); ok {
		return pooled[:0]
	}
	return make([]byte, 0, bufferSize)
}

func (s *space) recycle(buffer []byte) {
	if cap(buffer) == bufferSize {
		s.buffers.Put((*[bufferSize]byte)(buffer[:bufferSize]))
	}
}

func (s *space) closeFile(file *os.File) {
	if _, open := s.files.LoadAndDelete(file); open {
		_ = file.Close() // nothing in it is needed any more
	}
}

func (s *space) close() {
	s.files.Range(func(file, _ any) bool {
		s.closeFile(file.(*os.File))
		return true
	})
}

// spill is a file that is made when it is first needed.
type spill struct {
	file *os.File
	size int64
}

func (f *spill) append(s *space, data []byte) (err error) {
	if f.file == nil {
		if f.file, err = state.SpillFile(s.dir); err != nil {
			return err
		}
		s.files.Store(f.file, nil)
	}
	if _, err := f.file.WriteAt(data, f.size); err != nil {
		return state.SpillError(s.dir, err)
	}
	f.size += int64(len(data))
	return nil
}

// block is whole rows, in data or in the unit's file.
type block struct {
	data   []byte
	offset int64
	size   int
	sum    uint32
}

// unit is one of the writer's checkpoints, as it was read.
type unit struct {
	space *space
	mark  Mark
	check uint32
	// place is the feed's, after the mark.
	place json.RawMessage
	// defined is nil unless the unit has definitions.
	defined *catalog
	// gone are the tables that it drops. A replay puts its own version in the place of each, or nil.
	gone []*change.Table

	// text is what has yet to be turned into blocks.
	text        script
	blocks      []block
	rows, large spill
	// memory is what counts against the budget, and size all bytes.
	memory, size int64
	users        atomic.Int32
}

func (u *unit) hasFiles() bool { return u.rows.file != nil || u.large.file != nil }

// with returns the tables that the rows name, given those of the catalog.
func (u *unit) with(tables []*change.Table) []*change.Table {
	if len(u.gone) == 0 {
		return tables
	}
	return slices.Concat(tables, u.gone)
}

// add takes over the buffer.
func (u *unit) add(data []byte) error {
	s := u.space
	if len(data) < cap(data)/2 { // a stream of small units would else fill the budget with room
		small := slices.Clone(data)
		s.recycle(data)
		data = small
	}
	if size := int64(cap(data)); s.held.Load()+size <= s.budget {
		s.held.Add(size)
		u.blocks, u.memory = append(u.blocks, block{data: data}), u.memory+size
		return nil
	}
	defer s.recycle(data)
	u.blocks = append(u.blocks, block{offset: u.rows.size, size: len(data), sum: checksum(data)})
	return u.rows.append(s, data)
}

// read returns a block's rows. Spilled ones are in *buffer.
func (u *unit) read(i int, buffer *[]byte) ([]byte, error) {
	b := &u.blocks[i]
	if b.data != nil {
		return b.data, nil
	}
	*buffer = slices.Grow((*buffer)[:0], b.size)[:b.size]
	_, err := u.rows.file.ReadAt(*buffer, b.offset)
	if err == nil && checksum(*buffer) != b.sum {
		err = damage("their checksum does not match")
	}
	if err != nil {
		return nil, change.Stopf("read back the spilled rows in %s: %s", u.space.dir, err).WithCure("check the state folder's disk, and run again")
	}
	return *buffer, nil
}

// release frees the unit once its last user has called it.
func (u *unit) release() {
	if u == nil || u.users.Add(-1) > 0 {
		return
	}
	for _, b := range u.blocks {
		u.space.recycle(b.data)
	}
	u.space.held.Add(-u.memory)
	u.space.closeFile(u.rows.file)
	u.space.closeFile(u.large.file)
	u.text.drop(u.space)
	u.blocks = nil
}
