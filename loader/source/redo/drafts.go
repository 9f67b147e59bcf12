package redo

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// draft is what another core has made of a record ahead of the follower. Only the commonest records
// have one: those that say nothing, or at most begin a transaction, and change one plain row or end it.
// The follower decodes all others itself, and any whose draft does not fit what it knows by then.
// So the number of cores changes neither rows nor errors.
type draft struct {
	made, begins, names bool
	// event is bare. Its Kind is Begin, Change, Entry or End, or 0 for a record that says nothing.
	event opcode.Event
	// row is packed for this version of the table, if there is one.
	version *catalog.Version
	row     []byte
}

// layouts has the tables whose rows may be drafted, by object id. The map is replaced, never changed.
type layouts = atomic.Pointer[map[uint32]layout]

// drafters returns how many stretches are drafted at a time.
func drafters() int {
	const most = 8
	if cores := runtime.GOMAXPROCS(0); cores > 1 {
		return min(cores, most)
	}
	return 0
}

// drafts is those of one stretch, and the memory to make them in.
type drafts struct {
	done sync.WaitGroup
	// byGroup has a draft for each record, or is empty.
	byGroup [][]draft
	all     []draft
	rows    []byte

	decoder opcode.Decoder
	piece   opcode.Piece
	builder rowBuilder
}

// begin has a stretch drafted on a goroutine of its own, unless it is too small to gain by that.
func (d *drafts) begin(log *logfile.Header, groups []logfile.Group, tables *layouts) {
	// The upper bound keeps a huge write group from being held twice.
	const fewestRecords, mostBytes = 32, 2 << 20
	d.byGroup = d.byGroup[:0]
	records := 0
	for i := range groups {
		records += len(groups[i].Records)
	}
	if records < fewestRecords || drafters() == 0 || int(groups[len(groups)-1].End-groups[0].Block)*log.BlockSize > mostBytes {
		return
	}
	if cap(d.all) < records {
		d.all = make([]draft, records+records/4)
	}
	d.done.Go(func() {
		var known map[uint32]layout
		if latest := tables.Load(); latest != nil {
			known = *latest
		}
		free := d.all[:records]
		d.rows = d.rows[:0]
		for i := range groups {
			records := groups[i].Records
			for j := range records {
				d.make(&free[j], log, &records[j], known)
			}
			d.byGroup, free = append(d.byGroup, free[:len(records)]), free[len(records):]
		}
	})
}

// of returns a group's drafts, or nil.
func (d *drafts) of(group int) []draft {
	if d.done.Wait(); len(d.byGroup) == 0 {
		return nil
	}
	return d.byGroup[group]
}

func (d *drafts) make(out *draft, log *logfile.Header, record *logfile.Record, known map[uint32]layout) {
	*out = draft{}
	events, err := d.decoder.Events(log.Format, record)
	if err != nil {
		return
	}
	var last *opcode.Event
	for i := range events {
		switch e := &events[i]; {
		case e.Kind == opcode.Session:
			out.names = true
		case e.Kind == opcode.Begin && last == nil:
			out.begins, last = true, e
		case e.Kind != opcode.End && (e.Kind != opcode.Change && e.Kind != opcode.Entry || e.Unpaired()):
			return
		case e.RowContainer() != e.Container:
			return
		case last == nil || last.Kind == opcode.Begin && last.XID == e.XID && last.Container == e.Container:
			last = e
		default:
			return
		}
	}
	if out.made = true; last == nil {
		return
	}
	if out.event = last.Bare(); last.Kind != opcode.Change {
		return
	}
	// A row with many more columns than its redo has bytes would make the drafts far larger than their stretch.
	const mostRowBytes = 2 << 20
	table, selected := known[last.Object]
	if !selected || len(d.rows) > mostRowBytes || !last.Alone(&d.piece) {
		return
	}
	if row, err := d.builder.build(&table, &d.piece); err == nil {
		row.SCN, row.Address = record.SCN, addressOf(log, record, 0)
		start := len(d.rows)
		d.rows = assemble.Pack(d.rows, row)
		out.version, out.row = table.version, d.rows[start:]
	}
}

// publish gives the drafters the tables as they are now.
func (ts *tables) publish() {
	known := make(map[uint32]layout, len(ts.byObject))
	for object, t := range ts.byObject {
		if len(t.lobs.columns) == 0 && t.keyColumns == 0 {
			known[object] = t.layout
		}
	}
	ts.layouts.Store(&known)
}

// drafted deals with the current record by its draft, and reports whether that was all there is to do.
// If not, it has done nothing that does harm when it is done again.
func (f *follower) drafted(d *draft) (done, committed bool, err error) {
	e := &d.event
	if d.names && f.users != nil || e.Kind == opcode.Change && f.watches(e) {
		return false, false, nil
	}
	if d.begins {
		if _, err := f.transaction(e, false); err != nil {
			return true, false, err
		}
	}
	if e.Kind == opcode.End {
		committed, err = f.end(e)
		return true, committed, err
	} else if e.Kind != opcode.Change && e.Kind != opcode.Entry {
		return true, false, nil
	}
	table, err := f.tables.find(e)
	if err != nil {
		return true, false, fmt.Errorf("%s: %w", f.place(), err)
	} else if table == nil {
		f.passOver(e)
		return true, false, nil
	}
	t := f.open.Find(e.Container, e.XID)
	if table.version != d.version || t == nil || t.XID != e.XID || t.Fault != nil || t.Held() > 0 {
		return false, false, nil //nolint:nilerr // a transaction's fault is raised at its commit
	}
	f.sawRow(table)
	if table.packed == 0 {
		table.packed = f.open.TableID(table.Table)
	}
	return true, false, f.open.AddPacked(t, table.packed, d.row)
}
