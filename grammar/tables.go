package grammar

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

func tablePattern() field {
	return field{name: "OWNER.TABLE", read: func(v value) (any, *mistake) { return readPattern(v) }}
}

// tableName is one table with its owner.
func tableName() field {
	return field{name: "OWNER.TABLE", read: func(v value) (any, *mistake) {
		p, wrong := readPattern(v)
		if wrong == nil && (p.Owner == "" || strings.Contains(p.String(), "*")) {
			wrong = v.mistakef("%s does not name one table; write OWNER.TABLE, without *", v)
		}
		return p, wrong
	}}
}

func patternArg(l *line) Pattern {
	p := arg[Pattern](l, 0)
	spot := l.spot(l.field(0).from)
	p.At, p.Line = spot.At, spot.Line
	return p
}

func readPattern(v value) (Pattern, *mistake) {
	if len(v.split(",", inDoubleQuotes)) > 1 {
		return Pattern{}, v.mistakef("%s is a list; give each table a line of its own", v)
	}
	parts := v.split(".", inDoubleQuotes)
	var names []string
	for _, part := range parts {
		if len(parts) > 2 || part.word() == "" {
			return Pattern{}, v.mistakef("%s is not a table's name; write OWNER.TABLE or TABLE", v)
		}
		name, wrong := oracleName(part)
		if wrong != nil {
			return Pattern{}, wrong
		}
		names = append(names, name)
	}
	if len(names) == 1 {
		return Pattern{Table: names[0]}, nil
	}
	return Pattern{Owner: names[0], Table: names[1]}, nil
}

func inDoubleQuotes(p piece) bool { return p.quote == '"' }

// oracleName folds what is not in double quotes to upper case.
func oracleName(v value) (string, *mistake) {
	needsQuotes := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("_$#*", r)
	}
	var name strings.Builder
	for _, p := range v.pieces {
		switch {
		case p.kind == quoteMark:
		case inDoubleQuotes(p):
			name.WriteString(p.text)
		case strings.ContainsFunc(p.text, needsQuotes):
			return "", v.mistakef("%s is not an Oracle name; outside double quotes, one has letters, digits, _, $ and #, and * is the wildcard", v)
		default:
			name.WriteString(strings.ToUpper(p.text))
		}
	}
	return name.String(), nil
}

func keyColumns() field { return keyOf(func(v value) (any, *mistake) { return oracleName(v) }) }

// keyOf reads ROWID as a list without columns.
func keyOf(column reader) field {
	list := columnList("COLUMN,...|ROWID", column)
	isRowID := func(name string) bool { return strings.EqualFold(name, "ROWID") }
	return field{name: list.name, words: []string{"ROWID"}, read: func(v value) (any, *mistake) {
		read, wrong := list.read(v)
		names, _ := read.([]string)
		switch {
		case len(names) == 1 && isRowID(names[0]):
			return []string(nil), wrong
		case slices.ContainsFunc(names, isRowID):
			return nil, v.mistakef("ROWID is a key by itself; leave out the columns, or ROWID")
		case len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names):
			return nil, v.mistakef("%s names a column twice; name each once", v)
		}
		return read, wrong
	}}
}

func columnList(name string, column reader) field {
	return field{name: name, read: func(v value) (any, *mistake) {
		if len(v.list()) > maxColumns {
			return nil, v.mistakef("this list has more than %d names, which is the most columns that a table has; shorten it", maxColumns)
		}
		return listOf[string](name, column).read(v)
	}}
}

func objectIDs() field {
	id := number[uint32]("an object id", 1, math.MaxUint32)
	return listOf[uint32]("ID,...", id.read)
}

// listOf is a field of one or more items between commas.
func listOf[T any](name string, read reader) field {
	return field{name: name, read: func(v value) (any, *mistake) {
		items := v.list()
		if len(items) == 0 {
			return nil, v.mistakef("%s is an empty list; write %s", v, name)
		}
		var list []T
		for _, item := range items {
			if len(v.line.mistakes) > maxProblems {
				break
			}
			if result, wrong := read(item); wrong != nil {
				v.line.fail(wrong)
			} else {
				list = append(list, result.(T))
			}
		}
		return list, nil
	}}
}

// addObject gathers the ids of a table in one Object, however many lines give them.
func (d *draft) addObject(l *line) {
	name, items := patternArg(l), l.field(1).list()
	i, known := d.objectOf[arg[Pattern](l, 0)]
	if !known {
		i = len(d.Input.Objects)
		d.objectOf[arg[Pattern](l, 0)] = i
		d.Input.Objects = append(d.Input.Objects, Object{Owner: name.Owner, Table: name.Table, At: name.At})
	}
	for n, id := range arg[[]uint32](l, 1) {
		switch first := d.objects[id]; {
		case first == nil:
			d.objects[id] = l
			d.Input.Objects[i].IDs = append(d.Input.Objects[i].IDs, id)
		case first.args[0] != l.args[0]:
			l.fail(items[n].mistakef("the object id %s is given to %s at %s too; an id belongs to one table",
				items[n], first.field(0), first.place()))
		}
	}
}
