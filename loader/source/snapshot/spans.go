package snapshot

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

const objectsSQL = `SELECT data_object_id FROM dba_objects
 WHERE owner = :1 AND object_name = :2 AND object_type LIKE 'TABLE%' AND data_object_id IS NOT NULL ORDER BY data_object_id`

const extentsSQL = `SELECT o.data_object_id, e.relative_fno, e.block_id, e.blocks
  FROM dba_extents e JOIN dba_objects o
    ON o.owner = e.owner AND o.object_name = e.segment_name AND NVL(o.subobject_name, ' ') = NVL(e.partition_name, ' ')
 WHERE e.owner = :1 AND e.segment_name = :2 AND e.segment_type LIKE 'TABLE%' AND o.object_type LIKE 'TABLE%'`

// spansTo returns a span for each session, from after to the ends in turn. The one beyond the last end is open.
func spansTo(after *place, ends []place) []span {
	var spans []span
	for i := range min(len(ends), sessions) {
		spans, after = append(spans, span{after, &ends[i]}), &ends[i]
	}
	if len(spans) < sessions {
		spans = append(spans, span{after: after})
	}
	return spans
}

func dataObjects(ctx context.Context, conn *session.Session, table *change.Table) (ids []uint32, err error) {
	err = conn.Query(ctx, objectsSQL, []any{table.Owner, table.Name}, func(row []driver.Value) error {
		ids = append(ids, uint32(session.Uint(row[0])))
		return nil
	})
	return ids, err
}

// checksum covers the segments that have loaded rows. A new partition, whose id is higher, leaves it alone.
func checksum(objects []uint32, through *place) uint32 {
	var data []byte
	for _, id := range objects {
		if id <= through.RowID.Object {
			data = binary.BigEndian.AppendUint32(data, id)
		}
	}
	return crc32.ChecksumIEEE(data)
}

// rowIDEnds splits a table's extents beyond after into chunks of size blocks, and
// returns the end of each but the last. Extents only size the chunks: these
// adjoin, so a row is in exactly one wherever it lies.
func rowIDEnds(ctx context.Context, conn *session.Session, table *change.Table, after *place, size int) ([]place, error) {
	const fileShift, bigFile, lastSlot = 22, 1024, 32767
	type extent struct {
		place
		blocks int
	}
	var extents []extent
	err := conn.Query(ctx, extentsSQL, []any{table.Owner, table.Name}, func(row []driver.Value) error {
		// A bigfile tablespace has no file number, and uses those bits for the block.
		block := session.Uint(row[1])%bigFile<<fileShift | session.Uint(row[2])
		first := change.RowID{Object: uint32(session.Uint(row[0])), Block: uint32(block), Slot: lastSlot}
		extents = append(extents, extent{place{RowID: first}, int(session.Uint(row[3]))})
		return nil
	})
	slices.SortFunc(extents, func(a, b extent) int { return a.Compare(b.place) })
	var ends []place
	var previous place
	filled := 0
	for _, e := range extents {
		for range e.blocks {
			if after == nil || e.Compare(*after) > 0 {
				if filled == size {
					ends, filled = append(ends, previous), 0
				}
				previous = e.place
				filled++
			}
			e.RowID.Block++
		}
	}
	return ends, err
}

// keySpans reads ahead in the key's index, and returns spans of about size rows.
func (q *query) keySpans(ctx context.Context, conn *session.Session, scn uint64, after *place, size int) ([]span, error) {
	var names, values []string
	for _, i := range q.key {
		column := &q.table.Columns[i]
		names, values = append(names, session.Quote(column.Name)), append(values, expression(column))
	}
	list := strings.Join(names, ", ")
	from, args, err := q.from(scn, span{after: after})
	if err != nil {
		return nil, err
	}
	sql := fmt.Sprintf("SELECT %s FROM (SELECT %s %s ORDER BY %s) WHERE ROWNUM <= %d", strings.Join(values, ", "), list, from, list, size*sessions)
	var ends []place
	rows, last := 0, after
	err = conn.Query(ctx, sql, args, func(row []driver.Value) (err error) {
		if rows++; rows%size != 0 {
			return nil
		}
		end := place{Key: make([][]byte, len(q.key))}
		for i, column := range q.key {
			if end.Key[i], err = q.appendValue(nil, column, row[i]); err != nil {
				return q.badValue(column, err)
			}
		}
		if last != nil && end.Compare(*last) < 0 {
			return errOrder
		}
		if last == nil || end.Compare(*last) > 0 { // rows may share the leading columns of a key
			ends, last = append(ends, end), &end
		}
		return nil
	})
	spans := spansTo(after, ends)
	if rows == size*sessions {
		spans = spans[:len(ends)] // more rows may follow than one chunk should have
	}
	if err == nil && rows > 0 && len(spans) == 0 {
		err = errOrder
	}
	return spans, err
}
