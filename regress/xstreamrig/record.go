package xstreamrig

import (
	"encoding/binary"
	"encoding/hex"
	"time"
)

// Position is a record's place in the stream. Those of one version compare as bytes.
type Position []byte

func (p Position) String() string { return hex.EncodeToString(p) }

// CommitSCN returns that of the record's transaction, or 0 for no position.
func (p Position) CommitSCN() (scn uint64) {
	for _, b := range p[:max(len(p)/2-8, 0)] {
		scn = scn<<8 | uint64(b)
	}
	return scn
}

// position numbers the transactions of a commit SCN, and the records of a transaction, from 1. With zeros it is a low position.
func (s *Server) position(commitSCN uint64, transaction uint32, scn uint64, record uint32) (p Position) {
	half := func(scn uint64, counter uint32) {
		p = append(p, binary.BigEndian.AppendUint64(nil, scn)[4-2*s.options.Version:]...)
		p = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(p, counter), min(counter, 1))
	}
	half(commitSCN, transaction)
	if record == 0 {
		scn = commitSCN
	}
	half(scn, record)
	return append(p, byte(s.options.Version))
}

// The types of record.
const (
	RowRecord = 3
	DDLRecord = 4
)

// Record is a logical change record, as the library's getters show it.
type Record struct {
	Type                                       byte
	Database, Command, Owner, Object, Tag, XID string
	Time                                       time.Time
	Flags                                      uint64
	// New has only the columns that an update assigns.
	Old, New, Attributes, Chunks []Column
	// ObjectType, SQL and User are for DDL.
	ObjectType, SQL, User string
	// LOB is the one column of a piecewise change, at Offset and of Amount code points.
	LOB            []Column
	Offset, Amount int
}

// Column is a column, an attribute or a chunk.
type Column struct {
	Name          string
	Type, Charset uint16
	Null          bool
	Form          byte
	Flags         uint64
	// Value is what the value pointer leads to.
	Value string
}

// append writes what next_record and read_record in the library read: the size and the position, then the record.
func (r *Record) append(out []byte, p Position) []byte {
	be := binary.BigEndian
	start := len(out)
	out = append(append(out, 0, 0, 0, 0, byte(len(p))), p...)
	body := len(out)
	field := func(text string) { out = append(append(be.AppendUint32(out, uint32(len(text))), text...), '#') }
	for _, text := range []string{string(p), r.Database, r.Command, r.Owner, r.Object, r.Tag, r.XID, ociDate(r.Time), r.ObjectType, r.SQL, r.User} {
		field(text)
	}
	out = be.AppendUint32(be.AppendUint32(be.AppendUint64(append(out, r.Type), r.Flags), uint32(r.Offset)), uint32(r.Amount))
	for _, list := range [][]Column{r.Old, r.New, r.Attributes, r.Chunks, r.LOB} {
		out = be.AppendUint32(out, uint32(len(list)))
		for _, c := range list {
			field(c.Name)
			field(c.Value)
			var indicator uint16
			if c.Null {
				indicator--
			}
			out = be.AppendUint16(be.AppendUint16(be.AppendUint16(out, c.Type), c.Charset), indicator)
			out = be.AppendUint64(append(out, c.Form), c.Flags)
		}
	}
	be.PutUint32(out[start:], uint32(len(out)-body))
	return out
}
