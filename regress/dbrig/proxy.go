package dbrig

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy stands between clients and a server, and spoils their connections on demand.
type Proxy struct {
	// Address is HOST:PORT.
	Address string
	// Silent swallows all that clients send while it is set, as a server that hangs would.
	Silent atomic.Bool

	trap  atomic.Pointer[trap]
	pace  atomic.Pointer[func(int)]
	mutex sync.Mutex
	conns []net.Conn
}

type trap struct {
	word   []byte
	spring func(deliver func())
}

// NewProxy lasts until the test ends.
func NewProxy(t testing.TB, server string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &Proxy{Address: listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.relay(client, server)
		}
	}()
	return p
}

// Cut breaks all connections.
func (p *Proxy) Cut() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
}

// CutAt cuts off the next client that sends a word, which is in lower case and matches any. The server notices
// only when spring returns. If spring calls deliver, the server gets that request, and answers it to nobody.
func (p *Proxy) CutAt(word string, spring func(deliver func())) {
	p.trap.Store(&trap{[]byte(word), spring})
}

// Pace has wait called with the size of all that clients send, before it is passed on.
func (p *Proxy) Pace(wait func(bytes int)) { p.pace.Store(&wait) }

func (p *Proxy) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	p.mutex.Lock()
	p.conns = append(p.conns, client, server)
	p.mutex.Unlock()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer client.Close()
		_, _ = io.Copy(struct{ io.Writer }{client}, struct{ io.Reader }{server})
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		if wait := p.pace.Load(); wait != nil {
			(*wait)(n)
		}
		switch set := p.trap.Load(); {
		case err != nil:
			return
		case set != nil && bytes.Contains(bytes.ToLower(buffer[:n]), set.word) && p.trap.CompareAndSwap(set, nil):
			_ = client.Close()
			set.spring(func() {
				_, _ = server.Write(buffer[:n])
				<-ended // the answer cannot be passed on
			})
			return
		case !p.Silent.Load():
			_, _ = server.Write(buffer[:n]) // a failure ends the copy above
		}
	}
}
