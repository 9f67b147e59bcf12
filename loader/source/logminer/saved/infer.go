package saved

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

const (
	textType     = "VARCHAR2(4000)"
	cureDescribe = "give the table's CREATE TABLE in a Dictionary file"
)

// inference makes up a table that nothing defines from the statements that change it.
type inference struct {
	table tableName
	// until is the row that drops the table, and alters are the ALTER TABLE statements before it.
	until  int64
	alters []*statement
	// columns are in order of first appearance. One that an ALTER TABLE brings is only in types.
	columns []string
	// types has "" for a column that was always NULL.
	types map[string]string
}

func newInference(n tableName, own []*statement) *inference {
	in := &inference{table: n, until: math.MaxInt64, types: map[string]string{}}
	for _, s := range own {
		switch {
		case s.leading:
		case s.parsed.Kind == ddl.DropTable:
			in.until = min(in.until, s.number)
		case s.parsed.Kind == ddl.AlterTable:
			in.alters = append(in.alters, s)
		}
	}
	return in
}

// infer reads the file once more, if any table needs that.
func (t *tables) infer(ctx context.Context, f *file, wanted map[tableName]*inference) error {
	if len(wanted) == 0 {
		return nil
	}
	var parser sqlredo.Parser
	_, err := f.each(ctx, func(r *row) error {
		in := wanted[r.table()]
		if in == nil || !t.container.holds(r) || r.number > in.until || r.Undo || !r.isDML() && !r.isPiece() {
			return nil
		}
		parsed, err := parser.Parse(r.Code, r.SQL)
		if err == nil {
			err = in.add(r, parsed)
		} else {
			err = change.Stopf("%w", err).WithCure("export SQL_REDO again, whole and as LogMiner gives it, or leave the table out with Exclude~%s", in.table)
		}
		if err != nil {
			return at(f.Name(), r.line, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for n, in := range wanted {
		if len(in.columns) == 0 {
			return change.Stopf("%s changes %s, but no statement shows a column of it", f.Name(), n).
				WithCure("%s, or leave it out with Exclude~%s", cureDescribe, n)
		}
		if t.definitions[n], err = dictionary.Define(n.owner, n.name, in.create(), t.plan.Input.Oracle); err != nil {
			return err
		}
		t.definitions[n].Defined = f.Name()
	}
	return nil
}

func (in *inference) add(r *row, s *sqlredo.Statement) error {
	for _, c := range slices.Concat(s.Set, s.Where) {
		name := string(c.Name)
		if number, is := strings.CutPrefix(name, "COL "); is && strings.Trim(number, "0123456789") == "" && c.Value.Kind == sqlredo.Hex {
			return change.Stopf("LogMiner did not know the columns of %s, and wrote %q with its stored bytes", in.table, name).WithCure(cureDescribe)
		}
		in.note(r, name, literalType(r, c.Value))
	}
	switch name := string(s.Column); {
	case name == "":
	case s.Op == sqlredo.XMLBegin:
		in.note(r, name, "XMLTYPE")
	case s.Op == sqlredo.ExtendedBegin:
		in.note(r, name, "VARCHAR2(32767)")
	case strings.Contains(string(r.SQL), "into loc_b "):
		in.note(r, name, "BLOB")
	default:
		in.note(r, name, "CLOB")
	}
	return nil
}

func (in *inference) note(r *row, name, declared string) {
	known, seen := in.types[name]
	if !seen && !in.brought(name, r.number) {
		in.columns = append(in.columns, name)
	}
	switch {
	case declared == "LOB" && known == "RAW(2000)", declared == "RAW(2000)" && known == "LOB":
		in.types[name] = "BLOB"
	case known == "" || strings.HasSuffix(declared, "LOB") && declared != "LOB" || declared == "XMLTYPE" || declared == "LOB" && known == textType:
		in.types[name] = declared
	}
}

// brought reports whether an ALTER TABLE before a row adds a column, or gives it its name.
func (in *inference) brought(name string, before int64) bool {
	brings := func(c ddl.Change) bool {
		return c.Action == ddl.AddColumn && c.Name == name || c.Action == ddl.RenameColumn && c.To == name
	}
	return slices.ContainsFunc(in.alters, func(s *statement) bool { return s.number < before && slices.ContainsFunc(s.parsed.Changes, brings) })
}

// literalType returns the widest type that a literal can be of. It is "" for NULL, and "LOB" for a LOB of either kind.
func literalType(r *row, value sqlredo.Literal) string {
	switch value.Kind {
	case sqlredo.Null, sqlredo.Unsupported:
		return ""
	case sqlredo.Date:
		return "DATE"
	case sqlredo.Timestamp:
		return "TIMESTAMP(9)"
	case sqlredo.TimestampZoned:
		return zonedType(string(value.Text))
	case sqlredo.IntervalYear:
		return "INTERVAL YEAR(9) TO MONTH"
	case sqlredo.IntervalDay:
		return "INTERVAL DAY(9) TO SECOND(9)"
	case sqlredo.Hex:
		return "RAW(2000)"
	case sqlredo.XML:
		return "XMLTYPE"
	case sqlredo.EmptyLOB:
		if r.Code == contents.Insert && !strings.Contains(string(r.SQL), "EMPTY_CLOB()") {
			return "BLOB"
		}
		return "LOB"
	}
	return textType
}

// zonedType tells the two types that share a literal: a local time has no zone after it.
func zonedType(text string) string {
	last := text[strings.LastIndexByte(strings.TrimSpace(text), ' ')+1:]
	if last = strings.TrimSpace(last); last == "AM" || last == "PM" || strings.Trim(last, "0123456789:.,") == "" {
		return "TIMESTAMP(9) WITH LOCAL TIME ZONE"
	}
	return "TIMESTAMP(9) WITH TIME ZONE"
}

func (in *inference) create() string {
	list := make([]string, len(in.columns))
	for i, name := range in.columns {
		declared := cmp.Or(in.types[name], textType)
		if declared == "LOB" {
			declared = "CLOB"
		}
		list[i] = fmt.Sprintf(`"%s" %s`, name, declared)
	}
	return fmt.Sprintf(`CREATE TABLE "%s" (%s)`, in.table.name, strings.Join(list, ", "))
}
