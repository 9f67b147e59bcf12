package sqldb

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/redoload/redoload/loader/change"
)

const (
	// connectLimit is how long a server may take to let a new connection in.
	connectLimit = 30 * time.Second
	// keepAlive is the pause before each of the probes that find a dead host.
	keepAlive = 15 * time.Second
)

// sockets dials a dialect's connections, so that all can be cut. No context does that: drivers ignore
// some, and the applier has none. Its zero value is ready.
type sockets struct {
	mutex sync.Mutex
	live  map[*socket]bool
}

type socket struct {
	net.Conn
	owner *sockets
}

// DialContext is for the driver.
func (s *sockets) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: connectLimit, KeepAlive: keepAlive}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.live == nil {
		s.live = map[*socket]bool{}
	}
	dialed := &socket{conn, s}
	s.live[dialed] = true
	return dialed, nil
}

func (s *socket) Close() error {
	s.owner.mutex.Lock()
	delete(s.owner.live, s)
	s.owner.mutex.Unlock()
	return s.Conn.Close()
}

// cut reports whether there was any connection.
func (s *sockets) cut() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for dialed := range s.live {
		_ = dialed.Conn.Close() // its driver gets the error
	}
	return len(s.live) > 0
}

// watch guards a call against a server that has gone silent. A statement may rightly take hours, so
// no time limit will do. Instead, while the call lasts, the server must let a new connection in now and then.
// The result ends the watch, and takes the call's error.
func (t *Target) watch() (end func(*error)) {
	ctx, cancel := context.WithCancel(context.Background())
	silent := make(chan bool, 1)
	timer := time.AfterFunc(t.patience, func() {
		cut := false
		for ctx.Err() == nil {
			cut = t.isSilent(ctx) && t.dialect.cut() || cut
			select {
			case <-ctx.Done():
			case <-time.After(t.patience):
			}
		}
		silent <- cut
	})
	return func(err *error) {
		cancel()
		if !timer.Stop() && <-silent && *err != nil {
			*err = change.Errorf(change.Passing, "%s has not answered for %s", t.dialect, 2*t.patience).
				WithCure("check the server and the network")
		}
	}
}

// isSilent takes any answer for a sign of life, also a refusal.
func (t *Target) isSilent(ctx context.Context) bool {
	db, err := t.dialect.open(accessRead)
	if err != nil {
		return false
	}
	answer := make(chan error, 1)
	go func() { // not every driver heeds the context
		defer db.Close()
		answer <- db.PingContext(ctx)
	}()
	select {
	case err := <-answer:
		late, ok := errors.AsType[net.Error](err)
		return ok && late.Timeout()
	case <-time.After(t.patience):
		return true
	case <-ctx.Done():
		return false
	}
}
