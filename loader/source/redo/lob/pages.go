package lob

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// moment orders what the log says of LOBs. It counts from 1.
type moment uint64

type writeKind uint8

// The kinds of write. Those up to secureFill have their data in the store.
const (
	basicPage writeKind = iota + 1
	securePage
	secureFill
	blockCompressed
	blockUnknown
	listWhole
	listMore
	listAt
	listChain
	indexEntry
	// indexLeaf is an entry that comes with a new leaf, and has no undo of its own.
	indexLeaf
	indexRemoval
	indexUnknown
)

// write is one change to a block of a LOB, or to its entries in the LOB index.
type write struct {
	at    moment
	kind  writeKind
	block uint32
	// number is a page number, an offset in a page or a place in a list.
	number uint32
	data   []byte
	stored piece
}

func (w *write) hasContent() bool { return w.kind <= secureFill }

var (
	errMissing = errors.New("the redo holds only part of the value: the LOB is NOLOGGING, encrypted or deduplicated, " +
		"or the transaction keeps some of its old content, as DBMS_LOB calls do")
	errCompressed = errors.New("it is compressed and stored outside the row")
	errBlock      = errors.New("one of its blocks is changed in an unknown way")
	errSizes      = errors.New("its pages do not add up to its size")
)

// view is a LOB's blocks and index entries as a transaction's writes leave them.
type view struct {
	writes []write
	// blocks has the places in writes of what made each block, oldest first.
	blocks  map[uint32][]int32
	entries map[uint32]*write
	// newest is the latest write that a value has been made of.
	newest moment
}

// viewBefore leaves out the writes from a moment on.
func viewBefore(writes []write, end moment) *view {
	v := &view{writes: writes, blocks: map[uint32][]int32{}, entries: map[uint32]*write{}}
	for i := 0; i < len(writes) && writes[i].at < end; i++ {
		switch w := &writes[i]; {
		case w.kind >= indexEntry:
			v.entries[w.number] = w
		case w.kind == basicPage || w.kind == securePage:
			v.blocks[w.block] = []int32{int32(i)}
		default:
			v.blocks[w.block] = append(v.blocks[w.block], int32(i))
		}
	}
	return v
}

// resolve returns the content of a locator that is not InRow. Every byte of it must have been written.
func (v *view) resolve(l *Locator) (*content, error) {
	switch {
	case l.isEmpty():
		return &content{}, nil
	case l.Compressed:
		return nil, errCompressed
	case l.Layout == Extents:
		return v.secureFile(l.extents, l.Size)
	case l.Layout == Listed:
		extents, err := v.listed(l.extents[0].block)
		if err != nil {
			return nil, err
		}
		return v.secureFile(extents, l.Size)
	case l.Layout == Paged:
		return v.basicFile(l.extents, l.fullPages, l.rest)
	case len(v.blocks) == 0 && len(v.entries) == 0:
		return &content{}, nil // a new LOB has no entry until it is written
	}
	const firstSize = 16
	first := v.entry(0)
	if len(first) < firstSize {
		return nil, errMissing
	}
	return v.basicFile(blocksOf(first[firstSize:]), int64(binary.BigEndian.Uint32(first[4:])), int64(binary.BigEndian.Uint16(first[8:])))
}

func (v *view) entry(page uint32) []byte {
	if w := v.entries[page]; w != nil && w.kind <= indexLeaf {
		v.newest = max(v.newest, w.at)
		return w.data
	}
	return nil
}

// blocksOf reads a list of blocks, up to the first unused place.
func blocksOf(list []byte) (blocks []extent) {
	for ; len(list) >= 4 && binary.BigEndian.Uint32(list) != 0; list = list[4:] {
		blocks = append(blocks, extent{binary.BigEndian.Uint32(list), 1})
	}
	return blocks
}

func (v *view) basicFile(listed []extent, fullPages, rest int64) (*content, error) {
	c, pageSize := &content{}, int64(0)
	for number := int64(0); number < fullPages+min(rest, 1); number, listed = number+1, listed[1:] {
		if len(listed) == 0 || listed[0].block == 0 {
			if listed = blocksOf(v.entry(uint32(number))); number == 0 || len(listed) == 0 {
				return nil, errMissing
			}
		}
		page, err := v.basicPage(listed[0].block, number)
		if err != nil {
			return nil, err
		}
		if number == 0 {
			pageSize = page.size
		}
		switch {
		case number == fullPages && rest <= min(page.size, pageSize):
			c.add(page.cut(0, rest))
		case number == fullPages || page.size != pageSize:
			return nil, errSizes
		case pageSize != 8132 && pageSize != 16264 && pageSize != 32528:
			return nil, fmt.Errorf("its pages have %d bytes, of which an unknown part is content", pageSize)
		default:
			c.add(page)
		}
	}
	return c, nil
}

