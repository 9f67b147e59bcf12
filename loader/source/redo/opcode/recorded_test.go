package opcode

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/require"
)

type recordedCase struct {
	ID      string
	Endian  string
	Version string
	Records []struct {
		Hex         string
		SCN         uint64
		SubSCN      uint16
		Opcodes     []string
		FieldCounts []int `json:"field_counts"`
	}
	Expect struct {
		XIDs    []string
		Changes []struct {
			Op, RowID   string
			FirstRecord int `json:"first_record"`
		}
	}
}

func (c *recordedCase) record(t testing.TB, i int) (logfile.Format, *logfile.Record) {
	major, _ := strconv.Atoi(c.Version)
	data, err := hex.DecodeString(c.Records[i].Hex)
	if err != nil {
		t.Fatal(err)
	}
	format := logfile.Format{BigEndian: c.Endian == "big", Version: uint32(major) << 24}
	return format, new(format.Record(data))
}

// Real records split as recorded.
func TestRecordedRecordsSplit(t *testing.T) {
	for _, c := range recorded.Lines[recordedCase](t, "redo-records", "cases.jsonl") {
		for i, want := range c.Records {
			format, record := c.record(t, i)
			vectors, err := new(logfile.Splitter).Split(format, record)
			var opcodes []string
			var counts []int
			for _, v := range vectors {
				opcodes, counts = append(opcodes, v.Opcode.String()), append(counts, v.Fields())
			}
			if err != nil || !slices.Equal(opcodes, want.Opcodes) || !slices.Equal(counts, want.FieldCounts) ||
				record.SCN != want.SCN || record.SubSCN != want.SubSCN {
				t.Errorf("%s, record %d: SCN %d, %v with %v fields, %v", c.ID, i, record.SCN, opcodes, counts, err)
			}
		}
	}
}

// transaction keeps what a Joiner finishes, without the values.
type transaction struct {
	Joiner
	shelf MemoryShelf
	rows  []Piece
}

func (tx *transaction) Drop() (row Piece, err error) {
	if last := len(tx.rows) - 1; last >= 0 {
		row, tx.rows = tx.rows[last], tx.rows[:last]
	}
	return row, nil
}

// take deals with an event. A row's place is the index of its record.
func (tx *transaction) take(e *Event, record int) error {
	switch e.Kind {
	case Change, Entry:
		rows, err := tx.Add(e, Place{SCN: uint64(record)}, &tx.shelf)
		for _, row := range rows {
			if row.Op != 0 && !row.ClusterKey {
				tx.rows = append(tx.rows, Piece{Op: row.Op, RowID: row.RowID, Place: row.Place, Steps: slices.Clone(row.Steps)})
			}
		}
		return err
	case Rollback:
		return tx.Undo(e, &tx.shelf, tx)
	}
	return nil
}

// play takes the records in SCN order, but for those to leave out, and ends the transaction.
func (c *recordedCase) play(t *testing.T, leaveOut func(record int) bool) ([]Piece, error) {
	var order []int
	for i := range c.Records {
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(c.Records[a].SCN, c.Records[b].SCN), cmp.Compare(c.Records[a].SubSCN, c.Records[b].SubSCN))
	})
	var tx transaction
	var decoder Decoder
	for _, i := range slices.DeleteFunc(order, leaveOut) {
		events, err := decoder.Events(c.record(t, i))
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range events {
			if e.Kind == Change && !slices.Contains(c.Expect.XIDs, e.XID.String()) {
				t.Errorf("record %d is of transaction %s", i, e.XID)
			}
			if err := tx.take(&e, i); err != nil {
				return nil, err
			}
		}
	}
	_, err := Unfinished(&tx.shelf)
	return tx.rows, err
}

// heapCases returns the cases that start with a change to the row of a heap table.
func heapCases(t *testing.T) []recordedCase {
	return slices.DeleteFunc(recorded.Lines[recordedCase](t, "redo-records", "cases.jsonl"), func(c recordedCase) bool {
		return !slices.ContainsFunc(c.Records[0].Opcodes, func(code string) bool { return code[:3] == "11." && code != "11.17" })
	})
}

// The values are compared by the tests of the whole program.
func TestRecordedChangesStartAtTheirFirstRecord(t *testing.T) {
	for _, c := range heapCases(t) {
		// Other readers do without the rollbacks that name no row, and so must this one.
		for _, without := range []string{"", "5.6"} {
			rows, err := c.play(t, func(i int) bool { return slices.Equal(c.Records[i].Opcodes, []string{without}) })
			if err != nil || len(rows) != len(c.Expect.Changes) {
				t.Fatalf("%s: got %d changes, want %d: %v", c.ID, len(rows), len(c.Expect.Changes), err)
			}
			for i, want := range c.Expect.Changes {
				if got := rows[i]; got.Op.String() != want.Op || got.RowID.String() != want.RowID || got.Place.SCN != uint64(want.FirstRecord) {
					t.Errorf("%s: got the %s of %s from record %d, want %+v", c.ID, got.Op, got.RowID, got.Place.SCN, want)
				}
			}
		}
	}
}

// Without its first or its last piece, a change in several is refused.
func TestRecordedChangesThatLackAPiece(t *testing.T) {
	tried := 0
	for _, c := range heapCases(t) {
		if len(c.Expect.Changes) != 1 || len(c.Records) == 1 {
			continue
		}
		for _, lost := range []int{0, len(c.Records) - 1} {
			tried++
			if rows, err := c.play(t, func(i int) bool { return i == lost }); err == nil || !strings.Contains(err.Error(), "lacks its") {
				t.Errorf("%s without record %d: got %d rows, %v", c.ID, lost, len(rows), err)
			}
		}
	}
	if tried == 0 {
		t.Error("no case has one change in several pieces")
	}
}

// Whatever byte of a real record is changed, decoding it between its neighbours does not panic.
func TestRecordedRecordsWithDamage(t *testing.T) {
	for _, c := range recorded.Lines[recordedCase](t, "redo-records", "cases.jsonl") {
		t.Run(c.ID, func(t *testing.T) {
			var format logfile.Format
			records := make([]*logfile.Record, min(len(c.Records), 4))
			for i := range records {
				format, records[i] = c.record(t, i)
			}
			var decoder Decoder
			var tx transaction
			for _, record := range records {
				for at := 4; at < min(len(record.Data), require.Size(330, 1500)); at++ {
					good := record.Data[at]
					for _, record.Data[at] = range []byte{0, 0xFF, good + 1, good - 4} {
						tx.shelf, tx.rows = nil, nil
						for _, record := range records {
							events, _ := decoder.Events(format, record)
							tx.readAll(events)
						}
					}
					record.Data[at] = good
				}
			}
		})
	}
}

func (tx *transaction) readAll(events []Event) {
	for _, e := range events {
		_ = tx.take(&e, 0)
		switch e.Describe(); e.Kind {
		case Change:
			_ = e.Piece(new(Piece))
		case Opaque:
			_, _ = tx.Load(&e, Place{}, new(MemoryShelf))
		case Rollback:
			e.Undone()
		case DDL:
			e.Statement()
		case Session:
			e.Client()
		}
	}
}
