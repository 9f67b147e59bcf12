package tns

import (
	"context"
	"errors"
	"fmt"
)

// The messages that a request begins with.
const (
	messageCall        = 0x03
	messagePiggyback   = 0x11
	messageStatus      = 0x09
	messageReturnValue = 0x08
)

// The functions that a client calls.
const (
	callAgain       = 0x04
	callFetch       = 0x05
	callLogoff      = 0x09
	callCommit      = 0x0E
	callRollback    = 0x0F
	callVersion     = 0x3B
	callQueryAgain  = 0x4E
	callExecute     = 0x5E
	callLOB         = 0x60
	callCloseCursor = 0x69
	callPing        = 0x93
)

// openCursors is Oracle's usual limit, so that a client that leaks them fails here too.
const openCursors = 300

// connection answers one client's calls.
type connection struct {
	link    *link
	in      decoder
	out     message
	major   int
	session Session
	cursors map[int]*cursor
}

// serve returns when the client goes, or is cut off.
func (c *connection) serve(ctx context.Context) {
	defer c.session.Close()
	defer func() {
		for _, open := range c.cursors {
			open.closeRows()
		}
	}()
	for {
		c.out = c.out[:0]
		if c.call(ctx) != nil || c.reply(c.out) != nil {
			return
		}
	}
}

// call reads one request and builds its reply. An error ends the connection.
func (c *connection) call(ctx context.Context) error {
	in := &c.in
	kind, function := in.byte(), in.byte()
	in.skip(1)
	if kind == messagePiggyback && function == callCloseCursor {
		in.expect(1, 1, 1)
		c.closeCursor(in.number())
		return nil
	}
	if kind == messagePiggyback && function == callLOB {
		return in.freeLOBs()
	}
	if kind != messageCall {
		return errProtocol
	}
	switch function {
	case callExecute:
		r, types := in.readExecute()
		return c.answer(ctx, r, types)
	case callAgain, callQueryAgain:
		return c.answer(ctx, in.readAgain(c.cursors, function == callQueryAgain), nil)
	case callFetch:
		return c.answer(ctx, request{cursor: in.number(), rows: in.number()}, nil)
	case callCommit, callRollback:
		if err := c.session.End(function == callCommit); err != nil {
			return err
		}
		c.out.raw(messageStatus)
	case callLOB:
		return in.answerLOB(&c.out)
	case callPing, callLogoff:
		c.out.raw(messageStatus)
	case callVersion:
		in.skip(6)
		c.out.raw(messageReturnValue)
		c.out.text(fmt.Sprintf("Stand-in for Oracle Database Release %d", c.major))
		c.out.number(c.major << 24)
	default:
		return errProtocol
	}
	return nil
}

func (c *connection) closeCursor(id int) {
	if open := c.cursors[id]; open != nil {
		open.closeRows()
		delete(c.cursors, id)
	}
}

// answer runs or fetches. types are those of the binds, where the request names them.
func (c *connection) answer(ctx context.Context, r request, types []bindType) error {
	if c.in.err != nil {
		return c.in.err
	}
	fresh := r.cursor == 0
	if fresh {
		if len(c.cursors) >= openCursors {
			c.out.end(0, 0, &Error{Code: 1000, Text: "ORA-01000: maximum open cursors exceeded"})
			return nil
		}
		for r.cursor = 1; c.cursors[r.cursor] != nil; {
			r.cursor++
		}
		c.cursors[r.cursor] = &cursor{id: r.cursor, charset: c.in.charset}
	}
	cur := c.cursors[r.cursor]
	if cur == nil || len(r.runs) == 0 && cur.cancel == nil {
		c.out.end(0, 0, &Error{Code: 1001, Text: "ORA-01001: invalid cursor"})
		return nil
	}
	if len(r.runs) > 0 {
		cur.restart(ctx, r.sql, types)
	}

	c.link.onCancel(cur.cancel)
	err := cur.answer(&c.out, c.session, r)
	if c.link.onCancel(nil) {
		if err := c.link.reset(ctx); err != nil {
			return err
		}
		err = &Error{Code: 1013, Text: "ORA-01013: user requested cancel of current operation"}
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, ErrCut) {
		return err
	}

	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Code: 600, Text: "ORA-00600: internal error code, arguments: [" + err.Error() + "]"}
	}
	cur.closeRows()
	cur.ended = failure
	if fresh {
		c.closeCursor(r.cursor)
		r.cursor = 0
	}
	c.out = c.out[:0]
	c.out.end(r.cursor, 0, failure)
	return nil
}
