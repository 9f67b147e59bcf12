package redolog

import (
	"encoding/binary"
	"time"
)

const (
	blockHeader  = 16
	recordHeader = 24
	groupHeader  = 68

	hasVectors     = 0x01
	hasCommitSCN   = 0x02
	hasGroupHeader = 0x04
)

// record is a record without its header.
type record struct {
	scn       uint64
	sub       uint16
	valid     byte
	container uint16
	// from and to bound its body in the group's buffer.
	from, to int
}

// group is one write of the log writer, with its records in SCN order.
type group struct {
	records []record
	bodies  []byte
	time    time.Time
}

// containerUID returns the number that stands for a container in record headers.
func containerUID(id uint16) uint32 {
	if id <= 1 {
		return uint32(id)
	}
	return uint32(id) * 0x1B87_5A73
}

// strands deals the records out in runs, so that file order is not SCN order.
func (l *layout) strands(records []record) [][]record {
	count := 1 + l.dice.IntN(l.Strands)
	if count == 1 {
		return [][]record{records}
	}
	dealt := make([][]record, count)
	current := l.dice.IntN(count)
	for _, r := range records {
		if l.chance(0.4) {
			current = l.dice.IntN(count)
		}
		dealt[current] = append(dealt[current], r)
	}
	used := dealt[:0]
	for _, strand := range dealt {
		if len(strand) > 0 {
			used = append(used, strand)
		}
	}
	return used
}

// appendGroup lays a group out in blocks whose headers lack only what seal adds.
// No SCN of the group is below floor.
func (l *layout) appendGroup(out []byte, g *group, floor uint64) []byte {
	begin := len(out)
	strands := l.strands(g.records)
	starts := make([]int, 0, len(strands)+1)
	for _, strand := range strands {
		starts = append(starts, len(out))
		out = l.appendStrand(out, strand, g.bodies)
	}
	starts = append(starts, len(out))

	low, high := g.records[0].scn, g.records[len(g.records)-1].scn
	if low > floor && l.chance(0.3) {
		low--
	}
	for i := range strands {
		field{l, out[starts[i]+blockHeader:]}.u16(24, uint16(i)).u16(26, uint16(len(strands))).
			u32(28, uint32((starts[i+1]-starts[i])/l.BlockSize)).u32(32, uint32((len(out)-begin)/l.BlockSize)).
			u8(36, 0x0A).scn(40, low).scn(56, high+1).time(64, g.time)
	}
	return out
}

func (l *layout) appendStrand(out []byte, records []record, bodies []byte) []byte {
	room := func() int { return -len(out) & (l.BlockSize - 1) }
	// pointed says that the block's header has the offset of its first record.
	pointed := false
	newBlock := func() {
		out = l.appendNoise(out, room())
		l.grow(&out, blockHeader).u16(12, 0x8000)
		pointed = false
	}
	point := func() {
		if offset := len(out) % l.BlockSize; !pointed {
			field{l, out[len(out)-offset:]}.u16(12, 0x8000+uint16(offset))
		}
		pointed = true
	}

	for i, r := range records {
		if room() < recordHeader {
			newBlock()
		}
		point()
		size, body := recordHeader, bodies[r.from:r.to]
		if i == 0 {
			size, r.valid = groupHeader, r.valid|hasGroupHeader
		}
		f := l.grow(&out, size).u32(0, uint32(size+len(body))).u8(4, r.valid).
			u16(6, uint16(r.scn>>32)).u32(8, uint32(r.scn)).u16(12, r.sub)
		if l.Version >= V12 {
			f.u32(16, containerUID(r.container))
		}
		for len(body) > 0 {
			if room() == 0 {
				newBlock()
			}
			n := min(room(), len(body))
			out, body = append(out, body[:n]...), body[n:]
		}
	}
	if room() >= recordHeader {
		if l.chance(0.5) {
			point()
		}
		l.grow(&out, 4).u32(0, 0)
	}
	return l.appendNoise(out, room())
}

// checksum sets the field that makes the XOR of a block's 16-bit words zero.
func checksum(block []byte, at int) {
	clear(block[at : at+2])
	var sum uint64
	for rest := block; len(rest) >= 8; rest = rest[8:] {
		sum ^= binary.LittleEndian.Uint64(rest)
	}
	binary.LittleEndian.PutUint16(block[at:], uint16(sum^sum>>16^sum>>32^sum>>48))
}
