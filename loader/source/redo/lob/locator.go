package lob

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// ID names a LOB within its container.
type ID [10]byte

// Kind is the type that a locator gives itself.
type Kind uint8

// The kinds.
const (
	BLOB  Kind = 1
	CLOB  Kind = 2
	NCLOB Kind = 4
)

// Layout says where a LOB's bytes are.
type Layout uint8

// The layouts.
const (
	// InRow has them in the locator.
	InRow Layout = iota + 1
	// Indexed is a BasicFile whose size and pages are in the LOB index.
	Indexed
	// Paged is a BasicFile that lists its first pages. The LOB index has the rest.
	Paged
	// Extents is a SecureFile that lists its extents.
	Extents
	// Listed is a SecureFile whose extents are listed in a block of their own.
	Listed
)

// Locator is what a row stores of a LOB. Its Data points into the column.
type Locator struct {
	ID     ID
	Kind   Kind
	Layout Layout
	// Width is the bytes of a character, and Swapped says that the low one comes first.
	Width      int
	Swapped    bool
	SecureFile bool
	// Compressible says that the column has COMPRESS, and Compressed that this value is stored so, in StoredSize bytes.
	Compressible, Compressed bool
	StoredSize               int64
	// Size is the content's length in bytes. Indexed and Paged locators do not hold it.
	Size int64
	// Data is what an InRow locator stores.
	Data []byte

	// A Paged value has so many full pages, and then so many bytes.
	fullPages, rest int64
	// extents are the blocks that the locator names. A Listed one names that of the list.
	extents []extent
}

// extent is a run of pages.
type extent struct{ block, pages uint32 }

const (
	headerSize = 20

	hasBody     = 0x04 // in byte 5
	lowByteLead = 0x40 // in byte 7
	secureFile  = 0x80 // in byte 7
)

// Flags of the body.
const (
	basicInRow     = 0x0100
	basicPaged     = 0x0400
	secureInRow    = 0x0800
	secureCompress = 0x0002
	secureLonger   = 0x0040 // a further byte of flags follows
	secureKnown    = 0x4090 | secureInRow | secureCompress | secureLonger
)

// The forms of a SecureFile's map. An odd one is the compressed twin of the one before it.
const (
	mapInRow   = 0
	mapExtents = 2
	mapListed  = 4
)

var errLocator = errors.New("its locator is in an unknown form")

// Parse reads a LOB column that is not NULL. If only the body is unreadable, the ID is still set.
func Parse(column []byte) (Locator, error) {
	if len(column) < headerSize {
		return Locator{}, errLocator
	}
	l := Locator{
		ID: ID(column[10:headerSize]), Kind: Kind(column[4]), Width: int(binary.BigEndian.Uint16(column[8:])),
		Swapped: column[7]&lowByteLead != 0, SecureFile: column[7]&secureFile != 0,
	}
	body := &fields{rest: column[headerSize:]}
	var err error
	if column[5]&hasBody == 0 {
		l.Layout = Indexed
	} else if body.number(2) != int64(len(column)-headerSize) {
		return l, errLocator
	} else if flags := body.number(2); flags&(basicPaged|basicInRow) != 0 {
		l.readBasicFile(body, flags)
	} else {
		err = l.readSecureFile(body, flags)
	}
	if err == nil && (body.bad || len(body.rest) > 0) {
		err = errLocator
	}
	return l, err
}

func (l *Locator) readBasicFile(body *fields, flags int64) {
	l.fullPages, l.rest = body.number(4), body.number(2)
	body.take(6) // the version
	if flags&basicPaged == 0 {
		l.Layout, l.Size, l.Data = InRow, l.rest, body.take(l.rest)
		body.expect(l.fullPages == 0)
		return
	}
	for l.Layout = Paged; len(body.rest) >= 4; {
		l.extents = append(l.extents, extent{uint32(body.number(4)), 1})
	}
}

func (l *Locator) readSecureFile(body *fields, flags int64) error {
	if l.SecureFile = true; flags&^secureKnown != 0 {
		return fmt.Errorf("its locator has the unknown flags %#04x, so it may be encrypted or deduplicated", flags&^secureKnown)
	}
	if flags&secureLonger != 0 {
		body.expect(body.number(1) == 0x80)
	}
	var extra int64
	if l.Compressible = flags&secureCompress != 0; l.Compressible {
		extra = body.number(2)
	}
	mapSize := body.number(2)
	compression := &fields{rest: body.take(extra)}
	body.expect(mapSize == int64(len(body.rest)))

	form, version := body.number(1), body.number(1)
	l.Size, l.Compressed = body.number(form&3+1), form&0x10 != 0
	body.take(version&15 + 1)
	if l.Compressed {
		compression.take(1)
		width := compression.number(1)&3 + 1
		compression.take(1)
		l.StoredSize = compression.number(width)
		body.expect(!compression.bad)
	}
	switch form = form >> 4 &^ 1; {
	case l.Compressed && form == mapInRow:
		l.Layout, l.Data = InRow, body.take(body.number(2))
	case flags&secureInRow != 0:
		l.Layout, l.Data = InRow, body.take(l.Size)
		body.expect(!l.Compressed)
	case form == mapListed:
		l.Layout, l.extents = Listed, []extent{{uint32(body.number(4)), 1}}
	case form != mapExtents:
		return errLocator
	case l.Compressed: // each extent has the size of its content too
		l.Layout, body.rest = Extents, nil
	default:
		l.readExtents(body)
	}
	return nil
}

func (l *Locator) readExtents(body *fields) {
	const longCount, known = 0x20, 0x23
	if l.Layout = Extents; l.Size == 0 && len(body.rest) == 0 {
		return
	}
	for range body.number(1) + 1 {
		flags, block, width := body.number(1), body.number(4), int64(1)
		if flags&longCount != 0 {
			width = 2
		}
		l.extents = append(l.extents, extent{uint32(block), uint32(body.number(width))})
		body.expect(flags&^known == 0)
	}
}

// isEmpty reports whether the locator itself shows that there is no content.
func (l *Locator) isEmpty() bool {
	return l.Layout != 0 && l.Layout != Indexed && l.Size == 0 && (l.Layout != Paged || l.fullPages == 0 && l.rest == 0)
}

// mostInflated is above what deflate can make of the 4,000 bytes that a row holds.
const mostInflated = 8 << 20

// Content returns the bytes of an InRow value. A compressed one must pass zlib's checksum and have the stated size.
func (l *Locator) Content() ([]byte, error) {
	if !l.Compressed {
		return l.Data, nil
	}
	var content []byte
	r, err := zlib.NewReader(bytes.NewReader(l.Data))
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(r, min(l.Size, mostInflated)+1))
	}
	if err != nil || int64(len(content)) != l.Size {
		return nil, errors.New("it is compressed in an unknown way")
	}
	return content, nil
}

// fields reads a locator, whose numbers are big-endian on every platform.
type fields struct {
	rest []byte
	bad  bool
}

func (f *fields) expect(holds bool) { f.bad = f.bad || !holds }

func (f *fields) take(n int64) (taken []byte) {
	if f.expect(n <= int64(len(f.rest))); !f.bad {
		taken, f.rest = f.rest[:n], f.rest[n:]
	} else {
		f.rest = nil
	}
	return taken
}

func (f *fields) number(width int64) (n int64) {
	for _, b := range f.take(width) {
		n = n<<8 | int64(b)
	}
	return n
}
