package format

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// avroEncoder writes Avro's binary encoding of the schemas in avroschema.go, field for field.
type avroEncoder struct {
	spec    Spec
	tables  []*avroTable
	layouts map[*change.Map]*avroLayout
	layout  *avroLayout
	// Each lead is what goes before a record of that kind.
	eventLead, bundleLead, bundleKeyLead []byte

	commit change.Commit
	// commitFacts runs from commit_scn to xid.
	commitFacts []byte
	// before says where the before image's values lie in the output, as in jsonEncoder.
	before  []span
	scratch []byte
}

type avroLayout struct {
	avroTable
	m *change.Map
	// lead is the record's place in a union, or its schema's id, or nothing.
	lead, keyLead []byte
	// heads runs from op to map, for each op.
	heads [change.Ops][]byte
}

func avroSyntax(spec Spec) (syntax, error) {
	e, err := newAvroEncoder(spec)
	if err != nil {
		return syntax{}, err
	}
	return syntax{encoder: e, bundle: e}, nil
}

func newAvroEncoder(spec Spec) (*avroEncoder, error) {
	tables, err := avroTables(spec)
	e := &avroEncoder{spec: spec, tables: tables, layouts: map[*change.Map]*avroLayout{}, layout: &avroLayout{}}
	e.eventLead, e.bundleLead, e.bundleKeyLead = e.wireID(avroEventKey), e.wireID(avroTransaction), e.wireID(avroTransactionKey)
	return e, err
}

// wireID returns the start of a message in Confluent's wire format, or nothing outside Kafka.
func (e *avroEncoder) wireID(record string) []byte {
	if e.spec.SchemaIDs == nil {
		return nil
	}
	return binary.BigEndian.AppendUint32([]byte{0}, e.spec.SchemaIDs[record])
}

// inUnion reports whether a change has to say which table's record it is.
func (e *avroEncoder) inUnion() bool {
	return e.spec.PerTransaction || e.spec.SchemaIDs == nil && len(e.tables) != 1
}

// use takes any map whose schema is among the Spec's.
func (e *avroEncoder) use(m *change.Map) error {
	if known := e.layouts[m]; known != nil {
		e.layout = known
		return nil
	}
	table, place, err := e.find(m)
	if err != nil {
		return err
	}
	variant := e.tables[place].variant
	layout := &avroLayout{avroTable: *table, m: m, lead: e.wireID(table.value.Name + variant), keyLead: e.wireID(table.key.Name + variant)}
	if e.inUnion() {
		layout.lead = binary.AppendVarint(nil, int64(place))
	}
	for op := change.Insert; op < change.Ops; op++ {
		for _, text := range []string{op.String(), m.Source.Database, m.Source.Owner, m.Source.Name, m.Name} {
			layout.heads[op] = appendAvroName(layout.heads[op], text)
		}
	}
	if len(m.Columns) > len(e.before) {
		e.before = make([]span, len(m.Columns))
	}
	e.layouts[m], e.layout = layout, layout
	return nil
}

// find compiles a map, and returns the place of its schema among the Spec's.
func (e *avroEncoder) find(m *change.Map) (table *avroTable, place int, err error) {
	for _, name := range avroRecordNames(m) {
		if table, err = newAvroTable(e.spec.Messages, m, name); err != nil {
			return nil, 0, err
		}
		if place = slices.IndexFunc(e.tables, func(t *avroTable) bool { return t.text == table.text }); place >= 0 {
			return table, place, nil
		}
	}
	return nil, 0, fmt.Errorf("no Avro schema was prepared for this version of %s", m.Label())
}

// appendAvroName appends text that is not a column's value, and so has not been checked.
func appendAvroName(dst []byte, text string) []byte {
	return appendAvroString(dst, strings.ToValidUTF8(text, "?"))
}

func (e *avroEncoder) appendCommit(dst []byte, commit *change.Commit) []byte {
	if *commit != e.commit || e.commitFacts == nil {
		facts := binary.AppendVarint(e.commitFacts[:0], int64(commit.SCN))
		if commit.Time.IsZero() {
			facts = append(facts, avroNull)
		} else {
			facts = binary.AppendVarint(append(facts, avroPresent), commit.Time.UnixMilli())
		}
		if commit.XID == (change.XID{}) {
			facts = append(facts, avroNull)
		} else {
			e.scratch = commit.XID.Append(e.scratch[:0])
			facts = appendAvroString(append(facts, avroPresent), e.scratch)
		}
		e.commit, e.commitFacts = *commit, facts
	}
	return append(dst, e.commitFacts...)
}

// Key gives a truncate and a DDL keys of their own, for the reason at jsonEncoder.Key.
func (e *avroEncoder) Key(dst []byte, m *Message) ([]byte, error) {
	if m.Row.Map != e.layout.m {
		if err := e.use(m.Row.Map); err != nil {
			return nil, err
		}
	}
	switch {
	case m.AboutTable():
		return appendAvroName(appendAvroString(append(dst, e.eventLead...), m.Op.String()), eventName(m.Row.Map)), nil
	case !e.hasKey(m):
		return dst, nil
	}
	return e.appendKey(append(dst, e.layout.keyLead...), m)
}

