package diskrig

import (
	"bytes"
	"math/rand/v2"
)

const sector = 512

// content is a file's bytes as programs see them, as they were last synced, and the edits in between.
type content struct {
	now, synced []byte
	edits       []edit
}

// edit writes data at an offset. Without data, it sets the size.
type edit struct {
	at   int
	data []byte
}

func (e edit) apply(to []byte) []byte {
	if e.data == nil || e.at+len(e.data) > len(to) {
		to = resized(to, e.at+len(e.data))
	}
	copy(to[e.at:], e.data)
	return to
}

func resized(data []byte, size int) []byte {
	if size <= len(data) {
		return data[:size]
	}
	return append(data, make([]byte, size-len(data))...)
}

func (c *content) edit(e edit) { c.now, c.edits = e.apply(c.now), append(c.edits, e) }

func (c *content) sync() {
	for _, e := range c.edits {
		c.synced = e.apply(c.synced)
	}
	c.edits = nil
}

// torn returns what a loss of power leaves.
func (c *content) torn(dice *rand.Rand) []byte {
	left := bytes.Clone(c.synced)
	if len(c.edits) == 0 || dice == nil {
		return left
	}
	switch dice.IntN(5) {
	case 0: // nothing has reached the disk
		return left
	case 1: // everything has
		return bytes.Clone(c.now)
	case 2: // the size has, but no data
		return resized(left, len(c.now))
	case 3: // the edits have in order, up to some byte
		last := dice.IntN(len(c.edits))
		for _, e := range c.edits[:last] {
			left = e.apply(left)
		}
		if e := c.edits[last]; e.data != nil {
			left = edit{e.at, e.data[:dice.IntN(len(e.data))]}.apply(left)
		}
		return left
	}
	for _, e := range c.edits {
		for _, part := range e.sectors() {
			if dice.IntN(2) == 0 {
				left = part.apply(left)
			}
		}
	}
	return left
}

func (e edit) sectors() (parts []edit) {
	for n := sector - e.at%sector; n < len(e.data); n = sector {
		parts, e = append(parts, edit{e.at, e.data[:n]}), edit{e.at + n, e.data[n:]}
	}
	return append(parts, e)
}
