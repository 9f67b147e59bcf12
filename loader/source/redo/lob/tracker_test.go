package lob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/regress/fuzz"
)

// rig is a tracker, and a host with one table of one BLOB. Transaction n has the LOB n in the row n.
type rig struct {
	*Tracker
	t     *testing.T
	table *change.Table
	added map[change.XID]int
	pins  int
	// owner is what the dictionary says of the LOB segment.
	owner Target
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, table: &change.Table{Name: "T", Columns: []change.Column{{Name: "B", Type: change.BLOB}}}, added: map[change.XID]int{}}
	r.Tracker = New(r, t.TempDir())
	t.Cleanup(r.Close)
	return r
}

func (r *rig) Rows(_ uint16, xid change.XID) (int, bool) { return r.added[xid], true }
func (r *rig) Segment(uint16, uint32) Target             { return r.owner }
func (r *rig) Column(uint16, uint32, int) Target         { return Target{Table: r.table} }
func (r *rig) Pin() func() {
	r.pins++
	return func() { r.pins-- }
}

func xidOf(n byte) change.XID { return change.XID{Segment: uint16(n), Sequence: 1} }
func idOf(n byte) ID          { return ID{3: 1, 9: n} }

func (r *rig) write(n byte, w write) {
	e := &edit{id: idOf(n), segment: 7, writes: []write{w}}
	if w.kind != basicPage {
		e.xid = xidOf(n)
	}
	if w.kind == secureFill {
		e.undo.code = opSecureUndo
	}
	if err := r.apply(&logfile.Vector{}, e); err != nil {
		r.t.Fatal(err)
	}
}

func locatorOf(n byte, body ...byte) []byte {
	id := idOf(n)
	return slices.Concat([]byte{0, 0x70, 0, 1, 1, 0x0C, 0, 0, 0, 1}, id[:], []byte{0, byte(2 + len(body))}, body)
}

// outOfRow returns the locator and the pages of a value in the blocks from 100 on.
func outOfRow(n byte, basic bool, data []byte) (locator []byte, pages []write) {
	be, size, kind := binary.BigEndian, 8060, securePage
	if basic {
		size, kind = 8132, basicPage
	}
	var blocks []byte
	for page := range slices.Chunk(data, size) {
		w := write{kind: kind, block: uint32(100 + len(pages)), data: page}
		if basic {
			w.number = uint32(len(pages))
		}
		pages, blocks = append(pages, w), be.AppendUint32(blocks, w.block)
	}
	if basic {
		body := be.AppendUint16(be.AppendUint32([]byte{5, 0}, uint32(len(data)/size)), uint16(len(data)%size))
		return locatorOf(n, slices.Concat(body, make([]byte, 6), blocks)...), pages
	}
	body := be.AppendUint32([]byte{0x40, 0x90, 0, 14, 0x23, 0}, uint32(len(data)))
	return locatorOf(n, append(body, 1, 0, 0, 0, 0, 0, 100, byte(len(pages)))...), pages
}

func (r *rig) row(n byte, op change.Op, before, after []byte) change.Value {
	row := &change.Row{Table: r.table, Op: op, RowID: change.RowID{Object: 1, Block: uint32(n)},
		Before: []change.Value{change.Bytes(before)}, After: []change.Value{change.Bytes(after)}}
	if err := r.Row(0, xidOf(n), row, []Column{{}}); err != nil {
		r.t.Fatal(err)
	}
	r.added[xidOf(n)]++
	return row.After[0]
}

func (r *rig) wantValue(n byte, value change.Value, want []byte) {
	r.t.Helper()
	resolved, fault := r.Commit(0, xidOf(n))
	if fault != nil {
		r.t.Fatal(fault)
	}
	defer resolved.Files.Close()
	if got, err := io.ReadAll(iotest.HalfReader(value.Open())); err != nil || !bytes.Equal(got, want) {
		r.t.Fatalf("got %d bytes and %v; they are not the %d that were written", len(got), err, len(want))
	}
}

