package sqltext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) change.Value { return change.Bytes([]byte(s)) }

func spilled(s string) change.Value {
	return change.Spilled(io.NewSectionReader(strings.NewReader(s), 0, int64(len(s))))
}

func wide(s string) string {
	var stored []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		stored = append(stored, byte(unit>>8), byte(unit))
	}
	return string(stored)
}

func varchar(name string, charset change.Charset) change.Column {
	return change.Column{Name: name, Type: change.Varchar, Length: 99, Charset: charset}
}

func image(values ...change.Value) []change.Value { return values }

// transaction completes rows of one table.
func transaction(table *change.Table, rows ...change.Row) (all []Change) {
	commit := &change.Commit{XID: change.XID{Segment: 1, Slot: 2, Sequence: 3}, SCN: 20, Time: time.Unix(1772847880, 5).UTC()}
	for i, row := range rows {
		row.Table, row.Commit, row.SCN, row.Last = table, commit, 10, i == len(rows)-1
		all = append(all, Change{Row: row})
	}
	return all
}

func write(t *testing.T, all []Change) string {
	t.Helper()
	var out strings.Builder
	w := NewWriter(func(piece []byte) error { _, err := out.Write(piece); return err })
	for i := range all {
		must(t, w.Write(&all[i]))
	}
	must(t, w.Flush())
	return out.String()
}

type store struct{ data []byte }

func (s *store) ReadAt(p []byte, at int64) (int, error) { return bytes.NewReader(s.data).ReadAt(p, at) }

func (s *store) spill(piece []byte) (io.ReaderAt, int64, error) {
	s.data = append(s.data, piece...)
	return s, int64(len(s.data)), nil
}

// describe gives all of a change, wherever its values are.
func describe(c Change) string {
	var b strings.Builder
	for _, values := range [][]change.Value{c.Before, c.After} {
		for _, value := range values {
			data, _ := io.ReadAll(value.Open())
			fmt.Fprintf(&b, "%v %v %q,", value.IsAbsent(), value.IsNull(), data)
		}
		b.WriteString("|")
	}
	commit := *c.Commit
	c.Before, c.After, c.Commit = nil, nil, nil
	return fmt.Sprintf("%+v %+v %s", c, commit, &b)
}

func read(in io.Reader, table *change.Table) (got []string, err error) {
	err = NewReader().Read(in, []*change.Table{table}, new(store).spill, func(c *Change) error {
		got = append(got, describe(*c))
		return nil
	})
	return got, err
}

func wantSame(t *testing.T, all []Change) {
	t.Helper()
	sql := write(t, all)
	got, err := read(iotest.HalfReader(strings.NewReader(sql)), all[0].Table)
	if err != nil || len(got) != len(all) {
		t.Fatalf("%d of %d changes, %v, of\n%.2000s", len(got), len(all), err, sql)
	}
	for i, c := range all {
		if want := describe(c); got[i] != want {
			t.Fatalf("got\n%.1000s\nwant\n%.1000s\nof\n%.2000s", got[i], want, sql)
		}
	}
}

// wantPassed puts a value in every place that a statement has for one.
func wantPassed(t *testing.T, column change.Column, value change.Value) {
	t.Helper()
	a, b, null := image(value, text("a")), image(value, text("b")), image(change.Null(), text("a"))
	for _, key := range [][]int{nil, {0}, {1}} {
		wantSame(t, transaction(&change.Table{Owner: "S", Name: "T", Columns: []change.Column{column, varchar("N", change.AL32UTF8)}, Key: key},
			change.Row{Op: change.Insert, After: a}, change.Row{Op: change.Update, Before: a, After: b}, change.Row{Op: change.Update, Before: a, After: a},
			change.Row{Op: change.Update, Before: null, After: b}, change.Row{Op: change.Delete, Before: b}))
	}
}

func TestEveryTypeComesBackAsItsBytes(t *testing.T) {
	for _, s := range targettest.Samples() {
		if !Recodes(&s.Column) {
			wantPassed(t, s.Column, s.Value)
		}
	}
	for kind, all := range map[change.Type][]string{
		change.Number:         {"\xff\x65", "\x00", "\xc1\xff"},
		change.Timestamp:      {"\x78\x7e\x03\x07\x02\x01\x01\x00\x00\x00\x00", "\x78\x7e\x0d\x07\x02\x01\x01"},
		change.TimestampZoned: {"\x78\x7e\x03\x07\x02\x01\x01\x00\x00\x00\x00\x81\x90"}, // a region
		change.BinaryDouble:   {"\x7f\xff\xff\xff\xff\xff\xff\xff", "\xff\xf8\x00\x00\x00\x00\x00\x01"},
		change.Boolean:        {"\x02"},
		change.Varchar:        {"\xff'"},
	} {
		for _, stored := range all {
			wantPassed(t, change.Column{Name: "V", Type: kind, Charset: change.AL32UTF8}, text(stored))
		}
	}
}

