package api

import (
	"bytes"
	"io"
	"os"

	"github.com/redoload/redoload/loader/state"
)

// bodyMemory is the largest request that stays in memory.
const bodyMemory = 4 << 20

// body holds a request until it is whole, since its length and its key go before it.
type body struct {
	dir    string
	memory []byte
	file   *os.File
	size   int64
}

func (b *body) Write(p []byte) (n int, err error) {
	if b.size += int64(len(p)); b.size <= bodyMemory {
		b.memory = append(b.memory, p...)
		return len(p), nil
	}
	if b.file == nil {
		if b.file, err = state.SpillFile(b.dir); err != nil {
			return 0, err
		}
		_, err = b.file.Write(b.memory)
	}
	if err == nil {
		n, err = b.file.Write(p)
	}
	if err != nil {
		return n, state.SpillError(b.dir, err)
	}
	return n, nil
}

func (b *body) content() io.ReaderAt {
	if b.file != nil {
		return b.file
	}
	return bytes.NewReader(b.memory)
}

// drop does not reuse the memory: the HTTP client may still read it after an early answer.
func (b *body) drop() (err error) {
	if b.file != nil {
		err = b.file.Close()
	}
	*b = body{dir: b.dir}
	return err
}
