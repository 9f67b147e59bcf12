package oraclerig

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// Fault makes statements fail.
type Fault struct {
	// Match is a part of the statement, in any case.
	Match string
	// Code is the ORA- error; 0 cuts the connection.
	Code int
	// AfterRows lets a query give so many rows first. A query with fewer is left alone.
	AfterRows int
	// Times is how many statements fail: 0 means one, and a negative number all of them.
	Times int
}

// Fail adds a fault.
func (s *Server) Fail(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &f)
}

// Faults returns how many faults are not used up.
func (s *Server) Faults() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.faults)
}

// CutAll drops every connection, as a network fault does.
func (s *Server) CutAll() { s.listener.CutAll() }

// Heal removes every fault.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

// fault uses the first fault that strikes a statement within so many rows, and returns its place and error.
func (s *Server) fault(sql string, rows int) (int, error) {
	for i, f := range s.faults {
		if f.AfterRows > rows || !strings.Contains(strings.ToUpper(sql), strings.ToUpper(f.Match)) {
			continue
		}
		if f.Times == 0 || f.Times == 1 {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		f.Times--
		if f.Code == 0 {
			return f.AfterRows, tns.ErrCut
		}
		return f.AfterRows, ora(f.Code)
	}
	return rows, nil
}

// backend keeps the methods of tns.Backend out of the Server's.
type backend struct{ server *Server }

func (b backend) Password(user string) (string, bool) {
	return b.server.Password(), user == b.server.User()
}

func (b backend) Connect(_, service string) (tns.Session, error) {
	s := b.server
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &session{server: s, service: service, incarnation: s.incarnation.number,
		pattern: regexp.MustCompile(tokenPattern), settings: map[string]string{"TIME_ZONE": "+00:00"}}
	switch cdb := s.options.PDB != ""; {
	case cdb && strings.EqualFold(service, s.options.PDB):
		c.container = Container
	case !strings.EqualFold(service, s.Service()) && (!s.outbound || service != QueueService):
		return nil, ora(12514)
	case cdb:
		c.container = rootContainer
	}
	return c, nil
}

// session is one connection's state.
type session struct {
	server      *Server
	service     string
	incarnation int
	container   int
	pattern     *regexp.Regexp
	settings    map[string]string
	mining      mining
}

func (c *session) inPDB() bool { return c.container > rootContainer }

// End has nothing to do, since a session cannot change data.
func (c *session) End(bool) error { return nil }

func (c *session) Close() {}

func (c *session) Execute(_ context.Context, sql string, binds []tns.Bind) (tns.Result, error) {
	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statements[sql] = true
	if c.incarnation != s.incarnation.number {
		return tns.Result{}, tns.ErrCut
	}
	if _, err := s.fault(sql, 0); err != nil {
		return tns.Result{}, err
	}
	statement, err := scan(c.pattern, sql, binds)
	switch {
	case err != nil:
	case statement.peek(0).is("SELECT"):
		return c.query(sql, statement)
	case statement.take("ALTER", "SESSION", "SET"):
		err = c.alter(statement)
	case statement.take("LOCK", "TABLE"):
		err = c.lock(statement)
	case statement.take("BEGIN"):
		err = c.call(statement)
	case len(statement) == 1 && (statement.take("COMMIT") || statement.take("ROLLBACK")):
	default:
		err = ora(900)
	}
	return tns.Result{}, err
}

func (c *session) query(sql string, statement tokens) (tns.Result, error) {
	text, args, err := translate(c, statement)
	if err != nil {
		return tns.Result{}, err
	}
	columns, rows, err := c.server.store.query(c, text, args...)
	if err != nil {
		return tns.Result{}, err
	}
	count, end := c.server.fault(sql, len(rows))
	if end == nil {
		end = io.EOF
	}
	return tns.Result{Columns: columns, Rows: &cursor{rows[:count], end}}, nil
}

func (c *session) alter(rest tokens) error {
	if rest.take("CONTAINER", "=") && len(rest) == 1 {
		return c.enter(rest.next().text)
	}
	known := []string{"NLS_DATE_FORMAT", "NLS_TIMESTAMP_FORMAT", "NLS_TIMESTAMP_TZ_FORMAT", "NLS_NUMERIC_CHARACTERS", "NLS_CALENDAR",
		"NLS_LANGUAGE", "NLS_DATE_LANGUAGE", "NLS_TERRITORY", "NLS_SORT", "NLS_COMP", "TIME_ZONE"}
	for first := true; first || len(rest) > 0; first = false {
		name := rest.next().text
		if !slices.Contains(known, name) || !rest.take("=") || len(rest) == 0 {
			return ora(2248, name)
		}
		value := rest.next()
		if text, literal := value.value.(string); literal {
			value.text = text
		}
		c.settings[name] = value.text
	}
	return nil
}

func (c *session) enter(name string) error {
	s := c.server
	switch {
	case s.options.Version < 12:
		return ora(2248, "CONTAINER")
	case s.options.PDB == "":
		return ora(65090)
	case !c.holds("SET CONTAINER"):
		return ora(1031)
	}
	for _, id := range []int{rootContainer, Container, otherContainer} {
		if s.containerName(id) == name {
			c.container, c.mining = id, mining{}
			return nil
		}
	}
	return ora(65011, name)
}

func (c *session) holds(privilege string) bool {
	_, rows, err := c.server.store.query(c, "SELECT 1 FROM SESSION_PRIVS WHERE PRIVILEGE = ?", privilege)
	return err == nil && len(rows) > 0
}

// lock checks the statement and holds nothing off: the test decides when a DDL is played.
func (c *session) lock(rest tokens) error {
	for more := true; more; more = rest.take(",") {
		if _, err := c.table(rest.name()); err != nil {
			return err
		}
	}
	if !rest.take("IN", "ROW", "SHARE", "MODE") {
		return unsupported("this lock mode")
	}
	if !rest.take("NOWAIT") && rest.take("WAIT") {
		rest.next()
	}
	if len(rest) > 0 {
		return ora(933)
	}
	return nil
}

func (c *session) table(owner, name string) (*table, error) {
	for _, t := range c.server.tables {
		if !t.dropped && t.Owner == owner && t.Name == name && c.container == c.server.container() {
			return t, nil
		}
	}
	return nil, ora(942, owner+"."+name)
}

// cursor gives the rows of a result, and then the error that ends it.
type cursor struct {
	rows [][][]byte
	end  error
}

func (c *cursor) Next(ctx context.Context) ([][]byte, error) {
	if ctx.Err() != nil {
		return nil, ora(1013)
	}
	if len(c.rows) == 0 {
		return nil, c.end
	}
	row := c.rows[0]
	c.rows = c.rows[1:]
	return row, nil
}

func (c *cursor) Close() { c.rows = nil }