func TestNoTextOrNameLeavesItsQuotes(t *testing.T) {
	parts := []string{"'", "''", `"`, `\`, `\0027`, "\x00", "\r", "\n", " || ", "' || '", ", ", ");\n", "COMMIT;\n", "-- was ", "/*", "*/", "U&", "NULL", "?", "{d", "é", "😀", "\ufffd"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var s string
		for range 1 + random.IntN(5) {
			s += parts[random.IntN(len(parts))]
		}
		wantPassed(t, varchar("N"+s, change.AL32UTF8), text(s))
		wantPassed(t, varchar(s, change.AL16UTF16), text(wide(s)))
	}
}

func TestLargeValuesAreCutAnywhere(t *testing.T) {
	for _, unit := range []string{"é😀'", "😀\r\\\x00"} {
		long := strings.Repeat(unit, mostInValue/6)
		for column, stored := range map[change.Column]string{
			{Name: "V", Type: change.CLOB, Charset: change.AL32UTF8}:  long,
			{Name: "V", Type: change.CLOB, Charset: change.AL16UTF16}: wide(long),
			{Name: "V", Type: change.XML, Charset: change.AL32UTF8}:   long + "\xff",
			{Name: "V", Type: change.BLOB}:                            long,
		} {
			wantSame(t, transaction(&change.Table{Name: "T", Columns: []change.Column{column, column, column}},
				change.Row{Op: change.Insert, After: image(spilled(stored), spilled(""), text(stored))}))
		}
	}
}

type letters struct{}

func (letters) ReadAt(p []byte, _ int64) (int, error) {
	for i := range p {
		p[i] = 'a'
	}
	return len(p), nil
}

func TestALOBIsNeverInMemory(t *testing.T) {
	const size = 32 << 20
	value := change.Spilled(io.NewSectionReader(letters{}, 0, size))
	table := &change.Table{Name: "T", Columns: []change.Column{{Name: "A", Type: change.BLOB}, {Name: "B", Type: change.CLOB, Charset: change.AL32UTF8}}}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	in, out := io.Pipe()
	go func() {
		w := NewWriter(func(piece []byte) error { _, err := out.Write(piece); return err })
		out.CloseWithError(errors.Join(w.Write(&transaction(table, change.Row{Op: change.Insert, After: image(value, value)})[0]), w.Flush()))
	}()
	var stored, got int64
	must(t, NewReader().Read(in, []*change.Table{table}, func(piece []byte) (io.ReaderAt, int64, error) {
		stored += int64(bytes.Count(piece, []byte("a")))
		return letters{}, stored, nil
	}, func(c *Change) error {
		got = c.After[0].Handle().Size() + c.After[1].Handle().Size()
		return nil
	}))
	if runtime.ReadMemStats(&after); got != 2*size || stored != got || after.TotalAlloc-before.TotalAlloc > size/4 {
		t.Fatalf("%d bytes, of which %d are right, took %d of memory", got, stored, after.TotalAlloc-before.TotalAlloc)
	}
}

func TestOtherCharacterSetsBecomeUTF8(t *testing.T) {
	const shiftJIS = 832
	table := &change.Table{Name: "T", Columns: []change.Column{varchar("V", shiftJIS)}}
	recoded := &change.Table{Name: "T", Columns: []change.Column{varchar("V", change.AL32UTF8)}}
	// The first ends in the byte of a backslash. The second is no Shift JIS, and must not pass for the UTF-8 that it is.
	for stored, want := range map[string]string{"\x95\x5c": "表", "\xe3\x81\x82": "\xff\xe3\x81\x82"} {
		got, err := read(strings.NewReader(write(t, transaction(table, change.Row{Op: change.Delete, Before: image(text(stored))}))), recoded)
		if must(t, err); got[0] != describe(transaction(recoded, change.Row{Op: change.Delete, Before: image(text(want))})[0]) {
			t.Errorf("%q gave %s", stored, got)
		}
	}
}

func sampleChanges() []Change {
	id, none := change.Column{Name: "ID", Type: change.Number}, change.Value{}
	table := &change.Table{
		Owner: "SHOP", Name: "PART", Columns: []change.Column{id, varchar("NAME", change.AL32UTF8), {Name: "DOC", Type: change.BLOB}}, Key: []int{0},
		Inherited: &change.Inherited{Scope: []change.Constant{{Column: 1, Value: text("east")}}},
	}
	one, two := change.Bytes(targettest.Number("1")), change.Bytes(targettest.Number("-2.5"))
	return transaction(table,
		change.Row{Op: change.Read, After: image(one, text(`it's \`), text("\x00"))},
		change.Row{Op: change.Update, Before: image(one, text("a\nb"), none), After: image(two, none, none)},
		change.Row{Op: change.Delete, Before: image(none, change.Null(), none), Rekeyed: true},
		change.Row{Op: change.Update, Before: image(none, none, none), After: image(none, none, none)},
		change.Row{Op: change.Insert, After: image(none, none, none)},
		change.Row{Op: change.Truncate, Own: true},
		change.Row{Op: change.DDL, SQL: "ALTER TABLE part\nMOVE", Moves: true})
}

