// Package oracletarget stands in for an Oracle database that is written to. The real
// go-ora logs in to it, and it applies the SQL to tables in SQLite by Oracle's rules.
// What it does not understand, it refuses. It shares no code with the product.
//
// Each service name is a database of its own. A transaction that writes locks the whole of it.
package oracletarget

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"modernc.org/sqlite"

	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// Password is every user's.
const Password = "t1ger/@?"

// Server is a running stand-in.
type Server struct {
	*tns.Server
	dir     string
	options tns.Options

	mu         sync.Mutex
	databases  map[string]*database
	statements map[string]bool
}

// Fault decides what happens to a statement, or to "COMMIT" and then "COMMITTED": nil lets it
// pass. tns.ErrCut drops the connection, and an error from Ora undoes the statement alone.
type Fault func(statement string) error

type database struct {
	*sql.DB
	mu     sync.Mutex
	tables map[string]*table
	// version counts the DDL, and names the constraints.
	version int
	fault   Fault
}

// Start keeps its databases in dir.
func Start(dir string, options tns.Options) (s *Server, err error) {
	options.Major = cmp.Or(options.Major, 19)
	s = &Server{dir: dir, options: options, databases: map[string]*database{}, statements: map[string]bool{}}
	s.Server, err = tns.Listen(s, options)
	return s, err
}

// Close ends all sessions.
func (s *Server) Close() error {
	err := s.Server.Close()
	for _, db := range s.databases {
		err = errors.Join(err, db.Close())
	}
	return err
}

// Statements returns each text that has come, once.
func (s *Server) Statements() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.statements))
}

// Inject sets the fault of a service. Its calls do not overlap.
func (s *Server) Inject(service string, fault Fault) error {
	db, err := s.database(service)
	if err == nil {
		db.mu.Lock()
		defer db.mu.Unlock()
		db.fault = fault
	}
	return err
}

func (db *database) injected(statement string) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.fault == nil {
		return nil
	}
	return db.fault(statement)
}

// Password implements tns.Backend.
func (*Server) Password(string) (string, bool) { return Password, true }

// file is a database/sql connector whose driver has Oracle's functions.
type file string

func (f file) Connect(context.Context) (driver.Conn, error) {
	return f.Driver().Open("file:" + string(f) + "?_pragma=busy_timeout(200)&_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)&_pragma=foreign_keys(1)")
}

func (file) Driver() driver.Driver {
	d := &sqlite.Driver{}
	d.MustRegisterScalarFunction("oracle", -1, call)
	return d
}

func (s *Server) database(service string) (*database, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if db := s.databases[service]; db != nil {
		return db, nil
	}
	opened := sql.OpenDB(file(filepath.Join(s.dir, strconv.Itoa(len(s.databases))+".db")))
	s.databases[service] = &database{DB: opened, tables: map[string]*table{}}
	_, err := opened.ExecContext(context.Background(), dictionary(s.options.Major))
	return s.databases[service], err
}

// Connect implements tns.Backend.
func (s *Server) Connect(user, service string) (tns.Session, error) {
	db, err := s.database(service)
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(context.Background())
	return &session{server: s, db: db, conn: conn, user: user}, err
}

// session starts with a decimal comma, as after a logon trigger.
type session struct {
	server       *Server
	db           *database
	conn         *sql.Conn
	user         string
	open         bool
	decimalPoint bool
	// translated holds for the database's version in seen.
	translated map[string]string
	seen       int
}

func (s *session) End(commit bool) error {
	if !commit {
		return s.end("ROLLBACK")
	}
	if err := s.db.injected("COMMIT"); err != nil {
		return err
	}
	return errors.Join(s.end("COMMIT"), s.db.injected("COMMITTED"))
}

func (s *session) end(how string) (err error) {
	if s.open {
		_, err = s.conn.ExecContext(context.Background(), how)
	}
	s.open = false
	return err
}

func (s *session) Close() {
	_ = s.end("ROLLBACK")
	_ = s.conn.Close()
}

// begin waits for the lock without a limit, as Oracle does.
func (s *session) begin(ctx context.Context) error {
	for !s.open {
		_, err := s.conn.ExecContext(context.Background(), "BEGIN IMMEDIATE")
		if s.open = err == nil; !s.open && (ctx.Err() != nil || !strings.Contains(err.Error(), "SQLITE_BUSY")) {
			return cmp.Or(ctx.Err(), err)
		}
	}
	return nil
}

func (s *session) Execute(ctx context.Context, text string, binds []tns.Bind) (result tns.Result, err error) {
	defer func() {
		if p := recover(); p != nil {
			failure, ok := p.(*tns.Error)
			if !ok {
				failure = Ora(900, fmt.Sprint("invalid SQL statement: ", p))
			}
			err = failure
		}
		err = asOra(err, text)
	}()
	if text == "SELECT SYSTIMESTAMP FROM DUAL" { // the driver's own
		row := [][]byte{{120, 126, 1, 1, 1, 1, 1, 0, 0, 0, 0, 20, 60}}
		return tns.Result{Columns: []tns.Column{{Name: "NOW", Type: tns.TimestampZoned}}, Rows: &rows{row}}, nil
	}
	s.server.mu.Lock()
	s.server.statements[text] = true
	s.server.mu.Unlock()
	if err := s.db.injected(text); err != nil {
		return result, err
	}
	switch verb, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(text)), " "); verb {
	case "CREATE", "ALTER", "DROP":
		return result, s.define(ctx, s.parse(text))
	case "SELECT":
		return s.query(s.translate(text, len(binds)), receive(binds))
	}
	translated := s.translate(text, len(binds))
	if err := s.begin(ctx); err != nil {
		return result, err
	}
	done, err := s.conn.ExecContext(context.Background(), translated, receive(binds)...)
	if err != nil {
		return result, err
	}
	n, err := done.RowsAffected()
	return tns.Result{Affected: int(n)}, err
}

// Ora returns an ORA- error.
func Ora(code int, text string) *tns.Error {
	return &tns.Error{Code: code, Text: fmt.Sprintf("ORA-%05d: %s", code, text)}
}

// refuse ends a statement, from any depth.
func refuse(code int, format string, args ...any) { panic(Ora(code, fmt.Sprintf(format, args...))) }

func asOra(err error, statement string) error {
	if _, ok := errors.AsType[*sqlite.Error](err); !ok {
		return err
	}
	text := err.Error()
	if m := regexp.MustCompile(`ORA-(\d{5}): (.*?)( \(\d+\))?$`).FindStringSubmatch(text); m != nil {
		code, _ := strconv.Atoi(m[1])
		return Ora(code, m[2])
	}
	has := func(part string) bool { return strings.Contains(text, part) }
	switch {
	case has("UNIQUE constraint"):
		return Ora(1, "unique constraint violated")
	case has("FOREIGN KEY") && strings.HasPrefix(statement, "DELETE"):
		return Ora(2292, "integrity constraint violated - child record found")
	case has("FOREIGN KEY"):
		return Ora(2291, "integrity constraint violated - parent key not found")
	case has("no such column"):
		return Ora(904, "invalid identifier: "+text)
	case has("no such savepoint"):
		return Ora(1086, "savepoint never established in this session or is invalid")
	}
	return Ora(933, "SQL command not properly ended: "+text)
}
