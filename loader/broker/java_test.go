package broker

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/jars"
)

const (
	sasl  = "security.protocol=SASL_SSL\n"
	plain = sasl + "sasl.jaas.config=a.PlainLoginModule required "
	avro  = "output~kafka~synch~k:9092~record~Avro"
)

// load reads a control file with these lines, which names dir/java.properties.
func load(t *testing.T, dir, properties string, lines ...string) (*Settings, error) {
	t.Helper()
	if len(lines) == 0 || !strings.HasPrefix(lines[0], "output~") {
		lines = append(lines, "output~kafka~synch~k:9092")
	}
	write(t, dir, "java.properties", properties)
	write(t, dir, "a.ini", "input~redo~logs\nDictionary~d.json\nTable~HR.*\njava~properties~java.properties\n"+strings.Join(lines, "\n"))
	plan, err := grammar.Load(filepath.Join(dir, "a.ini"))
	if err != nil {
		t.Fatal(err)
	}
	s, err := New("a", plan.Output)
	if err == nil {
		err = s.Check("id")
	}
	return s, err
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantMistake(t *testing.T, err error, fact string) {
	t.Helper()
	if change.KindOf(err) != change.Misconfigured || !strings.Contains(err.Error(), fact) || strings.Contains(err.Error(), "s3cr3t") {
		t.Errorf("got %v, want %q and no secret", err, fact)
	}
}

func TestTranslation(t *testing.T) {
	for _, c := range []struct{ properties, line, name, want string }{
		{"max.request.size=2000000", "", messageBytes, "2000000"},
		{"", "kafka~property~buffer.memory~1048577", queueKBytes, "1025"},
		{"send.buffer.bytes=-1", "", "socket.send.buffer.bytes", "0"},
		{"batch.size=0", "", batchBytes, "524288"},
		{"ssl.endpoint.identification.algorithm=", "", hostCheck, "none"},
		{"reconnect.backoff.ms=5000", "", "reconnect.backoff.max.ms", "5000"},
		{"delivery.timeout.ms=120000", "", deliveryTimeout, "<nil>"},
		{"delivery.timeout.ms=120000\ntransaction.timeout.ms=120000", "", deliveryTimeout, "120000"},
		{"bootstrap.servers=other:1", "", "bootstrap.servers", "k:9092"},
		{"transactional.id=other\ngroup.id=other", "", "group.id", "<nil>"},
		{"acks=ALL", "kafka~property~request.required.acks~-1", "acks", "-1"},
		{"", "kafka~property~session.timeout.ms~9000", "session.timeout.ms", "9000"},
		{"", "kafka~property~ssl.cipher.suites~HIGH", "ssl.cipher.suites", "HIGH"},
		{"schema.registry.url=http://r", "", "schema.registry.url", "<nil>"},
		{"\ufeffclient.id = \u00e9 \r\n# a \\\r\nlinger.ms:1", "", "client.id", "\u00e9"},
		{"# a \\\nclient.id \xe9\\u20ac\\ud83d\\ude00\\\\u0041${HOME}", "", "client.id", "\u00e9\u20ac\U0001F600\\u0041${HOME}"},
		{"client.\\\r\n  id=a\\\r\n\t#b\\", "", "client.id", "a#b"},
		{plain + `username=u password="a;b= \\"c\\\\";`, "", password, `a;b= "c\`},
		{plain + `username=u password=p;`, "Validation~u~p", mechanism, "PLAIN"},
		{sasl + "sasl.mechanism=SCRAM-SHA-256", "Validation~u~p", username, "u"},
		{sasl + "sasl.oauthbearer.token.endpoint.url=https://i/t\nsasl.login.callback.handler.class=a.OAuthBearerLoginCallbackHandler\n" +
			`sasl.jaas.config=a.OAuthBearerLoginModule required clientId="i" clientSecret="s" scope="k" extension_pool="7";`, "", oauthMethod, "oidc"},
	} {
		s, err := load(t, t.TempDir(), c.properties, c.line)
		if err != nil {
			t.Errorf("%q: %v", c.properties, err)
		} else if got := fmt.Sprint(s.Producer("id")[c.name]); got != c.want {
			t.Errorf("%q %s: %s is %q, want %q", c.properties, c.line, c.name, got, c.want)
		}
	}
}

func TestRefusedJavaProperties(t *testing.T) {
	for _, c := range []struct{ properties, line, want string }{
		{"\n#\nacks=1", "", "java.properties:3:1: Kafka property acks " + weakens},
		{"enable.idempotence=false", "", weakens},
		{"retries=0", "", weakens},
		{"max.in.flight.requests.per.connection=6", "", weakens},
		{"partitioner.ignore.keys=true", "", weakens},
		{"partitioner.class=s3cr3t.Mine", "", needsJava},
		{"", "kafka~property~interceptor.classes~s3cr3t", needsJava},
		{"config.providers.file.class=s3cr3t", "", needsJava},
		{"ssl.trustore.password=s3cr3t", "", "ssl.trustore.password is unknown"},
		{"ssl.key.password=s3cr3t1\nssl.key.password=s3cr3t2", "", "differs from ssl.key.password at"},
		{"max.request.size=5000", "kafka~property~message.max.bytes~6000", "differs from max.request.size"},
		{"client.id=a\ns3cr3t", "", "java.properties:2:1: this line is not"},
		{"MIIs3cr3t==", "", "this line is not"},
		{`ssl.key.password=s3cr3t\user`, "", "java.properties:1:1"},
		{"\xff\xfea\x00", "", "UTF-16"},
		{"", "java~properties~absent", "cannot read this properties file"},
		{sasl, "", "Kerberos"},
		{sasl + "sasl.mechanism=GSSAPI", "", "Kerberos"},
		{sasl + `sasl.jaas.config=a.Krb5LoginModule required keyTab="s3cr3t";`, "", "Kerberos"},
		{sasl + "sasl.jaas.config=s3cr3t.IAMLoginModule required;", "", needsJava},
		{sasl + "sasl.mechanism=PLAIN", "", "needs a user and a password"},
		{plain + `username=u password="s3cr3t" tokenauth=true;`, "", "option with no equivalent"},
		{plain + `username=u password="s3cr3t";`, "Validation~u~other", "another login than Validation"},
		{"", "Validation~u~s3cr3t", "security.protocol is PLAINTEXT"},
		{"securty.protocol=SASL_SSL", "", "securty.protocol is for a secured cluster, but no line sets security.protocol"},
		{"producer.security.protocol=ssl", "", "in the clear"},
		{"security.protocol=\nssl.truststore.location=trust.jks", "", "in the clear"},
		{`sasl.jaas.config=a.PlainLoginModule required username=u password="s3cr3t";`, "", "in the clear"},
		{"", "kafka~property~ssl.truststore.location~trust.jks", "in the clear"},
		{"security.protocol=SSL\nssl.truststore.location=/nowhere/trust.jks", "", "/nowhere/trust.jks: no such file"},
		{"security.protocol=SSL\nssl.truststore.location=certs\\\nssl.key.password=s3cr3t.pem", "", "no such file"},
	} {
		_, err := load(t, t.TempDir(), c.properties, c.line)
		wantMistake(t, err, c.want)
	}
}

func TestIgnoredPropertiesAreNamed(t *testing.T) {
	names := strings.Fields("key.serializer transactional.id max.block.ms block.on.buffer.full isolation.level my.application log4j.rootLogger " +
		"ssl.cipher.suites sasl.kerberos.service.name ssl.keystore.password basic.auth.user.info")
	s, err := load(t, t.TempDir(), strings.Join(names, "=s3cr3t\n")+"=s3cr3t")
	if err != nil || len(s.Notes()) != len(names) {
		t.Fatalf("got %v, %v", s, err)
	}
	for i, note := range s.Notes() {
		if note.At.Line != i+1 || !strings.Contains(note.Text, names[i]+" is ignored") || strings.Contains(note.Text, "s3cr3t") {
			t.Errorf("got %v for %s", note, names[i])
		}
	}
}

func TestWeakSecurityIsNamed(t *testing.T) {
	for _, c := range []struct{ properties, line, want string }{
		{"security.protocol=PLAINTEXT\nssl.truststore.location=trust.jks", "", "ssl.truststore.location is ignored"},
		{"", "kafka~property~ssl.ca.location~ca.pem", "ssl.ca.location is ignored"},
		{"", "kafka~property~ssl.keystore.location~client.p12", "ssl.keystore.location is ignored"},
		{"security.protocol=SSL", "kafka~property~sasl.username~u", "sasl.username is ignored"},
		{"security.protocol=SSL\nproducer.security.protocol=SSL", "", "producer.security.protocol is ignored"},
		{"security.protocol=SSL", "kafka~property~enable.ssl.certificate.verification~False", "could pose as the broker"},
		{"security.protocol=SSL\nssl.endpoint.identification.algorithm=", "", "could pose as the broker"},
	} {
		s, err := load(t, t.TempDir(), c.properties, c.line)
		if err != nil {
			t.Errorf("%+v: %v", c, err)
		} else if notes := s.Notes(); len(notes) != 1 || !strings.Contains(notes[0].Text, c.want) {
			t.Errorf("%+v gave %v", c, notes)
		}
	}
}

func TestJAAS(t *testing.T) {
	got, err := parseJAAS("/* a */ x.y.Module REQUIRED a = b // c=d\n" + `e='f"//' g="\101\t\q" h="";`)
	if diff := cmp.Diff(map[string]string{"a": "b", "e": `f"//`, "g": "A\tq", "h": ""}, got.options); err != nil || got.module != "Module" || diff != "" {
		t.Errorf("got %v, %v\n%s", got, err, diff)
	}
	for _, text := range []string{
		"", ";", "M;", "M s3cr3t;", `M required a="s3cr3t;`, "M required a=s3cr3t", "M required s3cr3t;", "M required a=;",
		"M required a=s3cr3t a=b;", "M required; N required;", "M required a=s3cr3t/b;",
	} {
		if _, err := parseJAAS(text); err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestRegistrySettings(t *testing.T) {
	const url = "schema.registry.url=http://a, https://b\n"
	urls := []string{"http://a", "https://b"}
	for properties, want := range map[string]Registry{
		"basic.auth.credentials.source=USER_INFO\nbasic.auth.user.info=u:p:q":                              {URLs: urls, User: "u", Password: "p:q"},
		plain + "username=u password=p;\nbasic.auth.credentials.source=SASL_INHERIT":                       {URLs: urls, User: "u", Password: "p"},
		"bearer.auth.token=t\nauto.register.schemas=false":                                                 {URLs: urls, Token: "t", LookupOnly: true},
		"value.subject.name.strategy=io.confluent.kafka.serializers.subject.TopicRecordNameStrategy":       {URLs: urls, ValuesByRecord: true},
		"key.subject.name.strategy=TopicRecordNameStrategy\nvalue.subject.name.strategy=TopicNameStrategy": {URLs: urls, KeysByRecord: true},
	} {
		if s, err := load(t, t.TempDir(), url+properties, avro); err != nil || !cmp.Equal(want, s.Registry()) {
			t.Errorf("%q gave %+v, %v", properties, s, err)
		}
	}
	for _, c := range []struct{ properties, line, want string }{
		{"", "", "needs a registry"},
		{"schema.registry.url=u:s3cr3t@a", "", "not a list of URLs"},
		{url, "kafka~avro~SchemaRegistry~http://c", "differs from kafka~avro~SchemaRegistry"},
		{url + "basic.auth.user.info=u:s3cr3t", "kafka~avro~login~u~p", "other login"},
		{url + "basic.auth.user.info=s3cr3t", "", "USER:PASSWORD"},
		{url + "use.latest.version=true", "", "cannot be followed"},
		{url + "value.subject.name.strategy=RecordNameStrategy", "", "or TopicRecordNameStrategy"},
		{url + "value.subject.name.strategy=TopicNameStrategy", "kafka~avro~subjects~TopicRecord", "differs from kafka~avro~subjects"},
	} {
		_, err := load(t, t.TempDir(), c.properties, avro, c.line)
		wantMistake(t, err, c.want)
	}
}

// The producer's definitions include those of SslConfigs and SaslConfigs.
const namesSource = `import org.apache.kafka.clients.*;
public class Names { public static void main(String[] args) {
  for (var all : java.util.List.of(org.apache.kafka.clients.producer.ProducerConfig.configDef(),
      org.apache.kafka.clients.consumer.ConsumerConfig.configDef(), org.apache.kafka.clients.admin.AdminClientConfig.configDef()))
    for (var key : all.configKeys().values()) System.out.println(key.name + "=" + (key.hasDefault() && key.defaultValue != null
        ? org.apache.kafka.common.config.ConfigDef.convertToString(key.defaultValue, key.type) : ""));
}}`

func TestEveryJavaNameHasARuleThatTakesItsDefault(t *testing.T) {
	java, classPath := jars.Find(t, "kafka")
	dir := t.TempDir()
	write(t, dir, "Names.java", namesSource)
	out, err := exec.Command(java, "-XX:TieredStopAtLevel=1", "-cp", classPath, filepath.Join(dir, "Names.java")).Output()
	if err != nil || strings.Count(string(out), "\n") < 200 {
		t.Fatalf("%v\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		if name, _, _ := strings.Cut(line, "="); ruleFor(name).does == 0 {
			t.Errorf("no rule for %s", name)
		} else if _, err := load(t, dir, line); err != nil {
			t.Errorf("%s%v", line, err)
		}
	}
}
