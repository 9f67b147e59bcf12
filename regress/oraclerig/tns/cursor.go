package tns

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// cursor is a statement, and what is left of its result.
type cursor struct {
	id      int
	sql     string
	types   []bindType
	charset charset

	// ctx lasts from an execute to the last fetch, so that a backend may tie its rows to it.
	ctx     context.Context
	cancel  context.CancelFunc
	columns []Column
	rows    Rows
	sent    int
	// ended is the answer to further fetches, once rows is nil.
	ended error
}

func (c *cursor) restart(ctx context.Context, sql string, types []bindType) {
	c.closeRows()
	c.ctx, c.cancel = context.WithCancel(ctx)
	c.sent, c.ended = 0, io.EOF
	if sql != "" {
		c.sql = sql
	}
	if types != nil {
		c.types = types
	}
}

func (c *cursor) closeRows() {
	if c.rows != nil {
		c.rows.Close()
		c.rows = nil
	}
	if c.cancel != nil {
		c.cancel()
	}
}

// answer builds the reply to a request. After an error, what it built is of no use.
func (c *cursor) answer(m *message, session Session, r request) error {
	if len(r.runs) == 0 {
		return c.fetch(m, r.rows)
	}
	affected := 0
	for _, binds := range r.runs {
		result, err := session.Execute(c.ctx, c.sql, binds)
		if err != nil {
			return err
		}
		c.columns, c.rows = result.Columns, result.Rows
		affected += result.Affected
	}
	if len(c.columns) == 0 {
		if r.commit && session.End(true) != nil {
			return ErrCut
		}
		m.end(c.id, affected, nil)
		return nil
	}
	if r.sql != "" {
		c.describe(m)
		if slices.ContainsFunc(c.columns, func(column Column) bool { return column.Type.long() }) {
			r.rows = 0 // the client first says, in a define, how it wants them
		}
	}
	return c.fetch(m, r.rows)
}

func (c *cursor) describe(m *message) {
	const usualLength = 4000
	m.raw(0x10, 0, 0)
	m.number(len(c.columns))
	m.raw(0)
	for _, column := range c.columns {
		// The client reads no value for a length of 0.
		length := cmp.Or(column.Length, usualLength)
		m.raw(byte(column.Type), 0, 0, 0)
		m.number(length)
		m.zeros(4)
		m.number(int(c.charset))
		m.raw(1)
		m.number(length)
		m.raw(1, 0)
		m.text(column.Name)
		m.zeros(4)
	}
	m.zeros(6)
}

// fetch sends up to limit rows. An error that comes after some of them waits
// for the next fetch, because the client drops a batch that ends in one.
func (c *cursor) fetch(m *message, limit int) error {
	count, countAt := 0, 0
	for c.rows != nil && count < limit {
		row, err := c.rows.Next(c.ctx)
		if err == nil && len(row) != len(c.columns) {
			err = fmt.Errorf("a row has %d values for %d columns", len(row), len(c.columns))
		}
		if err != nil {
			c.closeRows()
			c.ended = err
			break
		}
		if count == 0 {
			m.raw(6, 0)
			m.number(len(c.columns))
			m.raw(0, 4)
			countAt = len(*m)
			m.zeros(4 + 3)
		}
		count++
		binary.BigEndian.PutUint32((*m)[countAt:], uint32(count))
		m.raw(7)
		for i, value := range row {
			if c.columns[i].Type.text() {
				value = c.charset.encode(value)
			}
			m.value(value)
			if c.columns[i].Type.long() {
				m.raw(0, 0)
			}
		}
	}
	c.sent += count
	switch {
	case c.rows == nil && limit > 0 && errors.Is(c.ended, io.EOF):
		m.end(c.id, c.sent, &Error{Code: 1403, Text: "ORA-01403: no data found"})
	case count == 0 && limit > 0:
		return c.ended
	default:
		m.end(c.id, c.sent, nil)
	}
	return nil
}
