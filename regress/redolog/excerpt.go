package redolog

import (
	"bytes"
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// WriteExcerpt makes a log of whole records that were recorded elsewhere, as one write group that
// has them in the given order. The transactions begin before them, and commit after them in the
// order in which they appear. A block image gets a 24.6 that names the first.
func WriteExcerpt(dir string, options Options, records [][]byte, xids []model.XID) ([]Log, error) {
	options.Strands, options.GroupSize = 1, 1<<30
	w, err := NewWriter(dir, options)
	if err != nil {
		return nil, err
	}
	var scns []uint64
	for _, data := range records {
		scns = append(scns, w.number(data[6:8])<<32|w.number(data[8:12]))
	}
	if body := recordBody(records[0]); w.Version >= V12 {
		w.Container = uint16(w.number(body[24:26]))
	}
	s, now := &w.stream, model.NewClock().Time
	s.advance(slices.Min(scns)-1, now)
	all := bytes.Join(records, nil)
	appears := func(xid model.XID) int { return bytes.Index(all, field{w.layout, make([]byte, 8)}.xid(0, xid).bytes) }
	xids = slices.SortedStableFunc(slices.Values(xids), func(a, b model.XID) int { return appears(a) - appears(b) })
	var open []*transaction
	for _, xid := range xids {
		tx := w.newTransaction(&model.Event{XID: xid})
		w.putUndoHeader(tx, 0)
		w.endRecord()
		open = append(open, tx)
	}
	if len(open) == 0 {
		s.emptyRecord()
	}
	for i, data := range records {
		s.group.bodies = append(s.group.bodies, recordBody(data)...)
		s.scn, s.sub = scns[i], int(w.number(data[12:14]))-1
		if recordBody(data)[0] == layerDirect && len(xids) > 0 {
			w.nameLoader(xids[0])
		}
		w.endRecord()
	}
	s.scn, s.sub = slices.Max(scns)+1, 0
	for _, tx := range open {
		w.putEnd(tx, &model.Event{Op: model.Commit, Time: now})
		w.endRecord()
	}
	return w.Close()
}

func recordBody(record []byte) []byte {
	if record[4]&hasGroupHeader != 0 {
		return record[groupHeader:]
	}
	return record[recordHeader:]
}

// number reads an unsigned number in the log's byte order.
func (l *layout) number(bytes []byte) (n uint64) {
	for i := range bytes {
		if !l.BigEndian {
			i = len(bytes) - 1 - i
		}
		n = n<<8 | uint64(bytes[i])
	}
	return n
}
