package encode

import (
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// Text writes UTF-8 in one of Oracle's character sets, such that decode.AppendText gives it back. Any goroutine may use it.
type Text struct {
	name string
	// stored has the bytes of each character outside ASCII, for a set that is not one of Unicode's.
	stored map[rune]string
}

// NewText returns the encoder of a character set. It reads the set's table off the decoder, so the two cannot disagree.
func NewText(id change.Charset) *Text {
	t := &Text{}
	t.name, _ = decode.CharsetName(id)
	if t.name == "AL32UTF8" || t.name == "AL16UTF16" || t.name == "UTF8" {
		return t
	}
	t.stored = map[rune]string{}
	var text []byte
	learn := func(data ...byte) (valid bool) {
		var err error
		if text, err = decode.AppendText(text[:0], id, data); err != nil {
			return false
		}
		if r, size := utf8.DecodeRune(text); size == len(text) && t.stored[r] == "" {
			t.stored[r] = string(data)
		}
		return true
	}
	const thirdPlane = 0x8F // of EUC
	var leads []byte
	for first := 0x80; first <= 0xFF; first++ {
		if !learn(byte(first)) {
			leads = append(leads, byte(first))
		}
	}
	for _, first := range leads {
		for second := 0x40; second <= 0xFF; second++ {
			if learn(first, byte(second)); t.name == "JA16EUC" {
				learn(thirdPlane, first, byte(second))
			}
		}
	}
	return t
}

// Append fails for a character that the set lacks.
func (t *Text) Append(dst []byte, text string) ([]byte, error) {
	if !utf8.ValidString(text) {
		return dst, fmt.Errorf("it is not valid text in the character set %s", t.name)
	}
	var units [2]uint16
	for _, r := range text {
		switch {
		case t.name == "AL16UTF16":
			for _, unit := range utf16.AppendRune(units[:0], r) {
				dst = binary.BigEndian.AppendUint16(dst, unit)
			}
		case t.name == "UTF8" && r > 0xFFFF:
			for _, unit := range utf16.AppendRune(units[:0], r) {
				dst = append(dst, 0xE0|byte(unit>>12), 0x80|byte(unit>>6)&0x3F, 0x80|byte(unit)&0x3F)
			}
		case r < utf8.RuneSelf || t.stored == nil:
			dst = utf8.AppendRune(dst, r)
		case t.stored[r] != "":
			dst = append(dst, t.stored[r]...)
		default:
			// The characters of four bytes are too many to list.
			long, err := simplifiedchinese.GB18030.NewEncoder().String(string(r))
			if t.name != "ZHS32GB18030" || err != nil {
				return dst, fmt.Errorf("it has a character that is not in the character set %s", t.name)
			}
			dst = append(dst, long...)
		}
	}
	return dst, nil
}
