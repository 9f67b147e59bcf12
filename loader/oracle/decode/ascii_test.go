package decode

import (
	"bytes"
	"testing"
)

func TestABadByteIsFoundAtEveryPlace(t *testing.T) {
	for length := range 27 {
		text := bytes.Repeat([]byte{'a'}, length)
		if !IsUTF8(text) {
			t.Errorf("%q is refused", text)
		}
		for at := range text {
			if text[at] = 0x80; IsUTF8(text) {
				t.Errorf("%q is taken", text)
			}
			text[at] = 'a'
		}
	}
}
