package sqltargets

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"math/big"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	goora "github.com/sijms/go-ora/v2"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/oraclerig/tns"
	"github.com/redoload/redoload/regress/oracletarget"
	"github.com/redoload/redoload/regress/sqlcheck"
)

// oracleStandIn is a stand-in, and not Oracle.
type oracleStandIn struct{ *oracletarget.Server }

func startOracle(t *testing.T, options tns.Options) oracleStandIn {
	t.Helper()
	server, err := oracletarget.Start(t.TempDir(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return oracleStandIn{server}
}

func (s oracleStandIn) service(t *testing.T, name string) database {
	return oracleDatabase(t, url.URL{Scheme: "oracle", User: url.UserPassword("copy", oracletarget.Password), Host: s.Address(), Path: name})
}

func (s oracleStandIn) fresh(t *testing.T) database { return s.service(t, rand.Text()) }

func TestOracleStandIn(t *testing.T) {
	t.Parallel()
	usual, newest := startOracle(t, tns.Options{}), startOracle(t, tns.Options{Major: 23})
	oldest := startOracle(t, tns.Options{Major: 11, Latin1: true})
	t.Run("runs", func(t *testing.T) {
		fixture{fresh: usual.fresh, notInNames: `"`}.run(t)
		for name, test := range map[string]func(*testing.T){
			"faults": usual.faults, "existing tables": usual.existingTables, "zones": usual.zones, "LOBs without a key": usual.keylessLOBs,
			"compare spares children": func(t *testing.T) { repairSparesATableOfYours(t, usual.fresh(t), "NUMBER(9)") },
			"DDL":                     usual.follows, "release 23": newest.boolean, "release 11 in Latin-1": oldest.latin1,
			"scopes in a schema": func(t *testing.T) { scopes(t, usual.fresh(t), "OTHER") },
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	t.Run("grammar", func(t *testing.T) {
		received := slices.Concat(usual.Statements(), newest.Statements(), oldest.Statements())
		forms := sqlcheck.Shapes(received)
		statements := append(forms, `DELETE FROM "T" WHERE "V" = :1 LIMIT 1`)
		for i, verdict := range sqlcheck.Oracle(t, statements) {
			// The grammar has no numbers in ALTER SESSION, where Oracle demands one for this.
			if wrong := i == len(forms); wrong != (verdict != "") && statements[i] != "ALTER SESSION SET DDL_LOCK_TIMEOUT = 30" {
				t.Errorf("%s\n  %s", statements[i], verdict)
			}
		}
		t.Logf("%d statements in %d shapes", len(received), len(forms))
	})
}

// TestRealOracleTarget makes a user for each of its databases, and drops it.
func TestRealOracleTarget(t *testing.T) {
	address, err := url.Parse(os.Getenv("REDOLOAD_TEST_ORACLE"))
	if err != nil {
		t.Fatal("REDOLOAD_TEST_ORACLE is not a URL")
	} else if address.Host == "" {
		t.Skip("REDOLOAD_TEST_ORACLE is not set")
	}
	admin := sql.OpenDB(goora.NewConnector(address.String()))
	t.Cleanup(func() { _ = admin.Close() })
	fixture{notInNames: `"`, fresh: func(t *testing.T) database {
		run := func(statement string) {
			if _, err := admin.ExecContext(context.WithoutCancel(t.Context()), statement); err != nil {
				t.Fatal(err)
			}
		}
		user, password, own := "REDOLOAD_"+rand.Text()[:12], "Aa1_"+rand.Text()[:20], *address
		run("CREATE USER " + user + ` IDENTIFIED BY "` + password + `"`)
		t.Cleanup(func() { run("DROP USER " + user + " CASCADE") })
		run("GRANT CREATE SESSION, CREATE TABLE, UNLIMITED TABLESPACE TO " + user)
		own.User = url.UserPassword(user, password)
		return oracleDatabase(t, own)
	}}.run(t)
}

func oracleDatabase(t *testing.T, address url.URL) database {
	db := sql.OpenDB(goora.NewConnector(address.String()))
	t.Cleanup(func() { _ = db.Close() })
	own := through(t, db, `"`, "output~sql~synch~"+address.String())
	own.read = func(table string) ([]expect.Stored, error) { return readOracle(t.Context(), db, table) }
	return own
}

// readOracle selects text, where go-ora would alter a value; and lengths, to tell an empty LOB from NULL.
func readOracle(ctx context.Context, db *sql.DB, table string) (stored []expect.Stored, err error) {
	query := func(text string, width int, args ...any) (all [][]any, err error) {
		rows, err := db.QueryContext(ctx, text, args...)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		for rows.Next() {
			row, into := make([]any, width), make([]any, width)
			for i := range row {
				into[i] = &row[i]
			}
			if err := rows.Scan(into...); err != nil {
				return nil, err
			}
			all = append(all, row)
		}
		return all, rows.Err()
	}
	columns, err := query("SELECT column_name, data_type FROM all_tab_cols WHERE owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') "+
		"AND table_name = :1 AND hidden_column = 'NO'", 2, table)
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	var list []string
	for _, c := range columns {
		name, kind, second := fmt.Sprintf(`"%s"`, c[0]), fmt.Sprint(c[1]), "0"
		switch {
		case strings.HasSuffix(kind, "LOB"):
			second = "LENGTH(" + name + ")"
		case kind == "NUMBER" || kind == "FLOAT":
			name = "TO_CHAR(" + name + ", 'TME')"
		case kind == "DATE":
			name = "TO_CHAR(" + name + ", 'SYYYY-MM-DD HH24:MI:SS')"
		case strings.HasSuffix(kind, "LOCAL TIME ZONE"):
			name = "TO_CHAR(" + name + " AT TIME ZONE '+00:00', 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM')"
		case strings.HasSuffix(kind, "TIME ZONE"):
			name = "TO_CHAR(" + name + ", 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM')"
		case strings.HasPrefix(kind, "TIMESTAMP"):
			name = "TO_CHAR(" + name + ", 'SYYYY-MM-DD HH24:MI:SS.FF9')"
		case strings.HasPrefix(kind, "INTERVAL") || strings.HasPrefix(kind, "BINARY") || kind == "BOOLEAN":
			name = "TO_CHAR(" + name + ")"
		}
		list = append(list, name, second)
	}
	rows, err := query(fmt.Sprintf(`SELECT %s FROM "%s"`, strings.Join(list, ", "), table), len(list))
	for _, row := range rows {
		values := expect.Stored{}
		for i, c := range columns {
			value, kind := row[2*i], fmt.Sprint(c[1])
			if text, ok := value.(string); ok {
				value = respell(kind, text)
			} else if strings.HasSuffix(kind, "LOB") && row[2*i+1] == "0" {
				value = ""
			}
			values[fmt.Sprint(c[0])] = value
		}
		stored = append(stored, values)
	}
	return stored, err
}

// respell turns what TO_CHAR gives into plain digits and ISO 8601.
func respell(kind, text string) string {
	switch {
	case kind == "NUMBER" || kind == "FLOAT":
		if n, ok := new(big.Rat).SetString(strings.TrimSpace(text)); ok {
			places, _ := n.FloatPrec()
			return n.FloatString(places)
		}
	case kind == "DATE" || strings.HasPrefix(kind, "TIMESTAMP"):
		if year, _ := strconv.Atoi(text[:5]); year < -1 {
			return fmt.Sprintf("%05d%s", year+1, text[5:])
		} else if year == -1 {
			return "0000" + text[5:]
		}
		return text[1:]
	case strings.HasPrefix(kind, "INTERVAL"):
		whole, fraction, _ := strings.Cut(text[1:], ".")
		var parts []any
		for _, part := range regexp.MustCompile(`\d+`).FindAllString(whole, -1) {
			n, _ := strconv.Atoi(part)
			parts = append(parts, n)
		}
		sign := strings.TrimPrefix(text[:1], "+")
		if len(parts) == 2 {
			return sign + fmt.Sprintf("P%dY%dM", parts...)
		}
		return sign + fmt.Sprintf("P%dDT%dH%dM%d", parts...) + strings.TrimRight("."+fraction, "0.") + "S"
	}
	return text
}
