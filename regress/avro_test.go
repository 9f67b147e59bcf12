package regress

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/avrocheck"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/registryrig"
)

const (
	payTable  = `CREATE TABLE HR.PAY (ID NUMBER(9) PRIMARY KEY, AMOUNT NUMBER(8,2));`
	daysTable = `CREATE TABLE HR.DAYS (DAY DATE);`
)

func insertPay(id, amount string) string {
	return `insert into "HR"."PAY"("ID","AMOUNT") values ('` + id + `','` + amount + `')`
}

func TestAvro(t *testing.T) {
	java := avrocheck.Start(t)
	for name, test := range map[string]func(*testing.T, *avrocheck.Java){
		"a changed scale stops until the subject's check is off": avroChangedScale,
		"a key's new schema stops until it is accepted":          avroChangedKey,
		"tables that share a topic":                              avroSharedTopic,
		"transactions as tables come and go":                     avroTransactions,
		"check tries the registry and registers nothing":         avroCheck,
		"Java properties name the subjects":                      avroStrategy,
		"a registry that has lost its schemas":                   avroLostSchemas,
		"each kind of DDL":                                       avroDDL,
		"an initial load, a rename and a resync":                 avroLive,
		"container files":                                        avroFiles,
		"heartbeats":                                             avroHeartbeats,
	} {
		t.Run(name, func(t *testing.T) { test(t, java) })
	}
}

func avroChangedScale(t *testing.T, java *avrocheck.Java) {
	l := newAvroLoad(t, java, payTable)
	l.toFake("record")
	l.commit(insertPay("1", "1.25"))
	l.commit(`ALTER TABLE HR.PAY MODIFY (AMOUNT NUMBER(10,4))`)
	l.commit(insertPay("2", "1.2345"))
	l.run(1, "HR.PAY-value", "PAY_Row.AMOUNT was a decimal of scale 2 and is now a decimal of scale 4", l.registry.URL+"/config/HR.PAY-value")
	l.wantValues("HR.PAY", "insert PAY map[AMOUNT:1.25 ID:1]")
	l.registry.SetLevel("HR.PAY-value", "NONE")
	l.run(0, "wrong values")
	l.registry.SetLevel("HR.PAY-value", "BACKWARD")
	l.commit(insertPay("3", "3"))
	l.run(0)
	l.wantValues("HR.PAY", "insert PAY map[AMOUNT:1.25 ID:1]", "ddl PAY", "insert PAY map[AMOUNT:1.2345 ID:2]", "insert PAY map[AMOUNT:3 ID:3]")
}

func avroChangedKey(t *testing.T, java *avrocheck.Java) {
	l := newAvroLoad(t, java, payTable)
	l.toFake("record")
	l.commit(insertPay("1", "1"))
	l.commit(`ALTER TABLE HR.PAY MODIFY (ID NUMBER(18))`)
	l.commit(`delete from "HR"."PAY" where "ID" = '1' and "AMOUNT" = '1'`)
	l.run(0)
	if got := l.consume("HR.PAY"); string(got[0].Key) != string(got[2].Key) || string(got[0].Value[:5]) == string(got[2].Value[:5]) {
		t.Fatalf("a wider key must change the value's schema and not the key: %v", got)
	}

	l.commit(`ALTER TABLE HR.PAY MODIFY (ID NUMBER(19))`)
	l.run(1, "refuses the new schema for the keys of HR.PAY", "MISSING_UNION_BRANCH", "NONE")
	l.registry.SetLevel("HR.PAY-key", "NONE")
	l.registry.SetLevel("HR.PAY-value", "NONE")
	l.run(1, "schema id 1", "another partition", "position load.ini --accept")
	l.Succeed("position", "load.ini", "--accept")
	l.commit(insertPay("9999999999999999999", "2"))
	l.run(0, "keys move")
	l.wantValues("HR.PAY", "insert PAY map[AMOUNT:1 ID:1]", "ddl PAY", "delete PAY map[AMOUNT:1 ID:1]", "ddl PAY",
		"insert PAY map[AMOUNT:2 ID:9999999999999999999]")

	l.registry = registryrig.Start(t, java) // it starts again at id 1
	l.toFake("record")
	l.run(1, "does not have schema id", "--accept")
}