func (r *rig) wantFault(n byte, cause error) {
	r.t.Helper()
	if _, fault := r.Commit(0, xidOf(n)); fault == nil || cause != nil && !errors.Is(fault, cause) {
		r.t.Fatalf("got %v, want %v", fault, cause)
	}
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it cannot fail
	return data
}

func TestPagesOfSeveralTransactionsInAnyOrder(t *testing.T) {
	for seed := range uint64(20) {
		r, dice := newRig(t), rand.New(rand.NewPCG(seed, 0))
		var steps []func()
		var contents [5][]byte
		var values [5]change.Value
		for n := byte(1); n < 5; n++ {
			contents[n] = noise(n, []int{1, 8060, 8132, 2 * 8060, 2 * 8132, 1 + dice.IntN(90_000)}[dice.IntN(6)])
			locator, pages := outOfRow(n, n%2 == 0, contents[n])
			steps = append(steps, func() { values[n] = r.row(n, change.Insert, nil, locator) })
			for _, page := range pages {
				steps = append(steps, func() { r.write(n, page) })
			}
		}
		for _, i := range dice.Perm(len(steps)) {
			steps[i]()
		}
		for n := byte(1); n < 5; n++ {
			r.wantValue(n, values[n], contents[n])
		}
		if users := r.store.file.users.Load(); r.pins != 0 || users != 1 || len(r.holders)+len(r.works)+len(r.strays) > 0 {
			t.Fatalf("%d pins, %d holders of the file, or some LOBs are left", r.pins, users)
		}
	}
}

func TestAnyPageThatIsMissingOrShortIsAFault(t *testing.T) {
	for _, basic := range []bool{false, true} {
		for _, size := range []int{100, 9000, 30_000} {
			locator, pages := outOfRow(1, basic, noise(1, size))
			for bad := range pages {
				for _, keep := range []int{0, 1, len(pages[bad].data) / 2, len(pages[bad].data) - 1} {
					r := newRig(t)
					for i, page := range pages {
						if i == bad {
							page.data = page.data[:keep]
						}
						if len(page.data) > 0 {
							r.write(1, page)
						}
					}
					r.row(1, change.Insert, nil, locator)
					r.wantFault(1, nil)
				}
			}
		}
	}
}

func TestFillsMustCoverThePage(t *testing.T) {
	for seed := range uint64(200) {
		r, dice := newRig(t), rand.New(rand.NewPCG(seed, 1))
		page, written := make([]byte, 40), make([]bool, 40)
		locator, _ := outOfRow(1, false, page)
		for i := range 12 {
			from := max(dice.IntN(50)-10, 0)
			data := noise(byte(i), min(1+dice.IntN(20), len(page)-from))
			copy(page[from:], data)
			copy(written[from:], slices.Repeat([]bool{true}, len(data)))
			r.write(1, write{kind: secureFill, block: 100, number: uint32(from), data: data})
		}
		if value := r.row(1, change.Insert, nil, locator); slices.Contains(written, false) {
			r.wantFault(1, errMissing)
		} else {
			r.wantValue(1, value, page)
		}
	}
}

func TestAStrayPageHoldsThePositionUntilItExpires(t *testing.T) {
	r := newRig(t)
	locator, pages := outOfRow(1, true, noise(1, 5000))
	r.write(1, pages[0])
	for second := range uint32(strayLife + 61) {
		if r.settle(second + 1); second < strayLife && r.pins != 1 {
			t.Fatalf("%d pins after %d seconds", r.pins, second)
		}
	}
	if r.row(1, change.Insert, nil, locator); r.pins != 0 {
		t.Fatal("the pin is left")
	}
	r.wantFault(1, errMissing)
}

