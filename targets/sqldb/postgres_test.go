package sqldb

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/dbrig"
)

func TestPostgresAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"postgres://u:s3cr3t%40@db.example/shop":                        "sslmode=verify-full port=5432 password=s3cr3t@ user=u dbname=shop",
		"postgres://LocalHost/shop":                                     "sslmode=prefer",
		"postgresql://[::1]:6432/shop":                                  "sslmode=prefer host=::1 port=6432",
		"postgres://localhost,db.example:1/shop":                        "sslmode=verify-full port=5432,1",
		"postgres:///shop?host=/run/postgresql":                         "sslmode=prefer host=/run/postgresql",
		"postgres://localhost/shop?host=db.example":                     "sslmode=verify-full",
		"postgres://localhost/shop?sslrootcert=ca.pem":                  "sslmode=verify-full sslrootcert=/etc/load/ca.pem",
		"jdbc:postgresql://localhost/shop?ssl=true&currentSchema=sales": "sslmode=verify-full search_path=sales",
		"jdbc:postgresql://h/shop?sslmode=disable&prepareThreshold=0":   "sslmode=disable",
		"jdbc:postgresql://h/shop?sslfactory=x":                         "!unknown option sslfactory",
		"postgres://h/shop?sslmod=require":                              "!unknown option sslmod",
		"postgres://h/shop?sslmode=on":                                  "!sslmode must be",
		"postgres://h/shop?sslcert=c.pem":                               "!sslkey",
		"postgres://u:s3cr3t@h":                                         "!the address is not",
		"postgres://u:1/s3cr3t@h/shop":                                  "!the address is not",
		"postgres://u:s3cr3t?x=@h/shop":                                 "!the address is not",
		"postgres://u:s3cr3t%zz@h/shop":                                 "!the address is not",
	} {
		a, err := parsePostgres(settings{SQL: grammar.SQL{Address: address}, dir: "/etc/load"})
		if words, refused := strings.CutPrefix(want, "!"); refused || err != nil {
			if !refused || err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "s3cr3t") {
				t.Errorf("%s: got %v, want %s", address, err, want)
			}
			continue
		}
		for pair := range strings.FieldsSeq(want) {
			if key, value, _ := strings.Cut(pair, "="); a[key] != value || strings.Contains(a.String()+a.keywords(), "s3cr3t") {
				t.Errorf("%s: got %s, want %s", address, a.keywords(), pair)
			}
		}
	}
}

