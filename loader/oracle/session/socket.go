package session

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/redoload/redoload/loader/trust"
)

const (
	dialLimit = 15 * time.Second
	// A mining query can be silent for many minutes, so only probes tell a dead host from a busy one.
	keepAliveIdle     = 30 * time.Second
	keepAliveInterval = 10 * time.Second
	keepAliveProbes   = 6

	tlsHandshakeRecord = 0x16
)

// socket dials for go-ora and keeps the connection, because closing it is the
// only way to interrupt a fetch. A listener's redirect dials a second time.
type socket struct {
	secure, local bool

	mu     sync.Mutex
	closed bool
	// abort ends the dial in progress, or closes the connection that it made.
	abort func()
}

// DialContext implements go-ora's dialer.
func (s *socket) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.onClose(cancel)
	dialer := net.Dialer{Timeout: dialLimit, KeepAliveConfig: net.KeepAliveConfig{
		Enable: true, Idle: keepAliveIdle, Interval: keepAliveInterval, Count: keepAliveProbes,
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s.onClose(func() { _ = conn.Close() })
	if s.local && leavesMachine(conn.LocalAddr(), conn.RemoteAddr()) {
		_ = conn.Close()
		return nil, plaintextError(address)
	}
	if s.secure {
		return &tlsOnly{Conn: conn, address: address}, nil
	}
	return conn, nil
}

// leavesMachine allows for a listener on loopback that redirects to its machine's own outside address.
func leavesMachine(from, to net.Addr) bool {
	here, _, _ := net.SplitHostPort(from.String())
	there, _, _ := net.SplitHostPort(to.String())
	return here != there && !trust.IsLoopback(there)
}

func (s *socket) onClose(abort func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abort = abort
	if s.closed {
		abort()
	}
}

func (s *socket) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.abort != nil {
		s.abort()
	}
}

func (s *socket) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

// tlsOnly sends nothing before a TLS handshake. go-ora would follow a redirect
// to a TCP address in plaintext.
type tlsOnly struct {
	net.Conn
	address string
	began   bool
}

func (c *tlsOnly) Write(p []byte) (int, error) {
	if !c.began && len(p) > 0 {
		if p[0] != tlsHandshakeRecord {
			return 0, plaintextError(c.address)
		}
		c.began = true
	}
	return c.Conn.Write(p)
}

// plaintextError is the address that a listener redirected to.
type plaintextError string

func (e plaintextError) Error() string {
	return "the listener redirects to " + string(e) + ", which is without TLS"
}
