package redo

import (
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// users knows who has logged in to each session. A session's later transactions need not say it again.
type users struct {
	charset change.Charset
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
}

// newUsers returns nil where no map asks for the user.
func newUsers(mapping *grammar.Mapping, charset change.Charset) *users {
	if !slices.ContainsFunc(mapping.Lines, func(l grammar.MapLine) bool { return l.Virtual == grammar.VirtualUserName }) {
		return nil
	}
	return &users{charset: charset, bySID: map[sessionID]login{}}
}

// of returns a session's user, or "" if the logs have not shown a readable one.
func (u *users) of(id sessionID, serial uint16, user []byte) string {
	known := u.bySID[id]
	if known.serial != serial || len(user) > 0 && string(user) != known.stored {
		known = login{serial: serial, stored: string(user)}
		if name, err := decode.AppendText(nil, u.charset, user); err == nil {
			known.name = string(name)
		}
		u.bySID[id] = known
	}
	return known.name
}

func (f *follower) session(e *opcode.Event) {
	if f.users == nil {
		return
	}
	sid, serial, stored := e.Login()
	user := f.users.of(sessionID{f.log.Thread, sid}, serial, stored)
	if t := f.open.Find(e.Container, e.XID); t != nil && t.XID == e.XID && t.User == "" {
		t.User = user
	}
}
