package saved_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/saved"
)

const header = "SCN|TIMESTAMP|XID|ROLLBACK|CSF|ROW_ID|SQL_REDO\n"

// line is a row of the transaction x, at scn seconds past noon.
func line(scn, x, rollback, csf, slot int, sql string) string {
	return fmt.Sprintf("%d|2026-03-01 12:00:%02d|%d.1.9|%d|%d|AAAAABAABAAAAABAA%c|%s\n", scn, scn, x, rollback, csf, 'A'+slot, sql)
}

func plain(scn, x int, sql string) string { return line(scn, x, 0, 0, 0, sql) }
func start(scn, x int) string             { return plain(scn, x, "set transaction read write;") }
func commit(scn, x int) string            { return plain(scn, x, "commit;") }

func insert(scn, x, id int) string {
	return line(scn, x, 0, 0, id, fmt.Sprintf(`insert into "A"."T"("ID") values ('%d');`, id))
}

func undo(scn, x, id int) string { return line(scn, x, 1, 0, id, `delete from "A"."T";`) }

func interleaved() string {
	return header + start(1, 1) + insert(2, 1, 1) + start(3, 2) + insert(4, 2, 2) + commit(5, 2) +
		start(6, 3) + insert(7, 3, 3) + plain(8, 3, "rollback;") + insert(9, 1, 4) + commit(10, 1)
}

func TestDeliversInCommitOrder(t *testing.T) {
	newJob(t, interleaved()).expect("insert T 2", "insert T 1", "insert T 4")
	committedJob(t, interleaved()).expect("insert T 2", "insert T 1", "insert T 4")
}