func (s realServer) postgresTables(t *testing.T) {
	id := numberColumn("id", 9, 0)
	keyed := newMap("t", []int{0}, id, typed("v", change.Varchar))
	// create runs DDL as the loader's login, in an empty schema.
	create := func(r *remote, ddl string) {
		r.exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public AUTHORIZATION loader; BEGIN; SET LOCAL ROLE loader;" + ddl + "; COMMIT")
		r.serial = 0
	}
	const table = "CREATE TABLE t (id int PRIMARY KEY, v text)"

	t.Run("refused", func(t *testing.T) {
		r := s.fresh(t)
		for ddl, words := range map[string]string{
			"CREATE VIEW t AS SELECT 1 id, '' v":                                             "not a table",
			"CREATE UNLOGGED TABLE t (id int PRIMARY KEY, v text)":                           "UNLOGGED",
			table + "; CREATE TABLE u () INHERITS (t)":                                       "inherit",
			table + "; CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING":                   "rules",
			table + "; ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY":    "row security",
			"CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v text)":       "BY DEFAULT",
			"CREATE TABLE t (id int PRIMARY KEY, v text GENERATED ALWAYS AS ('') STORED)":    "column v is missing",
			"CREATE TABLE t (id int PRIMARY KEY, v jsonb)":                                   "jsonb would round or alter",
			"CREATE TABLE t (id real PRIMARY KEY, v text)":                                   "real would round or alter",
			"CREATE TABLE t (id int, v text); CREATE UNIQUE INDEX ON t (id) WHERE id > 0":    "exactly (id)",
			"CREATE DOMAIN d int NOT NULL; CREATE TABLE t (id int PRIMARY KEY, v text, x d)": "column x",
		} {
			create(r, ddl)
			wantError(t, r.prepared().Prepare(t.Context(), []*change.Map{keyed}), change.Stop, words)
		}
		create(r, `CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
			CREATE TABLE t (id int, v text COLLATE loose PRIMARY KEY)`)
		wantError(t, r.prepared().Prepare(t.Context(), []*change.Map{newMap("t", []int{1}, keyed.Columns...)}), change.Stop, "keeps distinct values apart")

		r.plan.Output.SQL.Schema = "absent"
		_, err := r.target().Open(t.Context(), change.Resume)
		wantError(t, err, change.Stop, "no schema absent")
		r.exec("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
		r.plan.Output.SQL.Address = "postgres://loader:" + dbrig.Password + "@" + s.Address + "/latin"
		_, err = r.target().Open(t.Context(), change.Resume)
		wantError(t, err, change.Stop, "LATIN1", "UTF8")
	})

	t.Run("domains", func(t *testing.T) {
		r, m := s.fresh(t), newMap("t", []int{0}, id, typed("v", change.Varchar), numberColumn("price", 9, 3))
		create(r, `CREATE DOMAIN short varchar(3); CREATE DOMAIN code short CHECK (VALUE <> 'bad'); CREATE DOMAIN money2 numeric(5,2);
			CREATE TABLE t (id int PRIMARY KEY, v code, price money2)`)
		target := r.prepared(m)
		for words, values := range map[string][]any{"room for 3": {9, "abc ", 1}, "rounded": {9, "a", "1.235"}, "check": {9, "bad", 1}} {
			wantError(t, r.load(target, insert(m, 1, 1, "a", 1), insert(m, 2, 2, "a", 1), insert(m, 3, 3, "a", 1), insert(m, 9, values...)), change.Rejected, words)
			r.wantSerial(target, 0)
		}
		r.must(r.load(target, insert(m, 1, 1, "é€x", "1.25")))
		r.want("SELECT v || price FROM t", "é€x1.25")
	})

	t.Run("partitions", func(t *testing.T) {
		r, keyless := s.fresh(t), newMap("t", nil, keyed.Columns...)
		const parts = " PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20)"
		for m, ddl := range map[*change.Map]string{keyed: table, keyless: "CREATE TABLE t (id int, v text)"} {
			create(r, ddl+parts)
			target := r.prepared(m)
			// The first rows of the two partitions have the same ctid.
			r.must(r.load(target, insert(m, 1, 1, "a"), insert(m, 2, 11, "b"), insert(m, 3, 2, "c"), insert(m, 4, 12, "d")))
			r.must(r.load(target, remove(m, 1, 1, "a"), update(m, 3, 2, "c", 13, "c")))
			r.want("SELECT id || v FROM t ORDER BY id", "11b 12d 13c")
			wantError(t, r.load(target, insert(m, 5, 99, "e")), change.Rejected, "no partition")
		}
	})

	t.Run("deferrable", func(t *testing.T) {
		r, child := s.fresh(t), newMap("child", []int{0}, id, numberColumn("parent", 9, 0))
		create(r, table+"; CREATE TABLE child (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, parent int REFERENCES t DEFERRABLE)")
		target := r.prepared(keyed, child)
		early := change.List{insert(child, 1, 1, 1), insert(child, 2, 2, 2)}
		early[1].Last = true
		r.must(target.Write(t.Context(), early))
		r.must(r.load(target, insert(keyed, 1, 1, "a"), insert(keyed, 2, 2, "b")))
		r.must(r.load(target, update(child, 1, 1, 1, 2, 1), update(child, 2, 2, 2, 3, 2)))
		r.want("SELECT id || '>' || parent FROM child ORDER BY id", "2>1 3>2")
		wantError(t, r.load(target, insert(child, 3, 7, 7)), change.Stop, "child_parent_fkey")
		r.wantSerial(target, 2)
	})

	t.Run("wide rows without a key", func(t *testing.T) {
		wide := typed("v", change.Varchar)
		wide.Length = 4000
		r, m, text := s.fresh(t), newMap("t", nil, wide), ""
		for len(text) < 3900 {
			text += rand.Text()
		}
		target := r.prepared(m)
		r.must(r.load(target, insert(m, 1, text), insert(m, 2, text)))
		r.must(r.load(target, remove(m, 1, text)))
		r.want("SELECT v FROM t", text)
	})
}

// selfSigned returns a certificate that is its own authority, and its key.
func selfSigned(r *remote, name string) (certificate, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	r.must(err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	r.must(err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	r.must(err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

// postgresTLS leaves the server demanding a certificate of the loader.
func (s realServer) postgresTLS(t *testing.T) {
	r := s.fresh(t)
	r.plan.Dir = t.TempDir()
	address := strings.Replace(r.plan.Output.SQL.Address, ":"+dbrig.Password, "", 1)
	open := func(host, options string) error {
		r.plan.Output.SQL.Address = strings.Replace(address, "127.0.0.1", host, 1) + "?" + options
		_, err := r.target().Open(t.Context(), change.Resume)
		return err
	}
	wantError(t, open("127.0.0.1", "sslmode=verify-full"), change.Stop, "sslmode=disable")

	for _, name := range []string{"server", "loader", "stranger"} {
		certificate, key := selfSigned(r, name)
		for file, content := range map[string]string{name + ".crt": certificate, name + ".key": key} {
			s.WriteFile(t, "data/"+file, content)
			r.must(os.WriteFile(filepath.Join(r.plan.Dir, file), []byte(content), 0o600))
		}
	}
	s.WriteFile(t, "data/pg_hba.conf", "hostssl all loader 127.0.0.1/32 cert\nhost all postgres 127.0.0.1/32 scram-sha-256\n")
	r.exec("ALTER SYSTEM SET ssl = on", "ALTER SYSTEM SET ssl_ca_file = 'loader.crt'")
	s.Stop()
	s.Start(t)

	const client = "&sslcert=loader.crt&sslkey=loader.key"
	r.must(open("127.0.0.1", "sslrootcert=server.crt"+client))
	r.must(open("localhost", "sslmode=verify-ca&sslrootcert=server.crt"+client))
	r.must(open("127.0.0.1", "sslmode=require"+client))
	for _, c := range [][3]string{
		{"localhost", "sslrootcert=server.crt" + client, "sslrootcert=FILE"},
		{"127.0.0.1", "sslrootcert=stranger.crt" + client, "sslrootcert=FILE"},
		{"127.0.0.1", "sslmode=verify-ca&sslrootcert=stranger.crt" + client, "sslrootcert=FILE"},
		{"127.0.0.1", client, "sslrootcert=FILE"},
		{"127.0.0.1", "sslrootcert=server.crt", "client certificate"},
		{"127.0.0.1", "sslrootcert=server.crt&sslcert=stranger.crt&sslkey=stranger.key", "client certificate"},
		{"127.0.0.1", "sslmode=disable", "pg_hba.conf"},
	} {
		wantError(t, open(c[0], c[1]), change.Stop, c[2])
	}
	wantError(t, open("127.0.0.1", "sslrootcert=absent.crt"), change.Misconfigured, "absent.crt")
}
