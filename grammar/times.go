package grammar

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // zone names work on a machine without a zone database
)

func zone() field {
	return field{name: "ZONE", read: func(v value) (any, *mistake) {
		const forms = "write a name such as Europe/Berlin or UTC, or an offset such as +01:00"
		name := v.word()
		switch strings.ToLower(name) {
		case "utc":
			return time.UTC, nil
		case "local", "localtime":
			return nil, v.mistakef("%s would depend on the machine that runs the loader; %s", v, forms)
		}
		if t, err := time.Parse("-07:00", name); err == nil {
			if _, offset := t.Zone(); offset >= -12*3600 && offset <= 14*3600 {
				return time.FixedZone(name, offset), nil
			}
		}
		location, err := time.LoadLocation(name)
		if err != nil || name == "" {
			return nil, v.mistakef("unknown time zone %s; %s", v, forms)
		}
		return location, nil
	}}
}

// writtenTime is a time in UTC. Without an offset it is only a clock's reading.
type writtenTime struct {
	time      time.Time
	hasOffset bool
}

func moment(name string) field {
	return field{name: name, read: func(v value) (any, *mistake) {
		text := strings.Replace(strings.ToUpper(v.word()), " ", "T", 1)
		for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02", "20060102T150405"} {
			for _, offset := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
				if t, err := time.Parse(clock+offset, text); err == nil {
					return writtenTime{t.UTC(), offset != ""}, nil
				}
			}
		}
		return nil, v.mistakef("%s is not a time; write it as 2026-03-07 14:30:00 or 2026-03-07T14:30:00+01:00", v)
	}}
}

// finishStartTime places the start in the host's zone, which any line may give.
func (d *draft) finishStartTime() {
	l := d.line("Start")
	written, v := arg[writtenTime](l, 0), l.field(0)
	if written.hasOffset {
		d.Start.Time = written.time
		return
	}
	switch instants := instantsOf(written.time, cmp.Or(d.Input.Oracle.HostZone, time.UTC)); len(instants) {
	case 0:
		l.fail(v.mistakef("the clocks of oracle~timezone skip %s; add an offset, such as +01:00", v))
	case 1:
		d.Start.Time = instants[0]
	default:
		l.fail(v.mistakef("the clocks of oracle~timezone show %s twice; add an offset, such as +01:00", v))
	}
}

// instantsOf returns the instants at which a zone's clocks show a reading: none
// or two around a change of the clocks, where time.Date would pick one.
func instantsOf(reading time.Time, zone *time.Location) []time.Time {
	var instants []time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := reading.Add(near).In(zone).Zone()
		t := reading.Add(-time.Duration(offset) * time.Second)
		if _, actual := t.In(zone).Zone(); actual == offset && (instants == nil || !instants[0].Equal(t)) {
			instants = append(instants, t)
		}
	}
	return instants
}
