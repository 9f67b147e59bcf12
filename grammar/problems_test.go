package grammar

import (
	"strings"
	"testing"
)

const firstKeywords = "(LoaderName, Include, State, Start, Checkpoint, Memory, Input_Failure, Output_Failure, On_Error, Discard, On_DDL, Throttle, Heartbeat, Logging, Metrics, Parallel, Lane_Wait, input, xstream, logminer, redo, oracle, " +
	"Dictionary, Object, downstream, output, Validation, debezium, csv, kafka, java, file, api, sql, On_Missing, jdbc, queue, Table, Exclude, Primary Key, " +
	"Filter, Mask, Mask_Key, MapTable, MapColumn, MapExclude, MapKey, MapFilter, MapResult, VirtualColumn, On_Truncate)"

type refusal struct{ lines, end, want string }

func testRefusals(t *testing.T, cases []refusal) {
	t.Helper()
	inFolder(t)
	write(t, "latin1", "\xe9")
	for _, c := range cases {
		t.Run(c.lines, func(t *testing.T) { same(t, headlines(mustRefuse(t, c.lines+c.end)), c.want) })
	}
}

func TestLineMistakes(t *testing.T) {
	testRefusals(t, []refusal{
		{"State~'run", toFile, `1:7: this quote is not closed; end the text with ', and write a ' within it twice`},
		{"kafka~Topic~‘a’,‘b’", toKafka, `1:13: this is a typographic quote, as word processors make them; type ' or " in its place`},
		{"State~caf\xe9\xe9", toFile, "1:10: this character is not valid UTF-8, so the file may be in Windows-1252 (ANSI); save the file as UTF-8"},
		{"State~'a\x1bb'", toFile, "1:9: this is the control character U+001B; remove it"},
		{"State~${RL_UNSET}", toFile, "1:7: the environment variable RL_UNSET is not set; set it, or write ${RL_UNSET:-default}"},
		{"State~${RL_WORD", toFile, "1:7: this ${ is not closed with }"},
		{"State~${A:-${B}}", toFile, "1:7: a ${...} cannot hold another; write plain text in it"},
		{"State~${A:=b}", toFile, "1:7: this is not a replacement; write ${NAME}, ${NAME:-default} or ${file:PATH}"},
		{"State~${file:absent}", toFile, "1:7: cannot read the file that this ${file:...} names: no such file or directory"},
		{"State~${file:latin1}", toFile, "1:7: cannot read the file that this ${file:...} names: it is not valid UTF-8; save the file as UTF-8"},
		{"State~rl_twin:a", toFile, `1:7: the path "rl_twin:a" is unclear: its logical name fits several environment variables that differ only in case; spell it as one of them`},
		{"State~''", toFile, "1:7: '' holds no path"},
		{"Dictionary", toFile, "1:11: PATH is missing; write Dictionary~PATH"},
		{"Dictionary~${RL_EMPTY}", toFile, `1:12: "${RL_EMPTY}" is empty, and Dictionary needs PATH`},
		{"Dictionary~~/a.sql", toFile, "1:13: too many fields for Dictionary~PATH; a value that holds a ~ needs quotes"},
		{"Memory~1G\nMemory~2G", toFile, "2:8: Memory has another value at load.ini:1:1; keep one of the two lines"},
		{"Checkpoint~5\nCheckpoint~5~2s", toFile, "2:14: Checkpoint has another value at load.ini:1:1; keep one of the two lines"},
		{"Start~now\nStart~scn~1", toFile, "2:7: Start~scn conflicts with Start~now at load.ini:1:1; a control file has one Start"},
		{"Memory~1G # lots", toFile, `1:8: SIZE must be a size such as 64MiB, 512M or 1.5GB, not "1G # lots"; only a ! with a space on both sides starts a comment after a directive`},
		{"Include~absent", "", `1:9: cannot read "absent": no such file or directory`},
	})
}

