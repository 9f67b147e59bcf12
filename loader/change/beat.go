package change

import (
	"strconv"
	"time"
)

// Beat is a heartbeat: the target had every commit through an SCN, and before a time.
type Beat struct {
	SCN uint64 `json:"scn"`
	// Time is zero where the source has given none.
	Time time.Time `json:"time,omitzero"`
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Beats is a Beat as Rows, with one for each destination. Write gets it in a checkpoint of its own.
type Beats struct{ List }

// For returns the beat for the destinations of these maps.
func (b Beat) For(maps []*Map) Beats {
	rows := make(List, len(maps))
	for i, m := range maps {
		rows[i] = Row{Table: m.Source, Map: m, Commit: &Commit{SCN: b.SCN, Time: b.Time}, SCN: b.SCN, Op: Heartbeat, Last: true}
	}
	return Beats{rows}
}

// appendBeatPlace goes by the time, as a database may stay at one SCN.
func (r *Row) appendBeatPlace(dst []byte) []byte {
	return strconv.AppendInt(append(dst, 'h'), max(r.Commit.Time.UnixMilli(), 0), 10)
}

// Relay is a Target whose readers are loaders. It passes on the Beat of each position, and takes no Beats.
type Relay interface {
	RelaysBeats()
}
