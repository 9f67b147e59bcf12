// Package oraclerig is a stand-in for an Oracle database that go-ora can log in to,
// query and mine. Its views and tables are tables in SQLite, so a client's
// predicates are evaluated and not matched as text. What it cannot evaluate it
// refuses with an ORA- error. It follows Oracle's manuals and published
// observations, and shares no code with the product.
//
// The methods that drive a Server panic when they are misused, which is a fault in the test.
package oraclerig

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// Options describe the database. The zero value is a 19c non-CDB with one thread.
type Options struct {
	// Name and DBID default to the constants of those names.
	Name string
	DBID int
	// Version is 11, 12, 19 or 23.
	Version int
	// PDB makes the database a CDB, with the tables in a PDB of this name. A second
	// PDB then repeats some of the transactions, with the same XIDs and object ids.
	PDB     string
	Threads int
	// User and Password default to LOADER (C##LOADER in a CDB) and "secret".
	User, Password string
	TLS            *tls.Config
	// Port is 0 for a free one.
	Port int
	// LogRows switches a thread's log once it has so many rows; 0 never does.
	LogRows int
	// LateFlush keeps a transaction's rows out of the log until it ends or the log switches.
	LateFlush bool
	// MinesOldIncarnations lets the logs from before a Failover be mined, apart from the new ones.
	// Whether Oracle does with the online catalog is not known, so a client must cope with both.
	MinesOldIncarnations bool
	// Seed and Awkward choose among the forms that LogMiner's rows can take.
	Seed    uint64
	Awkward bool
	// StartSCN is where the first logs begin; the default suits model.NewClock.
	StartSCN uint64
	// Zone is the host's time zone; the default is UTC.
	Zone *time.Location
}

// The database's identity.
const (
	Name = "ORCL"
	DBID = 1_700_000_001
	// Container is the CON_ID of Options.PDB.
	Container = 3

	rootContainer  = 1
	otherContainer = 4
	rootName       = "CDB$ROOT"
	otherName      = "OTHERPDB"
)

// Server is a running database. It is safe for use by several goroutines.
type Server struct {
	options  Options
	listener *tns.Server

	mu    sync.Mutex
	store *store
	views map[string]view
	// scn is CURRENT_SCN, and now the time of the last event.
	scn, oldestUndo uint64
	now             time.Time
	moments         []moment

	renderer    *mined.Renderer
	open        map[model.XID]*transaction
	begun       int
	records     []*record
	logs        []*redoLog
	threads     []*thread
	incarnation incarnation

	// created and history are what a failover rebuilds the tables from.
	created     []*model.Table
	history     []model.Change
	tables      map[uint32]*table
	truncations uint32

	faults     []*Fault
	statements map[string]bool
	closed     bool

	// downstream receives this database's redo, unless that is held.
	downstream *Server
	held       bool
	// source is the database whose redo this one receives.
	source   *Server
	realTime bool
	received map[*redoLog]bool
	foreign  foreign
	outbound bool
}

// Start opens a database with no tables, and listens on loopback.
func Start(o Options) (*Server, error) {
	clock := model.NewClock()
	o.Name, o.DBID = cmp.Or(o.Name, Name), cmp.Or(o.DBID, DBID)
	o.Version, o.Threads, o.PDB = cmp.Or(o.Version, 19), max(o.Threads, 1), strings.ToUpper(o.PDB)
	o.StartSCN, o.Zone, o.Password = cmp.Or(o.StartSCN, clock.SCN), cmp.Or(o.Zone, time.UTC), cmp.Or(o.Password, "secret")
	if o.PDB != "" {
		o.User = cmp.Or(o.User, "C##LOADER")
	}
	o.User = strings.ToUpper(cmp.Or(o.User, "LOADER"))
	if release(o.Version) == "" {
		return nil, fmt.Errorf("version %d is not one of 11, 12, 19 and 23", o.Version)
	}
	if o.Version == 11 && o.PDB != "" {
		return nil, fmt.Errorf("version 11 has no containers, so it cannot have the PDB %s", o.PDB)
	}
	s := &Server{
		options: o, scn: o.StartSCN, now: clock.Time, moments: []moment{{o.StartSCN, clock.Time}},
		renderer: mined.NewRenderer(mined.Options{Seed: o.Seed, Awkward: o.Awkward}),
		open:     map[model.XID]*transaction{}, tables: map[uint32]*table{}, statements: map[string]bool{},
	}
	var err error
	if s.store, err = openStore(); err != nil {
		return nil, err
	}
	s.change(func() {
		s.createViews()
		s.describeDatabase()
		s.describeInstances()
		s.resetLogs(1)
	})
	if s.listener, err = tns.Listen(backend{s}, tns.Options{Major: o.Version, TLS: o.TLS, Port: o.Port}); err != nil {
		s.store.close()
		return nil, err
	}
	return s, nil
}

