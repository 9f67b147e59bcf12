package redolog_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/redolog"
)

type address struct{ Sequence, Block, Offset int }

type recordedLogs struct {
	Files        []struct{ Name string }
	Transactions []recordedTransaction
	RowChanges   []recordedChange `json:"row_changes"`
}

type recordedTransaction struct {
	XID       string
	Container uint16  `json:"con_id"`
	CommitRBA address `json:"commit_rba"`
	Session   struct {
		User string `json:"login_user"`
	}
}

type recordedChange struct {
	XID, Op, Time string
	Container     uint16 `json:"con_id"`
	SCN           uint64
	CommitSCN     uint64 `json:"commit_scn"`
	RBA           address
	Obj           uint32
	DataObj       uint32 `json:"data_obj"`
	RowFlags      string `json:"row_flags"`
	Before, After map[int]string
}

// Every recorded log must pass the checks that the written ones pass, and each of
// its plain inserts and deletes is written again from the same facts.
func TestRecordedRecordsAreReproduced(t *testing.T) {
	for _, path := range check(filepath.Glob(recorded.Path(t, "redo-logs", "*", "expected.json")))(t) {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			var facts recordedLogs
			check(0, json.Unmarshal(check(os.ReadFile(path))(t), &facts))(t)
			logs, records := map[int]*parsedLog{}, map[address]parsedRecord{}
			for _, file := range facts.Files {
				l := parseLog(t, filepath.Join(filepath.Dir(path), file.Name))
				logs[int(l.sequence)] = l
				for _, r := range l.records {
					records[address{int(l.sequence), r.block, r.offset}] = r
				}
			}
			for _, c := range facts.RowChanges {
				if c.Op == "update" || c.RowFlags != "--H-FL--" {
					continue
				}
				t.Run(fmt.Sprint(c.Op, " ", c.XID, " ", c.RBA), func(t *testing.T) {
					tx := facts.Transactions[slices.IndexFunc(facts.Transactions, func(tx recordedTransaction) bool {
						return tx.XID == c.XID && tx.Container == c.Container
					})]
					reproduce(t, logs[c.RBA.Sequence], c, tx, records[c.RBA], records[tx.CommitRBA])
				})
			}
		})
	}
}

func reproduce(t *testing.T, l *parsedLog, c recordedChange, tx recordedTransaction, change, commit parsedRecord) {
	redo := change.vectors[slices.IndexFunc(change.vectors, func(v parsedVector) bool { return v.header[0] == 11 })]
	e := model.Event{Op: model.Insert, SCN: c.SCN, Time: check(time.Parse("2006-01-02T15:04:05", c.Time))(t)}
	check(fmt.Sscanf(c.XID, "%d.%d.%d", &e.XID.Segment, &e.XID.Slot, &e.XID.Sequence))(t)
	columns, image, slotAt := c.After, &e.After, 42
	if c.Op == "delete" {
		e.Op, columns, image, slotAt = model.Delete, c.Before, &e.Before, 16
	}
	for i := range len(columns) {
		*image = append(*image, model.Value{Stored: string(check(hex.DecodeString(columns[i+1]))(t))})
	}
	e.Table = &model.Table{Object: c.Obj, Columns: make([]model.Column, len(columns))}
	e.RowID = model.RowID{Object: c.DataObj, Block: l.Uint32(redo.header[8:]), Slot: l.Uint16(redo.fields[1][slotAt:])}
	begin, end := e, e
	begin.Op, end.Op = model.Begin, model.Commit

	// An earlier transaction of the session, or an earlier change, gives the record its shape.
	var events []model.Event
	switch change.vectors[len(change.vectors)-1].opcode {
	case "5.19":
		events = []model.Event{begin, e}
	case "5.20":
		events = []model.Event{begin, e, end, begin, e}
	default:
		events = []model.Event{begin, e, e}
	}
	end.SCN = c.CommitSCN
	options := redolog.Options{
		Version: redolog.Version(l.version), BigEndian: l.ByteOrder == binary.BigEndian, Container: c.Container, User: tx.Session.User,
		BlockSize: len(l.header), DBID: l.Uint32(l.header[24:]), Name: string(bytes.TrimRight(l.header[28:36], "\x00")),
		Thread: l.Uint16(l.header[176:]), Sequence: l.sequence, FirstSCN: l.firstSCN, ResetlogsID: l.Uint32(l.header[160:]),
	}
	ours := parseLog(t, check(redolog.WriteAll(t.TempDir(), options, slices.Values(append(events, end))))(t)[0].Path)
	same(t, "redo header", ours.header, l.header, 0, 2, 4, 14, 20, 36, 44, 48, 50, 52, 92, 136, 160, 164, 176, 178, 180, 184)
	n := len(ours.records)
	compare(t, ours.records[n-2], change)
	if ours.records[n-2].time != change.time {
		t.Errorf("the time is %x, and %x in the recorded log", ours.records[n-2].time, change.time)
	}
	// Oracle's own transactions may end with other flags and vectors.
	if commit.opcodes() == "5.4 24.4" && commit.vectors[0].fields[0][16] == 0x12 {
		compare(t, ours.records[n-1], commit)
	}
}