func TestKeywordMistakes(t *testing.T) {
	testRefusals(t, []refusal{
		{"Tabel~HR.X", toFile, `1:1: unknown keyword "Tabel"; did you mean Table? ` + firstKeywords},
		{"Banana~x", toFile, `1:1: unknown keyword "Banana" ` + firstKeywords},
		{"Topic~'x'", toKafka, `1:1: unknown keyword "Topic"; did you mean kafka~Topic? ` + firstKeywords},
		{"~x", toFile, "1:1: the line has no keyword " + firstKeywords},
		{"Memory = 1G", toFile, `1:1: unknown keyword "Memory = 1G"; a ~ separates the fields, as in Memory~...`},
		{"sql~craete~no", toSQL, `1:5: unknown keyword "craete"; did you mean create? (create, highwater, schema, case, numbers, times, dialect)`},
		{"sql", toSQL, "1:4: sql needs another keyword after a ~ (create, highwater, schema, case, numbers, times, dialect)"},
		{"Start~latest", toFile, `1:7: unknown keyword "latest" (earliest, snapshot, now, scn, time)`},
		{"outptu~file~synch~-", toNowhere, `1:1: unknown keyword "outptu"; did you mean output? ` + firstKeywords},
		{"Metrix~:9100", toFile, `1:1: unknown keyword "Metrix"; did you mean Metrics? ` + firstKeywords},
		{"Metrics~:0", toFile, `1:9: HOST:PORT must be such as :9161, 0.0.0.0:9161 or [::1]:9161, with a port from 1 to 65535, not ":0"`},
		{"heart_beat~", toFile, "1:12: INTERVAL is missing; write Heartbeat~INTERVAL"},
		{"Start~snapshot", toFile, "1:1: Start~snapshot needs a live database; put oracle~connect~HOST:PORT/SERVICE in place of the Dictionary, or remove this line"},
		{"downstream~other", toKafka, `1:12: unknown keyword "other" (connect, dbname, tls, wallet, mode)`},
	})
}

