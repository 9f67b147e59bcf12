package change

import (
	"encoding/json"
	"fmt"
	"time"
)

// GapsRecord is the key of the record that holds the Gaps. It outlives a reset, as the rows do.
const GapsRecord = "gaps"

// GapCause is the move of the position that left a gap. It is stored.
type GapCause string

// The causes.
const (
	GapSetSCN      GapCause = "set-scn"
	GapReset       GapCause = "reset"
	GapSkip        GapCause = "skip-xid"
	GapIncarnation GapCause = "incarnation"
)

// Gap is where the target and the source's commits have parted, on the operator's word.
type Gap struct {
	Cause GapCause  `json:"cause"`
	Made  time.Time `json:"made"`
	// Serial is that of the first position that has the gap.
	Serial uint64 `json:"serial"`
	// After is what the target was complete through, or 0 if that is not known.
	After uint64 `json:"after,omitempty"`
	// Through is where the gap ends. It is 0 until a run has found that out; no load or comparison counts before.
	Through uint64 `json:"through,omitempty"`
	// XID is the transaction of a GapSkip.
	XID XID `json:"xid,omitzero"`
	// Inherited says that the gap is in a queue or topic, and was left by its writer.
	Inherited bool `json:"inherited,omitempty"`
	// Maps may be wrong, by their Path. All says that those of the next run join them.
	Maps []string `json:"maps"`
	All  bool     `json:"all,omitempty"`
	// Loading are those of Maps whose present load began after the gap.
	Loading []string `json:"loading,omitempty"`
}

// AwaitsEnd reports whether it is yet to be seen if a skipped transaction commits. Nobody can vouch for its tables before.
func (g Gap) AwaitsEnd() bool { return g.Cause == GapSkip && g.Through == 0 }

// String says what has happened.
func (g Gap) String() string {
	if g.Inherited {
		return "at an earlier stage, " + g.describe()
	}
	return g.describe()
}

func (g Gap) describe() string {
	switch {
	case g.AwaitsEnd():
		return fmt.Sprintf("transaction %s is to be skipped, and no run has met its end yet", g.XID)
	case g.Cause == GapSkip:
		return fmt.Sprintf("transaction %s was skipped, by SCN %d", g.XID, g.Through)
	case g.Cause == GapIncarnation:
		return fmt.Sprintf("the database may have lost commits that the target has, after SCN %d", g.Through)
	case g.Through == 0:
		return "the position was reset, and the next run may start past commits"
	case g.Cause == GapReset && g.Through <= max(g.After, 1):
		return "the position was reset, and the new start may lie past commits"
	case g.After == 0:
		return fmt.Sprintf("the position was put at SCN %d, with none to compare it to", g.Through)
	}
	return fmt.Sprintf("the commits after SCN %d, up to %d, were skipped", g.After, g.Through)
}

// Gaps are a loader's gaps, oldest first.
type Gaps []Gap

type storedGaps struct {
	Version int  `json:"version"`
	Gaps    Gaps `json:"gaps"`
}

// ReadGaps returns a copy of the gaps among a loader's records.
func ReadGaps(records map[string]json.RawMessage) (Gaps, error) {
	value := records[GapsRecord]
	if value == nil {
		return nil, nil
	}
	if err := CheckPart("the record of the position's gaps", value); err != nil {
		return nil, err
	}
	var stored storedGaps
	if err := json.Unmarshal(value, &stored); err != nil {
		return nil, DamagedPosition("the record "+GapsRecord, err)
	}
	return stored.Gaps, nil
}

// Record returns the stored form.
func (gaps Gaps) Record() Record {
	if len(gaps) == 0 {
		return Record{Key: GapsRecord}
	}
	value, _ := json.Marshal(storedGaps{PartVersion, gaps}) // numbers, strings and times of the clock
	return Record{Key: GapsRecord, Value: value}
}
