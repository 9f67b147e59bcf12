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
	// bySID has the thread above the SID, as each instance counts its own. It is bounded by the number of sessions.
	bySID map[uint64]login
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
	return &users{charset: charset, bySID: map[uint64]login{}}
}

// of returns a session's user, or "" if the logs have not shown a readable one.
func (u *users) of(thread uint16, client opcode.Client) string {
	sid := uint64(thread)<<32 | uint64(client.SID)
	known := u.bySID[sid]
	if known.serial != client.Serial || client.User != "" && client.User != known.stored {
		known = login{serial: client.Serial, stored: client.User}
		if name, err := decode.AppendText(nil, u.charset, []byte(client.User)); err == nil {
			known.name = string(name)
		}
		u.bySID[sid] = known
	}
	return known.name
}

func (f *follower) session(e *opcode.Event) {
	if f.users == nil {
		return
	}
	user := f.users.of(f.log.Thread, e.Client())
	if t := f.open.Find(e.Container, e.XID); t != nil && t.XID == e.XID && t.User == "" {
		t.User = user
	}
}
