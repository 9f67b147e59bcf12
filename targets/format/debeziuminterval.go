package format

import (
	"bytes"
	"strconv"
)

// debeziumInterval is an interval of either kind. No part is negative.
type debeziumInterval struct {
	// parts are the years, months, days, hours, minutes and seconds.
	parts [6]int64
	// fraction is the digits after the seconds' point.
	fraction []byte
	negative bool
}

// readDebeziumInterval reads package decode's text, which has all parts of its kind: P1Y2M or P3DT4H5M6.7S.
func readDebeziumInterval(text []byte) debeziumInterval {
	v, part := debeziumInterval{negative: text[0] == '-'}, 0
	if text[len(text)-1] == 'S' {
		text, v.fraction, _ = bytes.Cut(text[:len(text)-1], []byte("."))
		part = 2
	}
	for _, b := range text {
		switch b {
		case '-', 'P', 'T':
		case 'Y', 'M', 'D', 'H':
			part++
		default:
			v.parts[part] = v.parts[part]*10 + int64(b-'0')
		}
	}
	return v
}

// micros takes a month as a twelfth of 365.25 days, as Debezium does. That is a
// whole number of seconds, so a reader can work the months out again.
func (v debeziumInterval) micros() (int64, error) {
	const month = 2_629_800
	var seconds, nanos int64
	for i, worth := range [...]int64{12 * month, month, 86400, 3600, 60, 1} {
		seconds += v.parts[i] * worth
	}
	worth := int64(1e8)
	for _, digit := range v.fraction {
		nanos, worth = nanos+worth*int64(digit-'0'), worth/10
	}
	n, err := inMicros.count(seconds, nanos)
	if v.negative {
		n = -n
	}
	return n, err
}

// append appends Debezium's text, which has all six parts, each with its own sign.
func (v debeziumInterval) append(dst []byte) []byte {
	dst = append(dst, 'P')
	for i, unit := range [...]string{"Y", "M", "DT", "H", "M", "S"} {
		fractional := unit == "S" && len(v.fraction) > 0
		if v.negative && (v.parts[i] != 0 || fractional) {
			dst = append(dst, '-')
		}
		if dst = strconv.AppendInt(dst, v.parts[i], 10); fractional {
			dst = append(append(dst, '.'), v.fraction...)
		}
		dst = append(dst, unit...)
	}
	return dst
}
