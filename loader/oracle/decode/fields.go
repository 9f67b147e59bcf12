package decode

// Fields is a DATE or TIMESTAMP taken apart. The year is numbered as for MonthLength.
type Fields struct {
	Year, Month, Day, Hour, Minute, Second, Nanos int
}

// ReadFields takes a DATE or TIMESTAMP apart, after it has moved it by less than a day.
func ReadFields(data []byte, addSeconds int) (Fields, error) {
	var c clock
	if err := c.read("DATE or TIMESTAMP", data); err != nil {
		return Fields{}, err
	}
	if addSeconds != 0 {
		c.add(addSeconds)
	}
	return Fields{c.year, int(c.month), int(c.day), int(c.hour), int(c.minute), int(c.second), int(c.nanos)}, nil
}

// Unix reads a DATE or TIMESTAMP after the year of the calendar's reform as UTC. For any
// other bytes it returns false, and AppendDateTime gives the value or the error.
func Unix(data []byte) (seconds, nanos int64, ok bool) {
	var c clock
	if c.read("DATE or TIMESTAMP", data) != nil || c.year <= reformYear {
		return 0, 0, false
	}
	return c.unix(), int64(c.nanos), true
}
