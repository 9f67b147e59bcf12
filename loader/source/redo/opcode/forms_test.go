package opcode

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/source/redo/logfile"
)

func TestBlockImagesThatAreNotPlainAreRefused(t *testing.T) {
	const data, first, second = 48, 60 + 48, 54 + 48
	image := func(edit func(block []byte)) *Event {
		block := make([]byte, data+66)
		block[0], block[16], block[data+1], block[data+2], block[data+18], block[data+20] = tableBlock, 1, 1, 2, first-data, second-data
		copy(block[second:], "\x2c\x00\x02\x01b\xff"+"\x2c\x00\x01\x02aa")
		edit(block)
		return &Event{Kind: Load, vector: logfile.NewVector(opDirectLoad, [][]byte{block, {6}})}
	}
	rows, err := new(Joiner).Load(image(func([]byte) {}), Place{}, new(MemoryShelf))
	if err != nil || len(rows) != 2 || string(rows[0].After[0].Data) != "aa" || len(rows[1].After) != 2 || rows[1].RowID.Slot != 1 {
		t.Fatalf("got %+v, %v", rows, err)
	}
	for _, c := range []struct {
		at    int
		value byte
		want  string
	}{
		{data + 1, 2, "compressed"}, {data, 0x40, "compressed"},
		{first, rowHead | rowFirst, "several pieces"}, {second, rowWhole | 0x10, "several pieces"},
		{second + 2, 1, "more or less"}, {first + 3, 3, "more or less"},
		{4, 9, "unknown form"}, {16, 200, "unknown form"}, {data + 2, 99, "unknown form"},
		{data + 20, first - data, "unknown form"}, {data + 20, 2, "unknown form"}, {data + 21, 1, "unknown form"},
	} {
		_, err := new(Joiner).Load(image(func(block []byte) { block[c.at] = c.value }), Place{}, new(MemoryShelf))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %#x at %d: got %v, want %q", c.value, c.at, err, c.want)
		}
	}
}

func TestIndexEntriesThatAreNotPlainAreRefused(t *testing.T) {
	const key, rest = "\x01k", "\x2c\x01\x01\x01v"
	logged := func(kind, flags byte) string { return string([]byte{kind, flags}) + strings.Repeat("\x00", 26) }
	// Both are two columns. The second would also add up, to other values, with one byte for each length.
	longKey, wideKey := "\xc8"+strings.Repeat("K", 200)+key, "\x80\xc8"+strings.Repeat("J", 200)+key
	vector := func(code logfile.Opcode, fields ...string) *logfile.Vector {
		var all [][]byte
		for _, field := range fields {
			all = append(all, []byte(field))
		}
		return logfile.NewVector(code, all)
	}
	for _, c := range []struct {
		code       logfile.Opcode
		undo, redo []string
		want       string
	}{
		{opEntryInsert, []string{key, logged(2, 0x0C)}, []string{key, rest}, ""},
		{opEntryInsert, []string{key, logged(2, 0x08)}, []string{key, "\x28\x01\x01abcdef\x01v"}, "several pieces"},
		{opEntryInsert, []string{key, logged(2, 0x0C)}, []string{key, rest + rest}, "unknown form"},
		{opEntryInsert, []string{key, logged(2, 0x0C)}, []string{key, rest, "\x01\x00"}, "unknown form"},
		{opEntryInsert, []string{key, logged(2, 0x0C)}, []string{"\x01j", rest}, "unknown form"},
		{opEntryInsert, []string{key, logged(4, 0x0C)}, []string{key, rest}, "another change"},
		{opEntryDelete, []string{key, rest, logged(4, 0x8C)}, nil, "as a move"},
		{opEntryDelete, []string{"\x05k", rest, logged(4, 0x0C)}, nil, "unknown form"},
		{opEntryOverwrite, []string{key, rest, logged(1, 0x08)}, []string{rest}, "several pieces"},
		{opEntryData, []string{key, rest, logged(1, 0x0C)}, []string{"v"}, "unknown form"},
		{opEntryUpdate, []string{key, "\x00\x00", "v", logged(1, 0x0C)}, []string{"\x00\x00", "w"}, "unknown form"},
		{opEntryInsert, []string{longKey, logged(2, 0x0C)}, []string{longKey, rest}, ""},
		{opEntryInsert, []string{wideKey, logged(2, 0x0C)}, []string{wideKey, rest}, "more than 127 bytes"},
		{0x0A05, []string{key, logged(2, 0x0C)}, []string{key}, "unknown operation"},
	} {
		undo := vector(opUndo, append([]string{"", strings.Repeat("\x00", 24), "", "\x00\x00\x80"}, c.undo...)...)
		_, err := new(Joiner).indexRow(logfile.Format{}, undo, vector(c.code, append([]string{"", ""}, c.redo...)...), Place{})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q and %q: got %v, want %q", c.code, c.undo, c.redo, err, c.want)
		}
	}
}
