package sqlredo

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/regress/fuzz"
)

func opName(op Op) string {
	return [...]string{"insert", "update", "delete", "lob_select", "lob_write", "lob_trim", "lob_erase",
		"xml_begin", "xml_write", "extended_string_begin", "extended_string_write", "unsupported"}[op]
}

func showLiteral(v Literal) string {
	name := [...]string{"null", "", "number", "date", "timestamp", "zoned", "years", "days", "hex", "empty", "xml", "unsupported"}[v.Kind]
	switch {
	case v.Kind == Hex:
		return fmt.Sprintf("hex<%x>", v.Text)
	case v.Format != nil:
		return fmt.Sprintf("%s<%s|%s>", name, v.Text, v.Format)
	case v.Text != nil:
		return fmt.Sprintf("%s<%s>", name, v.Text)
	}
	return name
}

// show lists the fields of a statement that are not zero.
func show(s *Statement) string {
	out := opName(s.Op)
	if s.Table != nil {
		out += fmt.Sprintf(" %s.%s", s.Owner, s.Table)
	}
	for _, c := range s.Set {
		out += fmt.Sprintf(" %s:=%s", c.Name, showLiteral(c.Value))
	}
	for _, c := range s.Where {
		out += fmt.Sprintf(" %s=%s", c.Name, showLiteral(c.Value))
	}
	if s.RowID != nil {
		out += " @" + string(s.RowID)
	}
	if s.Column != nil {
		out += " column " + string(s.Column)
	}
	if s.Data.Kind != Null {
		out += " " + showLiteral(s.Data)
	}
	if s.Amount != 0 || s.Offset != 0 || s.Length != 0 {
		out += fmt.Sprintf(" %d/%d/%d", s.Amount, s.Offset, s.Length)
	}
	return out
}

type parseCase struct {
	code       contents.Code
	text, want string
}

func parseCases() []parseCase {
	return []parseCase{
		{1, `insert into "A"."T"("X","Y","Z") values ('it''s',-1.5E+3,NULL);`, "insert A.T X:=<it's> Y:=number<-1.5E+3> Z:=null"},
		{0, `insert into "A"."T" a (a."X") values (TRUE)`, "insert A.T X:=number<TRUE>"},
		{0, `insert into "A"."T"("COL 1","COL 2") values (HEXTORAW('c12b'),HEXTORAW('a01'))`, "insert A.T COL 1:=hex<c12b> COL 2:=hex<0a01>"},
		{0, `insert into "A"."T"("X","Y") values (XMLType('<a b=''c''/>'),/* JSON */ HEXTORAW('ff'))`, "insert A.T X:=xml<<a b='c'/>> Y:=hex<ff>"},
		{3, `update "A"."T" a set a."Q" = '6' where a."ID" = '4' and a."N" IS NULL and a.ROWID = 'AAAS';`, "update A.T Q:=<6> ID=<4> N=null @AAAS"},
		{3, `update "A"."T" set "ROWID" = '1' where "ROWID" = '2'`, "update A.T ROWID:=<1> ROWID=<2>"},
		{3, `update "a.b"."it's" set "x, = (" = ' where "A" = ''1'' and '`, `update a.b.it's x, = (:=< where "A" = '1' and >`},
		{3, "update \"A\".\"T\" set \"X\" = 'a\x00\r\n'''", "update A.T X:=<a\x00\r\n'>"},
		{2, `delete from "A"."T"`, "delete A.T"},
		{2, `delete from "A"."T" where ROWID = 'AAAS'`, "delete A.T @AAAS"},
		{2, `delete from "A"."T" where "X" = UNISTR('\\0041 it''s \D83D') || UNISTR('\DE00||''') || UNISTR('é')`, `delete A.T X=<\0041 it's 😀||'é>`},
		{2, `delete from "A"."T" where "X" = TO_TIMESTAMP_TZ('1', 'DD') and "Y" = TO_DSINTERVAL('2')`, "delete A.T X=zoned<1|DD> Y=days<2>"},
		{9, ``, "unsupported"},
		{255, `Unsupported`, "unsupported"},
		{1, `/* No SQL_REDO for temporary tables */`, "unsupported"},
		{10, " buf_nc := UNISTR('\\00E9'); \n dbms_lob.write(loc_nc, 1, 7, buf_nc);", "lob_write <é> 1/7/0"},
		{10, "buf_c := '; END; ''';\ndbms_lob.write(loc_c, 8, 1, buf_c);\nEND;\n", "lob_write <; END; '> 8/1/0"},
		{11, `dbms_lob.trim(loc_c, 0);`, "lob_trim"},
		{29, `dbms_lob.erase(loc_b, 3, 4);`, "lob_erase 3/4/0"},
		{68, `update "A"."T" a set a."N" = '1', a."X" = XMLType(:1) where a."ID" = '2';`, "xml_begin A.T N:=<1> ID=<2> column X"},
		{70, ` insert 'bare' text `, "xml_write < insert 'bare' text >"},
		{70, `XML_REDO := HEXTORAW('3c61):2`, "xml_write hex<3c61> 2/0/0"},
		{70, "XML_REDO := 'a=''b'''\n amount: 5", "xml_write <a='b'> 5/0/0"},
		{70, `XML_REDO := 'a='b'':5`, "xml_write <a='b'> 5/0/0"},
		{70, `XML_REDO := 'a=''':4`, "xml_write <a=''> 4/0/0"},
		{71, `XML DOC END`, "unsupported"},
		{91, `BEGIN Stmt := 'update "A"."T" set "X" = :X where "N" = ''it''''s'';';`, "extended_string_begin A.T N=<it's> column X"},
		{92, "  buf_c := 'it''s';\n  DBMS_LOB.WriteAppend(TempLob, 4, buf_c);", "extended_string_write <it's> 4/0/0"},
		{92, `buf_c := 'abc';`, "extended_string_write <abc>"},
		{93, `EXECUTE IMMEDIATE Stmt USING TempLob; END;`, "unsupported"},
	}
}

