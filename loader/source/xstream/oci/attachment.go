package oci

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/redoload/redoload/loader/oracle/encode"
)

const (
	// The server ends a batch after this long. Only then does it hear of the watermark, and can the client detach.
	ackSeconds, idleSeconds = 1, 1
	// receiveTimeout bounds the wait on a dead network. A server may take minutes to start.
	receiveTimeout = 10 * time.Minute
	// grace is how long Close waits for the batch to end, and then for a call to be broken.
	grace = 2500 * time.Millisecond
	// readAhead is how many bytes of entries may wait.
	readAhead = 512 << 10
)

// Request says where and how to attach.
type Request struct {
	Descriptor, User, Password, Server string
	// Position is what to go on after. Without one, delivery begins with the commits at SCN,
	// in positions of Version; and without that, after the server's own low position.
	Position []byte
	SCN      uint64
	Version  uint8
	// Processed returns the position that the server may forget through, or nil. It is called on another goroutine.
	Processed func() []byte
}

// Attachment is one connection to an outbound server. A thread of its own makes all calls to the
// library but the break, and reads ahead. One goroutine uses it.
type Attachment struct {
	// arrived and taken wake the reader and the thread.
	arrived, taken chan struct{}
	attached       chan struct{}
	closing, ended chan struct{}
	made           time.Time

	mutex sync.Mutex
	// conn is set while a call can be broken.
	conn    *C.xs_conn
	waiting []byte
	err     error

	// unread is the rest of held.
	held   []byte
	unread entries
	event  Event
}

// Attach logs on and attaches. A failure of the library is an *Error.
func (l *Library) Attach(ctx context.Context, r Request) (*Attachment, error) {
	a := &Attachment{
		arrived: make(chan struct{}, 1), taken: make(chan struct{}, 1),
		attached: make(chan struct{}), closing: make(chan struct{}), ended: make(chan struct{}), made: time.Now(),
	}
	go a.serve(l, r)
	select {
	case <-a.attached:
		return a, nil
	case <-a.ended:
		if isClosed(a.attached) {
			return a, nil // Next gives what came before the failure
		}
		return nil, a.err
	case <-ctx.Done():
		close(a.closing)
		a.interrupt()
		return nil, ctx.Err()
	}
}

func (a *Attachment) serve(l *Library, r Request) {
	runtime.LockOSThread() // for good, so that the thread ends with what the library has put on it
	defer close(a.ended)
	c := (*C.xs_conn)(C.calloc(1, C.sizeof_xs_conn))
	c.oci = l.functions
	from, err := a.attach(c, r)
	if err == nil {
		close(a.attached)
		err = a.receive(c, from, r.Processed)
	}
	a.mutex.Lock()
	a.conn, a.err = nil, err
	a.mutex.Unlock()
	wake(a.arrived)
	C.xs_free(c)
}

func (a *Attachment) attach(c *C.xs_conn, r Request) (from []byte, err error) {
	descriptor, user, password, server := C.CString(r.Descriptor), C.CString(r.User), C.CString(r.Password), C.CString(r.Server)
	defer func() {
		for _, text := range []*C.char{descriptor, user, password, server} {
			C.free(unsafe.Pointer(text))
		}
	}()
	if C.xs_logon(c, descriptor, user, password, ackSeconds, idleSeconds, C.u32(receiveTimeout.Milliseconds())) != 0 {
		return nil, failure(c)
	}
	a.mutex.Lock()
	a.conn = c
	a.mutex.Unlock()
	if from = r.Position; len(from) == 0 && r.SCN != 0 {
		var number [22]byte
		var size C.u16
		number[0] = byte(copy(number[1:], encode.Uint(nil, r.SCN)))
		if from = make([]byte, C.XS_POSITION); C.xs_position(c, first(number[:]), C.u8(r.Version), first(from), &size) != 0 {
			return nil, failure(c)
		}
		from = from[:size]
	}
	if isClosed(a.closing) {
		return nil, context.Canceled
	}
	if C.xs_attach(c, server, first(from), C.u16(len(from))) != 0 {
		return nil, failure(c)
	}
	return from, nil
}

// receive reads until Close has been called and a batch has ended.
func (a *Attachment) receive(c *C.xs_conn, from []byte, processed func() []byte) error {
	var began time.Time
	var low []byte
	for {
		if c.in_batch == 0 {
			// In this order, all that was processed before Close is acknowledged.
			closing := isClosed(a.closing)
			if p := processed(); bytes.Compare(p, from) >= 0 && bytes.Compare(p, low) > 0 {
				if low = p; C.xs_set_low(c, first(p), C.u16(len(p))) != 0 {
					return failure(c)
				}
			}
			if began = time.Now(); closing && C.xs_detach(c) != 0 {
				return failure(c)
			} else if closing {
				return nil
			}
		}
		if C.xs_receive(c) != 0 {
			return failure(c)
		}
		a.offer(unsafe.Slice((*byte)(c.entry), c.size), c.in_batch == 0, began)
	}
}

// offer waits for room. After Close, entries are dropped.
func (a *Attachment) offer(entry []byte, endsBatch bool, began time.Time) {
	if isClosed(a.closing) {
		return
	}
	a.mutex.Lock()
	if a.waiting = append(a.waiting, entry...); endsBatch {
		a.waiting = binary.NativeEndian.AppendUint64(a.waiting, uint64(began.Sub(a.made)))
	}
	full := len(a.waiting) >= readAhead
	a.mutex.Unlock()
	for wake(a.arrived); full; {
		select {
		case <-a.taken:
		case <-a.closing:
			return
		}
		a.mutex.Lock()
		full = len(a.waiting) >= readAhead
		a.mutex.Unlock()
	}
}

// Next returns the next event, or nil if none has come by the deadline. After an error of the library, only Close is left.
func (a *Attachment) Next(ctx context.Context, deadline time.Time) (*Event, error) {
	for len(a.unread) == 0 {
		a.mutex.Lock()
		a.held, a.waiting = a.waiting, a.held[:0]
		err := a.err
		a.mutex.Unlock()
		if a.unread = a.held; len(a.unread) > 0 {
			wake(a.taken)
			break
		} else if err != nil {
			return nil, err
		}
		select {
		case <-a.arrived:
		case <-time.After(time.Until(deadline)):
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if a.unread.read(&a.event); a.event.Kind == BatchEnd {
		a.event.Began = a.made.Add(time.Duration(a.unread.number()))
	}
	return &a.event, nil
}

// Close hands over the processed position and detaches. If the batch does not end soon,
// the connection is broken, and the server is left with an earlier position.
func (a *Attachment) Close() error {
	close(a.closing)
	if !endsWithin(a.ended, grace) {
		a.interrupt()
		return errors.New("the server did not end its batch in time")
	}
	return a.err
}

// interrupt leaves a thread behind whose call cannot be broken. That one cleans up when the call returns.
func (a *Attachment) interrupt() {
	go func() {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		if a.conn != nil {
			C.xs_break(a.conn)
		}
	}()
	endsWithin(a.ended, grace)
}

func failure(c *C.xs_conn) error {
	return &Error{Code: int(c.code), Call: C.GoString(c.call), Text: strings.Join(strings.Fields(C.GoString(&c.message[0])), " ")}
}

// first is nil for no bytes.
func first(data []byte) *C.u8 {
	if len(data) == 0 {
		return nil
	}
	return (*C.u8)(&data[0])
}

func wake(sleeper chan struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func endsWithin(c chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}
