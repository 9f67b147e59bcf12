package dump

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// Log is one file's header and counts. Its times are the database host's.
type Log struct {
	Kind         string `json:"kind"`
	Path         string `json:"path"`
	ByteOrder    string `json:"byte_order"`
	BlockSize    int    `json:"block_size"`
	Blocks       uint32 `json:"blocks"`
	Compatible   string `json:"compatible"`
	DBID         uint32 `json:"dbid"`
	Database     string `json:"database"`
	Activation   uint32 `json:"activation"`
	Resetlogs    uint32 `json:"resetlogs_id"`
	ResetlogsSCN uint64 `json:"resetlogs_scn"`
	Thread       uint16 `json:"thread"`
	Sequence     uint32 `json:"sequence"`
	FirstSCN     uint64 `json:"first_scn"`
	FirstTime    string `json:"first_time"`
	NextSCN      uint64 `json:"next_scn"`
	NextTime     string `json:"next_time"`
	// Current marks an online log that is still being written. Its NextSCN and NextTime mean nothing.
	Current bool `json:"current,omitempty"`

	Groups             int                    `json:"groups"`
	Records            int                    `json:"records"`
	RecordsWithVectors int                    `json:"records_with_vectors"`
	Vectors            int                    `json:"vectors"`
	VectorsByOpcode    map[logfile.Opcode]int `json:"vectors_by_opcode"`
}

func newLog(h *logfile.Header) *Log {
	order := "little"
	if h.BigEndian {
		order = "big"
	}
	return &Log{
		Kind: "log", Path: h.Path, ByteOrder: order, BlockSize: h.BlockSize, Blocks: h.EndBlock, Compatible: h.Release(),
		DBID: h.DBID, Database: h.Database, Activation: h.Activation, Resetlogs: h.Resetlogs, ResetlogsSCN: h.ResetlogsSCN,
		Thread: h.Thread, Sequence: h.Sequence, FirstSCN: h.FirstSCN, FirstTime: h.FirstTime.String(),
		NextSCN: h.NextSCN, NextTime: h.NextTime.String(), Current: h.Current, VectorsByOpcode: map[logfile.Opcode]int{},
	}
}

func (l *Log) count(vectors []logfile.Vector) {
	l.Records++
	if l.Vectors += len(vectors); len(vectors) > 0 {
		l.RecordsWithVectors++
	}
	for i := range vectors {
		l.VectorsByOpcode[vectors[i].Opcode]++
	}
}

func (l *Log) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n", l.Path)
	fmt.Fprintf(&b, "  database  %s, DBID %d, resetlogs id %d at SCN %d\n", l.Database, l.DBID, l.Resetlogs, l.ResetlogsSCN)
	fmt.Fprintf(&b, "  format    Oracle %s, %s-endian, %d blocks of %d bytes\n", l.Compatible, l.ByteOrder, l.Blocks, l.BlockSize)
	fmt.Fprintf(&b, "  log       thread %d, sequence %d\n", l.Thread, l.Sequence)
	if l.Current {
		fmt.Fprintf(&b, "  covers    SCN %d, %s, and on: it is still being written\n", l.FirstSCN, l.FirstTime)
	} else {
		fmt.Fprintf(&b, "  covers    SCN %d to %d, %s to %s\n", l.FirstSCN, l.NextSCN, l.FirstTime, l.NextTime)
	}
	fmt.Fprintf(&b, "  holds     %d write groups, %d records, %d change vectors", l.Groups, l.Records, l.Vectors)
	for i, code := range slices.Sorted(maps.Keys(l.VectorsByOpcode)) {
		if i == 0 {
			b.WriteString("\n  opcodes  ")
		} else if i%5 == 0 {
			b.WriteString("\n           ")
		}
		fmt.Fprintf(&b, " %s:%d", code, l.VectorsByOpcode[code])
	}
	return b.String() + "\n"
}

// Totals counts over all logs. Row changes count whatever became of their transaction.
type Totals struct {
	Kind              string `json:"kind"`
	Logs              int    `json:"logs"`
	Records           int    `json:"records"`
	Vectors           int    `json:"vectors"`
	Committed         int    `json:"committed"`
	RolledBack        int    `json:"rolled_back"`
	Open              int    `json:"open_at_end"`
	Inserts           int    `json:"inserts"`
	Updates           int    `json:"updates"`
	Deletes           int    `json:"deletes"`
	ClusterKeyChanges int    `json:"cluster_key_changes"`
	Undecoded         int    `json:"undecoded"`
}

func (t *Totals) String() string {
	return fmt.Sprintf("total\n  logs          %d, with %d records and %d change vectors\n"+
		"  transactions  %d committed, %d rolled back, %d open at the end\n"+
		"  row changes   %d inserts, %d updates, %d deletes, %d not decoded\n"+
		"  cluster keys  %d changes",
		t.Logs, t.Records, t.Vectors, t.Committed, t.RolledBack, t.Open,
		t.Inserts, t.Updates, t.Deletes, t.Undecoded, t.ClusterKeyChanges)
}

// RBA is the address of a record's first byte.
type RBA struct {
	Sequence uint32 `json:"sequence"`
	Block    uint32 `json:"block"`
	Offset   uint16 `json:"offset"`
}

func (r RBA) String() string { return fmt.Sprintf("%d.%d.%d", r.Sequence, r.Block, r.Offset) }

