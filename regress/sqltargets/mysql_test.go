package sqltargets

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/targettest"
)

// mysqlTests are about what only MySQL and MariaDB do.
type mysqlTests struct {
	server *dbrig.Server
	// certificate is the server's, its own authority, and good for a client too.
	certificate string
}

func (m mysqlTests) run(t *testing.T) {
	t.Run("bulk paths", m.bulkPaths)
	for name, test := range map[string]func(*rig, dbrig.Database){
		"TLS and logins":         m.logins,
		"rights":                 m.rights,
		"tables that would lose": m.unfitTables,
		"the operator's columns": m.ownColumns,
		"limits":                 m.limits,
		"a table that is gone":   m.goneTable,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := m.server.NewDatabase(t)
			test(newRig(t, through(t, db.DB, "`", "output~sql~synch~"+db.URL)), db)
		})
	}
}

// selfSigned returns a file with a key and a certificate for 127.0.0.1, which a server of another user can read.
func selfSigned(t *testing.T) string {
	r := rig{t: t}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	r.must(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	r.must(err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	r.must(err)
	file, err := os.CreateTemp("", "redoload-*.pem") //nolint:usetesting // another user cannot reach into t.TempDir
	r.must(err)
	t.Cleanup(func() { _ = os.Remove(file.Name()) })
	r.must(pem.Encode(file, &pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	r.must(pem.Encode(file, &pem.Block{Type: "PRIVATE KEY", Bytes: secret}))
	r.must(file.Chmod(0o644))
	r.must(file.Close())
	return file.Name()
}

// wantError checks the text of an error, which ends in its cure.
func (m mysqlTests) wantError(r *rig, err error, words string) {
	r.t.Helper()
	if text := fmt.Sprint(err); err == nil || !strings.Contains(text, words) || strings.Contains(text, dbrig.Password) {
		r.t.Errorf("got %s, want an error with %q and no password", text, words)
	}
}

func (m mysqlTests) account(r *rig, db dbrig.Database, user, demands, rights string) {
	r.must(r.exec(fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s' %s", user, dbrig.Password, demands)))
	r.must(r.exec(fmt.Sprintf("GRANT %s ON %s.* TO %s", rights, db.Name, user)))
}

func (m mysqlTests) logins(r *rig, db dbrig.Database) {
	m.account(r, db, "encrypted", "REQUIRE SSL", "ALL")
	m.account(r, db, "certified", "REQUIRE X509", "ALL")
	byName, trust := "localhost:"+m.server.Port(), "?ssl-ca="+m.certificate
	for _, c := range []struct{ user, host, rest, failure string }{
		{"encrypted", m.server.Address, trust, ""},
		{"encrypted", m.server.Address, "", ""},
		{"encrypted", m.server.Address, "?sslMode=REQUIRED", ""},
		{"encrypted", m.server.Address, "?sslMode=DISABLED", "requires TLS"},
		{"loader", m.server.Address, "?sslMode=DISABLED", ""},
		{"encrypted", m.server.Address, "?sslMode=VERIFY_IDENTITY", "ssl-ca=FILE"},
		{"encrypted", m.server.Address, "?sslMode=VERIFY_CA&ssl-ca=" + selfSigned(r.t), "unknown authority"},
		{"encrypted", m.server.Address, "?ssl-ca=missing.pem", "correct the path"},
		{"encrypted", byName, trust, "VERIFY_CA"},
		{"encrypted", byName, trust + "&sslMode=VERIFY_CA", ""},
		{"certified", m.server.Address, trust, "Access denied"},
		{"certified", m.server.Address, trust + "&ssl-cert=" + m.certificate + "&ssl-key=" + m.certificate, ""},
		{"nobody", m.server.Address, "", "check the user and password"},
		{"loader", m.server.Address, "_misspelt", "create the database"},
	} {
		lines := []string{"output~sql~synch~jdbc:mysql://" + c.host + "/" + db.Name + c.rest, "Validation~" + c.user + "~" + dbrig.Password}
		_, err := newRig(r.t, database{lines: lines}).newTarget().Open(r.t.Context(), change.Resume)
		if c.failure == "" && err != nil || err != nil && change.KindOf(err) != change.Stop {
			r.t.Errorf("%+v: %v", c, err)
		} else if c.failure != "" {
			m.wantError(r, err, c.failure)
		}
	}
}

func (m mysqlTests) rights(r *rig, db dbrig.Database) {
	part := newMap("PART", []int{0}, counter("ID"))
	r.must(r.open().prepare(part))
	r.must(r.newTarget().(change.Prober).Probe(r.t.Context(), []*change.Map{part}))
	m.account(r, db, "reader", "", "SELECT, INSERT")
	err := newRig(r.t, r.database, "Validation~reader~"+dbrig.Password).newTarget().(change.Prober).
		Probe(r.t.Context(), []*change.Map{part, newMap("NEW", nil, counter("ID"))})
	for _, words := range []string{"UPDATE", "DELETE", "CREATE"} {
		m.wantError(r, err, words)
	}
}

func (m mysqlTests) unfitTables(r *rig, _ dbrig.Database) {
	r.open()
	date := change.Column{Name: "V", Type: change.Date, Declared: "DATE"}
	for i, c := range []struct {
		source            change.Column
		definition, words string
	}{
		{counter("V"), "(K INT, V INT) ENGINE=MyISAM", "ENGINE=InnoDB"},
		{counter("V"), "(K VARCHAR(9) PRIMARY KEY, V INT)", "keeps distinct values apart"},
		{counter("V"), "(K VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY, V INT)", "keeps distinct values apart"},
		{counter("V"), "(K VARCHAR(9) /*M! COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */, V INT, UNIQUE (K(3)))", "keeps distinct values apart"},
		{counter("V"), "(K VARCHAR(9), V DOUBLE)", "would round"},
		{date, "(K VARCHAR(9), V DATETIME ON UPDATE CURRENT_TIMESTAMP)", "ON UPDATE"},
		{varchar("V", 9), "(K VARCHAR(9), V ENUM('a'))", "would round or alter"},
	} {
		name := fmt.Sprint("T", i)
		r.must(r.exec("CREATE TABLE " + name + " " + c.definition))
		m.wantError(r, r.prepare(newMap(name, []int{0}, varchar("K", 9), c.source)), c.words)
	}
}

// ownColumns has what the server would alter with a mere warning, on each bulk path.
func (m mysqlTests) ownColumns(r *rig, _ dbrig.Database) {
	r.must(r.exec("CREATE TABLE T (ID INT AUTO_INCREMENT PRIMARY KEY, V VARCHAR(5) CHARACTER SET latin1 NOT NULL)"))
	text := varchar("V", 40)
	table := newMap("T", []int{0}, counter("ID"), text)
	r.must(r.open().prepare(table))
	rowsFrom := func(first int, value string) (rows [][]cell) {
		for i := range 8 {
			rows = append(rows, []cell{number(first + i), sample(text, value)})
		}
		return rows
	}
	rows := rowsFrom(0, "é")
	r.must(r.apply(table, adding(change.Read, rows...)...))
	for words, bad := range map[string]cell{"ID=": sample(text, "Ж"), "room for 5": sample(text, "abcde "), "null": null()} {
		more, updates := rowsFrom(10, "b"), []edit{}
		more[5][1] = bad
		for i, row := range rows {
			updates = append(updates, edit{change.Update, row, []cell{row[0], more[i][1]}})
		}
		for _, edits := range [][]edit{adding(change.Read, more...), adding(change.Insert, more...), updates} {
			r.wantRejected(table, words, edits...)
		}
	}
	r.wantRejected(table, "", adding(change.Read, rowsFrom(7, "b")...)...)
	r.want("rejections", table, rows...)

	// Without a key, a row is found by its exact content, whatever the collation.
	r.must(r.exec("CREATE TABLE LOOSE (V VARCHAR(5) CHARACTER SET latin1, N TINYINT UNSIGNED)"))
	var similar []cell
	for _, value := range []string{"a", "A", "a ", "e", "é"} {
		similar = append(similar, sample(text, value))
	}
	r.findsEach(newMap("LOOSE", nil, text, counter("N")), &group{}, similar)
	r.must(r.exec("CREATE TABLE FIXED (V CHAR(3), N INT)"))
	fixed := newMap("FIXED", nil, text, counter("N"))
	r.must(r.prepare(fixed))
	r.must(r.apply(fixed, adding(change.Insert, []cell{sample(text, "a  "), number(1)})...))
	r.must(r.apply(fixed, edit{op: change.Delete, before: []cell{sample(text, "a  "), number(1)}}))
	r.want("a delete", fixed)
}

func (m mysqlTests) limits(r *rig, _ dbrig.Database) {
	r.open()
	// Too wide for a row, and too wide for a page.
	for _, c := range []struct{ count, length int }{{30, 4000}, {150, 60}} {
		columns, row := []change.Column{counter("ID")}, []cell{number(1)}
		for i := range c.count {
			columns = append(columns, varchar(fmt.Sprint("V", i), c.length))
			row = append(row, sample(columns[i+1], strings.Repeat("😀", c.length)))
		}
		wide := newMap(fmt.Sprint("WIDE", c.count), []int{0}, columns...)
		r.must(r.prepare(wide))
		r.must(r.apply(wide, adding(change.Insert, row)...))
		r.want("an insert", wide, row)
	}

	long := varchar("A", 4000)
	keyed := newMap("KEYED", []int{0, 1, 2}, long, varchar("B", 4000), counter("N"))
	r.must(r.prepare(keyed))
	fits := sample(long, strings.Repeat("😀", 383))
	r.must(r.apply(keyed, adding(change.Insert, []cell{fits, fits, number(1)})...))
	r.wantRejected(keyed, "room for 383", adding(change.Insert, []cell{sample(long, fits.Text+"x"), fits, number(1)})...)

	// The server's packet is 4 MiB. That bounds a value, and not a row.
	clob := change.Column{Name: "A", Type: change.CLOB, Declared: "CLOB", Charset: change.AL32UTF8}
	second := clob
	second.Name = "B"
	docs, large := newMap("DOCS", []int{0}, counter("ID"), clob, second), sample(clob, strings.Repeat("x", 3<<20))
	r.must(r.prepare(docs))
	r.must(r.apply(docs, adding(change.Read, []cell{number(1), large, large})...))
	r.wantRejected(docs, "max_allowed_packet", adding(change.Insert, []cell{number(2), sample(clob, large.Text+large.Text), null()})...)
	if !slices.EqualFunc(r.table(docs), []string{large.Text}, func(row targettest.Row, text string) bool { return row["A"] == text && row["B"] == text }) {
		r.t.Error("the large values did not arrive")
	}
}

// goneTable shows that accepting a database does not forget the tables that it has, though their case counts.
func (m mysqlTests) goneTable(r *rig, _ dbrig.Database) {
	part := newMap("PART", []int{0}, counter("ID"))
	r.must(r.open().prepare(part))
	r.must(r.apply(part, adding(change.Insert, []cell{number(1)})...))
	accepted := r.newTarget()
	_, err := accepted.Open(r.t.Context(), change.Accept)
	r.must(err)
	r.must(accepted.Commit(r.t.Context(), change.Position{Loader: targettest.Loader, Serial: 2}, nil))
	r.must(r.exec("DROP TABLE PART"))
	m.wantError(r, r.open().prepare(part), "is gone")
}

// bulkPaths counts the server's statements and changes its settings, so it runs alone.
func (m mysqlTests) bulkPaths(t *testing.T) {
	db := m.server.NewDatabase(t)
	r, table := newRig(t, through(t, db.DB, "`", "output~sql~synch~"+db.URL)).open(), newMap("T", []int{0}, counter("ID"), counter("N"), counter("M"))
	r.must(r.prepare(table))
	var rows [][]cell
	var updates, overwrites, deletes []edit
	for i := range 64 {
		rows = append(rows, []cell{number(i), number(0), number(0)})
		updates = append(updates, edit{change.Update, rows[i], []cell{number(i), number(1), number(0)}})
		overwrites = append(overwrites, edit{change.Update, updates[i].after, []cell{number(i), number(2), number(2)}})
		deletes = append(deletes, edit{op: change.Delete, before: overwrites[i].after})
	}
	count := func(statement string) (n int) {
		r.must(db.DB.QueryRowContext(t.Context(), "SHOW GLOBAL STATUS LIKE 'Com_"+statement+"'").Scan(new(string), &n))
		return n
	}
	inOne := func(statement string, edits []edit) {
		before := count(statement)
		r.must(r.apply(table, edits...))
		if n := count(statement) - before; n != 1 {
			t.Errorf("%d statements of the kind %s, want 1", n, statement)
		}
	}
	inOne("load", adding(change.Read, rows...))
	inOne("update_multi", updates)
	inOne("insert", overwrites)
	inOne("delete_multi", deletes)
	r.must(r.exec("SET GLOBAL local_infile = 0"))
	defer func() { r.must(r.exec("SET GLOBAL local_infile = 1")) }()
	inOne("insert", adding(change.Read, rows...))
	r.want("a load by inserts", table, rows...)
}
