package session

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// secret is a password that needs escaping, and marker the part of it that no escaping changes.
const (
	marker = "S3cretMarker"
	secret = marker + ":@/%?# ž"
)

func settings(connect string) grammar.Oracle {
	return grammar.Oracle{Connection: grammar.Connection{Connect: connect, User: "c##loader", Password: secret}}
}

func wantError(t *testing.T, err error, kind change.Kind, part string) {
	t.Helper()
	if err == nil || change.KindOf(err) != kind || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v (kind %d), want kind %d with %q", err, change.KindOf(err), kind, part)
	}
	if strings.Contains(fmt.Sprintf("%v %#v", err, err), marker) {
		t.Fatalf("the password is in: %v", err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFormsOfConnect(t *testing.T) {
	for connect, want := range map[string]string{
		"db/HR":                                 "db:1521/HR",
		" //db.example.com:1522/hr.example.com": "db.example.com:1522/hr.example.com",
		"[::1]/HR":                              "[::1]:1521/HR",
		"[::1]:1600/HR:dedicated/hr2":           "[::1]:1600/HR",
		"tcps://db:2484/HR":                     "db:2484/HR",
		"jdbc:oracle:thin:@//db:1521/HR":        "db:1521/HR",
		"JDBC:oracle:thin:@db:1522:ORCL":        "db:1522:ORCL",
		"jdbc:oracle:thin:@(description=(address=(host=db))(connect_data=(sid=ORCL)))": "db:1521:ORCL",
		`(DESCRIPTION = (LOAD_BALANCE=on) (ADDRESS_LIST = (ADDRESS = (PROTOCOL = TCP)(HOST = a)(PORT = 1)(SEND_BUF_SIZE=9))
		   (ADDRESS=(HOST=[::1])(PORT=2))) (CONNECT_DATA=(SERVICE_NAME=HR)(FAILOVER_MODE=(TYPE=select))))`: "a:1/HR, [::1]:2/HR",
		"(DESCRIPTION_LIST=(DESCRIPTION=(ADDRESS=(HOST=a))(CONNECT_DATA=(SERVICE_NAME=A)))" +
			"(DESCRIPTION=(ADDRESS=(HOST=b))(CONNECT_DATA=(SERVICE_NAME=B))))": "a:1521/A, b:1521/B",
	} {
		d, err := New(settings(connect))
		if err != nil || d.String() != want {
			t.Errorf("%s: got %v, %v", connect, d, err)
		} else if shown := fmt.Sprintf("%+v %#v", *d, d); strings.Contains(shown, marker) {
			t.Errorf("the password is in: %s", shown)
		}
	}
}

func TestBadConnectIsRefusedUnquoted(t *testing.T) {
	const data = "(CONNECT_DATA=(SERVICE_NAME=HR))"
	for connect, want := range map[string]string{
		"":                     "is not HOST",
		"HRALIAS":              "tnsnames.ora",
		"::1/HR":               "square brackets",
		"db:0/HR":              "port",
		"db:" + marker + "/HR": "port",
		"d b/HR":               "host",
		"jdbc:oracle:oci:scott/" + marker + "@db":           "jdbc:oracle:thin",
		"jdbc:oracle:thin:scott/" + marker + "@db:1521/HR":  "oracle~password",
		"jdbc:oracle:thin:@db/HR?password=" + marker:        "oracle~password",
		"scott/" + marker + "@(DESCRIPTION=)":               "oracle~password",
		"db/HR?oracle.net.keyStorePassword=" + marker:       "not supported",
		"(DESCRIPTION=(ADDRESS=(HOST=a))" + data:            "parentheses",
		"(DESCRIPTION=(ADDRESS=(HOST=a))" + data + "))":     "parentheses",
		"(DESCRIPTION=" + data + ")":                        "without an ADDRESS",
		"(DESCRIPTION=(ADDRESS=(HOST=a)))":                  "SERVICE_NAME",
		"(DESCRIPTION=(SOURCE_ROUTE=yes))":                  "SOURCE_ROUTE",
		"(DESCRIPTION=(ADDRESS=(PROTOCOL=IPC)(HOST=a)))":    "PROTOCOL",
		"(DESCRIPTION=(SECURITY=(ENCRYPTION_CLIENT=must)))": "SECURITY",
	} {
		t.Run(want, func(t *testing.T) {
			oracle := settings(connect)
			oracle.Connection.At = grammar.Place{File: "hr.ini", Line: 3, Column: 16}
			_, err := New(oracle)
			wantError(t, err, change.Misconfigured, want)
			wantError(t, err, change.Misconfigured, "hr.ini:3:16: oracle~connect ")
		})
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for want, edit := range map[string]func(*grammar.Oracle){
		"needs both":          func(o *grammar.Oracle) { o.Connection.Password = "" },
		"the name alone":      func(o *grammar.Oracle) { o.Connection.User = "scott/" + marker },
		"pluggable":           func(o *grammar.Oracle) { o.PDB = "A; DROP" },
		"needs oracle~wallet": func(o *grammar.Oracle) { o.Connection.TLS = grammar.TLSTwoWay },
		"protect nothing":     func(o *grammar.Oracle) { o.Connection.Wallet = t.TempDir() },
		"no such file":        func(o *grammar.Oracle) { o.Connection.TLS, o.Connection.Wallet = grammar.TLSOneWay, t.TempDir() },
		"b:1521/HR by TCP": func(o *grammar.Oracle) {
			o.Connection.TLS = grammar.TLSOneWay
			o.Connection.Connect = "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCPS)(HOST=a))(ADDRESS=(PROTOCOL=tcp)(HOST=b))(CONNECT_DATA=(SERVICE_NAME=HR)))"
		},
	} {
		t.Run(want, func(t *testing.T) {
			oracle := settings("db/HR")
			edit(&oracle)
			_, err := New(oracle)
			wantError(t, err, change.Misconfigured, want)
		})
	}
}

func TestRemoteTLSSparesThisMachineAndANamedProtocol(t *testing.T) {
	for connect, want := range map[string]bool{
		"db.example.com/S": true, "192.0.2.1:1521:S": true, "localhost/S": false, "127.0.0.1/S": false, "[::1]/S": false, "tcp://db.example.com/S": false,
	} {
		d, err := New(grammar.Oracle{Connection: grammar.Connection{Connect: connect, User: "u", Password: "p"}})
		if err != nil {
			t.Fatal(err)
		}
		if got := d.WithRemoteTLS().addresses[0].secure; got != want || d.addresses[0].secure {
			t.Errorf("%s: TLS is %t, want %t", connect, got, want)
		}
	}
}
