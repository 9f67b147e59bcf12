package assemble

import (
	"io"
	"os"

	"github.com/redoload/redoload/loader/state"
)

// File holds a transaction's long values. It is made at the first write, and closed when the rows are gone.
type File struct {
	dir   string
	owner *Transaction
	file  *os.File
	size  int64
}

// NewFile returns an empty file for an open transaction.
func (a *Assembler) NewFile(t *Transaction) File { return File{dir: a.spill.dir, owner: t} }

// Write appends to the file.
func (f *File) Write(data []byte) (n int, err error) {
	if f.file == nil {
		if f.file, err = state.SpillFile(f.dir); err != nil {
			return 0, err
		}
		f.owner.Keep(f.file)
	}
	if n, err = f.file.WriteAt(data, f.size); err != nil {
		err = state.SpillError(f.dir, err)
	}
	f.size += int64(n)
	return n, err
}

// Size returns how much has been written.
func (f *File) Size() int64 { return f.size }

// Section returns the handle of a value that has been written.
func (f *File) Section(offset, size int64) *io.SectionReader {
	return io.NewSectionReader(f.file, offset, size)
}
