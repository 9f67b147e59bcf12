package regress

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
)

// fromExport is a load of an export whose rows are given as the operation's code and its SQL_REDO, each an SCN later.
func fromExport(t *testing.T, fill func(row func(code int, sql string)), lines ...string) *mining {
	m := &mining{load: &load{Folder: program.NewFolder(t), t: t}}
	file, err := os.Create(m.Path("rows.csv"))
	m.Must(err)
	out, scn, sequence := bufio.NewWriter(file), 100, 0
	fmt.Fprintln(out, "SCN,XIDUSN,XIDSLT,XIDSQN,OPERATION_CODE,SQL_REDO")
	fill(func(code int, sql string) {
		if scn++; code == minedStart {
			sequence++
		}
		fmt.Fprintf(out, "%d,1,1,%d,%d,\"%s\"\n", scn, sequence, code, strings.ReplaceAll(sql, `"`, `""`))
	})
	m.Must(out.Flush())
	m.Must(file.Close())
	m.Write("dictionary.sql", "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, qty NUMBER(10));")
	m.Write("load.ini", append(lines, "input~logminer~rows.csv", "Dictionary~dictionary.sql", "Table~SHOP.PART")...)
	return m
}

const minedInsert, minedUpdate, minedStart, minedCommit = 1, 3, 6, 7

func insertText(id int) string {
	return fmt.Sprintf(`insert into "SHOP"."PART"("ID","QTY") values ('%d','2');`, id)
}

func TestMinedUpdateWithoutItsKeyIsRejected(t *testing.T) {
	for name, update := range map[string]string{
		"no condition":   `update "SHOP"."PART" set "QTY" = '0';`,
		"another column": `update "SHOP"."PART" set "QTY" = '3' where "QTY" = '2';`,
	} {
		t.Run(name, func(t *testing.T) {
			run := func(output string) *mining {
				m := fromExport(t, func(row func(int, string)) {
					row(minedStart, "")
					row(minedInsert, insertText(1))
					row(minedCommit, "")
					row(minedStart, "")
					row(minedUpdate, update)
					row(minedCommit, "")
				}, output, "Checkpoint~1")
				m.run().Want(t, 1, "SHOP.PART", "SCN 105", "key column ID", "ADD SUPPLEMENTAL LOG DATA (PRIMARY KEY) COLUMNS")
				if scn := m.position().SCN; scn >= 106 {
					t.Errorf("the position is at SCN %d", scn)
				}
				return m
			}
			run(toSQLite).wantTables("table PART\n1|2\n")
			broker := kafkarig.Fake(t)
			run("output~kafka~synch~" + broker + "\nkafka~Model~Flush\nkafka~create~yes~1")
			if end := kafkarig.NewAdmin(t, broker).End("SHOP.PART"); end != 1 {
				t.Errorf("the topic has %d messages, want only the insert", end)
			}
		})
	}
}

// The messages are many times what the client's queue holds.
func TestManySmallMessagesReachKafka(t *testing.T) {
	rows, broker := require.Size(10_000, 1_500_000), kafkarig.Fake(t)
	fromExport(t, func(row func(int, string)) {
		for first := 0; first < rows; first += 100 {
			row(minedStart, "")
			for i := range 100 {
				row(minedInsert, insertText(first+i))
			}
			row(minedCommit, "")
		}
	}, "output~kafka~synch~"+broker, "kafka~Model~Flush", "kafka~create~yes~1",
		fmt.Sprint("kafka~property~queue.buffering.max.messages~", rows/15)).run().Want(t, 0)
	if end := kafkarig.NewAdmin(t, broker).End("SHOP.PART"); end != int64(rows) {
		t.Errorf("the topic has %d messages, want %d", end, rows)
	}
}
