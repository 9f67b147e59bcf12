package kafkarig

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/redoload/redoload/regress/require"
)

// The one client, and its secrets. Each secret holds Marker, so that a test can look for leaks.
const (
	User          = "loader"
	Marker        = "s3cr3t"
	Password      = "login-" + Marker
	StorePassword = "store-" + Marker
	KeyPassword   = "key-" + Marker
)

// Stores is a folder of keys and certificates, signed by one authority:
//
//	ca.pem, trust.jks, trust.p12  the authority
//	client.pem                    User's key and chain, not encrypted
//	client.jks, client.p12        the same; only in client.jks is the key under KeyPassword
//	stranger.pem                  a key and chain of another authority, whose certificate is stranger-ca.pem
//	server.pem                    for 127.0.0.1; also expired.pem, and elsewhere.pem for another host
//	branch.pem, branch-client.pem for 127.0.0.1 and for User, from the intermediate authority in branch-ca.pem
//
// keytool writes the JKS and PKCS12 files, under StorePassword.
type Stores struct {
	Dir string
	// Server is the TLS set-up of a server on 127.0.0.1 that can verify User's certificate.
	// It demands none until ClientAuth is set.
	Server *tls.Config
}

// Path returns the path of one of the files.
func (s *Stores) Path(name string) string { return filepath.Join(s.Dir, name) }

// NewStores makes the files. They go away with the test.
func NewStores(t testing.TB) *Stores {
	t.Helper()
	s := &Stores{Dir: t.TempDir()}
	day := 24 * time.Hour
	ca, other := s.issue(t, "ca", nil, day, ""), s.issue(t, "stranger-ca", nil, day, "")
	s.issue(t, "stranger", other, day, "")
	s.issue(t, "expired", ca, -day, "127.0.0.1")
	s.issue(t, "elsewhere", ca, day, "192.0.2.1")
	branch := s.issue(t, "branch-ca", ca, day, "")
	s.issue(t, "branch", branch, day, "127.0.0.1")
	s.issue(t, "branch-client", branch, day, "")
	s.Server = &tls.Config{Certificates: []tls.Certificate{*s.issue(t, "server", ca, day, "127.0.0.1")}, ClientCAs: x509.NewCertPool()}
	s.Server.ClientCAs.AddCert(ca.Leaf)

	client := s.issue(t, "client", ca, day, "")
	seed, err := pkcs12.Modern2023.Encode(client.PrivateKey, client.Leaf, []*x509.Certificate{ca.Leaf}, StorePassword)
	must(t, err)
	must(t, os.WriteFile(s.Path("seed.p12"), seed, 0o600))
	trust := []string{"-importcert", "-alias", "ca", "-file", "ca.pem", "-storepass", StorePassword}
	keys := []string{
		"-importkeystore", "-srckeystore", "seed.p12", "-srcstorepass", StorePassword, "-srcalias", "1",
		"-destalias", User, "-deststorepass", StorePassword,
	}
	var group sync.WaitGroup
	for _, args := range [][]string{
		append(trust, "-keystore", "trust.jks", "-storetype", "JKS"),
		append(trust, "-keystore", "trust.p12", "-storetype", "PKCS12"),
		append(keys, "-destkeystore", "client.jks", "-deststoretype", "JKS", "-destkeypass", KeyPassword),
		append(keys, "-destkeystore", "client.p12", "-deststoretype", "PKCS12"),
	} {
		cmd := s.Keytool(t, args...)
		group.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %v\n%s", cmd, err, out)
			}
		})
	}
	if group.Wait(); t.Failed() {
		t.FailNow()
	}
	return s
}

// Keytool returns a call of keytool in the folder.
func (s *Stores) Keytool(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	keytool := require.Program(t, "keytool", "install a JDK of version 17 or later")
	cmd := exec.Command(keytool, append([]string{"-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-noprompt"}, args...)...)
	cmd.Dir = s.Dir
	return cmd
}

// issue writes NAME.pem. A name that ends in "ca" makes an authority, and otherwise no address makes a certificate of User.
func (s *Stores) issue(t testing.TB, name string, signer *tls.Certificate, life time.Duration, address string) *tls.Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().AddDate(0, 0, -7), NotAfter: time.Now().Add(life),
		IsCA: strings.HasSuffix(name, "ca"), BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
	}
	switch {
	case template.IsCA:
		template.KeyUsage = x509.KeyUsageCertSign
		signer = cmp.Or(signer, &tls.Certificate{Leaf: template, PrivateKey: key})
	case address == "":
		template.Subject.CommonName = User
	default:
		template.IPAddresses = []net.IP{net.ParseIP(address)}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	must(t, err)
	made := &tls.Certificate{Certificate: append([][]byte{der}, signer.Certificate...), PrivateKey: key}
	made.Leaf, err = x509.ParseCertificate(der)
	must(t, err)
	var text []byte
	if !template.IsCA {
		der, err := x509.MarshalPKCS8PrivateKey(key)
		must(t, err)
		text = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	}
	for _, der := range made.Certificate {
		if text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...); template.IsCA {
			break
		}
	}
	must(t, os.WriteFile(s.Path(name+".pem"), text, 0o600))
	return made
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
