package model

import (
	"encoding/binary"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a region's offsets must be known on a host without a zone database
)

const isoTime = "2006-01-02T15:04:05.999999999"

// Date returns the DATE that t's wall clock shows. Year 0 is 1 BC, as in ISO 8601.
func Date(t time.Time) Value { return Timestamp(t.Truncate(time.Second)) }

// Timestamp returns the TIMESTAMP that t's wall clock shows.
func Timestamp(t time.Time) Value {
	out := appendClock(make([]byte, 0, 48), t)
	if t.Nanosecond() == 0 {
		out = out[:7]
	}
	return joined(t.AppendFormat(out, isoTime), len(out))
}

// TimestampLocal returns a TIMESTAMP WITH LOCAL TIME ZONE of a database whose zone is UTC.
func TimestampLocal(t time.Time) Value {
	value := Timestamp(t.UTC())
	value.Text += "+00:00"
	return value
}

// TimestampZoned returns a TIMESTAMP WITH TIME ZONE. It names t's location if
// that came from Region, and otherwise t's offset.
func TimestampZoned(t time.Time) Value {
	out := appendClock(make([]byte, 0, 56), t.UTC())
	if id := regionID(t.Location().String()); id != 0 {
		out = append(out, byte(0x80+id/64), byte(id%64*4))
	} else {
		_, offset := t.Zone()
		out = append(out, byte(20+offset/3600), byte(60+offset%3600/60))
	}
	return joined(t.AppendFormat(out, isoTime+"-07:00"), len(out))
}

// Region returns one of the few time zone regions whose id the model knows.
func Region(name string) (*time.Location, error) {
	if regionID(name) == 0 {
		return nil, fmt.Errorf("the time zone region %q is not one of Etc/UTC, America/New_York, "+
			"US/Eastern, Asia/Tokyo, Asia/Riyadh, Europe/London and Europe/Berlin", name)
	}
	return time.LoadLocation(name)
}

// RegionName returns the region that a stored value names by this id, or "".
func RegionName(id int) string {
	for name, known := range regionIDs() {
		if known == id {
			return name
		}
	}
	return ""
}

func regionID(name string) int { return regionIDs()[name] }

func regionIDs() map[string]int {
	return map[string]int{
		"Etc/UTC": 28, "America/New_York": 100, "US/Eastern": 612, "Asia/Tokyo": 267,
		"Asia/Riyadh": 288, "Europe/London": 369, "Europe/Berlin": 383,
	}
}

func appendClock(out []byte, t time.Time) []byte {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	if year <= 0 {
		year-- // Oracle has no year 0
	}
	out = append(out, byte(100+year/100), byte(100+year%100), byte(month), byte(day),
		byte(hour+1), byte(minute+1), byte(second+1))
	return binary.BigEndian.AppendUint32(out, uint32(t.Nanosecond()))
}

// IntervalYear returns an INTERVAL YEAR TO MONTH of so many months.
func IntervalYear(months int64) Value {
	stored := append(appendBiased(nil, months/12), byte(60+months%12))
	sign := ""
	if months < 0 {
		sign, months = "-", -months
	}
	return Value{Stored: string(stored), Text: fmt.Sprintf("%sP%dY%dM", sign, months/12, months%12)}
}

// IntervalDay returns an INTERVAL DAY TO SECOND. The rest is less than a day,
// and the two do not differ in sign.
func IntervalDay(days int64, rest time.Duration) Value {
	stored := append(appendBiased(nil, days),
		byte(60+rest/time.Hour), byte(60+rest/time.Minute%60), byte(60+rest/time.Second%60))
	stored = appendBiased(stored, int64(rest%time.Second))
	sign := ""
	if days < 0 || rest < 0 {
		sign, days, rest = "-", -days, -rest
	}
	fraction := strings.TrimRight(fmt.Sprintf(".%09d", int64(rest%time.Second)), ".0")
	return Value{Stored: string(stored), Text: fmt.Sprintf("%sP%dDT%dH%dM%d%sS",
		sign, days, int64(rest/time.Hour), int64(rest/time.Minute%60), int64(rest/time.Second%60), fraction)}
}

func appendBiased(out []byte, n int64) []byte {
	return binary.BigEndian.AppendUint32(out, uint32(n+1<<31))
}
