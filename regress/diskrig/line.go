package diskrig

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"syscall"
)

// order is what a Disk asks of its server. One field is set.
type order struct {
	Watch     *bool
	Limit     *int64
	PowerLoss *uint64
	LoseAll   bool
	Sync      bool
}

// line is one end of a connection between a Disk and its server.
type line struct {
	*os.File
	in     *json.Decoder
	asking sync.Mutex
}

func lineOn(file *os.File) *line { return &line{File: file, in: json.NewDecoder(file)} }

func newLine() (ours *line, theirs *os.File, err error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|socketFlags, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("connect to the disk's server: %w", err)
	}
	return lineOn(os.NewFile(uintptr(ends[0]), "disk")), os.NewFile(uintptr(ends[1]), "disk"), nil
}

func (l *line) send(message any) error    { return json.NewEncoder(l.File).Encode(message) }
func (l *line) receive(message any) error { return l.in.Decode(message) }

// ask sends a message, and waits until the other end has dealt with it.
func (l *line) ask(message any) error {
	l.asking.Lock()
	defer l.asking.Unlock()
	if err := l.send(message); err != nil {
		return err
	}
	return l.receive(new(string))
}
