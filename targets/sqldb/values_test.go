package sqldb

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/require"
)

// shell asks the sqlite3 program, which shares nothing with our driver.
func (r *rig) shell(query string) string {
	r.t.Helper()
	program := require.Program(r.t, "sqlite3", "install the sqlite3 package")
	out, err := exec.Command(program, "-batch", "-list", "-noheader", r.path(), query).CombinedOutput()
	if err != nil {
		r.t.Fatalf("sqlite3 %s: %v: %s", query, err, out)
	}
	return strings.TrimSpace(string(out))
}

func spilled(content string) change.Value {
	return change.Spilled(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))))
}

func double(f float64) change.Value {
	bits := math.Float64bits(f) ^ 1<<63
	if math.Signbit(f) {
		bits = ^math.Float64bits(f)
	}
	return change.Bytes(binary.BigEndian.AppendUint64(nil, bits))
}

func TestTypesAtTheirLimits(t *testing.T) {
	stored := func(digits string) change.Value {
		data, err := hex.DecodeString(digits)
		if err != nil {
			t.Fatal(err)
		}
		return change.Bytes(data)
	}
	text := func(s string) string { return fmt.Sprintf("text %X", s) }
	nines, long := strings.Repeat("9", 38), strings.Repeat("é😀", 100_000)
	largest, smallest := nines+strings.Repeat("0", 88), "0."+strings.Repeat("0", 129)+"1"
	plain, national := numberColumn("V", 0, change.NoScale), typed("V", change.CLOB)
	national.Charset = change.AL16UTF16
	of := func(t change.Type) change.Column { return typed("V", t) }
	cases := []struct {
		column change.Column
		value  any
		want   string
	}{
		{numberColumn("V", 18, 0), nines[:18], "integer " + nines[:18]},
		{numberColumn("V", 18, 0), "-" + nines[:18], "integer -" + nines[:18]},
		{numberColumn("V", 16, -2), nines[:16] + "00", "integer " + nines[:16] + "00"},
		{numberColumn("V", 1, 0), 0, "integer 0"},
		{numberColumn("V", 17, -2), nines[:17] + "00", text(nines[:17] + "00")},
		{numberColumn("V", 19, 0), nines[:19], text(nines[:19])},
		{numberColumn("V", 0, 0), nines, text(nines)},
		{numberColumn("V", 24, 4), "12345678901234567.8901", text("12345678901234567.8901")},
		{plain, largest, text(largest)},
		{plain, "-" + largest, text("-" + largest)},
		{plain, smallest, text(smallest)},
		{plain, nil, "null"},
		{of(change.Float), change.Bytes(number("0." + nines)), text("0." + nines)},
		{of(change.Boolean), stored("01"), "integer 1"},
		{of(change.Boolean), stored("00"), "integer 0"},
		{of(change.BinaryDouble), double(math.MaxFloat64), "real 7FEFFFFFFFFFFFFF"},
		{of(change.BinaryDouble), double(-math.SmallestNonzeroFloat64), "real 8000000000000001"},
		{of(change.BinaryDouble), double(math.Inf(1)), "real 7FF0000000000000"},
		{of(change.BinaryDouble), double(math.Inf(-1)), "real FFF0000000000000"},
		{of(change.BinaryDouble), double(math.NaN()), text("NaN")},
		{of(change.BinaryFloat), stored("ff7fffff"), "real 47EFFFFFE0000000"},
		{of(change.BinaryFloat), stored("ffc00000"), text("NaN")},
		{of(change.Varchar), "007", text("007")},
		{of(change.Varchar), "\x00a\x00", text("\x00a\x00")},
		{of(change.Char), "a   ", text("a   ")},
		{of(change.Long), spilled(long), text(long)},
		{of(change.CLOB), spilled(""), "text"},
		{of(change.XML), spilled("<a/>"), text("<a/>")},
		{national, spilled("\x00\xe9\xd8\x3d\xde\x00"), text("é😀")},
		{of(change.Date), stored("c7c70c1f183c3c"), text("9999-12-31T23:59:59")},
		{of(change.Date), stored("64650101010101"), text("0001-01-01T00:00:00")},
		{of(change.Date), stored("7364021d010101"), text("1500-02-29T00:00:00")},
		{of(change.Timestamp), stored("c7c70c1f183c3c3b9ac9ff"), text("9999-12-31T23:59:59.999999999")},
		{of(change.TimestampZoned), stored("787e0307020101075bcd151969"), text("2026-03-07T06:45:00.123456789+05:45")},
		{of(change.TimestampLocal), stored("787e0307020101075bcd15"), text("2026-03-07T01:00:00.123456789+00:00")},
		{of(change.IntervalYear), stored("bb9ac9ff47"), text("P999999999Y11M")},
		{of(change.IntervalDay), stored("bb9ac9ff537777bb9ac9ff"), text("P999999999DT23H59M59.999999999S")},
		{of(change.RowIDType), stored("00011c160600000e0000"), text("AAARwWAAYAAAAAOAAA")},
		{of(change.Raw), stored("00ff00"), "blob 00FF00"},
		{of(change.LongRaw), spilled(long), fmt.Sprintf("blob %X", long)},
		{of(change.BLOB), spilled(""), "blob"},
	}
	r := newRig(t)
	var maps []*change.Map
	var rows []change.Row
	var queries []string
	for i, c := range cases {
		m := newMap("T"+strconv.Itoa(i), []int{0}, numberColumn("ID", 5, 0), c.column)
		// The swap takes the value through the waiting room as well.
		maps, rows = append(maps, m), append(rows, insert(m, 1, 1, c.value), insert(m, 2, 2, c.value),
			update(m, 1, 1, absent{}, 2, absent{}), update(m, 2, 2, absent{}, 1, absent{}))
		queries = append(queries, `SELECT DISTINCT trim(typeof(V) || ' ' ||
			CASE typeof(V) WHEN 'integer' THEN V WHEN 'real' THEN hex(ieee754_to_blob(V)) ELSE hex(V) END) FROM `+m.Target)
	}
	r.must(r.load(r.prepared(maps...), rows...))
	got := strings.Split(r.shell(strings.Join(queries, ";")), "\n")
	if len(got) != len(cases) {
		t.Fatalf("got %d different values for %d cases", len(got), len(cases))
	}
	for i, c := range cases {
		if got[i] != c.want {
			t.Errorf("case %d: got %.300s, want %.300s", i, got[i], c.want)
		}
	}
}

