package regress

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoload/redoload/regress/avrocheck"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/registryrig"
)

// avroLoad is a growing export of LogMiner rows of the schema HR, and a registry.
type avroLoad struct {
	*program.Folder
	t        *testing.T
	java     *avrocheck.Java
	registry *registryrig.Registry
	fake     *kfake.Cluster
	rows     []string
}

func newAvroLoad(t *testing.T, java *avrocheck.Java, tables ...string) *avroLoad {
	l := &avroLoad{Folder: program.NewFolder(t), t: t, java: java, registry: registryrig.Start(t, java)}
	l.Write("tables.sql", tables...)
	return l
}

// commit adds a transaction.
func (l *avroLoad) commit(statements ...string) {
	xid := len(l.rows) + 1
	for _, sql := range slices.Concat([]string{"set transaction read write"}, statements, []string{"commit"}) {
		l.rows = append(l.rows, fmt.Sprintf(`{"SCN":%d,"TIMESTAMP":"2026-03-07 01:44:40","XIDUSN":1,"XIDSLT":2,"XIDSQN":%d,"SQL_REDO":%q}`,
			100+len(l.rows), xid, sql+";"))
	}
	l.Write("rows.jsonl", l.rows...)
}

func (l *avroLoad) control(lines ...string) {
	l.Write("load.ini", append([]string{"input~logminer~rows.jsonl", "Dictionary~tables.sql", "Table~HR.*"}, lines...)...)
}

func (l *avroLoad) toFake(unit string, lines ...string) {
	l.control(append(lines, l.fakeLines(unit)...)...)
}

// fakeLines send to a stand-in broker, where topics have one partition.
func (l *avroLoad) fakeLines(unit string) []string {
	if l.fake == nil {
		var err error
		l.fake, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.DefaultNumPartitions(1))
		l.Must(err)
		l.t.Cleanup(l.fake.Close)
	}
	return []string{"output~kafka~synch~" + l.fake.ListenAddrs()[0] + "~" + unit + "~Avro", "kafka~Model~Flush", "kafka~avro~SchemaRegistry~" + l.registry.URL}
}

func (l *avroLoad) run(exit int, facts ...string) {
	l.t.Helper()
	l.Run("run", "load.ini").Want(l.t, exit, facts...)
}

func (l *avroLoad) consume(topic string) (records []*kgo.Record) {
	client, err := kgo.NewClient(kgo.SeedBrokers(l.fake.ListenAddrs()...), kgo.ConsumeTopics(topic))
	l.Must(err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(l.t.Context(), time.Minute)
	defer cancel()
	for int64(len(records)) < l.fake.PartitionInfos(topic)[0].HighWatermark {
		fetches := client.PollFetches(ctx)
		l.Must(fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

// decode reads a key or a value with the schema of its id, which the subject must hold.
func (l *avroLoad) decode(subject string, message []byte) avrocheck.Record {
	l.t.Helper()
	schema, datum := l.registry.Open(l.t, subject, message)
	return l.java.Datum(l.t, schema, schema, datum)
}

// summary gives a change's op, table and newest image, and a transaction's changes.
func summary(record avrocheck.Record) string {
	if changes, ok := record["changes"].([]any); ok {
		var all []string
		for _, change := range changes {
			all = append(all, summary(change.(avrocheck.Record)))
		}
		return strings.Join(all, "; ")
	}
	image := record["after"]
	if image == nil {
		image = record["before"]
	}
	return strings.TrimSuffix(fmt.Sprint(record["op"], " ", record["table"], " ", image), " <nil>")
}

func (l *avroLoad) want(got []string, want ...string) {
	l.t.Helper()
	if !slices.Equal(got, want) {
		l.t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (l *avroLoad) wantValues(topic string, want ...string) {
	l.t.Helper()
	var got []string
	for _, message := range l.consume(topic) {
		got = append(got, summary(l.decode(topic+"-value", message.Value)))
	}
	l.want(got, want...)
}

func (l *avroLoad) wantFiles(want ...string) {
	l.t.Helper()
	paths, err := filepath.Glob(l.Path("*.avro"))
	l.Must(err)
	var got []string
	for _, path := range paths {
		for _, record := range l.java.File(l.t, []byte(l.Read(filepath.Base(path)))) {
			got = append(got, summary(record))
		}
	}
	l.want(got, want...)
}

func (l *avroLoad) wantSubjects(want ...string) {
	l.t.Helper()
	l.want(slices.Sorted(maps.Keys(l.registry.Subjects())), want...)
}
