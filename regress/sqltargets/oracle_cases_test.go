package sqltargets

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig/tns"
	"github.com/redoload/redoload/regress/oracletarget"
	"github.com/redoload/redoload/regress/targettest"
	"github.com/redoload/redoload/targets/sqldb"
)

func oracleSample(text string) cell {
	samples := targettest.Samples()
	return samples[slices.IndexFunc(samples, func(s cell) bool { return s.Text == text })]
}

// faults has no key in its table, so that a row applied twice shows.
func (s oracleStandIn) faults(t *testing.T) {
	r, m := newRig(t, s.service(t, "faults")).open(), newMap("T", nil, counter("N"))
	r.must(r.prepare(m))
	var rows [][]cell
	for _, c := range []struct {
		at        string
		after     int
		fault     error
		committed bool
	}{
		{`INSERT INTO "T"`, 7, oracletarget.Ora(60, "deadlock detected while waiting for resource"), false},
		{`INSERT INTO "T"`, 7, tns.ErrCut, false},
		{`INSERT INTO "T"`, 0, oracletarget.Ora(3113, "end-of-file on communication channel"), false},
		{"COMMIT", 0, tns.ErrCut, false},
		{"COMMITTED", 0, tns.ErrCut, true},
	} {
		var added [][]cell
		for range 20 {
			added = append(added, []cell{number(len(rows) + len(added))})
		}
		r.must(s.Inject("faults", func(statement string) error {
			if strings.HasPrefix(statement, c.at) {
				if c.after--; c.after == -1 {
					return c.fault
				}
			}
			return nil
		}))
		if err := r.apply(m, adding(change.Insert, added...)...); change.KindOf(err) != change.Passing {
			t.Fatalf("%v at %s gives %v, want a passing error", c.fault, c.at, err)
		}
		serial, err := r.target.Abort(t.Context())
		if r.must(err); (serial > r.serial) != c.committed {
			t.Fatalf("%v at %s leaves checkpoint %d after %d", c.fault, c.at, serial, r.serial)
		}
		if r.serial = serial; !c.committed {
			r.want(c.at, m, rows...)
			r.must(r.apply(m, adding(change.Insert, added...)...))
		}
		rows = append(rows, added...)
		r.want(c.at, m, rows...)
	}
}

// existingTables has columns that would round, pad or lose a value without an error.
func (s oracleStandIn) existingTables(t *testing.T) {
	r := newRig(t, s.fresh(t)).open()
	for i, c := range []struct {
		declared, words string
		value           cell
	}{
		{"NUMBER(5,1)", "rounded", oracleSample("1.28")},
		{"FLOAT(4)", "rounded", oracleSample("1.28")},
		{"NUMBER(2,2)", "too large", oracleSample("1.28")},
		{"DATE", "fraction", oracleSample("1969-12-31T23:59:59.999")},
		{"TIMESTAMP(6) WITH TIME ZONE", "fraction", oracleSample("2026-03-07T06:45:00.123456789+05:45")},
		{"INTERVAL DAY(2) TO SECOND(2)", "fraction", oracleSample("P2DT12H23M34.456S")},
		{"INTERVAL YEAR(2) TO MONTH", "too long", oracleSample("P999999999Y11M")},
		{"CHAR(5)", "padded", oracleSample("007")},
		{"VARCHAR2(2 BYTE)", "room for 2", sample(varchar("V", 9), "aé")},
		{"VARCHAR2(9)", "empty", oracleSample("")},
		{"NUMBER(9) NOT NULL", "ORA-01400", cell{Column: counter("V"), Value: change.Null()}},
	} {
		m := newMap(fmt.Sprint("T", i), []int{0}, counter("ID"), c.value.Column)
		r.must(r.exec(fmt.Sprintf("CREATE TABLE %s (id NUMBER(9) PRIMARY KEY, v %s)", m.Target, c.declared)))
		r.must(r.prepare(m))
		r.wantRejected(m, c.words, adding(change.Insert, []cell{number(1), c.value})...)
		r.want(c.declared, m)
	}

	r.must(r.exec("CREATE TABLE parent (id NUMBER(9) PRIMARY KEY, v NUMBER(9) UNIQUE)"))
	r.must(r.exec("CREATE TABLE child (id NUMBER(9) PRIMARY KEY, v NUMBER(9) REFERENCES parent (id))"))
	parent, child := newMap("PARENT", []int{0}, counter("ID"), counter("V")), newMap("CHILD", []int{0}, counter("ID"), counter("V"))
	r.must(r.prepare(parent))
	r.must(r.prepare(child))
	row := func(id, v int) []cell { return []cell{number(id), number(v)} }
	r.must(r.apply(parent, adding(change.Insert, row(1, 10), row(2, 20))...))
	r.must(r.apply(parent, edit{change.Update, row(1, 10), row(1, 30)}, edit{change.Update, row(2, 20), row(2, 10)},
		edit{change.Update, row(1, 30), row(1, 20)}))
	r.wantRejected(parent, "ORA-00001", adding(change.Insert, row(3, 30), row(4, 10))...)
	r.wantRejected(child, "ORA-02291", adding(change.Insert, row(1, 1), row(2, 3))...)
	r.want("a swap", parent, row(1, 20), row(2, 10))
	r.want("an orphan", child)
}

