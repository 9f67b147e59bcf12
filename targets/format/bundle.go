package format

import (
	"strconv"

	"github.com/redoload/redoload/loader/change"
)

// bundleSyntax is what a format puts around the changes of a transaction.
type bundleSyntax interface {
	bundleKey(dst []byte, loader string) []byte
	openBundle(dst, id []byte, commit *change.Commit) []byte
	// separate goes before each change.
	separate(dst []byte, first bool) []byte
	// closeBundle adds at most BundleEnd bytes. last is false where another part follows.
	closeBundle(dst []byte, last bool) []byte
}

// BundleEnd is the most that End adds to a message.
const BundleEnd = 64

// Bundler makes one message of each transaction's changes for one destination.
type Bundler struct {
	syntax
	loader, share string
	// open says that a message has been begun; continued, that it follows an earlier part.
	open, continued bool
	id              []byte
}

// NewBundler returns the Bundler of a Spec that is PerTransaction.
func NewBundler(spec Spec) (*Bundler, error) {
	s, err := syntaxOf(spec)
	return s.bundler(spec), err
}

func (s syntax) bundler(spec Spec) *Bundler {
	return &Bundler{syntax: s, loader: spec.Loader, share: spec.Share}
}

// Key appends the Kafka key. It is the same for all messages, which keeps them in commit order.
func (b *Bundler) Key(dst []byte) []byte { return b.bundle.bundleKey(dst, b.loader) }

// Open reports whether a message waits for its End.
func (b *Bundler) Open() bool { return b.open }

// Add adds a change, and begins a message if none is open. The caller may take
// back what it added to a message that was open before.
func (b *Bundler) Add(out *Buffer, m *Message) error {
	first := !b.open
	if b.open = true; first {
		b.id = b.appendID(b.id[:0], m)
		out.Bytes = b.bundle.openBundle(out.Bytes, b.id, m.Row.Commit)
	}
	out.Bytes = b.bundle.separate(out.Bytes, first)
	return b.encoder.Encode(out, m)
}

// End ends the open message. last is false where the transaction goes on in another part.
func (b *Bundler) End(out *Buffer, last bool) {
	out.Bytes = b.bundle.closeBundle(out.Bytes, last)
	b.open, b.continued = false, !last
}

// Continue says that the next message follows a part that an earlier run has sent.
func (b *Bundler) Continue() { b.continued = true }

// Reset forgets the open message.
func (b *Bundler) Reset() { b.open, b.continued = false, false }

// appendID names a message after its transaction, which a newly selected table
// does not change. Where that is not unique, it takes the first change's id.
func (b *Bundler) appendID(dst []byte, first *Message) []byte {
	commit := first.Row.Commit
	if b.continued || commit.Inferred || commit.XID == (change.XID{}) || commit.SCN == 0 {
		return first.appendID(append(dst, 't'))
	}
	if dst = commit.XID.Append(append(strconv.AppendUint(dst, commit.SCN, 10), '-')); b.share != "" {
		dst = append(append(dst, '-'), b.share...)
	}
	return dst
}
