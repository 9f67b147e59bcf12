package tns

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"strconv"
	"sync"
)

// Options says how a server listens.
type Options struct {
	// Major is the release that the server claims to be; 19 by default.
	Major int
	// TLS makes the port a TCPS one.
	TLS *tls.Config
	// Latin1 makes the database's character set WE8ISO8859P1. The backend still sees UTF-8.
	Latin1 bool
	// Port is 0 for a free one.
	Port int
	// Services, if there are any, are the only services and SIDs that the listener knows.
	Services []string
	// Redirect is an (ADDRESS=...) to which every client is sent on, as a SCAN listener does.
	Redirect string
}

// Server accepts connections on 127.0.0.1.
type Server struct {
	backend  Backend
	options  Options
	listener net.Listener
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu   sync.Mutex
	cuts map[net.Conn]func()
}

// Listen starts a server.
func Listen(backend Backend, o Options) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(o.Port)))
	if err != nil {
		return nil, err
	}
	o.Major = cmp.Or(o.Major, 19)
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{backend: backend, options: o, listener: listener, stop: stop, cuts: map[net.Conn]func(){}}
	s.running.Go(func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			s.running.Go(func() { s.serve(ctx, socket) })
		}
	})
	return s, nil
}

// Address returns HOST:PORT.
func (s *Server) Address() string { return s.listener.Addr().String() }

// CutAll drops every connection without a word. New ones are still accepted.
func (s *Server) CutAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cut := range s.cuts {
		cut()
	}
}

// Close drops every connection, and returns when their sessions are closed.
func (s *Server) Close() error {
	err := s.listener.Close()
	s.stop()
	s.running.Wait()
	return err
}

func (s *Server) serve(ctx context.Context, socket net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	cut := func() {
		_ = socket.Close()
		cancel()
	}
	context.AfterFunc(ctx, cut)
	s.mu.Lock()
	s.cuts[socket] = cut
	s.mu.Unlock()
	defer func() {
		cut()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.cuts, socket)
	}()

	stream := socket
	if s.options.TLS != nil {
		secured := tls.Server(socket, s.options.TLS)
		if secured.HandshakeContext(ctx) != nil {
			// Closing over unread bytes would reset the connection, and the client could miss the alert.
			_ = socket.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, socket)
			return
		}
		stream = secured
	}
	l := newLink(stream)
	service, err := l.accept(s.options)
	if err != nil {
		return
	}
	s.running.Go(func() {
		defer cancel()
		l.receive(ctx)
	})
	c := &connection{link: l, in: decoder{packets: l.data, charset: charsetUTF8, lobs: map[string]*lob{}}, cursors: map[int]*cursor{}}
	if s.options.Latin1 {
		c.in.charset = charsetLatin1
	}
	if c.login(s.backend, s.options.Major, service) {
		c.serve(ctx)
	}
}
