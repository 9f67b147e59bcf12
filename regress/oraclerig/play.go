package oraclerig

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

const (
	recordsPerBlock = 2
	// piecesPerRecord leaves room in the view's order for the pieces of any text.
	piecesPerRecord = 1 << 16
)

// moment is the first SCN at a time.
type moment struct {
	scn  uint64
	time time.Time
}

type transaction struct {
	// number counts the transactions from 0.
	number  int
	thread  *thread
	events  []model.Event
	waiting []*record
}

// record is a row in a log, with its whole text.
type record struct {
	mined.Row
	container int
	// table is nil unless the row is shown by that table's definition, whose version was then version.
	table      *table
	version    int
	place, log int
	merge      uint64
}

// Play runs events, which move CURRENT_SCN and must not lie before it. Sessions see
// all of them or none. Transactions take the threads in turn. A table that was never
// created counts as one that was always there.
func (s *Server) Play(events ...model.Event) {
	s.change(func() {
		for _, e := range events {
			s.play(e)
		}
	})
}

func (s *Server) play(e model.Event) {
	if e.SCN < s.scn {
		panic(fmt.Sprintf("oraclerig: %s at SCN %d lies before CURRENT_SCN %d; move the model's clock along with Advance and Failover", e.Op, e.SCN, s.scn))
	}
	for _, t := range s.threads {
		// Events that share an SCN stay in one log.
		if s.options.LogRows > 0 && t.current.rows >= s.options.LogRows && e.SCN > s.scn {
			s.switchLog(t)
		}
	}
	if s.scn = e.SCN; e.Time.After(s.now) {
		s.now, s.moments = e.Time, append(s.moments, moment{e.SCN, e.Time})
	}
	if e.Table != nil && e.Op != model.Create && s.tables[e.Table.Object] == nil {
		s.create(e.Table)
	}
	tx := s.open[e.XID]
	if tx == nil {
		tx = s.begin(e)
	}
	s.render(tx, e)
	ends := e.Op == model.Commit || e.Op == model.Rollback
	if ends || !s.options.LateFlush || e.SCN < tx.thread.current.first {
		s.flush(tx)
	}
	switch {
	case ends:
		s.end(tx, e)
	case e.Op == model.RollbackTo:
		tx.events = tx.events[:len(tx.events)-len(e.Undone)]
	case e.Op != model.Begin:
		tx.events = append(tx.events, e)
	}
}

// repeated reports whether the second PDB repeats a transaction.
func (s *Server) repeated(tx *transaction) bool { return s.options.PDB != "" && tx.number%3 == 0 }

func (s *Server) begin(e model.Event) *transaction {
	tx := &transaction{number: s.begun, thread: s.threads[s.begun%len(s.threads)]}
	s.open[e.XID] = tx
	s.begun++
	for _, container := range either(s.repeated(tx), []int{otherContainer, Container}, []int{s.container()}) {
		s.store.insert("V$TRANSACTION", fields{"INST_ID": tx.thread.current.thread, "XIDUSN": e.XID.Segment, "XIDSLOT": e.XID.Slot,
			"XIDSQN": e.XID.Sequence, "XID": rawXID(e.XID), "STATUS": "ACTIVE", "START_SCN": e.SCN, "START_DATE": s.date(e.Time), "CON_ID": container})
	}
	return tx
}

func (s *Server) end(tx *transaction, e model.Event) {
	delete(s.open, e.XID)
	s.store.exec("DELETE FROM V$TRANSACTION WHERE XIDUSN = ? AND XIDSLOT = ? AND XIDSQN = ?", e.XID.Segment, e.XID.Slot, e.XID.Sequence)
	if e.Op != model.Commit {
		return
	}
	for _, kept := range tx.events {
		c := model.Change{Event: kept, CommitSCN: e.SCN, CommitTime: e.Time}
		s.history = append(s.history, c)
		s.apply(c)
	}
}

func (s *Server) render(tx *transaction, e model.Event) {
	rows := s.renderer.Rows(e)
	tx.thread.current.rows += len(rows)
	for _, row := range either(s.repeated(tx), rows, nil) {
		// Every second repeat rolls back, which loses the first of a reader that mixes up the two.
		if row.Code == mined.CodeCommit && tx.number%2 == 1 {
			row.Code, row.Operation, row.SQL = mined.CodeRollback, "ROLLBACK", "rollback"
		}
		tx.waiting = append(tx.waiting, &record{Row: row, container: otherContainer, version: 1})
	}
	for _, row := range rows {
		r := &record{Row: row, container: s.container(), version: 1}
		if t := s.tables[row.Object]; t != nil && row.Raw != nil {
			r.table, r.version = t, t.version
		}
		tx.waiting = append(tx.waiting, r)
	}
}