// zones has both readings of an hour that comes twice in New York.
func (s oracleStandIn) zones(t *testing.T) {
	column := oracleSample("2026-03-07T06:45:00.123456789+05:45").Column
	r, m := newRig(t, s.fresh(t)).open(), newMap("T", nil, column, counter("N"))
	var values []cell
	for stored, text := range map[string]string{
		"787e0b01061f018190": "2026-11-01T01:30:00-04:00", "787e0b01071f018190": "2026-11-01T01:30:00-05:00",
		"787e0b01071f01143c": "2026-11-01T06:30:00+00:00", "7364021d181f01163c": "1500-03-01T01:30:00+02:00",
	} {
		data, _ := hex.DecodeString(stored)
		values = append(values, cell{Column: column, Value: change.Bytes(data), Text: text})
	}
	r.findsEach(m, &group{}, values)
	r.must(r.apply(m, adding(change.Insert, []cell{values[slices.IndexFunc(values, func(c cell) bool { return strings.HasSuffix(c.Text, "-04:00") })], number(0)})...))
	r.must(r.exec(`DELETE FROM t WHERE TO_CHAR(v, 'TZR') = 'America/New_York'`))
	r.want("a delete by the region's name", m)
}

func (s oracleStandIn) keylessLOBs(t *testing.T) {
	empty := oracleSample("")
	r, m := newRig(t, s.fresh(t)).open(), newMap("T", nil, empty.Column, counter("N"))
	r.must(r.prepare(m))
	r.must(r.apply(m, adding(change.Insert, []cell{empty, number(1)}, []cell{null(), number(1)}, []cell{empty, number(2)}, []cell{empty, number(2)})...))
	r.wantRejected(m, "differ only in LOB", edit{op: change.Delete, before: []cell{{}, number(1)}})
	r.must(r.apply(m, edit{op: change.Delete, before: []cell{{}, number(2)}}))
	r.want("deletes", m, []cell{empty, number(1)}, []cell{null(), number(1)}, []cell{empty, number(2)})
}

// follows widens columns that hold values, adds one, and renames the key.
func (s oracleStandIn) follows(t *testing.T) {
	r := newRig(t, s.fresh(t)).open()
	var narrow, wide []cell
	for _, texts := range [][2]string{
		{"1.28", "12345678901234567.8901"}, {"1969-12-31T23:59:59", "2026-03-07T01:00:00.123456789"},
		{"P2DT12H23M34.456S", "P999999999DT23H59M59.999999999S"},
	} {
		narrow, wide = append(narrow, oracleSample(texts[0])), append(wide, oracleSample(texts[1]))
	}
	narrow, wide = append(narrow, sample(varchar("V", 1), "a")), append(wide, sample(varchar("V", 9), "wider"), number(5))
	prepare := func(key string, cells []cell) *change.Map {
		columns := []change.Column{counter(key)}
		for i, c := range cells {
			c.Column.Name = fmt.Sprint("C", i)
			columns = append(columns, c.Column)
		}
		m := newMap("T", []int{0}, columns...)
		r.must(r.prepare(m))
		return m
	}
	first, second := append([]cell{number(1)}, narrow...), append([]cell{number(2)}, wide...)
	r.must(r.apply(prepare("ID", narrow), adding(change.Insert, first)...))
	r.must(r.apply(prepare("ID", wide), adding(change.Insert, second)...))
	m := prepare("KEY", wide)
	r.must(r.apply(m, edit{op: change.DDL}))
	r.want("DDL", m, append(first, null()), second)
}

