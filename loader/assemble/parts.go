package assemble

import "github.com/redoload/redoload/loader/change"

// partSize ends a part: enough work to be worth another goroutine, and little enough for its cache.
const partSize = 32 << 10

// cut is where a part ends, as counts of what the batch holds up to there.
type cut struct {
	chunks, commits int
	size            int64
}

// cutIfDue is called between transactions.
func (b *Batch) cutIfDue() {
	from := int64(0)
	if n := len(b.cuts); n > 0 {
		from = b.cuts[n-1].size
	}
	if b.size-from >= partSize {
		b.seal()
		b.cuts = append(b.cuts, cut{len(b.chunks), len(b.commits), b.size})
	}
}

// Parts implements change.Parted.
func (b *Batch) Parts() []change.Part {
	parts := make([]change.Part, 0, len(b.cuts)+1)
	var from cut
	for _, to := range append(b.cuts[:len(b.cuts):len(b.cuts)], cut{len(b.chunks), len(b.commits), b.size}) {
		if to == from {
			continue
		}
		s := span{b, b.chunks[from.chunks:to.chunks], b.commits[from.commits:to.commits]}
		part := change.Part{Rows: s}
		if s.inMemory() {
			part.Bytes = int(to.size - from.size)
		}
		parts, from = append(parts, part), to
	}
	return parts
}

func (s span) inMemory() bool {
	for i := range s.chunks {
		if s.chunks[i].file != nil {
			return false
		}
	}
	for i := range s.commits {
		if len(s.commits[i].handles) > 0 {
			return false
		}
	}
	return true
}
