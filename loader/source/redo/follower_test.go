package redo

import (
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
)

func TestACheckpointTakesAnEighthOfMemoryForAFileAndElseAQuarter(t *testing.T) {
	table := &change.Table{Columns: make([]change.Column, 1)}
	row := &change.Row{Table: table, Op: change.Insert, After: []change.Value{change.Bytes(make([]byte, 16<<10))}}
	for kind, want := range map[grammar.OutputKind]int{grammar.OutputFile: 8, grammar.OutputQueue: 16, grammar.OutputSQL: 16} {
		a := newAssembler(&grammar.Plan{Memory: 1 << 20, State: t.TempDir(), Output: grammar.Output{Kind: kind}})
		for !a.Full(1000) {
			open := a.Begin(0, change.XID{}, assemble.Origin{}, false)
			if err := a.Add(open, row); err != nil {
				t.Fatal(err)
			}
			a.Commit(open, change.Commit{})
		}
		if got := a.Take().Transactions(); got != want {
			t.Errorf("%v: a checkpoint has %d rows of 16 KiB, want %d", kind, got, want)
		}
	}
}
