package stages

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/require"
)

// chain writes capture, transform and apply. The queues are small, so that writers wait and segments go all the time.
// The capture renames a column and adds one, and the next stage undoes both.
// format is that of the second queue, and output the last stage's.
func (s *site) chain(limit, format string, output ...string) {
	s.capturing("capture", toQueue, "queue~readers~transform", "queue~limit~"+limit, "Checkpoint~50~50ms", "Memory~1MiB",
		"MapColumn~T1~ID~NR", "VirtualColumn~T1~Commit_SCN~AT")
	s.reading("transform", "q", "output~queue~synch~q2"+format, "queue~readers~apply", "queue~limit~"+limit, "Checkpoint~70~50ms", "Memory~1MiB",
		"MapColumn~T1~NR~ID", "MapExclude~T1~AT")
	s.reading("apply", "q2", append(output, "Checkpoint~30~50ms", "Memory~1MiB")...)
}

// killAll runs the three at once, and kills each so many times, at random moments. feed gives the source more before each kill.
func (s *site) killAll(kills int, captureFlags []string, feed func()) {
	names, flags := []string{"capture", "transform", "apply"}, [][]string{captureFlags, {"--follow"}, {"--follow"}}
	stages, serials, atWork := make([]*running, len(names)), make([]uint64, len(names)), make([]int, len(names))
	for i, name := range names {
		stages[i] = s.start(name, flags[i]...)
	}
	for round := range kills {
		for _, i := range rand.Perm(len(names)) {
			feed()
			// On a busy machine, every kill would else come during the start.
			for range require.Size(0, 20) * (round % 2) {
				if stages[i].ended() || s.status(names[i]).Position.Serial > serials[i] {
					break
				}
			}
			time.Sleep(rand.N(80 * time.Millisecond))
			alive := !stages[i].ended()
			stages[i].end(syscall.SIGKILL)
			serial := s.status(names[i]).Position.Serial
			if alive && serial > serials[i] {
				atWork[i]++
			}
			serials[i], stages[i] = serial, s.start(names[i], flags[i]...)
		}
	}
	s.t.Logf("of %d kills of each of %v, %v hit a run that had committed", kills, names, atWork)
	for _, n := range atWork {
		if n < require.Size(0, kills/4) {
			s.t.Fatal("too few kills hit a run at work")
		}
	}
	stages[0].end(syscall.SIGKILL)
	for range 3 * kills {
		feed()
	}
	s.start("capture").wait()
	end := s.status("capture").Position.SCN
	s.waitFor("the last stage", func() bool { return stages[1].ended() || stages[2].ended() || s.status("apply").Position.SCN >= end })
	stages[1].end(syscall.SIGKILL)
	stages[2].end(syscall.SIGKILL)
	s.run("apply", "transform", "apply")
	if left := s.status("transform"); left.Input.Segments > 2 || left.Output.Segments > 2 {
		s.t.Errorf("segments are left: %+v", left)
	}
}

func TestEveryStageKilledFromRedoLogs(t *testing.T) {
	s := fromRedo(t, 11, require.Size(8000, 500_000))
	s.chain("256KiB", "", toSQLite)
	s.killAllAsLogsArrive(require.Size(4, 40))
	s.wantModelInSQLite()
}

func (s *site) killAllAsLogsArrive(kills int) {
	arrive := s.withhold()
	arrive(1)
	s.killAll(kills, nil, func() { arrive(len(s.logs)/(3*kills) + 1) })
}

func TestEveryStageKilledDuringALoadWithLOBs(t *testing.T) {
	s, kills := fromMinedWorkload(t, 21, require.Size(1000, 30_000)), require.Size(3, 30)
	s.chain("1MiB", inSQL, toSQLite)
	s.play(len(s.events) / 2)
	share := len(s.events)/(3*kills) + 1
	s.killAll(kills, []string{"--follow"}, func() { s.play(share) })
	s.wantModelInSQLite()
}