func TestFileMayGrowAtAnyByte(t *testing.T) {
	first := header + start(1, 4) + insert(1, 4, 9) + commit(1, 4)
	whole := first + strings.TrimPrefix(interleaved(), header) + start(11, 5) +
		line(12, 5, 0, 1, 5, `insert into "A"."T"("ID") values ('a `) + line(12, 5, 0, 0, 5, `b');`) + commit(13, 5)
	j := newJob(t, "")
	for size := len(first); size <= len(whole); size++ {
		j.write(whole[:size])
		if _, err := j.run(false); err != nil {
			t.Fatalf("at %q: %v", whole[size-20:size], err)
		}
	}
	var got []string
	for _, row := range j.rows {
		got = append(got, texts(t, row.Table, row.After)...)
	}
	if diff := cmp.Diff([]string{"9", "2", "1", "4", "a b"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestReplacedFileStops(t *testing.T) {
	j := newJob(t, interleaved()+start(11, 4))
	j.expect("insert T 2", "insert T 1", "insert T 4")
	if diff := cmp.Diff([][2]string{{"read up to", "row 11 of the file"}, {"open since", "row 11"}}, saved.Describe(j.position.Progress)); diff != "" {
		t.Error(diff)
	}
	j.write(strings.Replace(interleaved(), "('2')", "('7')", 1) + start(11, 4))
	j.refuses("replaced or edited")
	j.write(header + start(1, 1))
	j.refuses("replaced or cut short")
}

func TestCommittedKeepsFileOrderAndCancels(t *testing.T) {
	rows := header + insert(1, 1, 1) + insert(2, 2, 2) + insert(3, 1, 3) + insert(4, 3, 4) + insert(5, 3, 5) + insert(6, 2, 6) + undo(7, 3, 5)
	newJob(t, rows).refuses("~committed")
	j := committedJob(t, rows)
	j.expect("insert T 1", "insert T 2", "insert T 3", "insert T 6", "insert T 4")
	j.write(rows + insert(8, 4, 7))
	j.expect("insert T 7")
	j.write(rows + insert(8, 4, 7) + undo(9, 4, 7))
	j.refuses("rows.csv:10: the row cancels")
	j.write(rows + insert(8, 4, 7) + commit(9, 4))
	j.refuses("now has START or COMMIT rows")
}

func TestRowsWithAnAddressOfZerosGetPlacesOfTheirOwn(t *testing.T) {
	const row = `0x000000.00000000.0000|0|insert into "A"."T"("ID") values ('%d');` + "\n"
	j := committedJob(t, "RS_ID|SSN|SQL_REDO\n"+fmt.Sprintf(row+row, 1, 2))
	j.expect("insert T 1", "insert T 2")
	if j.rows[0].Address == j.rows[1].Address {
		t.Errorf("both are at %v, so their messages share an id", j.rows[0].Address)
	}
}

func TestCommittedInventsNothing(t *testing.T) {
	rows := "ROLLBACK|SQL_REDO\n" + `0|insert into "A"."T"("ID") values ('1');` + "\n" + `0|insert into "A"."T"("ID") values ('2');` + "\n"
	undone := `1|delete from "A"."T";` + "\n"
	j := committedJob(t, rows+undone)
	j.expect("insert T 1")
	if got := *j.rows[0].Commit; got != (change.Commit{Inferred: true}) {
		t.Errorf("the commit is %v", got)
	}
	j.write(rows + undone + undone)
	j.refuses("rows.csv:5: the row cancels")
}

func TestStartPoints(t *testing.T) {
	zone := time.FixedZone("", 3600)
	for name, set := range map[string]func(*job){
		"scn":      func(j *job) { j.plan.Start = grammar.Start{Kind: grammar.StartSCN, SCN: 5} },
		"position": func(j *job) { j.position = &change.Position{Progress: change.Progress{SCN: 5}} },
		"time": func(j *job) {
			j.plan.Input.Oracle.HostZone = zone
			j.plan.Start = grammar.Start{Kind: grammar.StartTime, Time: time.Date(2026, 3, 1, 11, 0, 6, 0, time.UTC)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, interleaved())
			set(j)
			j.expect("insert T 1", "insert T 4")
			j = committedJob(t, header+insert(4, 1, 1)+insert(5, 2, 2)+insert(5, 3, 3)+insert(6, 3, 4))
			set(j)
			j.expect("insert T 3", "insert T 4")
			j = committedJob(t, "SQL_REDO\n"+`insert into "A"."T"("ID") values ('1');`+"\n")
			set(j)
			j.refuses("rows.csv:2: the row has no")
		})
	}
	t.Run("now", func(t *testing.T) {
		j := newJob(t, strings.TrimSuffix(interleaved(), commit(10, 1)))
		j.plan.Start.Kind = grammar.StartNow
		j.expect()
		j.write(interleaved())
		j.expect("insert T 1", "insert T 4")
	})
}

func TestContainers(t *testing.T) {
	const sql = `|insert into "A"."T"("ID") values `
	j := committedJob(t, "SRC_CON_ID|SRC_CON_NAME|SQL_REDO\n3|HR"+sql+"('3');\n4|SALES"+sql+"('4');\n")
	j.refuses("several containers: [HR (3) SALES (4)]")
	j.plan.Input.Oracle.PDB = "OTHER"
	j.refuses("no changes of the container")
	j.plan.Input.Oracle.PDB = "SALES"
	j.expect("insert T 4")
	j.position, j.plan.Input.Oracle = nil, grammar.Oracle{Container: 3}
	j.expect("insert T 3")
}

func TestCells(t *testing.T) {
	const sql = `|insert into "A"."T"("ID") values ('1');` + "\n"
	for _, cells := range []string{
		"6,084,777,000|0A000600A4020000", "6.084.777.000|000A0006000002A4", "6 084 777 000|10.6.676", "6084777000,00|0a000600a4020000",
		"6,084,777,000.0|0x0A000600A4020000", "6084777000.000|10.6.676",
	} {
		j := committedJob(t, "SCN|XID|SQL_REDO\n"+cells+sql)
		j.expect("insert T 1")
		if got := j.rows[0].Commit; got.SCN != 6084777000 || got.XID.String() != "10.6.676" {
			t.Errorf("%s gives %v", cells, got)
		}
	}
	for cells, want := range map[string]string{
		"6.08E+12||":    `rows.csv:2: SCN is "6.08E+12", which has lost digits`,
		"12.5||":        "not a whole number",
		"1|[B@76c5|":    "export XIDUSN",
		"1||01/02/2026": "rows.csv:2: TIMESTAMP",
	} {
		committedJob(t, "SCN|XID|TIMESTAMP|SQL_REDO\n"+cells+sql).refuses(want)
	}
	committedJob(t, "SCN|SQL_REDO\n1|insert into \"A\".\"T\"(\"ID\") values ('\xe9');\n").refuses("not UTF-8")
	committedJob(t, "SCN|SQL_REDO\n1"+sql+"2|Unsupported\n").refuses("rows.csv:3: the row is a change, but does not show its table")
	newJob(t, "SCN|SQL_REDO\n1"+sql+"2|commit;\n").refuses("rows.csv:2: the row has no transaction id")
}
