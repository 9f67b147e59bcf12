package regress

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
)

// Lines of Java properties files. STORES is a logical name.
const (
	overTLS   = "security.protocol=SSL\nssl.truststore.location=/stores/trust.jks\n"
	overSASL  = "security.protocol=SASL_SSL\nssl.truststore.location=STORES:trust.jks\n"
	jksKeys   = "ssl.keystore.location=/stores/client.jks\nssl.keystore.password=" + kafkarig.StorePassword + "\nssl.key.password=" + kafkarig.KeyPassword + "\n"
	teamsFile = "bootstrap.servers=old.example.com:9092\nacks=all\nretries=2147483647\ntransactional.id=billing\ndelivery.timeout.ms=120000\n" +
		"key.serializer=org.apache.kafka.common.serialization.StringSerializer\nbuffer.memory=33554432\nmax.request.size=1048576\n" +
		"batch.size=16384\ncompression.type=lz4\ngroup.id=billing\nssl.enabled.protocols=TLSv1.2,TLSv1.3\n"
)

func saslLogin(mechanism, module, password string) string {
	return "sasl.mechanism=" + mechanism + "\nsasl.jaas.config=org.apache.kafka.common.security." + module + " required \\\n" +
		`  username="` + kafkarig.User + `" \` + "\n" + `  password="` + password + `";` + "\n"
}

// securedLoad is a load whose every output is searched for secrets.
type securedLoad struct{ *load }

func newSecuredLoad(t *testing.T, name, kafkaModel, address, properties string, more ...string) securedLoad {
	t.Helper()
	work := model.Awkward(5, 200)
	work.KeyChanges = 0
	lines := append(toKafka(&kafkarig.Broker{Address: address}, name, kafkaModel), "java~properties~kafka.properties")
	l := newLoad(t, work, redolog.Awkward(5), append(lines, more...)...)
	l.Write("kafka.properties", properties)
	return securedLoad{l}
}

func (l securedLoad) do(args ...string) program.Result {
	l.t.Helper()
	result := l.Run(append(args, "load.ini")...)
	if all := result.Stdout + result.Stderr; strings.Contains(all, kafkarig.Marker) || strings.Contains(all, "PRIVATE KEY") {
		l.t.Fatalf("%v shows a secret:\n%s", args, all)
	}
	return result
}

// starter starts a subtest.
type starter func(name string, test func(*testing.T))

// sideBySide runs subtests several at a time. They mostly wait, and t.Parallel
// would allow only one for each core, and none that sets the environment.
func sideBySide(t *testing.T) (run starter, wait func()) {
	var group sync.WaitGroup
	turns := make(chan struct{}, 6)
	return func(name string, test func(*testing.T)) {
		turns <- struct{}{}
		group.Go(func() {
			defer func() { <-turns }()
			t.Run(name, test)
		})
	}, group.Wait
}

func TestSecuredKafka(t *testing.T) {
	broker := kafkarig.StartSecured(t)
	t.Setenv("STORES", broker.Dir)
	broker.Allow(t, "topic", "in*", "All")
	broker.Allow(t, "topic", "redoload.in*", "All")
	broker.Allow(t, "transactional-id", "redoload.in*", "All")
	run, wait := sideBySide(t)
	defer wait()
	run("the published lines deliver Avro", func(t *testing.T) { publishedKafkaLines(t, broker) })
	testLogins(t, run, broker)
	run("a registry that demands a certificate", func(t *testing.T) { securedRegistry(t, broker) })
	for _, name := range []string{"Flush", "Transaction", "ExactlyOnce"} {
		run("rights under "+name, func(t *testing.T) { testRights(t, broker, name) })
	}
	run("a topic's reader", func(t *testing.T) { testSecuredReader(t, broker) })
	run("all failures in one check", func(t *testing.T) {
		createTopic(t, broker, "redoload.inept")
		l := newSecuredLoad(t, "inept", "ExactlyOnce", broker.TLS, overTLS+jksKeys, "kafka~create~no")
		result := l.do("check", "--connect")
		result.Want(t, 1, "redoload.inept has cleanup.policy=delete")
		for _, table := range []string{"T1", "T2", "T3", "KEYLESS"} {
			result.Want(t, 1, "has no topic inept."+table+", and kafka~create is no")
		}
		l = newSecuredLoad(t, "inflated", "Flush", broker.TLS, overTLS+jksKeys, "kafka~create~yes~1~3")
		l.do("check", "--connect").Want(t, 1, "replication factor", "kafka~create~yes~PARTITIONS~REPLICAS")
	})
	run("a check fences nobody", func(t *testing.T) {
		running, err := kgo.NewClient(kgo.SeedBrokers(broker.Address), kgo.TransactionalID("redoload.inuse"))
		l := newSecuredLoad(t, "inuse", "ExactlyOnce", broker.TLS, overTLS+jksKeys)
		l.Must(err)
		defer running.Close()
		createTopic(t, broker, "busy")
		l.Must(running.BeginTransaction())
		l.Must(running.ProduceSync(t.Context(), &kgo.Record{Topic: "busy"}).FirstErr())
		l.do("check", "--connect").Want(t, 0)
		l.Must(running.EndTransaction(t.Context(), kgo.TryCommit))
		all, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), running)
		l.Must(err)
		for _, topic := range all.Topics {
			if strings.Contains(*topic.Topic, "inuse") {
				t.Errorf("the check made topic %s", *topic.Topic)
			}
		}
	})
	// These come last, when no JVM is starting: a diagnosis gives the broker only seconds to answer.
	testFailedConnections(t, run, broker)
}

func createTopic(t *testing.T, broker *kafkarig.Secured, name string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Address))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	request := kmsg.CreateTopicsRequest{TimeoutMillis: 60_000, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 1, ReplicationFactor: 1}}}
	if made, err := request.RequestWith(t.Context(), client); err != nil || made.Topics[0].ErrorCode != 0 {
		t.Fatalf("create %s: %+v, %v", name, made, err)
	}
}

func testLogins(t *testing.T, run starter, broker *kafkarig.Secured) {
	inline := func(name string) string {
		text, err := os.ReadFile(broker.Path(name))
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\n", " \\\n") + "\n"
	}
	for _, c := range []struct{ name, address, properties, line string }{
		{"JKS", broker.TLS, overTLS + jksKeys + teamsFile, ""},
		{"PKCS12", broker.TLS, "security.protocol=SSL\nssl.truststore.location=/stores/trust.p12\nssl.keystore.location=/stores/client.p12\n" +
			"ssl.keystore.password=" + kafkarig.StorePassword, "kafka~property~ssl.truststore.password~" + kafkarig.StorePassword},
		{"PEM", broker.TLS, "security.protocol=ssl\nssl.truststore.location=/stores/ca.pem\nssl.keystore.type=PEM\nssl.keystore.location=/stores/client.pem", ""},
		{"inline", broker.TLS, "security.protocol=SSL\nssl.truststore.certificates=" + inline("ca.pem") +
			"ssl.keystore.key=" + inline("client.pem") + "ssl.keystore.certificate.chain=" + inline("client.pem"), ""},
		{"Intermediate", broker.TLS, overTLS + "ssl.keystore.location=/stores/branch-client.pem", ""},
		{"PLAIN", broker.SASL, overSASL + saslLogin("PLAIN", "plain.PlainLoginModule", kafkarig.Password), ""},
		{"SCRAM256", broker.SASL, overSASL + saslLogin("SCRAM-SHA-256", "scram.ScramLoginModule", kafkarig.Password), ""},
		{"SCRAM512", broker.SASL, overSASL + saslLogin("SCRAM-SHA-512", "scram.ScramLoginModule", kafkarig.Password), ""},
		{"Validation", broker.SASL, overSASL + "sasl.mechanism=PLAIN", "Validation~" + kafkarig.User + "~" + kafkarig.Password},
	} {
		run("login "+c.name, func(t *testing.T) {
			l := newSecuredLoad(t, "in"+c.name, "ExactlyOnce", c.address, c.properties, c.line)
			if c.name == "JKS" {
				notes := l.do("check").Stdout
				for _, fact := range []string{"kafka.properties:6:1: Kafka property bootstrap.servers is ignored", "transactional.id is ignored", "ssl.enabled.protocols is ignored"} {
					if !strings.Contains(notes, fact) || strings.Contains(notes, "billing") {
						t.Fatalf("want %q, and no value, in:\n%s", fact, notes)
					}
				}
			}
			l.do("run").Want(t, 0, "200 rows")
			l.wantTopics(broker.Broker, "in"+c.name)
		})
	}
}

func testFailedConnections(t *testing.T, run starter, broker *kafkarig.Secured) {
	wrong, scram := "wrong-"+kafkarig.Marker, "scram.ScramLoginModule"
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client, secret, _ := r.BasicAuth()
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = fmt.Fprintf(w, `{"error":"invalid_client","error_description":"%s is not %s"}`, client, secret)
	}))
	t.Cleanup(tokens.Close)
	for _, c := range []struct{ name, address, properties, cause, cure string }{
		{"unknown authority", broker.TLS, "security.protocol=SSL\nssl.truststore.location=/stores/stranger-ca.pem", "authority that is not trusted, CN=ca", "ssl.truststore.location"},
		{"no trust store", broker.TLS, "security.protocol=SSL", "authority that is not trusted", "ssl.truststore.location"},
		{"no root", broker.Branch, "security.protocol=SSL\nssl.truststore.location=/stores/branch-ca.pem", "CN=branch-ca in the trust store, which is not a root", "give the root"},
		{"wrong host name", broker.Elsewhere, overTLS, "is for another host", "ssl.endpoint.identification.algorithm"},
		{"expired broker", broker.Expired, overTLS, "has expired", "renewed"},
		{"no client certificate", broker.TLS, overTLS, "demands a client certificate", "ssl.keystore.location"},
		{"strange client", broker.TLS, overTLS + "ssl.keystore.location=/stores/stranger.pem", "does not accept the client certificate", "broker's trust store"},
		{"expired client", broker.TLS, overTLS + "ssl.keystore.location=/stores/expired.pem", "is valid only from", "renew"},
		{"plain on TLS", broker.TLS, "", "speaks TLS", "set security.protocol to SSL"},
		{"TLS on plain", broker.Address, overTLS, "speaks without TLS", "set security.protocol to PLAINTEXT"},
		{"no login", broker.SASL, overTLS, "demands a SASL login", "set security.protocol to SASL_SSL"},
		{"needless login", broker.TLS, overSASL + jksKeys + saslLogin("SCRAM-SHA-256", scram, wrong), "takes no SASL login", "set security.protocol to SSL"},
		{"wrong PLAIN password", broker.SASL, overSASL + saslLogin("PLAIN", "plain.PlainLoginModule", wrong), "Invalid username or password", "sasl.jaas.config"},
		{"wrong SCRAM password", broker.SASL, overSASL + saslLogin("SCRAM-SHA-512", scram, wrong), "invalid credentials", "sasl.jaas.config"},
		{"wrong client secret", broker.SASL, overSASL + "sasl.oauthbearer.token.endpoint.url=" + tokens.URL +
			"\nsasl.jaas.config=a.OAuthBearerLoginModule required clientId=app clientSecret=" + wrong + ";", "app is not ***", "client id, secret"},
		{"wrong mechanism", broker.SASL, overSASL + "sasl.mechanism=OAUTHBEARER\nenable.sasl.oauthbearer.unsecure.jwt=true\nsasl.oauthbearer.config=principal=a",
			"SCRAM-SHA-512", "set sasl.mechanism"},
	} {
		run(c.name, func(t *testing.T) {
			l := newSecuredLoad(t, "out", "Transaction", c.address, c.properties)
			l.do("run").Want(t, 1, c.cause, c.cure)
			l.do("check", "--connect").Want(t, 1, c.cause, c.cure)
		})
	}
	run("the cures for a host name and a root work", func(t *testing.T) {
		newSecuredLoad(t, "out", "Flush", broker.Elsewhere, overTLS+"ssl.endpoint.identification.algorithm=").do("check", "--connect").Want(t, 0)
		newSecuredLoad(t, "out", "Flush", broker.Branch, overTLS).do("check", "--connect").Want(t, 0)
	})
}

// testRights starts without any right, and gives just those that the check asks for.
func testRights(t *testing.T, broker *kafkarig.Secured, name string) {
	l := newSecuredLoad(t, name, name, broker.SASL, overSASL+saslLogin("PLAIN", "plain.PlainLoginModule", kafkarig.Password))
	l.do("run").Want(t, 1, "uthorization failed", "cure:")
	result := l.do("check", "--connect")
	for _, table := range []string{"T1", "T2", "T3", "KEYLESS"} {
		result.Want(t, 1, "User:loader lacks Write, Read, DescribeConfigs, Create on topic "+name+"."+table)
	}
	if strings.Contains(result.Stdout, "not tested: Write on transactional id redoload."+name) == (name == "Flush") {
		t.Fatalf("got:\n%s", result.Stdout)
	}
	grants := regexp.MustCompile(`kafka-acls.sh .* --allow-principal 'User:loader' --operation (.*) --(topic|transactional-id) '(.*)'`)
	for _, grant := range grants.FindAllStringSubmatch(result.Stdout+result.Stderr, -1) {
		operations := strings.Split(grant[1], " --operation ")
		for _, operation := range operations {
			if !regexp.MustCompile(`(?m)^rights .*\b` + operation + `\b`).MatchString(result.Stdout) {
				t.Fatalf("%s is not among the listed rights:\n%s", operation, result.Stdout)
			}
		}
		broker.Allow(t, grant[2], grant[3], operations...)
	}
	l.do("check", "--connect").Want(t, 0)
	l.do("run").Want(t, 0, "200 rows")
	l.do("run").Want(t, 0, " 0 rows")
	l.do("check", "--connect").Want(t, 0)
	l.wantTopics(broker.Broker, name)

	topic := "half" + name + ".T1"
	createTopic(t, broker, topic)
	broker.Allow(t, "topic", "half"+name+"*", "Read")
	l = newSecuredLoad(t, "half"+name, name, broker.TLS, overTLS+jksKeys)
	l.do("check", "--connect").Want(t, 1, "User:CN=loader lacks Write, DescribeConfigs on topic "+topic+"\n",
		"lacks DescribeConfigs, Create on topic half"+name+".T2\n")
}
