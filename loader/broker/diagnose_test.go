package broker

import (
	"net"
	"testing"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
)

// A proxy in front of a broker that restarts hangs up just as a broker of another protocol does.
func TestAnOutageIsNoRefusal(t *testing.T) {
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer proxy.Close()
	go func() {
		for conn, err := proxy.Accept(); err == nil; conn, err = proxy.Accept() {
			_ = conn.Close()
		}
	}()
	for _, value := range []string{"PLAINTEXT", "SSL"} {
		s, err := New("a", grammar.Output{Kafka: grammar.Kafka{
			Brokers: []string{proxy.Addr().String()}, Properties: []grammar.Property{{Name: protocol, Value: value}},
		}})
		if err != nil {
			t.Fatal(err)
		}
		for text, code := range map[string]kafka.ErrorCode{
			"SSL handshake failed: Disconnected: connecting to a PLAINTEXT broker listener?":       kafka.ErrTransport,
			"SASL PLAIN mechanism handshake failed: Local: Broker transport failure":               kafka.ErrAuthentication,
			"Failed to acquire SASL OAUTHBEARER token: Failed to connect to i port 443 after 0 ms": kafka.ErrAuthentication,
		} {
			if got := s.Diagnose(t.Context(), kafka.NewError(code, text, false)); got != nil {
				t.Errorf("%s, %q: %v", value, text, got)
			}
		}
	}
}
