package format

import (
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// jsonLayout is all that the common messages of a map need. It is kept small and repeats
// what the map says, since with thousands of tables each look at one goes to main memory.
type jsonLayout struct {
	labels
	// toOp runs from the end of the id up to the value of op, and toKey from there up to that of key.
	toOp, toKey label
	members     []jsonMember
	// key is in table order, since not every dictionary knows the order of a key's columns.
	key     []jsonMember
	columns []change.Column
}

// jsonMember is a column in an object.
type jsonMember struct {
	// name is ,"NAME":
	name   label
	column int32
	form   jsonForm
}

// newJSONLayout uses scratch for its labels, before it knows their size.
func newJSONLayout(m *change.Map, scratch labels) jsonLayout {
	l := jsonLayout{columns: m.Columns, members: make([]jsonMember, len(m.Columns), len(m.Columns)+len(m.Key))}
	l.toOp = scratch.add("-", escaped(m.Name), `","op":"`)
	l.toKey = scratch.add(`","database":"`, escaped(m.Source.Database), `","schema":"`, escaped(m.Source.Owner),
		`","table":"`, escaped(m.Source.Name), `","map":"`, escaped(m.Name), `","key":`)
	for i := range m.Columns {
		column := &m.Columns[i]
		l.members[i] = jsonMember{scratch.add(`,"`, escaped(column.Name), `":`), int32(i), jsonFormOf(column)}
	}
	l.labels = append(make(labels, 0, len(scratch)+labelRoom), scratch...)
	l.key = l.pick(l.members[len(l.members):], m.Key)
	slices.SortFunc(l.key, func(a, b jsonMember) int { return int(a.column - b.column) })
	return l
}

// pick appends the members of some columns.
func (l *jsonLayout) pick(dst []jsonMember, columns []int) []jsonMember {
	for _, i := range columns {
		dst = append(dst, l.members[i])
	}
	return dst
}

// escaped returns the inside of a JSON string.
func escaped(text string) string {
	if isPlain([]byte(text)) {
		return text
	}
	return string(appendEscaped(nil, []byte(strings.ToValidUTF8(text, "?"))))
}

func quote(text string) string { return `"` + escaped(text) + `"` }

// expect brings the layouts of the next rows into the processor's cache. In so short a loop
// it fetches many at a time, while encoding would wait for one after another.
func (e *jsonEncoder) expect(rows []change.Row) {
	const cacheLine, membersInLine = 64, 5
	last, touched := e.of, byte(0)
	for i := range rows {
		if rows[i].Map == last {
			continue
		}
		last = rows[i].Map
		l := e.layouts[last]
		for at := 0; at < len(l.labels); at += cacheLine {
			touched += l.labels[at]
		}
		for at := 0; at < len(l.members); at += membersInLine {
			touched += byte(l.members[at].form)
		}
	}
	e.touched = touched
}
