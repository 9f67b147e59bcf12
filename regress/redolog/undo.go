package redolog

import (
	"cmp"
	"slices"
)

// undoPart is what one block holds of an undo. With cut, its last field goes on in the next part.
type undoPart struct {
	fields []string
	cut    bool
}

// splitPiece writes a piece whose undo spans blocks: the tail first, and the head last, with the redo.
func (w *Writer) splitPiece(tx *transaction, p *piece) {
	w.undoFields(tx, p)
	parts := w.cutUndo(w.undo.take(), p.undoParts)
	p.undoParts = len(parts)
	for i, part := range slices.Backward(parts) {
		flags := uint16(undoMiddle)
		switch i {
		case 0:
			flags = undoHead
		case len(parts) - 1:
			flags = undoTail
		}
		if part.cut {
			flags |= undoSplit
		}
		w.startUndo(tx, p, flags)
		w.undo.text(part.fields...)
		w.putUndo(tx, false)
		if i == 0 {
			w.putRedo(tx, p)
		} else {
			tx.at.record = recordsPerUndoBlock
		}
		w.endUndoRecord(tx)
	}
}

// cutUndo cuts the fields into at least two parts, and at most count. Without
// Mixed, that is in the middle of the longest field after the row header.
func (w *Writer) cutUndo(fields []string, count int) (parts []undoPart) {
	for len(parts) < count-1 && len(fields) > 1 {
		at := w.dice.IntN(len(fields))
		keep := 1 + w.dice.IntN(max(len(fields[at]), 1))
		if data := fields[min(2, len(fields)-1):]; !w.Mixed {
			longest := slices.MaxFunc(data, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
			at, keep = len(fields)-len(data)+slices.Index(data, longest), (len(longest)+1)/2
		}
		if keep >= len(fields[at]) || w.Mixed && w.chance(0.3) {
			at = max(at, 1)
			parts, fields = append(parts, undoPart{fields: fields[:at]}), fields[at:]
			continue
		}
		parts = append(parts, undoPart{fields: append(slices.Clone(fields[:at]), fields[at][:keep]), cut: true})
		fields = slices.Concat([]string{fields[at][keep:]}, fields[at+1:])
	}
	return append(parts, undoPart{fields: fields})
}
