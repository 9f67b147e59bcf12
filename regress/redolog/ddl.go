package redolog

import (
	"cmp"
	"fmt"

	"github.com/redoload/redoload/regress/model"
)

// ddl writes the statement's text (24.1), and none of its changes to the dictionary.
func (w *Writer) ddl(tx *transaction, e *model.Event) error {
	if len(e.SQL) > maxPiece {
		return fmt.Errorf("the statement is longer than %d bytes", maxPiece)
	}
	command := uint16(15)
	if e.Op == model.Truncate {
		command = 85
	}
	tx.inMemory = false
	w.openWithoutRow(tx, e.Table)
	v, owner := &w.vector, cmp.Or(e.Table.Owner, w.User)
	v.field(24).xid(4, tx.xid).u16(12, command).u16(16, 0).u16(18, 1).u16(20, 1)
	v.text(w.User, owner, "", "", "", "", e.SQL+"\x00", owner, e.Table.Name, "")
	v.field(8).u32(0, e.Table.Object)
	w.put(marker(24, 1))
	w.endRecord()
	return nil
}
