package redolog_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// parsedLog is a log that has passed a strict reader's checks of blocks, groups
// and records. Recorded logs pass them too.
type parsedLog struct {
	binary.ByteOrder
	t                 *testing.T
	header            []byte
	version, sequence uint32
	firstSCN, nextSCN uint64
	records           []parsedRecord
	// unsorted says that some group's records were out of order in the file.
	unsorted bool
}

type parsedRecord struct {
	bytes         []byte
	block, offset int
	scn           uint64
	sub           uint16
	time          uint32
	vectors       []parsedVector
}

type parsedVector struct {
	opcode string
	header []byte
	fields [][]byte
}

func (r parsedRecord) opcodes() string {
	var codes []string
	for _, v := range r.vectors {
		codes = append(codes, v.opcode)
	}
	return strings.Join(codes, " ")
}

func (l *parsedLog) must(ok bool, rule string, place ...any) {
	if !ok {
		l.t.Helper()
		l.t.Fatalf("sequence %d breaks the rule: %s %v", l.sequence, rule, place)
	}
}

func (l *parsedLog) u16(b []byte, at int) int { return int(l.Uint16(b[at:])) }
func (l *parsedLog) u32(b []byte, at int) int { return int(l.Uint32(b[at:])) }

func (l *parsedLog) scn(b []byte) uint64 {
	high := l.u16(b, 4)
	if high&0x8000 != 0 {
		l.must(l.version >= 0x0C200000, "the long SCN came with 12.2")
		high = high&0x7FFF<<16 + l.u16(b, 6)
	}
	return uint64(high)<<32 + uint64(l.Uint32(b))
}

func parseLog(t *testing.T, path string) *parsedLog {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	l := &parsedLog{t: t, ByteOrder: binary.LittleEndian}
	if data[28] == 0x7A {
		l.ByteOrder = binary.BigEndian
	}
	size := l.u32(data, 20)
	l.must(data[0] == 0 && l.u32(data, 28) == 0x7A7B7C7D && len(data) == size*(l.u32(data, 24)+1), "block 0")
	blocks := slices.Collect(slices.Chunk(data, size))
	l.header = blocks[1]
	l.version, l.sequence = l.Uint32(l.header[20:]), l.Uint32(l.header[8:])
	l.firstSCN, l.nextSCN = l.scn(l.header[180:]), l.scn(l.header[192:])
	l.must(l.u32(l.header, 156) == len(blocks) && l.firstSCN < l.nextSCN, "the redo header is complete")
	codes := map[int][]byte{512: {0x22}, 1024: {0x22, 0x42}, 4096: {0x82}}[size]
	for n, block := range blocks {
		sum := 0
		for at := 0; at < size; at += 2 {
			sum ^= l.u16(block, at)
		}
		l.must(sum == 0 && slices.Contains(codes, block[1]), "checksum and size code", n)
		l.must(n == 0 || block[0] == 1 && l.u32(block, 4) == n && l.Uint32(block[8:]) == l.sequence, "block header", n)
	}
	for n := 2; n < len(blocks); {
		n = l.parseGroup(blocks, n)
	}
	l.must(slices.IsSortedFunc(l.records, bySCN), "groups are in SCN order")
	return l
}

func bySCN(a, b parsedRecord) int {
	return cmp.Or(cmp.Compare(a.scn, b.scn), cmp.Compare(a.sub, b.sub))
}

func (l *parsedLog) parseGroup(blocks [][]byte, first int) int {
	lead, n := blocks[first][16:], first
	var records []parsedRecord
	for i := range l.u16(lead, 26) {
		h := blocks[n][16:]
		l.must(h[4]&4 != 0 && l.u16(h, 24) == i && l.u16(h, 26) == l.u16(lead, 26), "strand header", n)
		records = append(records, l.parseStrand(blocks[n:n+l.u32(h, 28)], n)...)
		n += l.u32(h, 28)
	}
	l.must(n > first && n-first == l.u32(lead, 32), "the group's length", first)
	l.unsorted = l.unsorted || !slices.IsSortedFunc(records, bySCN)
	slices.SortStableFunc(records, bySCN)
	low, last := l.scn(lead[40:]), records[len(records)-1].scn
	l.must(low >= l.firstSCN && low <= records[0].scn && last < l.scn(lead[56:]) && last < l.nextSCN, "the group's SCNs", first)
	for _, r := range records {
		r.time = l.Uint32(lead[64:])
		l.records = append(l.records, r)
	}
	return n
}

func (l *parsedLog) parseStrand(blocks [][]byte, first int) []parsedRecord {
	var payload []byte
	for _, block := range blocks {
		payload = append(payload, block[16:]...)
	}
	room := len(payload) / len(blocks)
	starts := make([]int, len(blocks))
	var records []parsedRecord
	for at := 0; at < len(payload); {
		n, offset := at/room, 16+at%room
		if left := room - at%room; left < 24 {
			at += left
			continue
		}
		length := l.u32(payload, at)
		if starts[n] == 0 && (length > 0 || l.u16(blocks[n], 12) != 0x8000) {
			starts[n] = offset
		}
		if length == 0 {
			l.must(n == len(blocks)-1, "a strand has no spare block", first)
			break
		}
		l.must(length%4 == 0 && length < 1<<20 && at+length <= len(payload), "record length", first+n)
		b := payload[at : at+length : at+length]
		l.must(b[4]&4 != 0 == (at == 0), "only a strand's first record has a group header", first+n)
		records = append(records, parsedRecord{bytes: b, block: first + n, offset: offset,
			scn: uint64(l.u16(b, 6))<<32 + uint64(l.u32(b, 8)), sub: l.Uint16(b[12:]), vectors: l.parseVectors(b)})
		at += length
	}
	for n, block := range blocks {
		// After the last record, a real log may point at bytes too few to hold an end marker.
		spare := n == len(blocks)-1 && starts[n] == 0 && l.u16(block, 12)-0x8000 > len(block)-24
		l.must(spare || l.u16(block, 12) == 0x8000+starts[n], "the offset of the first record", first+n)
	}
	return records
}

func (l *parsedLog) parseVectors(record []byte) []parsedVector {
	if record[4]&1 == 0 {
		return nil
	}
	at, size := 24+11*int(record[4]&4), 32
	if l.version < 0x0C100000 {
		size = 24
	}
	var vectors []parsedVector
	for at < len(record) {
		v := parsedVector{opcode: fmt.Sprintf("%d.%d", record[at], record[at+1]), header: record[at : at+size]}
		start, table := at, record[at+size:][:l.u16(record, at+size)]
		at += size + (len(table)+3)&^3
		for i := 2; i < len(table); i += 2 {
			v.fields = append(v.fields, record[at:][:l.u16(table, i)])
			at += (l.u16(table, i) + 3) &^ 3
		}
		l.must(at-start < 1<<16, "a vector is below 64 KiB")
		vectors = append(vectors, v)
	}
	l.must(at == len(record), "vectors fill their record")
	return vectors
}
