package broker

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/trust"
)

const (
	unverified = "certificate verify failed"
	// clientAlert matches the TLS alerts by which a server refuses a client's certificate.
	clientAlert = `SSL alert number (4[2-68]|116)\b`
	// tokenUnverified matches curl's words for a certificate of the token server that does not hold.
	tokenUnverified = `SSL certificate problem|SSL: (no alternative )?certificate subject name`
	// visitLimit bounds one connection of Diagnose.
	visitLimit = 3 * time.Second
)

// IsRefusal reports whether a client's event says that a broker and the client
// would not have each other. A connection that broke during the login is no refusal.
func IsRefusal(notice error) bool {
	event, _ := errors.AsType[kafka.Error](notice)
	text := event.String()
	if event.Code() == kafka.ErrAuthentication && LacksToken(notice) { // it quotes the server's answer, without its status
		return regexp.MustCompile(`invalid_(client|grant|scope|request)|unauthorized_client|access_denied|\b40[013]\b|` + tokenUnverified).MatchString(text)
	}
	return event.Code() == kafka.ErrAuthentication && !strings.Contains(text, "Local: ") ||
		strings.Contains(text, unverified) || regexp.MustCompile(clientAlert).MatchString(text)
}

// LacksToken reports whether an event says that the client got no OAuth token. It then tries no broker.
func LacksToken(notice error) bool { return strings.Contains(notice.Error(), "Failed to acquire") }

// Diagnose returns the cause and the cure for a client that gets no answer, or nil if
// waiting may help. notice is the client's last trouble with a connection. Where that
// says too little, Diagnose visits the brokers itself, without any secret.
func (s *Settings) Diagnose(ctx context.Context, notice error) *change.Error {
	if !IsRefusal(notice) {
		return s.wrongProtocol(ctx)
	}
	text := s.WithoutSecrets(notice.Error())
	switch {
	case LacksToken(notice) && regexp.MustCompile(tokenUnverified).MatchString(text):
		return change.Stopf("the token server's certificate cannot be verified: %s", text).
			WithCure("name its authority's PEM file with kafka~property~https.ca.location~PATH, and give %s a host name that the certificate holds", oauthURL)
	case LacksToken(notice):
		return change.Stopf("the token server refuses the client: %s", text).WithCure("correct the client id, secret and scope, or %s", oauthURL)
	case strings.Contains(text, unverified):
		return s.distrusted(ctx, text)
	case strings.Contains(text, "Unsupported SASL mechanism"):
		return change.Stopf("the broker does not offer this login: %s", text).WithCure("set %s to one that it supports", mechanism)
	case strings.Contains(text, "not valid in current SASL state"):
		return s.switchTo(strings.TrimPrefix(s.protocol(), "SASL_"), "the broker takes no SASL login on this port: "+text)
	case !strings.Contains(text, "SSL alert"):
		return change.Stopf("the broker refuses the login: %s", text).
			WithCure("correct the user and the password (%s, Validation, or %s and %s), or %s", jaasConfig, username, password, mechanism)
	case s.certificate != nil && !isCurrent(s.certificate):
		return change.Stopf("%s: %s", validity(s.certificate), text).WithCure("renew it, or correct this host's clock")
	case s.certificate != nil || cmp.Or(s.given[keysFile], s.given["ssl.certificate.location"], s.given["ssl.certificate.pem"]).given():
		return change.Stopf("the broker does not accept the client certificate: %s", text).
			WithCure("use one from an authority in the broker's trust store, with its whole chain in the key store")
	}
	return change.Stopf("the broker demands a client certificate, and none is given: %s", text).WithCure("set %s and %s", keysFile, keysPassword)
}

// distrusted finds out why a broker's certificate failed: librdkafka has one text for all causes.
func (s *Settings) distrusted(ctx context.Context, notice string) *change.Error {
	const trustCure = "give the root certificate of its authority in " + trustFile + " (or ssl.ca.location)"
	address := regexp.MustCompile(`://([^/]+)/|$`).FindStringSubmatch(notice)[1]
	chain := visit(ctx, address, true).chain
	if len(chain) == 0 {
		return change.Stopf("the broker's certificate cannot be verified: %s", notice).WithCure(trustCure + ", and check its dates and host names")
	}
	of, leaf := "the certificate of broker "+address, chain[0]
	host, _, _ := net.SplitHostPort(address)
	trusted, err := leaf.Verify(x509.VerifyOptions{Roots: s.roots(), Intermediates: poolOf(chain[1:])})
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	switch wrongHost := leaf.VerifyHostname(host); {
	case !isCurrent(leaf):
		return change.Stopf("%s has expired or is not valid yet: it holds from %s", of, period(leaf)).WithCure("have it renewed, or correct this host's clock")
	case unknown:
		return change.Stopf("%s is from an authority that is not trusted, %s", of, chain[len(chain)-1].Issuer).WithCure(trustCure)
	case wrongHost != nil && !strings.EqualFold(s.given[hostCheck].Value, "none"):
		return change.Stopf("%s is for another host: %w", of, wrongHost).WithCure(
			"connect by a name that it has, or have it made for this one; an empty %s turns the check off", hostCheck)
	case err == nil && !isRoot(trusted[0][len(trusted[0])-1]):
		return change.Stopf("%s leads to %s in the trust store, which is not a root: Java takes that, but OpenSSL does not",
			of, trusted[0][len(trusted[0])-1].Subject).WithCure(trustCure)
	}
	return change.Stopf("%s cannot be verified: %w", of, cmp.Or(err, errors.New(notice))).WithCure(trustCure)
}