func (s oracleStandIn) boolean(t *testing.T) {
	yes := oracleSample("true")
	newRig(t, s.fresh(t)).open().asValues(&group{table: "T", column: yes.Column, accepted: []cell{yes, oracleSample("false")}})
	if !slices.ContainsFunc(s.Statements(), func(text string) bool { return strings.Contains(text, `"V" BOOLEAN`) }) {
		t.Error("no BOOLEAN column was created")
	}
}

func (s oracleStandIn) latin1(t *testing.T) {
	r, text := newRig(t, s.fresh(t)).open(), varchar("V", 40)
	r.must(r.exec("CREATE TABLE old (id NUMBER(9) PRIMARY KEY, v VARCHAR2(2 BYTE))"))
	old, fits := newMap("OLD", []int{0}, counter("ID"), text), []cell{number(1), sample(text, "éß")}
	r.must(r.prepare(old))
	r.must(r.apply(old, adding(change.Insert, fits)...))
	r.wantRejected(old, "WE8ISO8859P1 lacks", adding(change.Insert, []cell{number(2), sample(text, "€")})...)
	r.want("a character that the set lacks", old, fits)

	// The stand-in sends no national text, so each value must find its own row instead.
	made := newMap("MADE", []int{0}, text)
	r.must(r.prepare(made))
	keys := [][]cell{{sample(text, "謝")}, {sample(text, "€")}, {sample(text, "😀")}, {sample(text, "¿")}, {sample(text, "?")}}
	r.must(r.apply(made, adding(change.Insert, keys...)...))
	for _, key := range keys[:4] {
		r.must(r.apply(made, edit{op: change.Delete, before: key}))
	}
	r.want("deletes", made, keys[4])

	for name, words := range map[string]string{strings.Repeat("N", 31): "holds 30", "謝": "lacks"} {
		if err := r.prepare(newMap(name, nil, text)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("the name %s gives %v, want %q", name, err, words)
		}
	}
}

func TestOracleAddresses(t *testing.T) {
	t.Parallel()
	authority, err := tns.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	config, err := authority.ServerTLS(false)
	wallet := t.TempDir()
	if err != nil || authority.WriteWallet(wallet, false) != nil {
		t.Fatal("no certificates", err)
	}
	plain, secure := startOracle(t, tns.Options{}).Address(), startOracle(t, tns.Options{TLS: config}).Address()
	host, port, _ := strings.Cut(plain, ":")
	login := "Validation~copy~" + oracletarget.Password
	for _, c := range []struct{ address, login, words string }{
		{"oracle://other:wr0ng@" + plain + "/S", login, ""},
		{"oracle://" + plain + "?sid=S", login, ""},
		{"jdbc:oracle:thin:@//" + plain + "/S", login, ""},
		{`jdbc:oracle:thin:copy/"` + oracletarget.Password + `"@` + plain + ":S", "", ""},
		{"jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=" + host + ")(PORT=" + port + "))(CONNECT_DATA=(SID=S)))", login, ""},
		{"oracle://" + secure + "/S?wallet=" + wallet, login, ""},
		{"jdbc:oracle:thin:@tcps://" + secure + "/S?wallet_location=" + wallet, login, ""},
		{"oracle://" + secure + "/S?tls=one-way", login, "the wallet of the option wallet"},
		{"oracle://copy:wr0ng@" + plain + "/S", "", "correct the user or the password"},
		{"oracle://copy:wr0ng@" + plain + "/S?ssl=1", "", "tls=disable"},
		{"oracle://copy:wr0ng@" + plain + "/S?ssl+verify=false", "", "an option other than"},
		{"oracle://copy:wr0ng@" + plain + "/S?tls=disable&wallet=" + wallet, "", "protect nothing"},
		{"oracle://copy:1/wr0ng@" + plain + "/S", "", "Validation"},
		{"oracle://" + plain + "/S", "", "Validation"},
	} {
		target, err := sqldb.New(newRig(t, database{lines: []string{"output~sql~synch~" + c.address, c.login}}).plan)
		if err == nil {
			_, err = target.Peek(t.Context())
		}
		if text := fmt.Sprint(target, err); (err == nil) != (c.words == "") || change.KindOf(err) == change.Passing && err != nil ||
			!strings.Contains(text, c.words) || strings.Contains(text, "wr0ng") || strings.Contains(text, "t1ger") {
			t.Errorf("%s gives %s, want %q", c.address, text, c.words)
		}
	}
}
