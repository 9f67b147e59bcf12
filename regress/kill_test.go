package regress

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

// killLoad is a million changes at full size, with rollbacks and every scalar type.
func killLoad(t *testing.T, output ...string) *load {
	rows := require.Size(40_000, 1_000_000)
	work, options := model.Awkward(11, rows), redolog.Awkward(11)
	options.LogSize = int64(rows) * 8
	return newLoad(t, work, options, append(output, "Checkpoint~200", "Memory~2MiB")...)
}

// runWithKills kills runs with SIGKILL at random moments, then lets one finish.
// The logs arrive a share at a time, so that there is work left for every kill.
func (l *load) runWithKills(kills int) {
	waiting, share := l.logs, max(len(l.logs)/(2*kills), 1)
	l.hide(waiting...)
	arrive := func(n int) {
		n = min(n, len(waiting))
		l.show(waiting[:n]...)
		waiting = waiting[n:]
	}
	within, inTheMiddle := 200*time.Millisecond, 0
	for killed, before := 0, l.position(); killed < kills; {
		arrive(share)
		var stderr bytes.Buffer
		cmd := l.Command("run", "load.ini")
		cmd.Stderr = &stderr
		l.Must(cmd.Start())
		timer := time.AfterFunc(rand.N(within), func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait() // the exit code tells
		timer.Stop()
		after := l.positionAfterKill(before)
		switch exit := cmd.ProcessState.ExitCode(); {
		case exit > 0:
			l.t.Fatalf("after %d kills, a run exited %d:\n%s", killed, exit, &stderr)
		case after.SCN < before.SCN:
			l.t.Fatalf("the position went back from SCN %d to %d", before.SCN, after.SCN)
		case exit == 0:
			within = within * 2 / 3
		case after.Serial == before.Serial:
			within = within * 3 / 2
			killed++
		default:
			inTheMiddle++
			killed++
		}
		before = after
	}
	l.t.Logf("%d kills, %d of them after the run had committed a checkpoint", kills, inTheMiddle)
	if inTheMiddle < require.Size(0, kills/4) {
		l.t.Fatal("too few kills hit a run at work")
	}
	arrive(len(waiting))
	l.run().Want(l.t, 0)
}

// positionAfterKill allows for a kill within the very first Kafka transaction. While
// that is open, nothing can tell "no position" from one that lies behind it.
func (l *load) positionAfterKill(before position) position {
	if before.Serial == 0 {
		if result := l.Run("position", "load.ini"); result.Exit != 0 {
			result.Want(l.t, 75, "open transaction")
			return before
		}
	}
	return l.position()
}

func TestKillsLeaveSQLiteEqualToTheModel(t *testing.T) {
	l := killLoad(t, toSQLite)
	l.runWithKills(20)
	l.wantSQLite()
}

func TestKillsLeaveEachChangeOnceInTheFile(t *testing.T) {
	l := killLoad(t, toFile)
	l.runWithKills(20)
	l.wantFile(all)
}

func toKafka(broker *kafkarig.Broker, name, model string) []string {
	return []string{
		"LoaderName~" + name, "output~kafka~synch~connect~record~JSON", "kafka~connect~" + broker.Address,
		"kafka~Model~" + model, "kafka~Topic~LoaderName,'.',Table_Name",
	}
}

func (l *load) wantTopics(broker *kafkarig.Broker, name string) {
	l.t.Helper()
	l.wantTopicsBut(broker, name, func([]byte) bool { return false })
}

// wantTopicsBut checks that the topics hold each change once, and besides only what repeat owns up to.
func (l *load) wantTopicsBut(broker *kafkarig.Broker, name string, repeat func(value []byte) bool) {
	l.t.Helper()
	var topics []string
	for _, table := range l.workload.Tables {
		topics = append(topics, name+"."+table.Name)
	}
	checker := expect.NewTopics(l.workload.Changes())
	var err error
	broker.Scan(l.t, func(m kafkarig.Message) {
		switch {
		case err != nil:
		case m.Partition != m.JavaPartition || !strings.Contains(string(m.Value), `"key":`+string(m.Key)+`,`):
			err = errors.New("wrong key, or not on Java's partition: " + string(m.Key))
		case !repeat(m.Value):
			err = checker.Next(m.Value)
		}
	}, topics...)
	l.Must(err)
	l.Must(checker.End())
}
