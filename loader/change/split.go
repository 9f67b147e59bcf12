package change

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
)

// Split says which rows a target has committed beyond its position, in the middle of a
// checkpoint. The source gives them again, and the target leaves them out. It names each
// transaction, table and row, since the next run may have other checkpoints, other tables
// and another order of commits.
type Split struct {
	// SCN is the highest commit SCN that had been sent when the last mark was made.
	SCN uint64 `json:"scn"`
	// Marks are listed by map, as OWNER.TABLE/MAP.
	Marks map[string]Marks `json:"marks"`
}

// Mark says that one transaction's changes to one map are sent, up to and including the one at Through.
type Mark struct {
	SCN     uint64
	XID     XID
	Through Address
}

// Marks are stored in base64, each number as a varint of its difference from that of the
// mark before. Those of a whole checkpoint must fit one Kafka message.
type Marks []Mark

func (m Mark) numbers() [9]uint64 {
	xid, at := m.XID, m.Through
	return [...]uint64{
		m.SCN, uint64(xid.Segment), uint64(xid.Slot), uint64(xid.Sequence),
		uint64(at.Thread), uint64(at.Sequence), uint64(at.Block), uint64(at.Offset), uint64(at.Index),
	}
}

// MarshalText implements encoding.TextMarshaler.
func (marks Marks) MarshalText() ([]byte, error) {
	var packed []byte
	var before Mark
	for _, mark := range marks {
		old := before.numbers()
		for i, n := range mark.numbers() {
			packed = binary.AppendVarint(packed, int64(n-old[i]))
		}
		before = mark
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (marks *Marks) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	for n := (Mark{}).numbers(); len(packed) > 0; {
		for i := range n {
			difference, size := binary.Varint(packed)
			if size <= 0 {
				return errors.New("a mark of a split transaction is cut short")
			}
			n[i], packed = n[i]+uint64(difference), packed[size:]
		}
		*marks = append(*marks, Mark{
			SCN: n[0], XID: XID{Segment: uint16(n[1]), Slot: uint16(n[2]), Sequence: uint32(n[3])},
			Through: Address{Thread: uint16(n[4]), Sequence: uint32(n[5]), Block: uint32(n[6]), Offset: uint16(n[7]), Index: uint32(n[8])},
		})
	}
	return nil
}

// Transactions counts those that have a mark.
func (s *Split) Transactions() int {
	seen := map[Mark]bool{}
	for _, marks := range s.Marks {
		for _, mark := range marks {
			seen[Mark{SCN: mark.SCN, XID: mark.XID}] = true
		}
	}
	return len(seen)
}
