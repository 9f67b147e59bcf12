// Package tns is a server on loopback that the unmodified go-ora driver logs in
// to. It speaks Oracle's network protocol and knows no SQL: a Backend answers that.
package tns

import (
	"context"
	"errors"
)

// Backend is the database behind a server. It is used by several connections at once.
type Backend interface {
	// Password returns a user's password, by the name in upper case.
	Password(user string) (password string, known bool)
	// Connect starts the session of a user who has logged in to a service. An *Error refuses it.
	Connect(user, service string) (Session, error)
}

// Session is one connection's state. An error is an *Error, or ErrCut.
type Session interface {
	// Execute runs a statement; ctx ends when the client cancels it or goes away.
	Execute(ctx context.Context, sql string, binds []Bind) (Result, error)
	// End commits or rolls back. It is also called for the driver's automatic commit.
	// Any error drops the connection.
	End(commit bool) error
	Close()
}

// ErrCut makes the server drop the connection without an answer.
var ErrCut = errors.New("the connection is cut")

// Error is an ORA- error. Text is the whole message, from "ORA-" on.
type Error struct {
	Code int
	Text string
}

func (e *Error) Error() string { return e.Text }

// Type is Oracle's code of a data type.
type Type uint8

// The types that the server can send and take.
const (
	Varchar        Type = 1
	Number         Type = 2
	Long           Type = 8
	Date           Type = 12
	Raw            Type = 23
	LongRaw        Type = 24
	Char           Type = 96
	BinaryFloat    Type = 100
	BinaryDouble   Type = 101
	CLOB           Type = 112
	BLOB           Type = 113
	Timestamp      Type = 180
	TimestampZoned Type = 181
	IntervalYear   Type = 182
	IntervalDay    Type = 183
	TimestampLocal Type = 231
)

// Bind is a bound value in Oracle's storage format, with text as UTF-8. Nil is NULL.
// A temporary LOB comes as its content.
type Bind struct {
	Type Type
	Data []byte
}

// Column describes a column of a result.
type Column struct {
	Name string
	Type Type
	// Length is the most bytes of a text or RAW value.
	Length int
}

// Result is a query's columns and rows, or another statement's count.
type Result struct {
	Columns  []Column
	Rows     Rows
	Affected int
}

// Rows is a query's open cursor.
type Rows interface {
	// Next returns a row, with values as in a Bind, which is valid until the next
	// call. The error is io.EOF after the last.
	Next(ctx context.Context) ([][]byte, error)
	Close()
}