// Transaction is one transaction. It has no begin if that precedes the logs.
type Transaction struct {
	Kind      string     `json:"kind"`
	XID       change.XID `json:"xid"`
	Container uint16     `json:"con_id"`
	BeginSCN  uint64     `json:"begin_scn,omitempty"`
	BeginRBA  *RBA       `json:"begin_rba,omitempty"`
	// Outcome is commit, rollback or open.
	Outcome           string   `json:"outcome"`
	EndSCN            uint64   `json:"commit_scn,omitempty"`
	EndRBA            *RBA     `json:"commit_rba,omitempty"`
	EndTime           string   `json:"commit_time,omitempty"`
	Session           *Session `json:"session,omitempty"`
	RowChanges        int      `json:"row_changes"`
	ClusterKeyChanges int      `json:"cluster_key_changes"`
	Undone            int      `json:"undone"`
	Undecoded         int      `json:"undecoded"`

	shelf opcode.MemoryShelf
}

// Session is who ran a transaction.
type Session struct {
	SID    uint32 `json:"sid"`
	Serial uint16 `json:"serial"`
	User   string `json:"login_user"`
	// The log has ClientID for each transaction, and the others only for a session's first.
	ClientID string `json:"client_id,omitempty"`
	OSUser   string `json:"os_user,omitempty"`
	Machine  string `json:"machine,omitempty"`
	Program  string `json:"program,omitempty"`
}

func (t *Transaction) String() string {
	text := fmt.Sprintf("%-14s %-8s", t.XID, t.Outcome)
	if t.EndRBA != nil {
		text += fmt.Sprintf(" scn=%d time=%s", t.EndSCN, t.EndTime)
	}
	if t.BeginRBA != nil {
		text += fmt.Sprintf(" begin=%d", t.BeginSCN)
	} else {
		text += " begin=earlier"
	}
	text += fmt.Sprintf(" con=%d rows=%d", t.Container, t.RowChanges)
	if t.Undone > 0 {
		text += fmt.Sprintf(" undone=%d", t.Undone)
	}
	if t.Undecoded > 0 {
		text += fmt.Sprintf(" undecoded=%d", t.Undecoded)
	}
	if t.Session != nil && t.Session.User != "" {
		text += fmt.Sprintf(" user=%q", t.Session.User)
	}
	return text
}

// Record is one redo record.
type Record struct {
	Kind    string   `json:"kind"`
	RBA     RBA      `json:"rba"`
	SCN     uint64   `json:"scn"`
	SubSCN  uint16   `json:"sub_scn"`
	Time    string   `json:"time"`
	Length  int      `json:"length"`
	Opcodes []string `json:"opcodes,omitempty"`
	Events  []Event  `json:"events,omitempty"`
	clock   logfile.Clock
}

func (r *Record) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s scn=%d.%d time=%s length=%d", r.RBA, r.SCN, r.SubSCN, r.Time, r.Length)
	if len(r.Opcodes) > 0 {
		fmt.Fprintf(&b, " opcodes=%s", strings.Join(r.Opcodes, ","))
	}
	for _, e := range r.Events {
		fmt.Fprintf(&b, "\n  %s xid=%s con=%d", e.What, e.XID, e.Container)
		if e.Object != 0 || e.DataObject != 0 {
			fmt.Fprintf(&b, " obj=%d data_obj=%d", e.Object, e.DataObject)
		}
		if e.RowID != "" {
			b.WriteString(" rowid=" + e.RowID)
		}
		if e.KeyColumns > 0 {
			fmt.Fprintf(&b, " key_columns=%d", e.KeyColumns)
		}
		if e.ClusterKey {
			b.WriteString(" (cluster key)")
		}
		if e.Text != "" {
			fmt.Fprintf(&b, " %q", e.Text)
		}
		e.Before.print(&b, "before")
		e.After.print(&b, "after")
		e.Supplemental.print(&b, "supplemental")
	}
	return b.String()
}

// Event is what the reader makes of one or two of a record's vectors.
type Event struct {
	// What is begin, commit, rollback, insert, update, delete, lock, undo, ddl, session or undecoded;
	// piece, for part of a change that a later record finishes; or row, for one in a block that names no transaction.
	What         string     `json:"event"`
	XID          change.XID `json:"xid"`
	Container    uint16     `json:"con_id"`
	Object       uint32     `json:"obj,omitempty"`
	DataObject   uint32     `json:"data_obj,omitempty"`
	RowID        string     `json:"rowid,omitempty"`
	ClusterKey   bool       `json:"cluster_key,omitempty"`
	KeyColumns   int        `json:"key_columns,omitempty"`
	Text         string     `json:"text,omitempty"`
	Before       Cells      `json:"before,omitempty"`
	After        Cells      `json:"after,omitempty"`
	Supplemental Cells      `json:"supplemental,omitempty"`
}

// Cells are columns by their place in the stored row.
type Cells []opcode.Cell

// MarshalJSON gives an object of hexadecimal values, in the log's order.
func (c Cells) MarshalJSON() ([]byte, error) {
	members := make([]string, len(c))
	for i, cell := range c {
		if members[i] = fmt.Sprintf(`"%d":"%x"`, cell.Column, cell.Data); len(cell.Data) == 0 {
			members[i] = fmt.Sprintf(`"%d":null`, cell.Column)
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func (c Cells) print(b *strings.Builder, label string) {
	if len(c) > 0 {
		b.WriteString("\n    " + label)
	}
	for _, cell := range c {
		if len(cell.Data) == 0 {
			fmt.Fprintf(b, " %d=NULL", cell.Column)
		} else {
			fmt.Fprintf(b, " %d=%x", cell.Column, cell.Data)
		}
	}
}
