package logfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

const (
	// readSize is how much one Read takes from the file, unless a group is larger.
	readSize = 256 << 10
	// maxGroupSize bounds what a length in the file can make us allocate.
	maxGroupSize = 1 << 30
)

// Group is one write of Oracle's log writer. Only its start is a safe place to read from.
type Group struct {
	Block uint32
	// End is the block after it.
	End uint32
	// SCN is at or below that of each of its records.
	SCN  uint64
	Time Clock
	// Records are in SCN order, which need not be their order in the file.
	Records []Record
}

// Batch is whole groups of one log. Reading into it again reuses its memory.
type Batch struct {
	Groups  []Group
	data    []byte
	records []Record
}

// Reader reads one log from the start of a group on.
type Reader struct {
	header    *Header
	file      *file
	checksums bool
	next      uint32
	strands   []int
	// window is how much to read at once. It is small at the end of an online log, where little is new.
	window int
	head   []byte
}

// Open returns a reader that starts at a block.
func Open(header *Header, block uint32, checksums bool) (*Reader, error) {
	file, err := openFile(header.Path, header.Online)
	if err != nil {
		return nil, change.Stopf("read sequence %d: %w", header.Sequence, err).WithCure("%s", header.RestoreCure())
	}
	return &Reader{header: header, file: file, checksums: checksums, next: block, window: readSize}, nil
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// Read fills the batch with the next groups. They are good even beside an
// error, which is io.EOF after the last one. After an error it may be called
// again, to see whether more has been written.
func (r *Reader) Read(batch *Batch) error {
	batch.Groups, batch.records = batch.Groups[:0], batch.records[:0]
	if r.header.Online {
		return r.readOnline(batch)
	}
	return r.read(batch)
}

func (r *Reader) read(batch *Batch) error {
	for size := r.window; r.next < r.header.EndBlock; {
		data, err := r.fill(batch, size)
		if err != nil {
			return err
		}
		filled := len(data)
		for r.next < r.header.EndBlock {
			if size, err = r.measure(data); err != nil {
				return err
			}
			if size > len(data) {
				break
			}
			if err := r.frame(batch, data[:size]); err != nil {
				return err
			}
			data = data[size:]
		}
		if len(batch.Groups) > 0 {
			return nil
		}
		if size <= filled || r.offset()+int64(size) > r.header.Size {
			return r.cutShort()
		}
	}
	return io.EOF
}

func (r *Reader) offset() int64 { return int64(r.next) * int64(r.header.BlockSize) }

// fill reads up to size bytes, in whole blocks.
func (r *Reader) fill(batch *Batch, size int) ([]byte, error) {
	size = int(min(int64(size), r.header.BytesFrom(r.next)))
	if cap(batch.data) < size || cap(batch.data) > 16*max(size, readSize) {
		batch.data = make([]byte, size)
	}
	n, err := r.file.ReadAt(batch.data[:size], r.offset())
	if errors.Is(err, io.EOF) {
		r.header = new(*r.header)
		r.header.Size = min(r.header.Size, r.offset()+int64(n))
	} else if err != nil {
		return nil, r.header.Damage(r.next, err)
	}
	return batch.data[:n-n%r.header.BlockSize], nil
}

func (r *Reader) cutShort() error {
	h := r.header
	cause := fmt.Errorf("%s (sequence %d) is cut short: it ends in block %d, and its header promises %d blocks (%d of %d bytes)",
		h.Path, h.Sequence, h.Size/int64(h.BlockSize), h.EndBlock, h.Size, h.BytesFrom(0))
	return change.Stopf("%w", unwritten{cause}).
		WithCure("if it is still being copied, run again later; otherwise %s", h.RestoreCure())
}

// measure finds the strands of the group that data starts with, and returns its
// size. A size beyond data is only as much as is needed to learn more.
func (r *Reader) measure(data []byte) (int, error) {
	h, size := r.header, 0
	r.strands = r.strands[:0]
	for count := 1; len(r.strands) < count; {
		number := r.next + uint32(size/h.BlockSize)
		if number >= h.EndBlock {
			return 0, h.Damage(r.next, errors.New("its write group runs past the end of the log"))
		}
		if size+h.BlockSize > len(data) {
			return size + h.BlockSize, nil
		}
		block := data[size : size+h.BlockSize]
		if err := h.checkBlock(block, number, r.checksums); err != nil {
			return 0, h.Damage(number, err)
		}
		first := block[blockHeaderSize:]
		if len(r.strands) == 0 {
			count = int(h.U16(first, 26))
		}
		blocks := int64(h.U32(first, 28))
		switch {
		case first[4]&hasGroupHeader == 0 || count == 0 || blocks == 0 || h.U32(first, 0) < groupHeaderSize:
			return 0, h.Damage(number, errors.New("a write group should start there, but none does"))
		case h.Current && h.scn(first, 40) < h.FirstSCN:
			return 0, h.Damage(number, unwritten{errors.New("it is left from the same sequence of an earlier incarnation")})
		case int64(number)+blocks > int64(h.EndBlock):
			return 0, h.Damage(number, errors.New("its write group runs past the end of the log"))
		case int64(size)+blocks*int64(h.BlockSize) > maxGroupSize:
			return 0, h.Damage(number, errors.New("its write group is larger than 1 GiB"))
		}
		r.strands = append(r.strands, int(blocks))
		size += int(blocks) * h.BlockSize
	}
	return size, nil
}

// frame checks a measured group's blocks, and adds it to the batch.
func (r *Reader) frame(batch *Batch, data []byte) error {
	h, first, number := r.header, len(batch.records), r.next
	group := Group{Block: r.next, SCN: h.scn(data, blockHeaderSize+40), Time: Clock(h.U32(data, blockHeaderSize+64))}
	for _, blocks := range r.strands {
		payload, err := r.join(data[:blocks*h.BlockSize], number)
		if err != nil {
			return err
		}
		if err := r.split(batch, payload, number); err != nil {
			return err
		}
		data, number = data[blocks*h.BlockSize:], number+uint32(blocks)
	}
	group.End, group.Records = number, batch.records[first:]
	order := func(a, b Record) int { return cmp.Or(cmp.Compare(a.SCN, b.SCN), cmp.Compare(a.SubSCN, b.SubSCN)) }
	for i := 1; i < len(group.Records); i++ {
		if a, b := &group.Records[i-1], &group.Records[i]; a.SCN > b.SCN || a.SCN == b.SCN && a.SubSCN > b.SubSCN {
			slices.SortStableFunc(group.Records, order)
			break
		}
	}
	batch.Groups, r.next = append(batch.Groups, group), number
	return nil
}

// join squeezes the block headers out of a strand, in place, so that each record is in one piece.
func (r *Reader) join(strand []byte, number uint32) ([]byte, error) {
	size := r.header.BlockSize
	end := size
	for at := size; at < len(strand); at += size {
		number++
		block := strand[at : at+size]
		if err := r.header.checkBlock(block, number, r.checksums); err != nil {
			return nil, r.header.Damage(number, err)
		}
		end += copy(strand[end:], block[blockHeaderSize:])
	}
	return strand[blockHeaderSize:end], nil
}

// split adds the records of a strand that starts at block number.
func (r *Reader) split(batch *Batch, payload []byte, number uint32) error {
	h := r.header
	room := h.BlockSize - blockHeaderSize
	for at, blockEnd := 0, room; at < len(payload); {
		for at >= blockEnd {
			blockEnd, number = blockEnd+room, number+1
		}
		// No record starts in a block's last bytes, and a length of zero leaves the rest unused.
		if blockEnd-at < recordHeaderSize || h.U32(payload, at) == 0 {
			at = blockEnd
			continue
		}
		length, offset := int64(h.U32(payload, at)), h.BlockSize-(blockEnd-at)
		if length%4 != 0 || length < int64(headerSize(payload[at+4])) || length > int64(len(payload)-at) {
			return h.Damage(number, fmt.Errorf("the record at offset %d has the impossible length %d", offset, length))
		}
		batch.records = append(batch.records, Record{})
		record := &batch.records[len(batch.records)-1]
		record.read(h.Format, payload[at:at+int(length)])
		record.Block, record.Offset = number, uint16(offset)
		at += int(length)
	}
	return nil
}

// Damage returns the error for a fault in one of the log's blocks.
func (h *Header) Damage(block uint32, cause error) error {
	return change.Stopf("%s (sequence %d) is damaged at block %d, byte %d: %w",
		h.Path, h.Sequence, block, int64(block)*int64(h.BlockSize), cause).WithCure("%s", h.RestoreCure())
}

// RestoreCure says how to get a good copy of the log.
func (h *Header) RestoreCure() string {
	return fmt.Sprintf("replace it with a good copy, from another archive destination or with RMAN: "+
		"RESTORE FORCE ARCHIVELOG SEQUENCE %d THREAD %d;", h.Sequence, h.Thread)
}

// Malformed returns the error for a record whose blocks are good, but whose content makes no sense.
func (h *Header) Malformed(record *Record, cause error) error {
	return h.Damage(record.Block, fmt.Errorf("the record at offset %d is malformed: %w", record.Offset, cause))
}
