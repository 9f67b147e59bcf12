package redo

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

func hostZone(oracle grammar.Oracle) *time.Location {
	if oracle.HostZone == nil {
		return time.UTC
	}
	return oracle.HostZone
}

// clock turns readings of the database host's wall clock into times.
type clock struct {
	// zone is nil where the control file names none.
	zone   *time.Location
	warned bool

	lastWall logfile.Clock
	lastUnix uint32
	last     time.Time
}

// commitTime returns the time of a commit's write group. From Oracle 23 a commit
// also has its Unix time, which shows the host's offset: that serves where no zone
// is named, and settles the hour that summer time repeats.
func (c *clock) commitTime(wall logfile.Clock, unix uint32) time.Time {
	if wall == c.lastWall && unix == c.lastUnix && !c.last.IsZero() {
		return c.last
	}
	c.lastWall, c.lastUnix, c.last = wall, unix, wall.In(time.UTC)
	offset := c.last.Sub(time.Unix(int64(unix), 0)).Round(15 * time.Minute)
	logged, known := c.last.Add(-offset), offset.Abs() <= 14*time.Hour
	if c.zone != nil {
		if _, seconds := logged.In(c.zone).Zone(); !known || offset != time.Duration(seconds)*time.Second {
			if known && !c.warned {
				c.warned = true
				slog.Warn(fmt.Sprintf("oracle~timezone says %s, but the logs show a clock at UTC%s; commit times follow the control file",
					c.zone, logged.In(time.FixedZone("", int(offset.Seconds()))).Format("-07:00")))
			}
			c.last = wall.In(c.zone).UTC()
			return c.last
		}
	}
	if known {
		c.last = logged
	}
	return c.last
}

// timeOf returns the time of any write group, by the offset of the last commit. It is zero until that or the zone is known.
func (c *clock) timeOf(wall logfile.Clock) time.Time {
	switch {
	case wall == 0 || c.last.IsZero() && c.zone == nil:
		return time.Time{}
	case c.last.IsZero():
		return wall.In(c.zone).UTC()
	case c.zone != nil && wall.In(time.UTC).Sub(c.lastWall.In(time.UTC)) > time.Hour: // summer time may have begun or ended
		return wall.In(c.zone).UTC()
	}
	return c.last.Add(wall.In(time.UTC).Sub(c.lastWall.In(time.UTC)))
}