func TestAwkwardNamesAndValues(t *testing.T) {
	const name, value = `a"; DROP TABLE b; -- ' ? :x /*`, `'); DROP TABLE "b"; -- ?1`
	const quoted = `"a""; DROP TABLE b; -- ' ? :x /*"`
	r := newRig(t)
	r.plan.Name, r.plan.Output.SQL.Highwater = value, value
	keyed := newMap(name, []int{0}, typed(name, change.Varchar), typed("source_rowid", change.Varchar))
	// The first has the name of a temporary table, and the columns hide two names of the rowid.
	keyless := newMap("redoload_waiting_1", nil, typed("ROWID", change.Varchar), typed("_rowid_", change.Varchar))
	r.must(r.load(r.prepared(keyed, keyless),
		insert(keyed, 1, "a", value), insert(keyed, 2, value, name),
		update(keyed, 1, "a", absent{}, value, absent{}), update(keyed, 2, value, absent{}, "A", absent{}),
		insert(keyless, 3, value, "x"), insert(keyless, 4, value, "x"), remove(keyless, 3, value, "x")))
	got := r.shell("SELECT " + quoted + ", source_rowid FROM " + quoted + " ORDER BY 1; SELECT * FROM redoload_waiting_1")
	if want := value + "|" + value + "\nA|" + name + "\n" + value + "|x"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestExistingColumnsAlterNoValue(t *testing.T) {
	plain := numberColumn("V", 0, change.NoScale)
	for _, c := range []struct {
		declared string
		column   change.Column
		value    any
		// outcome is the stored value, "stop" at Prepare, or "reject".
		outcome string
	}{
		{"NUMERIC", plain, "9223372036854775807", "9223372036854775807"},
		{"NUMERIC", plain, "9223372036854775808", "reject"},
		{"INTEGER", plain, "0.1", "reject"},
		{"DECIMAL(24,4)", numberColumn("V", 24, 4), 1, "stop"},
		{"REAL", plain, 1, "stop"},
		{"DOUBLE", numberColumn("V", 18, 0), 1, "stop"},
		{"VARCHAR(2)", numberColumn("V", 18, 0), "999999999999999999", "'999999999999999999'"},
		{"INTEGER", typed("V", change.Varchar), "007", "stop"},
		{"STRING", typed("V", change.Varchar), "007", "stop"},
		{"", typed("V", change.Varchar), "007", "'007'"},
		{"TEXT", typed("V", change.BinaryDouble), double(0.1), "stop"},
		{"TEXT", typed("V", change.Raw), "12", "X'3132'"},
		{"DATETIME", typed("V", change.Date), "\x78\x7e\x03\x07\x01\x01\x01", "'2026-03-07T00:00:00'"},
		{"INTEGER PRIMARY KEY", numberColumn("V", 5, 0), nil, "reject"},
		{"TEXT NOT NULL ON CONFLICT REPLACE DEFAULT 'x'", typed("V", change.Varchar), nil, "reject"},
	} {
		t.Run(c.declared, func(t *testing.T) {
			r, m := newRig(t), newMap("T", []int{0}, numberColumn("ID", 5, 0), c.column)
			r.exec("CREATE TABLE t (id INT UNIQUE, v " + c.declared + ")")
			target := r.opened(change.Resume)
			err := target.Prepare(t.Context(), []*change.Map{m})
			if c.outcome == "stop" {
				wantError(t, err, change.Stop, "column V", c.declared, "CREATE TABLE")
				return
			}
			r.must(err)
			err = r.load(target, insert(m, 1, 1, c.value))
			if c.outcome == "reject" {
				wantError(t, err, change.Rejected, "SHOP.T", "ID=1", "SCN 101")
				return
			}
			r.must(err)
			r.want("SELECT quote(v) FROM t", c.outcome)
		})
	}
}

func TestSpilledValueFaults(t *testing.T) {
	for size, kind := range map[int64]change.Kind{10: change.Stop, maxValue + 1: change.Rejected} {
		r, m := newRig(t), newMap("DOC", nil, typed("BODY", change.BLOB))
		short := change.Spilled(io.NewSectionReader(strings.NewReader("abc"), 0, size))
		wantError(t, r.load(r.prepared(m), insert(m, 1, short)), kind, "SHOP.DOC", "BODY", "SCN 101")
	}
}
