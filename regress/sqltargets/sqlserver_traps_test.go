package sqltargets

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/tdsrig"
)

// traps are what only SQL Server gets wrong. Each has a table PART of its own.
func (s sqlServer) traps(t *testing.T) {
	code := varchar("CODE", 2000)
	part := func(id int, text string) []cell { return []cell{number(id), sample(code, text)} }
	parts := func(n int, text string) (rows [][]cell) {
		for i := range n {
			rows = append(rows, part(i+1, text))
		}
		return rows
	}
	for name, test := range map[string]func(r *rig, table func(ddl ...string) *change.Map, database string){
		"a trigger's rows do not hide a missing one": func(r *rig, table func(...string) *change.Map, _ string) {
			m := table("CREATE TABLE PART (ID int PRIMARY KEY, CODE nvarchar(9))", "CREATE TABLE AUDITED (N int)",
				"CREATE TRIGGER NOTE ON PART AFTER INSERT, UPDATE AS INSERT INTO AUDITED (N) VALUES (1)")
			r.must(r.apply(m, adding(change.Read, parts(40, "a")...)...))
			r.wantRejected(m, "finds no row", edit{change.Update, part(1, "a"), part(1, "b")}, edit{change.Update, part(99, "a"), part(99, "b")})
			r.want("a miss", m, parts(40, "a")...)
		},
		"an identity column keeps the source's numbers": func(r *rig, table func(...string) *change.Map, _ string) {
			m := table("CREATE TABLE PART (ID int IDENTITY PRIMARY KEY, CODE nvarchar(9))")
			rows := parts(90, "a")[40:]
			r.must(r.apply(m, adding(change.Read, rows[:40]...)...))
			r.must(r.apply(m, adding(change.Insert, rows[40:]...)...))
			r.wantRejected(m, "identity", edit{change.Update, rows[0], part(1, "a")})
			r.want("inserts", m, rows...)
		},
		"varchar takes only ASCII": func(r *rig, table func(...string) *change.Map, _ string) {
			m := table("CREATE TABLE PART (ID int PRIMARY KEY, CODE varchar(3))")
			r.must(r.apply(m, adding(change.Read, parts(40, "abc")...)...))
			r.wantRejected(m, "not ASCII", adding(change.Read, part(41, "謝"))...)
			r.wantRejected(m, "room for 3", adding(change.Insert, part(41, "abc "))...)
			r.want("rejections", m, parts(40, "abc")...)
		},
		"bulk copy keeps NULL, and checks constraints": func(r *rig, table func(...string) *change.Map, _ string) {
			m := table("CREATE TABLE PART (ID int PRIMARY KEY CHECK (ID < 50), CODE nvarchar(9) DEFAULT N'x')")
			r.wantRejected(m, "CHECK", adding(change.Read, parts(50, "a")...)...)
			rows := append(parts(40, "a"), []cell{number(41), null()})
			r.must(r.apply(m, adding(change.Read, rows...)...))
			r.want("a load", m, rows...)
			if s.standIn != nil && !slices.ContainsFunc(s.standIn.Statements(), func(text string) bool { return strings.HasPrefix(text, "INSERT BULK [PART]") }) {
				r.t.Error("the load did not use bulk copy")
			}
		},
		"more rows and values than a statement takes": func(r *rig, table func(...string) *change.Map, _ string) {
			m, narrow := table(), newMap("NARROW", []int{0}, counter("ID"))
			r.must(r.prepare(narrow))
			var updates []edit
			var keys [][]cell
			for _, row := range parts(2200, "a") {
				updates, keys = append(updates, edit{change.Update, row, []cell{row[0], sample(code, "b")}}), append(keys, row[:1])
			}
			r.must(r.apply(narrow, adding(change.Insert, keys...)...))
			r.must(r.apply(m, adding(change.Insert, parts(2200, "a")...)...))
			r.must(r.apply(m, updates...))
			r.want("inserts", narrow, keys...)
			r.want("updates", m, parts(2200, "b")...)
		},
		"trailing spaces and long keys": func(r *rig, _ func(...string) *change.Map, _ string) {
			m := newMap("PART", []int{1}, counter("ID"), code)
			r.must(r.prepare(m))
			rows := [][]cell{part(1, "a"), part(2, "b"), part(3, "c"), part(4, strings.Repeat("x", 450))}
			r.must(r.apply(m, adding(change.Insert, rows...)...))
			r.wantRejected(m, "900 bytes", adding(change.Insert, part(5, strings.Repeat("x", 451)))...)
			r.wantRejected(m, "trailing spaces", adding(change.Insert, part(5, "d"), part(6, "e"), part(7, "d "))...)
			var updates, deletes []edit
			for _, key := range []string{"a ", "b ", "c "} {
				updates, deletes = append(updates, edit{change.Update, part(1, key), part(9, key)}), append(deletes, edit{op: change.Delete, before: part(1, key)})
			}
			for _, edits := range [][]edit{updates, updates[:1], deletes, deletes[:1]} {
				r.wantRejected(m, "finds no row", edits...)
			}
			r.want("rejections", m, rows...)
		},
		"columns are renamed, widened and added": func(r *rig, table func(...string) *change.Map, _ string) {
			r.must(r.apply(table(), adding(change.Insert, part(1, "a"))...))
			var m *change.Map
			for _, columns := range [][]change.Column{
				{counter("it's [new]"), code},
				{counter("it's [new]"), varchar("CODE", 4000)},
				{counter("it's [new]"), varchar("CODE", 4000), counter("N")},
			} {
				m = newMap("PART", []int{0}, columns...)
				r.must(r.prepare(m))
				r.must(r.apply(m, edit{op: change.DDL}))
			}
			long := append(part(2, strings.Repeat("x", 4000)), number(7))
			r.must(r.apply(m, adding(change.Insert, long)...))
			r.want("DDL", m, append(part(1, "a"), null()), long)
		},
		"a key that ignores case is refused": func(r *rig, _ func(...string) *change.Map, _ string) {
			r.must(r.exec("CREATE TABLE PART (ID int, CODE nvarchar(9) COLLATE Latin1_General_CI_AS PRIMARY KEY)"))
			if err := r.prepare(newMap("PART", []int{1}, counter("ID"), code)); !strings.Contains(fmt.Sprint(err), "keeps distinct values apart") {
				r.t.Errorf("got %v", err)
			}
		},
		"a deadlock or a cut loses and repeats nothing": func(r *rig, table func(...string) *change.Map, database string) {
			if s.standIn == nil {
				r.t.Skip("only the stand-in fails on request")
			}
			m, all, stored := table(), parts(200, "a"), 0
			for _, c := range []struct {
				fault   tdsrig.Fault
				at      string
				commits bool
			}{{tdsrig.Deadlock, "INSERT INTO [PART]", false}, {tdsrig.CutAfter, "INSERT INTO [PART]", false}, {tdsrig.CutBefore, "COMMIT", false}, {tdsrig.CutAfter, "COMMIT", true}} {
				s.standIn.Inject(database, c.fault, c.at)
				if err := r.apply(m, adding(change.Insert, all[stored:stored+40]...)...); change.KindOf(err) != change.Passing {
					r.t.Fatalf("%v: got %v, want a passing error", c, err)
				}
				if c.commits {
					stored, r.serial = stored+40, r.serial+1
				}
				serial, err := r.target.Abort(r.t.Context())
				if r.must(err); serial != r.serial {
					r.t.Fatalf("%v: checkpoint %d is stored, want %d", c, serial, r.serial)
				}
				r.want(fmt.Sprint(c), m, all[:stored]...)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, database := s.named(t)
			r := newRig(t, db).open()
			test(r, func(ddl ...string) *change.Map {
				for _, statement := range ddl {
					r.must(r.exec(statement))
				}
				m := newMap("PART", []int{0}, counter("ID"), code)
				r.must(r.prepare(m))
				return m
			}, database)
		})
	}
}

