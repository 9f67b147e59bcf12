package assemble

import (
	"bytes"
	"runtime"
	"testing"
	"weak"

	"github.com/redoload/redoload/loader/change"
)

func TestHeldDataStaysWithinTheBudget(t *testing.T) {
	const budget, pieces = 256 << 10, 100
	a := New(budget, t.TempDir())
	defer a.Close()
	piece := func(i, slot int) []byte { return bytes.Repeat([]byte{byte(i), byte(slot)}, 4000) }
	var open []*Transaction
	for slot := range 3 {
		open = append(open, a.Begin(0, change.XID{Slot: uint16(slot)}, Origin{}, false))
	}
	for i := range pieces {
		for slot, tx := range open {
			if err := a.Hold(tx, piece(i, slot)); err != nil || a.openBytes > budget {
				t.Fatalf("%d bytes are in memory, %v", a.openBytes, err)
			}
		}
	}
	if a.openBytes == 0 || a.spill.file == nil {
		t.Fatalf("%d bytes are counted, and the spill file is %v", a.openBytes, a.spill.file)
	}
	for slot, tx := range open {
		for a.CutHeld(tx, pieces-10); tx.Held() > 10; a.CutHeld(tx, tx.Held()-1) {
			if got, err := tx.HeldAt(tx.Held() - 1); err != nil || !bytes.Equal(got, piece(tx.Held()-1, slot)) {
				t.Fatalf("piece %d of transaction %d differs, %v", tx.Held(), slot, err)
			}
		}
		a.Drop(tx)
	}
	if users := a.spill.file.users.Load(); a.openBytes != 0 || users != 1 {
		t.Errorf("%d bytes are still counted, and the spill file has %d users", a.openBytes, users)
	}
}

func TestAPointerToAnEndedTransactionHoldsNoLaterOne(t *testing.T) {
	a := New(1<<20, t.TempDir())
	defer a.Close()
	row := change.Row{Table: &change.Table{}, Op: change.Insert, After: []change.Value{change.Bytes(make([]byte, 2*chunkSize))}}
	first, second := a.Begin(0, change.XID{Slot: 1}, Origin{}, false), a.Begin(0, change.XID{Slot: 2}, Origin{}, false)
	for _, tx := range []*Transaction{first, second} {
		if err := a.Add(tx, &row); err != nil {
			t.Fatal(err)
		}
		a.Drop(tx)
	}
	later := weak.Make(second)
	if runtime.GC(); later.Value() != nil {
		t.Error("the later transaction is still in memory")
	}
	runtime.KeepAlive(first)
}
