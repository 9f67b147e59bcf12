package format

import (
	"slices"
	"strconv"

	"github.com/redoload/redoload/loader/change"
)

// xmlEncoder writes the elements that docs/messages.xsd describes.
type xmlEncoder struct {
	layouts textLayouts[xmlLayout]
	commit  commitText
	text    textScratch
	id      []byte
}

type xmlLayout struct {
	// plainID says that the map's name, and so a message's id, needs no escape.
	plainID bool
	// names holds the attributes from database to map.
	names []byte
	// columns holds each column's start tag, without its closing bracket.
	columns []string
	// key is in table order, as in JSON.
	key []int
}

func xmlSyntax(Spec) (syntax, error) {
	e := &xmlEncoder{}
	return syntax{encoder: e, bundle: e, head: `<?xml version="1.0" encoding="UTF-8"?>` + "\n<changes>\n", tail: "</changes>\n"}, nil
}

func newXMLLayout(m *change.Map) *xmlLayout {
	name := []byte(m.Name)
	layout := &xmlLayout{
		plainID: xmlHolds(name) && len(xmlEscape(nil, name)) == len(name),
		key:     slices.Sorted(slices.Values(m.Key)),
	}
	for _, fact := range [][2]string{{"database", m.Source.Database}, {"schema", m.Source.Owner}, {"table", m.Source.Name}, {"map", m.Name}} {
		layout.names = xmlAttribute(layout.names, fact[0], []byte(fact[1]))
	}
	for _, column := range m.Columns {
		layout.columns = append(layout.columns, string(xmlAttribute([]byte("<column"), "name", []byte(column.Name))))
	}
	return layout
}

// Key gives a truncate and a DDL keys of their own, for the reason that JSON does.
func (e *xmlEncoder) Key(dst []byte, m *Message) ([]byte, error) {
	if m.AboutTable() {
		dst = xmlAttribute(append(dst, "<key"...), "op", []byte(m.Op.String()))
		return append(xmlAttribute(dst, "map", []byte(eventName(m.Row.Map))), "/>"...), nil
	}
	out := Buffer{Bytes: dst}
	err := e.key(&out, m, e.layouts.of(m.Row.Map, newXMLLayout))
	return out.Bytes, err
}

// key adds nothing where the log does not hold the key.
func (e *xmlEncoder) key(out *Buffer, m *Message, layout *xmlLayout) error {
	row, image, key := m.Row, m.keyImage(), layout.key
	if m.scoped() {
		key = scopeColumns(row.Map)
	}
	if len(key) == 0 {
		if row.RowID.Known() {
			out.Bytes = append(row.RowID.Append(append(out.Bytes, `<key><column name="ROWID">`...)), "</column></key>"...)
		}
		return nil
	}
	if slices.ContainsFunc(key, func(i int) bool { return image[i].IsAbsent() }) {
		return nil
	}
	out.Bytes = append(out.Bytes, "<key>"...)
	for _, i := range key {
		if err := e.column(out, row, i, layout.columns[i], &image[i]); err != nil {
			return err
		}
	}
	out.Bytes = append(out.Bytes, "</key>"...)
	return nil
}

func (e *xmlEncoder) Encode(out *Buffer, m *Message) error {
	row := m.Row
	layout := e.layouts.of(row.Map, newXMLLayout)
	out.Bytes = e.appendStartTag(out.Bytes, m, layout)
	var err error
	if m.Op == change.DDL {
		out.Bytes = xmlStatement(out.Bytes, row, layout)
	} else if !m.AboutTable() || m.scoped() {
		err = e.key(out, m, layout)
	}
	if err == nil && m.Op.HasBefore() {
		err = e.image(out, row, layout, row.Before, "<before>", "</before>")
	}
	if err == nil && m.Op.HasAfter() {
		err = e.image(out, row, layout, row.After, "<after>", "</after>")
	}
	out.Bytes = append(out.Bytes, "</change>"...)
	return err
}

func (e *xmlEncoder) appendStartTag(dst []byte, m *Message, layout *xmlLayout) []byte {
	if layout.plainID {
		dst = append(m.appendID(append(dst, `<change id="`...)), '"')
	} else {
		e.id = m.appendID(e.id[:0])
		dst = xmlAttribute(append(dst, "<change"...), "id", e.id)
	}
	dst = append(append(append(append(dst, ` op="`...), m.Op.String()...), '"'), layout.names...)
	dst = append(strconv.AppendUint(append(dst, ` scn="`...), m.Row.SCN, 10), '"')
	dst = strconv.AppendUint(append(e.appendCommit(dst, m.Row.Commit), ` seq="`...), m.Seq, 10)
	dst = strconv.AppendBool(append(dst, `" last="`...), m.Last)
	if m.Row.RowID.Known() {
		dst = m.Row.RowID.Append(append(dst, `" rowid="`...))
	}
	return append(dst, `">`...)
}

func (e *xmlEncoder) appendCommit(dst []byte, commit *change.Commit) []byte {
	e.commit.use(commit)
	dst = strconv.AppendUint(append(dst, ` commit_scn="`...), commit.SCN, 10)
	if len(e.commit.time) > 0 {
		dst = append(append(dst, `" commit_time="`...), e.commit.time...)
	}
	if len(e.commit.xid) > 0 {
		dst = append(append(dst, `" xid="`...), e.commit.xid...)
	}
	return append(dst, '"')
}

func (e *xmlEncoder) image(out *Buffer, row *change.Row, layout *xmlLayout, image []change.Value, start, end string) error {
	out.Bytes = append(out.Bytes, start...)
	for i := range image {
		if image[i].IsAbsent() {
			continue
		}
		if err := e.column(out, row, i, layout.columns[i], &image[i]); err != nil {
			return err
		}
	}
	out.Bytes = append(out.Bytes, end...)
	return nil
}

// xmlStatement appends a DDL's text, and the columns that the table has after it.
func xmlStatement(dst []byte, row *change.Row, layout *xmlLayout) []byte {
	dst = append(xmlContent(append(dst, "<sql"...), []byte(row.SQL)), "</sql><columns>"...)
	for i, column := range row.Map.Columns {
		dst = append(xmlAttribute(append(dst, layout.columns[i]...), "type", []byte(column.Declared)), "/>"...)
	}
	return append(dst, "</columns>"...)
}

func (e *xmlEncoder) bundleKey(dst []byte, loader string) []byte {
	return append(xmlAttribute(append(dst, "<key"...), "loader", []byte(loader)), "/>"...)
}

func (e *xmlEncoder) openBundle(dst, id []byte, commit *change.Commit) []byte {
	return append(e.appendCommit(xmlAttribute(append(dst, "<transaction"...), "id", id), commit), '>')
}

func (e *xmlEncoder) separate(dst []byte, _ bool) []byte { return dst }

func (e *xmlEncoder) closeBundle(dst []byte, last bool) []byte {
	return append(strconv.AppendBool(append(dst, "<last>"...), last), "</last></transaction>"...)
}