func (e *avroEncoder) hasKey(m *Message) bool {
	if m.AboutTable() {
		return m.scoped()
	}
	for _, i := range e.layout.keyColumns {
		if m.keyImage()[i].IsAbsent() {
			return false
		}
	}
	return len(e.layout.keyColumns) > 0 || m.Row.RowID.Known()
}

func (e *avroEncoder) appendKey(dst []byte, m *Message) (_ []byte, err error) {
	row, image := m.Row, m.keyImage()
	if len(e.layout.keyColumns) == 0 {
		return appendAvroRowID(dst, row.RowID), nil
	}
	for _, i := range e.layout.keyColumns {
		if image[i].IsSpilled() {
			return nil, Reject(row, "its key column %s is a LOB", row.Map.Columns[i].Name).
				WithCure("name other columns with %s~COLUMN,...", KeyLine(row.Map))
		}
		if dst, err = e.appendValue(dst, &e.layout.types[i], &row.Map.Columns[i], image[i].Data()); err != nil {
			return nil, avroBadValue(row, i, &e.layout.types[i], err)
		}
	}
	return dst, nil
}

func appendAvroRowID(dst []byte, id change.RowID) []byte {
	if !id.Known() {
		return append(dst, avroNull)
	}
	const length = 18
	return id.Append(append(dst, avroPresent, 2*length))
}

func (e *avroEncoder) Encode(out *Buffer, m *Message) (err error) {
	row := m.Row
	if row.Map != e.layout.m {
		if err := e.use(row.Map); err != nil {
			return err
		}
	}
	e.scratch = m.appendID(e.scratch[:0])
	dst := append(appendAvroString(append(out.Bytes, e.layout.lead...), e.scratch), e.layout.heads[m.Op]...)
	if !e.hasKey(m) {
		dst = append(dst, avroNull)
	} else if dst, err = e.appendKey(append(dst, avroPresent), m); err != nil {
		return err
	}
	var before, after, reusable []change.Value
	if m.Op.HasBefore() {
		before = row.Before
	}
	if m.Op.HasAfter() {
		after = row.After
	}
	out.Bytes = dst
	if reusable, err = e.image(out, row, before, nil); err != nil {
		return err
	}
	if _, err = e.image(out, row, after, reusable); err != nil {
		return err
	}
	if after == nil {
		after = before
	}
	dst = e.appendAbsent(e.appendAbsent(out.Bytes, after), before)
	if m.Op == change.DDL {
		dst = appendAvroStatement(dst, row)
	} else {
		dst = append(dst, avroNull, avroNull)
	}
	dst = e.appendCommit(binary.AppendVarint(dst, int64(row.SCN)), row.Commit)
	out.Bytes = appendAvroRowID(appendAvroBool(binary.AppendVarint(dst, int64(m.Seq)), m.Last), row.RowID)
	return nil
}

// image adds a row, or null. It shares values with an earlier image as jsonEncoder.image does.
func (e *avroEncoder) image(out *Buffer, row *change.Row, image, earlier []change.Value) (reusable []change.Value, err error) {
	if image == nil {
		out.Bytes = append(out.Bytes, avroNull)
		return nil, nil
	}
	dst, reusable := append(out.Bytes, avroPresent), image
	types, columns, spans := e.layout.types[:len(image)], row.Map.Columns[:len(image)], e.before[:len(image)]
	for i := range image {
		switch value, from := &image[i], len(dst); {
		case earlier != nil && value.Shares(earlier[i]):
			dst = append(dst, dst[spans[i].from:spans[i].to]...)
		case value.IsSpilled():
			out.Bytes, earlier, reusable = dst, nil, nil
			if err := streamAvroValue(out, row, i, *value); err != nil {
				return nil, err
			}
			dst = out.Bytes
		default:
			if dst, err = e.appendValue(dst, &types[i], &columns[i], value.Data()); err != nil {
				return nil, avroBadValue(row, i, &types[i], err)
			}
			spans[i] = span{from, len(dst)}
		}
	}
	out.Bytes = dst
	return reusable, nil
}

// appendAbsent lists the fields that are null only because the log does not hold them.
func (e *avroEncoder) appendAbsent(dst []byte, image []change.Value) []byte {
	for i := range image {
		if image[i].IsAbsent() {
			dst = appendAvroString(append(dst, avroOneItem), e.layout.fields[i])
		}
	}
	return append(dst, avroEnd)
}

func appendAvroStatement(dst []byte, row *change.Row) []byte {
	dst = append(appendAvroName(append(dst, avroPresent), row.SQL), avroPresent)
	for _, column := range row.Map.Columns {
		dst = appendAvroName(appendAvroName(append(dst, avroOneItem), column.Name), column.Declared)
	}
	return append(dst, avroEnd)
}

func (e *avroEncoder) bundleKey(dst []byte, loader string) []byte {
	return appendAvroName(append(dst, e.bundleKeyLead...), loader)
}

func (e *avroEncoder) openBundle(dst, id []byte, commit *change.Commit) []byte {
	return e.appendCommit(appendAvroString(appendAvroString(append(dst, e.bundleLead...), id), "transaction"), commit)
}

// separate makes each change a block of its own, so that their number need not be known.
func (e *avroEncoder) separate(dst []byte, _ bool) []byte { return append(dst, avroOneItem) }

func (e *avroEncoder) closeBundle(dst []byte, last bool) []byte {
	return appendAvroBool(append(dst, avroEnd), last)
}
