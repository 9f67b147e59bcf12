package logfile

import (
	"errors"
	"io"
	"slices"
	"sort"

	"github.com/redoload/redoload/loader/change"
)

// ErrUnwritten marks a fault that the writer of the file may yet mend: the block
// is beyond the file's end, empty, or left from another use of the log.
var ErrUnwritten = errors.New("the block has not been written")

// ErrChanged says that an online log's header is no longer the one that was read:
// the log has been switched, or is in use for another sequence.
var ErrChanged = errors.New("it was switched or overwritten while it was read")

// unwritten is an ErrUnwritten with its own words.
type unwritten struct{ error }

func (unwritten) Is(target error) bool { return target == ErrUnwritten }

// MoveTo makes the reader go on at the start of another group.
func (r *Reader) MoveTo(block uint32) { r.next = block }

// readOnline looks at the header after the blocks. Oracle writes it before it uses a
// log again, so the blocks count only if it is still the same.
func (r *Reader) readOnline(batch *Batch) error {
	const smallest = 8 << 10
	h, from := r.header, r.next
	read := r.read
	if h.Current && !h.Closed && !r.checksums {
		read = r.readFollowed
	}
	err := read(batch)
	if r.window = min(8*r.window, readSize); err != nil {
		r.window = smallest
	}
	if r.head == nil {
		r.head = make([]byte, 2*h.BlockSize)
	}
	if now, unread := readHeader(r.file, h.Size, r.head, r.checksums); unread != nil || *now != *h {
		batch.Groups, r.next = batch.Groups[:0], from
		return change.Stopf("read %s (sequence %d): %w", h.Path, h.Sequence, ErrChanged).WithCure("run again")
	}
	return err
}

// readFollowed is for a current log without checksums, where a block that is half written looks
// good. A group counts only if the writer had gone on to another before it was read.
func (r *Reader) readFollowed(batch *Batch) error {
	written, err := r.Written()
	if err != nil {
		return err
	}
	err = r.read(batch)
	if i := slices.IndexFunc(batch.Groups, func(g Group) bool { return g.End >= written }); i >= 0 {
		r.next, batch.Groups = batch.Groups[i].Block, batch.Groups[:i]
		return io.EOF
	}
	return err
}

// Written returns the end of what has been written to a current log. Where blocks
// are arriving out of order, it is at or after the first that is missing.
func (r *Reader) Written() (end uint32, err error) {
	h := r.header
	block := make([]byte, h.BlockSize)
	n := sort.Search(int(h.EndBlock-FirstBlock), func(i int) bool {
		if _, failed := r.file.ReadAt(block, int64(FirstBlock+i)*int64(h.BlockSize)); failed != nil {
			if !errors.Is(failed, io.EOF) {
				err = h.Damage(uint32(FirstBlock+i), failed)
			}
			return true
		}
		return block[0] != 1 || h.U32(block, 8) != h.Sequence
	})
	return uint32(FirstBlock + n), err
}

// GoesOn reports whether another group follows the one that cannot be read. If
// so, that one is not simply the write that is under way.
func (r *Reader) GoesOn() bool {
	h := r.header
	end, _ := r.Written() // the fault of the read itself is the one to report
	block := make([]byte, h.BlockSize)
	for number := r.next + 1; number < end; number++ {
		if _, err := r.file.ReadAt(block, int64(number)*int64(h.BlockSize)); err != nil {
			return false
		}
		first := block[blockHeaderSize:]
		if h.checkBlock(block, number, r.checksums) == nil && h.U16(block, 12)&0x7FFF == blockHeaderSize &&
			h.U32(first, 0) >= groupHeaderSize && first[4]&hasGroupHeader != 0 && h.U16(first, 24) == 0 {
			return true
		}
	}
	return false
}

// Whole reports whether a finished log has its last block. A copy that is under way does not.
func (r *Reader) Whole() bool {
	h := r.header
	block := make([]byte, h.BlockSize)
	_, err := r.file.ReadAt(block, int64(h.EndBlock-1)*int64(h.BlockSize))
	return err == nil && !errors.Is(h.checkBlock(block, h.EndBlock-1, false), ErrUnwritten)
}
