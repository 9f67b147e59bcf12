package tdsrig

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
)

// session is one connection.
type session struct {
	server   *Server
	stream   io.ReadWriter
	database string
	conn     *sql.Conn
	reply    []byte

	// options are the SET options that are on. They start as a server's "user options" could leave them.
	options map[string]bool
	// open is the client's transaction, and writing SQLite's, which starts with the first change.
	open, writing bool
	savepoints    []string
	// identityInsert is the one table that takes values for its identity column.
	identityInsert string
	rowCount       int64
	// bulk is the start of the INSERT for the rows that INSERT BULK has announced.
	bulk string
}

// The tokens of a reply, and the bits of a DONE's status.
const (
	done, doneProc, doneInProc = 0xFD, 0xFE, 0xFF
	more, failed, hasCount     = 0x01, 0x02, 0x10
)

func (s *session) serve(conn net.Conn) {
	defer conn.Close()
	defer func() {
		if s.conn != nil {
			_ = s.conn.Close() // which rolls back
		}
	}()
	for stays := true; stays; {
		kind, message, err := receive(s.stream)
		if err != nil {
			return
		}
		if kind == 0x12 {
			stays = s.prelogin(conn) == nil
			continue
		}
		s.reply = nil
		if err := attempt(func() { stays = s.handle(kind, &message) }); err != nil {
			s.fail(err)
			s.done(done, failed, 0)
		}
		stays = stays && send(s.stream, 0x04, s.reply) == nil && s.conn != nil
	}
}

// prelogin has a server with TLS demand it.
func (s *session) prelogin(conn net.Conn) error {
	encryption := byte(2)
	if s.server.tls != nil {
		encryption = 3
	}
	err := send(conn, 0x04, []byte{0, 0, 11, 0, 6, 1, 0, 17, 0, 1, 0xFF, 16, 0, 0, 0, 0, 0, encryption})
	if err != nil || s.server.tls == nil {
		return err
	}
	config, inner := s.server.tls.Clone(), &handshake{Conn: conn}
	config.MaxVersion, config.DynamicRecordSizingDisabled = tls.VersionTLS12, true
	secure := tls.Server(inner, config)
	err = secure.HandshakeContext(context.Background())
	s.stream, inner.done = secure, true
	return err
}

// handle reports whether the connection stays.
func (s *session) handle(kind byte, message *reader) bool {
	if kind == 0x01 || kind == 0x03 || kind == 0x0E {
		message.take(message.number(4) - 4)
	}
	var text string
	var run func()
	switch {
	case kind == 0x10:
		s.login(*message)
		return true
	case s.conn == nil:
		return false
	case kind == 0x06:
		s.done(done, 0x20, 0)
		return true
	case kind == 0x07:
		s.bulkRows(message)
		return true
	case kind == 0x01:
		text = message.text(len(*message) / 2)
		run = func() { s.done(done, s.batch(newParser(s, text), done), 0) }
	case kind == 0x03:
		text, run = s.call(message)
	default:
		text = map[int]string{5: "BEGIN TRANSACTION", 7: "COMMIT", 8: "ROLLBACK"}[message.number(2)]
		run = func() { s.transact(text); s.done(done, 0, 0) }
	}
	fault := s.server.received(s.database, text)
	if fault == Deadlock {
		refuse(1205, "Transaction was deadlocked on lock resources with another process and has been chosen as the deadlock victim.")
	}
	if fault != CutBefore {
		run()
	}
	return fault == 0
}

func (s *session) login(message reader) {
	field := func(at int, scrambled bool) string {
		place := message[at:]
		data := slices.Clone(message[place.number(2):])
		for i := 0; scrambled && i < len(data); i++ {
			data[i] = (data[i]^0xA5)<<4 | (data[i]^0xA5)>>4
		}
		return data.text(place.number(2))
	}
	var db *sql.DB
	s.database = field(68, false)
	s.server.locked(func() { db = s.server.databases[s.database] })
	known := field(40, false) == User && field(44, true) == Password
	if known && db == nil {
		s.fail(refusal{4063, "Cannot open database that was requested by the login."})
	}
	if !known || db == nil {
		refuse(18456, "Login failed for user '%s'.", field(40, false))
	}
	var err error
	s.conn, err = db.Conn(context.Background())
	must(err)
	s.options = map[string]bool{"NOCOUNT": true, "XACT_ABORT": true}
	s.token(0xAD, []byte{1, 0x74, 0, 0, 4}, counted("stand-in", 1), []byte{16, 0, 0, 0})
	s.done(done, 0, 0)
}

