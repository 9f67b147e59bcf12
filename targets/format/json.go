package format

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// jsonEncoder writes the JSON message. Whatever is the same for all rows of a
// map or of a transaction is encoded once, and copied from then on.
type jsonEncoder struct {
	layouts map[*change.Map]jsonLayout
	// layout is that of the map.
	of     *change.Map
	layout jsonLayout
	// touched keeps the compiler from dropping what expect reads.
	touched byte

	commit      change.Commit
	commitStart []byte // up to the place within the id
	commitFacts []byte // from commit_scn up to the value of seq
	timeText    []byte

	// before says where the before image's values lie in the output, so that the
	// after image can copy the unchanged ones.
	before  []span
	scratch []byte
}

type span struct{ from, to int }

func newJSON() *jsonEncoder {
	return &jsonEncoder{layouts: map[*change.Map]jsonLayout{}}
}

func jsonSyntax() syntax {
	e := newJSON()
	return syntax{encoder: e, bundle: e}
}

func (e *jsonEncoder) use(m *change.Map) {
	var known bool
	e.of = m
	if e.layout, known = e.layouts[m]; known {
		return
	}
	if len(m.Columns) > len(e.before) {
		e.before = make([]span, len(m.Columns))
	}
	e.scratch = slices.Grow(e.scratch[:0], 1<<10)
	e.layout = newJSONLayout(m, e.scratch)
	e.layouts[m] = e.layout
}

func (e *jsonEncoder) begin(commit *change.Commit) {
	if e.timeText == nil || !commit.Time.Equal(e.commit.Time) {
		e.timeText = append(commit.Time.UTC().AppendFormat(append(e.timeText[:0], '"'), time.RFC3339Nano), '"')
		if commit.Time.IsZero() {
			e.timeText = append(e.timeText[:0], "null"...)
		}
	}
	e.commit = *commit
	e.commitStart = append(change.AppendUint(append(e.commitStart[:0], `{"id":"`...), commit.SCN), '-')
	facts := change.AppendUint(append(e.commitFacts[:0], `,"commit_scn":`...), commit.SCN)
	facts = append(append(facts, `,"commit_time":`...), e.timeText...)
	if commit.XID == (change.XID{}) {
		facts = append(facts, `,"xid":null`...)
	} else {
		facts = append(commit.XID.Append(append(facts, `,"xid":"`...)), '"')
	}
	e.commitFacts = append(facts, `,"seq":`...)
}

// Key gives a truncate and a DDL keys of their own. Under one key, compaction
// would let a later DDL remove a truncate and leave the rows before it.
func (e *jsonEncoder) Key(dst []byte, m *Message) ([]byte, error) {
	if m.AboutTable() {
		name, _ := json.Marshal(eventName(m.Row.Map)) // a string cannot fail
		return fmt.Appendf(dst, `{"op":"%s","map":%s}`, m.Op, name), nil
	}
	return e.appendKey(dst, m)
}

// appendKey appends the key's columns as an object, or the ROWID for a table without
// a key. It appends null where the log does not hold the key.
func (e *jsonEncoder) appendKey(dst []byte, m *Message) ([]byte, error) {
	row := m.Row
	if row.Map != e.of {
		e.use(row.Map)
	}
	l := &e.layout
	key := l.key
	if m.scoped() {
		key = l.pick(nil, scopeColumns(row.Map))
	} else if m.AboutTable() || len(l.key) == 0 && !row.RowID.Known() {
		return append(dst, "null"...), nil
	}
	if len(l.key) == 0 {
		return append(row.RowID.Append(append(dst, `{"ROWID":"`...)), `"}`...), nil
	}
	image, start := m.keyImage(), len(dst)
	for _, member := range key {
		i := int(member.column)
		if image[i].IsAbsent() {
			return append(dst[:start], "null"...), nil
		}
		var err error
		if image[i].IsSpilled() {
			whole := Buffer{Bytes: l.append(dst, member.name)}
			if err = streamValue(&whole, row, i, image[i]); err != nil {
				return nil, err
			}
			dst = whole.Bytes
		} else if dst, err = e.appendAs(l.append(dst, member.name), member.form, &l.columns[i], image[i].Data()); err != nil {
			return nil, badValue(row, i, err)
		}
	}
	dst[start] = '{'
	return append(dst, '}'), nil
}

