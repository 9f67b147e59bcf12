package grammar

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestDefaults(t *testing.T) {
	dir := inFolder(t)
	for end, output := range map[string]Output{
		toFile: {Kind: OutputFile, File: File{Path: "-"}},
		toSQL:  {Kind: OutputSQL, SQL: SQL{Dialect: "sqlite", Address: dir + "/copy.db", Create: true, Highwater: "redoload_highwater"}},
		toKafka: {Kind: OutputKafka, Kafka: Kafka{
			Brokers: []string{"k1:9092"}, Model: Transaction, TransactionalID: "redoload.load", PositionTopic: "redoload.load", Create: true,
			Topic: []TopicPart{{Kind: TopicSchemaName}, {Text: "."}, {Kind: TopicTargetName}},
		}},
	} {
		output.At = Place{"load.ini", 2, 1}
		same(t, mustLoad(t, end), &Plan{
			File: "load.ini", Dir: dir, Name: "load", State: dir + "/load.state",
			Checkpoint: Checkpoint{10000, time.Second}, Memory: 32 << 20,
			InputFailure: Retry{time.Second, 4, false}, OutputFailure: Retry{time.Second, 4, false},
			Discards: Discards{Limit: 1000, Path: dir + "/load.discards"},
			Input: Input{
				Redo:         Redo{Paths: []Path{{dir + "/logs", Place{"load.ini", 3, 12}}}, Checksums: true, Wait: 10 * time.Minute},
				Dictionaries: []Path{{dir + "/tables.sql", Place{"load.ini", 4, 12}}},
			},
			Output:     output,
			Selection:  Selection{Tables: []Pattern{{"HR", "*", Place{"load.ini", 5, 7}, "Table~HR.*"}}},
			TableLines: []Spot{{Place{"load.ini", 5, 1}, "Table~HR.*"}},
		})
	}
}

