package decode

import "time"

// appendZoned appends a TIMESTAMP WITH TIME ZONE, which is stored in UTC with
// an offset or a region after it.
func appendZoned(dst, data []byte) ([]byte, error) {
	const typeName = "TIMESTAMP WITH TIME ZONE"
	size := len(data) - 2
	if size != dateSize && size != timestampSize {
		return dst, wrongSize(typeName, data)
	}
	var c clock
	if err := c.read(typeName, data[:size]); err != nil {
		return dst, err
	}
	x, y := int(data[size]), int(data[size+1])
	if x&0x80 != 0 {
		_, offset := time.Unix(c.unix(), 0).In(region(x&0x7f<<6 | y>>2)).Zone()
		return c.appendAt(dst, 0, offset), nil
	}
	hours, minutes := x-20, y-60
	if hours < -15 || hours > 15 || minutes < -59 || minutes > 59 || hours*minutes < 0 {
		return dst, invalid(typeName, "its offset is out of range")
	}
	return c.appendAt(dst, 0, hours*3600+minutes*60), nil
}

// SplitZoned returns the TIMESTAMP in UTC of a TIMESTAMP WITH TIME ZONE, and its region's name or its offset.
func SplitZoned(data []byte) (utc []byte, zone string, err error) {
	text, err := appendZoned(nil, data)
	if err != nil {
		return nil, "", err
	}
	size := len(data) - 2
	if x, y := int(data[size]), int(data[size+1]); x&0x80 != 0 {
		return data[:size], region(x&0x7f<<6 | y>>2).String(), nil
	}
	return data[:size], string(text[len(text)-len("+00:00"):]), nil
}

// Offset returns how many seconds the clock of a valid TIMESTAMP WITH TIME ZONE is ahead of UTC, in whole minutes as its text has it.
func Offset(data []byte) int {
	size := len(data) - 2
	x, y := int(data[size]), int(data[size+1])
	var c clock
	if x&0x80 == 0 || c.read("", data[:size]) != nil {
		return (x-20)*3600 + (y-60)*60
	}
	_, offset := time.Unix(c.unix(), 0).In(region(x&0x7f<<6 | y>>2)).Zone()
	return offset / 60 * 60
}

// ReadLocal returns a TIMESTAMP WITH LOCAL TIME ZONE in UTC, and how many seconds the database's zone is ahead of that.
func ReadLocal(data []byte, zone *time.Location) (utc Fields, offset int, err error) {
	var c clock
	if err := c.read("TIMESTAMP WITH LOCAL TIME ZONE", data); err != nil {
		return utc, 0, err
	}
	if zone != nil {
		offset = wallOffset(c.unix(), zone)
	}
	utc, err = ReadFields(data, -offset)
	return utc, offset, err
}

// appendLocal appends a TIMESTAMP WITH LOCAL TIME ZONE, which is stored as the
// time of day in the database's zone.
func appendLocal(dst []byte, zone *time.Location, data []byte) ([]byte, error) {
	var c clock
	if err := c.read("TIMESTAMP WITH LOCAL TIME ZONE", data); err != nil {
		return dst, err
	}
	offset := 0
	if zone != nil {
		offset = wallOffset(c.unix(), zone)
	}
	return c.appendAt(dst, offset, offset), nil
}

// wallOffset returns the offset of a zone whose clocks show wall. An hour that
// comes twice is taken as the second, standard one, as Oracle does by default.
func wallOffset(wall int64, zone *time.Location) int {
	period := time.Unix(wall+minutesPerDay*60, 0).In(zone)
	for {
		_, offset := period.Zone()
		start, _ := period.ZoneBounds()
		if start.IsZero() || wall-int64(offset) >= start.Unix() {
			return offset
		}
		period = start.Add(-time.Second)
	}
}

// appendAt appends a clock that runs from seconds ahead of UTC as one that runs
// to seconds ahead. ISO 8601 has no seconds in an offset, so those of a local
// mean time move into the time of day, and the instant stays exact.
func (c *clock) appendAt(dst []byte, from, to int) []byte {
	minutes := to / 60
	local := *c
	local.add(minutes*60 - from)
	if local.year > lastYear && from == 0 {
		local, minutes = *c, 0 // UTC keeps the year to four digits
	}
	dst = local.append(dst)
	sign := byte('+')
	if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	dst = appendPair(append(dst, sign), byte(minutes/60))
	return appendPair(append(dst, ':'), byte(minutes%60))
}
