package model

import (
	"errors"
	"slices"
	"strings"
)

// LOB returns a CLOB, NCLOB or BLOB. One without content is empty, not NULL.
func LOB(t Type, content string) Value {
	switch {
	case content == "":
		return Value{Empty: true}
	case t.Kind == KindBLOB:
		return Raw([]byte(content))
	}
	return Text(content)
}

// Units splits a LOB's content into what DBMS_LOB counts: the bytes of a BLOB,
// and otherwise characters, of which one outside the BMP counts once.
func Units(t Type, content string) []string {
	if t.Kind != KindBLOB {
		return strings.Split(content, "")
	}
	units := make([]string, len(content))
	for i := range units {
		units[i] = content[i : i+1]
	}
	return units
}

// LOBOp is a procedure of DBMS_LOB.
type LOBOp uint8

// The procedures. An append is a write just past the end.
const (
	LOBWrite LOBOp = iota + 1
	LOBTrim
	LOBErase
)

// LOBCall changes a part of a LOB.
type LOBCall struct {
	Op LOBOp
	// Offset, from 1, is where a write or an erase starts.
	Offset int
	// Amount is how much an erase blanks, or the length that a trim leaves.
	Amount int
	// Data is the content that a write puts there.
	Data string
}

// Apply returns the value after the call. What is erased, or skipped by a write
// beyond the end, reads as spaces, or as zero bytes in a BLOB.
func (c LOBCall) Apply(t Type, value Value) (Value, error) {
	units, blank := Units(t, value.Stored), []string{" "}
	if t.Kind == KindBLOB {
		blank[0] = "\x00"
	}
	start := c.Offset - 1
	switch {
	case !t.IsLOB() || value.IsNull():
		return value, errors.New("DBMS_LOB needs a CLOB, NCLOB or BLOB that is not NULL")
	case c.Op == LOBTrim && c.Amount >= 0 && c.Amount <= len(units):
		units = units[:c.Amount]
	case c.Op == LOBErase && start >= 0 && c.Amount > 0 && start+c.Amount <= len(units):
		copy(units[start:], slices.Repeat(blank, c.Amount))
	case c.Op == LOBWrite && start >= 0 && c.Data != "":
		data := Units(t, c.Data)
		units = append(units, slices.Repeat(blank, max(0, start+len(data)-len(units)))...)
		copy(units[start:], data)
	default:
		return value, errors.New("the amount or the offset is out of range")
	}
	return LOB(t, strings.Join(units, "")), nil
}
