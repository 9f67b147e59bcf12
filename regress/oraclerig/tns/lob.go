package tns

import (
	"encoding/binary"
	"unicode/utf16"
)

// charset is Oracle's number of a character set.
type charset int

const charsetLatin1 = 31

// decode returns UTF-8.
func (c charset) decode(data []byte) []byte {
	var units []uint16
	switch {
	case len(data) == 0 || c != charsetUTF16 && c != charsetLatin1:
		return data
	case c == charsetLatin1:
		for _, b := range data {
			units = append(units, uint16(b))
		}
	default:
		for ; len(data) > 1; data = data[2:] {
			units = append(units, binary.BigEndian.Uint16(data))
		}
	}
	return []byte(string(utf16.Decode(units)))
}

// encode replaces what the database's set lacks, as Oracle does.
func (c charset) encode(text []byte) (data []byte) {
	if c != charsetLatin1 {
		return text
	}
	for _, r := range string(text) {
		if r > 0xFF {
			r = '¿'
		}
		data = append(data, byte(r))
	}
	return data
}

// lob is a temporary LOB.
type lob struct {
	// charset is 0 for a BLOB.
	charset charset
	data    []byte
}

const locatorSize = 40

func (d *decoder) flag() bool { return d.byte() != 0 }

// answerLOB creates a temporary LOB, or writes the whole of one.
func (d *decoder) answerLOB(m *message) error {
	const create, write, mostLOBs = 0x110, 0x40, 100
	d.expect(1, 1, locatorSize, 0)
	d.number()
	d.skip(2)
	hasCharset := d.flag()
	d.skip(1)
	asksNull, operation := d.flag(), d.number()
	d.skip(1)
	scns := d.count()
	d.number()
	kind := Type(d.number())
	hasSize := d.flag()
	d.skip(6)
	locator, set, size := d.append(nil, locatorSize), 0, 0
	if hasCharset {
		set = d.number()
	}
	for range scns {
		d.number()
	}
	if hasSize {
		size = d.number()
	}
	switch known := d.lobs[string(locator)]; {
	case operation == create && len(d.lobs) < mostLOBs: // so a client that leaks them fails
		made := &lob{}
		if kind == CLOB && set == charsetLatin1 {
			made.charset = charsetLatin1
		} else if kind == CLOB {
			made.charset, locator[6] = charsetUTF16, 0x80
		}
		d.made++
		binary.BigEndian.PutUint32(locator[8:], d.made)
		d.lobs[string(locator)] = made
	case operation == write && known != nil:
		d.expect(0x0E)
		known.data = known.charset.decode(d.value())
	default:
		return errProtocol
	}
	m.raw(messageReturnValue)
	m.raw(locator...)
	if hasCharset {
		m.number(set)
	}
	if hasSize {
		m.number(size)
	}
	if asksNull {
		m.number(0)
	}
	m.end(0, 0, nil)
	return d.err
}

func (d *decoder) freeLOBs() error {
	d.expect(1)
	total := d.number()
	d.skip(7)
	d.number()
	d.skip(11)
	for ; total > 0 && d.err == nil; total -= locatorSize {
		delete(d.lobs, string(d.append(nil, locatorSize)))
	}
	return d.err
}

// readLOB reads a bound locator, and returns its content.
func (d *decoder) readLOB() []byte {
	if d.number() == 0 {
		return nil
	}
	known := d.lobs[string(d.value())]
	if known == nil {
		d.err = errProtocol
		return nil
	}
	return known.data
}