func (v *view) basicPage(block uint32, number int64) (piece, error) {
	made := v.blocks[block]
	if len(made) == 0 {
		return piece{}, errMissing
	}
	w := &v.writes[made[0]]
	if len(made) > 1 || w.kind != basicPage {
		return piece{}, errBlock
	}
	next := v.writes[min(int(made[0])+1, len(v.writes)-1)]
	if int64(w.number) != number || next.at == w.at+1 && next.block == block+1 && next.number == w.number {
		return piece{}, errors.New("its pages are not numbered one by one, as with a CHUNK of several blocks")
	}
	v.newest = max(v.newest, w.at)
	return w.stored, nil
}

// listed returns the extents in a list block and in the blocks that continue it.
func (v *view) listed(first uint32) ([]extent, error) {
	extents, chain, err := v.list(first)
	for _, next := range chain {
		if err == nil {
			var more []extent
			more, _, err = v.list(next.block)
			extents = append(extents, more...)
		}
	}
	return extents, err
}

func (v *view) list(block uint32) (extents, chain []extent, err error) {
	if len(v.blocks[block]) == 0 {
		return nil, nil, errMissing
	}
	for _, i := range v.blocks[block] {
		w, at := &v.writes[i], len(extents)
		switch v.newest = max(v.newest, w.at); w.kind {
		case listChain:
			chain = blocksOf(w.data)
			continue
		case listWhole:
			extents, at = nil, 0
		case listAt:
			if at = int(w.number); at > len(extents) {
				return nil, nil, errMissing
			}
		case listMore:
		default:
			return nil, nil, errBlock
		}
		for entry := range slices.Chunk(w.data, 8) {
			e := extent{binary.BigEndian.Uint32(entry), binary.BigEndian.Uint32(entry[4:])}
			extents = slices.Replace(extents, at, min(at+1, len(extents)), e)
			at++
		}
	}
	return extents, chain, nil
}

// secureOverhead is what a SecureFile's block has besides its content.
const secureOverhead = 132

// secureFile joins pages, which do not tell their length. All but the last must be alike, and the last
// may hold more than is needed only if the others are certain to be full.
func (v *view) secureFile(extents []extent, size int64) (*content, error) {
	var count, number, pageSize int64
	for _, e := range extents {
		count += int64(e.pages)
	}
	c := &content{}
	for _, e := range extents {
		for i := range e.pages {
			page, err := v.securePage(e.block + i)
			if err != nil {
				return nil, err
			}
			if number++; number == 1 {
				pageSize = page.size()
			}
			want, block := pageSize, pageSize+secureOverhead
			if number == count {
				want = size - c.size()
			}
			switch {
			case want > page.size():
				return nil, errMissing
			case want <= 0 || page.size() > pageSize || number > int64(len(v.blocks)):
				return nil, errSizes
			case want < page.size() && count > 1 && (block < 2048 || block&(block-1) != 0):
				return nil, errSizes
			}
			for _, p := range page.pieces {
				p = p.cut(0, min(p.size, want))
				c.add(p)
				want -= p.size
			}
		}
	}
	if c.size() != size {
		return nil, errMissing
	}
	return c, nil
}

// securePage returns a page from its start up to the first byte that has not been written.
func (v *view) securePage(block uint32) (*content, error) {
	made := v.blocks[block]
	for _, i := range made {
		switch w := &v.writes[i]; w.kind {
		case securePage, secureFill:
			v.newest = max(v.newest, w.at)
		case blockCompressed:
			return nil, errCompressed
		default:
			return nil, errBlock
		}
	}
	page := &content{}
	for {
		// The newest write that covers the next byte counts, up to where a still newer one starts.
		at, end, found := page.size(), int64(1<<31), false
		for _, i := range slices.Backward(made) {
			w := &v.writes[i]
			if from := int64(w.number); from > at {
				end = min(end, from)
			} else if found = at < from+w.stored.size; found {
				page.add(w.stored.cut(at-from, min(w.stored.size, end-from)))
				break
			}
		}
		if !found && page.size() == 0 {
			return nil, errMissing
		} else if !found {
			return page, nil
		}
	}
}
