package decode

// Unix reads a DATE or TIMESTAMP after the year of the calendar's reform as UTC. For any
// other bytes it returns false, and AppendDateTime gives the value or the error.
func Unix(data []byte) (seconds, nanos int64, ok bool) {
	var c clock
	if c.read("DATE or TIMESTAMP", data) != nil || c.year <= reformYear {
		return 0, 0, false
	}
	return c.unix(), int64(c.nanos), true
}
