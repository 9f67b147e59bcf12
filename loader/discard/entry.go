package discard

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// Summary is what a list says of one discarded change.
type Summary struct {
	// ID is that of the change's message. Where a source gives two changes the same, #2 follows it.
	ID string `json:"id"`
	// Table is the Label of its map. Each map has a queue of its own.
	Table     string     `json:"table"`
	Op        string     `json:"op"`
	Key       string     `json:"key"`
	SCN       uint64     `json:"scn"`
	XID       change.XID `json:"xid"`
	CommitSCN uint64     `json:"commit_scn"`
	Discarded time.Time  `json:"discarded"`
	Verdict
}

// Verdict says why a change waits.
type Verdict struct {
	Reason string `json:"reason"`
	Cure   string `json:"cure,omitempty"`
	// Outdated says why the change can never be applied. It holds no others back from then on.
	Outdated string `json:"outdated,omitempty"`
}

// record is a change as the file has it.
type record struct {
	Summary
	// Order sorts the changes as the source made them.
	Order      uint64          `json:"order"`
	CommitTime time.Time       `json:"commit_time,omitzero"`
	RowID      string          `json:"rowid"`
	Address    [5]uint32       `json:"address"`
	Before     map[string]cell `json:"before,omitempty"`
	After      map[string]cell `json:"after,omitempty"`
	Version    version         `json:"version"`
}

// cell is a value that the log holds. With no member it is NULL.
type cell struct {
	// Text is exact where there is no Hex, which has Oracle's own bytes.
	Text string `json:"text,omitempty"`
	Hex  string `json:"hex,omitempty"`
	// Size is that of a value which is in the pieces before the change.
	Size *int64 `json:"size,omitempty"`
	// Same says that an update has left such a value alone.
	Same bool `json:"same,omitempty"`
}

// version is what must be known of a table to read a change to it.
type version struct {
	Columns []column `json:"columns"`
	Key     []int    `json:"key"`
}

type column struct {
	Name     string `json:"name"`
	Declared string `json:"declared"`
	// Coding is the same for two columns whose bytes mean the same.
	Coding   string `json:"coding"`
	Long     bool   `json:"long,omitempty"`
	OfChange bool   `json:"of_change,omitempty"`
}

func versionOf(m *change.Map) version {
	v := version{Key: append([]int{}, m.Key...)}
	for _, c := range m.Columns {
		coding := fmt.Sprintf("%d/%d", c.Type, c.Charset)
		switch c.Type {
		case change.TimestampLocal:
			coding += time.Unix(0, 0).In(cmp.Or(c.Zone, time.UTC)).Format("/-07:00")
		case change.Char: // a wider one has more padding
			coding += fmt.Sprint("/", c.Length)
		}
		v.Columns = append(v.Columns, column{Name: c.Name, Declared: c.Declared, Coding: coding, Long: c.IsLong(), OfChange: c.OfChange})
	}
	return v
}

// misfit says why a change to this version cannot be applied to another, or returns "".
// Columns may have been added or widened.
func (v version) misfit(m *change.Map) string {
	now, places := versionOf(m), v.places(m)
	for i, c := range v.Columns {
		if i >= len(places) || now.Columns[places[i]].Coding != c.Coding || now.Columns[places[i]].Long != c.Long {
			return fmt.Sprintf("column %s %s has since been dropped, renamed or given another type", c.Name, c.Declared)
		}
	}
	for i, c := range m.Columns {
		if c.NotNull && !slices.Contains(places, i) {
			return fmt.Sprintf("the table has since got the column %s, which must have a value", c.Name)
		}
	}
	if !slices.EqualFunc(v.Key, now.Key, func(then, now int) bool { return places[then] == now }) {
		return "the table has since got another key"
	}
	return ""
}

// places says where a map has each column, up to the first that it lacks. A new one
// comes before those that are computed, so only their order stays.
func (v version) places(m *change.Map) (places []int) {
	for i := range m.Columns {
		if n := len(places); n < len(v.Columns) && v.Columns[n].Name == m.Columns[i].Name {
			places = append(places, i)
		}
	}
	return places
}