func TestValueMistakes(t *testing.T) {
	const zones = "write a name such as Europe/Berlin or UTC, or an offset such as +01:00"
	const berlin = "\noracle~timezone~Europe/Berlin" + toFile
	testRefusals(t, []refusal{
		{"LoaderName~a/b", toFile, `1:12: "a/b" cannot name a loader; use up to 200 of A-Z, a-z, 0-9, '.', '_' and '-'`},
		{"LoaderName~..", toFile, `1:12: ".." cannot name a loader; use up to 200 of A-Z, a-z, 0-9, '.', '_' and '-'`},
		{"Start~scn~-1", toFile, `1:11: N must be a whole number from 0 to 18446744073709551615, in digits only, not "-1"`},
		{"Start~time~07/03/2026", toFile, `1:12: "07/03/2026" is not a time; write it as 2026-03-07 14:30:00 or 2026-03-07T14:30:00+01:00`},
		{"Start~time~2026-03-29 02:30:00", berlin, `1:12: the clocks of oracle~timezone skip "2026-03-29 02:30:00"; add an offset, such as +01:00`},
		{"Start~time~2026-10-25 02:30:00", berlin, `1:12: the clocks of oracle~timezone show "2026-10-25 02:30:00" twice; add an offset, such as +01:00`},
		{"Checkpoint~1,000~5", toFile, `1:12: TRANSACTIONS must be a whole number from 1 to 2147483647, in digits only, not "1,000"` + "\n" +
			`1:18: INTERVAL must be a time with its unit, such as 500ms, 5s, 2m or 1h, not "5"`},
		{"Checkpoint~~0s", toFile, `1:13: INTERVAL must be at least 1ms, not "0s"`},
		{"Output_Failure~~0", toFile, `1:17: TRIES must be a whole number from 1 to 2147483647, in digits only, not "0"`},
		{"Memory~512", toFile, `1:8: SIZE must be at least 1MiB, not "512"`},
		{"Memory~1,5G", toFile, `1:8: SIZE must be a size such as 64MiB, 512M or 1.5GB, not "1,5G"`},
		{"Memory~9999999T", toFile, `1:8: "9999999T" is too large for a size; write a smaller one`},
		{"redo~checksums~off", toFile, `1:16: unknown answer "off" (yes, no)`},
		{"oracle~timezone~Local", toFile, `1:17: "Local" would depend on the machine that runs the loader; ` + zones},
		{"oracle~dbtimezone~+15:00", toFile, `1:19: unknown time zone "+15:00"; ` + zones},
		{"oracle~timezone~Europe/Berln", toFile, `1:17: unknown time zone "Europe/Berln"; ` + zones},
		{"oracle~container~65536", toFile, `1:18: CON_ID must be a whole number from 0 to 65535, in digits only, not "65536"`},
		{"Object~T~1", toFile, `1:8: "T" does not name one table; write OWNER.TABLE, without *`},
		{"Object~HR.*~1", toFile, `1:8: "HR.*" does not name one table; write OWNER.TABLE, without *`},
		{"Object~HR.T~,", toFile, `1:13: "," is an empty list; write ID,...`},
		{"Object~HR.T~1, 0", toFile, `1:16: an object id must be a whole number from 1 to 4294967295, in digits only, not "0"`},
		{"Object~HR.A~1\nObject~HR.B~2,1", toFile, `2:15: the object id "1" is given to "HR.A" at load.ini:1:1 too; an id belongs to one table`},
		{"Table~HR.A,HR.B", toFile, `1:7: "HR.A,HR.B" is a list; give each table a line of its own`},
		{"Table~PDB.HR.A", toFile, `1:7: "PDB.HR.A" is not a table's name; write OWNER.TABLE or TABLE`},
		{"Table~HR.", toFile, `1:7: "HR." is not a table's name; write OWNER.TABLE or TABLE`},
		{"Exclude~HR.TMP%", toFile, `1:12: "TMP%" is not an Oracle name; outside double quotes, one has letters, digits, _, $ and #, and * is the wildcard`},
	})
}

