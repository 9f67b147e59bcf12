package broker

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/require"
)

func TestStores(t *testing.T) {
	stores := kafkarig.NewStores(t)
	run := func(cmd *exec.Cmd) {
		t.Helper()
		cmd.Dir = stores.Dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd, err, out)
		}
	}
	read := func(name string) string {
		t.Helper()
		text, err := os.ReadFile(stores.Path(name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	openssl := require.Program(t, "openssl", "install OpenSSL")
	seal := []string{"pkcs8", "-topk8", "-in", "client.pem", "-passout", "pass:" + kafkarig.KeyPassword}
	run(exec.Command(openssl, append(seal, "-out", "aes.key")...))
	run(exec.Command(openssl, append(seal, "-out", "des.key", "-v1", "PBE-SHA1-3DES")...))
	run(exec.Command(openssl, "req", "-x509", "-key", "client.pem", "-subj", "/CN=old", "-set_serial", "-5", "-out", "negative.pem"))
	write(t, stores.Dir, "old.pem", read("negative.pem")+read("ca.pem"))
	chain := read("client.pem")[strings.Index(read("client.pem"), "-----BEGIN CERT"):]
	write(t, stores.Dir, "aes.pem", read("ca.pem")+chain+read("aes.key"))
	write(t, stores.Dir, "des.pem", read("des.key")+chain)
	write(t, stores.Dir, "three.pem", read("expired.pem")+read("stranger.pem")+read("client.pem"))
	write(t, stores.Dir, "rivals.pem", read("server.pem")+read("client.pem"))
	write(t, stores.Dir, "cut.pem", read("client.pem")[:len(read("client.pem"))-60])
	write(t, stores.Dir, "cut.jks", read("trust.jks")[:100])
	write(t, stores.Dir, "two.jks", read("client.p12"))
	write(t, stores.Dir, "mixed.p12", read("client.p12"))
	run(stores.Keytool(t, "-genkeypair", "-alias", "a", "-keyalg", "RSA", "-dname", "CN=other", "-keystore", "two.jks", "-storepass", kafkarig.StorePassword))
	run(stores.Keytool(t, "-importcert", "-alias", "a", "-file", "ca.pem", "-keystore", "mixed.p12", "-storepass", kafkarig.StorePassword))

	const secure, storePassword, keyPassword = "security.protocol=SSL\n", ".password=" + kafkarig.StorePassword + "\n", "ssl.key.password=" + kafkarig.KeyPassword + "\n"
	trust := func(name string) string {
		return "ssl.truststore.location=" + name + "\nssl.truststore" + storePassword
	}
	keys := func(name string) string { return "ssl.keystore.location=" + name + "\nssl.keystore" + storePassword }
	t.Setenv("KEYS", stores.Dir)

	for _, properties := range []string{
		"ssl.truststore.location=trust.jks\n" + keys("client.jks") + keyPassword,
		trust("client.jks") + keys("/keys/client.p12"),
		trust("trust.p12") + keys("two.jks"),
		trust("mixed.p12") + keys("KEYS:mixed.p12"),
		trust("ca.pem") + keys("aes.pem") + keyPassword,
		trust("ca.pem") + keys("des.pem") + keyPassword,
		trust("trust.jks") + keys("three.pem"),
		trust("old.pem") + keys("client.pem"),
	} {
		s, err := load(t, stores.Dir, secure+properties)
		if err != nil {
			t.Errorf("%s%v", properties, err)
			continue
		}
		config := s.Producer("")
		if config["ssl.key.pem"].(string)+config["ssl.certificate.pem"].(string) != read("client.pem") ||
			!strings.Contains(config["ssl.ca.pem"].(string), read("ca.pem")) || config[keysPassword] != nil {
			t.Errorf("%sgave %v", properties, config)
		}
	}
	for properties, want := range map[string]string{
		keys("client.jks"): "correct ssl.key.password",
		keys("des.pem"):    "correct ssl.key.password",
		keys("aes.pem"):    "correct ssl.key.password",
		"ssl.keystore.location=client.p12\nssl.keystore.password=s3cr3t":    "correct ssl.keystore.password",
		"ssl.truststore.location=trust.jks\nssl.truststore.password=s3cr3t": "correct ssl.truststore.password",
		"ssl.truststore.location=cut.jks":                                   "damaged",
		keys("cut.pem"):                                                     "cut short",
		keys("a.ini"):                                                       "not JKS, PKCS12 or PEM",
		keys("absent"):                                                      "no such file",
		keys("trust.jks"):                                                   "no private key",
		keys("rivals.pem"):                                                  "both CN=server and CN=loader",
		trust("aes.key"):                                                    "no certificate",
		trust("ca.pem") + "ssl.ca.location=ca.pem":                          "the same as ssl.ca.location",
	} {
		_, err := load(t, stores.Dir, secure+properties)
		wantMistake(t, err, want)
	}

	t.Run("librdkafka's paths still start at the working folder", func(t *testing.T) {
		t.Chdir(stores.Dir)
		s, err := load(t, t.TempDir(), secure, "kafka~property~ssl.ca.location~ca.pem",
			"kafka~property~ssl.key.location~aes.key", "kafka~property~ssl.key.password~p")
		if err != nil || s.Producer("")["ssl.ca.location"] != "ca.pem" || s.Producer("")["ssl.key.password"] != "p" {
			t.Fatalf("got %v, %v", s, err)
		}
	})
	t.Run("the registry", func(t *testing.T) {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.TLS = stores.Server
		server.TLS.ClientAuth = tls.RequireAndVerifyClientCert
		server.StartTLS()
		defer server.Close()
		const anyHost = "ssl.endpoint.identification.algorithm=\n"
		for _, c := range []struct {
			properties, host string
			works            bool
		}{
			{trust("trust.jks"), "127.0.0.1", true}, {trust("trust.jks"), "other", false},
			{trust("trust.jks") + anyHost, "other", true}, {trust("stranger-ca.pem") + anyHost, "other", false},
		} {
			properties := strings.ReplaceAll("\n"+c.properties+keys("client.p12"), "\nssl.", "\nschema.registry.ssl.")
			s, err := load(t, stores.Dir, properties, avro, "kafka~property~schema.registry.url~"+server.URL)
			if err != nil {
				t.Fatal(err)
			}
			config := s.Registry().TLS
			config.ServerName = c.host
			answer, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config}}).Get(server.URL)
			if err == nil {
				_, _ = io.Copy(io.Discard, answer.Body)
				_ = answer.Body.Close()
			}
			if (err == nil) != c.works {
				t.Errorf("%+v gave %v", c, err)
			}
		}
	})
}
