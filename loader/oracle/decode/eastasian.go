package decode

import (
	"bytes"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
)

// The tables of x/text are the web's. This file has where a database's set is known to differ from them.

const (
	japaneseEUC  change.Charset = 830
	japaneseSJIS change.Charset = 832
	gbk          change.Charset = 852
	big5         change.Charset = 865
	windows950   change.Charset = 867
)

// hasUserDefined finds the codes that each site gives a meaning of its own, and that the web has given another.
func hasUserDefined(id change.Charset, data []byte) bool {
	isBig5 := id == big5 || id == windows950
	if !isBig5 && id != gbk && id != gb18030 {
		return false
	}
	for i := 0; i+1 < len(data); i++ {
		if data[i] <= 0x80 {
			continue
		}
		code := uint16(data[i])<<8 | uint16(data[i+1])
		if i++; isBig5 && (code < 0xA140 || code >= 0xC6A1 && code <= 0xC8FE || code >= 0xFA40) || !isBig5 && code == 0xA3A0 {
			return true
		}
	}
	return false
}

// hasFalseDigit finds a GB18030 code whose second byte lies just past the digits. x/text takes it for one, and gives another code's character.
func hasFalseDigit(data []byte) bool {
	for i := 0; i+1 < len(data); i++ {
		if data[i] > 0x80 {
			if i++; data[i] > '9' && data[i] < 0x40 {
				return true
			}
		}
	}
	return false
}

// cutReplacement cuts GB18030 around its first U+FFFD. The same bytes may also lie across other characters.
func cutReplacement(data []byte) (before, after []byte, found bool) {
	for i := 0; i+1 < len(data); i++ {
		if after, found = bytes.CutPrefix(data[i:], []byte("\x84\x31\xA4\x37")); found {
			return data[:i], after, true
		}
		if data[i] > 0x80 {
			if i++; data[i] >= '0' && data[i] <= '9' {
				i += 2
			}
		}
	}
	return data, nil, false
}

// mend corrects the text that was made of data. Only the Japanese sets named TILDE take the wave dash for a tilde.
func mend(id change.Charset, text, data []byte) {
	var web, right rune
	switch id {
	case japaneseEUC, japaneseSJIS:
		web, right = '\uFF5E', '\u301C'
	case big5, windows950:
		web, right = '\uFFED', '\u2593'
	default:
		return
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		// EUC has a true tilde too, among its characters of three bytes.
		supplementary := id == japaneseEUC && data[0] == 0x8F
		if r == web && !supplementary {
			utf8.EncodeRune(text, right)
		}
		if text = text[size:]; supplementary {
			data = data[3:]
		} else if id == japaneseEUC {
			data = data[1+data[0]>>7:]
		}
	}
}
