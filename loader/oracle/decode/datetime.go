package decode

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"time"
)

const (
	dateSize      = 7
	timestampSize = 11
	firstYear     = -4711 // 4712 BC
	lastYear      = 9999
	minutesPerDay = 24 * 60
)

// clock is the fields of a date and time in Oracle's calendar. The year is in
// ISO numbering, where 0 is 1 BC.
type clock struct {
	year                             int
	nanos                            uint32
	month, day, hour, minute, second byte
}

// AppendDateTime appends a DATE or TIMESTAMP in ISO 8601 form, without a zone.
func AppendDateTime(dst, data []byte) ([]byte, error) {
	var c clock
	if err := c.read("DATE or TIMESTAMP", data); err != nil {
		return dst, err
	}
	return c.append(dst), nil
}

func (c *clock) read(typeName string, data []byte) error {
	if len(data) == timestampSize {
		c.nanos = binary.BigEndian.Uint32(data[dateSize:])
	} else if len(data) != dateSize {
		return wrongSize(typeName, data)
	}
	century, rest := int(data[0])-100, int(data[1])-100
	c.year = century*100 + rest
	if c.year < 0 {
		c.year++
	} else if c.year == 0 {
		return invalid(typeName, "its year is 0")
	}
	if century*rest < 0 || rest < -99 || rest > 99 || c.year < firstYear || c.year > lastYear {
		return invalid(typeName, "its year is out of range")
	}
	c.month, c.day = data[2], data[3]
	if c.month-1 > 11 || c.day == 0 || c.day > 28 && int(c.day) > MonthLength(c.year, int(c.month)) && !c.isLeapDayBC() {
		return invalid(typeName, "its month or day is out of range")
	}
	c.hour, c.minute, c.second = data[4]-1, data[5]-1, data[6]-1
	if c.hour > 23 || c.minute > 59 || c.second > 59 || c.nanos >= 1e9 {
		return invalid(typeName, "its time of day is out of range")
	}
	return nil
}

// isLeapDayBC allows for counting leap years by their BC number (4 BC, 8 BC),
// besides the Julian calendar's 1 BC and 5 BC.
func (c *clock) isLeapDayBC() bool {
	return c.month == 2 && c.day == 29 && c.year < 0 && (c.year-1)%4 == 0
}

func (c *clock) append(dst []byte) []byte {
	year := c.year
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	const size = len("2006-01-02T15:04:05")
	le, start := binary.LittleEndian, len(dst)
	dst = slices.Grow(dst, size)[:start+size]
	text := (*[size]byte)(dst[start:])
	le.PutUint16(text[0:], pair(byte(year/100)))
	le.PutUint16(text[2:], pair(byte(year%100)))
	le.PutUint16(text[5:], pair(c.month))
	le.PutUint16(text[8:], pair(c.day))
	le.PutUint16(text[11:], pair(c.hour))
	le.PutUint16(text[14:], pair(c.minute))
	le.PutUint16(text[17:], pair(c.second))
	text[4], text[7], text[10], text[13], text[16] = '-', '-', 'T', ':', ':'
	return appendFraction(dst, c.nanos)
}

func appendFraction(dst []byte, nanos uint32) []byte {
	if nanos == 0 {
		return dst
	}
	const zeros = 0x3030303030303030
	high, low := nanos/1e4%1e4, nanos%1e4
	rest := uint64(pair(byte(high/100))) | uint64(pair(byte(high%100)))<<16 | uint64(pair(byte(low/100)))<<32 | uint64(pair(byte(low%100)))<<48
	dst = binary.LittleEndian.AppendUint64(append(dst, '.', '0'+byte(nanos/1e8)), rest)
	return dst[:len(dst)-bits.LeadingZeros64(rest^zeros)/8]
}

// unix reads the fields as UTC. It serves to look up a zone's rules only: it is
// some days off before the reform, when no zone had any rules.
func (c *clock) unix() int64 {
	return time.Date(c.year, time.Month(c.month), int(c.day), int(c.hour), int(c.minute), int(c.second), 0, time.UTC).Unix()
}

// add moves the clock by less than a day. Package time cannot do it, since it
// has no 29 February 1500.
func (c *clock) add(seconds int) {
	const day = minutesPerDay * 60
	seconds += int(c.hour)*3600 + int(c.minute)*60 + int(c.second)
	if seconds < 0 {
		seconds += day
		c.step(PreviousDay)
	} else if seconds >= day {
		seconds -= day
		c.step(NextDay)
	}
	c.hour, c.minute, c.second = byte(seconds/3600), byte(seconds/60%60), byte(seconds%60)
}

func (c *clock) step(to func(year, month, day int) (int, int, int)) {
	year, month, day := to(c.year, int(c.month), int(c.day))
	c.year, c.month, c.day = year, byte(month), byte(day)
}
