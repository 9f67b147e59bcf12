package compare

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// The kinds of Finding.
const (
	// Missing is a row that only the source has, and Extra one that only the target has.
	Missing   = "missing"
	Extra     = "extra"
	Different = "different"
	// Undecided is a suspect that no position could settle.
	Undecided = "undecided"
	// Unrepaired follows one of the first three, for a row that a repair has left as it was.
	Unrepaired = "unrepaired"
)

// Finding tells of one row. It has only what the target holds or would hold, so no masked or excluded value.
type Finding struct {
	Kind   string `json:"kind"`
	Table  string `json:"table"`
	Target string `json:"target"`
	// Key has null for NULL, and bytes in hex. Without a key, it is all columns but the long ones.
	Key map[string]*string `json:"key"`
	// Label is the Key for people.
	Label string `json:"-"`
	// Rows is above 1 for equal rows of a table without a key.
	Rows int `json:"rows"`
	// Columns are those that differ.
	Columns []string `json:"columns,omitempty"`
	// SCN is the position at which a difference was seen. For the other kinds it is where the comparison began.
	SCN    uint64 `json:"scn"`
	Reason string `json:"reason,omitempty"`
}

// Result sums up the maps whose rows in one target table cannot be told apart, which is mostly one.
type Result struct {
	Table  string `json:"table"`
	Target string `json:"target"`
	// SourceRows and TargetRows are what the first pass has read, not at one moment.
	SourceRows int `json:"source_rows"`
	TargetRows int `json:"target_rows"`
	Missing    int `json:"missing"`
	Extra      int `json:"extra"`
	Different  int `json:"different"`
	Undecided  int `json:"undecided"`
	// Left is how many of the missing, extra and different rows still are.
	Left int `json:"left"`
	// Skipped says why such a map can never be compared, and Failed why this one was not, or not to the end.
	Skipped string `json:"skipped,omitempty"`
	Failed  string `json:"failed,omitempty"`
	// Partial says that rows which the source no longer has were not judged. So it does not show that no change was missed.
	Partial bool `json:"partial,omitempty"`
	// Notes say what else the comparison leaves out.
	Notes []string `json:"notes,omitempty"`

	Maps []*change.Map `json:"-"`
	// Since is the position at which the comparison began.
	Since change.Position `json:"-"`
}

// Found counts the differences.
func (r *Result) Found() int { return r.Missing + r.Extra + r.Different }

// Clean reports whether the rows were compared to the end, and no difference is left.
func (r *Result) Clean() bool { return r.Skipped == "" && r.Failed == "" && r.Left+r.Undecided == 0 }

// finding returns one that names a row.
func (u *unit) finding(kind, identity string, scn uint64) Finding {
	f := Finding{Kind: kind, Table: u.Table, Target: u.Target, Key: map[string]*string{}, Rows: 1, SCN: scn}
	var parts []string
	for i, c := range cellsOf(identity) {
		text, shown := c.Text, c.Text
		switch column := u.shape.Columns[i]; {
		case c.Kind == Null:
			shown = "NULL"
		case c.Kind == Bytes:
			text = hex.EncodeToString([]byte(text))
			shown = fmt.Sprintf("%.100s", text)
		case column != RowID && u.Maps[0].Columns[column].Type.IsText(), strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }):
			shown = fmt.Sprintf("%.100q", text)
		}
		if f.Key[u.shape.Names[i]] = nil; c.Kind != Null {
			f.Key[u.shape.Names[i]] = &text
		}
		parts = append(parts, u.shape.Names[i]+"="+shown)
	}
	f.Label = strings.Join(parts, ", ")
	return f
}