// Each case says how its lines change the plan of a file without them.
func TestDirectives(t *testing.T) {
	dir := inFolder(t)
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	nothing := func(*Plan) {}
	startAt := func(hour, minute int) func(*Plan) {
		return func(p *Plan) {
			p.Start = Start{Kind: StartTime, Time: time.Date(2026, 3, 7, hour, minute, 0, 0, time.UTC)}
		}
	}
	memory := func(bytes int64) func(*Plan) { return func(p *Plan) { p.Memory = bytes } }
	exclude := func(owner, table string) func(*Plan) {
		return func(p *Plan) { p.Selection.Excludes = []Pattern{{Owner: owner, Table: table}} }
	}
	topic := func(parts ...TopicPart) func(*Plan) { return func(p *Plan) { p.Output.Kafka.Topic = parts } }

	for _, c := range []struct {
		lines, end string
		change     func(*Plan)
	}{
		{"LoaderName~\nState\nStart\nCheckpoint~~\nMemory~${RL_EMPTY}\noracle~timezone~\nkafka~Topic~\nkafka~create", toKafka, nothing},
		{"LoaderName~Hr-1.a", toKafka, func(p *Plan) {
			p.Name, p.State, p.Discards.Path = "Hr-1.a", dir+"/Hr-1.a.state", dir+"/Hr-1.a.discards"
			p.Output.Kafka.TransactionalID, p.Output.Kafka.PositionTopic = "redoload.Hr-1.a", "redoload.Hr-1.a"
		}},
		{"State~run\nState~./run/", toFile, func(p *Plan) { p.State = dir + "/run" }},
		{"Start~earliest\nStart~", toFile, nothing},
		{"Start~${RL_UNSET:-NOW}", toFile, func(p *Plan) { p.Start.Kind = StartNow }},
		{"Start~SCN~18446744073709551615", toFile, func(p *Plan) { p.Start = Start{Kind: StartSCN, SCN: 1<<64 - 1} }},
		{"Start~time~2026-03-07", toFile, startAt(0, 0)},
		{"Start~time~2026-03-07 14:30:00", toFile, startAt(14, 30)},
		{"Start~time~2026-03-07t14:30z", toFile, startAt(14, 30)},
		{"Start~time~20260307T143000-0100", toFile, startAt(15, 30)},
		{"Start~time~2026-03-07 14:30:00 +05:30", toFile, startAt(9, 0)},
		{"Start~time~2026-03-07T14:30:00\noracle~timezone~Europe/Berlin\noracle~timezone~Europe/Berlin", toFile, func(p *Plan) {
			startAt(13, 30)(p)
			p.Input.Oracle.HostZone = berlin
		}},
		{"Start~time~2026-03-07T14:30:00Z\noracle~timezone~-03:30", toFile, func(p *Plan) {
			startAt(14, 30)(p)
			p.Input.Oracle.HostZone = time.FixedZone("-03:30", -12600)
		}},
		{"Checkpoint~500", toFile, func(p *Plan) { p.Checkpoint.Transactions = 500 }},
		{"Checkpoint~~250 ms", toFile, func(p *Plan) { p.Checkpoint.Interval = 250 * time.Millisecond }},
		{"Memory~512M", toFile, memory(512 << 20)},
		{"Memory~1GB\nMemory~1024 mib", toFile, memory(1 << 30)},
		{"Memory~1.5g", toFile, memory(3 << 29)},
		{"Memory~1048576", toFile, memory(1 << 20)},
		{"Output Failure~1m30s~9", toFile, func(p *Plan) { p.OutputFailure = Retry{90 * time.Second, 9, true} }},

		{"input~redo~old/*.arc\ninput~redo~logs", toFile, func(p *Plan) {
			p.Input.Redo.Paths = []Path{{Path: dir + "/old/*.arc"}, {Path: dir + "/logs"}}
		}},
		{"redo~threads~1, 3", toFile, func(p *Plan) { p.Input.Redo.Threads = []uint16{1, 3} }},
		{"redo~wait~30s", toFile, func(p *Plan) { p.Input.Redo.Wait = 30 * time.Second }},
		{"redo~checksums~No", toFile, func(p *Plan) { p.Input.Redo.Checksums = false }},
		{"oracle~dbtimezone~utc", toFile, func(p *Plan) { p.Input.Oracle.DatabaseZone = time.UTC }},
		{"oracle~charset~we8mswin1252", toFile, func(p *Plan) { p.Input.Oracle.Charset = "WE8MSWIN1252" }},
		{"oracle~charset~~utf8", toFile, func(p *Plan) { p.Input.Oracle.NationalCharset = "UTF8" }},
		{"oracle~container~3", toFile, func(p *Plan) { p.Input.Oracle.Container = 3 }},
		{"Dictionary~a.json", toFile, func(p *Plan) {
			p.Input.Dictionaries = []Path{{Path: dir + "/a.json"}, {Path: dir + "/tables.sql"}}
		}},
		{"Object~hr.a~1, 2,\nObject~hr.\"b\"~4294967295\nObject~HR.A~2,3", toFile, func(p *Plan) {
			p.Input.Objects = []Object{{Owner: "HR", Table: "A", IDs: []uint32{1, 2, 3}}, {Owner: "HR", Table: "b", IDs: []uint32{1<<32 - 1}}}
		}},

		{"output~kafka~~k1:9092~Record~json\nkafka~connect~k1:9092", toKafka, nothing},
		{"kafka~Model~exactly once\nkafka~transactional_id~a b\nkafka~position_topic~p", toKafka, func(p *Plan) {
			p.Output.Kafka.Model, p.Output.Kafka.TransactionalID, p.Output.Kafka.PositionTopic = ExactlyOnce, "a b", "p"
		}},
		{"kafka~Model~Flush", toKafka, func(p *Plan) { p.Output.Kafka.Model = Flush }},
		{`kafka~Topic~'Personnel.', table name ,"-",SCHEMA_NAME,TargetName,Loader_Name`, toKafka, topic(TopicPart{Text: "Personnel."},
			TopicPart{Kind: TopicTableName}, TopicPart{Text: "-"}, TopicPart{Kind: TopicSchemaName}, TopicPart{Kind: TopicTargetName}, TopicPart{Kind: TopicLoaderName})},
		{"kafka~Topic~'${RL_WORD}.',${RL_PART},'Table_Name'", toKafka, topic(TopicPart{Text: "orders."}, TopicPart{Text: "Table_Name"}, TopicPart{Text: "Table_Name"})},
		{"kafka~create~no", toKafka, func(p *Plan) { p.Output.Kafka.Create = false }},
		{"kafka~create~~12~3", toKafka, func(p *Plan) { p.Output.Kafka.Partitions, p.Output.Kafka.Replicas = 12, 3 }},
		{"kafka~property~linger.ms~5\nkafka~property~client.id~x\nkafka~property~linger.ms~'5'", toKafka, func(p *Plan) {
			p.Output.Kafka.Properties = []Property{{Name: "linger.ms", Value: "5"}, {Name: "client.id", Value: "x"}}
		}},
		{"sql~create~no\nsql~highwater~My_Mark", toSQL, func(p *Plan) { p.Output.SQL.Create, p.Output.SQL.Highwater = false, "My_Mark" }},

		{"Table~größe", toFile, func(p *Plan) { p.Selection.Tables = []Pattern{{Table: "GRÖßE"}, {Owner: "HR", Table: "*"}} }},
		{"Exclude~c##app . tmp$_*", toFile, exclude("C##APP", "TMP$_*")},
		{`Exclude~"Hr"."a.b, c~d"`, toFile, exclude("Hr", "a.b, c~d")},
		{`Exclude~hr."Tmp"*`, toFile, exclude("HR", "Tmp*")},
		{"Exclude~'hr.emp'", toFile, exclude("HR", "EMP")},
		{"Exclude~${RL_TABLE}", toFile, exclude("HR", "EMP")},
		{`Exclude~"${RL_TABLE}"`, toFile, exclude("", "hr.emp")},
	} {
		t.Run(c.lines, func(t *testing.T) {
			want := mustLoad(t, c.end)
			c.change(want)
			same(t, mustLoad(t, c.lines+c.end), want, anyPlace())
		})
	}
}

