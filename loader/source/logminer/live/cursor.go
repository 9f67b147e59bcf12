package live

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

const kind = "logminer"

// cursor is this source's part of the position. It is stored.
type cursor struct {
	PDB string `json:"pdb,omitempty"`
	// Reread is an SCN from which mining finds all of every open transaction, and all that is still to come.
	Reread uint64 `json:"reread"`
	// Needs gives, by thread, the first log sequence that mining from Reread needs.
	Needs map[uint16]uint32 `json:"needs,omitempty"`
	// Loose says that Reread is only the earliest that the logs seemed to allow.
	Loose bool `json:"loose,omitempty"`
	// Commits at or below After, and before NotBefore, precede the start point.
	// NotBefore is cleared by the first commit that does not.
	After     uint64    `json:"after"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// Given says that the operator chose the start point, and so vouches for what precedes it.
	Given bool `json:"given,omitempty"`
	// A commit has been dealt with if Done covers it or Passed lists it.
	Done   marks    `json:"done,omitzero"`
	Passed []passed `json:"passed,omitempty"`
}

// marks bound the rows that have been mined. An SCN alone would lose redo that
// reaches the log late; an address alone, rows that an end SCN has held back.
type marks struct {
	SCN uint64 `json:"scn"`
	// Addresses has the highest RS_ID that was seen of each thread.
	Addresses map[uint16]address `json:"addresses,omitempty"`
}

// address is an RS_ID: sequence, block and offset. Only those of one thread compare.
type address [3]uint32

type passed struct {
	SCN uint64     `json:"scn"`
	XID change.XID `json:"xid"`
}

// addressOf returns the zero address for a row that has none.
func addressOf(row *contents.Row) address {
	if row.Address.Thread == 0 {
		return address{}
	}
	return address{row.Address.Sequence, row.Address.Block, uint32(row.Address.Offset)}
}

func (a address) after(b address) bool { return slices.Compare(a[:], b[:]) > 0 }

func (m marks) covers(row *contents.Row) bool {
	return row.SCN <= m.SCN && !addressOf(row).after(m.Addresses[row.Address.Thread])
}

// raised returns marks at scn, with the higher of each address.
func (m marks) raised(scn uint64, addresses map[uint16]address) marks {
	higher := map[uint16]address{}
	maps.Copy(higher, m.Addresses)
	for thread, a := range addresses {
		if a.after(higher[thread]) {
			higher[thread] = a
		}
	}
	return marks{SCN: scn, Addresses: higher}
}

// due reports whether a commit is still to be delivered.
func (c *cursor) due(commit *contents.Row) bool {
	return commit.SCN > c.After && !commit.Time.Before(c.NotBefore) && !c.Done.covers(commit) &&
		!slices.Contains(c.Passed, passed{commit.SCN, commit.XID})
}

// pass notes a commit that was due.
func (c *cursor) pass(commit *contents.Row) {
	c.NotBefore, c.Passed = time.Time{}, append(c.Passed, passed{commit.SCN, commit.XID})
}

// reach notes that each commit up to scn has been dealt with, as far as the
// logs went when these addresses were seen.
func (c *cursor) reach(scn uint64, addresses map[uint16]address) {
	if scn >= c.Done.SCN {
		c.Done = c.Done.raised(scn, addresses)
		c.Passed = slices.DeleteFunc(c.Passed, func(p passed) bool { return p.SCN <= scn })
	}
}

// highest is the SCN up to which an earlier run has dealt with anything.
func (c *cursor) highest() uint64 {
	scn := c.Done.SCN
	for _, p := range c.Passed {
		scn = max(scn, p.SCN)
	}
	return scn
}

func decodeCursor(progress change.Progress) (cursor, error) {
	var c cursor
	err := progress.ReadCursor(kind, &c)
	if err == nil && c.Reread == 0 {
		err = change.DamagedPosition("the target", errors.New("it has no SCN to mine from"))
	}
	return c, err
}

// NeedsFrom returns the SCN from which a position needs the logs. An open transaction keeps that below the position's own.
func NeedsFrom(progress change.Progress) uint64 {
	if c, err := decodeCursor(progress); err == nil && !c.Loose {
		return c.Reread
	}
	return progress.SCN
}

// Describe says where in the logs a position of this source is, as pairs of a label and a text.
func Describe(progress change.Progress) [][2]string {
	c, err := decodeCursor(progress)
	if err != nil {
		return nil
	}
	lines := [][2]string{{"mines again from", fmt.Sprintf("SCN %d", c.Reread)}}
	for _, thread := range slices.Sorted(maps.Keys(c.Needs)) {
		lines = append(lines, [2]string{"logs needed", fmt.Sprintf("thread %d, from sequence %d", thread, c.Needs[thread])})
	}
	return lines
}
