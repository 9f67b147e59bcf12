package format

import (
	"slices"
	"strconv"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/literal"
)

// sqlEncoder writes an ANSI statement for each change, and the message's facts as a comment after it.
type sqlEncoder struct {
	layouts textLayouts[sqlLayout]
	commit  commitText
	text    textScratch
	// listed holds the columns that the current statement sets.
	listed []int
	// arrivals has the keys that the Rollup maps' rows have come to, in the transaction of arrived.
	arrivals arrivals
	arrived  struct {
		commit change.Commit
		seq    uint64
	}
}

type sqlLayout struct {
	// table and names are quoted.
	table string
	names []string
	// match lists the columns by which a row is found, unless its ROWID does that.
	match []int
	// facts runs from the end of a message's place to the value of op.
	facts string
}

const sqlRowIDColumn = "DBKEY"

func sqlSyntax(spec Spec) (syntax, error) {
	for _, m := range spec.Maps {
		if m.ByRowID && !m.Waits && slices.ContainsFunc(m.Columns, func(c change.Column) bool { return c.Name == sqlRowIDColumn }) {
			return syntax{}, change.Errorf(change.Misconfigured, "%s is keyed by ROWID, which goes to the column %s, but has a column of that name",
				m.Label(), sqlRowIDColumn).
				WithCure("name the columns that identify a row with %s~COLUMN,..., or rename that one with MapColumn~%s~%s~NEW_NAME", KeyLine(m), m.Name, sqlRowIDColumn)
		}
	}
	e := &sqlEncoder{arrivals: newArrivals(spec.SpillDir)}
	return syntax{encoder: e, bundle: e, head: literal.Head}, nil
}

func newSQLLayout(m *change.Map) *sqlLayout {
	layout := &sqlLayout{table: literal.Name(m.Target), match: slices.Sorted(slices.Values(m.Key))}
	if m.Schema != "" {
		layout.table = literal.Name(m.Schema) + "." + layout.table
	}
	layout.facts = "-" + quote(m.Name)[1:] + `,"database":` + quote(m.Source.Database) + `,"schema":` + quote(m.Source.Owner) +
		`,"table":` + quote(m.Source.Name) + `,"map":` + quote(m.Name) + `,"op":"`
	for i, column := range m.Columns {
		layout.names = append(layout.names, literal.Name(column.Name))
		if len(m.Key) == 0 && !column.IsLong() && !column.OfChange {
			layout.match = append(layout.match, i)
		}
	}
	return layout
}

// Key appends nothing: SQL does not go to Kafka.
func (e *sqlEncoder) Key(dst []byte, _ *Message) ([]byte, error) { return dst, nil }

func (e *sqlEncoder) Encode(out *Buffer, m *Message) error {
	row := m.Row
	layout := e.layouts.of(row.Map, newSQLLayout)
	before := out.size()
	var err error
	switch {
	case row.Map.Waits:
		// The table is going to be emptied and loaded, and the copy need not fit this version.
	case m.Op == change.Truncate || row.Creates:
		// A dropped table keeps its rows in the copy until one of its name is created.
		out.Bytes = append(append(out.Bytes, "DELETE FROM "...), layout.table...)
		err = e.equal(out, row, layout, " WHERE ", scopeColumns(row.Map), scopeImage(row.Map))
	case m.Op == change.DDL || m.Op == change.Heartbeat:
	case row.Map.ByRowID && !row.RowID.Known() && row.Map.Action != change.Audit:
		err = RejectWithoutRowID(row)
	case row.Map.Action == change.Rollup:
		err = e.rollUp(out, m, layout)
	case m.Op == change.Update:
		err = e.update(out, row, layout)
	case m.Op == change.Delete:
		err = e.delete(out, row, layout)
	default:
		err = e.insert(out, row, layout)
	}
	if err != nil {
		return err
	}
	if out.size() != before {
		out.Bytes = append(out.Bytes, "; "...)
	}
	out.Bytes = e.appendFacts(out.Bytes, m, layout)
	return nil
}

// appendFacts appends a comment. As JSON it holds no line break, so no name or DDL can end it.
func (e *sqlEncoder) appendFacts(dst []byte, m *Message, layout *sqlLayout) []byte {
	row := m.Row
	dst = row.AppendPlace(append(strconv.AppendUint(append(dst, `-- {"id":"`...), row.Commit.SCN, 10), '-'), m.Op)
	dst = append(append(append(dst, layout.facts...), m.Op.String()...), '"')
	if m.Op == change.DDL {
		dst = appendStatement(dst, row)
	}
	dst = e.appendCommit(strconv.AppendUint(append(dst, `,"scn":`...), row.SCN, 10), row.Commit)
	dst = strconv.AppendUint(append(dst, `,"seq":`...), m.Seq, 10)
	if dst = strconv.AppendBool(append(dst, `,"last":`...), m.Last); !row.RowID.Known() {
		return append(dst, `,"rowid":null}`...)
	}
	return append(row.RowID.Append(append(dst, `,"rowid":"`...)), `"}`...)
}

func (e *sqlEncoder) appendCommit(dst []byte, commit *change.Commit) []byte {
	orNull := func(dst, text []byte) []byte {
		if len(text) == 0 {
			return append(dst, "null"...)
		}
		return append(append(append(dst, '"'), text...), '"')
	}
	e.commit.use(commit)
	dst = strconv.AppendUint(append(dst, `,"commit_scn":`...), commit.SCN, 10)
	return orNull(append(orNull(append(dst, `,"commit_time":`...), e.commit.time), `,"xid":`...), e.commit.xid)
}

func (e *sqlEncoder) bundleKey(dst []byte, _ string) []byte { return dst }

func (e *sqlEncoder) openBundle(dst, id []byte, commit *change.Commit) []byte {
	dst = append(appendEscaped(append(dst, `START TRANSACTION; -- {"id":"`...), id), `","op":"transaction"`...)
	return append(e.appendCommit(dst, commit), '}')
}

func (e *sqlEncoder) separate(dst []byte, _ bool) []byte { return append(dst, '\n') }

func (e *sqlEncoder) closeBundle(dst []byte, last bool) []byte {
	if !last {
		return append(dst, "\nCOMMIT; -- {\"last\":false}"...)
	}
	return append(dst, "\nCOMMIT;"...)
}
