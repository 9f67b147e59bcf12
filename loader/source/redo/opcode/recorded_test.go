package opcode

import (
	"encoding/hex"
	"slices"
	"strconv"
	"testing"

	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/regress/recorded"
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
			Set, Where  map[string]*string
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

// Real records split as recorded. A change that is whole in one of them decodes to the
// recorded values; of any other, every piece is refused, so none passes for a row.
func TestRecordedRecords(t *testing.T) {
	for _, c := range recorded.Lines[recordedCase](t, "redo-records", "cases.jsonl") {
		t.Run(c.ID, func(t *testing.T) {
			var decoder Decoder
			var decoded, refused int
			var newest Piece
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
					t.Fatalf("record %d: SCN %d, %v with %v fields, %v", i, record.SCN, opcodes, counts, err)
				}
				events, err := decoder.Events(format, record)
				if err != nil {
					t.Fatal(err)
				}
				for _, e := range events {
					var piece Piece
					switch {
					case e.Kind == Rollback && refused == 0:
						if undone := e.Undone(); undone.Op != newest.Op || undone.RowID != newest.RowID {
							t.Errorf("record %d undoes %+v, not the %s of %s", i, undone, newest.Op, newest.RowID)
						}
					case e.Kind != Change:
					case !slices.Contains(c.Expect.XIDs, e.XID.String()):
						t.Errorf("record %d is of transaction %s", i, e.XID)
					case e.Piece(&piece) != nil:
						refused++
					case piece.Op != 0 && len(c.Expect.Changes) > 0:
						decoded++
						c.check(t, i, &piece)
					default:
						newest = piece
					}
				}
			}
			hasRows := slices.ContainsFunc(c.Records[0].Opcodes, func(code string) bool { return code[:3] == "11." })
			if hasRows && decoded < len(c.Expect.Changes) && refused == 0 {
				t.Errorf("%d changes were decoded and none refused, of %d", decoded, len(c.Expect.Changes))
			}
		})
	}
}

func (c *recordedCase) check(t *testing.T, record int, p *Piece) {
	for _, want := range c.Expect.Changes {
		if want.FirstRecord != record {
			continue
		}
		if p.Op.String() != want.Op || want.RowID != "" && p.RowID.String() != want.RowID {
			t.Errorf("record %d: got %s of %s, want %s of %s", record, p.Op, p.RowID, want.Op, want.RowID)
		}
		checkImage(t, "old", want.Where, slices.Concat(p.Supplemental, p.Before))
		checkImage(t, "new", want.Set, slices.Concat(p.Supplemental, p.After))
		return
	}
	t.Errorf("record %d passed for a whole %s, but no change starts there", record, p.Op)
}

func checkImage(t *testing.T, which string, want map[string]*string, cells []Cell) {
	got := map[string]string{}
	for _, cell := range cells {
		got[strconv.Itoa(cell.Column)] = hex.EncodeToString(cell.Data)
	}
	for column, value := range want {
		if value == nil {
			value = new(string)
		}
		if got[column] != *value {
			t.Errorf("%s column %s: got %q, want %q", which, column, got[column], *value)
		}
	}
}

// Whatever byte of a real record is changed, decoding it does not panic.
func TestRecordedRecordsWithDamage(t *testing.T) {
	for _, c := range recorded.Lines[recordedCase](t, "redo-records", "cases.jsonl") {
		t.Run(c.ID, func(t *testing.T) {
			var decoder Decoder
			for i := range min(len(c.Records), 4) {
				format, record := c.record(t, i)
				for at := 4; at < min(len(record.Data), 1500); at++ {
					good := record.Data[at]
					for _, record.Data[at] = range []byte{0, 0xFF, good + 1, good - 4, good} {
						events, _ := decoder.Events(format, record)
						readAll(events)
					}
				}
			}
		})
	}
}

func readAll(events []Event) {
	for _, e := range events {
		switch e.Describe(); e.Kind {
		case Change:
			_ = e.Piece(new(Piece))
		case Rollback:
			e.Undone()
		case DDL:
			e.Statement()
		case Session:
			e.Client()
		}
	}
}
