package opcode

import "bytes"

// Statement is a DDL statement, or the first part of a long one. Its text is in
// the database's character set.
type Statement struct {
	Owner, Name, Text string
	// Truncates says that its command is TRUNCATE, of a table or a partition, and that the text is whole.
	Truncates bool
}

// Statement reads a DDL event.
func (e *Event) Statement() Statement {
	text := func(field int) string { return string(bytes.TrimRight(e.vector.Field(field), "\x00")) }
	const truncate = 85
	header := e.vector.Field(1)
	command, kind, parts := e.format.U16(header, 12), e.format.U16(header, 16), e.format.U16(header, 20)
	internal := kind >= 4 && kind <= 10 && kind != 7 // the object id of these means nothing
	return Statement{Owner: text(9), Name: text(10), Text: text(8), Truncates: command == truncate && parts <= 1 && !internal}
}

// Client is the session that runs a transaction.
type Client struct {
	SID    uint32
	Serial uint16
	User   string
}

// Client reads a Session event.
func (e *Event) Client() Client {
	var client Client
	if id := e.vector.Field(1); len(id) >= 8 {
		client.SID, client.Serial = e.format.U32(id, 4), e.format.U16(id, 2)
	} else if len(id) >= 4 {
		client.SID, client.Serial = uint32(e.format.U16(id, 0)), e.format.U16(id, 2)
	}
	if client.User = string(e.vector.Field(8)); e.vector.Opcode == opSession {
		client.User = string(e.vector.Field(3))
	}
	return client
}
