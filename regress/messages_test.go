package regress

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/program"
)

// interleaved writes saved rows in which two transactions take turns at one SCN.
func interleaved(f *program.Folder) (source string) {
	lines := []string{"SCN,XIDUSN,XIDSLT,XIDSQN,SQL_REDO"}
	for i := range 3 {
		lines = append(lines, fmt.Sprintf(`101,%d,7,410,"insert into ""SHOP"".""PART""(""NAME"") values ('=%d');"`, 3+i%2, i))
	}
	f.Write("rows.csv", lines...)
	return "input~logminer~rows.csv~committed\nTable~SHOP.PART"
}

func TestEachRunOfATransactionHasItsOwnID(t *testing.T) {
	f := program.NewFolder(t)
	f.Write("load.ini", interleaved(f), "output~file~synch~-~transaction~JSON")
	printed, ids := f.Succeed("run", "load.ini").Stdout, map[string]bool{}
	for line := range strings.Lines(printed) {
		var message struct{ ID string }
		f.Must(json.Unmarshal([]byte(line), &message))
		ids[message.ID] = true
	}
	if len(ids) != 3 {
		t.Errorf("a consumer that drops repeats keeps %d of these:\n%s", len(ids), printed)
	}
}

func TestGuardedCSVFileTakesNoUnguardedCells(t *testing.T) {
	f := program.NewFolder(t)
	source := interleaved(f)
	f.Write("load.ini", source, "output~file~synch~a.csv~record~CSV")
	f.Succeed("run", "load.ini")
	f.Write("load.ini", source, "output~file~synch~a.csv~record~CSV", "csv~formulas~keep")
	f.Run("run", "load.ini").Want(t, 1, "as CSV with formulas")
}
