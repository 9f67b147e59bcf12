package session

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

func TestEachFormLogsIn(t *testing.T) {
	at := listen(t, &backend{}, tns.Options{Services: []string{"HRPDB"}}).Address()
	refusing := listen(t, &backend{}, tns.Options{Services: []string{"OTHER"}}).Address()
	scan := listen(t, &backend{}, tns.Options{Redirect: addressOf("TCP", at)}).Address()
	gone := listen(t, &backend{}, tns.Options{})
	check(t, gone.Close())
	for _, form := range []string{
		at + "/HRPDB", "//" + at + "/HRPDB", "jdbc:oracle:thin:@//" + at + "/HRPDB", "jdbc:oracle:thin:@" + at + ":HRPDB",
		scan + "/HRPDB", scan + ":HRPDB",
		descriptorOf("(ADDRESS_LIST=", addressOf("TCP", gone.Address()), addressOf("TCP", refusing), addressOf("TCP", at), ")"),
	} {
		if s, err := connect(t, settings(form), Tables); err != nil || s.Facts().PDB != "HRPDB" {
			t.Errorf("%s: %v", form, err)
		}
	}
	_, err := connect(t, settings(gone.Address()+"/HRPDB"), Tables)
	wantError(t, err, change.Passing, "that the listener runs")
	_, err = connect(t, settings(refusing+"/HRPDB"), Tables)
	wantError(t, err, change.Passing, "lsnrctl services")
}

func TestRefusedLoginIsTriedOnce(t *testing.T) {
	b := &backend{}
	address := addressOf("TCP", listen(t, b, tns.Options{}).Address())
	oracle := settings(descriptorOf(address, address))
	oracle.Connection.Password += "x"
	_, err := connect(t, oracle, Tables)
	wantError(t, err, change.Stop, "cure: correct oracle~user or oracle~password")
	if Code(err) != 1017 || b.logins.Load() != 1 {
		t.Errorf("code %d after %d logins", Code(err), b.logins.Load())
	}
}

func TestSilentListenerIsGivenUp(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer silent.Close()
	d, err := New(settings(silent.Addr().String() + "/HR"))
	check(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	accepted := make(chan net.Conn, 1)
	go func() {
		conn, _ := silent.Accept()
		accepted <- conn
		cancel()
	}()
	if _, err = d.Connect(ctx, Tables); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	check(t, (<-accepted).Close())

	d.loginLimit = 10 * time.Millisecond
	_, err = d.Connect(t.Context(), Tables)
	wantError(t, err, change.Passing, "no answer within")
}

func TestFacts(t *testing.T) {
	const rest = " WE8MSWIN1252 AL16UTF16 -03:30 +05:30}"
	const inRoot, inPDB = "{19 19.0.0.0.0 true false 3 HRPDB HRCDB 4000000000", "{19 19.0.0.0.0 true true 3 HRPDB HRCDB 4000000000"
	for _, c := range []struct {
		backend      *backend
		service, pdb string
		where        Where
		want         string
	}{
		{&backend{}, "HRCDB", "hrpdb", Mining, inRoot},
		{&backend{}, "HRCDB", "HRPDB", Tables, inPDB},
		{&backend{}, "HRPDB", "", Mining, inRoot},
		{&backend{local: true}, "HRPDB", "HRPDB", Mining, inPDB},
		{&backend{version: "11.2.0.4.0"}, "HR", "", Mining, "{11 11.2.0.4.0 false false 0  HR 7"},
	} {
		oracle := settings(listen(t, c.backend, tns.Options{}).Address() + "/" + c.service)
		oracle.PDB = c.pdb
		s, err := connect(t, oracle, c.where)
		check(t, err)
		if got := fmt.Sprint(s.Facts()); got != c.want+rest {
			t.Errorf("got  %s\nwant %s", got, c.want+rest)
		}
	}

	oracle := settings(listen(t, &backend{}, tns.Options{}).Address() + "/HRPDB")
	oracle.DBName, oracle.HostZone = "hrcdb", time.FixedZone("given", 0)
	s, err := connect(t, oracle, Tables)
	if check(t, err); s.Facts().HostZone != oracle.HostZone {
		t.Errorf("the host's zone is %v", s.Facts().HostZone)
	}
}

func TestOtherDatabaseIsRefused(t *testing.T) {
	for _, c := range []struct{ version, dbname, pdb, want string }{
		{"", "", "", "set oracle~pdb to one of: HRPDB"},
		{"", "", "SALES", "no pluggable database SALES\n  cure: set oracle~pdb to one of: HRPDB"},
		{"", "SALES", "HRPDB", "reaches the database HRCDB"},
		{"11.2.0.4.0", "", "HRPDB", "not a container database"},
	} {
		oracle := settings(listen(t, &backend{version: c.version}, tns.Options{}).Address() + "/HRCDB")
		oracle.DBName, oracle.PDB = c.dbname, c.pdb
		_, err := connect(t, oracle, Mining)
		wantError(t, err, change.Misconfigured, c.want)
	}
}