func TestStatements(t *testing.T) {
	const want = `START TRANSACTION; -- {"xid":"1.2.3","commit_scn":20,"commit_time":"2026-03-07T01:44:40.000000005Z"}
-- {"op":"read","table":0,"scn":10}
INSERT INTO "SHOP"."PART" ("ID", "NAME", "DOC") VALUES (1, 'it''s \', X'00');
-- {"op":"update","table":0,"scn":10,"absent":[1],"new_key":true}
-- was "ID" = 1, "NAME" = U&'a\000ab'
UPDATE "SHOP"."PART" SET "ID" = -2.5 WHERE "ID" = 1 AND 'x' LIKE 'x' ESCAPE ` +
		`(SELECT CASE COUNT(*) WHEN 0 THEN '!' ELSE 'the new key is taken' END FROM "SHOP"."PART" WHERE "ID" = -2.5);
-- {"op":"delete","table":0,"scn":10,"rekeyed":true}
-- was "NAME" = NULL
DELETE FROM "SHOP"."PART" WHERE ROW_NOT_IDENTIFIED();
-- {"op":"update","table":0,"scn":10}
-- {"op":"insert","table":0,"scn":10}
INSERT INTO "SHOP"."PART" DEFAULT VALUES;
-- {"op":"truncate","table":0,"scn":10,"own":true}
DELETE FROM "SHOP"."PART" WHERE "NAME" = 'east';
-- {"op":"ddl","table":0,"scn":10,"sql":"ALTER TABLE part\nMOVE","moves":true}
COMMIT;
`
	all := sampleChanges()
	if got := write(t, all); got != want {
		t.Fatal(got)
	}
	wantSame(t, all)

	all[0].Table.Inherited.ByRowID, all[0].Commit.User, all[0].Commit.Inferred, all[0].Commit.Retried = true, "O'\nBRIEN", true, true
	wantSame(t, all)
	for i := range all {
		all[i].RowID, all[i].Address = change.RowID{Object: 1, Block: 2, Slot: 3}, change.Address{Thread: 1, Sequence: 2, Block: 3, Offset: 4, Index: 5}
		all[i].Loading, all[i].Begun, all[i].Creates = true, true, all[i].Op == change.DDL
	}
	wantSame(t, all)
}

func TestOtherTextIsRefused(t *testing.T) {
	all := sampleChanges()
	sql := write(t, all)
	var bad []string
	for n := 1; n < len(sql); n++ {
		bad = append(bad, sql[:n])
	}
	for old, edit := range map[string]string{
		`WHERE "ID" = 1`: `WHERE "ID" = 2`, `"PART" SET`: `"PARK" SET`, "X'00');": "X'00'); DROP TABLE x;", "X'00'": "X'0'", "(1, ": "(01, ", "= -2.5 ": "= -2.5+1 ",
		`"NAME", "DOC"`: `"NAME", "DOG"`, `"table":0`: `"table":1`, `"op":"truncate"`: `"op":"merge"`, ` WHERE "NAME" = 'east'`: "", `\000a`: `\00e9`, "= -2.5 W": "= /*c102*/ -2.5 W",
	} {
		bad = append(bad, strings.Replace(sql, old, edit, 1))
	}
	for _, each := range bad {
		if _, err := read(strings.NewReader(each), all[0].Table); !errors.Is(err, ErrForeign) {
			t.Errorf("got %v for\n%s", err, each)
		}
	}
}
