package kafkarig

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const securedProperties = `authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/
listener.name.tls.ssl.client.auth=required
listener.name.tls.ssl.truststore.type=PEM
listener.name.tls.ssl.truststore.certificates=%s
listener.name.sasl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%s="%s";
listener.name.sasl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
num.network.threads=1
`

// Secured is a Broker with more listeners, each HOST:PORT. On them, User has only the
// rights that Allow gives. The plain listener at Address has all rights.
type Secured struct {
	*Broker
	*Stores
	// TLS demands a client certificate.
	TLS string
	// SASL is SASL_SSL with PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512, for User and Password.
	SASL string
	// Expired, Elsewhere and Branch are TLS with expired.pem, elsewhere.pem and branch.pem.
	Expired, Elsewhere, Branch string
}

// StartSecured is Start for a secured broker.
func StartSecured(t testing.TB, settings ...string) *Secured {
	t.Helper()
	s := &Secured{Stores: NewStores(t)}
	inline := func(name string) string {
		text, err := os.ReadFile(s.Path(name))
		must(t, err)
		return strings.ReplaceAll(string(text), "\n", `\n`)
	}
	settings = append([]string{fmt.Sprintf(securedProperties, inline("ca.pem"), User, Password)}, settings...)
	var listeners []listener
	add := func(name, protocol, keys string) string {
		port := reservePort(t)
		listeners = append(listeners, listener{name, protocol, port})
		prefix := "listener.name." + strings.ToLower(name) + ".ssl.keystore."
		settings = append(settings, prefix+"type=PEM", prefix+"key="+inline(keys), prefix+"certificate.chain="+inline(keys))
		return port.Addr().String()
	}
	s.TLS, s.SASL = add("TLS", "SSL", "server.pem"), add("SASL", "SASL_SSL", "server.pem")
	s.Expired, s.Elsewhere = add("EXPIRED", "SSL", "expired.pem"), add("ELSEWHERE", "SSL", "elsewhere.pem")
	s.Branch = add("BRANCH", "SSL", "branch.pem")
	login := "=[name=" + User + ",password=" + Password + "]"
	s.Broker = start(t, listeners, []string{"--add-scram", "SCRAM-SHA-256" + login, "--add-scram", "SCRAM-SHA-512" + login}, settings)
	return s
}

type listener struct {
	name, protocol string
	port           net.Listener
}

// Allow gives User operations such as "Write" or "All" on a "topic" or "transactional-id",
// and waits until they hold. A name that ends in * is a prefix.
func (s *Secured) Allow(t testing.TB, resource, name string, operations ...string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Address))
	must(t, err)
	defer client.Close()
	acl := kmsg.CreateACLsRequestCreation{
		ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: "User:" + User, Host: "*", PermissionType: kmsg.ACLPermissionTypeAllow,
	}
	if prefix, cut := strings.CutSuffix(name, "*"); cut && prefix != "" {
		acl.ResourceName, acl.ResourcePatternType = prefix, kmsg.ACLResourcePatternTypePrefixed
	}
	acl.ResourceType, err = kmsg.ParseACLResourceType(resource)
	must(t, err)
	for _, operation := range operations {
		acl.Operation, err = kmsg.ParseACLOperation(operation)
		must(t, err)
		made, err := (&kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{acl}}).RequestWith(t.Context(), client)
		must(t, err)
		if code := made.Results[0].ErrorCode; code != 0 {
			t.Fatalf("allow %s on %s %s: error %d", operation, resource, name, code)
		}
	}
	// The broker learns of them from the controller, in order.
	last := kmsg.DescribeACLsRequest{
		ResourceType: acl.ResourceType, ResourceName: &acl.ResourceName, ResourcePatternType: acl.ResourcePatternType,
		Operation: acl.Operation, PermissionType: acl.PermissionType,
	}
	for deadline := time.Now().Add(startLimit); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		found, err := last.RequestWith(t.Context(), client)
		if must(t, err); len(found.Resources) > 0 {
			return
		}
	}
	t.Fatalf("the rights on %s %s did not reach the broker", resource, name)
}
