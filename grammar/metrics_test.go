package grammar

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMetricsAreOnLoopbackUnlessAHostIsNamed(t *testing.T) {
	for written, want := range map[string]string{
		"9161": "127.0.0.1:9161", ":9161": "127.0.0.1:9161", "0.0.0.0:80": "0.0.0.0:80", "[::1]:9161": "[::1]:9161",
		":0": "", ":65536": "", "localhost": "", "http://localhost:9161": "",
	} {
		path := filepath.Join(t.TempDir(), "load.ini")
		if err := os.WriteFile(path, []byte("input~queue~q\nTable~A.*\noutput~file~synch~-\nMetrics~"+written), 0o600); err != nil {
			t.Fatal(err)
		}
		plan, err := Load(path)
		if want == "" && (err == nil || !strings.Contains(err.Error(), "HOST:PORT must be")) || want != "" && (err != nil || plan.Metrics.Address != want) {
			t.Errorf("%s: %v, want %q", written, err, want)
		}
	}
}
