package decode

import (
	"encoding/binary"
	"strconv"
)

// mostLeading is the largest number of years or days in an interval.
const mostLeading = 999_999_999

func appendYearInterval(dst, data []byte) ([]byte, error) {
	const typeName = "INTERVAL YEAR TO MONTH"
	if len(data) != 5 {
		return dst, wrongSize(typeName, data)
	}
	parts := [...]int64{wide(data), narrow(data[4])}
	out, ok := appendSign(dst, parts[:], []int64{mostLeading, 11})
	if !ok {
		return dst, invalid(typeName, "a part is out of range")
	}
	out = append(strconv.AppendInt(out, parts[0], 10), 'Y')
	return append(strconv.AppendInt(out, parts[1], 10), 'M'), nil
}

func appendDayInterval(dst, data []byte) ([]byte, error) {
	const typeName = "INTERVAL DAY TO SECOND"
	if len(data) != 11 {
		return dst, wrongSize(typeName, data)
	}
	parts := [...]int64{wide(data), narrow(data[4]), narrow(data[5]), narrow(data[6]), wide(data[7:])}
	out, ok := appendSign(dst, parts[:], []int64{mostLeading, 23, 59, 59, 1e9 - 1})
	if !ok {
		return dst, invalid(typeName, "a part is out of range")
	}
	out = append(strconv.AppendInt(out, parts[0], 10), 'D', 'T')
	out = append(strconv.AppendInt(out, parts[1], 10), 'H')
	out = append(strconv.AppendInt(out, parts[2], 10), 'M')
	return append(appendFraction(strconv.AppendInt(out, parts[3], 10), uint32(parts[4])), 'S'), nil
}

func wide(data []byte) int64 { return int64(binary.BigEndian.Uint32(data)) - 1<<31 }

func narrow(stored byte) int64 { return int64(stored) - 60 }

// appendSign appends P or -P, and makes the parts positive. It returns false if
// their signs differ or one is above its limit.
func appendSign(dst []byte, parts, limits []int64) ([]byte, bool) {
	var negative, positive bool
	for i, part := range parts {
		negative, positive = negative || part < 0, positive || part > 0
		if parts[i] = max(part, -part); parts[i] > limits[i] {
			return dst, false
		}
	}
	if negative {
		return append(dst, '-', 'P'), !positive
	}
	return append(dst, 'P'), true
}
