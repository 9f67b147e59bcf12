package oraclerig

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// function is one of Oracle's that SQLite lacks. It gives NULL if an argument is NULL.
type function struct {
	least, most int
	call        func(asker *session, args []argument) (any, error)
}

// argument is a value's type and storage bytes.
type argument struct {
	kind tns.Type
	data string
}

// text converts an argument as Oracle does for a function that takes text.
func (a argument) text() string {
	switch a.kind {
	case tns.Number:
		return numberText(a.data)
	case rowIDType:
		return rowIDText(a.data)
	}
	return a.data
}

func (f function) apply(asker *session, name string, values []driver.Value) (driver.Value, error) {
	if len(values) < f.least || len(values) > f.most {
		return nil, ora(909, name)
	}
	args := make([]argument, len(values))
	for i, value := range values {
		if value == nil {
			return nil, nil
		}
		var err error
		if args[i].kind, args[i].data, err = stored(value); err != nil {
			return nil, err
		}
	}
	return f.call(asker, args)
}

// functions returns them by name, with an underscore for the dot after a package.
func functions() map[string]function {
	to := func(t tns.Type) function {
		return function{1, 1, func(_ *session, args []argument) (any, error) { return convert(args[0].text(), t) }}
	}
	return map[string]function{
		"CHARTOROWID": to(rowIDType), "HEXTORAW": to(tns.Raw), "TO_NUMBER": {1, 1, toNumber},
		"TO_CHAR": {1, 2, toChar}, "ROWIDTOCHAR": {1, 1, toChar},
		"TO_DATE": {2, 2, toTime(tns.Date)}, "TO_TIMESTAMP": {2, 2, toTime(tns.Timestamp)},
		"SYS_CONTEXT": {2, 2, sysContext}, "SCN_TO_TIMESTAMP": {1, 1, scnToTimestamp},
		"DBMS_ROWID_ROWID_CREATE": {5, 5, createRowID}, "DBMS_LOB_GETLENGTH": {1, 1, lobLength}, "DUMP": {1, 1, dump},
		"RAWTOHEX": {1, 1, func(_ *session, args []argument) (any, error) { return fmt.Sprintf("%X", args[0].data), nil }},
		"SYS_EXTRACT_UTC": {1, 1, func(_ *session, args []argument) (any, error) {
			if args[0].kind != tns.TimestampZoned && args[0].kind != tns.TimestampLocal {
				return nil, unsupported("SYS_EXTRACT_UTC of a value without a zone")
			}
			return tag(tns.Timestamp, instant(args[0].data)), nil
		}},
		"XMLSERIALIZE": {1, 1, func(_ *session, args []argument) (any, error) { return tag(tns.CLOB, args[0].data), nil }},
	}
}

func toNumber(_ *session, args []argument) (any, error) {
	value, err := convert(args[0].text(), tns.Number)
	_, data := untag(value)
	return number(data), err
}

func toChar(_ *session, args []argument) (any, error) {
	switch a := args[0]; {
	case len(args) == 1 && slices.Contains([]tns.Type{tns.Number, tns.Varchar, rowIDType}, a.kind):
		return a.text(), nil
	case len(args) == 2 && args[1].data == "TZH:TZM" && a.kind == tns.TimestampZoned && a.data[11] < 0x80:
		offset := (int(a.data[11])-20)*3600 + (int(a.data[12])-60)*60
		return time.Time{}.In(time.FixedZone("", offset)).Format("-07:00"), nil
	}
	return nil, unsupported("this form of TO_CHAR")
}

func toTime(t tns.Type) func(*session, []argument) (any, error) {
	return func(_ *session, args []argument) (any, error) {
		format, fraction, _ := strings.Cut(strings.ToUpper(args[1].data), ".")
		if strings.TrimPrefix(format, "S") != "YYYY-MM-DD HH24:MI:SS" || fraction != "" && (t == tns.Date || !strings.HasPrefix(fraction, "FF")) {
			return nil, unsupported("the format " + args[1].data)
		}
		text, bc := strings.CutPrefix(strings.TrimSpace(args[0].data), "-")
		clock, err := time.Parse(time.DateTime, text)
		if err != nil || bc && format[0] != 'S' || fraction == "" && strings.Contains(text, ".") {
			return nil, ora(1861, args[0].data)
		}
		if bc {
			clock = clock.AddDate(1-2*clock.Year(), 0, 0)
		}
		return tag(t, model.Timestamp(clock).Stored), nil
	}
}

func sysContext(asker *session, args []argument) (any, error) {
	s := asker.server
	values := map[string]string{
		"DB_NAME": s.options.Name, "DB_UNIQUE_NAME": s.options.Name, "INSTANCE_NAME": s.options.Name,
		"INSTANCE": "1", "SERVICE_NAME": asker.service,
		"SESSION_USER": s.User(), "CURRENT_USER": s.User(), "CURRENT_SCHEMA": s.User(), "DATABASE_ROLE": "PRIMARY",
		"LANGUAGE": "AMERICAN_AMERICA.AL32UTF8",
	}
	if s.options.Version >= 12 {
		values["CON_ID"], values["CON_NAME"] = strconv.Itoa(asker.container), s.containerName(asker.container)
	}
	value, known := values[strings.ToUpper(args[1].data)]
	if !known || !strings.EqualFold(args[0].data, "USERENV") {
		return nil, ora(2003, args[1].data)
	}
	return value, nil
}

func scnToTimestamp(asker *session, args []argument) (any, error) {
	s := asker.server
	scn, err := strconv.ParseUint(args[0].text(), 10, 64)
	after := sort.Search(len(s.moments), func(i int) bool { return s.moments[i].scn > scn })
	if err != nil || after == 0 || scn > s.scn {
		return nil, ora(8181)
	}
	return tag(tns.Timestamp, model.Timestamp(s.moments[after-1].time.In(s.options.Zone)).Stored), nil
}

func createRowID(_ *session, args []argument) (any, error) {
	var parts [5]uint32
	for i, bits := range []int{1, 32, 10, 22, 16} {
		n, err := strconv.ParseUint(args[i].text(), 10, bits)
		if err != nil {
			return nil, ora(1410, args[i].text())
		}
		parts[i] = uint32(n)
	}
	if parts[0] != 1 {
		return nil, unsupported("restricted ROWIDs")
	}
	return rowIDValue(model.RowID{Object: parts[1], Block: parts[2]<<22 | parts[3], Slot: uint16(parts[4])}), nil
}

// dump lists a value's storage bytes in decimal, after its type and length.
func dump(_ *session, args []argument) (any, error) {
	const storedRowID = 69
	code, data := int(args[0].kind), args[0].data
	if isLarge(args[0].kind) {
		return nil, ora(932, "DUMP cannot take a LOB or LONG")
	} else if args[0].kind == rowIDType {
		code = storedRowID
	}
	list := make([]string, len(data))
	for i := range list {
		list[i] = strconv.Itoa(int(data[i]))
	}
	return fmt.Sprintf("Typ=%d Len=%d: %s", code, len(data), strings.Join(list, ",")), nil
}

func lobLength(_ *session, args []argument) (any, error) {
	switch args[0].kind {
	case tns.BLOB:
		return int64(len(args[0].data)), nil
	case tns.CLOB:
		return int64(len(utf16.Encode([]rune(args[0].data)))), nil
	}
	return nil, ora(932, "DBMS_LOB.GETLENGTH needs a LOB")
}
