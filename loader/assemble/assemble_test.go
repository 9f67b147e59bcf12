package assemble

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func describe(t *testing.T, row *change.Row) string {
	text := fmt.Sprint(row.Table.Name, row.Op, row.SCN, row.Address, row.Address.Index, row.RowID, len(row.Before))
	for _, value := range slices.Concat(row.Before, row.After) {
		content, err := io.ReadAll(value.Open())
		if err != nil {
			t.Fatal(err)
		}
		text += fmt.Sprintf("|%t %t %t %s", value.IsAbsent(), value.IsNull(), value.IsSpilled(), content)
	}
	return text
}

func randomRow(r *rand.Rand, tables []*change.Table) *change.Row {
	row := &change.Row{
		Table: tables[r.IntN(len(tables))], Op: change.Op(1 + r.IntN(3)), SCN: r.Uint64(),
		Address: change.Address{Sequence: r.Uint32(), Block: r.Uint32(), Index: r.Uint32(), Offset: uint16(r.Uint32()), Thread: 2},
		RowID:   change.RowID{Object: r.Uint32(), Block: r.Uint32(), Slot: uint16(r.Uint32())},
	}
	image := func(before []change.Value) []change.Value {
		values := make([]change.Value, len(row.Table.Columns))
		for i := range values {
			letter := []byte{byte('a' + r.IntN(26))}
			switch n := r.IntN(5000); {
			case n == 0:
				values[i] = change.Bytes(bytes.Repeat(letter, 2*chunkSize))
			case n < 100:
				values[i] = change.Spilled(io.NewSectionReader(bytes.NewReader(letter), 0, int64(n%2)))
			case n < 600:
				values[i] = change.Null()
			case n < 2000 && before != nil:
				values[i] = before[i]
			case n < 4500:
				values[i] = change.Bytes(bytes.Repeat(letter, []int{1, 9, 251, 252, 255, 256}[n%6]))
			}
		}
		return values
	}
	if row.Op != change.Insert {
		row.Before = image(nil)
	}
	if row.Op != change.Delete {
		row.After = image(row.Before)
	}
	return row
}

// Whatever the budget, a checkpoint holds exactly what plain lists would.
func TestAgainstPlainLists(t *testing.T) {
	tables := []*change.Table{{Name: "A", Columns: make([]change.Column, 3)}, {Name: "B", Columns: make([]change.Column, 20)}}
	for _, budget := range []int64{16 << 10, 1 << 20, 1 << 30} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			r, a := rand.New(rand.NewPCG(1, uint64(budget))), New(budget, t.TempDir())
			open, committed, spilled := map[change.XID][]string{}, []string{}, false
			for step := range 12000 {
				xid := change.XID{Slot: uint16(r.IntN(5))}
				tx := a.Find(3, xid)
				if tx == nil {
					tx = a.Begin(3, xid, Origin{}, false)
				}
				// Slot 0 ends seldom, so it grows large.
				switch n := r.IntN([]int{1000, 40}[min(xid.Slot, 1)]); {
				case n < 2:
					var kept []string
					var omitted []int
					for i, row := range open[xid] {
						if step%2 == 0 && r.IntN(2) == 0 {
							omitted = append(omitted, i)
						} else {
							kept = append(kept, row)
						}
					}
					for i, row := range kept {
						committed = append(committed, fmt.Sprint(row, step, i == len(kept)-1))
					}
					if err := a.Omit(tx, omitted); err != nil {
						t.Fatal(err)
					}
					a.Commit(tx, change.Commit{XID: xid, SCN: uint64(step)})
					delete(open, xid)
				case n == 2:
					a.Drop(tx)
					delete(open, xid)
				case n < 5:
					for keep := r.IntN(tx.Rows() + 1); tx.Rows() > keep; open[xid] = open[xid][:tx.Rows()] {
						row, err := a.Undo(tx)
						if want := open[xid][tx.Rows()]; err != nil || !strings.Contains(want, row.RowID.String()) {
							t.Fatalf("undid %s, %v; want %.200s", row.RowID, err, want)
						}
					}
				default:
					row := randomRow(r, tables)
					if err := a.Add(tx, row); err != nil {
						t.Fatal(err)
					}
					open[xid] = append(open[xid], describe(t, row))
				}
				if spilled = spilled || a.spill.file != nil; a.Full(20) {
					checkBatch(t, a.Take(), committed)
					committed = nil
				}
			}
			if spilled != (budget < 1<<30) {
				t.Errorf("spilled: %t", spilled)
			}
			file := a.spill.file
			a.Close()
			if a.openBytes != 0 || a.heldBytes.Load() != 0 || a.withRows != 0 || file != nil && file.users.Load() != 0 {
				t.Errorf("after Close, %d and %d bytes are counted, or the spill file is open", a.openBytes, a.heldBytes.Load())
			}
		})
	}
}

func checkBatch(t *testing.T, batch *Batch, want []string) {
	defer batch.Release()
	for range 2 {
		var got []string
		err := batch.Scan(func(rows []change.Row) error {
			for i := range rows {
				got = append(got, fmt.Sprint(describe(t, &rows[i]), int(rows[i].Commit.SCN), rows[i].Last))
			}
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %d rows and %v; they are not the %d that were committed", len(got), err, len(want))
		}
	}
}

func TestMemoryStaysNearTheBudget(t *testing.T) {
	const budget, rows = 4 << 20, 400_000
	table := &change.Table{Columns: make([]change.Column, 1)}
	row := &change.Row{Table: table, Op: change.Insert, After: []change.Value{change.Bytes(make([]byte, 200))}}
	for name, transactions := range map[string]int{"one transaction": 1, "many": 2000} {
		t.Run(name, func(t *testing.T) {
			dir, before := t.TempDir(), heap()
			a := New(budget, dir)
			defer a.Close()
			open := make([]*Transaction, transactions)
			for i := range open {
				open[i] = a.Begin(0, change.XID{Slot: uint16(i)}, Origin{}, false)
			}
			for i := range rows {
				if err := a.Add(open[i%transactions], row); err != nil {
					t.Fatal(err)
				}
			}
			for _, tx := range open {
				a.Commit(tx, change.Commit{})
			}
			batch, seen := a.Take(), 0
			defer batch.Release()
			if grown := heap() - before; grown > 3*budget {
				t.Errorf("%d MB of rows take %d MB of memory", rows*200>>20, grown>>20)
			}
			err := batch.Scan(func(rows []change.Row) error { seen += len(rows); return nil })
			if left, _ := os.ReadDir(dir); err != nil || seen != rows || len(left) > 0 {
				t.Errorf("scanned %d rows, %v; files with a name: %v", seen, err, left)
			}
		})
	}
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestDamagedSpillStops(t *testing.T) {
	a := New(1, t.TempDir())
	defer a.Close()
	tx, table := a.Begin(0, change.XID{}, Origin{}, false), &change.Table{Columns: make([]change.Column, 1)}
	if err := a.Add(tx, &change.Row{Table: table, Op: change.Insert, After: []change.Value{change.Bytes([]byte("abc"))}}); err != nil {
		t.Fatal(err)
	}
	if _, err := a.spill.file.WriteAt([]byte("x"), headerSize+1); err != nil {
		t.Fatal(err)
	}
	a.Commit(tx, change.Commit{})
	if err := a.Take().Scan(func([]change.Row) error { return nil }); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Fatalf("got %v", err)
	}
}
