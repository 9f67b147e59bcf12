package format

import (
	"bytes"
	"strings"
	"testing"
)

func TestALabelOfAnyLengthIsAppendedWithAnyRoom(t *testing.T) {
	for length := range 40 {
		text := strings.Repeat("abcdefg", 6)[:length]
		var ls labels
		ls.add("another")
		l := ls.add(text[:length/2], text[length/2:])
		for room := range 45 {
			if got := ls.append(append(make([]byte, 0, 1+room), '{'), l); string(got) != "{"+text {
				t.Fatalf("%q with room for %d: %q", text, room, got)
			}
		}
	}
}

func TestEveryByteAtEveryPlaceOfATextIsTested(t *testing.T) {
	for length := 1; length < 27; length++ {
		for at := range length {
			for b := range 256 {
				text := bytes.Clone([]byte("abcdefghijklmnopqrstuvwxyz")[:length])
				text[at] = byte(b)
				want := b >= ' ' && b < 0x80 && b != '"' && b != '\\'
				got, plain := appendPlain([]byte(":"), text)
				if plain != want || isPlain(text) != want || string(got) != `:"`+string(text)+`"` {
					t.Fatalf("%q gives %q, plain: %t and %t", text, got, plain, isPlain(text))
				}
			}
		}
	}
}
