package broker

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/regress/fuzz"
)

func readJava(t *testing.T, dir, text string) ([]grammar.Property, error) {
	write(t, dir, "java.properties", text)
	return grammar.ReadJava(grammar.Path{Path: filepath.Join(dir, "java.properties")})
}

// FuzzProperties covers Java properties, with the logins and the PEM in their values. Any text must also read back from
// its escapes. The client is left out, since it would open what the properties name.
func FuzzProperties(f *testing.F) {
	dir := f.TempDir()
	fuzz.Run(f, 100, [][]byte{
		[]byte("# note\r\nacks : all\r\nclient.id caf\xe9\\u00e9\\ud83d\\ude00\\\\\n! note \\\nlinger.ms=\\\n  5"),
		[]byte("\ufeff" + plain + "\\\n  username=\"a\\\\\"\\\\101\" /* b */ password='c' debug=true; // d\n"),
		[]byte("ssl.truststore.certificates=-----BEGIN CERTIFICATE----- MAMCAQE= \\\n -----END CERTIFICATE-----\n"),
	}, func(t *testing.T, data []byte) {
		all, _ := readJava(t, dir, string(data))
		for _, p := range all {
			_, _ = parseJAAS(p.Value)
			_, _ = pemBlocks([]byte(p.Value))
		}
		value := []rune("<" + string(data) + ">")
		var escaped strings.Builder
		for _, unit := range utf16.Encode(value) {
			fmt.Fprintf(&escaped, "\\u%04x\\\n ", unit)
		}
		if again, err := readJava(t, dir, "a="+escaped.String()); len(data) < 1<<16 && (len(again) != 1 || again[0].Value != string(value)) {
			t.Fatalf("%q is read as %v, %v", string(value), again, err)
		}
	})
}

func TestALongPropertyTakesMemoryInProportion(t *testing.T) {
	text := "a=" + strings.Repeat("b\\\n", 100_000)
	defer fuzz.Bound(t, len(text))()
	if all, err := readJava(t, t.TempDir(), text); len(all) != 1 || len(all[0].Value) != 100_000 {
		t.Errorf("got %d properties, %v", len(all), err)
	}
}
