package fuzz

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/redoload/redoload/regress/model"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, dir, name string, data []byte) (path string) {
	t.Helper()
	path = filepath.Join(dir, name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func get(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func workload(t testing.TB, options model.Options) *model.Workload {
	w, err := model.New(options)
	must(t, err)
	return w
}

type witness struct {
	testing.TB
	failed bool
}

func (w *witness) Errorf(string, ...any) { w.failed = true }

func TestBoundSeesALargeAllocation(t *testing.T) {
	for size, want := range map[int]bool{1 << 10: false, 2 * fixedBytes: true} {
		w := new(witness)
		check := Bound(w, 100)
		runtime.KeepAlive(make([]byte, size))
		if check(); w.failed != want {
			t.Errorf("%d bytes: failed is %v", size, w.failed)
		}
	}
}
