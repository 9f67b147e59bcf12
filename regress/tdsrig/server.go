// Package tdsrig stands in for SQL Server. It speaks TDS to the real driver, translates the little
// T-SQL that it knows, refuses the rest, and keeps the rows in SQLite. It is written from the manuals,
// and shares no code with the product. Unlike the real server, it lets only one transaction write to a
// database at a time, never blocks a reader, and lets a unique index hold many NULLs.
package tdsrig

import (
	"crypto/tls"
	"database/sql"
	"errors"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
)

// The one login. Every server starts with the database master.
const (
	User     = "loader"
	Password = "p@ss;w}rd"
)

// Fault is something that goes wrong once.
type Fault uint8

// The faults.
const (
	// Deadlock makes the request's transaction the victim.
	Deadlock Fault = iota + 1
	// CutBefore and CutAfter close the connection without a reply, before or after the request has run.
	CutBefore
	CutAfter
)

// Server is a running stand-in.
type Server struct {
	dir      string
	tls      *tls.Config
	listener net.Listener
	running  sync.WaitGroup
	// tokens has those of each text that has come.
	tokens sync.Map

	mu         sync.Mutex
	databases  map[string]*sql.DB
	conns      map[net.Conn]bool
	statements map[string]bool
	planned    map[string]plannedFault
}

type plannedFault struct {
	fault Fault
	part  string
}

// Start listens on loopback, and keeps its databases in dir. Without a configuration it has no TLS.
func Start(dir string, secure *tls.Config) (*Server, error) {
	s := &Server{dir: dir, tls: secure, databases: map[string]*sql.DB{}, conns: map[net.Conn]bool{},
		statements: map[string]bool{}, planned: map[string]plannedFault{}}
	err := s.createDatabase("master")
	if err == nil {
		s.listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, err
	}
	s.running.Go(func() {
		for {
			conn, err := s.listener.Accept()
			if err != nil {
				return
			}
			s.locked(func() { s.conns[conn] = true })
			s.running.Go(func() {
				(&session{server: s, stream: conn}).serve(conn)
				s.locked(func() { delete(s.conns, conn) })
			})
		}
	})
	return s, nil
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Addr is the host and port.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Close ends every connection.
func (s *Server) Close() error {
	err := s.listener.Close()
	s.locked(func() {
		for conn := range s.conns {
			_ = conn.Close()
		}
	})
	s.running.Wait()
	for _, db := range s.databases {
		err = errors.Join(err, db.Close())
	}
	return err
}

// Statements returns each different batch that has come, and the declarations of its parameters as a DECLARE.
func (s *Server) Statements() (all []string) {
	s.locked(func() { all = slices.Sorted(maps.Keys(s.statements)) })
	return all
}

// Inject plans a fault for the database's next request whose text has this part. A commit's text is COMMIT.
func (s *Server) Inject(database string, fault Fault, part string) {
	s.locked(func() { s.planned[database] = plannedFault{fault, part} })
}

// received records a request, and returns its fault or 0.
func (s *Server) received(database, text string) (fault Fault) {
	s.locked(func() {
		s.statements[text] = true
		if planned, ok := s.planned[database]; ok && strings.Contains(text, planned.part) {
			fault = planned.fault
			delete(s.planned, database)
		}
	})
	return fault
}
