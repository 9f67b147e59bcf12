// Package dump shows what redo logs hold, as the reader sees them. It needs no
// dictionary, so tables are object ids and values are bytes.
package dump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// Options says what to show.
type Options struct {
	// Summary gives a Log after each file, and Totals at the end.
	Summary bool
	// Transactions gives a Transaction at each one's end, and then those still open.
	Transactions bool
	Records      bool
	Checksums    bool
}

// Item is one thing to show. String is its text form, and it marshals as its JSON form.
type Item fmt.Stringer

type dumper struct {
	Options
	show func(Item) error

	totals Totals
	log    *Log
	open   map[slot]*Transaction

	splitter logfile.Splitter
	decoder  opcode.Decoder
	joiner   opcode.Joiner
}

type slot struct{ container, segment, slot uint16 }

// Logs reads the logs in the given order, and shows each item as it comes.
func Logs(ctx context.Context, logs []*logfile.Header, options Options, show func(Item) error) error {
	d := &dumper{Options: options, show: show, totals: Totals{Kind: "totals", Logs: len(logs)}, open: map[slot]*Transaction{}}
	for _, header := range logs {
		d.log = newLog(header)
		err := d.readLog(ctx, header)
		d.totals.Records, d.totals.Vectors = d.totals.Records+d.log.Records, d.totals.Vectors+d.log.Vectors
		if d.Summary {
			err = errors.Join(err, show(d.log))
		}
		if err != nil {
			return err
		}
	}
	byBegin := func(a, b *Transaction) int {
		return cmp.Or(cmp.Compare(a.BeginSCN, b.BeginSCN), cmp.Compare(a.XID.String(), b.XID.String()))
	}
	for _, t := range slices.SortedFunc(maps.Values(d.open), byBegin) {
		if err := d.finish(t); err != nil {
			return err
		}
	}
	if d.Summary {
		return show(&d.totals)
	}
	return nil
}

func (d *dumper) readLog(ctx context.Context, header *logfile.Header) error {
	reader, err := logfile.Open(header, logfile.FirstBlock, d.Checksums)
	if err != nil {
		return err
	}
	defer reader.Close()
	var batch logfile.Batch
	for err == nil {
		err = reader.Read(&batch)
		for _, group := range batch.Groups {
			d.log.Groups++
			for i := range group.Records {
				if err := d.record(header, &group, &group.Records[i]); err != nil {
					return err
				}
			}
		}
		err = cmp.Or(err, ctx.Err())
	}
	if errors.Is(err, io.EOF) || header.Current && errors.Is(err, logfile.ErrUnwritten) {
		return nil
	}
	return err
}

func (d *dumper) record(header *logfile.Header, group *logfile.Group, record *logfile.Record) error {
	events, err := d.decoder.Events(header.Format, record)
	if err != nil {
		return header.Malformed(record, err)
	}
	vectors, _ := d.splitter.Split(header.Format, record) // Events has split it already
	d.log.count(vectors)
	shown := &Record{
		Kind: "record", RBA: RBA{header.Sequence, record.Block, record.Offset},
		SCN: record.SCN, SubSCN: record.SubSCN, Length: len(record.Data), clock: group.Time,
	}
	var ended []*Transaction
	for i := range events {
		if t := d.event(&events[i], shown); t != nil {
			ended = append(ended, t)
		}
	}
	if d.Records {
		shown.Time = group.Time.String()
		for i := range vectors {
			shown.Opcodes = append(shown.Opcodes, vectors[i].Opcode.String())
		}
		err = d.show(shown)
	}
	for _, t := range ended {
		err = cmp.Or(err, d.finish(t))
	}
	return err
}

