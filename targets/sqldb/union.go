package sqldb

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// byTable groups maps in the order in which their tables first come.
func (t *Target) byTable(maps []*change.Map) (groups [][]*change.Map) {
	places := map[tableName]int{}
	for _, m := range maps {
		if at, known := places[t.keyOf(m)]; known {
			groups[at] = append(groups[at], m)
		} else {
			places[t.keyOf(m)], groups = len(groups), append(groups, []*change.Map{m})
		}
	}
	return groups
}

// checkSharing refuses maps that no one table can hold.
func (t *Target) checkSharing(maps []*change.Map) (err error) {
	for _, group := range t.byTable(maps) {
		if group = slices.DeleteFunc(group, func(m *change.Map) bool { return m.Waits }); len(group) > 1 {
			_, fault := t.unite(group)
			err = errors.Join(err, fault)
		}
	}
	return err
}

// whole returns the shape of a spelled map's table: its own, or that of all the table's maps.
func (t *Target) whole(m *change.Map) *change.Map {
	if !m.Shared {
		return m
	}
	whole, _ := t.unite(slices.DeleteFunc(slices.Clone(t.current[t.keyOf(m)]), func(other *change.Map) bool { return other.Waits && !other.Is(m) }))
	return whole
}

// unite returns a spelled map with the columns of all, each with room for all their values. It does so even beside an error.
func (t *Target) unite(group []*change.Map) (whole *change.Map, err error) {
	if whole = t.spelled(group[0]); len(group) == 1 {
		return whole, nil
	}
	first := *whole
	whole.Columns, whole.From, whole.ByRowID = nil, []int{}, false
	// An origin is the first map that has a column, and counts those that keep NULL out of it.
	type origin struct {
		m           *change.Map
		column      change.Column
		at, notNull int
	}
	origins := map[string]*origin{}
	for _, source := range group {
		m := t.spelled(source)
		err = errors.Join(err, t.checkKeys(&first, m))
		for i, c := range m.Columns {
			o := origins[t.dialect.fold(c.Name)]
			if o == nil {
				o = &origin{m: m, column: c, at: len(whole.Columns)}
				origins[t.dialect.fold(c.Name)], whole.Columns = o, append(whole.Columns, c)
			}
			if neverNull(m, i) {
				o.notNull++
			}
			wide := &whole.Columns[o.at]
			// Rows that may meet at a key are matched by its bytes.
			if !widen(wide, &c) || slices.Contains(m.Key, i) && !sameBytes(&o.column, &c) && mixes(source, group) {
				err = errors.Join(err, change.Errorf(change.Misconfigured, "%s and %s cannot share %s: its column %s would be both %s and %s",
					o.m.Label(), m.Label(), destination(m), c.Name, o.column.Declared, c.Declared).
					WithCure("convert one with MapResult, rename it with MapColumn, or leave it out with MapExclude"))
			}
			wide.NotNull = o.notNull == len(group)
		}
	}
	return whole, err
}

// checkKeys demands that two spelled maps find their rows by the same columns.
func (t *Target) checkKeys(a, b *change.Map) error {
	finders := func(m *change.Map) (names []string, said string) {
		if names = keyNames(m); len(names) > 0 {
			return names, "the key (" + commas(names) + ")"
		}
		for _, c := range m.Columns {
			if !c.OfChange && !c.IsLong() {
				names = append(names, c.Name)
			}
		}
		return names, "no key, and the columns (" + commas(names) + ")"
	}
	ours, we := finders(a)
	theirs, they := finders(b)
	if len(a.Key) == len(b.Key) && sameNames(t.dialect, ours, theirs) {
		return nil
	}
	return change.Errorf(change.Misconfigured, "%s and %s cannot share %s: the first has %s, and the second %s", a.Label(), b.Label(), destination(b), we, they).
		WithCure("give them one key with MapKey, and its columns the same names with MapColumn; or give one another TARGET")
}

func isNumber(c *change.Column) bool { return c.Type == change.Number || c.Type == change.Float }

// sameBytes reports whether Oracle stores equal values of two columns alike.
func sameBytes(a, b *change.Column) bool {
	if a.Type.IsText() && b.Type.IsText() {
		return a.Charset == b.Charset
	}
	return a.Type == b.Type || isNumber(a) && isNumber(b)
}

// widen gives a column room for another's values too. It reports false if they are of different kinds.
func widen(c, other *change.Column) bool {
	both := func(types ...change.Type) bool {
		return slices.Contains(types, c.Type) && slices.Contains(types, other.Type)
	}
	long := c.IsLong() || other.IsLong()
	switch {
	case c.Type == other.Type && c.Declared == other.Declared && c.Charset == other.Charset && c.Recoded == other.Recoded:
	case isNumber(c) && isNumber(other):
		widenNumber(c, other)
	case both(change.Char, change.Varchar):
		unit := ""
		if strings.Contains(c.Declared+other.Declared, " CHAR)") || c.Charset != other.Charset || c.Recoded != other.Recoded {
			unit, c.Charset = " CHAR", change.AL32UTF8
		}
		c.Type, c.Length = change.Varchar, max(c.Length, other.Length)
		c.Declared = fmt.Sprintf("VARCHAR2(%d%s)", c.Length, unit)
	case c.Type.IsText() && other.Type.IsText():
		c.Type, c.Declared, c.Length, c.Charset = change.CLOB, "CLOB", 0, change.AL32UTF8
	case c.Type.IsBinary() && other.Type.IsBinary() && long:
		c.Type, c.Declared, c.Length = change.BLOB, "BLOB", 0
	case both(change.Date, change.Timestamp):
		if c.Type == change.Date || other.Type == change.Timestamp && other.Scale > c.Scale {
			c.Type, c.Declared, c.Scale = other.Type, other.Declared, other.Scale
		}
	case both(change.BinaryFloat, change.BinaryDouble):
		c.Type, c.Declared = change.BinaryDouble, "BINARY_DOUBLE"
	case c.Type == other.Type:
		c.Length, c.Precision, c.Scale = max(c.Length, other.Length), max(c.Precision, other.Precision), max(c.Scale, other.Scale)
	default:
		return false
	}
	return true
}

func widenNumber(c, other *change.Column) {
	const most = 38
	before, after := digits(c)
	otherBefore, otherAfter := digits(other)
	before, after = max(before, otherBefore, 0), max(after, otherAfter, 0)
	if floats(c) || floats(other) || before+after > most {
		c.Declared, c.Precision, c.Scale = "NUMBER", 0, change.NoScale
	} else {
		c.Declared, c.Precision, c.Scale = fmt.Sprintf("NUMBER(%d,%d)", before+after, after), before+after, after
	}
	c.Type = change.Number
}
