package assemble

import "slices"

// heldOverhead is about what held data takes in memory beside its bytes.
const heldOverhead = 64

// Hold keeps a copy of something that is not a row yet, such as one piece of it.
// It counts against the budget, and is spilled with the transaction's rows.
func (a *Assembler) Hold(t *Transaction, data []byte) error {
	data = slices.Clone(data)
	t.held = append(t.held, chunk{data: data})
	if a.charge(t, cap(data)+heldOverhead); a.openBytes > a.allowance() {
		return a.spillLargest()
	}
	return nil
}

// Held counts what the transaction holds.
func (t *Transaction) Held() int { return len(t.held) }

// HeldAt returns what was held i-th. It must not be changed, and stays valid.
func (t *Transaction) HeldAt(i int) ([]byte, error) {
	if t.held[i].file != nil {
		return t.held[i].read(nil)
	}
	return t.held[i].data, nil
}

// CutHeld forgets all but the first n of what the transaction holds.
func (a *Assembler) CutHeld(t *Transaction, n int) {
	for _, c := range t.held[n:] {
		if c.file != nil {
			c.file.release()
		} else {
			a.charge(t, -cap(c.data)-heldOverhead)
		}
	}
	t.held = slices.Delete(t.held, n, len(t.held))
}

func (a *Assembler) spillHeld(t *Transaction) error {
	for i := len(t.held) - 1; i >= 0 && t.held[i].file == nil; i-- {
		spilled, err := a.spill.write(t.held[i].data)
		if err != nil {
			return err
		}
		a.charge(t, -cap(t.held[i].data)-heldOverhead)
		t.held[i] = spilled
	}
	return nil
}