func (e *jsonEncoder) Encode(out *Buffer, m *Message) error {
	row := m.Row
	if row.Map != e.of {
		e.use(row.Map)
	}
	if *row.Commit != e.commit || e.timeText == nil {
		e.begin(row.Commit)
	}
	dst := m.Row.AppendPlace(append(out.Bytes, e.commitStart...), m.Op)
	dst = append(e.layout.append(dst, e.layout.toOp), m.Op.String()...)
	dst, err := e.appendKey(e.layout.append(dst, e.layout.toKey), m)
	if err != nil {
		return err
	}
	var reusable []change.Value
	if m.Op == change.DDL {
		dst = appendStatement(dst, row)
	}
	if m.Op.HasBefore() {
		out.Bytes = append(dst, `,"before":{`...)
		if reusable, err = e.image(out, row, row.Before, nil); err != nil {
			return err
		}
		dst = out.Bytes
	}
	if m.Op.HasAfter() {
		out.Bytes = append(dst, `,"after":{`...)
		if _, err = e.image(out, row, row.After, reusable); err != nil {
			return err
		}
		dst = out.Bytes
	}
	dst = change.AppendUint(append(dst, `,"scn":`...), row.SCN)
	dst = change.AppendUint(append(dst, e.commitFacts...), m.Seq)
	if m.Last {
		dst = append(dst, `,"last":true,"rowid":`...)
	} else {
		dst = append(dst, `,"last":false,"rowid":`...)
	}
	if row.RowID.Known() {
		out.Bytes = append(row.RowID.Append(append(dst, '"')), `"}`...)
	} else {
		out.Bytes = append(dst, "null}"...)
	}
	return nil
}

func (e *jsonEncoder) bundleKey(dst []byte, loader string) []byte {
	return append(dst, `{"loader":`+quote(loader)+`}`...)
}

func (e *jsonEncoder) openBundle(dst, id []byte, commit *change.Commit) []byte {
	e.begin(commit)
	dst = append(appendEscaped(append(dst, `{"id":"`...), id), `","op":"transaction"`...)
	return append(append(dst, e.commitFacts[:len(e.commitFacts)-len(`,"seq":`)]...), `,"changes":[`...)
}

func (e *jsonEncoder) separate(dst []byte, first bool) []byte {
	if first {
		return dst
	}
	return append(dst, ',')
}

func (e *jsonEncoder) closeBundle(dst []byte, last bool) []byte {
	return append(strconv.AppendBool(append(dst, `],"last":`...), last), '}')
}

// appendStatement adds a DDL's text, and the columns that the table has after it.
func appendStatement(dst []byte, row *change.Row) []byte {
	return append(dst, `,"sql":`+quote(row.SQL)+`,"columns":`+declaredColumns(row.Map)...)
}

// declaredColumns returns a JSON array with each column's name and type.
func declaredColumns(m *change.Map) string {
	columns := make([]string, len(m.Columns))
	for i, column := range m.Columns {
		columns[i] = `{"name":` + quote(column.Name) + `,"type":` + quote(column.Declared) + `}`
	}
	return "[" + strings.Join(columns, ",") + "]"
}

// image adds an image's members and the closing brace. Columns that are shared
// with earlier are copied from where that image put them. It returns the image if
// the next one can do the same, which draining the buffer rules out.
func (e *jsonEncoder) image(out *Buffer, row *change.Row, image, earlier []change.Value) ([]change.Value, error) {
	dst, first, reusable := out.Bytes, true, image
	members, columns, spans := e.layout.members[:len(image)], e.layout.columns[:len(image)], e.before[:len(image)]
	for i := 0; i < len(image); i++ {
		value := &image[i]
		if value.IsAbsent() {
			continue
		}
		name := members[i].name
		if first {
			name.from, first = name.from+1, false
		}
		dst = e.layout.append(dst, name)
		var err error
		switch from := len(dst); {
		case earlier != nil && value.Shares(earlier[i]):
			// A run of them lies in one piece, with its names.
			from = spans[i].from
			for i+1 < len(image) && image[i+1].Shares(earlier[i+1]) {
				i++
			}
			dst = append(dst, dst[from:spans[i].to]...)
		case value.IsSpilled():
			out.Bytes, earlier, reusable = dst, nil, nil
			if err := streamValue(out, row, i, *value); err != nil {
				return nil, err
			}
			dst = out.Bytes
		default:
			if dst, err = e.appendAs(dst, members[i].form, &columns[i], value.Data()); err != nil {
				return nil, badValue(row, i, err)
			}
			spans[i] = span{from, len(dst)}
		}
	}
	out.Bytes = append(dst, '}')
	return reusable, nil
}

func badValue(row *change.Row, column int, cause error) error {
	c := &row.Map.Columns[column]
	return Reject(row, "column %s is not a valid %s: %w", c.Name, c.Declared, cause).WithCure(
		"check that the Dictionary gives the table's columns and character set as they were at that SCN; " +
			`if the value is bad in Oracle too, correct it, copy all selected tables again as of a later SCN N, ` +
			`and go on with "redoload position FILE --set-scn N"`)
}
