package format

import "github.com/redoload/redoload/grammar"

// Document lays messages out in a file or a request: Head, then any number of
// transactions with a Flush after the last, then Tail. After an error it is of no more use.
type Document interface {
	// Head depends only on the Spec. Messages may be added to any file that began with the same bytes.
	Head() []byte
	// Add adds a change.
	Add(out *Buffer, m *Message) error
	// End follows the last change that a transaction has for this document.
	End(out *Buffer) error
	// Flush adds what has been held back. It is called between transactions.
	Flush(out *Buffer) error
	Tail() []byte
	// Encoder is the one that Add uses.
	Encoder() Encoder
}

// NewDocument returns a Document. It does no I/O.
func NewDocument(spec Spec) (Document, error) {
	if spec.Format == grammar.Avro {
		return newContainer(spec)
	}
	return NewText(spec)
}

// Text is the Document of a text format.
type Text interface {
	Document
	// Cut takes the place of End where the transaction goes on in another message.
	Cut(out *Buffer)
	// Open reports whether a message waits for its End.
	Open() bool
}

// NewText is NewDocument for any format but Avro.
func NewText(spec Spec) (Text, error) {
	s, err := syntaxOf(spec)
	if err != nil {
		return nil, err
	}
	if spec.PerTransaction {
		return &lines{syntax: s, bundler: s.bundler(spec)}, nil
	}
	return &lines{syntax: s}, nil
}

// lines ends each message with a line break.
type lines struct {
	syntax
	// bundler is nil where each row is a message.
	bundler *Bundler
}

func (l *lines) Head() []byte { return []byte(l.head) }
func (l *lines) Tail() []byte { return []byte(l.tail) }

func (l *lines) Encoder() Encoder { return l.encoder }

func (l *lines) Add(out *Buffer, m *Message) error {
	if l.bundler != nil {
		return l.bundler.Add(out, m)
	}
	before := out.size()
	err := l.encoder.Encode(out, m)
	if err == nil && out.size() != before {
		out.Bytes = append(out.Bytes, '\n')
	}
	return err
}

func (l *lines) End(out *Buffer) error {
	l.end(out, true)
	return nil
}

func (l *lines) Cut(out *Buffer) { l.end(out, false) }

func (l *lines) Open() bool { return l.bundler != nil && l.bundler.Open() }

func (l *lines) end(out *Buffer, last bool) {
	if l.Open() {
		l.bundler.End(out, last)
		out.Bytes = append(out.Bytes, '\n')
	}
}

func (l *lines) Flush(*Buffer) error { return nil }
