package secrets

import (
	"strings"
	"testing"
)

func TestCheckNotesTLSSettingsThatProtectNothing(t *testing.T) {
	t.Parallel()
	r := trial{newSite(t), refused}
	own := r.selfSigned(loopback).Certificates[0]
	r.writeStores(own.Certificate[0], own.PrivateKey)
	closed, redo := r.closedPort(), r.fromRedo(parts)
	host, port, _ := strings.Cut(closed, ":")
	registry := func(scheme string, lines ...string) []string {
		return append(lines, redo, "output~kafka~synch~"+closed+"~record~Avro", "kafka~avro~SchemaRegistry~"+scheme+"://"+closed)
	}
	store := func(kind, file string) string {
		return "kafka~property~schema.registry.ssl." + kind + ".location~" + file + "\nkafka~property~schema.registry.ssl." + kind + ".password~" + quoted(marker)
	}
	oracle := func(lines ...string) []string {
		return append(lines, "oracle~user~U", "oracle~password~"+plain, "Table~SHOP.PART", "output~file~synch~-")
	}
	const ca = "kafka~avro~ca~given.pem"
	source, downstream := "oracle~connect~"+closed+"/UP", "downstream~dbname~DOWN\ndownstream~connect~"+closed+"/DOWN"
	for _, c := range []struct {
		lines []string
		note  string
	}{
		{registry("http", ca), ":1:15: kafka~avro~ca has no effect on an http:// registry"},
		{registry("http", store("keystore", "given-keys.p12")), "schema.registry.ssl.keystore.location has no effect on an http:// registry"},
		{registry("https", ca, store("truststore", "given-trust.p12")), "schema.registry.ssl.truststore.location is ignored: it gives way to kafka~avro~ca"},
		{registry("https", ca, store("keystore", "given-keys.p12")), ""},
		{oracle(source, downstream, "oracle~tls~one-way"), "/DOWN is reached without TLS, with the same user and password that TLS protects on the way to " + closed + "/UP; set downstream~tls"},
		{oracle("oracle~connect~tcps://"+closed+"/UP", downstream), "set downstream~tls"},
		{oracle(source, downstream, "downstream~tls~one-way"), "set oracle~tls"},
		{oracle(source, downstream, "oracle~tls~one-way", "downstream~tls~one-way"), ""},
		{oracle(source, downstream), ""},
		{oracle("oracle~connect~(DESCRIPTION=(ADDRESS=(HOST=" + host + ")(PORT=" + port + "))(CONNECT_DATA=(SID=UP))(SECURITY=(SSL_SERVER_DN_MATCH=ON)))"),
			"SSL_SERVER_DN_MATCH has no effect; set oracle~tls"},
	} {
		r.Write(control, c.lines...)
		result := r.run("check FILE")
		result.Want(t, 0)
		said := strings.Join(strings.Fields(result.Stdout), " ")
		if !strings.Contains(said, c.note) || c.note == "" && (strings.Contains(said, "without TLS") || strings.Contains(said, "is ignored")) {
			t.Errorf("%q: want the note %q:\n%s", c.lines, c.note, result.Stdout)
		}
	}
}