func TestOutputMistakes(t *testing.T) {
	const parts = "(Table_Name, Schema_Name, Target_Name, LoaderName, or 'text' in quotes, with commas between parts)"
	const plainPath = "sqlite: takes a plain path, with no host or options, such as sqlite:copy.db or sqlite:/data/copy.db"
	const broker = "is not a broker; write HOST:PORT, such as k1.example.com:9092, with commas between several"
	testRefusals(t, []refusal{
		{"output~file~asynch~-", toNowhere, `1:13: unknown mode "asynch"; did you mean synch? (synch)`},
		{"output~file~synch~-~transaction~csv", toNowhere, `1:21: the format CSV has no message for a whole transaction; write record`},
		{"output~kafka~~k:1~~csv", toNowhere, `1:20: unknown format "csv" (JSON, XML, Avro, Debezium, Native)`},
		{"output~file~synch~-~record~JSONL", toNowhere, `1:28: unknown format "JSONL"; did you mean JSON? (JSON, XML, Avro, Debezium, CSV, SQL)`},
		{"output~file", toNowhere, "1:12: PATH|- is missing; write output~file~synch~PATH|-~record|transaction~JSON|XML|Avro|Debezium|CSV|SQL"},
		{"output~file~~out/", toNowhere, `1:14: "out/" is a folder; name a file in it`},
		{"output~sql~~copy.db", toNowhere, `1:13: "copy.db" is not a database's address; write sqlite:PATH, odbc:DSN=NAME, a JDBC URL, ` +
			"or one that starts with mysql://, postgres://, sqlserver:// or oracle://"},
		{"output~sql~~sqlite:", toNowhere, `1:13: "sqlite:" holds no path`},
		{"output~sql~~sqlite::memory:", toNowhere, "1:13: a database in memory would lose its rows at the end of the run; name a file"},
		{"output~sql~~sqlite://a.db", toNowhere, "1:13: " + plainPath},
		{"output~sql~~sqlite:a.db?mode=ro", toNowhere, "1:13: " + plainPath},
		{"output~sql~~sqlite:a.db~~JSON", toNowhere, `1:26: an SQL target takes no format; remove "JSON"`},
		{"sql~highwater~a.b", toSQL, `1:15: "a.b" cannot name this table; use letters, digits, _, $ and #, and begin with a letter or _`},
		{"output~kafka~synch~conect", toNowhere, `1:20: unknown target "conect"; did you mean connect? (connect)`},
		{"output~kafka~synch~connect", toNowhere, "1:20: no brokers are given; add kafka~connect~HOST:PORT"},
		{"output~kafka\nkafka~connect~k1,k2:99999", toNowhere, `2:15: "k1" ` + broker + "\n" + `2:18: "k2:99999" ` + broker},
		{"kafka~connect~k2:1", toKafka, "1:15: the output line at load.ini:2:1 names other brokers; write connect there, or remove this line"},
		{"kafka~Topic~TabelName", toKafka, `1:13: unknown topic part "TabelName"; did you mean Table_Name? ` + parts},
		{"kafka~Topic~orders", toKafka, `1:13: unknown topic part "orders" ` + parts},
		{"kafka~Topic~'a',,'b'", toKafka, "1:17: a part of the topic's name is missing here; remove the spare comma"},
		{"kafka~Topic~'a,b'", toKafka, "1:13: 'a,b' cannot be in a topic's name; Kafka allows A-Z, a-z, 0-9, '.', '_' and '-'"},
		{"kafka~Topic~''", toKafka, "1:13: this cannot name a topic; use 1 to 249 of A-Z, a-z, 0-9, '.', '_' and '-'"},
		{"kafka~Topic~'redoload.',LoaderName\nkafka~Model~ExactlyOnce", toKafka, "1:13: this is the topic that holds the position; give the rows or kafka~position_topic another"},
		{"kafka~position_topic~a b", toKafka, `1:22: "a b" cannot name a topic; use up to 249 of A-Z, a-z, 0-9, '.', '_' and '-'`},
		{"kafka~property~acks=all~x", toKafka, "1:16: this is not a property's name; write kafka~property~NAME~VALUE"},
		{"kafka~property~acks~1\nkafka~property~acks~2", toKafka, `2:21: kafka~property "acks" has another value at load.ini:1:1; keep one of the two lines`},
		{"kafka~Model~Flush", toFile, "1:1: kafka~Model is for output~kafka, but load.ini:2:1 says output~file; remove this line"},
		{"sql~create~no", toKafka, "1:1: sql~create is for output~sql, but load.ini:2:1 says output~kafka; remove this line"},
		{"output~file~~a", toSQL, "2:8: output~sql conflicts with output~file at load.ini:1:1; a control file has one output"},
		{"output~file~~a", toFile, "2:19: output has another value at load.ini:1:1; keep one of the two lines"},
	})
}

func TestMissingLines(t *testing.T) {
	testRefusals(t, []refusal{
		{"", "", " there is no input line; add one, such as input~redo~PATH\n" +
			" there is no output line; add one, such as output~file~synch~PATH\n" +
			" there is no Table line; add one, such as Table~OWNER.TABLE"},
		{"input~redo~a\ninput~redo~b\noutput~file~~-\nTable~T", "", "1:1: input~redo needs a Dictionary line; add Dictionary~PATH, or oracle~connect~HOST:PORT/SERVICE"},
	})
}

