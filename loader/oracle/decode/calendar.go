package decode

// reformYear is when Oracle's calendar goes from Julian to Gregorian: 15 October follows 4 October.
const reformYear = 1582

// MonthLength returns a month's last day in Oracle's calendar. Years are in ISO numbering, where 0 is 1 BC.
func MonthLength(year, month int) int {
	switch month {
	case 2:
		if year%4 == 0 && (year < reformYear || year%100 != 0 || year%400 == 0) {
			return 29
		}
		return 28
	case 4, 6, 9, 11:
		return 30
	}
	return 31
}

// NextDay returns the year, month and day that follow, numbered as for MonthLength.
func NextDay(year, month, day int) (int, int, int) {
	switch {
	case year == reformYear && month == 10 && day == 4:
		return year, month, 15
	case day < MonthLength(year, month):
		return year, month, day + 1
	case month < 12:
		return year, month + 1, 1
	}
	return year + 1, 1, 1
}

// PreviousDay is the reverse of NextDay.
func PreviousDay(year, month, day int) (int, int, int) {
	switch {
	case year == reformYear && month == 10 && day == 15:
		return year, month, 4
	case day > 1:
		return year, month, day - 1
	case month > 1:
		return year, month - 1, MonthLength(year, month-1)
	}
	return year - 1, 12, 31
}