func TestParse(t *testing.T) {
	var p Parser
	for _, c := range parseCases() {
		if s, err := p.Parse(c.code, []byte(c.text)); err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if got := show(s); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	// ^ marks the byte that the error names.
	for _, c := range []parseCase{
		{3, `update "A"."T" set "X" = 'secret'^s' where "ID" = '1'`, "undoubled"},
		{3, `update "A"."T" set "X" = 'secret' ^|| 'b'`, "the end of the statement"},
		{3, `update "A"."T" set "X" = ^'secret`, "a string that ends"},
		{3, `update "A"."T" set "X" = ^SYSDATE`, "a value"},
		{3, `update "A"."T" set "X" = ^1-2`, "a number"},
		{3, `update "A"."T" set "X" = ^HEXTORAW('secret')`, "hexadecimal"},
		{3, `update "A"."T" set "X" = UNISTR^('\D83Dsecret')`, "UTF-16"},
		{3, `update "A"."T" set "X" = UNISTR^('secret\00')`, "UTF-16"},
		{3, `update "A"."T" set "X" = XMLType(:1), "Y" = XMLType(:2)^`, "only one"},
		{2, `delete from "A"."T" where "X" = 'secret' ^or "Y" = '1'`, "the end of the statement"},
		{2, `delete from "A"."T" where "X" IS ^NOT NULL`, "IS NULL"},
		{2, `delete from "A"."T"; ^delete from "A"."T"`, "the end of the statement"},
		{1, `^delete from "A"."T"`, "OPERATION_CODE"},
		{1, `insert into "A"."T"("X","Y") values ('secret'^)`, "a value for each column"},
		{1, `insert into "A"."T"("X") values ('secret'^,'b')`, `")"`},
		{10, `buf_c := 'secret';^`, "writes the buffer"},
		{10, `dbms_lob.^write(loc_c, 1, 1, buf_c);`, "was filled"},
		{11, `dbms_lob.trim(loc_c, 1); ^dbms_lob.trim(loc_c, 0);`, "the end of the block"},
		{70, `XML_REDO := '^secret''':3`, "two ways"},
		{91, `Stmt := 'update "A"."T" set "X" = :X where "N" = ''secret'' ^or';`, "the end of the statement"},
		{0, `^drop table secret`, "LogMiner writes"},
	} {
		_, err := new(Parser).Parse(c.code, []byte(strings.Replace(c.text, "^", "", 1)))
		syntax, ok := errors.AsType[*SyntaxError](err)
		if at := strings.Index(c.text, "^"); !ok || syntax.Offset != at || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v; want %q at byte %d", c.text, err, c.want, at)
		}
	}
}

