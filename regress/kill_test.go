package regress

import (
	"errors"
	"strings"
	"testing"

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

func (l *load) runWithKills(kills int) { l.RunWithKills(l.logs, kills) }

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