func release(version int) string {
	return map[int]string{11: "11.2.0.4.0", 12: "12.2.0.1.0", 19: "19.0.0.0.0", 23: "23.0.0.0.0"}[version]
}

// Close cuts every connection and frees the database.
func (s *Server) Close() {
	s.listener.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.store.close()
}

// Address returns HOST:PORT.
func (s *Server) Address() string { return s.listener.Address() }

// Service returns the service of the database, which in a CDB leads to the root.
// The PDB's name is a service too.
func (s *Server) Service() string { return s.options.Name }

// User returns the name to log in with.
func (s *Server) User() string { return s.options.User }

// Password returns the user's password.
func (s *Server) Password() string { return s.options.Password }

// ControlLines returns the lines of a control file that mine this database. With
// TLS, the caller adds oracle~tls and oracle~wallet.
func (s *Server) ControlLines() []string {
	lines := []string{
		"input~logminer",
		"oracle~connect~" + s.Address() + "/" + s.Service(),
		"oracle~user~" + s.User(),
		"oracle~password~" + s.Password(),
	}
	if s.options.PDB != "" {
		lines = append(lines, "oracle~pdb~"+s.options.PDB)
	}
	if d := s.downstream; d != nil {
		lines = append(lines, "downstream~connect~"+d.Address()+"/"+d.Service(), "downstream~dbname~"+d.options.Name)
	}
	return lines
}

// SCN returns CURRENT_SCN.
func (s *Server) SCN() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scn
}

// Advance moves CURRENT_SCN with no redo. Events that are played afterwards must
// not lie before it, so move the model's clock too.
func (s *Server) Advance(scns uint64) { s.change(func() { s.scn += scns }) }

// ForgetUndo makes a query AS OF an earlier SCN fail with ORA-01555.
func (s *Server) ForgetUndo(beforeSCN uint64) { s.change(func() { s.oldestUndo = beforeSCN }) }

// Exec runs SQLite's SQL on the tables behind the views, which have the views' names:
//
//	DELETE FROM SESSION_PRIVS WHERE PRIVILEGE = 'LOGMINING'
//	UPDATE V$THREAD SET STATUS = 'CLOSED' WHERE "THREAD#" = 2
func (s *Server) Exec(sqliteSQL string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.script(sqliteSQL)
}

// Statements returns every distinct statement received, sorted.
func (s *Server) Statements() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.statements))
}

// change runs edit so that sessions see all of it or none.
func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store.exec("BEGIN")
	defer s.store.exec("COMMIT")
	edit()
	s.store.exec(`UPDATE V$DATABASE SET CURRENT_SCN = ?`, s.scn)
	// All redo up to CURRENT_SCN counts as written, as it soon is in an idle database.
	s.store.exec(`UPDATE V$THREAD SET "LAST_REDO_CHANGE#" = ?, LAST_REDO_TIME = ? WHERE STATUS = 'OPEN'`, s.scn+1, s.date(s.now))
	s.ship()
}

// date returns the DATE that the host's clock shows at t.
func (s *Server) date(t time.Time) string {
	return tag(tns.Date, model.Date(t.In(s.options.Zone)).Stored)
}

// container returns the CON_ID of the tables.
func (s *Server) container() int {
	if s.options.PDB == "" {
		return 0
	}
	return Container
}

func (s *Server) containerName(id int) string {
	return map[int]string{0: s.options.Name, rootContainer: rootName, Container: s.options.PDB, otherContainer: otherName}[id]
}
