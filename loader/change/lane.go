package change

import "context"

// Lane is the part of a position that ties it to the other lanes'. Lane 1 leads: it commits
// each checkpoint first, and another lane only ever moves to a point that lane 1 has stored.
type Lane struct {
	// Number counts from 1.
	Number int `json:"number"`
	Of     int `json:"of"`
	// Meeting names the last checkpoint that lane 1 has taken alone. No lane has anything to do
	// before it, so one that is of another meeting stands there.
	Meeting string `json:"meeting,omitempty"`
	// Tally is of the rows of all lanes since the meeting.
	Tally Tally `json:"tally,omitzero"`

	// Starts, in lane 1, are where its last checkpoints with rows began, oldest first. A lane that is behind stands at one of them.
	Starts []LaneStart `json:"starts,omitempty"`
	// Ended says that lane 1's run has ended here.
	Ended bool `json:"ended,omitempty"`
}

// impossibleLanes is far above what a control file allows. Memory is sized by a stored count.
const impossibleLanes = 1 << 12

// LaneStart is the last progress at which a Tally held.
type LaneStart struct {
	Tally    Tally    `json:"tally"`
	Progress Progress `json:"progress"`
}

// Tally identifies a run of rows, so that a lane which reads them again knows where they end, and that they are the same.
type Tally struct {
	Rows uint64 `json:"rows"`
	Sum  uint32 `json:"sum"`
}

// Spread says how the rows of a map may be shared between lanes. It is stored.
type Spread string

const (
	// ByKey lets rows with different keys pass each other.
	ByKey Spread = "key"
	// Whole keeps the destination's rows in one lane.
	Whole Spread = "whole"
	// Tied keeps them in lane 1, in their order among the rows of all other such destinations.
	Tied Spread = "tied"
	// Alone makes the next row a barrier, as the destination has yet to be made ready for it.
	Alone Spread = "alone"
)

// Sharer is a Target of which several, one for each lane, can write the same destinations.
// Abort takes back all of a Write, and any lane's position can be read from another process.
type Sharer interface {
	Target
	// Spread tells lane 1 what the destination of a prepared map allows.
	Spread(m *Map) Spread
	// Join is Prepare for the other lanes. It takes the destinations as lane 1 has left them, and forgets all earlier maps.
	Join(ctx context.Context, maps []*Map) error
}