// recordOf also returns the values that go into pieces, in their order.
func recordOf(row *change.Row) (r *record, large []change.Value) {
	at := row.Address
	r = &record{
		Summary: Summary{
			ID: row.ID(), Table: row.Map.Label(), Op: row.Op.String(), SCN: row.SCN, XID: row.Commit.XID, CommitSCN: row.Commit.SCN,
			Discarded: time.Now().UTC().Truncate(time.Second),
		},
		CommitTime: row.Commit.Time, RowID: row.RowID.String(), Version: versionOf(row.Map),
		Address: [...]uint32{uint32(at.Thread), at.Sequence, at.Block, uint32(at.Offset), at.Index},
		Before:  map[string]cell{}, After: map[string]cell{},
	}
	put := func(image map[string]cell, c *change.Column, value change.Value) {
		if value.IsSpilled() {
			image[c.Name], large = cell{Size: new(value.Handle().Size())}, append(large, value)
		} else if !value.IsAbsent() {
			image[c.Name] = cellOf(c, value.Data())
		}
	}
	for i := range row.Map.Columns {
		c := &row.Map.Columns[i]
		if row.Op.HasBefore() {
			put(r.Before, c, row.Before[i])
		}
		if row.Op == change.Update && row.After[i].IsSpilled() && row.After[i].Equal(row.Before[i]) {
			r.After[c.Name] = cell{Same: true}
		} else if row.Op.HasAfter() {
			put(r.After, c, row.After[i])
		}
	}
	r.Key = keyOf(row)
	return r, large
}

func cellOf(c *change.Column, data []byte) cell {
	if len(data) == 0 {
		return cell{}
	}
	text, err := decode.Append(nil, c, data)
	if err != nil || c.Type.IsBinary() || !utf8.Valid(text) {
		text = nil
	}
	if bytes.Equal(text, data) {
		return cell{Text: string(text)}
	}
	return cell{Text: string(text), Hex: hex.EncodeToString(data)}
}

func keyOf(row *change.Row) string {
	var parts []string
	for _, i := range row.Map.Key {
		c, value := &row.Map.Columns[i], row.Old()[i]
		if value.IsAbsent() {
			parts = nil
			break
		}
		if value.IsSpilled() {
			parts = append(parts, fmt.Sprintf("%s=(%d bytes)", c.Name, value.Handle().Size()))
			continue
		}
		shown := cellOf(c, value.Data())
		if c.Type.IsText() && shown.Text != "" {
			shown.Text = fmt.Sprintf("%.100q", shown.Text)
		}
		parts = append(parts, c.Name+"="+cmp.Or(shown.Text, shown.Hex, "NULL"))
	}
	return cmp.Or(strings.Join(parts, ", "), "ROWID "+row.RowID.String())
}

// row makes the change again, with a Map that has only what marks need. large gives each value that is in pieces.
func (r *record) row(large func(size int64) change.Value) (row change.Row, err error) {
	row = change.Row{
		Map: &change.Map{Key: r.Version.Key}, SCN: r.SCN,
		// The rest of the transaction has been delivered under its XID and SCN.
		Commit: &change.Commit{XID: r.XID, SCN: r.CommitSCN, Time: r.CommitTime, Inferred: true, Retried: true},
		Address: change.Address{
			Thread: uint16(r.Address[0]), Sequence: r.Address[1], Block: r.Address[2], Offset: uint16(r.Address[3]), Index: r.Address[4],
		},
	}
	for row.Op = change.Insert; row.Op.String() != r.Op; row.Op++ {
		if row.Op == change.Read {
			return row, fmt.Errorf("%q is no change to a row", r.Op)
		}
	}
	if slices.ContainsFunc(r.Version.Key, func(i int) bool { return i < 0 || i >= len(r.Version.Columns) }) {
		return row, fmt.Errorf("the key of %s names no column", r.ID)
	}
	row.RowID, _ = change.ParseRowID(r.RowID)
	value := func(image map[string]cell, name string) change.Value {
		switch c, held := image[name]; {
		case !held:
			return change.Value{}
		case c.Same && len(row.Before) > 0:
			return row.Before[len(row.Before)-1]
		case c.Size != nil:
			return large(*c.Size)
		case c.Hex == "":
			return change.Bytes([]byte(c.Text))
		default:
			data, fault := hex.DecodeString(c.Hex)
			err = cmp.Or(err, fault)
			return change.Bytes(data)
		}
	}
	for _, c := range r.Version.Columns {
		known := change.Column{Name: c.Name, OfChange: c.OfChange}
		if c.Long {
			known.Type = change.Long
		}
		if row.Map.Columns = append(row.Map.Columns, known); row.Op.HasBefore() {
			row.Before = append(row.Before, value(r.Before, c.Name))
		}
		if row.Op.HasAfter() {
			row.After = append(row.After, value(r.After, c.Name))
		}
	}
	return row, err
}