func TestTheDictionaryShowsAWriteWithoutMarkerOrRow(t *testing.T) {
	r := newRig(t)
	r.owner = Target{Table: r.table, Column: -1}
	r.write(1, write{kind: secureFill, block: 100, data: []byte("x")})
	r.wantFault(1, errNoRow)

	r.owner = Target{Unread: true}
	r.write(2, write{kind: secureFill, block: 100, data: []byte("x")})
	if _, fault := r.Commit(0, xidOf(2)); fault != nil || r.store.end != 1 {
		t.Fatalf("another table's write gives %v, or is kept", fault)
	}
}

func TestPagesThatMayBeForEitherChangeAreAFault(t *testing.T) {
	r := newRig(t)
	first, pages := outOfRow(1, false, noise(1, 5000))
	r.write(1, pages[0])
	r.row(1, change.Insert, nil, first)
	second, pages := outOfRow(1, false, noise(2, 5001))
	r.write(1, pages[0])
	r.row(1, change.Update, first, second)
	r.wantFault(1, nil)
}

func TestALocatorWithoutBodyIsEmptyOnlyIfItIsNew(t *testing.T) {
	locator := locatorOf(1)[:headerSize]
	locator[5] &^= hasBody
	r := newRig(t)
	value := r.row(1, change.Insert, nil, locator)
	if _, fault := r.Commit(0, xidOf(1)); fault != nil || !value.IsSpilled() || value.Handle().Size() != 0 {
		t.Fatalf("a new one gives %v", fault)
	}
	// The row moves.
	r.row(2, change.Delete, locator, nil)
	r.row(2, change.Insert, nil, locator)
	r.wantFault(2, errMissing)
	// An encrypted change may have filled it.
	r.row(3, change.Insert, nil, locator)
	r.blind = r.tick()
	r.wantFault(3, errMissing)
}

func TestUnknownLocatorsAreFaults(t *testing.T) {
	for _, locator := range [][]byte{
		[]byte("short"),
		locatorOf(1, 0x48, 0x91, 0, 5, 0, 0, 1, 1, 'x'),
		locatorOf(1, 0x48, 0x90, 0, 5, 0, 0, 2, 1, 'x'),
		locatorOf(1, 0x40, 0x92, 0, 4, 0, 7, 0x21, 0x80, 4, 1, 0x10, 0, 9, 1, 0, 1, 'x'),
	} {
		r := newRig(t)
		r.row(1, change.Insert, nil, locator)
		r.wantFault(1, nil)
	}
}

// FuzzLOB gives any locator any vector: there is no panic, and a value has the size that its locator states.
func FuzzLOB(f *testing.F) {
	locator, _ := outOfRow(1, false, make([]byte, 3))
	for _, seed := range [][2][]byte{
		{locator, []byte{itemFill, 0, 0, 0, 0, 0, 3, 0, 'a', 'b', 'c'}},
		{locatorOf(1, 0x40, 0x90, 0, 8, 0x40, 0, 3, 1, 0, 0, 0, 100), []byte{itemList, 0, 0, 0, 1, 0, 0, 0, 0, 0, 255, 255, 100, 0, 0, 0}},
	} {
		for _, changed := range fuzz.Mutated(30, seed[0]) {
			f.Add(changed, seed[1])
		}
		for _, changed := range fuzz.Mutated(30, seed[1]) {
			f.Add(seed[0], changed)
		}
	}
	f.Fuzz(func(t *testing.T, locator, item []byte) {
		defer fuzz.Bound(t, len(locator)+len(item))()
		r, e := newRig(t), &edit{id: idOf(1), xid: xidOf(1)}
		e.item(logfile.Format{}, 100, item)
		if err := r.apply(&logfile.Vector{}, e); err != nil {
			t.Fatal(err)
		}
		value := r.row(1, change.Insert, nil, locator)
		l, _ := Parse(locator)
		resolved, fault := r.Commit(0, xidOf(1))
		if fault == nil && l.Layout != Paged && value.Open().Size() != l.Size {
			t.Fatalf("%d bytes of %d", value.Open().Size(), l.Size)
		}
		if resolved.Files != nil {
			_ = resolved.Files.Close()
		}
	})
}
