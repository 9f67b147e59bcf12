package xstream

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/redoload/redoload/loader/change"
)

const kind = "xstream"

// cursor is this source's part of the position. It is stored.
type cursor struct {
	Format int `json:"format"`
	// Positions belong to one server, which Created tells from a later one of the same name.
	Server  string `json:"server"`
	Created string `json:"created"`
	PDB     string `json:"pdb,omitempty"`
	// Position is that of the last commit that has been dealt with, or a fetch low position. It is empty before the first.
	Position position `json:"position,omitempty"`
	// Commits at or below After, and before NotBefore, precede the start point. NotBefore is cleared by the
	// first commit that does not. With neither Position nor After, the start is the oldest that the server has.
	After     uint64    `json:"after,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
}

// position is an LCR's. Only Oracle knows its layout, but those of one server compare as bytes.
type position []byte

func (p position) String() string { return hex.EncodeToString(p) }

func (p position) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, p), nil }

func (p *position) UnmarshalText(text []byte) (err error) {
	const longest = 64
	if *p, err = hex.AppendDecode(nil, text); err == nil && len(*p) > longest {
		return errors.New("its LCR position is too long")
	}
	return err
}

// covers reports whether a record has been dealt with, or precedes the start SCN.
func (c *cursor) covers(p position, commitSCN uint64) bool {
	return commitSCN <= c.After || bytes.Compare(p, c.Position) <= 0
}

func (c *cursor) String() string {
	switch {
	case len(c.Position) > 0:
		return "after the LCR position " + c.Position.String()
	case c.After > 0:
		return fmt.Sprintf("after SCN %d", c.After)
	}
	return "with the oldest change that it has"
}

func decodeCursor(progress change.Progress) (c cursor, err error) {
	if err = progress.ReadCursor(kind, &c); err == nil && (c.Format < 1 || c.Server == "") {
		err = change.DamagedPosition("the target", errors.New("it names no outbound server"))
	}
	return c, err
}

func (c *cursor) encode() json.RawMessage {
	data, _ := json.Marshal(c) // text, numbers and a time that was parsed
	return data
}

// Position returns the LCR position of a progress, or nil. A cursor that cannot be read is left for Open to refuse.
func Position(progress change.Progress) []byte {
	c, _ := decodeCursor(progress)
	return c.Position
}

// Describe says where in the stream a position of this source is, as pairs of a label and a text.
func Describe(progress change.Progress) [][2]string {
	c, err := decodeCursor(progress)
	if err != nil {
		return nil
	}
	return [][2]string{{"outbound server", c.Server + ", which goes on " + c.String()}}
}
