package sqlredo

import "github.com/redoload/redoload/loader/oracle/encode"

// leadingDigits is the most that an interval has in its years or days.
const leadingDigits = 9

func appendYearInterval(dst, text []byte) ([]byte, error) {
	s := scanner{text: text}
	sign := s.sign()
	years := s.digits(1, leadingDigits)
	s.need("-")
	months := s.digits(1, 2)
	if s.failed() || !s.ended() || months > 11 {
		return nil, invalid("INTERVAL YEAR TO MONTH", "it must have the form +YY-MM")
	}
	return encode.YearInterval(dst, int64(sign)*(int64(years)*12+int64(months))), nil
}

func appendDayInterval(dst, text []byte) ([]byte, error) {
	s := scanner{text: text}
	sign := s.sign()
	days := s.digits(1, leadingDigits)
	if s.here() != ' ' {
		s.fail("a space")
	}
	s.peek()
	hours := s.digits(1, 2)
	s.need(":")
	minutes := s.digits(1, 2)
	s.need(":")
	seconds, nanos := s.digits(1, 2), 0
	if s.take('.') || s.take(',') {
		nanos = s.nanoseconds()
	}
	if s.failed() || !s.ended() || hours > 23 || minutes > 59 || seconds > 59 {
		return nil, invalid("INTERVAL DAY TO SECOND", "it must have the form +DD HH:MI:SS.FF")
	}
	total := int64(days)*secondsPerDay + int64(hours*3600+minutes*60+seconds)
	return encode.DayInterval(dst, int64(sign)*total, int64(sign*nanos)), nil
}