// flush writes a transaction's waiting rows to its thread's log.
func (s *Server) flush(tx *transaction) {
	t := tx.thread
	for _, r := range tx.waiting {
		// A switch takes no SCN, so it can fall between events that share one. No log
		// holds an SCN outside its range, so the later events join the earlier.
		l := t.current
		for r.SCN < l.first {
			l = l.previous
		}
		t.highest = max(t.highest, r.SCN)
		r.Thread, r.Sequence, r.Block, r.Offset = l.thread, l.sequence, 2+l.addresses/recordsPerBlock, 16+l.addresses%recordsPerBlock*240
		r.place, r.log, r.merge = len(s.records)*piecesPerRecord, l.id, t.highest
		l.addresses++
		s.records = append(s.records, r)
		s.show(r)
	}
	tx.waiting = nil
}

func (s *Server) flushThread(t *thread) {
	var open []*transaction
	for _, tx := range s.open {
		if tx.thread == t {
			open = append(open, tx)
		}
	}
	slices.SortFunc(open, func(a, b *transaction) int { return a.number - b.number })
	for _, tx := range open {
		s.flush(tx)
	}
}

// showAgain rewrites a table's rows after its definition has changed.
func (s *Server) showAgain(t *table) {
	for _, r := range s.records {
		if r.table == t {
			s.store.exec("DELETE FROM "+contentsView+" WHERE `$PLACE` BETWEEN ? AND ?", r.place, r.place+piecesPerRecord-1)
			s.show(r)
		}
	}
}

// shown returns the row as today's catalog lets LogMiner show it.
func (r *record) shown() mined.Row {
	row, t := r.Row, r.table
	if t == nil {
		return row
	}
	if t.dropped || t.version != r.version {
		row = *r.Raw
	}
	owner, name := t.Owner, t.Name
	if t.dropped {
		owner, name = "UNKNOWN", fmt.Sprint("OBJ# ", t.Object)
	}
	if owner != row.Owner || name != row.Table {
		row.SQL = strings.Replace(row.SQL, `"`+row.Owner+`"."`+row.Table+`"`, `"`+owner+`"."`+name+`"`, 1)
		row.Owner, row.Table = owner, name
	}
	return row
}

const insertContents = "INSERT INTO " + contentsView + ` ("$PLACE", "$MERGE", "$LOG", SCN, TIMESTAMP, "THREAD#", RS_ID, RBASQN, RBABLK, RBABYTE, SSN,
	XIDUSN, XIDSLT, XIDSQN, XID, OPERATION_CODE, OPERATION, "ROLLBACK", CSF, STATUS, INFO, SEG_OWNER, TABLE_NAME, ROW_ID, USERNAME, SQL_REDO,
	"DATA_OBJ#", "DATA_OBJD#", "DATA_OBJV#", SRC_CON_ID, SRC_CON_NAME, SRC_CON_UID, CON_ID,
	PXIDUSN, PXIDSLT, PXIDSQN, PXID, SEG_NAME, SRC_CON_DBID, "SEQUENCE#", SEG_TYPE, SEG_TYPE_NAME)
	VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?, ?12, ?13, ?14, ?15, ?23, ?32, 1, iif(?23 IS NULL, 0, 2), iif(?23 IS NULL, NULL, 'TABLE'))`

func (s *Server) show(r *record) { s.insertRow(r, s) }

// insertRow adds a row of the writer's redo to the view. Of another database's containers, only the UID is in the redo.
func (s *Server) insertRow(r *record, writer *Server) {
	id, name := either[any](writer == s, r.container, nil), either(writer == s, s.containerName(r.container), "")
	for i, p := range mined.Split(r.shown()) {
		s.store.exec(insertContents, r.place+i, r.merge, r.log, p.SCN, writer.date(p.Time), r.Thread, r.RSID(), r.Sequence, r.Block, r.Offset, p.SSN,
			p.XID.Segment, p.XID.Slot, p.XID.Sequence, rawXID(p.XID), p.Code, p.Operation, p.Rollback, p.CSF, p.Status, p.Info, p.Owner, p.Table, p.RowID, p.User, p.SQL,
			p.Object, p.DataObject, either(p.Object == 0, 0, r.version), id, name, containerUID(r.container), min(r.container, rootContainer))
	}
}

// rawXID returns the id as a little-endian host shows it.
func rawXID(x model.XID) string {
	order := binary.LittleEndian
	return tag(tns.Raw, string(order.AppendUint32(order.AppendUint16(order.AppendUint16(nil, x.Segment), x.Slot), x.Sequence)))
}
