package change

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"time"
)

// The stored formats. Add one whenever an older program would go wrong by ignoring
// something that a newer one stores. A position has the lowest that can hold it.
const (
	plainVersion = iota + 1
	splitVersion
	discardsVersion
	lanesVersion
	skipsVersion
	positionVersion = skipsVersion
)

// Position says how far a loader has come. It is stored with the rows it covers.
type Position struct {
	Loader string `json:"loader"`
	// Serial counts this loader's checkpoints. After a commit whose outcome is
	// unknown, the stored Serial tells whether it happened.
	Serial uint64    `json:"serial"`
	Saved  time.Time `json:"saved"`
	// Writer is the host that has stored it, and a hash of the state folder there. It is set where others could too.
	Writer string `json:"writer,omitempty"`

	Progress

	// Lane is set where the rows are split between several positions.
	Lane *Lane `json:"lane,omitempty"`
	// Maps is a fingerprint of all maps; each one's own is a Record. It is empty
	// after a reset, when any maps are accepted.
	Maps string `json:"maps,omitempty"`
	// Target is the target's own state, such as a file's length.
	Target json.RawMessage `json:"target,omitempty"`
	// Split is set by a target that has committed rows beyond the Progress.
	Split *Split `json:"split,omitempty"`
	// Discards are the changes that the position has passed, and that wait in the discard file.
	Discards Discards `json:"discards,omitzero"`
	// Beat is the last heartbeat.
	Beat Beat `json:"beat,omitzero"`
}

// Discards sums up the unresolved changes of a discard file, so that a loss or an edit shows.
type Discards struct {
	Count  int    `json:"count"`
	Digest string `json:"digest"`
}

// Progress is the part of a Position that the source keeps. The zero value has
// not started: the control file's Start line decides where it does.
type Progress struct {
	Source Identity `json:"source,omitzero"`
	// Cursor is read only by the kind of source that wrote it. It holds the point
	// to read again from. Without one, the source finds its place by SCN.
	Cursor json.RawMessage `json:"cursor,omitempty"`
	// SCN is what the target is complete through.
	SCN uint64 `json:"scn"`
	// Delivered lists the commits delivered at SCN while more may follow at that
	// same SCN. It is empty once there can be no more.
	Delivered []XID `json:"delivered,omitempty"`
	// LastCommit is the highest commit SCN that gave the target a row.
	LastCommit     uint64    `json:"last_commit,omitempty"`
	LastCommitTime time.Time `json:"last_commit_time,omitzero"`
	// Loads holds a Load for each table whose initial load is unfinished.
	Loads map[string]json.RawMessage `json:"loads,omitempty"`
	// Skips are the operator's. The source drops those transactions, and notes here how they end.
	Skips Skips `json:"skips,omitempty"`
}

// ReadCursor decodes the cursor for a source of this kind, and refuses another kind's.
func (p Progress) ReadCursor(kind string, cursor any) error {
	if p.Source.Kind != kind {
		return Stopf("the position was saved by the %s source, which this one cannot go on from", cmp.Or(p.Source.Kind, "unknown")).
			WithCure(`run "redoload position FILE --set-scn %d"`, p.SCN)
	}
	if err := CheckPart("the position's cursor", p.Cursor); err != nil {
		return err
	}
	if err := json.Unmarshal(p.Cursor, cursor); err != nil {
		return DamagedPosition("the target", err)
	}
	return nil
}

// Identity names a database and one incarnation of it.
type Identity struct {
	// Kind is the kind of source that wrote the cursor, such as "redo".
	Kind         string `json:"kind"`
	DBID         uint32 `json:"dbid"`
	Name         string `json:"name"`
	Resetlogs    uint32 `json:"resetlogs"`
	ResetlogsSCN uint64 `json:"resetlogs_scn"`
}

// Started reports whether a start point has been chosen.
func (p *Progress) Started() bool { return p.SCN != 0 || len(p.Cursor) > 0 }

