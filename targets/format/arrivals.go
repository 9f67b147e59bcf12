package format

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"io"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

const (
	slotSize    = 32
	firstSlots  = 64
	memorySlots = 1 << 18 // 8 MiB
)

// arrivals remembers which row the current transaction has put at each key. It
// is a hash table with open addressing, which moves to a file when it outgrows
// memorySlots. A key is known by a 128-bit hash.
type arrivals struct {
	dir         string
	seeds       [2]maphash.Seed
	small       memory
	slots       slotStore
	size, count int64
	key         []byte
	slot        [slotSize]byte
}

type slotStore interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// arrival is one key's slot.
type arrival struct {
	hash  [2]uint64
	rowID change.RowID
	// present says that the row is still there; crowded, that another is known to be too.
	present, crowded bool
	// moved says that it came by a change of its key.
	moved bool

	index int64
	used  bool
}

// isAnother reports whether the row is known not to be the one that arrived.
func (at *arrival) isAnother(row *change.Row) bool {
	return at.rowID != row.RowID && at.rowID.Known() && row.RowID.Known()
}

// isUnclear reports whether a row that changes its key may be either the one that has just moved there, or an earlier one.
func (at *arrival) isUnclear(row *change.Row) bool {
	return at.moved && (row.Op == change.Update || row.Rekeyed) && (!at.rowID.Known() || !row.RowID.Known())
}

func newArrivals(dir string) arrivals {
	small := make(memory, firstSlots*slotSize)
	return arrivals{
		dir: dir, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		small: small, slots: small, size: firstSlots,
	}
}

func (a *arrivals) clear() error {
	if a.count == 0 {
		return nil
	}
	clear(a.small)
	a.count = 0
	if a.size == firstSlots {
		return nil
	}
	err := a.slots.Close()
	a.slots, a.size = a.small, firstSlots
	return err
}

// arrive notes a row at its new key. Under Rollup, one that is there already may have been deleted unseen.
func (a *arrivals) arrive(row *change.Row) error {
	at, err := a.find(row.Map, row.After)
	if err != nil {
		return err
	}
	at.crowded = at.present && row.Map.Action != change.Rollup
	at.present, at.rowID, at.moved = true, row.RowID, row.Op == change.Update || row.Rekeyed
	return a.store(at)
}

// find returns the slot of an image's key, which is unused if no row has arrived there.
func (a *arrivals) find(m *change.Map, image []change.Value) (arrival, error) {
	key := append(append(a.key[:0], m.Name...), 0)
	key = append(append(key, m.Source.Owner...), 0)
	key = append(append(key, m.Source.Name...), 0)
	for _, i := range m.Key {
		data := image[i].Data()
		if image[i].IsSpilled() {
			var err error
			if data, err = io.ReadAll(image[i].Open()); err != nil {
				return arrival{}, fmt.Errorf("read spilled keys: %w", err)
			}
		}
		key = append(binary.AppendUvarint(key, uint64(len(data))), data...)
	}
	a.key = key
	return a.probe([2]uint64{maphash.Bytes(a.seeds[0], key), maphash.Bytes(a.seeds[1], key)})
}

func (a *arrivals) probe(hash [2]uint64) (arrival, error) {
	for index := int64(hash[0] & uint64(a.size-1)); ; index = (index + 1) & (a.size - 1) {
		if _, err := a.slots.ReadAt(a.slot[:], index*slotSize); err != nil {
			return arrival{}, fmt.Errorf("read spilled keys: %w", err)
		}
		if at := readSlot(&a.slot); !at.used || at.hash == hash {
			at.hash, at.index = hash, index
			return at, nil
		}
	}
}

// store writes back what the latest find returned.
func (a *arrivals) store(at arrival) error {
	at.write(&a.slot)
	if _, err := a.slots.WriteAt(a.slot[:], at.index*slotSize); err != nil {
		return state.SpillError(a.dir, err)
	}
	if !at.used {
		a.count++
	}
	if a.count*2 > a.size {
		return a.grow()
	}
	return nil
}

func (a *arrivals) grow() error {
	old, oldSize, size := a.slots, a.size, a.size*4
	if size <= memorySlots {
		a.slots = make(memory, size*slotSize)
	} else {
		file, err := state.SpillFile(a.dir)
		if err != nil {
			return err
		}
		if err := file.Truncate(size * slotSize); err != nil {
			return errors.Join(state.SpillError(a.dir, err), file.Close())
		}
		a.slots = file
	}
	a.size = size
	return errors.Join(a.copyFrom(bufio.NewReaderSize(io.NewSectionReader(old, 0, oldSize*slotSize), 1<<16)), old.Close())
}

func (a *arrivals) copyFrom(old io.Reader) error {
	slot := new([slotSize]byte)
	for {
		if _, err := io.ReadFull(old, slot[:]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read spilled keys: %w", err)
		}
		if at := readSlot(slot); at.present {
			free, err := a.probe(at.hash)
			if err != nil {
				return err
			}
			if _, err := a.slots.WriteAt(slot[:], free.index*slotSize); err != nil {
				return state.SpillError(a.dir, err)
			}
		}
	}
}

func readSlot(slot *[slotSize]byte) arrival {
	le := binary.LittleEndian
	return arrival{
		hash:  [2]uint64{le.Uint64(slot[0:]), le.Uint64(slot[8:])},
		rowID: change.RowID{Object: le.Uint32(slot[16:]), Block: le.Uint32(slot[20:]), Slot: le.Uint16(slot[24:])},
		used:  slot[26] == 1, present: slot[27] == 1, crowded: slot[28] == 1, moved: slot[29] == 1,
	}
}

func (at *arrival) write(slot *[slotSize]byte) {
	le := binary.LittleEndian
	le.PutUint64(slot[0:], at.hash[0])
	le.PutUint64(slot[8:], at.hash[1])
	le.PutUint32(slot[16:], at.rowID.Object)
	le.PutUint32(slot[20:], at.rowID.Block)
	le.PutUint16(slot[24:], at.rowID.Slot)
	for i, set := range [...]bool{true, at.present, at.crowded, at.moved} {
		if slot[26+i] = 0; set {
			slot[26+i] = 1
		}
	}
}

// memory is a slotStore. Its callers stay within its length.
type memory []byte

func (m memory) ReadAt(p []byte, offset int64) (int, error)  { return copy(p, m[offset:]), nil }
func (m memory) WriteAt(p []byte, offset int64) (int, error) { return copy(m[offset:], p), nil }
func (m memory) Close() error                                { return nil }