// call reads a call of sp_executesql.
func (s *session) call(message *reader) (text string, run func()) {
	if n := message.number(2); n == 0xFFFF && message.number(2) != 10 || n != 0xFFFF && message.text(n) != "sp_executesql" {
		refuse(2812, "Could not find the stored procedure.")
	}
	message.take(2)
	var unnamed []string
	var outputs []string
	given := map[string]any{}
	for len(*message) > 0 {
		name, status := message.text(message.number(1)), message.number(1)
		value := message.value(message.typeInfo())
		if text, isText := value.(string); name == "" && isText {
			unnamed = append(unnamed, text)
		} else if given[name] = value; status&1 != 0 {
			outputs = append(outputs, name)
		}
	}
	if len(unnamed)+len(given) > 2100 {
		refuse(8003, "The incoming request has too many parameters. The server supports a maximum of 2100 parameters.")
	}
	if len(unnamed) != 2 {
		refuse(214, "Procedure expects parameter '@statement' of type 'ntext/nchar/nvarchar'.")
	}
	p := newParser(s, unnamed[0])
	p.variables = newParser(s, unnamed[1]).declarations(given, outputs)
	return "DECLARE " + strings.ReplaceAll(unnamed[1], " OUTPUT", "") + "; " + unnamed[0], func() {
		identityInsert := s.identityInsert
		status := s.batch(p, doneInProc)
		s.identityInsert = identityInsert
		s.reply = append(s.reply, 0x79, 0, 0, 0, 0)
		for _, name := range outputs {
			v := p.variables[name]
			s.reply = slices.Concat(s.reply, []byte{0xAC, 0, 0}, counted(name, 1), []byte{1, 0, 0, 0, 0, 0, 0}, v.info(), v.encode(v.value))
		}
		s.done(doneProc, status, 0)
	}
}

// batch runs statements, and goes on after an error that ends only its own. It returns the last DONE's status.
func (s *session) batch(p *parser, token byte) int {
	for !p.atEnd() {
		p.count, p.triggered = -1, 0
		err := attempt(p.statement)
		if s.rowCount = max(p.count, 0); err != nil {
			if !s.fail(err) {
				return failed
			}
			s.done(token, more|failed, 0)
			continue
		}
		if p.triggered > 0 && !s.options["NOCOUNT"] {
			s.done(doneInProc, more|hasCount, p.triggered)
		}
		if p.count >= 0 && !s.options["NOCOUNT"] {
			s.done(token, more|hasCount, p.count)
		}
	}
	return 0
}

// fail sends an error, and reports whether the batch goes on.
func (s *session) fail(err error) bool {
	r, _ := errors.AsType[refusal](err)
	s.token(0xAA, little(r.number, 4), []byte{1, 16}, counted(r.message, 2), []byte{0, 0, 1, 0, 0, 0})
	alone := slices.Contains([]int{515, 547, 1222, 1946, 2627, 2628, 8115}, r.number)
	if s.open && (slices.Contains([]int{241, 1205, 8114}, r.number) || alone && s.options["XACT_ABORT"]) {
		s.transact("ROLLBACK")
		return false
	}
	return alone
}

func (s *session) transact(action string) {
	id := []byte{8, 1, 0, 0, 0, 0, 0, 0, 0}
	switch {
	case action == "BEGIN TRANSACTION" && !s.open:
		s.open = true
		s.token(0xE3, []byte{8}, id, []byte{0})
	case s.open && (action == "COMMIT" || action == "ROLLBACK"):
		if s.writing {
			s.exec(action)
		}
		s.open, s.writing, s.savepoints = false, false, nil
		s.token(0xE3, []byte{map[string]byte{"COMMIT": 9, "ROLLBACK": 10}[action], 0}, id)
	default:
		refuse(3902, "The %s request has no corresponding BEGIN TRANSACTION.", action)
	}
}

// bulkRows inserts the rows of a bulk copy.
func (s *session) bulkRows(message *reader) {
	message.take(1)
	types := make([]dataType, message.number(2))
	for i := range types {
		message.take(6)
		types[i] = message.typeInfo()
		message.text(message.number(1))
	}
	var rows []string
	for message.number(1) == 0xD1 {
		row := make([]string, len(types))
		for i, t := range types {
			row[i] = literal(message.value(t))
		}
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	insert := s.bulk
	s.bulk = ""
	if count, triggered := s.change(insert + "(VALUES " + strings.Join(rows, ", ") + ")"); s.options["NOCOUNT"] {
		s.done(done, 0, 0)
	} else {
		s.done(done, hasCount, count+triggered)
	}
}

func (s *session) token(kind byte, parts ...[]byte) {
	body := slices.Concat(parts...)
	s.reply = append(append(append(s.reply, kind), little(len(body), 2)...), body...)
}

func (s *session) done(kind byte, status int, count int64) {
	s.reply = append(append(s.reply, kind, byte(status), 0, 0, 0), little(int(count), 8)...)
}

func (s *session) exec(statement string, args ...any) {
	_, err := s.conn.ExecContext(context.Background(), statement, args...)
	must(err)
}

// write runs a statement that needs the database's one lock.
func (s *session) write(statement string) {
	if s.open && !s.writing {
		s.exec("BEGIN IMMEDIATE")
		s.writing = true
	}
	s.exec(statement)
}

// change returns how many rows a statement has changed, and how many its triggers have.
func (s *session) change(statement string) (count, triggered int64) {
	before := s.query("SELECT total_changes()")[0][0].(int64)
	s.write(statement)
	after := s.query("SELECT changes(), total_changes()")[0]
	return after[0].(int64), after[1].(int64) - before - after[0].(int64)
}

func (s *session) query(query string, args ...any) (all [][]any) {
	rows, err := s.conn.QueryContext(context.Background(), query, args...)
	must(err)
	defer rows.Close()
	names, err := rows.Columns()
	must(err)
	for rows.Next() {
		row, into := make([]any, len(names)), make([]any, len(names))
		for i := range row {
			into[i] = &row[i]
		}
		must(rows.Scan(into...))
		all = append(all, row)
	}
	must(rows.Err())
	return all
}
