package decode

import (
	"io"

	"github.com/redoload/redoload/loader/change"
)

const (
	chunkSize = 16 << 10
	// longestCharacter is a surrogate pair in CESU-8.
	longestCharacter = 6
)

// TextReader returns a reader of r's text as UTF-8, as strict as AppendText. It
// holds only a small piece of the text at a time. A Read may end inside a character.
func TextReader(id change.Charset, r io.Reader) (io.Reader, error) {
	if _, ok := CharsetName(id); !ok {
		return nil, unknownCharset(id)
	}
	return &textReader{charset: id, source: r, stored: make([]byte, 0, chunkSize)}, nil
}

type textReader struct {
	charset change.Charset
	source  io.Reader
	// stored is read and not yet converted: between chunks, a character that was cut.
	stored []byte
	text   []byte
	sent   int
	err    error
}

func (t *textReader) Read(p []byte) (int, error) {
	for t.sent == len(t.text) {
		if t.err != nil {
			return 0, t.err
		}
		t.err = t.convertChunk()
	}
	n := copy(p, t.text[t.sent:])
	t.sent += n
	return n, nil
}

func (t *textReader) convertChunk() error {
	t.text, t.sent = t.text[:0], 0
	n, readErr := t.source.Read(t.stored[len(t.stored):cap(t.stored)])
	t.stored = t.stored[:len(t.stored)+n]
	if readErr != nil && readErr != io.EOF {
		return readErr
	}
	// Strict decoding accepts only whole characters, so the longest start that
	// converts ends where the cut character begins.
	for cut := 0; ; cut++ {
		whole := len(t.stored) - cut
		var err error
		if t.text, err = AppendText(t.text, t.charset, t.stored[:whole]); err == nil {
			t.stored = t.stored[:copy(t.stored, t.stored[whole:])]
			return readErr
		}
		if readErr == io.EOF || cut == longestCharacter-1 {
			return err
		}
	}
}
