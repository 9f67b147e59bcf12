package compare

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

// spoolBytes is what a spool keeps in memory.
const spoolBytes = 32 << 10

// spool is a list of records that moves to a nameless temporary file as it grows. Its zero value is empty.
type spool struct {
	tail    []byte
	file    *os.File
	spilled int64
	count   int
}

func (s *spool) size() int64 { return s.spilled + int64(len(s.tail)) }

func (s *spool) add(record []byte) (err error) {
	s.tail, s.count = append(binary.AppendUvarint(s.tail, uint64(len(record))), record...), s.count+1
	if len(s.tail) < spoolBytes {
		return nil
	}
	if s.file == nil {
		if s.file, err = state.SpillFile(os.TempDir()); err != nil {
			return spoolError(errors.Unwrap(errors.Unwrap(err)))
		}
	}
	if _, err := s.file.Write(s.tail); err != nil {
		return spoolError(err)
	}
	s.spilled, s.tail = s.size(), s.tail[:0]
	return nil
}

// drain visits the records in their order, each valid during its visit, and leaves the spool empty.
func (s *spool) drain(visit func(record []byte) error) error {
	defer s.drop()
	if s.count == 0 {
		return nil
	}
	in := bufio.NewReader(io.MultiReader(io.NewSectionReader(s.file, 0, s.spilled), bytes.NewReader(s.tail)))
	var record []byte
	for {
		size, err := binary.ReadUvarint(in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			record = append(record[:0], make([]byte, size)...)
			_, err = io.ReadFull(in, record)
		}
		if err != nil {
			return spoolError(err)
		}
		if err := visit(record); err != nil {
			return err
		}
	}
}

func (s *spool) drop() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed again
	}
	*s = spool{}
}

func spoolError(cause error) error {
	return change.Stopf("keep the rows' keys in %s: %w", os.TempDir(), cause).WithCure("free some space there, or name another folder in TMPDIR")
}
