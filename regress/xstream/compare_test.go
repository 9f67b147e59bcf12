package xstream

import (
	"testing"

	"github.com/redoload/redoload/regress/model"
)

func TestRepairRestoresWhatTheStreamDelivered(t *testing.T) {
	work := model.Minable(4, 150)
	work.LOBs = true
	l := withDownstream().workload(t, work, toSQLite)
	l.play(len(l.events) / 3)
	l.run(0)
	l.play(len(l.events) / 2)
	l.run(0)
	l.playAll()
	l.Run("compare", "load.ini").Want(t, 0, "No differences.")
	l.ask("DELETE FROM " + l.workload.Tables[0].Name)
	l.Run("compare", "--repair", "load.ini").Want(t, 0, " repaired, 0 left.")
	l.run(0)
	l.wantSQLite()
}
