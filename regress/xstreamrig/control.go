package xstreamrig

import (
	"os"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// control is memory that the server shares with its clients. rig.h has the same layout.
type control []atomic.Int64

const (
	wordShipped = iota
	wordSCN
	wordDown
	wordOutages
	wordBlocked
	wordWaiting
	wordVersion
	wordBatch
	wordSecond
	wordBatches
	wordCommits
	wordFaults

	wordsPerFault = 3
	controlBytes  = 4096
)

func (c control) get(word int) int64        { return c[word].Load() }
func (c control) set(word int, value int64) { c[word].Store(value) }

func (s *Server) mapControl() {
	file, err := os.Create(s.path("control"))
	s.must(err)
	defer file.Close()
	s.must(file.Truncate(controlBytes))
	memory, err := syscall.Mmap(int(file.Fd()), 0, controlBytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	s.must(err)
	s.t.Cleanup(func() { s.must(syscall.Munmap(memory)) })
	s.control = unsafe.Slice((*atomic.Int64)(unsafe.Pointer(&memory[0])), controlBytes/8)
	s.control.set(wordVersion, int64(s.options.Version))
	s.control.set(wordBatch, int64(s.options.Batch))
	s.control.set(wordSecond, s.options.Second.Milliseconds())
}

// Batches counts those that have ended, for all clients.
func (s *Server) Batches() int { return int(s.control.get(wordBatches)) }

// Commits counts the COMMIT records that clients have received, repeats too.
func (s *Server) Commits() int { return int(s.control.get(wordCommits)) }

// Call is one that can be made to fail.
type Call int

// The calls. Connect is OCIServerAttach, and Attach is OCIXStreamOutAttach.
const (
	Connect Call = iota
	Logon
	Attach
	Receive
	Chunk
	Watermark
	Detach
)

// Fault is an ORA- error that a call is to give. Once attached, it also ends the connection.
type Fault struct {
	Call Call
	Code int
	// After lets so many calls pass first. Times is 1 by default, and -1 for ever.
	After, Times int
}

// Warning is a Code for Receive, which then does its work and returns OCI_SUCCESS_WITH_INFO.
const Warning = -1

// Fail replaces the fault of a call. One without a Code clears it.
func (s *Server) Fail(f Fault) {
	if f.Code == 0 {
		f.Times = 0
	} else if f.Times == 0 {
		f.Times = 1
	}
	after := wordFaults + int(f.Call)*wordsPerFault
	s.control.set(after+1, 0)
	s.control.set(after, int64(f.After))
	s.control.set(after+2, int64(f.Code))
	s.control.set(after+1, int64(f.Times))
}

// Block makes a receive wait as on a dead network, until OCIBreak, its time-out or Unblock.
func (s *Server) Block() {
	s.control.set(wordWaiting, 0)
	s.control.set(wordBlocked, 1)
}

// Blocked reports whether a receive has met the Block.
func (s *Server) Blocked() bool { return s.control.get(wordWaiting) != 0 }

// Unblock lets receives go on.
func (s *Server) Unblock() { s.control.set(wordBlocked, 0) }

// Occupy attaches another client, until leave is called. It waits for the present one to go.
func (s *Server) Occupy() (leave func()) {
	file, err := os.Open(s.path("client"))
	s.must(err)
	s.must(syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	return func() {
		s.must(syscall.Flock(int(file.Fd()), syscall.LOCK_UN))
		s.must(file.Close())
	}
}