// Deliver moves the progress past a commit that has rows for the target.
func (p *Progress) Deliver(c Commit) {
	if c.SCN > p.SCN {
		p.SCN, p.Delivered = c.SCN, append(p.Delivered[:0], c.XID)
	} else if c.SCN == p.SCN && len(p.Delivered) > 0 {
		p.Delivered = append(p.Delivered, c.XID)
	}
	if c.SCN >= p.LastCommit {
		p.LastCommit, p.LastCommitTime = c.SCN, c.Time
	}
}

// Complete records that no commit at or below scn is still to come.
func (p *Progress) Complete(scn uint64) {
	if scn >= p.SCN {
		p.SCN, p.Delivered = scn, p.Delivered[:0]
	}
}

// CutBack leaves only an SCN, for a database that has lost what followed it.
func (p *Progress) CutBack(scn uint64) {
	p.Cursor, p.Delivered, p.SCN = nil, nil, scn
	if p.LastCommit > scn {
		p.LastCommit, p.LastCommitTime = 0, time.Time{}
	}
}

// Snapshot returns a copy that later calls of Deliver and Complete leave alone.
func (p *Progress) Snapshot() Progress {
	snapshot := *p
	snapshot.Delivered, snapshot.Skips = slices.Clone(p.Delivered), slices.Clone(p.Skips)
	return snapshot
}

// envelope is the stored form. The checksum covers the bytes of Position.
type envelope struct {
	Version  int             `json:"version"`
	CRC32    uint32          `json:"crc32"`
	Position json.RawMessage `json:"position"`
}

// Encode returns the stored form: one line of JSON.
func (p *Position) Encode() ([]byte, error) {
	body, err := json.Marshal(p)
	if err != nil {
		return nil, fmt.Errorf("encode the position: %w", err)
	}
	version := plainVersion
	if p.Skips.Pending() {
		version = skipsVersion
	} else if p.Lane != nil {
		version = lanesVersion
	} else if p.Discards.Count > 0 {
		version = discardsVersion
	} else if p.Split != nil {
		version = splitVersion
	}
	return json.Marshal(envelope{Version: version, CRC32: crc32.ChecksumIEEE(body), Position: body})
}

// DecodePosition reads what Encode wrote; place says where it was found. Damage
// gives an error of kind Damaged, and a newer format, also of its cursor, ErrNewer.
func DecodePosition(data []byte, place string) (*Position, error) {
	var stored envelope
	if err := json.Unmarshal(data, &stored); stored.Version > positionVersion {
		return nil, Newer("the position in "+place, stored.Version, positionVersion)
	} else if err != nil {
		return nil, DamagedPosition(place, err)
	}
	if stored.Version < 1 || crc32.ChecksumIEEE(stored.Position) != stored.CRC32 {
		return nil, DamagedPosition(place, fmt.Errorf("its checksum does not match"))
	}
	position := new(Position)
	if err := json.Unmarshal(stored.Position, position); err != nil {
		return nil, DamagedPosition(place, err)
	}
	if err := CheckPart("the cursor in "+place, position.Cursor); err != nil {
		return nil, err
	}
	if lane := position.Lane; lane != nil && (lane.Of < 1 || lane.Of > impossibleLanes) {
		return nil, DamagedPosition(place, fmt.Errorf("it counts %d lanes", lane.Of))
	}
	return position, nil
}

// Record is state too large to store with every position, such as a map's
// definition. It is written only when it changes, atomically with the position.
type Record struct {
	Key string
	// Value is compact JSON. Nil removes the record.
	Value json.RawMessage
}

// With OWNER.TABLE, these make the keys of the records that say what the target has of the initial
// load of a table, and of its maps. They outlive a reset, as the rows do.
const (
	LoadRecord     = "load/"
	MapsLoadRecord = "loadmaps/"
)

// Stored is what a target keeps for one loader.
type Stored struct {
	// Position is nil where the target has none.
	Position *Position
	Records  map[string]json.RawMessage
}
