package format

import (
	"bytes"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// textLayouts keeps what a text format compiles once for each map.
type textLayouts[L any] struct {
	known  map[*change.Map]*L
	m      *change.Map
	newest *L
}

func (t *textLayouts[L]) of(m *change.Map, compile func(*change.Map) *L) *L {
	if m == t.m {
		return t.newest
	}
	if t.known == nil {
		t.known = map[*change.Map]*L{}
	}
	if t.m, t.newest = m, t.known[m]; t.newest == nil {
		t.newest = compile(m)
		t.known[m] = t.newest
	}
	return t.newest
}

// commitText holds a commit's facts as text. Those that it lacks are empty.
type commitText struct {
	commit    change.Commit
	time, xid []byte
}

func (c *commitText) use(commit *change.Commit) {
	if *commit == c.commit {
		return
	}
	if commit.Time.IsZero() {
		c.time = c.time[:0]
	} else if !commit.Time.Equal(c.commit.Time) {
		c.time = commit.Time.UTC().AppendFormat(c.time[:0], time.RFC3339Nano)
	}
	if c.commit, c.xid = *commit, c.xid[:0]; commit.XID != (change.XID{}) {
		c.xid = commit.XID.Append(c.xid)
	}
}

// isPlainText reports whether a text column's bytes are ASCII as they stand,
// with no control character, double quote or backslash, and none of the given ones.
func isPlainText(column *change.Column, data []byte, special string) bool {
	if column.Charset != change.AL32UTF8 || !isPlain(data) {
		return false
	}
	for i := range len(special) {
		if bytes.IndexByte(data, special[i]) >= 0 {
			return false
		}
	}
	return true
}

// textScratch is reused for the text of one value at a time.
type textScratch []byte

// of returns the text of a value of column i that is in memory and not NULL.
func (s *textScratch) of(row *change.Row, i int, data []byte) ([]byte, error) {
	var err error
	if *s, err = decode.Append((*s)[:0], &row.Map.Columns[i], data); err != nil {
		return nil, badValue(row, i, err)
	}
	return *s, nil
}

// isFiniteNumber reports whether the text of a value is a number other than NaN and the infinities.
func isFiniteNumber(column *change.Column, text []byte) bool {
	t := column.Type
	return (t == change.Number || t == change.Float || t == change.BinaryFloat || t == change.BinaryDouble) && text[len(text)-1] <= '9'
}

// appendDoubling appends text with each quote written twice.
func appendDoubling(dst, text []byte, quote byte) []byte {
	for _, b := range text {
		if dst = append(dst, b); b == quote {
			dst = append(dst, b)
		}
	}
	return dst
}
