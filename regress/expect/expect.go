// Package expect compares what a target holds with the model. It reads messages
// with encoding/json and tables with the sqlite3 program, never with our own code.
package expect

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"time"

	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
)

// Message is a JSON message.
type Message struct {
	ID, Op, Schema, Table, XID, RowID string
	Key, Before, After                Image
	SCN                               uint64
	CommitSCN                         uint64    `json:"commit_scn"`
	CommitTime                        time.Time `json:"commit_time"`
	Seq                               int
	Last                              bool
}

// Image has a json.Number, a string, a bool or nil for each column.
type Image map[string]any

// Parse reads one message.
func Parse(text []byte) (Message, error) {
	var m Message
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&m); err != nil || decoder.More() {
		return m, fmt.Errorf("not one JSON message (%w): %s", err, text)
	}
	return m, nil
}

func image(table *model.Table, row []model.Value, only []int) Image {
	if row == nil {
		return nil
	}
	all := Image{}
	for i, value := range row {
		column := table.Columns[i]
		switch kind := column.Type.Kind; {
		case value.IsNull():
			all[column.Name] = nil
		case kind == model.KindBoolean:
			all[column.Name] = value.Text == "true"
		case (kind == model.KindNumber || kind == model.KindBinaryFloat || kind == model.KindBinaryDouble) && json.Valid([]byte(value.Text)):
			all[column.Name] = json.Number(value.Text)
		default:
			all[column.Name] = value.Text
		}
	}
	if only == nil {
		return all
	}
	some := Image{}
	for _, i := range only {
		some[table.Columns[i].Name] = all[table.Columns[i].Name]
	}
	return some
}

// Of returns the message for a change whose columns are all logged. It has no ID.
func Of(c model.Change) Message {
	m := Message{
		Op: c.Op.String(), Schema: c.Table.Owner, Table: c.Table.Name, XID: c.XID.String(), RowID: c.RowID.String(),
		Before: image(c.Table, c.Before, nil), After: image(c.Table, c.After, nil),
		SCN: c.SCN, CommitSCN: c.CommitSCN, CommitTime: c.CommitTime.Truncate(time.Second), Seq: c.Seq, Last: c.Last,
	}
	if c.Table.IndexOrganized {
		m.RowID = ""
	}
	switch {
	case len(c.Table.Key) == 0:
		m.Key = Image{"ROWID": m.RowID}
	case c.Before != nil:
		m.Key = image(c.Table, c.Before, c.Table.Key)
	default:
		m.Key = image(c.Table, c.After, c.Table.Key)
	}
	return m
}

// OfLogged is Of with no old LOB, and none that an update left alone.
func OfLogged(c model.Change) Message {
	m := Of(c)
	before, after := mined.LeftOut(c.Event)
	for _, i := range before {
		delete(m.Before, c.Table.Columns[i].Name)
	}
	for _, i := range after {
		delete(m.After, c.Table.Columns[i].Name)
	}
	return m
}

// Is reports whether two messages say the same, but for their IDs.
func (m Message) Is(want Message) bool {
	same := func(a, b Image) bool { return (a == nil) == (b == nil) && maps.Equal(a, b) }
	return m.Op == want.Op && m.Schema == want.Schema && m.Table == want.Table && m.XID == want.XID && m.RowID == want.RowID &&
		m.SCN == want.SCN && m.CommitSCN == want.CommitSCN && m.CommitTime.Equal(want.CommitTime) &&
		m.Seq == want.Seq && m.Last == want.Last && same(m.Key, want.Key) && same(m.Before, want.Before) && same(m.After, want.After)
}

// Lines checks that JSON Lines hold exactly the changes, in order, each with an id of its own.
func Lines(r io.Reader, changes iter.Seq[model.Change]) error { return LinesOf(r, changes, Of) }

// MinedLines is Lines for changes that came through LogMiner.
func MinedLines(r io.Reader, changes iter.Seq[model.Change]) error {
	return LinesOf(r, changes, ofMined)
}

// ofMined leaves out what LogMiner does not show.
func ofMined(c model.Change) Message {
	m := OfLogged(c)
	if !mined.ShowsRowID(c.Event) {
		m.RowID = ""
	}
	return m
}

// LinesOf is Lines with the message that each change is to give.
func LinesOf(r io.Reader, changes iter.Seq[model.Change], of func(model.Change) Message) error {
	lines, ids := bufio.NewReaderSize(r, 1<<20), map[string]bool{}
	for c := range changes {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return fmt.Errorf("after %d lines: %w; want %+v", len(ids), err, of(c))
		}
		got, err := Parse(line)
		if err != nil {
			return err
		}
		if want := of(c); !got.Is(want) || ids[got.ID] {
			return fmt.Errorf("line %d is wrong or repeats an id:\n got %.2000s\nwant %.2000s", len(ids)+1, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
		}
		ids[got.ID] = true
	}
	if extra, err := lines.ReadBytes('\n'); len(extra) > 0 || !errors.Is(err, io.EOF) {
		return fmt.Errorf("after the %d changes comes %q", len(ids), extra)
	}
	return nil
}