func TestSQLServerLogins(t *testing.T) {
	t.Parallel()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	self, authority := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().AddDate(1, 0, 0)}, filepath.Join(t.TempDir(), "ca.crt")
	der, err := x509.CreateCertificate(rand.Reader, self, self, key.Public(), key)
	if err == nil {
		err = os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	plain := sqlServerStandIn(t, nil)
	secure := sqlServerStandIn(t, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}})
	jdbc := "jdbc:sqlserver://" + plain.url.Host + ";databaseName=master;user=loader;sendStringParametersAsUnicode=true;password="
	for address, want := range map[string]string{
		jdbc + "{p@ss;w}}rd}":                      "",
		jdbc + "hunter2":                           "check the user and password",
		plain.address("absent"):                    "check the database's name",
		plain.address("master") + "&encrypt=true":  "encrypt=disable",
		secure.address("master"):                   "",
		secure.address("master") + "&encrypt=true": "trustServerCertificate=true",
		secure.address("master") + "&encrypt=true&TrustServerCertificate=true":                              "",
		secure.address("master") + "&certificate=" + url.QueryEscape(authority):                             "",
		secure.address("master") + "&hostNameInCertificate=other&certificate=" + url.QueryEscape(authority): "x509",
	} {
		_, err := newRig(t, database{lines: []string{"output~sql~synch~" + address}}).newTarget().Peek(t.Context())
		got := fmt.Sprint(err)
		if (err == nil) != (want == "") || !strings.Contains(got, want) || err != nil && change.KindOf(err) != change.Stop || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %q", address, got, want)
		}
	}
}

func TestTSQLCheckCanFail(t *testing.T) {
	t.Parallel()
	for _, statement := range []string{
		"SELECT 1 FROM [T] WHERE [A] = 1 LIMIT 1",
		"UPDATE t SET [A] = v.c1 FROM [T] AS t JOIN (VALUES (1), (2) AS v (c1) ON t.[A] = v.c1",
		"UPDATE [T] SET [A] = WHERE [B] = 1",
		"INSERT INTO [T] ([A]) VALUES (1) ON CONFLICT DO NOTHING",
		"INSERT INTO [T] ([A]) VALUES (CAST(@p1 bigint))",
		"DELETE FROM [T] WHERE [A] = ?",
		"ROLLBACK TO SAVEPOINT redoload",
		"ALTER TABLE [T] RENAME COLUMN [A] TO [B]",
	} {
		if parseTSQL(statement) == nil {
			t.Errorf("the check takes %s", statement)
		}
	}
}