// An empty registry gives the key id 1 again, and the old values' id to the new schema.
func avroLostSchemas(t *testing.T, java *avrocheck.Java) {
	l := newAvroLoad(t, java, payTable)
	l.toFake("record")
	l.commit(insertPay("1", "1"))
	l.commit(`ALTER TABLE HR.PAY ADD (NOTE VARCHAR2(9))`)
	l.run(0)
	l.registry = registryrig.Start(t, java)
	l.toFake("record")
	l.run(1, "does not have schema id 4", "--accept")
	l.Run("check", "--connect", "load.ini").Want(t, 1, "does not have schema id 4")
	l.wantSubjects()
	l.Succeed("position", "load.ini", "--accept")
	l.commit(`insert into "HR"."PAY"("ID","AMOUNT","NOTE") values ('2','2',NULL)`)
	l.run(0, "earlier messages")
	l.run(0)
}

func avroDDL(t *testing.T, java *avrocheck.Java) {
	l := newAvroLoad(t, java, payTable, daysTable)
	l.toFake("record")
	l.commit(insertPay("1", "1"))
	for _, ddl := range []string{
		"ALTER TABLE HR.PAY ADD (A DATE, B DATE)", "ALTER TABLE HR.PAY RENAME COLUMN A TO C#", "ALTER TABLE HR.PAY DROP COLUMN B", "TRUNCATE TABLE HR.PAY",
	} {
		l.commit(ddl)
	}
	l.commit(`insert into "HR"."PAY"("ID","AMOUNT","C#") values ('2','2',NULL)`)
	l.commit("DROP TABLE HR.PAY")
	want := []string{"insert PAY map[AMOUNT:1 ID:1]", "ddl PAY", "ddl PAY", "ddl PAY", "truncate PAY", "insert PAY map[AMOUNT:2 C_:<nil> ID:2]", "ddl PAY"}
	l.run(0)
	l.wantValues("HR.PAY", want...)

	l.control("LoaderName~files", "output~file~synch~all-{n}.avro~transaction~Avro")
	l.run(0)
	l.wantFiles(want...)
}

func avroLive(t *testing.T, java *avrocheck.Java) {
	m := toLoad(t, `CREATE TABLE shop.a (id NUMBER(10) PRIMARY KEY); INSERT INTO shop.a VALUES (1); COMMIT;
		ALTER TABLE shop.a RENAME TO b; INSERT INTO shop.b VALUES (2); COMMIT;`)
	l := newAvroLoad(t, java)
	m.control(append(l.fakeLines("record"), "Table~SHOP.*", "kafka~Topic~'shop'")...)
	m.run().Want(t, 0)
	m.playAll()
	m.run().Want(t, 1, "resync")
	m.Succeed("resync", "load.ini", "SHOP.B")
	m.run().Want(t, 0)
	var got []string
	for _, message := range l.consume("shop") {
		subject := "shop-value"
		if bytes.Contains(message.Value, []byte("SHOP\x02B")) {
			subject = "shop-redoload.B"
		}
		got = append(got, summary(l.decode(subject, message.Value)))
	}
	l.want(got, "read A map[ID:1]", "ddl B", "truncate B", "read B map[ID:1]", "read B map[ID:2]")

	// Another loader does not know the topic's past.
	other := append(l.fakeLines("record"), "Table~SHOP.*", "kafka~Topic~'shop'", "LoaderName~other")
	m.control(other...)
	m.Succeed("position", "load.ini", "--reset")
	m.run().Want(t, 1, "NAME_MISMATCH", "kafka~avro~subjects~TopicRecord")
	m.control(append(other, "kafka~avro~subjects~TopicRecord")...)
	m.run().Want(t, 0)
}

func avroSharedTopic(t *testing.T, java *avrocheck.Java) {
	l := newAvroLoad(t, java, payTable, strings.Replace(payTable, "PAY", "BONUS", 1))
	l.toFake("record", "kafka~Topic~'hr'", "kafka~avro~namespace~hr.avro", "kafka~tombstones~yes")
	l.commit(insertPay("1", "2"), `delete from "HR"."BONUS" where "ID" = '1' and "AMOUNT" = '3'`)
	l.run(0)
	l.wantSubjects("hr-hr.avro.BONUS", "hr-hr.avro.BONUS_Key", "hr-hr.avro.EventKey", "hr-hr.avro.PAY", "hr-hr.avro.PAY_Key")
	got := l.consume("hr")
	if len(got) != 3 {
		t.Fatalf("got %d messages", len(got))
	}
	l.want([]string{summary(l.decode("hr-hr.avro.PAY", got[0].Value)), summary(l.decode("hr-hr.avro.BONUS", got[1].Value)),
		fmt.Sprint(l.decode("hr-hr.avro.BONUS_Key", got[2].Key), got[2].Value == nil)},
		"insert PAY map[AMOUNT:2 ID:1]", "delete BONUS map[AMOUNT:3 ID:1]", "map[ID:1] true")
}

