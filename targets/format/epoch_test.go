package format

import (
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestSinceEpochIsExactOrRefused(t *testing.T) {
	for _, c := range []struct {
		name   string
		kind   change.Type
		stored string
		unit   timeUnit
		want   string
	}{
		{"1969-12-31 23:59:59.999", change.Timestamp, "77a90c1f183c3c3b8b87c0", inMillis, "-1"},
		{"0001-01-01", change.Date, "64650101010101", inMillis, "-62135596800000"},
		{"2000-02-29", change.Date, "7864021d010101", inMillis, "951782400000"},
		{"1 BC, 29 February", change.Date, "6463021d010101", inMillis, "-62162121600000"},
		{"the last microsecond", change.Timestamp, "c7c70c1f183c3c3b9ac618", inMicros, "253402300799999999"},
		{"01:00 UTC at +05:45", change.TimestampZoned, "787e0307020101075bcd151969", inNanos, "1772845200123456789"},
		{"01:00 UTC at -03:30", change.TimestampZoned, "787e0307020101111e", inMillis, "1772845200000"},
		{"the last nanosecond that fits", change.Timestamp, "7aa2040b18301132f2d7ff", inNanos, "9223372036854775807"},
		{"one later", change.Timestamp, "7aa2040b18301132f2d800", inNanos, "does not fit"},
		{"the first nanosecond that fits", change.Timestamp, "74b10915010d2c08a7f200", inNanos, "-9223372036854775808"},
		{"one earlier", change.Timestamp, "74b10915010d2c08a7f1ff", inNanos, "does not fit"},
		{"nanoseconds", change.Timestamp, "787e0307020101075bcd15", inMicros, "not a whole number of microseconds"},
		{"1500-02-29", change.Date, "7364021d010101", inMillis, "Julian"},
		{"4 BC, 29 February", change.Date, "6460021d010101", inMillis, "Julian"},
	} {
		data, _ := hex.DecodeString(c.stored)
		got, err := sinceEpoch(&change.Column{Type: c.kind}, data, c.unit)
		if reason, ok := errors.AsType[inexactError](err); ok && strings.Contains(string(reason), c.want) {
			continue
		}
		if err != nil || strconv.FormatInt(got, 10) != c.want {
			t.Errorf("%s: got %d, %v; want %s", c.name, got, err, c.want)
		}
	}
}
