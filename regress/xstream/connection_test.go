package xstream

import (
	"crypto/tls"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// side is one database's TLS, under an authority of its own.
type side struct {
	mode, wallet string
	server       *tls.Config
}

func newSide(t *testing.T, mode string) side {
	if mode == "disable" {
		return side{mode: mode}
	}
	s := side{mode: mode, wallet: t.TempDir()}
	authority, err := tns.NewAuthority()
	if err == nil {
		s.server, err = authority.ServerTLS(mode == "two-way")
	}
	if err == nil {
		err = authority.WriteWallet(s.wallet, mode == "two-way")
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s side) lines(prefix string) []string {
	if s.wallet == "" {
		return []string{prefix + "~tls~" + s.mode}
	}
	return []string{prefix + "~tls~" + s.mode, prefix + "~wallet~" + s.wallet}
}

// The library gets the address, the mode and the wallet of the side that captures, and nothing of the other.
func TestTheDescriptorForEachTLSModeAndSide(t *testing.T) {
	modes := []string{"disable", "one-way", "two-way"}
	var sources, downstreams []side
	for _, mode := range modes {
		sources, downstreams = append(sources, newSide(t, mode)), append(downstreams, newSide(t, mode))
	}
	for _, source := range sources {
		t.Run(source.mode+" with local capture", func(t *testing.T) {
			s := site{database: oraclerig.Options{PDB: "PDB1", TLS: source.server}}
			s.script(t, shopPart+nut, append(source.lines("oracle"), toFile)...).wantDescriptor(source)
		})
		for _, downstream := range downstreams {
			t.Run(source.mode+" and "+downstream.mode, func(t *testing.T) {
				s := site{database: oraclerig.Options{PDB: "PDB1", TLS: source.server}, downstream: &oraclerig.Options{TLS: downstream.server}}
				s.script(t, shopPart+nut, slices.Concat(source.lines("oracle"), downstream.lines("downstream"), []string{toFile})...).wantDescriptor(downstream)
			})
		}
	}
}

func (l *load) wantDescriptor(s side) {
	result, capture := l.run(0), l.outbound.Capture()
	host, port, err := net.SplitHostPort(capture.Address())
	l.Must(err)
	want := []string{"(HOST=" + host + ")", "(PORT=" + port + ")", "(SERVICE_NAME=" + capture.Service() + ")", "(SERVER=DEDICATED)", "(ENABLE=broken)"}
	wallets := 0
	if s.wallet == "" {
		want = append(want, "(PROTOCOL=TCP)")
	} else {
		want, wallets = append(want, "(PROTOCOL=TCPS)", "(SSL_SERVER_DN_MATCH=TRUE)", "(WALLET_LOCATION="+s.wallet+")"), 1
	}
	descriptors := l.outbound.Descriptors()
	for _, descriptor := range descriptors {
		plain := strings.ToUpper(strings.ReplaceAll(descriptor, `"`, ""))
		lacks := func(part string) bool { return !strings.Contains(plain, strings.ToUpper(part)) }
		if slices.ContainsFunc(want, lacks) || strings.Count(plain, "(WALLET_LOCATION=") != wallets || strings.Count(plain, "(ADDRESS=") != 1 {
			l.t.Errorf("got %s\nwant %s", descriptor, want)
		}
	}
	if logons := l.outbound.Logons(); len(descriptors) == 0 || !slices.Equal(slices.Compact(logons), []string{"1 C##LOADER/secret"}) {
		l.t.Errorf("%d connections, with the log-ons %q", len(descriptors), logons)
	}
	if !strings.Contains(result.Stderr, capture.Address()) || !strings.Contains(result.Stderr, l.source.Address()) || strings.Contains(result.Stderr, "secret") {
		l.t.Errorf("the log must name the hosts, and not the password:\n%s", result.Stderr)
	}
}

func TestALibraryThatCannotBeLoadedHasItsCure(t *testing.T) {
	l := site{}.script(t, shopPart+nut, toFile)
	library := l.outbound.Library()
	build := func(arguments ...string) {
		l.Write("empty.c", "int nothing;")
		output, err := exec.Command("cc", append([]string{"-shared", "-fPIC", l.Path("empty.c")}, arguments...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	l.Must(os.Remove(library))
	l.Succeed("check", "load.ini")
	l.run(2, library, "Instant Client")

	build("-o", library)
	l.run(2, library, "OCI")

	// The name is one that no host has.
	build("-o", l.Path("libaio.so"), "-Wl,-soname,libaio.so.1-absent")
	build("-o", library, "-Wl,--no-as-needed", l.Path("libaio.so"))
	l.run(2, "libaio.so.1-absent", "install")
}
