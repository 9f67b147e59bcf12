// Package dbrig runs real database servers for tests, on loopback and in a temporary folder.
package dbrig

import (
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// The login that owns every database.
const (
	User     = "loader"
	Password = "login-s3cr3t"
)

const startLimit = 2 * time.Minute

// Server is one database server. It ends with the test that started it, so share it among subtests.
type Server struct {
	// Address is HOST:PORT.
	Address string
	// Dir holds its files, and belongs to the user that it runs as.
	Dir string

	// scheme starts a control file's URL, and driver is database/sql's name for it.
	scheme, driver string
	// source is the driver's address of a database, with all rights. The name "" is one that always exists.
	source func(database string) string
	// creation returns the statements that make a database for User.
	creation func(database string) []string
	// command is the server's program and arguments, and halt a signal that ends it at once.
	command []string
	halt    syscall.Signal

	process   *os.Process
	ended     chan struct{}
	databases atomic.Int64
}

// Database is an empty database of its own.
type Database struct {
	Name string
	// URL is for a control file, and holds User and Password.
	URL string
	// DB looks from outside, with all rights.
	DB *sql.DB
}

// newServer gives a server its folder and a free port.
func newServer(t testing.TB) *Server {
	t.Helper()
	// Another user cannot reach into t.TempDir.
	dir, err := os.MkdirTemp("", "redoload-db-") //nolint:usetesting // see above
	must(t, err)
	s := &Server{Dir: dir}
	t.Cleanup(func() {
		s.Stop()
		_ = os.RemoveAll(dir)
	})
	must(t, handOver(dir))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s.Address = listener.Addr().String()
	must(t, listener.Close())
	return s
}

// Port is that of Address.
func (s *Server) Port() string {
	_, port, _ := net.SplitHostPort(s.Address)
	return port
}

// WriteFile puts a file in Dir that only the server can read, and returns its path.
func (s *Server) WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(s.Dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	must(t, handOver(path))
	return path
}

func (s *Server) program(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.SysProcAttr = s.Dir, unprivileged(s.halt)
	return cmd
}

// run runs a program to its end, as the server's user.
func (s *Server) run(t testing.TB, args ...string) {
	t.Helper()
	if out, err := s.program(args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
}

// Start starts the server again after Stop, and waits until it answers.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	log, err := os.OpenFile(filepath.Join(s.Dir, "server.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	must(t, err)
	defer log.Close()
	cmd, started, ended := s.program(s.command...), make(chan error), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	go func() {
		// The parent that the child dies with is this thread, so it must outlive the child.
		runtime.LockOSThread()
		defer close(ended)
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait()
		}
	}()
	must(t, <-started)
	s.process, s.ended = cmd.Process, ended

	db, err := sql.Open(s.driver, s.source(""))
	must(t, err)
	defer db.Close()
	limit := time.After(startLimit)
	for err := db.Ping(); err != nil; err = db.Ping() {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ended:
		case <-limit:
		}
		text, _ := os.ReadFile(log.Name())
		t.Fatalf("%s does not answer: %v\n%s", s.command[0], err, text[max(0, len(text)-4000):])
	}
}

// Stop ends the server as a crash would.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Signal(s.halt) // it may have ended already
		<-s.ended
		s.process = nil
	}
}

// NewDatabase makes a database, which lasts as long as the server. Tests may call it side by side.
func (s *Server) NewDatabase(t testing.TB) Database {
	t.Helper()
	name := fmt.Sprintf("copy%d", s.databases.Add(1))
	admin, err := sql.Open(s.driver, s.source(""))
	must(t, err)
	defer admin.Close()
	for _, statement := range s.creation(name) {
		_, err := admin.Exec(statement)
		must(t, err)
	}
	db, err := sql.Open(s.driver, s.source(name))
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	address := url.URL{Scheme: s.scheme, User: url.UserPassword(User, Password), Host: s.Address, Path: name}
	return Database{Name: name, URL: address.String(), DB: db}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
