package main

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
)

// tally stands for more messages or rows than memory holds. Its sum does not depend on their order; its chain does.
type tally struct {
	count      int
	sum, chain uint64
}

// digest is spread over 64 bits, or the sum could miss two errors that a CRC lets cancel.
func digest(text []byte) uint64 {
	h := (uint64(crc32.ChecksumIEEE(text)) + 1) * 0x9E3779B97F4A7C15
	return (h ^ h>>29) * 0xBF58476D1CE4E5B9
}

func (t *tally) add(text []byte) {
	h := digest(text)
	t.count, t.sum, t.chain = t.count+1, t.sum+h, t.chain*31+h
}

func (t *tally) remove(text []byte) { t.count, t.sum = t.count-1, t.sum-digest(text) }

// message adds a JSON message, from its op on: the model has no ids.
func (t *tally) message(text []byte) {
	_, text, _ = bytes.Cut(text, []byte(`,"op":`))
	t.add(bytes.TrimSuffix(text, []byte("\n")))
}

// lines adds JSON Lines, or an array with a message on each line.
func (t *tally) lines(r io.Reader) error {
	lines := bufio.NewScanner(r)
	for lines.Buffer(make([]byte, 64<<10), 1<<20); lines.Scan(); {
		if string(lines.Bytes()) != "]" {
			t.message(lines.Bytes())
		}
	}
	return lines.Err()
}

// table adds the rows that a query gives.
func (t *tally) table(ctx context.Context, db *sql.DB, table *model.Table, query string) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	values, places := make([]any, len(table.Columns)), make([]any, len(table.Columns))
	for i := range values {
		places[i] = &values[i]
	}
	var text []byte
	for row := make([]model.Value, len(values)); rows.Next(); t.add(text) {
		if err := rows.Scan(places...); err != nil {
			return err
		}
		for i, value := range values {
			row[i].Text = expect.Text(table.Columns[i].Type.Kind, value)
		}
		text = appendRow(text[:0], table, row)
	}
	return rows.Err()
}

// is compares what a target holds with the model's tally.
func (t tally) is(want tally, ordered bool) error {
	switch {
	case t.count != want.count:
		return fmt.Errorf("the target has %d messages or rows, and the model %d", t.count, want.count)
	case t.sum != want.sum:
		return fmt.Errorf("some of the target's %d messages or rows differ from the model's", t.count)
	case ordered && t.chain != want.chain:
		return fmt.Errorf("the target's %d messages are out of order", t.count)
	}
	return nil
}

// outcome is what the model's changes give: their messages, and the rows that they leave.
// It knows only the values of model.Benchmark, which are never NULL and need no escapes.
type outcome struct {
	messages, rows tally
	text           []byte
}

func (o *outcome) add(c model.Change) {
	o.text = appendMessage(o.text[:0], c)
	o.messages.add(o.text)
	if c.Before != nil {
		o.rows.remove(appendRow(o.text[:0], c.Table, c.Before))
	}
	if c.After != nil {
		o.rows.add(appendRow(o.text[:0], c.Table, c.After))
	}
}

func appendAll(text []byte, parts ...string) []byte {
	for _, part := range parts {
		text = append(text, part...)
	}
	return text
}

func appendRow(text []byte, table *model.Table, row []model.Value) []byte {
	text = append(text, table.Name...)
	for _, value := range row {
		text = appendAll(text, "|", value.Text)
	}
	return text
}

func appendMessage(text []byte, c model.Change) []byte {
	table := c.Table
	text = appendAll(text, `"`, c.Op.String(), `","database":"ORCL","schema":"`, table.Owner, `","table":"`, table.Name, `","map":"`, table.Name, `"`)
	keyed := c.Before
	if keyed == nil {
		keyed = c.After
	}
	text = appendImage(text, "key", table, keyed[:1])
	text = appendImage(appendImage(text, "before", table, c.Before), "after", table, c.After)
	text = strconv.AppendUint(append(text, `,"scn":`...), c.SCN, 10)
	text = strconv.AppendUint(append(text, `,"commit_scn":`...), c.CommitSCN, 10)
	text = c.CommitTime.AppendFormat(append(text, `,"commit_time":"`...), time.RFC3339)
	return appendAll(text, `","xid":"`, c.XID.String(), `","seq":`, strconv.Itoa(c.Seq),
		`,"last":`, strconv.FormatBool(c.Last), `,"rowid":"`, c.RowID.String(), `"}`)
}

func appendImage(text []byte, name string, table *model.Table, row []model.Value) []byte {
	if row == nil {
		return text
	}
	text = appendAll(text, `,"`, name, `":{`)
	for i, value := range row {
		quote := `"`
		if table.Columns[i].Type.Kind == model.KindNumber {
			quote = ""
		}
		text = appendAll(text, `"`, table.Columns[i].Name, `":`, quote, value.Text, quote, ",")
	}
	text[len(text)-1] = '}'
	return text
}