func TestAllProblemsComeInOrderWithCarets(t *testing.T) {
	inFolder(t)
	write(t, "more.ini", "\tState~é~x")
	problems := mustRefuse(t, "sql~create~no\nInclude~more.ini\nkafka~Model~ExactOnce ! safe\nObject~HR.T~1, \\\n  x\n"+
		"output~kafka~~k1:1~~Parquet\ninput~redo~a\nDictionary~b\n")
	same(t, problems.Error(), `load.ini:1:1: sql~create is for output~sql, but load.ini:6:1 says output~kafka; remove this line
  sql~create~no
  ^
more.ini:1:10: too many fields for State~DIR; a value that holds a ~ needs quotes
  	State~é~x
  	        ^
load.ini:3:13: unknown model "ExactOnce"; did you mean ExactlyOnce? (Flush, Transaction, ExactlyOnce)
  kafka~Model~ExactOnce ! safe
              ^
load.ini:5:3: an object id must be a whole number from 1 to 4294967295, in digits only, not "x"
    x
    ^
load.ini:6:21: unknown format "Parquet" (JSON, XML, Avro, Debezium, Native)
  output~kafka~~k1:1~~Parquet
                      ^
load.ini: there is no Table line; add one, such as Table~OWNER.TABLE`)
}

func TestSecretsAreNotShown(t *testing.T) {
	inFolder(t)
	write(t, "secret", "hunter 2")
	for _, lines := range []string{
		"oracle~password~hunter2", "oracle~psasword~hunter2", "oracel~password~hunter2", "oracle~password=hunter2", "password hunter2",
		"oracle~password~'a~ \\\n hunter2", "oracle~password~a ! hunter2", "oracle~password~${RL_UNSET:-hunter2}",
		"oracle~connect~scott/hunter2@db", "Validation~scott~hunter2~x", "Valdation~scott~hunter2", "Mask Key~hunter2~x", "Mask Ky~hunter2",
		"kafka~avro~login~scott~hunter2~x", "kafka~avro~token~hunter2~x", "kafka~avro~SchemaRegistry~htps://scott:hunter2@host", "api~header~Authorization~hunter2",
		"output~sql~synch~postgres://scott:hunter2@host/db", "output~sql~synch~scott:hunter2@tcp(host)/db",
		"output~odbc~synch~odbc:DSN=a;PWD=hunter2", "output~jdbc~synch~jdbc:sqlserver://host;password=a~hunter2",
		"kafka~property~sasl.pw~a~hunter2", "kafka~property~sasl.pw=hunter2", "kafka~property~'sasl.password~hunter2",
		"kafka~prprty~sasl.password~hunter2", "kafka~property~x~hunter2\nkafka~property~x~hunter3",
		"output~api~synch~https://host/~me/in?sig=hunter2", "output~api~synch~https://scott:/hunter2@host/in",
		"Memory~1G \\\nkafka~property~sasl.password~hunter2",
		"Memory~${RL_HIDDEN}", "${RL_HIDDEN}~x", "Include~${RL_HIDDEN}", "Table~${file:secret}", "kafka~connect~${RL_HIDDEN}",
		"kafka~Topic~${RL_HIDDEN}", "kafka~Model~${RL_HIDDEN}", "oracle~timezone~${RL_HIDDEN}", "LoaderName~${RL_HIDDEN}",
	} {
		if text := mustRefuse(t, lines+toKafka).Error(); strings.Contains(text, "hunter") {
			t.Errorf("%q gives:\n%s", lines, text)
		}
	}
}

func TestOnlySecretsAreHidden(t *testing.T) {
	inFolder(t)
	for lines, want := range map[string]string{
		"kafka~property~sasl.password~a~b":         "  kafka~property~sasl.password~***\n                               ^",
		"kafka~property~sasl.password~${RL_UNSET}": "  kafka~property~sasl.password~${RL_UNSET}\n                               ^",
		"Object~HR.PASSWORDS~x":                    "  Object~HR.PASSWORDS~x\n                      ^",
	} {
		_, shown, _ := strings.Cut(mustRefuse(t, lines+toKafka).Error(), "\n")
		same(t, shown, want)
	}
}
