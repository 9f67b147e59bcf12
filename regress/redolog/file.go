package redolog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Log describes a finished log.
type Log struct {
	Path     string
	Sequence uint32
	// The log's records have an SCN from FirstSCN up to, but not including, NextSCN.
	FirstSCN, NextSCN uint64
	Size              int64
	// Thread is its redo thread, and Closed says that the thread's instance stopped with this log.
	Thread uint16
	Closed bool
}

// closedThread is the header flag of a log that ends with its instance.
const closedThread = 0x1000

// logFile is the log that is being written.
type logFile struct {
	*layout
	Log
	file         *os.File
	pending      []byte
	firstTime    time.Time
	largestGroup int
}

func createLog(l *layout, dir string, sequence uint32, scn uint64, now time.Time) (*logFile, error) {
	path := filepath.Join(dir, fmt.Sprintf("arch%d_%d_%d.dbf", l.Thread, sequence, l.ResetlogsID))
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	log := Log{Path: path, Sequence: sequence, FirstSCN: scn, Size: 2 * int64(l.BlockSize), Thread: l.Thread}
	return &logFile{layout: l, Log: log, file: file, firstTime: now}, nil
}

func (f *logFile) sizeCode() byte {
	switch {
	case f.BlockSize == 4096:
		return 0x82
	case f.BlockSize == 1024 && f.Variants:
		return 0x42
	}
	return 0x22
}

func (f *logFile) seal(block []byte, number int64) {
	field{f.layout, block}.u8(0, 1).u8(1, f.sizeCode()).u32(4, uint32(number)).u32(8, f.Sequence)
	checksum(block, 14)
}

func (f *logFile) add(g *group) error {
	start := len(f.pending)
	f.pending = f.appendGroup(f.pending, g, f.FirstSCN)
	f.largestGroup = max(f.largestGroup, (len(f.pending)-start)/f.BlockSize)
	for at := start; at < len(f.pending); at += f.BlockSize {
		f.seal(f.pending[at:at+f.BlockSize], f.Size/int64(f.BlockSize))
		f.Size += int64(f.BlockSize)
	}
	if len(f.pending) < 256<<10 {
		return nil
	}
	return f.drain()
}

func (f *logFile) drain() error {
	_, err := f.file.WriteAt(f.pending, f.Size-int64(len(f.pending)))
	f.pending = f.pending[:0]
	return err
}

// finish writes the two header blocks and closes the file.
func (f *logFile) finish(nextSCN uint64, now time.Time) error {
	f.NextSCN = nextSCN
	blocks := uint32(f.Size / int64(f.BlockSize))
	var head []byte

	first := f.grow(&head, f.BlockSize).u8(0, 0).u8(1, f.sizeCode()).u32(4, 0xFFC00000).u8(15, 4).
		u32(20, uint32(f.BlockSize)).u32(24, blocks-1).u32(28, 0x7A7B7C7D).u8(32, 4)
	checksum(first.bytes, 16)

	second := f.grow(&head, f.BlockSize).u16(12, 0x8000).u32(20, uint32(f.Version)).u32(24, f.DBID).zero(28, 36).
		u32(36, 1000+f.Sequence).u32(40, max(blocks, uint32(f.LogSize/int64(f.BlockSize)))).u32(44, uint32(f.BlockSize)).
		u16(48, uint16(1+f.Sequence%3)).u16(50, 2).u32(52, f.DBID^f.ResetlogsID).zero(92, 156).
		u32(156, blocks).u32(160, f.ResetlogsID).scn(164, f.ResetlogsSCN).u16(176, f.Thread).
		scn(180, f.FirstSCN).time(188, f.firstTime).scn(192, nextSCN).time(200, now).
		scn(208, f.ResetlogsSCN).u32(216, f.ResetlogsID).scn(220, f.FirstSCN).time(228, f.firstTime).
		u32(236, 0x10800011).u32(268, uint32(f.largestGroup)).
		scn(284, f.PreviousResetlogsSCN).u32(292, f.PreviousResetlogsID).u8(480, 0x75)
	if f.Closed {
		second.u32(236, 0x10800011|closedThread).scn(220, nextSCN).time(228, now)
	}
	copy(second.bytes[28:36], f.Name)
	copy(second.bytes[92:156], fmt.Sprintf("T %04d, S %010d, SCN 0x%016x-0x%016x", f.Thread, f.Sequence, f.FirstSCN, nextSCN))
	f.seal(second.bytes, 1)

	_, err := f.file.WriteAt(head, 0)
	return errors.Join(err, f.drain(), f.file.Close())
}
