package opcode

import (
	"bytes"
	"cmp"
)

// Statement is a DDL statement, or one part of a long one. Its text is in the database's character set.
type Statement struct {
	// Owner and Name are those of the object, and Schema is the session's. Only the first part has them.
	Owner, Name, Schema string
	Text                string
	// Part counts from 1 to Parts.
	Part, Parts int
	// Truncates says that its command is TRUNCATE, of a table or a partition.
	Truncates bool
	// Internal marks a statement on one of Oracle's own or on a temporary object. Its object id means nothing.
	Internal bool
}

// Statement reads a DDL event.
func (e *Event) Statement() Statement {
	name := func(field int) string { return string(bytes.TrimRight(e.vector.Field(field), "\x00")) }
	const truncate = 85
	f, header, text := e.format, e.vector.Field(1), e.vector.Field(8)
	kind := f.U16(header, 16)
	s := Statement{
		Text: string(bytes.TrimRight(text[:max(len(text)-1, 0)], "\x00")), // without its terminator
		Part: max(int(f.U16(header, 18)), 1), Parts: max(int(f.U16(header, 20)), 1),
		Truncates: f.U16(header, 12) == truncate, Internal: kind >= 4 && kind <= 10 && kind != 7,
	}
	if s.Part > 1 {
		s.Text = string(e.vector.Field(2)) + s.Text
	} else {
		s.Owner, s.Name, s.Schema = name(9), name(10), cmp.Or(name(3), name(2))
	}
	return s
}

// Client is the session that runs a transaction. Its text is in the database's character set.
type Client struct {
	SID    uint32
	Serial uint16
	// User is who has logged in, and ID the client identifier.
	User, ID string
	// Program is nil in a session's later transactions, which do not repeat it.
	Program *Program
}

// Program is what a session says of itself once.
type Program struct {
	OSUser, Machine, Name string
}

// Login reads only who a Session event is of. The user is valid as long as the record.
func (e *Event) Login() (sid uint32, serial uint16, user []byte) {
	if id := e.vector.Field(1); len(id) >= 8 {
		sid, serial = e.format.U32(id, 4), e.format.U16(id, 2)
	} else if len(id) >= 4 {
		sid, serial = uint32(e.format.U16(id, 0)), e.format.U16(id, 2)
	}
	if e.vector.Opcode == opSession {
		return sid, serial, e.vector.Field(3)
	}
	return sid, serial, e.vector.Field(8)
}

// Client reads all of a Session event.
func (e *Event) Client() Client {
	text := func(field int) string { return string(e.vector.Field(field)) }
	sid, serial, user := e.Login()
	client := Client{SID: sid, Serial: serial, User: string(user), ID: text(7)}
	if e.vector.Opcode == opSession {
		client.ID = text(14)
		client.Program = &Program{OSUser: text(5), Machine: text(6), Name: text(9)}
	}
	return client
}
