// Package logfile reads the framing of Oracle's redo logs: headers, checksummed
// blocks, write groups, records and change vectors. It gives no vector a meaning.
package logfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"time"
)

// ErrNotLog is the error for a file that shows no sign of being a redo log.
var ErrNotLog = errors.New("it is not a redo log")

// ErrUnused is the error for an online log that has held no redo yet.
var ErrUnused = errors.New("it is an online log that has not been used yet")

// ErrASM is the error for a disk of Oracle's own storage manager.
var ErrASM = errors.New("it is an ASM disk")

// FirstBlock is where a log's records start.
const FirstBlock = 2

const (
	blockHeaderSize = 16
	maxBlockSize    = 4096
	version11r2     = 0x0B200000
	version12       = 0x0C000000
	version23       = 0x17000000
	newestMajor     = 26
)

// Format is what it takes to read a record. Byte order applies to structure, never to column values.
type Format struct {
	BigEndian bool
	// Version is the COMPATIBLE setting, such as 0x13000000 for 19.
	Version uint32
}

// U16 reads a number at an offset that the caller has checked.
func (f Format) U16(b []byte, at int) uint16 {
	n := binary.LittleEndian.Uint16(b[at:])
	if f.BigEndian {
		return bits.ReverseBytes16(n)
	}
	return n
}

// U32 reads a number at an offset that the caller has checked.
func (f Format) U32(b []byte, at int) uint32 {
	n := binary.LittleEndian.Uint32(b[at:])
	if f.BigEndian {
		return bits.ReverseBytes32(n)
	}
	return n
}

// scn reads the 8-byte form, whose flag bit says whether the last two bytes count.
func (f Format) scn(b []byte, at int) uint64 {
	base, wrap := uint64(f.U32(b, at)), uint64(f.U16(b, at+4))
	if wrap&0x8000 == 0 {
		return wrap<<32 | base
	}
	return wrap&0x7FFF<<48 | uint64(f.U16(b, at+6))<<32 | base
}

// HasCommitTime reports whether a commit may carry its time in Unix seconds.
func (f Format) HasCommitTime() bool { return f.Version >= version23 }

// Release returns the version as Oracle writes it, such as 11.2 or 23.6.
func (f Format) Release() string {
	major, minor := f.Version>>24, f.Version>>16&0xFF
	if major < 18 {
		minor >>= 4
	}
	return fmt.Sprintf("%d.%d", major, minor)
}

// Clock is a reading of the database host's wall clock. It has no zone.
type Clock uint32

// In returns the reading as a time in the host's zone. Oracle counts from 1988,
// and gives every month 31 days.
func (c Clock) In(zone *time.Location) time.Time {
	days := int(c / 86400)
	return time.Date(1988+days/31/12, time.Month(days/31%12+1), days%31+1, 0, 0, int(c%86400), 0, zone)
}

func (c Clock) String() string { return c.In(time.UTC).Format("2006-01-02T15:04:05") }

// Header is what a log says of itself.
type Header struct {
	Path string
	// Size is the file's length, which is too short if the log was cut.
	Size int64
	Format
	BlockSize int
	// EndBlock is the first block without data. In a current log it is the end of the file.
	EndBlock uint32

	DBID       uint32
	Database   string
	Activation uint32
	// Resetlogs is the incarnation's id. It began at ResetlogsSCN, as a branch of ParentResetlogs.
	Resetlogs       uint32
	ResetlogsSCN    uint64
	ParentResetlogs uint32

	Thread   uint16
	Sequence uint32
	// The log covers FirstSCN up to NextSCN, where the next sequence starts.
	FirstSCN, NextSCN   uint64
	FirstTime, NextTime Clock
	// EnabledSCN is where the thread was last enabled.
	EnabledSCN uint64

	// Online says that the file has the size of an online log, so it may be used again for another sequence.
	Online bool
	// Current says that the log may still grow. It has no NextSCN and no NextTime.
	Current bool
	// Closed says that the thread's instance had stopped when the header was written.
	Closed bool
}

// BytesFrom returns the size of the log's data from a block on.
func (h *Header) BytesFrom(block uint32) int64 {
	return max(int64(h.EndBlock)-int64(block), 0) * int64(h.BlockSize)
}

// ReadHeader reads the two header blocks of a log. An error does not name the file.
func ReadHeader(path string, checksums bool) (*Header, error) {
	h, err := readHeaderAt(path, false, checksums)
	if err == nil && h.Online || errors.Is(err, ErrUnused) {
		return ReadOnlineHeader(path, checksums)
	}
	return h, err
}

// ReadOnlineHeader is ReadHeader for a file that Oracle may be writing.
func ReadOnlineHeader(path string, checksums bool) (*Header, error) {
	return readHeaderAt(path, true, checksums)
}

func readHeaderAt(path string, online, checksums bool) (*Header, error) {
	file, err := openFile(path, online)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return readHeader(file, info.Size(), make([]byte, 2*maxBlockSize), checksums)
}

func readHeader(file *file, size int64, data []byte, checksums bool) (*Header, error) {
	n, err := file.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Unwrap(err)
	}
	h := &Header{Path: file.Name(), Size: size}
	if err := h.parseFileHeader(data[:n], checksums); err != nil {
		return nil, err
	}
	if err := h.parseRedoHeader(data[h.BlockSize:2*h.BlockSize], checksums); err != nil {
		return nil, err
	}
	// An archived log is cut off after its data, and has the online log's size only in block 1.
	blocks, onlineBlocks := h.U32(data, 24), h.U32(data, h.BlockSize+40)
	h.Online = h.Current || blocks >= h.EndBlock || blocks == onlineBlocks
	return h, nil
}