func TestOutputAddresses(t *testing.T) {
	dir := inFolder(t)
	for lines, want := range map[string]string{
		"output~file~synch~out.jsonl~record~JSON":                  dir + "/out.jsonl",
		"output~file~~./-":                                         dir + "/-",
		"output~jdbc~synch~jdbc:sqlite:data/a.db~record":           dir + "/data/a.db",
		"output~OCI~synch~SQLite:rl_logs:a.db":                     "/mnt/logs/a.db",
		"output~odbc~synch~sqlite:///no-such/a.db":                 "/no-such/a.db",
		"output~sql~synch~sqlite:'a~b.db'":                         dir + "/a~b.db",
		"output~kafka~synch~k1:1, [::1]:2":                         "k1:1|[::1]:2",
		"output~kafka~synch~connect\nkafka~connect~${RL_BROKERS}":  "k1:1|k2:2",
		"output~kafka\nkafka~connect~'k3:3,k4:4', ${RL_BROKERS}, ": "k3:3|k4:4|k1:1|k2:2",
	} {
		t.Run(lines, func(t *testing.T) {
			o := mustLoad(t, lines+toNowhere).Output
			same(t, o.File.Path+o.SQL.Address+strings.Join(o.Kafka.Brokers, "|"), want)
		})
	}
}

func TestNotes(t *testing.T) {
	inFolder(t)
	for text, want := range map[string][]string{
		"kafka~classpath~JCC$ROOT:[java.lib]kafka.jar;1\njdbc~driver~a.B\njdbc~classpath~/a~b\njdbc~classpath~c" + toFile: {
			"1:1 kafka~classpath is not needed: the Kafka client is built in",
			"2:1 jdbc~driver is not needed: the database driver is built in",
			"3:1 jdbc~classpath is not needed: the database driver is built in",
			"4:1 jdbc~classpath is not needed: the database driver is built in",
		},
		"kafka~position_topic~p\nkafka~transactional_id~t" + toKafka: {
			"1:1 kafka~position_topic has no effect under the model Transaction; it is for ExactlyOnce",
		},
		"kafka~transactional_id~t\nkafka~Model~Flush\nkafka~create~no~3" + toKafka: {
			"1:1 kafka~transactional_id has no effect under the model Flush; it is for Transaction and ExactlyOnce",
			"3:1 the numbers have no effect, as kafka~create~no makes no topic",
		},
		"State~run # for now" + toFile: {
			"1:11 this is part of the value: only a ! with a space on both sides starts a comment after a directive",
		},
	} {
		var got []string
		for _, n := range mustLoad(t, text).Notes {
			got = append(got, fmt.Sprintf("%d:%d %s", n.At.Line, n.At.Column, n.Text))
		}
		same(t, got, want)
	}
}

func TestEveryDirectiveActsOrSaysWhyNot(t *testing.T) {
	for _, s := range language() {
		for _, d := range s.directives {
			if acts := d.set != nil && d.meaning != ""; acts == (d.needless != "") {
				t.Errorf("%s needs either a meaning and an effect, or a reason to have none", d.keywords)
			}
		}
	}
}
