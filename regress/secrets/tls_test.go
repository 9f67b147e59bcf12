package secrets

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/oraclerig/tns"
	"github.com/redoload/redoload/regress/oracletarget"
	"github.com/redoload/redoload/regress/registryrig"
)

// The connections that are not here have such tests beside their servers: TestTLS in loader/oracle/session,
// TestSecuredKafka, TestOnPostgres, TestMariaDB and TestSQLServerLogins.

// All servers listen on loopback. Elsewhere is only ever a name in a certificate.
const loopback, elsewhere = "127.0.0.1", "elsewhere.invalid"

func certificateFor(host string) *x509.Certificate {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: host}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0)}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	return template
}

// selfSigned writes a certificate that is its own authority to given.pem, and returns a server's settings with it.
func (s *site) selfSigned(host string) *tls.Config {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.Must(err)
	template := certificateFor(host)
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	s.Must(err)
	s.Write("given.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
}

// standing is how a server's certificate stands to the one that the control file trusts, given.pem.
type standing struct {
	name, host string
	trusted    bool
}

func standings() []standing {
	return []standing{{"sound", loopback, true}, {"untrusted", loopback, false}, {"of another host", elsewhere, true}}
}

func (c standing) sound() bool { return c.trusted && c.host == loopback }

func (c standing) serve(s *site) *tls.Config {
	config := s.selfSigned(c.host)
	if !c.trusted {
		s.selfSigned(c.host)
	}
	return config
}

func TestHTTPSServersAreVerified(t *testing.T) {
	t.Parallel()
	avro := func(r trial, url string, more ...string) []string {
		return append(more, "output~kafka~synch~"+kafkarig.Fake(r.t)+"~record~Avro", "kafka~Model~Flush", "kafka~avro~SchemaRegistry~"+url, "kafka~avro~ca~given.pem")
	}
	for name, kind := range map[string]struct {
		lines func(r trial, url string) []string
		// anyHost says that the lines waive the name, and fails that the run does even with a sound server.
		registry, anyHost, fails bool
	}{
		"API":      {lines: func(_ trial, url string) []string { return []string{"output~api~synch~" + url, "api~ca~given.pem"} }},
		"registry": {registry: true, lines: func(r trial, url string) []string { return avro(r, url) }},
		"registry of any name": {registry: true, anyHost: true, lines: func(r trial, url string) []string {
			return avro(r, url, r.inProperties("schema.registry.ssl.endpoint.identification.algorithm="))
		}},
		"token server": {fails: true, lines: func(r trial, url string) []string {
			return []string{"output~kafka~synch~" + r.broker(), "kafka~property~https.ca.location~given.pem", r.inProperties("security.protocol=SASL_PLAINTEXT",
				"sasl.oauthbearer.token.endpoint.url="+url, jaas("a.OAuthBearerLoginModule", "clientId=loader clientSecret"))}
		}},
	} {
		for _, c := range standings() {
			t.Run(name+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				r, registry := trial{newSite(t), refused}, registryrig.Start(t, nil)
				var reached atomic.Bool
				server := newServer(t, http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
					if reached.Store(true); kind.registry {
						registry.ServeHTTP(w, in)
					} else if kind.fails {
						http.Error(w, "invalid_client", http.StatusUnauthorized)
					}
				}))
				server.TLS = c.serve(r.site)
				server.StartTLS()
				r.Write(control, append(kind.lines(r, server.URL), r.fromRedo(parts), "Output_Failure~10ms~1")...)
				result, want := r.run("run FILE"), c.sound() || c.trusted && kind.anyHost
				switch {
				case reached.Load() != want:
					t.Errorf("a request has come: %t\n%s", !want, result.Stderr)
				case !want:
					result.Want(t, 1, "certificate")
				case !kind.fails:
					result.Want(t, 0)
				}
			})
		}
	}
}

func TestBrokerOfASourceTopicIsVerified(t *testing.T) {
	t.Parallel()
	for _, c := range standings() {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := trial{newSite(t), accepted}
			r.Write(control, "input~kafka~changes", "kafka~connect~"+r.broker(kfake.TLS(c.serve(r.site))), "Table~SHOP.PART", toFile, "Input_Failure~10ms~1",
				r.inProperties("security.protocol=SASL_SSL", "ssl.truststore.location=given.pem", jaas("a.PlainLoginModule", "username=loader password")))
			if result := r.run("run FILE"); c.sound() {
				result.Want(t, 75, "holds no table definitions yet")
			} else {
				result.Want(t, 1, map[bool]string{false: "is not trusted", true: "is for another host"}[c.trusted])
			}
		})
	}
}

func TestOracleTargetIsVerified(t *testing.T) {
	t.Parallel()
	for _, c := range standings() {
		t.Run(c.name, func(t *testing.T) {
			r := trial{newSite(t), accepted}
			authority, err := tns.NewAuthority()
			r.Must(err)
			config, err := authority.ServerTLSAs(certificateFor(c.host), false)
			if r.Must(err); !c.trusted {
				authority, err = tns.NewAuthority()
				r.Must(err)
			}
			r.Must(authority.WriteWallet(r.folder("given-wallet"), false))
			server, err := oracletarget.Start(r.folder("oracle"), tns.Options{TLS: config})
			r.Must(err)
			defer server.Close()
			r.Write(control, r.fromRedo(parts), "output~sql~synch~oracle://"+login(oracletarget.Password)+"@"+server.Address()+"/S?wallet=given-wallet")
			if result := r.run("run FILE"); c.sound() {
				result.Want(t, 0)
			} else {
				result.Want(t, 1, "certificate")
			}
		})
	}
}
