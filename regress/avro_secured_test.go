package regress

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/avrocheck"
	"github.com/redoload/redoload/regress/kafkarig"
)

// publishedKafkaLines runs the JCC loader's Kafka lines against a listener that demands a client certificate.
func publishedKafkaLines(t *testing.T, broker *kafkarig.Secured) {
	l := newAvroLoad(t, avrocheck.Start(t),
		`CREATE TABLE HR.EMPLOYEES (ID NUMBER(20) PRIMARY KEY, PAY NUMBER(15,5), RATE NUMBER, HIRED DATE, "Last name " VARCHAR2(20));`)
	const topic = "Personnel.EMPLOYEES"
	broker.Allow(t, "topic", "Personnel.*", "All")
	broker.Allow(t, "topic", "redoload.personnel", "All")
	broker.Allow(t, "transactional-id", "redoload.personnel", "Write")
	t.Setenv("JCC_TOOL_SSL", broker.Dir)
	t.Setenv("JCC_TOOL_LOCAL", l.Dir)
	l.Write("kafka.properties", "security.protocol=SSL",
		"ssl.truststore.location=/jcc_tool_ssl/trust.jks", "ssl.truststore.password="+kafkarig.StorePassword,
		"ssl.keystore.location=/jcc_tool_ssl/client.jks", "ssl.keystore.password="+kafkarig.StorePassword, "ssl.key.password="+kafkarig.KeyPassword)
	l.control("LoaderName~personnel",
		"output~kafka~synch~connect~record~Avro",
		"kafka~connect~"+broker.TLS,
		"kafka~avro~SchemaRegistry~"+l.registry.URL,
		"kafka~avro~namespace~personnel.avro",
		"kafka~classpath~/jcc_tool_java_lib/kafka-clients-2.1.0.jar",
		"kafka~classpath~jcc_tool_java_lib:avro-1^.8^.2.jar",
		"kafka~classpath~DISK$TOOLS:[JCC.JAVA.LIB]SLF4J-API.JAR;1",
		"kafka~Topic~'Personnel.',Table_Name",
		"kafka~Model~ExactlyOnce",
		"java~properties~/jcc_tool_local/kafka.properties")

	var want []string
	rate := "0." + strings.Repeat("0", 49) + "25"
	for i := range 9 {
		id := fmt.Sprint("9007199254740993", i)
		l.commit(`insert into "HR"."EMPLOYEES"("ID","PAY","RATE","HIRED","Last name ") values ('` + id +
			`','75','2.5E-50',TO_DATE('2026-03-07 01:44:39', 'YYYY-MM-DD HH24:MI:SS'),'Sørli')`)
		want = append(want, "map[ID:"+id+"] insert EMPLOYEES map[HIRED:2026-03-07T01:44:39 ID:"+id+" Last_name_:Sørli PAY:75 RATE:"+rate+"] []")
	}
	l.Succeed("check", "--connect", "load.ini")
	l.run(0)
	l.commit(`ALTER TABLE HR.EMPLOYEES ADD (BONUS NUMBER(24,4))`)
	want = append(want, slices.Repeat([]string{"map[map:EMPLOYEES op:ddl] ddl EMPLOYEES []"}, 3)...)
	for i := range 9 {
		id := fmt.Sprint("9007199254740993", i)
		l.commit(`update "HR"."EMPLOYEES" set "BONUS" = '12345678901234567.8901' where "ID" = '` + id + `' and "PAY" = '75' and "BONUS" IS NULL`)
		want = append(want, "map[ID:"+id+"] update EMPLOYEES map[BONUS:12345678901234567.8901 HIRED:<nil> ID:"+id+
			" Last_name_:<nil> PAY:75 RATE:<nil>] [RATE HIRED Last_name_]")
	}
	l.run(0)

	l.wantSubjects(topic+"-event-key", topic+"-key", topic+"-value")
	schemas := l.registry.Subjects()[topic+"-value"]
	if len(schemas) != 2 || len(l.registry.Subjects()[topic+"-key"]) != 1 || !strings.Contains(schemas[1], `"namespace":"personnel.avro"`) {
		t.Fatalf("the registry holds %v", l.registry.Subjects())
	}
	got, partitions := map[string][]string{}, map[int32]bool{}
	for _, m := range broker.Consume(t, topic) {
		value, keys := l.decode(topic+"-value", m.Value), topic+"-key"
		if value["op"] == "ddl" {
			keys = topic + "-event-key"
		} else if partitions[m.Partition] = true; m.Partition != m.JavaPartition {
			t.Errorf("%s is on partition %d, and Java picks %d", summary(value), m.Partition, m.JavaPartition)
		}
		scn := value["commit_scn"].(string)
		got[scn] = append(got[scn], fmt.Sprint(l.decode(keys, m.Key), " ", summary(value), " ", value["absent"]))
		// A consumer that has moved to the newest schema reads the older messages too.
		writer, datum := l.registry.Open(t, topic+"-value", m.Value)
		if after, ok := l.java.Datum(t, schemas[1], writer, datum)["after"].(avrocheck.Record); ok && after["PAY"] != "75" {
			t.Errorf("the newest schema reads %v", after)
		}
	}
	var ordered []string
	for _, scn := range slices.Sorted(maps.Keys(got)) {
		ordered = append(ordered, got[scn]...)
	}
	if l.want(ordered, want...); len(partitions) < 2 {
		t.Error("all keys are on one partition, which shows nothing")
	}
}

func securedRegistry(t *testing.T, broker *kafkarig.Secured) {
	l := newAvroLoad(t, nil, payTable)
	server := httptest.NewUnstartedServer(l.registry)
	server.TLS, server.Config.ErrorLog = broker.Server.Clone(), log.New(io.Discard, "", 0)
	server.TLS.ClientAuth = tls.RequireAndVerifyClientCert
	server.StartTLS()
	defer server.Close()
	l.Write("kafka.properties", "schema.registry.url="+server.URL, "schema.registry.ssl.keystore.location="+broker.Path("client.p12"),
		"schema.registry.ssl.keystore.password="+kafkarig.StorePassword)
	l.control("output~kafka~synch~"+broker.Address+"~record~Avro", "java~properties~kafka.properties", "kafka~avro~ca~"+broker.Path("ca.pem"))
	l.commit(insertPay("1", "2"))
	l.run(0, "1 row")
	l.wantSubjects("HR.PAY-event-key", "HR.PAY-key", "HR.PAY-value")
}
