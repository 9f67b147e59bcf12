package live

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/state"
)

const spillPiece = 256 << 10

// spool holds a step's rows until the step is verified: in memory up to a limit, and the rest in a file.
// It is filled with add, sealed, and read once with peek and skip.
type spool struct {
	dir string
	// buffer is lent by the source, and its capacity is the limit.
	buffer []byte
	file   *os.File
	writer *bufio.Writer
	left   int

	reader  io.Reader
	record  []byte
	row     contents.Row
	hasPeek bool
}

func flag(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

func (s *spool) add(row *contents.Row) error {
	b := append(s.record[:0], 0, 0, 0, 0)
	for _, n := range [...]uint64{
		row.SCN, uint64(row.Time.Unix()), uint64(row.Address.Thread), uint64(row.Address.Sequence), uint64(row.Address.Block),
		uint64(row.Address.Offset), uint64(row.Address.Index), uint64(row.Container),
		uint64(row.XID.Segment), uint64(row.XID.Slot), uint64(row.XID.Sequence),
		uint64(row.Code), flag(row.Undo), flag(row.Continues), uint64(row.Status), uint64(row.Object),
	} {
		b = binary.AppendUvarint(b, n)
	}
	for _, text := range [...]string{row.Info, row.Owner, row.Table, row.RowID, row.User} {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	b = append(binary.AppendUvarint(b, uint64(len(row.Draft))), row.Draft...)
	b = append(b, row.SQL...)
	binary.LittleEndian.PutUint32(b, uint32(len(b)-4))
	s.record, s.left = b, s.left+1
	if s.file == nil && len(b) <= cap(s.buffer)-len(s.buffer) {
		s.buffer = append(s.buffer, b...)
		return nil
	}
	return s.spill(b)
}

// spill writes in small pieces, as the driver would have to wait for a large one.
func (s *spool) spill(record []byte) (err error) {
	if s.file == nil {
		if s.file, err = state.SpillFile(s.dir); err != nil {
			return err
		}
		s.writer = bufio.NewWriterSize(s.file, spillPiece)
	}
	if _, err := s.writer.Write(record); err != nil {
		return state.SpillError(s.dir, err)
	}
	return nil
}

func (s *spool) seal() error {
	if s.reader = bytes.NewReader(s.buffer); s.file == nil {
		return nil
	}
	err := s.writer.Flush()
	if err == nil {
		_, err = s.file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return state.SpillError(s.dir, err)
	}
	s.reader = io.MultiReader(s.reader, bufio.NewReaderSize(s.file, spillPiece))
	return nil
}

// peek returns the next row, the same one until skip is called, or nil at the end.
func (s *spool) peek() (*contents.Row, error) {
	if s.left == 0 {
		return nil, nil
	}
	if !s.hasPeek {
		err := s.read(4)
		if err == nil {
			err = s.read(int(binary.LittleEndian.Uint32(s.record)))
		}
		if err != nil {
			// Not wrapped: an io.EOF from here is not the source's.
			return nil, change.Stopf("read mined rows back from %s: %s", s.dir, err.Error())
		}
		s.decode()
	}
	s.hasPeek = true
	return &s.row, nil
}

func (s *spool) skip() { s.left, s.hasPeek = s.left-1, false }

func (s *spool) read(size int) error {
	s.record = slices.Grow(s.record[:0], size)[:size]
	_, err := io.ReadFull(s.reader, s.record)
	return err
}

func (s *spool) decode() {
	b, row := s.record, &s.row
	next := func() uint64 {
		n, size := binary.Uvarint(b)
		b = b[size:]
		return n
	}
	row.SCN, row.Time = next(), time.Unix(int64(next()), 0).UTC()
	row.Address = change.Address{
		Thread: uint16(next()), Sequence: uint32(next()), Block: uint32(next()), Offset: uint16(next()), Index: uint32(next()),
	}
	row.Container = uint16(next())
	row.XID = change.XID{Segment: uint16(next()), Slot: uint16(next()), Sequence: uint32(next())}
	row.Code, row.Undo, row.Continues = contents.Code(next()), next() == 1, next() == 1
	row.Status, row.Object = int(next()), uint32(next())
	for _, text := range [...]*string{&row.Info, &row.Owner, &row.Table, &row.RowID, &row.User} {
		size := next()
		if string(b[:size]) != *text { // most repeat, and then cost no allocation
			*text = string(b[:size])
		}
		b = b[size:]
	}
	size := next()
	row.Draft, row.SQL = b[:size], b[size:]
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // it has no name, and nothing more is read from it
	}
}
