package regress

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/kafkarig"
)

func TestMovesAndGapsWhereverThePositionIs(t *testing.T) {
	for name, output := range map[string][]string{
		"queue": {"output~queue~synch~queue"},
		"topic": {"output~kafka~synch~" + kafkarig.Fake(t), "kafka~Model~ExactlyOnce"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newGrowing(t, runaway, output...)
			s.do("run").Want(t, 0)
			s.do("position", "--skip-xid", "1.0.100").Want(t, 0)
			s.add(endsWell)
			s.do("run").Want(t, 3, "it committed")
			s.do("position", "--set-scn", "2000000").Want(t, 0, "up to 2000000, will be skipped", "leaves a gap")
			wantPrinted(t, s.do("status"), 3, "1.0.100 was skipped", "up to 2000000, were skipped", "SHOP.PART")
			s.do("position", "--acknowledge", "all").Want(t, 0)
			s.do("status").Want(t, 0)
		})
	}
}

func TestBesideALoaderThatFollows(t *testing.T) {
	m := minedScript(t, shopPart+oneNut, toSQLite, "Heartbeat~20ms", "Checkpoint~10~20ms")
	m.playAll()
	m.setSCN(m.server.SCN())
	m.Write("elsewhere.ini", m.Read("load.ini"), "LoaderName~load", "State~elsewhere")
	before := m.position().Serial
	run := m.follow()
	run.until("some beats", func() bool { return m.position().Serial > before+5 })
	m.Run("position", "elsewhere.ini", "--reset").Want(t, 75, "loader load is running on")
	m.Run("position", "load.ini", "--skip-xid", "1.1.1").Want(t, 75, "another loader holds")
	m.Run("position", "load.ini", "--reset", "--dry-run").Want(t, 0, "dry run")
	m.Run("status", "load.ini").Want(t, 3)
	m.Run("position", "load.ini", "--acknowledge", "SHOP.PART").Want(t, 0, "Acknowledged 1 map")
	if shown := m.Succeed("status", "load.ini").Stdout; !strings.Contains(shown, "last heartbeat") {
		t.Error(shown)
	}
	run.stop()
}
