package session

import (
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func TestPlaintextByDefaultStaysOnThisMachine(t *testing.T) {
	for connect, want := range map[string][2]bool{
		"LocalHost/S": {false, true}, "db.example/S": {true, false}, "tcp://localhost/S": {false, false}, "tcps://localhost/S": {true, false},
	} {
		d, err := New(grammar.Oracle{Connection: grammar.Connection{Connect: connect, User: "u", Password: "p"}})
		if err != nil {
			t.Fatal(err)
		}
		if a := d.WithRemoteTLS().addresses[0]; [2]bool{a.secure, a.local} != want {
			t.Errorf("%s: secure %t, local %t", connect, a.secure, a.local)
		}
	}
	for ends, want := range map[[2]string]bool{{"127.0.0.1", "127.0.0.2"}: false, {"192.0.2.1", "192.0.2.1"}: false, {"192.0.2.1", "192.0.2.2"}: true} {
		if leavesMachine(&net.TCPAddr{IP: net.ParseIP(ends[0]), Port: 1}, &net.TCPAddr{IP: net.ParseIP(ends[1]), Port: 2}) != want {
			t.Errorf("from %s to %s: want %t", ends[0], ends[1], want)
		}
	}
	e, _ := errors.AsType[*change.Error](loginError(plaintextError("db.example:1521"), address{local: true}, "u"))
	if e.Kind != change.Stop || !strings.Contains(e.Cure, "tls~disable") {
		t.Errorf("got %v, %q", e, e.Cure)
	}
}