// event follows one event, and returns the transaction that it ends, if any.
func (d *dumper) event(e *opcode.Event, record *Record) (ended *Transaction) {
	if e.Kind == opcode.OtherRollback || e.Kind == opcode.Entry && !e.MayBeRow() {
		return nil
	}
	key := slot{e.Container, e.XID.Segment, e.XID.Slot}
	t := d.open[key]
	changes := e.Kind == opcode.Change || e.Kind == opcode.Entry || e.Kind == opcode.Load
	if opens := changes || e.Kind == opcode.Begin || e.Kind == opcode.End; opens && (t == nil || t.XID != e.XID) {
		ended, t = t, &Transaction{Kind: "transaction", XID: e.XID, Container: e.Container, Outcome: "open"}
		d.open[key] = t
	}
	shown := Event{XID: e.XID, Container: e.Container, Object: e.Object, DataObject: e.DataObject}
	switch e.Kind {
	case opcode.Begin:
		shown.What, t.BeginSCN, t.BeginRBA = "begin", record.SCN, new(record.RBA)
	case opcode.End:
		if t.Outcome = "commit"; e.RolledBack {
			t.Outcome = "rollback"
		}
		shown.What, t.EndSCN, t.EndRBA, t.EndTime = t.Outcome, record.SCN, new(record.RBA), record.clock.String()
		if _, err := opcode.Unfinished(&t.shelf); err != nil && !e.RolledBack {
			shown.Text = err.Error()
			t.Undecoded++
			d.totals.Undecoded++
		}
		delete(d.open, key)
		ended = t
	case opcode.Change, opcode.Entry, opcode.Load:
		d.change(e, t, shown, record)
		return ended
	case opcode.Rollback:
		d.undo(e, t, &shown)
	case opcode.DDL:
		shown.What, shown.Text = "ddl", e.Statement().Text
	case opcode.Session:
		client := e.Client()
		if shown.What, shown.Text = "session", client.User; t != nil {
			t.Session = &Session{SID: client.SID, Serial: client.Serial, User: client.User, ClientID: client.ID}
			if p := client.Program; p != nil {
				t.Session.OSUser, t.Session.Machine, t.Session.Program = p.OSUser, p.Machine, p.Name
			}
		}
	case opcode.Opaque:
		d.opaque(e, shown, record)
		return ended
	}
	if d.Records {
		record.Events = append(record.Events, shown)
	}
	return ended
}

// opaque shows the event, and then the rows of a block that names no transaction.
func (d *dumper) opaque(e *opcode.Event, shown Event, record *Record) {
	if d.totals.Undecoded++; !d.Records {
		return
	}
	undecoded := shown
	undecoded.What, undecoded.Text = "undecoded", e.Describe()
	if record.Events = append(record.Events, undecoded); e.IsTableBlock() {
		rows, _ := d.joiner.Load(e, opcode.Place{}, new(opcode.MemoryShelf)) // it is shown as undecoded either way
		for i := range rows {
			row := shown.withRow(&rows[i])
			row.What = "row"
			record.Events = append(record.Events, row)
		}
	}
}

// change shows each row that the event finishes, or else the event itself.
func (d *dumper) change(e *opcode.Event, t *Transaction, shown Event, record *Record) {
	add := d.joiner.Add
	if e.Kind == opcode.Load {
		add = d.joiner.Load
	}
	rows, err := add(e, opcode.Place{}, &t.shelf)
	if e.Kind == opcode.Entry && errors.Is(err, opcode.ErrNoSupplementalLog) {
		return
	}
	if shown.What = "piece"; err != nil {
		shown.What, shown.Text = "undecoded", err.Error()
		t.shelf.Cut(0)
		t.Undecoded++
		d.totals.Undecoded++
	}
	if len(rows) == 0 && d.Records {
		record.Events = append(record.Events, shown)
	}
	for i := range rows {
		if d.count(&rows[i], t); d.Records {
			record.Events = append(record.Events, shown.withRow(&rows[i]))
		}
	}
}

func (d *dumper) count(p *opcode.Piece, t *Transaction) {
	switch {
	case p.Op == 0:
	case p.ClusterKey:
		t.ClusterKeyChanges++
		d.totals.ClusterKeyChanges++
	default:
		t.RowChanges++
		*[...]*int{change.Insert: &d.totals.Inserts, change.Update: &d.totals.Updates, change.Delete: &d.totals.Deletes}[p.Op]++
	}
}

func (e Event) withRow(p *opcode.Piece) Event {
	if e.What = "lock"; p.Op != 0 {
		if e.What, e.ClusterKey, e.KeyColumns = p.Op.String(), p.ClusterKey, p.KeyColumns; p.KeyColumns == 0 {
			e.RowID = p.RowID.String()
		}
		e.Before, e.After, e.Supplemental = slices.Clone(p.Before), slices.Clone(p.After), slices.Clone(p.Supplemental)
	}
	return e
}

func (d *dumper) undo(e *opcode.Event, t *Transaction, shown *Event) {
	shown.What = "undo"
	if id := e.Undone().RowID; id.Known() {
		shown.RowID = id.String()
	}
	if t == nil {
		return
	}
	shown.XID = t.XID
	t.Undone++
	// No rows are kept, so a rollback that reaches beyond the shelf cannot be checked.
	if d.joiner.Undo(e, &t.shelf, noRows{}) != nil {
		t.shelf.Cut(0)
	}
}

type noRows struct{}

func (noRows) Drop() (opcode.Piece, error) { return opcode.Piece{}, nil }

func (d *dumper) finish(t *Transaction) error {
	switch t.Outcome {
	case "commit":
		d.totals.Committed++
	case "rollback":
		d.totals.RolledBack++
	default:
		d.totals.Open++
	}
	if d.Transactions {
		return d.show(t)
	}
	return nil
}
