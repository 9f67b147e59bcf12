package redolog

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"math/bits"

	"github.com/redoload/redoload/regress/model"
)

// listedInRow is how many pages a BasicFile's locator names.
const listedInRow = 12

func bigEndian(width, n int) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(n))[8-width:])
}

// shortest returns a number in as few bytes as it takes.
func shortest(n int) string { return bigEndian(max(1, (bits.Len(uint(n))+7)/8), n) }

func (l storedLOB) kind() model.Kind { return l.table.Columns[l.column].Type.Kind }

func (l storedLOB) pageSize() int {
	if l.table.BasicFile {
		return 8132
	}
	return 8060
}

func (l storedLOB) page(i int) string {
	return l.data[i*l.pageSize() : min((i+1)*l.pageSize(), len(l.data))]
}

// extents returns the runs of blocks, each as its first block and its length.
func (l storedLOB) extents() (runs [][2]int) {
	for _, block := range l.blocks {
		if n := len(runs) - 1; n >= 0 && runs[n][0]+runs[n][1] == int(block) && runs[n][1] < 0xFFFF {
			runs[n][1]++
		} else {
			runs = append(runs, [2]int{int(block), 1})
		}
	}
	return runs
}

// indexed reports whether the LOB's locator has no body.
func (w *Writer) indexed(l storedLOB) bool { return w.LOBs == LOBOutOfRow && l.table.BasicFile }

func (w *Writer) narrow(l storedLOB) bool { return w.NarrowCLOBs && l.kind() == model.KindCLOB }

func (w *Writer) deflated(l storedLOB) bool {
	return w.LOBs == LOBCompressed && !l.table.BasicFile && len(l.data) > 1000
}

// packed returns the content as it is stored.
func (w *Writer) packed(l storedLOB) string {
	if !w.deflated(l) {
		return l.data
	}
	var out bytes.Buffer
	z := zlib.NewWriter(&out)
	_, _ = z.Write([]byte(l.data)) // a buffer takes all
	_ = z.Close()
	return out.String()
}

// locator returns what the row stores of a LOB.
func (w *Writer) locator(l storedLOB) model.Value {
	header := []byte("\x00\x70\x00\x01\x02\x0C\x80\x00\x00\x02" + l.id)
	switch l.kind() {
	case model.KindBLOB:
		header[4], header[6], header[9] = 1, 0, 1
	case model.KindNCLOB:
		header[4], header[6] = 4, 0
	}
	if w.narrow(l) {
		header[6], header[9] = 0, 1
	}
	var body string
	switch {
	case w.indexed(l):
		header[5] = 0x08
		return model.Value{Stored: string(header)}
	case !l.table.BasicFile:
		header[7], body = 0x80, w.secureBody(l)
	case len(l.blocks) == 0:
		body = "\x09\x00" + bigEndian(4, 0) + bigEndian(2, len(l.data)) + bigEndian(6, int(l.version)) + l.data
	default:
		body = "\x05\x00" + l.basicSize() + blockList(l.blocks[:min(len(l.blocks), listedInRow)])
	}
	return model.Value{Stored: string(header) + bigEndian(2, 2+len(body)) + body}
}

// basicSize returns a BasicFile's full pages, the bytes beyond them, and its version.
func (l storedLOB) basicSize() string {
	return bigEndian(4, len(l.data)/l.pageSize()) + bigEndian(2, len(l.data)%l.pageSize()) + bigEndian(6, int(l.version))
}

func blockList(blocks []uint32) string {
	var list []byte
	for _, block := range blocks {
		list = binary.BigEndian.AppendUint32(list, block)
	}
	return string(list)
}

func (w *Writer) secureBody(l storedLOB) string {
	flags, form, packed, rest := 0x4090, 0x20, w.packed(l), ""
	switch runs := l.extents(); {
	case l.list != 0:
		form, rest = 0x40, bigEndian(4, int(l.list))
	case len(runs) > 0:
		rest = bigEndian(1, len(runs)-1)
		for _, run := range runs {
			count := shortest(run[1])
			rest += bigEndian(1, 0x20*(len(count)-1)+1) + bigEndian(4, run[0]) + count
		}
	case w.deflated(l):
		form, rest = 0, bigEndian(2, len(packed))+packed
	case w.LOBs != LOBOutOfRow:
		flags, form, rest = 0x4890, 0, packed
	}
	size, version := shortest(len(l.data)), shortest(int(l.version))
	if w.deflated(l) {
		form |= 0x10
	}
	inode := bigEndian(1, form+len(size)-1) + bigEndian(1, len(version)-1) + size + version + rest
	if !w.deflated(l) {
		return bigEndian(2, flags) + bigEndian(2, len(inode)) + inode
	}
	stored := shortest(len(packed))
	extra := "\x31" + bigEndian(1, 0x80+len(stored)-1) + bigEndian(1, 3+len(stored)) + stored
	return bigEndian(2, flags|0x02) + bigEndian(2, len(extra)) + bigEndian(2, len(inode)) + extra + inode
}