func isRoot(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, c.RawIssuer) }

// roots returns the authorities that librdkafka was given, or nil for the system's.
func (s *Settings) roots() *x509.CertPool {
	text, _ := s.common["ssl.ca.pem"].(string)
	data := []byte(text)
	if path, named := s.common["ssl.ca.location"].(string); named {
		data, _ = grammar.ReadFile(path) // it may be a folder
	}
	if pool := x509.NewCertPool(); pool.AppendCertsFromPEM(data) {
		return pool
	}
	return nil
}

// wrongProtocol finds brokers that speak another security.protocol: they just hang up.
func (s *Settings) wrongProtocol(ctx context.Context) (wrong *change.Error) {
	for address := range strings.SplitSeq(s.common["bootstrap.servers"].(string), ",") {
		found, secure := visit(ctx, address, s.usesTLS()), s.usesTLS()
		if found.connected && !found.kafka && found.chain == nil {
			if found, secure = visit(ctx, address, !secure), !secure; secure && found.chain == nil || !secure && !found.kafka {
				continue
			}
		} else if !found.connected {
			continue
		} else if found.mechanisms == nil || s.usesSASL() {
			return nil
		}
		needed, how := "PLAINTEXT", "without TLS"
		if secure {
			needed, how = "SSL", "TLS"
		}
		if found.mechanisms != nil {
			needed, how = "SASL_"+needed, how+", and demands a SASL login ("+strings.Join(found.mechanisms, ", ")+")"
		}
		wrong = cmp.Or(wrong, s.switchTo(needed, fmt.Sprintf("broker %s speaks %s", address, how)))
	}
	return wrong
}

func (s *Settings) switchTo(needed, cause string) *change.Error {
	return change.Stopf("%s is %s, but %s", protocol, s.protocol(), cause).
		WithCure("set %s to %s, or name the brokers' port for %s in kafka~connect", protocol, needed, s.protocol())
}

// listener is what a visit learnt of a port.
type listener struct {
	connected, kafka bool
	chain            []*x509.Certificate
	// mechanisms is nil where no SASL login is demanded.
	mechanisms []string
}

// visit asks a port for its SASL mechanisms, as anyone may before a login.
func visit(ctx context.Context, address string, secure bool) (found listener) {
	ctx, cancel := context.WithTimeout(ctx, visitLimit)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return found
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	conn := socket
	if secure { // the certificate is only looked at
		host, _, _ := net.SplitHostPort(address)
		conn = tls.Client(socket, &tls.Config{ServerName: host, InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
			found.chain = state.PeerCertificates
			return nil
		}})
	}
	// SaslHandshake version 1, with correlation id RDLD, no client id and no mechanism.
	const request, id = "\x00\x00\x00\x0c\x00\x11\x00\x01RDLD\x00\x00\x00\x00", "RDLD"
	head := make([]byte, 14) // size, id, error code, number of mechanisms
	if _, err = io.WriteString(conn, request); err == nil {
		_, err = io.ReadFull(conn, head)
	}
	found.connected = ctx.Err() == nil // one that hangs tells nothing
	if found.kafka = err == nil && string(head[4:8]) == id; !found.kafka {
		return found
	}
	for range min(binary.BigEndian.Uint32(head[10:]), 16) {
		var size uint16
		_ = binary.Read(conn, binary.BigEndian, &size) // a cut answer gives fewer names
		if name, _ := io.ReadAll(io.LimitReader(conn, int64(size))); len(name) > 0 {
			found.mechanisms = append(found.mechanisms, string(name))
		}
	}
	return found
}

// WithoutSecrets hides the login's secrets in a text that a server had a hand in.
func (s *Settings) WithoutSecrets(text string) string {
	for user, name := range map[string]string{username: password, oauthClient: oauthSecret} {
		if secret := s.given[name].Value; len(secret) > 3 { // a shorter one would match by chance
			text = trust.Hide(text, secret, base64.StdEncoding.EncodeToString([]byte(s.given[user].Value+":"+secret)))
		}
	}
	return text
}
