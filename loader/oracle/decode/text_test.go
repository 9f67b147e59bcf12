package decode

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"github.com/redoload/redoload/loader/change"
)

type textCase struct{ charset, stored, want string }

func texts() []textCase {
	return []textCase{
		{"AL32UTF8", "61 c3a9 f09f9880 efbfbd", "aé😀\ufffd"}, {"AL32UTF8", "61c3", refused}, {"AL32UTF8", "eda0bd edb880", refused},
		{"UTF8", "61 c3a9 eda0bd edb880 efbfbd", "aé😀\ufffd"}, {"UTF8", "f09f9880", refused},
		{"UTF8", "eda0bd 616161", refused}, {"UTF8", "edb880 eda0bd", refused},
		{"AL16UTF16", "0061 feff d83d de00 fffd", "a\ufeff😀\ufffd"}, {"AL16UTF16", "006100", refused},
		{"AL16UTF16", "d83d", refused}, {"AL16UTF16", "de00 0061", refused},
		{"US7ASCII", "61007f", "a\x00\x7f"}, {"US7ASCII", "e9", refused},
		{"WE8ISO8859P1", "e980", "é\u0080"}, {"EE8ISO8859P2", "b380", "ł\u0080"}, {"SE8ISO8859P3", "a5", refused},
		{"WE8ISO8859P15", "a4", "€"}, {"we8mswin1252", "80e9", "€é"}, {"WE8MSWIN1252", "81", refused},
		{"CL8MSWIN1251", "c4e0", "Да"}, {"CL8KOI8R", "e4c1", "Да"}, {"TH8TISASCII", "a1", "ก"},
		{"JA16SJIS", "93fa 967b 5c", `日本\`}, {"JA16SJIS", "93", refused}, {"JA16EUC", "c6fc cbdc", "日本"},
		{"KO16MSWIN949", "c7d1", "한"}, {"ZHS16GBK", "d6d0", "中"}, {"ZHS16GBK", "d620", refused}, {"ZHT16BIG5", "a4a4", "中"},
		{"JA16SJIS", "93fa 8160 b1", "日\u301cｱ"}, {"JA16SJISTILDE", "8160", "\uff5e"},
		{"JA16EUC", "61 8eb1 8fa2b7 a1c1", "aｱ\uff5e\u301c"}, {"JA16EUCTILDE", "a1c1", "\uff5e"},
		{"ZHT16MSWIN950", "a4a4 fa40", refused}, {"ZHT16BIG5", "c6a1", refused}, {"ZHS16GBK", "a3a0", refused},
		{"ZHS32GB18030", "9439fc36 8431a437", "😀\ufffd"}, {"ZHS32GB18030", "8431a437 ff", refused},
		{"ZHS32GB18030", "80 8431a437 8431a437 a2e3", "€\ufffd\ufffd€"}, {"ZHS32GB18030", "81 8431a437", refused},
		{"ZHS32GB18030", "943bfc36", refused}, {"ZHS32GB18030", "813a8130", refused}, {"ZHS32GB18030", "9439fc36 3b b0a1 3f", "😀;啊?"},
	}
}

func TestText(t *testing.T) {
	for _, c := range texts() {
		id, ok := CharsetNamed(c.charset)
		data := unhex(t, c.stored)
		got, err := AppendText([]byte("\ufffd"), id, data)
		if !ok || string(got) != "\ufffd"+c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%s %s: got %q, %v; want %q", c.charset, c.stored, got, err, c.want)
		}
		checkReader(t, id, data)
		checkReader(t, id, bytes.Repeat(data, chunkSize/2))
	}
}

// checkReader holds TextReader to AppendText, however the source cuts its bytes.
func checkReader(t *testing.T, id change.Charset, data []byte) {
	t.Helper()
	want, wantErr := AppendText(nil, id, data)
	for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		var got []byte
		reader, err := TextReader(id, cut(bytes.NewReader(data)))
		if err == nil {
			got, err = io.ReadAll(reader)
		}
		if (err != nil) != (wantErr != nil) || err == nil && !bytes.Equal(got, want) {
			t.Fatalf("set %d, %.20x: the reader gave %.20q, %v; want %.20q, %v", id, data, got, err, want, wantErr)
		}
	}
}

func TestTextReaderPassesOnAFailure(t *testing.T) {
	reader, err := TextReader(change.AL32UTF8, iotest.ErrReader(io.ErrUnexpectedEOF))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(reader); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %v", err)
	}
}

func TestUnknownCharset(t *testing.T) {
	if _, ok := CharsetNamed("WE8EBCDIC500"); ok {
		t.Error("EBCDIC is known")
	}
	if _, err := AppendText(nil, 70, []byte("a")); err == nil {
		t.Error("text in an unknown set was taken for ASCII")
	}
}
