package encode

import (
	"testing"

	"github.com/redoload/redoload/loader/oracle/decode"
)

func TestTextIsStoredAsOracleDoes(t *testing.T) {
	for _, c := range []struct{ charset, text, stored string }{
		{"AL32UTF8", "aé😀", "aé😀"},
		{"AL16UTF16", "aé😀", "\x00a\x00\xe9\xd8\x3d\xde\x00"},
		{"UTF8", "aé😀", "aé\xed\xa0\xbd\xed\xb8\x80"},
		{"WE8MSWIN1252", "a€é", "a\x80\xe9"},
		{"WE8ISO8859P1", "\u0085ÿ", "\x85\xff"},
		{"JA16SJIS", "aｱ日", "a\xb1\x93\xfa"},
		{"JA16EUC", "日丂", "\xc6\xfc\x8f\xb0\xa1"},
		{"ZHS32GB18030", "中😀", "\xd6\xd0\x94\x39\xfc\x36"},
		{"WE8ISO8859P1", "€", ""},
		{"US7ASCII", "é", ""},
		{"AL16UTF16", "\xff", ""},
	} {
		id, _ := decode.CharsetNamed(c.charset)
		if got, err := NewText(id).Append(nil, c.text); (err != nil) != (c.stored == "") || err == nil && string(got) != c.stored {
			t.Errorf("%q in %s: got %x, %v", c.text, c.charset, got, err)
		}
	}
}