// same compares the bytes in each pair of bounds.
func same(t *testing.T, what string, ours, theirs []byte, bounds ...int) {
	t.Helper()
	for pair := range slices.Chunk(bounds, 2) {
		if a, b := ours[pair[0]:pair[1]], theirs[pair[0]:pair[1]]; !bytes.Equal(a, b) {
			t.Errorf("%s, at %d: wrote %x, recorded %x", what, pair[0], a, b)
		}
	}
}

// meaningful returns the bounds of the bytes that the change itself decides. The
// others are noise, or tell of blocks and sessions.
func meaningful(opcode string, number int, f []byte) []int {
	switch name := fmt.Sprint(opcode, " f", number); name {
	case "5.2 f1":
		return []int{0, 2, 4, 8, 24, 32}
	case "5.1 f1":
		return []int{8, 16}
	case "5.1 f2":
		return []int{0, 8, 16, 19, 20, 22}
	case "5.1 f4", "11.2 f2", "11.3 f2":
		if f[10]&0x1F == 3 {
			return []int{0, 4, 10, 12, 16, 19}
		}
		return []int{0, 4, 10, 12, 16, 17, 18, 19, 40, 45 + int(f[18])/8}
	case "5.4 f1":
		return []int{0, 2, 4, 8, 12, 17}
	case "24.4 f1":
		return []int{0, 16}
	case "24.4 f2":
		return []int{0, 1}
	case "5.20 f4", "5.20 f8":
		return []int{0, len(f)}
	}
	return nil
}

func compare(t *testing.T, ours, theirs parsedRecord) {
	t.Helper()
	if ours.opcodes() != theirs.opcodes() {
		t.Fatalf("wrote %s, recorded %s", ours.opcodes(), theirs.opcodes())
	}
	same(t, "record header", ours.bytes, theirs.bytes, 6, 12)
	for i, v := range ours.vectors {
		r := theirs.vectors[i]
		same(t, v.opcode+" header", v.header, r.header, 0, 4, 6, 8)
		if a, b := v.header[21], r.header[21]; max(a, 2) != max(b, 2) {
			t.Errorf("%s: wrote type %d, recorded %d", v.opcode, a, b)
		}
		if len(v.header) > 24 {
			same(t, v.opcode+" container", v.header, r.header, 24, 26)
		}
		if v.header[0] == 11 {
			same(t, v.opcode+" block", v.header, r.header, 8, 12, 22, 24)
		}
		if len(v.fields) != len(r.fields) {
			t.Fatalf("%s: wrote %d fields, recorded %d", v.opcode, len(v.fields), len(r.fields))
		}
		for n, f := range v.fields {
			what, bounds := fmt.Sprint(v.opcode, " f", n+1), meaningful(v.opcode, n+1, f)
			entry := what == "5.1 f3" || v.header[0] == 11 && n == 0
			switch {
			case entry && f[0] != r.fields[n][0], v.opcode == "5.19" && n > 0 && n < 9, what == "5.20 f8" && len(r.fields[n]) == 0:
				continue // the block's history and the session's names were not among the facts
			case len(f) != len(r.fields[n]):
				t.Fatalf("%s: wrote %d bytes, recorded %d", what, len(f), len(r.fields[n]))
			case entry:
				bounds = []int{0, 2}
			case v.opcode == "5.1" && n == len(v.fields)-1:
				bounds = []int{0, 4, 6, 10}
			case v.opcode == "5.1" && n > 3, v.header[0] == 11 && n > 1:
				bounds = []int{0, len(f)}
			}
			same(t, what, f, r.fields[n], bounds...)
		}
	}
}
