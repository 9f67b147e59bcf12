package discard

import (
	"hash/crc32"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// SkipOp is the Op of an entry that stands for a whole transaction, of which the file has no row.
const SkipOp = "skip"

func skipID(xid change.XID) string { return SkipOp + "-" + xid.String() }

// Skip lists a transaction that the source drops, or gives it a new reason.
func (f *File) Skip(xid change.XID, reason string) {
	verdict := Verdict{Reason: reason, Outdated: "its rows were not kept"}
	if f.Has(skipID(xid)) {
		f.judge(skipID(xid), verdict)
		return
	}
	r := &record{Summary: Summary{ID: skipID(xid), Op: SkipOp, XID: xid, Discarded: time.Now().UTC().Truncate(time.Second), Verdict: verdict}}
	for _, e := range f.next {
		r.Order = max(r.Order, e.order+1)
	}
	text := f.write(line{Change: r})
	size := int64(len(text))
	f.next[r.ID] = entry{Summary: r.Summary, order: r.Order, at: f.size - size, size: size, sum: crc32.ChecksumIEEE(text)}
	f.untidy = true // the header needs the later format
}

// Unskip takes a transaction off the list.
func (f *File) Unskip(xid change.XID) { f.resolve(skipID(xid)) }

// format returns the lowest that holds the entries.
func (es entries) format() int {
	for _, e := range es {
		if e.Op == SkipOp {
			return skipsVersion
		}
	}
	return plainVersion
}

// Rehearse returns a file on which a move of the position can be tried. It writes nothing, and must not be synced.
func Rehearse(path string) (*File, error) {
	f, err := read(path)
	if err == nil {
		f.rehearsal = true
	}
	return f, err
}