// wideUpdate returns an update whose condition names that many columns, and their types.
func wideUpdate(columns int) ([]byte, []change.Column) {
	values := []struct {
		kind change.Type
		text string
	}{
		{change.Number, `'1234567.89'`},
		{change.Varchar, `'an ordinary piece of text'`},
		{change.Date, `TO_DATE(' 2026-01-31 08:00:00', 'SYYYY-MM-DD HH24:MI:SS')`},
		{change.Varchar, `'it''s'`},
		{change.Timestamp, `TO_TIMESTAMP(' 2026-01-31 08:00:00.120000000')`},
		{change.Varchar, `UNISTR('caf\00E9') || UNISTR('s')`},
		{change.Raw, `HEXTORAW('00ff1')`},
		{change.TimestampZoned, `TO_TIMESTAMP_TZ(' 2026-01-31 08:00:00.120000000 +02:00')`},
		{change.BinaryDouble, `'1.5E+010'`},
		{change.IntervalDay, `TO_DSINTERVAL('-00002 03:04:05.600000')`},
	}
	conditions, types := make([]string, columns), make([]change.Column, columns)
	for i := range columns {
		value := values[i%len(values)]
		conditions[i], types[i].Type = fmt.Sprintf(`"COLUMN_%d" = %s`, i, value.text), value.kind
	}
	return []byte(`update "SHOP"."PART" set "COLUMN_0" = '1' where ` + strings.Join(conditions, " and ")), types
}

// parseAndConvert returns a function that takes one wide update through both steps, or only the first.
func parseAndConvert(t testing.TB, columns int, convert bool) (run func(), size int) {
	text, types := wideUpdate(columns)
	var p Parser
	var c Converter
	var row []byte
	return func() {
		s, err := p.Parse(contents.Update, text)
		row = row[:0]
		for i := 0; convert && err == nil && i < columns; i++ {
			row, err = c.Append(row, &types[i], s.Where[i].Value)
		}
		if err != nil {
			t.Fatal(err)
		}
	}, len(text)
}

func TestNoAllocations(t *testing.T) {
	run, _ := parseAndConvert(t, 50, true)
	if n := testing.AllocsPerRun(10, run); n != 0 {
		t.Errorf("%v allocations for a statement", n)
	}
}

func BenchmarkParse(b *testing.B) { benchmark(b, false) }

func BenchmarkParseAndConvert(b *testing.B) { benchmark(b, true) }

func benchmark(b *testing.B, convert bool) {
	for _, columns := range []int{5, 10, 20, 50} {
		b.Run(fmt.Sprint(columns, "-columns"), func(b *testing.B) {
			run, size := parseAndConvert(b, columns, convert)
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range parseCases() {
		for _, text := range fuzz.Mutated(8, []byte(c.text)) {
			f.Add(byte(c.code), text)
		}
	}
	f.Fuzz(func(t *testing.T, code byte, text []byte) {
		defer fuzz.Bound(t, len(text))()
		var p Parser
		before := bytes.Clone(text)
		_, err := p.Parse(contents.Code(code), text)
		if syntax, ok := errors.AsType[*SyntaxError](err); err != nil && (!ok || syntax.Offset < 0 || syntax.Offset > len(text)) {
			t.Fatalf("an error outside the text: %v", err)
		}
		if !bytes.Equal(text, before) {
			t.Fatal("the text was modified")
		}
		// As a string with its quotes doubled, any text comes back as it is.
		s, err := p.Parse(contents.Update, fmt.Appendf(nil, `update "A"."T" set "X" = '%s'`, bytes.ReplaceAll(text, []byte("'"), []byte("''"))))
		if err != nil || len(s.Set) != 1 || !bytes.Equal(s.Set[0].Value.Text, text) {
			t.Fatalf("as a string: %+v, %v", s, err)
		}
	})
}