func (h *Header) parseFileHeader(data []byte, checksums bool) error {
	const mark = 0x7A7B7C7D
	// Data files and control files have the same mark, with other size codes.
	isLog := len(data) >= 32 && data[0] == 0 && isSizeCode(data[1])
	h.BigEndian = isLog && binary.BigEndian.Uint32(data[28:]) == mark
	if !isLog || h.U32(data, 28) != mark {
		if hasRedoHeader(data) {
			return errors.New("block 0 is damaged")
		}
		if len(data) >= 40 && string(data[32:40]) == "ORCLDISK" {
			return ErrASM
		}
		return ErrNotLog
	}
	switch h.BlockSize = int(h.U32(data, 20)); {
	case h.BlockSize != 512 && h.BlockSize != 1024 && h.BlockSize != maxBlockSize:
		return fmt.Errorf("block 0 is damaged: it gives a block size of %d", h.BlockSize)
	case len(data) < 2*h.BlockSize:
		return fmt.Errorf("it is cut short within its header, after %d bytes", len(data))
	case checksums && h.U16(data, 16) != 0 && !checksumHolds(data[:h.BlockSize]):
		return errors.New("block 0 is damaged: its checksum does not match")
	}
	return nil
}

func isSizeCode(code byte) bool { return code == 0x22 || code == 0x42 || code == 0x82 }

// hasRedoHeader reports whether block 1 is there, at any block size.
func hasRedoHeader(data []byte) bool {
	for _, size := range [...]int{512, 1024, maxBlockSize} {
		if len(data) >= 2*size && data[size] == 1 && isSizeCode(data[size+1]) && checksumHolds(data[size:2*size]) {
			return true
		}
	}
	return false
}

func (h *Header) parseRedoHeader(block []byte, checksums bool) error {
	h.Sequence = h.U32(block, 8)
	if err := h.checkBlock(block, 1, checksums); err != nil {
		return fmt.Errorf("block 1 is damaged: %w", err)
	}
	h.Version, h.DBID, h.Activation = h.U32(block, 20), h.U32(block, 24), h.U32(block, 52)
	name, _, _ := bytes.Cut(block[28:36], []byte{0})
	h.Database = string(bytes.TrimSpace(bytes.ToValidUTF8(name, []byte("?"))))
	h.EndBlock, h.Thread = h.U32(block, 156), h.U16(block, 176)
	h.Resetlogs, h.ResetlogsSCN, h.ParentResetlogs = h.U32(block, 160), h.scn(block, 164), h.U32(block, 292)
	h.FirstSCN, h.FirstTime = h.scn(block, 180), Clock(h.U32(block, 188))
	h.NextSCN, h.NextTime = h.scn(block, 192), Clock(h.U32(block, 200))
	const closedThread, noBlock = 0x1000, 0xFFFFFFFF
	h.EnabledSCN, h.Closed = h.scn(block, 208), h.U32(block, 236)&closedThread != 0
	if h.Current = h.EndBlock == noBlock || string(block[192:198]) == "\xFF\xFF\xFF\xFF\xFF\xFF"; h.Current {
		// Until the thread is closed, its SCN of closing is the log's first.
		h.Closed = h.EndBlock != noBlock && (h.Closed || h.scn(block, 220) > h.FirstSCN)
		h.EndBlock, h.NextSCN, h.NextTime = uint32(min(h.Size/int64(h.BlockSize), noBlock)), 0, 0
	}
	switch {
	case h.Version == 0 || h.Sequence == 0:
		return ErrUnused
	case h.Version < version11r2 || h.Version>>24 > newestMajor:
		return fmt.Errorf("it has the format of Oracle %s, and only 11.2 to %d are read", h.Release(), newestMajor)
	case h.EndBlock < FirstBlock || h.FirstSCN == 0 || h.NextSCN < h.FirstSCN && !h.Current:
		return fmt.Errorf("block 1 is damaged: it gives SCN %d to %d in %d blocks", h.FirstSCN, h.NextSCN, h.EndBlock)
	}
	return nil
}

var errNoBlockHeader = errors.New("it has no redo block header")

// errChecksum is the fault of a block whose words do not cancel out.
var errChecksum = errors.New("its checksum does not match")

func (h *Header) checkBlock(block []byte, number uint32, checksums bool) error {
	switch {
	case block[0] != 1 || !isSizeCode(block[1]):
		if block[0] == 0 && block[1] == 0 {
			return unwritten{errNoBlockHeader}
		}
		return errNoBlockHeader
	case checksums && !checksumHolds(block):
		if h.U16(block, 14) == 0 {
			return errors.New("it has no checksum; for a database with DB_BLOCK_CHECKSUM=OFF, add redo~checksums~no")
		}
		return errChecksum
	case h.U32(block, 4) != number:
		return fmt.Errorf("it calls itself block %d", h.U32(block, 4))
	case h.U32(block, 8) != h.Sequence:
		return unwritten{fmt.Errorf("it belongs to sequence %d", h.U32(block, 8))}
	}
	return nil
}

// checksumHolds reports whether the XOR of a block's 16-bit words is zero.
func checksumHolds(block []byte) bool {
	le := binary.LittleEndian
	var a, b uint64
	for ; len(block) >= 64; block = block[64:] {
		a ^= le.Uint64(block) ^ le.Uint64(block[8:]) ^ le.Uint64(block[16:]) ^ le.Uint64(block[24:])
		b ^= le.Uint64(block[32:]) ^ le.Uint64(block[40:]) ^ le.Uint64(block[48:]) ^ le.Uint64(block[56:])
	}
	a ^= b
	a ^= a >> 32
	return uint16(a^a>>16) == 0
}
