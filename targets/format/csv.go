package format

import (
	"strconv"

	"github.com/redoload/redoload/loader/change"
)

// csvEncoder writes a record of RFC 4180 for each change. A table's columns get
// a prefix that no fact has, so no name can clash or start a formula.
type csvEncoder struct {
	header string
	// guard keeps spreadsheets from running cells.
	guard   bool
	layouts textLayouts[csvLayout]
	commit  commitText
	text    textScratch
	// json writes the cell key.
	json *jsonEncoder
	// absent and empty collect the names for the cells that they are called after.
	absent, empty []byte
}

type csvLayout struct {
	// fits says that the map has the columns of the file's header.
	fits bool
	// names holds the cells from database to map, each after a comma.
	names []byte
	// plainID says that the map's name, and so a message's id, needs no quotes.
	plainID bool
	// before and after hold each column's name in the header, as a comma and a JSON string.
	before, after []string
}

const (
	csvAfter, csvBefore = "after_", "before_"
	csvCure             = "put {table} in the path of the output line, and {schema} where tables share a name or a target; " +
		"or give their maps the same columns, with MapColumn and MapExclude"
)

func csvSyntax(spec Spec) (syntax, error) {
	e := &csvEncoder{guard: !spec.Formulas, json: newJSON()}
	for i, m := range spec.Maps {
		if i == 0 {
			e.header = csvHeader(m)
		} else if csvHeader(m) != e.header {
			return syntax{}, change.Errorf(change.Misconfigured, "%s and %s have different columns, but a CSV file has one header",
				spec.Maps[0].Label(), m.Label()).WithCure(csvCure)
		}
	}
	return syntax{encoder: e, head: e.header}, nil
}

func csvHeader(m *change.Map) string {
	header := []byte("id,op,database,schema,table,map,key,scn,commit_scn,commit_time,xid,seq,last,rowid")
	for _, prefix := range []string{csvAfter, csvBefore} {
		for _, column := range m.Columns {
			header = csvQuote(append(header, ','), "", []byte(prefix+column.Name))
		}
	}
	return string(header) + ",absent,empty,sql,columns\r\n"
}

func (e *csvEncoder) compile(m *change.Map) *csvLayout {
	layout := &csvLayout{fits: csvHeader(m) == e.header, plainID: !csvNeedsQuotes([]byte(m.Name))}
	for _, name := range []string{m.Source.Database, m.Source.Owner, m.Source.Name, m.Name} {
		layout.names = e.appendCell(append(layout.names, ','), []byte(name))
	}
	for _, column := range m.Columns {
		layout.after = append(layout.after, ","+quote(csvAfter+column.Name))
		layout.before = append(layout.before, ","+quote(csvBefore+column.Name))
	}
	return layout
}

// Key appends nothing: CSV goes only to files.
func (e *csvEncoder) Key(dst []byte, _ *Message) ([]byte, error) { return dst, nil }

// Encode ends with the CR of the record's line break.
func (e *csvEncoder) Encode(out *Buffer, m *Message) error {
	row := m.Row
	layout := e.layouts.of(row.Map, e.compile)
	if !layout.fits {
		return change.Stopf("at SCN %d, %s has other columns than the header of its CSV file", row.SCN, row.Map.Label()).
			WithCure(csvCure)
	}
	e.absent, e.empty = e.absent[:0], e.empty[:0]
	if err := e.facts(out, m, layout); err != nil {
		return err
	}
	if err := e.image(out, row, m.Op.HasAfter(), row.After, layout.after); err != nil {
		return err
	}
	if err := e.image(out, row, m.Op.HasBefore(), row.Before, layout.before); err != nil {
		return err
	}
	dst := csvList(csvList(out.Bytes, e.absent), e.empty)
	if m.Op != change.DDL {
		out.Bytes = append(dst, ",,\r"...)
		return nil
	}
	dst = e.appendCell(append(dst, ','), []byte(row.SQL))
	out.Bytes = append(csvQuote(append(dst, ','), "", []byte(declaredColumns(row.Map))), '\r')
	return nil
}

func (e *csvEncoder) facts(out *Buffer, m *Message, layout *csvLayout) error {
	row, dst := m.Row, out.Bytes
	if layout.plainID {
		dst = m.appendID(dst)
	} else {
		e.text = m.appendID(e.text[:0])
		dst = csvQuote(dst, "", e.text)
	}
	dst = append(append(append(append(dst, ','), m.Op.String()...), layout.names...), ',')
	var err error
	if e.text, err = e.json.appendKey(e.text[:0], m); err != nil {
		return err
	} else if string(e.text) != "null" {
		dst = csvQuote(dst, "", e.text)
	}
	e.commit.use(row.Commit)
	dst = strconv.AppendUint(append(dst, ','), row.SCN, 10)
	dst = strconv.AppendUint(append(dst, ','), row.Commit.SCN, 10)
	dst = append(append(append(append(dst, ','), e.commit.time...), ','), e.commit.xid...)
	dst = strconv.AppendUint(append(dst, ','), m.Seq, 10)
	if dst = append(strconv.AppendBool(append(dst, ','), m.Last), ','); row.RowID.Known() {
		dst = row.RowID.Append(dst)
	}
	out.Bytes = dst
	return nil
}

// image adds a cell for each column. They are blank where the message has no such image.
func (e *csvEncoder) image(out *Buffer, row *change.Row, has bool, image []change.Value, names []string) error {
	for i := range names {
		out.Bytes = append(out.Bytes, ',')
		var err error
		switch {
		case !has || image[i].IsNull():
		case image[i].IsAbsent():
			e.absent = append(e.absent, names[i]...)
		case image[i].IsSpilled():
			if image[i].Handle().Size() == 0 {
				e.empty = append(e.empty, names[i]...)
			}
			err = e.stream(out, row, i, image[i])
		default:
			out.Bytes, err = e.appendValue(out.Bytes, row, i, image[i].Data())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// csvList appends a cell with a JSON array, whose members each follow a comma in list.
func csvList(dst, list []byte) []byte {
	if len(list) == 0 {
		return append(dst, ',')
	}
	return append(csvEscape(append(dst, `,"[`...), list[1:]), `]"`...)
}
