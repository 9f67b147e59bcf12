package format

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// debeziumVersion names the release whose messages these are, and who wrote them.
const debeziumVersion = "3.6.1.redoload"

func debeziumSourceSchema() string {
	snapshot := connectType{kind: "string", name: "io.debezium.data.Enum", version: 1,
		more: `,"parameters":{"allowed":"true,first,first_in_data_collection,last_in_data_collection,last,false,incremental"},"default":"false"`}
	return connectType{kind: "struct", name: "io.debezium.connector.oracle.Source", version: 1, fields: slices.Concat(
		connectFields("string:version string:connector string:name int64:ts_ms"), []string{snapshot.schema("snapshot", true)},
		connectFields(`string:db string:sequence? int64:ts_us? int64:ts_ns? string:schema string:table string:txId? string:scn?
			string:commit_scn? string:lcr_position? string:rs_id? int64:ssn? int32:redo_thread? string:user_name? string:redo_sql?
			string:row_id? int64:commit_ts_ms? string:start_scn? int64:start_ts_ms? int64:txSeq?`),
	)}.schema("source", false)
}

// nameSource compiles the text around the facts that differ between messages. The
// sequence is by Debezium's rule a JSON array within a string; ours holds the message's id.
func (l *debeziumLayout) nameSource(name string) {
	table := l.m.Source
	l.sourceStart = `,"source":{"version":"` + debeziumVersion + `","connector":"oracle","name":` + quote(name) + `,"ts_ms":`
	l.database = `,"db":` + quote(table.Database) + `,"sequence":"[\"`
	l.sequenceEnd = "-" + quote(quote(l.m.Name)[1:] + "]")[1:]
	l.table = `,"schema":` + quote(table.Owner) + `,"table":` + quote(table.Name) + `,"txId":`
}

// debeziumSource writes the part of an envelope that follows the images. It keeps
// the text of what the messages of a transaction have in common.
type debeziumSource struct {
	commit         change.Commit
	scn, xid       []byte
	committed, now debeziumTime
}

// debeziumTime is the text of a moment in each of three units.
type debeziumTime struct{ millis, micros, nanos []byte }

func (t *debeziumTime) set(moment time.Time) {
	t.nanos = strconv.AppendInt(t.nanos[:0], moment.UnixNano(), 10)
	t.micros = strconv.AppendInt(t.micros[:0], moment.UnixMicro(), 10)
	t.millis = strconv.AppendInt(t.millis[:0], moment.UnixMilli(), 10)
}

func (t *debeziumTime) appendFiner(dst []byte) []byte {
	return append(append(append(append(dst, `,"ts_us":`...), t.micros...), `,"ts_ns":`...), t.nanos...)
}

func (s *debeziumSource) begin(commit *change.Commit) {
	s.commit, s.scn = *commit, strconv.AppendUint(s.scn[:0], commit.SCN, 10)
	s.committed.set(commit.Time)
	s.now.set(time.Now())
	if s.xid = append(s.xid[:0], "null"...); commit.XID != (change.XID{}) {
		// These are the bytes of LogMiner's XID on a little-endian server.
		raw := uint64(commit.XID.Segment) | uint64(commit.XID.Slot)<<16 | uint64(commit.XID.Sequence)<<32
		s.xid = append(hex.AppendEncode(append(s.xid[:0], '"'), binary.LittleEndian.AppendUint64(make([]byte, 0, 8), raw)), '"')
	}
}

func (s *debeziumSource) append(dst []byte, m *Message, l *debeziumLayout) []byte {
	row, at := m.Row, &m.Row.Address
	if *row.Commit != s.commit || s.scn == nil {
		s.begin(row.Commit)
	}
	changed := &s.committed
	if s.commit.Time.IsZero() { // the field is required, and Debezium fills it in the same way
		changed = &s.now
	}
	dst = append(append(append(dst, l.sourceStart...), changed.millis...), `,"snapshot":"`...)
	dst = append(append(strconv.AppendBool(dst, m.Op == change.Read), '"'), l.database...)
	dst = append(m.Row.AppendPlace(append(append(dst, s.scn...), '-'), m.Op), l.sequenceEnd...)
	dst = append(append(changed.appendFiner(dst), l.table...), s.xid...)
	dst = strconv.AppendUint(append(dst, `,"scn":"`...), row.SCN, 10)
	dst = append(append(append(dst, `","commit_scn":"`...), s.scn...), `","lcr_position":null,"rs_id":`...)
	if m.Op == change.Read {
		dst = append(dst, `null,"ssn":0,"redo_thread":null`...)
	} else {
		dst = appendHexDigits(append(dst, `"0x`...), at.Sequence, 6)
		dst = appendHexDigits(append(appendHexDigits(append(dst, '.'), at.Block, 8), '.'), uint32(at.Offset), 4)
		dst = strconv.AppendUint(append(dst, `","ssn":`...), uint64(at.Index), 10)
		dst = strconv.AppendUint(append(dst, `,"redo_thread":`...), uint64(at.Thread), 10)
	}
	if dst = append(dst, `,"user_name":null,"redo_sql":null,"row_id":`...); row.RowID.Known() {
		dst = append(row.RowID.Append(append(dst, '"')), '"')
	} else {
		dst = append(dst, "null"...)
	}
	if dst = append(dst, `,"commit_ts_ms":`...); s.commit.Time.IsZero() {
		dst = append(dst, "null"...)
	} else {
		dst = append(dst, s.committed.millis...)
	}
	dst = strconv.AppendUint(append(dst, `,"start_scn":null,"start_ts_ms":null,"txSeq":`...), m.Seq, 10)
	op := [change.Ops]byte{change.Insert: 'c', change.Update: 'u', change.Delete: 'd', change.Read: 'r', change.Truncate: 't'}[m.Op]
	dst = append(append(append(dst, `},"transaction":null,"op":"`...), op), `","ts_ms":`...)
	return append(s.now.appendFiner(append(dst, s.now.millis...)), '}')
}

// appendHexDigits appends n with zeros before it, if it has fewer digits than that.
func appendHexDigits(dst []byte, n uint32, digits int) []byte {
	for shift := 28; shift >= 0; shift -= 4 {
		if shift < 4*digits || n>>shift != 0 {
			dst = append(dst, "0123456789abcdef"[n>>shift&15])
		}
	}
	return dst
}
