package dictionary

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
)

// col writes a row of COL$ for HR.T. Fields in more replace the defaults.
func col(name string, position, segment, internal, kind int, more string, bits ...int) string {
	var property uint64
	for _, bit := range bits {
		property |= 1 << bit
	}
	return fmt.Sprintf(`{"obj":7,"name":%q,"col":%d,"seg-col":%d,"int-col":%d,"type":%d,"precision":-1,"scale":-1,%s"property":[%d,0]}`,
		name, position, segment, internal, kind, more, property)
}

// checkpointOf writes a checkpoint with HR.T and a dropped table.
func checkpointOf(property int, more string, columns ...string) string {
	return fmt.Sprintf(`{"scn":9,"resetlogs":5,"context":"ORCL","con-id":3,"con-name":"","db-timezone":"+02:00",
		"nls-character-set":"AL32UTF8","nls-nchar-character-set":"AL16UTF16","sys-user":[{"user":1,"name":"HR"}],
		"sys-obj":[{"owner":1,"obj":7,"name":"T","flags":[0,0]},{"owner":1,"obj":6,"name":"BIN$x","flags":[128,0]}],
		"sys-tab":[{"obj":7,"data-obj":70,"property":[%d,0]},{"obj":6}],"sys-cdef":[],"sys-ccol":[],%s"sys-col":[%s]}`,
		property, more, strings.Join(columns, ","))
}

func TestBothFormsGiveTheSameColumns(t *testing.T) {
	const text, national = `"charset-form":1,"charset-id":873,`, `"charset-form":2,"charset-id":2000,`
	var stated, rows []string
	for i, c := range []struct {
		sql  string
		kind int
		more string
		bits []int
	}{
		{"number", 2, "", nil},
		{"integer not null", 2, `"scale":0,"null":1,`, nil},
		{"number(10,2)", 2, `"precision":10,"scale":2,`, nil},
		{"number(5,-2)", 2, `"precision":5,"scale":-2,`, nil},
		{"float", 2, `"precision":126,`, nil},
		{"varchar2(10 byte)", 1, text + `"length":10,`, nil},
		{"varchar2(10 char)", 1, text + `"length":40,`, []int{23}},
		{"varchar2(4000 char)", 1, text + `"length":4000,`, []int{23}},
		{"nvarchar2(2000)", 1, national + `"length":4000,`, []int{23}},
		{"nchar(3)", 96, national + `"length":6,`, nil},
		{"raw(16)", 23, `"length":16,`, nil},
		{"clob", 112, text + `"length":4000,`, []int{7}},
		{"nclob", 112, national + `"length":4000,`, []int{7}},
		{"date encrypt", 12, "", []int{26}},
		{"timestamp(3) with time zone", 181, `"scale":3,`, nil},
		{"timestamp with local time zone", 231, `"scale":6,`, nil},
		{"interval year to month", 182, `"precision":2,"scale":0,`, nil},
		{"interval day(3) to second(0)", 183, `"precision":3,"scale":0,`, nil},
		{"urowid", 208, `"length":4000,`, nil},
		{"json", 119, "", nil},
	} {
		name := fmt.Sprint("C", i)
		stated, rows = append(stated, name+" "+c.sql), append(rows, col(name, i+1, i+1, i+1, c.kind, c.more, c.bits...))
	}
	d := mustLoad(t, files(t, checkpointOf(0, "", rows...), "create table hr.u ("+strings.Join(stated, ",")+")"))
	if len(d.Tables) != 2 || d.Tables[1].Database != "ORCL" {
		t.Fatalf("got %+v", d)
	}
	if diff := cmp.Diff(d.Tables[1].Columns, d.Tables[0].Columns, cmp.Comparer(func(a, b *time.Location) bool { return a == b })); diff != "" {
		t.Error(diff)
	}
}

func TestCheckpointLayout(t *testing.T) {
	d := mustLoad(t, files(t, checkpointOf(1<<5, `
		"sys-tabcompart":[{"obj":8,"bo":7}],"sys-tabsubpart":[{"obj":9,"data-obj":90,"p-obj":8}],
		"sys-cdef":[{"con":1,"type":2},{"con":2,"type":3}],
		"sys-ccol":[{"con":2,"obj":7,"int-col":1},{"con":1,"obj":7,"int-col":4},{"con":1,"obj":7,"int-col":1}],`,
		col("SECRET", 0, 3, 4, 12, "", 5, 34),
		col("A", 1, 1, 1, 12, ""),
		col("SYS_C00002_1$", 0, 2, 2, 12, "", 5, 15),
		col("V", 2, 0, 3, 12, "", 3, 16),
		col("X", 3, 0, 5, 58, ""),
		col("SYS_NC00006$", 3, 4, 6, 112, `"charset-id":873,`, 5, 7, 8))))
	table := selectOne(t, d, "*")
	if got, want := layout(table), "HR.T [A SECRET X] stored[0 -1 1 2] key[0 1] objects[7 8 9]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if !table.Partitioned || table.Obstacle != "" || !slices.Equal(table.DataObjects, []uint32{70, 90}) {
		t.Errorf("got %+v", table)
	}
}

func TestCheckpointObstacles(t *testing.T) {
	date := col("A", 1, 1, 1, 12, "")
	for _, c := range [][2]string{
		{"is index-organized", checkpointOf(1<<6, "", date)},
		{"none of its partitions", checkpointOf(1<<5, "", date)},
		{"added with a default", checkpointOf(0, `"sys-ecol":[{"tab-obj":7,"col-num":1}],`, date)},
		{"added with a default", checkpointOf(0, "", col("A", 1, 1, 1, 12, "", 30))},
		{"as a LOB", checkpointOf(0, "", col("A", 1, 1, 1, 23, `"length":9000,`, 7))},
		{"XMLTYPE column X", checkpointOf(0, "", col("X", 1, 0, 1, 58, ""), col("SYS_NC00002$", 1, 1, 2, 113, "", 5))},
	} {
		if got := mustLoad(t, files(t, c[1])).Tables[0].Obstacle; !strings.Contains(got, c[0]) {
			t.Errorf("got %q, want %q", got, c[0])
		}
	}
}

func TestCheckpointTablesThatCannotBeSelected(t *testing.T) {
	date := col("A", 1, 1, 1, 12, "")
	for want, contents := range map[string][]string{
		"character set with the id 70": {checkpointOf(0, "", col("A", 1, 1, 1, 1, `"charset-id":70,`))},
		"type VECTOR":                  {checkpointOf(0, "", col("A", 1, 1, 1, 127, ""))},
		"missing or contradict":        {checkpointOf(0, "", date, col("C", 3, 3, 3, 12, ""))},
		"2:1: ALTER TABLE cannot":      {checkpointOf(0, "", date), "alter table t add b date"},
	} {
		_, err := mustLoad(t, files(t, contents...)).Select(selection("HR.T"), nil)
		wantError(t, err, want)
	}
}

func TestSettingsMustAgreeWithACheckpoint(t *testing.T) {
	input := files(t, checkpointOf(0, "", col("A", 1, 1, 1, 12, "")))
	input.Oracle = grammar.Oracle{Charset: "AL32UTF8", Container: 3, DatabaseZone: time.FixedZone("", 7200)}
	mustLoad(t, input)
	input.Oracle = grammar.Oracle{Charset: "US7ASCII", NationalCharset: "UTF8", Container: 4, DatabaseZone: time.UTC}
	_, err := Load(input)
	wantError(t, err, "character set is AL32UTF8", "national character set is AL16UTF16", "container is 3", "time zone is +02:00")
}
