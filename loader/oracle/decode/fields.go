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
