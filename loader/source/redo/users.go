package redo

import (
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// users knows who has logged in to each session, and from where. A session's later transactions need not say it again.
type users struct {
	charset change.Charset
	// clients says that a map asks for more than the user.
	clients bool
	// bySID is bounded by the database's number of sessions.
	bySID map[sessionID]login
}

// sessionID has the thread, as each instance numbers its own sessions.
type sessionID struct {
	thread uint16
	sid    uint32
}

type login struct {
	serial uint16
	// stored is the name as the log has it.
	stored, name string
	client       change.Client
}

// newUsers returns nil where no map asks for the user or the client.
func newUsers(mapping *grammar.Mapping, charset change.Charset) *users {
	clients := slices.ContainsFunc(mapping.Lines, func(l grammar.MapLine) bool { return l.Virtual.OfClient() })
	if !clients && !slices.ContainsFunc(mapping.Lines, func(l grammar.MapLine) bool { return l.Virtual == grammar.VirtualUserName }) {
		return nil
	}
	return &users{charset: charset, clients: clients, bySID: map[sessionID]login{}}
}

// text returns "" for what is not text. Some clients send a name with its terminator.
func (u *users) text(stored string) string {
	decoded, err := decode.AppendText(nil, u.charset, []byte(strings.TrimRight(stored, "\x00")))
	if err != nil {
		return ""
	}
	return string(decoded)
}

// of returns a session's user, or "" if the logs have not shown a readable one.
func (u *users) of(id sessionID, serial uint16, user []byte) string {
	known := u.bySID[id]
	if known.serial != serial || len(user) > 0 && string(user) != known.stored {
		known = login{serial: serial, stored: string(user), name: u.text(string(user))}
		u.bySID[id] = known
	}
	return known.name
}

// clientOf comes after of, and adds what the session has said of itself earlier.
func (u *users) clientOf(id sessionID, said opcode.Client) *change.Client {
	known := u.bySID[id]
	if p := said.Program; p != nil {
		known.client = change.Client{OSUser: u.text(p.OSUser), Machine: u.text(p.Machine), Program: u.text(p.Name)}
		u.bySID[id] = known
	}
	known.client.ID = u.text(said.ID)
	return &known.client
}

func (f *follower) session(e *opcode.Event) {
	if f.users == nil {
		return
	}
	sid, serial, stored := e.Login()
	id := sessionID{f.log.Thread, sid}
	user := f.users.of(id, serial, stored)
	var client *change.Client
	if f.users.clients {
		client = f.users.clientOf(id, e.Client())
	}
	if t := f.open.Find(e.Container, e.XID); t != nil && t.XID == e.XID && t.User == "" {
		t.User, t.Client = user, client
	}
}