func avroStrategy(t *testing.T, java *avrocheck.Java) {
	l := newAvroLoad(t, java, payTable)
	l.Write("client.properties", "value.subject.name.strategy=io.confluent.kafka.serializers.subject.TopicRecordNameStrategy")
	l.toFake("record", "java~properties~client.properties")
	l.commit(insertPay("1", "2"))
	l.run(0)
	l.wantSubjects("HR.PAY-event-key", "HR.PAY-key", "HR.PAY-redoload.PAY")
}

func avroTransactions(t *testing.T, java *avrocheck.Java) {
	l := newAvroLoad(t, java, payTable)
	l.toFake("transaction", "kafka~Topic~'hr'")
	l.commit(insertPay("1", "2"), insertPay("2", "3"))
	l.run(0)
	l.commit(`CREATE TABLE HR.BONUS (ID NUMBER(9) PRIMARY KEY)`)
	l.commit(`insert into "HR"."BONUS"("ID") values ('7')`, insertPay("3", "4"))
	l.run(0)
	l.toFake("transaction", "kafka~Topic~'hr'", "Exclude~HR.BONUS")
	l.commit(insertPay("4", "5"))
	l.run(0)
	l.wantSubjects("hr-key", "hr-value")
	l.wantValues("hr", "insert PAY map[AMOUNT:2 ID:1]; insert PAY map[AMOUNT:3 ID:2]",
		"insert BONUS map[ID:7]; insert PAY map[AMOUNT:4 ID:3]", "insert PAY map[AMOUNT:5 ID:4]")
	l.want([]string{fmt.Sprint(l.decode("hr-key", l.consume("hr")[0].Key))}, "map[loader:load]")

	l.toFake("transaction", "kafka~Topic~'hr'", "Exclude~HR.BONUS", "kafka~avro~numbers~string")
	l.run(1, "the values of transactions", "MISSING_UNION_BRANCH")
}

func avroCheck(t *testing.T, java *avrocheck.Java) {
	l := newAvroLoad(t, java, payTable)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "scott" || password != "tiger" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		l.registry.ServeHTTP(w, r)
	}))
	defer server.Close()
	l.registry.URL = server.URL
	l.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	l.commit(insertPay("1", "2"))
	const ca, login = "kafka~avro~ca~ca.pem", "kafka~avro~login~scott~tiger"
	check := func(lines ...string) program.Result {
		l.toFake("record", lines...)
		return l.Run("check", "--connect", "load.ini")
	}
	check("kafka~avro~ca~tables.sql").Want(t, 2, "load.ini:4", "holds no certificate")
	check(ca).Want(t, 1, "HTTP 401", "kafka~avro~login")
	check(ca, login, "kafka~avro~register~no").Want(t, 1, "HR.PAY-key", "HR.PAY-value", "HR.PAY-event-key", `"name":"PAY_Row"`)
	result := check(ca, login)
	if result.Want(t, 0); !strings.Contains(result.Stdout, "Write, which only a run can test") {
		t.Errorf("the registry's rights are not in:\n%s", result.Stdout)
	}
	l.wantSubjects()
	l.run(0)
	check(ca, login, "kafka~avro~register~no").Want(t, 0)
	check(ca, login, "kafka~avro~numbers~string").Want(t, 1, "HR.PAY-key", "HR.PAY-value", "MISSING_UNION_BRANCH")
	check(ca, login, "kafka~avro~namespace~other").Want(t, 1, "another partition")

	l.Write("tables.sql", `CREATE TABLE HR.PAY (A$ DATE, A# DATE);`)
	l.Run("check", "load.ini").Want(t, 2, `"A$" and "A#"`, "kafka~avro~names~escaped")
}

func avroFiles(t *testing.T, java *avrocheck.Java) {
	l := newAvroLoad(t, java, payTable, daysTable)
	const output = "output~file~synch~{table}-{n}.avro~record~Avro"
	l.control(output)
	l.commit(insertPay("1", "2"))
	l.commit(`ALTER TABLE HR.PAY ADD (NOTE VARCHAR2(9))`)
	l.commit(`insert into "HR"."PAY"("ID","AMOUNT","NOTE") values ('2','3','new')`)
	l.run(0)
	l.commit(`insert into "HR"."DAYS"("DAY") values (TO_DATE('1500-02-29 00:00:00', 'YYYY-MM-DD HH24:MI:SS'))`)
	l.run(1, "Julian", "kafka~avro~times~string")
	l.control(output, "kafka~avro~times~string")
	l.run(0)
	l.wantFiles("insert DAYS map[DAY:1500-02-29T00:00:00]", "insert PAY map[AMOUNT:2 ID:1]", "ddl PAY", "insert PAY map[AMOUNT:3 ID:2 NOTE:new]")
}
